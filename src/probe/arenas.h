/*
 * Room for xtrace's code in a target, near the sites that jump to it. Code is never moved or freed
 * before the whole space is undone, as a thread may be anywhere in it.
 */
#pragma once

#include "arch/agent.h"
#include "base/vec.h"

struct arena;
struct task;

struct arenas {
    VEC(struct arena *) all;
};

void arenas_deinit(struct arenas *arenas);

/* Room for `size` bytes within reach of `near`, or 0. */
target_addr arenas_reserve(struct task *task, target_addr near, size_t size);
target_addr arenas_reserve_anywhere(struct task *task, size_t size);

/*
 * Room for an island, which is a single jump on to a detour, at an address that suits `placement`;
 * or 0. `last_resort` is as for free_space_find.
 */
target_addr arenas_reserve_island(struct task *task, const struct placement *placement,
                                  bool last_resort);

/* Writes code into room reserved for it, and remembers its points. */
bool arenas_install(struct task *task, const struct code_writer *code);

/* NULL unless an instruction of xtrace's starts there. */
const struct code_point *arenas_point_at(const struct arenas *arenas, target_addr address);

/* Forgets room that was borrowed from a module's code in this range. */
void arenas_return_borrowed(struct arenas *arenas, target_addr start, target_addr end);
