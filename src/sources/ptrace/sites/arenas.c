#include "sources/ptrace/sites/arenas.h"

#include "base/search.h"
#include "sources/ptrace/link/agent_link.h"
#include "sources/ptrace/sites/modules.h"
#include "sources/ptrace/sites/placement.h"
#include "sources/ptrace/sites/sites.h"
#include "sources/ptrace/standby/standby_journal.h"
#include "sources/ptrace/task.h"

#include <errno.h>
#include <sys/mman.h>

/* Each new arena costs a look at the mappings and a remote syscall, so they grow. */
enum {
    SMALLEST_ARENA = 128 << 10,
    LARGEST_ARENA = 4 << 20,
    CODE_ALIGNMENT = 16
};

/*
 * A large program has a million code points, but its detours are much alike. So each keeps only a
 * shape: its points, counted from its own address and from its first instruction's. Each count
 * starts at 1, as 0 means none.
 */
struct shape {
    size_t count;
    struct code_point points[];
};

struct placed_detour {
    target_addr address, original;
    const struct shape *shape;
    struct code_point *points; /* NULL until a thread is found in it */
};

struct detour_list {
    size_t users;
    VEC(struct placed_detour) detours; /* ascending */
};

_Static_assert(sizeof(struct code_point) == offsetof(struct code_point, wrapped) + sizeof(uint32_t),
               "shapes are compared as bytes, so a point has no padding");

static struct code_point moved(struct code_point point, uint64_t by, uint64_t original_by)
{
    point.address += by;
    point.plain_syscall += point.plain_syscall ? by : 0;
    point.original += original_by;
    point.far_target += point.far_target ? original_by : 0;
    return point;
}

static const struct shape *shape_of(const struct code_writer *code)
{
    static struct map by_hash; /* shapes last until exit */
    struct code_point points[CODE_MAX_POINTS];
    size_t size = code->point_count * sizeof *points;
    for (size_t i = 0; i < code->point_count; i++)
        points[i] = moved(code->points[i], 1 - code->base, 1 - code->points[0].original);
    uint64_t hash = hash_bytes(points, size);
    struct shape *shape;
    for (; (shape = map_get(&by_hash, hash)); hash++)
        if (shape->count == code->point_count && memcmp(shape->points, points, size) == 0)
            return shape;
    shape = xcalloc(1, sizeof *shape + size);
    shape->count = code->point_count;
    memcpy(shape->points, points, size);
    map_put(&by_hash, hash, shape);
    return shape;
}

static const struct code_point *points_of(struct placed_detour *detour)
{
    const struct shape *shape = detour->shape;
    if (!detour->points) {
        detour->points = xcalloc(shape->count, sizeof *detour->points);
        for (size_t i = 0; i < shape->count; i++)
            detour->points[i] = moved(shape->points[i], detour->address - 1, detour->original - 1);
    }
    return detour->points;
}

static void release_detours(struct detour_list *list)
{
    if (--list->users)
        return;
    vec_for_each (detour, &list->detours)
        free(detour->points);
    vec_deinit(&list->detours);
    free(list);
}

void arenas_deinit(struct arenas *arenas)
{
    vec_for_each (arena, &arenas->for_detours)
        release_detours(arena->list);
    vec_deinit(&arenas->for_detours);
    vec_deinit(&arenas->for_islands);
    map_deinit(&arenas->islands);
}

static struct code_arena *add_arena(struct arenas *arenas, struct address_range range,
                                    bool is_borrowed)
{
    struct detour_list *list = NEW(struct detour_list);
    list->users = 1;
    vec_push(&arenas->for_detours, (struct code_arena){range, range.start, is_borrowed, list});
    return &vec_last(&arenas->for_detours);
}

void arenas_adopt(struct arenas *arenas, struct address_range range)
{
    target_addr middle = range.start + range_size(range) / 2;
    add_arena(arenas, (struct address_range){range.start, middle}, false);
    vec_push(&arenas->for_islands, (struct address_range){middle, range.end});
}

/* The child shares the part of each arena that is in use, and has the rest as one of its own. */
void arenas_init_copy(struct arenas *arenas, const struct arenas *parent)
{
    *arenas = (struct arenas){0};
    vec_for_each (arena, &parent->for_detours) {
        if (arena->next_free > arena->range.start) {
            vec_push(&arenas->for_detours, *arena);
            vec_last(&arenas->for_detours).range.end = arena->next_free;
            arena->list->users++;
        }
        if (arena->next_free < arena->range.end)
            add_arena(arenas, (struct address_range){arena->next_free, arena->range.end},
                      arena->is_borrowed);
    }
    vec_copy(&arenas->for_islands, &parent->for_islands);
    map_init_copy(&arenas->islands, &parent->islands);
}

static struct code_arena *arena_at(const struct arenas *arenas, target_addr address)
{
    vec_for_each (arena, &arenas->for_detours)
        if (range_holds(arena->range, address))
            return arena;
    return NULL;
}

static void note_in_heaps_way(struct task *task, target_addr start)
{
    struct sites *sites = task->space->sites;
    if (sites->heap_limit && sites->heap_limit <= start)
        return;
    sites->heap_limit = start;
    agent_publish_heap_limit(task);
}

static size_t next_size(size_t arena_count)
{
    return min_u64((uint64_t)SMALLEST_ARENA << min_u64(arena_count / 2, 16), LARGEST_ARENA);
}

/* Maps up to `size` bytes that hold an address to suit `placement`, with `room` after it. */
static struct address_range map_arena(struct task *task, const struct placement *placement,
                                      size_t size, size_t room, bool last_resort)
{
    int64_t result = -EEXIST;
    /* Another thread may map something there between the look and the call. */
    for (int attempt = 0; attempt < 3 && result == -EEXIST; attempt++) {
        CLEANUP(free_space_deinit) struct free_space free_space;
        if (!free_space_init(&free_space, task->thread.tid))
            return (struct address_range){0};
        target_addr start;
        while (!(start = free_space_find(&free_space, placement, size, room, last_resort))) {
            if (size < SMALLEST_ARENA)
                return (struct address_range){0};
            size /= 2;
        }
        if (last_resort && start > free_space.heap)
            note_in_heaps_way(task, start);
        result = sites_map(task, start, size, PROT_READ | PROT_EXEC, NULL);
    }
    if (result >= 0)
        return (struct address_range){(target_addr)result, (target_addr)result + size};
    task->space->sites->mapping_failure = result;
    return (struct address_range){0};
}

/* For a process in which nothing can be mapped. Linkers pad the last page of code with zeroes. */
static struct code_arena *borrow_arena(struct task *task, target_addr near)
{
    enum {
        MARGIN = 32
    };
    struct sites *sites = task->space->sites;
    const struct armed_module *module = modules_at(sites, near);
    uint8_t page[CODE_PAGE];
    if (!module || arena_at(&sites->arenas, module->code.end - 1) ||
        code_pages_read(&sites->pages, task, module->code.end - CODE_PAGE, page, CODE_PAGE) !=
            CODE_PAGE)
        return NULL;
    size_t zeroes = 0;
    while (zeroes < CODE_PAGE && !page[CODE_PAGE - 1 - zeroes])
        zeroes++;
    zeroes = align_down(zeroes, task_cpu(task)->breakpoint_size);
    if (zeroes <= MARGIN)
        return NULL;
    return add_arena(&sites->arenas,
                     (struct address_range){module->code.end - zeroes + MARGIN, module->code.end},
                     true);
}

static size_t padded_size(const struct code_arena *arena, size_t size)
{
    return arena->is_borrowed ? size : align_up(size, CODE_ALIGNMENT);
}

static target_addr take(struct code_arena *arena, size_t size)
{
    if (!arena || arena->next_free + padded_size(arena, size) > arena->range.end)
        return 0;
    target_addr address = arena->next_free;
    arena->next_free += padded_size(arena, size);
    return address;
}

target_addr arenas_reserve(struct task *task, target_addr near, size_t size)
{
    const struct placement placement = {.origin = near, .reach = task_cpu(task)->detour_reach};
    struct arenas *arenas = &task->space->sites->arenas;
    for (size_t i = arenas->for_detours.count; i-- > 0;) {
        struct code_arena *arena = &arenas->for_detours.items[i];
        bool is_near = placement_next(&placement, arena->next_free) == arena->next_free;
        target_addr address = is_near ? take(arena, size) : 0;
        if (address)
            return address;
    }
    struct address_range range =
        map_arena(task, &placement, next_size(arenas->for_detours.count), size, true);
    return take(range.end ? add_arena(arenas, range, false) : borrow_arena(task, near), size);
}

target_addr arenas_reserve_anywhere(struct task *task, size_t size)
{
    struct arenas *arenas = &task->space->sites->arenas;
    vec_for_each (arena, &arenas->for_detours) {
        target_addr address = arena->is_borrowed ? 0 : take(arena, size);
        if (address)
            return address;
    }
    int64_t start = sites_map(task, 0, SMALLEST_ARENA, PROT_READ | PROT_EXEC, NULL);
    if (start < 0)
        return 0;
    struct address_range range = {(target_addr)start, (target_addr)start + SMALLEST_ARENA};
    return take(add_arena(arenas, range, false), size);
}

bool arenas_install(struct task *task, const struct code_writer *code)
{
    struct code_arena *arena = arena_at(&task->space->sites->arenas, code->base);
    if (arena->is_borrowed) {
        if (!staging_add_code(task, PHASE_SUPPORT, code->base, code->bytes, code->size))
            return false;
    } else {
        /* With no gap between detours, a page of them need not be read first. */
        static const uint8_t padding[CODE_ALIGNMENT];
        staging_add(task, PHASE_SUPPORT, code->base, code->bytes, code->size);
        staging_add(task, PHASE_SUPPORT, code_here(code), padding,
                    padded_size(arena, code->size) - code->size);
    }
    vec_push(&arena->list->detours,
             (struct placed_detour){code->base, code->points[0].original, shape_of(code)});
    for (size_t i = 0; i < code->point_count; i++)
        if (code->points[i].far_target)
            standby_journal_far_jump(task, code->points[i].address, code->points[i].original);
    return true;
}

/* The end of an island that one at `address` would overlap, or 0. */
static target_addr island_in_the_way(const struct arenas *arenas, target_addr address, size_t size)
{
    for (target_addr other = address + size - 1; other + size > address; other--)
        if (map_get(&arenas->islands, other))
            return other + size;
    return 0;
}

static target_addr find_island(struct task *task, struct address_range range,
                               const struct placement *placement)
{
    enum {
        PATIENCE = 32
    };
    const struct arenas *arenas = &task->space->sites->arenas;
    size_t size = task->thread.abi->agent->jump_size;
    /* Where most of the address is free to choose, the search moves up as the islands multiply. */
    target_addr from = range.start + arenas->islands.count * 2 * size % range_size(range);
    target_addr at = placement_next(placement, from);
    if (!at || at + size > range.end)
        at = placement_next(placement, range.start);
    for (int tried = 0; at && at + size <= range.end && tried < PATIENCE; tried++) {
        target_addr obstacle = island_in_the_way(arenas, at, size);
        if (!obstacle)
            return at;
        at = placement_next(placement, obstacle);
    }
    return 0;
}

target_addr arenas_find_island(struct task *task, const struct placement *placement,
                               enum island_effort effort)
{
    struct arenas *arenas = &task->space->sites->arenas;
    vec_for_each (range, &arenas->for_islands) {
        target_addr island = find_island(task, *range, placement);
        if (island)
            return island;
    }
    if (effort == ISLAND_IF_MAPPED)
        return 0;
    size_t size = effort == ISLAND_ALONE ? 2 * CODE_PAGE : next_size(arenas->for_islands.count);
    struct address_range range = map_arena(
        task, placement, size, task->thread.abi->agent->jump_size, effort >= ISLAND_LAST_RESORT);
    if (!range.end)
        return 0;
    vec_push(&arenas->for_islands, range);
    return find_island(task, range, placement);
}

bool arenas_install_island(struct task *task, target_addr island, target_addr detour)
{
    struct code_writer code;
    code_start(&code, island);
    if (!task_cpu(task)->write_jump(&code, detour))
        return false;
    staging_add(task, PHASE_SUPPORT, island, code.bytes, code.size);
    map_put(&task->space->sites->arenas.islands, island, (void *)(uintptr_t)detour);
    return true;
}

const struct code_point *arenas_point_at(const struct arenas *arenas, target_addr address)
{
    /* A thread on an island is as good as in its detour. */
    const void *detour = map_get(&arenas->islands, address);
    if (detour)
        address = (uintptr_t)detour;
    const struct code_arena *arena = arena_at(arenas, address);
    if (!arena)
        return NULL;
    struct placed_detour *detours = arena->list->detours.items;
    size_t later = COUNT_UP_TO(detours, arena->list->detours.count, address);
    if (!later)
        return NULL;
    const struct code_point *points = points_of(&detours[later - 1]);
    size_t after = COUNT_UP_TO(points, detours[later - 1].shape->count, address);
    return after && points[after - 1].address == address ? &points[after - 1] : NULL;
}

void arenas_return_borrowed(struct arenas *arenas, target_addr start, target_addr end)
{
    for (size_t i = arenas->for_detours.count; i-- > 0;) {
        struct code_arena *arena = &arenas->for_detours.items[i];
        if (arena->is_borrowed && arena->range.start >= start && arena->range.end <= end) {
            release_detours(arena->list);
            vec_remove_unordered(&arenas->for_detours, i);
        }
    }
}
