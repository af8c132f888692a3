/* -e inject= and -e fault=: which calls to tamper with, and how. The engine does the tampering. */
#pragma once

#include "base/vec.h"
#include "find/syscall_set.h"
#include "sources/ptrace/engine.h"

struct injection {
    struct syscall_set syscalls;
    struct tamper tamper;
    const char *substitute; /* syscall=: what runs in place of a skipped call, or NULL */
    /* Of each thread's calls of one syscall, counted from 1: first, first + step, ... last. */
    uint64_t first, last, step;
};

/* Where several name one syscall, the last holds. */
typedef VEC(struct injection) injection_list;

/* `is_fault` allows only error=, when= and syscall=, and makes ENOSYS the default. */
bool injections_add(injection_list *list, const char *text, bool is_fault, struct error *error);
void injections_deinit(injection_list *list);

/* NULL if there is none. */
const struct injection *injection_for(const injection_list *list, const struct callee *callee);
bool injection_applies(const struct injection *injection, uint64_t occurrence);
