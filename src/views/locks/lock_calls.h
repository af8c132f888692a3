/* The functions of POSIX threads that take and release locks, and what a call of each means. */
#pragma once

#include "find/pattern.h"
#include "model/call.h"

/* For syscall_set_parse. */
#define LOCK_SYSCALLS "futex,?futex_time64"

enum lock_action {
    LOCK_ACQUIRE,
    LOCK_RELEASE,
    LOCK_AWAIT_CONDITION, /* releases the lock, and takes it again before it returns */
};

struct lock_function {
    const char *name;
    enum lock_action action;
    bool is_rwlock;
    bool is_shared; /* a read lock */
};

/* Appends a pattern for each. */
bool lock_functions_select(struct pattern_list *functions, struct error *error);

/* NULL if `callee` is none of them. */
const struct lock_function *lock_function_of(const struct callee *callee);

target_addr lock_call_address(const struct lock_function *function, const struct call *call);

/* Whether the thread has the lock once the call, which is no release, is over. */
bool lock_call_succeeded(const struct lock_function *function, const struct call *call);
/* Whether it gave up because the lock was taken. */
bool lock_call_found_it_busy(const struct call *call);

/* Whether a syscall is one with which a thread sleeps for a lock. */
bool is_futex_wait(const struct call *call);
