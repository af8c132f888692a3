/* Whether a task's seccomp filters let xtrace make a syscall in it. A wrong guess could kill it. */
#pragma once

#include "base/vec.h"

#include <linux/filter.h>

struct syscall_rule;
struct task;

typedef VEC(struct sock_fprog) seccomp_filters;

/* All zeroes means not yet looked at. */
struct seccomp_state {
    bool known;
    bool opaque;    /* it has a filter that cannot be read */
    bool inherited; /* besides `filters`, it has those that xtrace has: see own_filters.h */
    seccomp_filters filters;
    seccomp_filters seen; /* as they were installed, since only root can read them afterwards */
};

void seccomp_deinit(struct seccomp_state *state);

/* The filters will be looked at again when next needed. */
void seccomp_forget(struct seccomp_state *state);

/* The same, if a new filter could have come unseen: only a space with sites is sure to show it. */
void seccomp_refresh(struct task *task);

void seccomp_inherit(struct seccomp_state *state, const struct seccomp_state *parent);

/* The task's syscall, a request for a filter or for strict mode, has ended with this result. */
void seccomp_note_request(struct task *task, int64_t result);

/* Whether the call asks for a filter or for strict mode. */
bool seccomp_is_request(const struct syscall_rule *rule, const uint64_t *args);

/* Libraries make such requests to learn what the kernel offers. */
bool seccomp_request_must_fail(const struct syscall_rule *rule, const uint64_t *args);

/* The filter that this call installs, or an empty one. The caller frees its code. */
struct sock_fprog seccomp_read_request(struct task *task, const struct syscall_rule *rule,
                                       const uint64_t *args);

bool seccomp_allows(struct task *task, int number, const uint64_t *args, target_addr instruction);
bool seccomp_filter_allows(const struct task *task, const struct sock_fprog *filter, int number,
                           const uint64_t *args, target_addr instruction);

/*
 * A filter sees a call that a tracer skips as number -1. It may kill for that, or put an error in
 * the result's register, as a container's does.
 */
bool seccomp_lets_skip(struct task *task, const uint64_t *args, target_addr instruction);

/* False if it is sure that the task has no filter. */
bool seccomp_may_filter(struct task *task);

/* Whether it has a filter that xtrace does not run under itself. */
bool seccomp_is_stricter(struct task *task);

/*
 * Whether one of its filters, or the one that this call would install, tells syscalls apart by
 * where they are made. Changed code makes them from xtrace's memory.
 */
bool seccomp_reads_pc(struct task *task);
bool seccomp_request_reads_pc(struct task *task, const struct syscall_rule *rule,
                              const uint64_t *args);
#define SECCOMP_READS_PC "its seccomp filter checks where each syscall is made"
