/*
 * What the engine knows of each syscall: whether it is selected, and what it may do to the trace.
 */
#pragma once

#include "arch/abi.h"
#include "base/map.h"

struct callee;
struct syscall_source;
struct transfer_form;

enum syscall_role {
    ROLE_NONE,
    ROLE_CLONE,
    ROLE_CLONE3,
    ROLE_FORK,
    ROLE_VFORK,
    ROLE_EXEC,
    ROLE_SIGRETURN,
    ROLE_SIGPROCMASK,
    ROLE_SIGACTION,
    ROLE_RESTART,
    ROLE_MMAP,
    ROLE_UNMAP,
    ROLE_REMAP,
    ROLE_MPROTECT,
    ROLE_MADVISE,
    ROLE_EXAMINES_RANGE, /* its result depends on what its first two arguments cover */
    ROLE_RARE_MEMORY,    /* it names memory in some way of its own: see memory_calls.c */
    ROLE_PTRACE,
    ROLE_MOUNT,
    ROLE_UNMOUNT,
    ROLE_BRK,
    ROLE_PRCTL,
    ROLE_ARCH_PRCTL,
    ROLE_SECCOMP,
    ROLE_CHROOT,
    /* These fail with EINTR when the thread merely stops, where others restart. */
    ROLE_WAIT_MILLISECONDS,
    ROLE_WAIT_TIMESPEC,
    ROLE_WAIT_OTHER,
};

static inline bool role_makes_task(enum syscall_role role)
{
    return role >= ROLE_CLONE && role <= ROLE_VFORK;
}

struct syscall_rule {
    const struct abi *abi;
    uint64_t number;
    const struct callee *callee; /* NULL if it is not selected */
    enum syscall_role role;
    unsigned timeout_arg;
    const struct transfer_form *transfer; /* see transfers.h; or NULL */
};

struct syscall_rules {
    struct syscall_source *source; /* or NULL */
    struct syscall_rule *known[ABI_MAX][SYSCALL_NUMBER_LIMIT];
    struct map unassigned[ABI_MAX];
    bool any_unselected; /* of those met so far */
};

void syscall_rules_deinit(struct syscall_rules *rules);

/* Asks the new source, which may be NULL, about each rule. */
void syscall_rules_reselect(struct syscall_rules *rules, struct syscall_source *source);

/* The rule lasts as long as `rules`. */
const struct syscall_rule *syscall_rule_for(struct syscall_rules *rules, const struct abi *abi,
                                            uint64_t number);

bool syscall_is_named(const struct syscall_rule *rule, const char *name);

/* Whether the engine must see this syscall even in a space that it has not changed. */
bool syscall_always_stops(const char *name);
