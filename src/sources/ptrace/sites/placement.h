/* Finding an address that a jump can reach and that gives the jump the bytes it needs. */
#pragma once

#include "arch/agent.h"
#include "symbols/mappings.h"

/* The lowest such address at or above `from`, or 0. */
target_addr placement_next(const struct placement *placement, target_addr from);

/* The parts of an address space that are free, and that the program will not grow into. */
struct free_space {
    VEC(struct address_range) gaps; /* ascending */
    /* Far above the heap, but in its way if it grows that large. A last resort. */
    VEC(struct address_range) beyond_heap;
    /* The far end of the stack's way, just above the libraries. A last resort too. */
    struct address_range below_stack;
    target_addr heap;
};

bool free_space_init(struct free_space *free_space, pid_t tid);
void free_space_deinit(struct free_space *free_space);

/*
 * Where `size` bytes, aligned to a page, could be mapped so as to hold such an address with `room`
 * bytes after it; or 0. Just below the origin is preferred.
 */
target_addr free_space_find(const struct free_space *free_space, const struct placement *placement,
                            size_t size, size_t room, bool last_resort);
