/* Whoever follows descriptors from call to call can name them without asking the machine. */
#pragma once

struct event;

struct descriptor_namer {
    /* The file that an operand of this EVENT_CALL_ENTER leads to, or NULL. It lasts as the event
     * does. */
    const char *(*path_of)(struct descriptor_namer *self, const struct event *entry, int fd);
};
