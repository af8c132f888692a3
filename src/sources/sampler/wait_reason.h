/* Why a thread is blocked, from its syscall and the descriptors that it waits on. */
#pragma once

#include "host/scheduler.h"
#include "model/event.h"
#include "model/sample.h"
#include "sources/sampler/socket_roles.h"

struct wait_reason {
    enum activity activity;
    const char *syscall; /* or NULL */
    /* A stop would not show: the call goes on afterwards, and cannot come out short. */
    bool survives_stop;
    bool awaits_work; /* these two as in a sample */
    const char *peer;
};

/*
 * The kernel lists an epoll set only whole and with its lock held, which would hold up a server
 * with many connections. So each thread remembers the answer for a while. All zeroes is an empty
 * one.
 */
struct epoll_memo {
    int fd;
    struct wait_reason reason;
    uint64_t good_until;
};

/* `state` is the thread's letter in /proc. With no `sockets`, none is looked up. */
struct wait_reason wait_reason_of(const struct thread *thread, const struct blocked_call *call,
                                  char state, struct epoll_memo *memo,
                                  struct socket_roles *sockets);

bool wait_is_futex(const struct wait_reason *reason);
