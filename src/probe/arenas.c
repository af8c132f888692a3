#include "probe/arenas.h"

#include "base/search.h"
#include "engine/agent_link.h"
#include "engine/remote_memory.h"
#include "engine/remote_syscall.h"
#include "engine/task.h"
#include "probe/modules.h"
#include "probe/placement.h"
#include "probe/sites.h"

#include <errno.h>
#include <sys/mman.h>

enum {
    ARENA_SIZE = 64 << 10,
    ISLAND_UNIT = 8,
    CODE_ALIGNMENT = 16
};

enum arena_kind {
    ARENA_DETOURS,  /* filled from the start */
    ARENA_ISLANDS,  /* filled wherever a jump needs one */
    ARENA_BORROWED, /* the unused end of a module's last code page */
};

struct arena {
    enum arena_kind kind;
    target_addr start, end;
    target_addr next_free;
    VEC(struct code_point) points; /* ascending */
};

static void arena_destroy(struct arena *arena)
{
    vec_deinit(&arena->points);
    free(arena);
}

void arenas_deinit(struct arenas *arenas)
{
    vec_for_each (arena, &arenas->all)
        arena_destroy(*arena);
    vec_deinit(&arenas->all);
}

static struct arena *arena_at(const struct arenas *arenas, target_addr address)
{
    vec_for_each (arena, &arenas->all)
        if (address >= (*arena)->start && address < (*arena)->end)
            return *arena;
    return NULL;
}

static struct arena *add_arena(struct arenas *arenas, enum arena_kind kind, target_addr start,
                               target_addr end)
{
    struct arena *arena = NEW(struct arena);
    *arena = (struct arena){.kind = kind, .start = start, .end = end, .next_free = start};
    vec_push(&arenas->all, arena);
    return arena;
}

static void note_in_heaps_way(struct task *task, target_addr start)
{
    struct sites *sites = task->space->sites;
    if (sites->heap_limit && sites->heap_limit <= start)
        return;
    sites->heap_limit = start;
    agent_publish_heap_limit(task);
}

static struct arena *map_arena(struct task *task, enum arena_kind kind,
                               const struct placement *placement, size_t room, bool last_resort)
{
    struct sites *sites = task->space->sites;
    int64_t result = -EEXIST;
    /* Another thread may map something there between the look and the call. */
    for (int attempt = 0; attempt < 3 && result == -EEXIST; attempt++) {
        CLEANUP(free_space_deinit) struct free_space free_space;
        target_addr start =
            free_space_init(&free_space, task->thread.tid)
                ? free_space_find(&free_space, placement, ARENA_SIZE, room, last_resort)
                : 0;
        if (!start)
            return NULL;
        if (last_resort && start > free_space.heap)
            note_in_heaps_way(task, start);
        result = sites_map(task, start, ARENA_SIZE, PROT_READ | PROT_EXEC, NULL);
    }
    if (result < 0) {
        sites->mapping_failure = result;
        return NULL;
    }
    return add_arena(&sites->arenas, kind, (target_addr)result, (target_addr)result + ARENA_SIZE);
}

/* For a process in which nothing can be mapped. Linkers pad the last page of code with zeroes. */
static struct arena *borrow_arena(struct task *task, target_addr near)
{
    enum {
        PAGE = 4096,
        MARGIN = 32
    };
    struct sites *sites = task->space->sites;
    const struct armed_module *module = modules_at(sites, near);
    uint8_t page[PAGE];
    if (!module || arena_at(&sites->arenas, module->code.end - 1) ||
        code_pages_read(&sites->pages, task, module->code.end - PAGE, page, PAGE) != PAGE)
        return NULL;
    size_t zeroes = 0;
    while (zeroes < PAGE && !page[PAGE - 1 - zeroes])
        zeroes++;
    zeroes = align_down(zeroes, task_cpu(task)->breakpoint_size);
    if (zeroes <= MARGIN)
        return NULL;
    return add_arena(&sites->arenas, ARENA_BORROWED, module->code.end - zeroes + MARGIN,
                     module->code.end);
}

static target_addr take(struct arena *arena, size_t size)
{
    if (!arena || arena->kind == ARENA_ISLANDS || arena->next_free + size > arena->end)
        return 0;
    target_addr address = arena->next_free;
    arena->next_free += arena->kind == ARENA_DETOURS ? align_up(size, CODE_ALIGNMENT) : size;
    return address;
}

target_addr arenas_reserve(struct task *task, target_addr near, size_t size)
{
    const struct placement placement = {.origin = near, .reach = task_cpu(task)->detour_reach};
    struct arenas *arenas = &task->space->sites->arenas;
    target_addr address = 0;
    for (size_t i = arenas->all.count; i-- > 0 && !address;) {
        struct arena *arena = arenas->all.items[i];
        if (placement_next(&placement, arena->next_free) == arena->next_free)
            address = take(arena, size);
    }
    if (!address)
        address = take(map_arena(task, ARENA_DETOURS, &placement, size, true), size);
    return address ? address : take(borrow_arena(task, near), size);
}

target_addr arenas_reserve_anywhere(struct task *task, size_t size)
{
    struct arenas *arenas = &task->space->sites->arenas;
    vec_for_each (arena, &arenas->all) {
        target_addr address = (*arena)->kind == ARENA_DETOURS ? take(*arena, size) : 0;
        if (address)
            return address;
    }
    int64_t start = sites_map(task, 0, ARENA_SIZE, PROT_READ | PROT_EXEC, NULL);
    if (start < 0)
        return 0;
    return take(
        add_arena(arenas, ARENA_DETOURS, (target_addr)start, (target_addr)start + ARENA_SIZE),
        size);
}

/* The index of the first point at or above `address`. */
static size_t first_point_from(const struct arena *arena, target_addr address)
{
    return COUNT_UP_TO(arena->points.items, arena->points.count, address - 1);
}

static const struct code_point *point_from(const struct arena *arena, target_addr address)
{
    size_t at = first_point_from(arena, address);
    return arena->points.items && at < arena->points.count ? &arena->points.items[at] : NULL;
}

static target_addr find_island(const struct arena *arena, const struct placement *placement)
{
    if (!arena || arena->kind != ARENA_ISLANDS)
        return 0;
    for (target_addr at = placement_next(placement, arena->start);
         at && at + ISLAND_UNIT <= arena->end;) {
        const struct code_point *neighbour = point_from(arena, at - ISLAND_UNIT + 1);
        if (!neighbour || neighbour->address >= at + ISLAND_UNIT)
            return at;
        at = placement_next(placement, neighbour->address + ISLAND_UNIT);
    }
    return 0;
}

target_addr arenas_reserve_island(struct task *task, const struct placement *placement,
                                  bool last_resort)
{
    vec_for_each (arena, &task->space->sites->arenas.all) {
        target_addr island = find_island(*arena, placement);
        if (island)
            return island;
    }
    return find_island(map_arena(task, ARENA_ISLANDS, placement, ISLAND_UNIT, last_resort),
                       placement);
}

bool arenas_install(struct task *task, const struct code_writer *code)
{
    struct sites *sites = task->space->sites;
    struct arena *arena = arena_at(&sites->arenas, code->base);
    bool written = arena->kind == ARENA_BORROWED
                       ? code_pages_write(&sites->pages, task, code->base, code->bytes, code->size)
                       : remote_write(task, code->base, code->bytes, code->size);
    if (!written)
        return false;
    size_t at = first_point_from(arena, code->base);
    vec_reserve(&arena->points, arena->points.count + code->point_count);
    struct code_point *points = arena->points.items + at;
    memmove(points + code->point_count, points, (arena->points.count - at) * sizeof *points);
    memcpy(points, code->points, code->point_count * sizeof *points);
    arena->points.count += code->point_count;
    return true;
}

const struct code_point *arenas_point_at(const struct arenas *arenas, target_addr address)
{
    const struct arena *arena = arena_at(arenas, address);
    const struct code_point *point = arena ? point_from(arena, address) : NULL;
    return point && point->address == address ? point : NULL;
}

void arenas_return_borrowed(struct arenas *arenas, target_addr start, target_addr end)
{
    for (size_t i = arenas->all.count; i-- > 0;) {
        struct arena *arena = arenas->all.items[i];
        if (arena->kind == ARENA_BORROWED && arena->start >= start && arena->end <= end) {
            arena_destroy(arena);
            vec_remove_unordered(&arenas->all, i);
        }
    }
}
