/*
 * Breakpoints in a module's code that are neither in its file nor xtrace's: the kernel's uprobes.
 * The kernel knows one by its address, so it cannot be moved to a detour. It also hides where the
 * instructions after it begin. So its whole function is left alone.
 */
#pragma once

#include "base/types.h"

struct engine;
struct module;
struct task;

struct foreign_breakpoints {
    struct address_range functions[8]; /* the last grows to cover any more */
    size_t count;
};

/* Before anything is written in the module. */
struct foreign_breakpoints foreign_breakpoints_find(struct task *task, const struct module *module);

bool foreign_breakpoints_cover(const struct foreign_breakpoints *found, target_addr address);

/*
 * A uprobe that is set later takes the first byte of one of xtrace's jumps. Its removal would put
 * the file's byte there, in front of the rest of the jump, and the kernel tells nobody of either.
 * So the jumps are looked at now and then, and a space with such a uprobe is armed afresh. That
 * leaves the kernel nothing to remove. Returns when to call it again.
 */
uint64_t foreign_breakpoints_poll(struct engine *engine, uint64_t now);
