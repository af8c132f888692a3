/* Seeing through a syscall that stands for others, as arch/subcalls.h describes them. */
#pragma once

#include "sources/ptrace/syscalls/syscall_rules.h"

struct memory;

/*
 * The rule of the call that this one stands for, whose arguments then replace `args`. It is `rule`
 * itself for an ordinary syscall, an unknown subcall, or one whose arguments cannot be read.
 */
const struct syscall_rule *subcall_unwrap(struct syscall_rules *rules,
                                          const struct syscall_rule *rule,
                                          const struct memory *memory, uint64_t *args);
