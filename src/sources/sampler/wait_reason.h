/* Why a thread is blocked, from its syscall and the descriptors that it waits on. */
#pragma once

#include "host/scheduler.h"
#include "model/event.h"
#include "model/sample.h"

struct wait_reason {
    enum activity activity;
    const char *syscall; /* or NULL */
    /* A stop would not show: the call goes on afterwards, and cannot come out short. */
    bool survives_stop;
};

/*
 * The kernel lists an epoll set only whole and with its lock held, which would hold up a server
 * with many connections. So each thread remembers the answer for a while. All zeroes is an empty
 * one.
 */
struct epoll_memo {
    int fd;
    enum activity activity;
    uint64_t good_until;
};

/* `state` is the thread's letter in /proc. */
struct wait_reason wait_reason_of(const struct thread *thread, const struct blocked_call *call,
                                  char state, struct epoll_memo *memo);

/* Whether the innermost frames show that what looked like a wait for a lock is none. */
bool frames_wait_for_thread(const struct location *const *frames, size_t count);
/* Many locks wait on a condition, a semaphore or a futex of their own for each thread. */
bool frames_wait_for_lock(const struct location *const *frames, size_t count);
