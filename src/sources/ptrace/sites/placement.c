#include "sources/ptrace/sites/placement.h"

#include "host/procfs.h"

#include <unistd.h>

#define PAGE ((uint64_t)getpagesize())

/* The usual vm.mmap_min_addr, and what a near-null pointer may be trusted to fault in. */
#define LOWEST_ADDRESS (UINT64_C(256) << 10)
#define HEAP_ALLOWANCE (UINT64_C(512) << 20)
/* The kernel leaves a stack at least 128 MB, and at least its limit, to grow into. */
#define STACK_ALLOWANCE (UINT64_C(120) << 20)
#define ROOM_BELOW_STACK (UINT64_C(1) << 20)

/* The least value >= `from` that has `value` under `mask`, a mask of whole bytes. */
static uint64_t next_match(uint64_t from, uint32_t mask, uint32_t value)
{
    for (int shift = 24; shift >= 0 && from <= UINT32_MAX;) {
        uint64_t byte = UINT64_C(0xff) << shift;
        uint64_t this_and_lower = byte | (byte - 1);
        if (!(mask & byte) || (from & byte) == (value & byte)) {
            shift -= 8;
        } else if ((from & byte) < (value & byte)) {
            return (from & ~this_and_lower) | (value & this_and_lower);
        } else {
            from = (from | this_and_lower) + 1;
            shift = 24;
        }
    }
    return from;
}

target_addr placement_next(const struct placement *placement, target_addr from)
{
    /* Biased, so that distances sort as unsigned numbers. */
    const uint32_t bias = UINT32_C(1) << 31;
    from = max_u64(from, excess(placement->origin, placement->reach));
    uint64_t biased = next_match(from - placement->origin + bias, placement->mask,
                                 placement->value ^ (bias & placement->mask));
    target_addr found = placement->origin + biased - bias;
    return found <= placement->origin + placement->reach ? found : 0;
}

static void add_gap(struct free_space *free_space, target_addr start, target_addr end)
{
    if (start < end)
        vec_push(&free_space->gaps, (struct address_range){start, end});
}

bool free_space_init(struct free_space *free_space, pid_t tid)
{
    *free_space = (struct free_space){0};
    CLEANUP(buffer_deinit) struct buffer stat = {0};
    CLEANUP(mapping_list_deinit) struct mapping_list list;
    if (!mapping_list_init_whole(&list, tid))
        return false;
    const char *field = procfs_stat_field(tid, PROCFS_STAT_START_BRK, &stat);
    target_addr heap = field ? align_down(strtoull(field, NULL, 10), PAGE) : 0;

    target_addr start = LOWEST_ADDRESS;
    vec_for_each (mapping, &list.mappings) {
        bool holds_break = heap >= start && heap < mapping->start;
        if (holds_break) {
            add_gap(free_space, start, heap);
            free_space->heap = heap;
        }
        /* The heap's way is as long as a jump can reach, whatever is mapped there already. */
        bool in_heaps_way = heap && start < heap + (UINT64_C(1) << 31) && mapping->start > heap;
        if (in_heaps_way && max_u64(start, heap + HEAP_ALLOWANCE) < mapping->start)
            vec_push(&free_space->beyond_heap,
                     (struct address_range){max_u64(start, heap + HEAP_ALLOWANCE), mapping->start});
        else if (!in_heaps_way && strcmp(mapping->path, "[stack]") != 0)
            add_gap(free_space, start, mapping->start);
        else if (!in_heaps_way && mapping->start - start > STACK_ALLOWANCE + ROOM_BELOW_STACK)
            free_space->below_stack = (struct address_range){start, start + ROOM_BELOW_STACK};
        start = max_u64(start, mapping->end);
        if (strcmp(mapping->path, "[heap]") == 0)
            heap = mapping->end;
    }
    return true;
}

void free_space_deinit(struct free_space *free_space)
{
    vec_deinit(&free_space->gaps);
    vec_deinit(&free_space->beyond_heap);
}

static target_addr fit(struct address_range gap, target_addr from,
                       const struct placement *placement, size_t size, size_t room)
{
    if (gap.start + size > gap.end)
        return 0;
    target_addr found = placement_next(placement, max_u64(from, gap.start));
    return found && found + room <= gap.end ? min_u64(align_down(found, PAGE), gap.end - size) : 0;
}

target_addr free_space_find(const struct free_space *free_space, const struct placement *placement,
                            size_t size, size_t room, bool last_resort)
{
    /* A pattern in the low three bytes of a distance comes round every 16 MB. */
    const uint64_t windows[] = {size, size + (16 << 20), UINT64_MAX};
    target_addr found = 0;
    for (size_t i = free_space->gaps.count; i-- > 0 && !found;) {
        struct address_range gap = free_space->gaps.items[i];
        for (size_t w = 0; w < COUNT_OF(windows) && !found && gap.start < placement->origin; w++)
            found = fit(gap, excess(gap.end, windows[w]), placement, size, room);
    }
    vec_for_each (gap, &free_space->gaps)
        if (!found)
            found = fit(*gap, 0, placement, size, room);
    vec_for_each (gap, &free_space->beyond_heap)
        if (!found && last_resort)
            found = fit(*gap, 0, placement, size, room);
    return found || !last_resort ? found : fit(free_space->below_stack, 0, placement, size, room);
}
