/* What decides how a call on one of a task's descriptors blocks. Asking never blocks. */
#pragma once

#include "base/types.h"

struct task;

enum waited_kind {
    WAITED_OTHER = 1 << 0,
    WAITED_PIPE = 1 << 1,
    WAITED_STREAM = 1 << 2,
    WAITED_DATAGRAMS = 1 << 3,
    WAITED_TERMINAL = 1 << 4,
    WAITED_GENERATOR = 1 << 5, /* such as /dev/zero and /dev/urandom */
    WAITED_REGULAR = 1 << 6,
    WAITED_SOCKET = WAITED_STREAM | WAITED_DATAGRAMS,
};

struct waited_file {
    enum waited_kind kind; /* WAITED_OTHER for whatever does not block, or cannot be examined */
    uint64_t timeout;      /* a socket's, or a terminal's VTIME, in nanoseconds; or 0 */
    uint64_t least;        /* that a read waits for: SO_RCVLOWAT, or a terminal's VMIN; or 0 */
    bool is_unix;
    bool has_news; /* an error, a hang-up or urgent data, which end a call by themselves */
};

/* `direction` is POLLIN or POLLOUT. A file of none of the `wanted` kinds may count as other. */
struct waited_file waited_file_examine(const struct task *task, int fd, short direction,
                                       unsigned wanted);

/*
 * An interrupted recvmmsg that has some messages leaves its restart code as the socket's error.
 * Takes the error, and returns whether it was that.
 */
bool waited_file_take_interruption(const struct task *task, int fd);

struct send_timeout {
    int fd;
    uint64_t nanoseconds;
};

void waited_file_set_timeout(const struct task *task, struct send_timeout timeout);
