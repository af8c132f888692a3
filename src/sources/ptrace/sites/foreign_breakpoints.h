/*
 * Breakpoints in a module's code that are neither in its file nor xtrace's: the kernel's uprobes.
 * The kernel knows one by its address, so it cannot be moved to a detour. It also hides where the
 * instructions after it begin. So its whole function is left alone.
 */
#pragma once

#include "base/types.h"

struct module;
struct task;

struct foreign_breakpoints {
    struct address_range functions[8]; /* the last grows to cover any more */
    size_t count;
};

/* Before anything is written in the module. */
struct foreign_breakpoints foreign_breakpoints_find(struct task *task, const struct module *module);

bool foreign_breakpoints_cover(const struct foreign_breakpoints *found, target_addr address);
