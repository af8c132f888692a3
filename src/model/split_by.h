/* What --by divides a report by. */
#pragma once

enum split_by {
    BY_NOTHING,
    BY_THREAD,
    BY_PROCESS,
    BY_COMM,
    BY_CALLER,
};
