/*
 * The kernel takes tens of milliseconds to let go of each tracepoint, at the last close of its perf
 * events, and a glob may choose hundreds. A process of its own can wait for that in xtrace's place.
 */
#pragma once

/* Starts a process that holds every perf event open until this one has exited, and nothing else. */
void closer_start(void);
