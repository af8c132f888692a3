/* Choosing what a jump covers, and where it leads. Only room for islands is mapped meanwhile. */
#pragma once

#include "sources/ptrace/sites/arenas.h"
#include "sources/ptrace/sites/detours.h"

struct jump_plan {
    bool may_overlap; /* the start of the next function; the planner fills in the rest */
    struct detour detour;
    unsigned form;
    /* None if the jump can lead anywhere. It leads to the first; the rest are for leaning. */
    target_addr islands[4];
    size_t island_count;
};

/* A jump at `start`, from where the code runs on to `wanted`. */
bool jump_plan_from(struct task *task, target_addr start, target_addr wanted,
                    enum island_effort effort, struct jump_plan *plan);

/* The best jump that covers `address`. */
bool jump_plan_any(struct task *task, target_addr address, struct jump_plan *plan);

/*
 * For jumps_cover_leaning. The first takes the instructions from `address` up to the one that
 * leaves no room for a jump, and returns that one's address, or 0. The second finishes the plan,
 * once a jump starts there.
 */
target_addr jump_plan_obstacle(struct task *task, target_addr address, struct jump_plan *plan);
bool jump_plan_leaning(struct task *task, struct jump_plan *plan);
