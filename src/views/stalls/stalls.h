/*
 * Stalls: the times that a thread of an event loop is away from its wait for long.
 *
 * The calls that wait give each stall's bounds exactly, and samples say where it went. The two come
 * by different ways, so a sample is placed by its time, whichever comes first.
 */
#pragma once

#include "model/sample.h"
#include "views/explain/culprits.h"

/* For syscall_set_parse. */
#define LOOP_SYSCALLS                                                                      \
    "?epoll_wait,epoll_pwait,?epoll_pwait2,?poll,ppoll,?ppoll_time64,?select,?_newselect," \
    "pselect6,?pselect6_time64,?io_uring_enter"

#define STALL_EVENTS (CALL_EVENTS | THREAD_EVENTS | EVENT_BIT(EVENT_SAMPLE))

/* Some of a stall's time. */
struct stall_part {
    enum activity activity;
    struct path_time where;
};

struct stall {
    pid_t pid, tid;
    const char *comm;
    uint64_t start, end;
    uint64_t duration; /* less what xtrace took of it */
    bool is_unfinished;
    VEC(struct stall_part) parts;
};

struct stalls {
    struct sink sink; /* for STALL_EVENTS */
    uint64_t shortest;
    struct path_tree paths;
    VEC(struct loop_thread *) threads; /* by index */
    VEC(struct stall *) found;
    uint64_t turns;       /* of all loops */
    uint64_t longest_gap; /* also of those that are no stalls */
};

void stalls_init(struct stalls *stalls, uint64_t shortest);
void stalls_deinit(struct stalls *stalls);

/* Forgets those that were found. */
void stalls_reset(struct stalls *stalls);
