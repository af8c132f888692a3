/*
 * Room for xtrace's code in a target, near the sites that jump to it. Code is never moved or freed
 * before the whole space is undone, as a thread may be anywhere in it.
 */
#pragma once

#include "arch/agent.h"
#include "base/map.h"
#include "base/vec.h"

struct detour_list;
struct task;

struct code_arena {
    struct address_range range;
    target_addr next_free;
    bool is_borrowed;         /* the unused end of a module's last code page */
    struct detour_list *list; /* shared with forked children, which use only what they inherited */
};

struct arenas {
    VEC(struct code_arena) for_detours;    /* each is filled from its start */
    VEC(struct address_range) for_islands; /* filled wherever a jump needs one */
    struct map islands;                    /* by address: that of the detour */
};

void arenas_deinit(struct arenas *arenas);
/* For a forked child. */
void arenas_init_copy(struct arenas *arenas, const struct arenas *parent);

/* Uses memory that is mapped already, half for detours and half for islands. */
void arenas_adopt(struct arenas *arenas, struct address_range range);

/* Room for `size` bytes within reach of `near`, or 0. */
target_addr arenas_reserve(struct task *task, target_addr near, size_t size);
target_addr arenas_reserve_anywhere(struct task *task, size_t size);

/* Stages code for the room that was reserved last, and remembers its points. */
bool arenas_install(struct task *task, const struct code_writer *code);

/* How hard to look for room. */
enum island_effort {
    ISLAND_IF_MAPPED, /* only in memory that xtrace has already */
    ISLAND_ANY_GAP,
    ISLAND_LAST_RESORT, /* see free_space_find */
    ISLAND_ALONE,       /* the same, in a place that will suit no other */
};

/* Room for an island, which is a single jump on to a detour, that suits `placement`; or 0. */
target_addr arenas_find_island(struct task *task, const struct placement *placement,
                               enum island_effort effort);
bool arenas_install_island(struct task *task, target_addr island, target_addr detour);

/* NULL unless an instruction of xtrace's starts there. */
const struct code_point *arenas_point_at(const struct arenas *arenas, target_addr address);

/* Forgets room that was borrowed from a module's code in this range. */
void arenas_return_borrowed(struct arenas *arenas, target_addr start, target_addr end);
