/*
 * A detour: the program's instructions under a site, moved to run elsewhere, and a jump back. The
 * detour of a jump also calls the agent for each return, probe point and syscall among them.
 */
#pragma once

#include "arch/cpu.h"

struct site;
struct task;

enum {
    DETOUR_MAX_INSTRUCTIONS = 16
};

struct detour {
    /* Consecutive instructions of the program. */
    struct instruction instructions[DETOUR_MAX_INSTRUCTIONS];
    size_t count;
    bool has_hooks;

    /* Filled in by detour_install: see `struct site`. */
    target_addr start;
    bool is_wrapper; /* for its last instruction */
    target_addr arrival[DETOUR_MAX_INSTRUCTIONS], body[DETOUR_MAX_INSTRUCTIONS];
};

static inline target_addr detour_original_end(const struct detour *detour)
{
    const struct instruction *last = &detour->instructions[detour->count - 1];
    return last->address + last->size;
}

/* Whether the program's next instruction must move with these: see `enum instruction_bond`. */
bool detour_is_bound_to_next(const struct detour *detour);

/* Writes the detour into the target. Nothing leads to it yet. */
bool detour_install(struct task *task, struct detour *detour);

/*
 * Where a thread stopped at the site goes on. If its instruction cannot be moved the site is
 * dropped, with a notice, and that is its own address.
 */
target_addr detours_resume_address(struct task *task, struct site *site);
