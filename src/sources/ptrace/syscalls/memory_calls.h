/* The memory that a syscall depends on, in each of the ways that a program can name it. */
#pragma once

#include "base/types.h"

struct syscall_rule;
struct task;

/* Either range may be empty. */
struct memory_use {
    /* It may replace or drop what is here, or let the program do so. */
    struct address_range altered[2];
    /* Its result depends on what is mapped here. This includes `altered`. */
    struct address_range examined[2];
    bool is_in_place; /* what is altered stays mapped, so no copy is to take its place */
};

struct memory_use memory_use_of(struct task *task, const struct syscall_rule *rule,
                                const uint64_t *args);

/* For memory that xtrace has just mapped. After mlockall, it would count against the limit. */
void memory_keep_unlocked(struct task *task, struct address_range range);

/* The same for all of it, as mlockall has just locked that too. */
void memory_unlock_all_own(struct task *task);

/* Whether task->syscall, which has ended with `result`, was refused memory that xtrace's took. */
bool memory_is_crowded_out(const struct task *task, int64_t result);

/* The same for the first thread's stack, which has failed to grow to this address. */
bool memory_stack_is_crowded_out(const struct task *task, target_addr fault);

/* Whether task->syscall has failed at vm.max_map_count, towards which xtrace's mappings count. */
bool memory_has_too_many_mappings(const struct task *task, int64_t result);
