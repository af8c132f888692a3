#include "views/memory/allocations.h"

#include "report/paths/stack_paths.h"
#include "views/memory/block_heaps.h"
#include "views/memory/mapping_calls.h"

/* One program's memory, shared by its threads and by a vfork child. */
struct allocation_space {
    struct ledger ledger;
    struct block_heaps heaps;
    const struct address_space *key;
    unsigned threads;
    /* Read as late as can be, since the events that follow correct it and none before them do. */
    bool lacks_older;
};

/* A running call of an allocator's function. */
struct allocator_call {
    const struct call *call; /* NULL if there is none */
    const struct allocation_call *kind;
    path_id path;
    struct block moved; /* by realloc, to be put back if it fails */
};

struct allocating_thread {
    const struct thread *thread;
    struct allocation_space *space;
    struct allocator_call outermost; /* `new` may call malloc, and calloc may too */
    target_addr latest_freed;
    target_addr chosen_heap; /* or 0 */
    const struct call *sbrk;
    struct mapping_call syscall;
};

struct allocations {
    struct sink sink;
    struct region_guide guide;
    enum split_by by;
    struct path_tree paths;
    struct stack_paths stacks;
    struct holdings holdings;
    VEC(const struct allocation_call *) kinds; /* by callee id */
    VEC(struct allocating_thread) threads;
    struct map spaces;               /* by key */
    struct allocation_totals totals; /* but for the metrics */
};

static void take_mappings(struct allocating_thread *thread, const struct mapped_ranges *mappings)
{
    struct allocation_space *space = thread->space;
    if (space->lacks_older)
        ledger_add_older(&space->ledger, mappings);
    space->lacks_older = false;
    vec_deinit(&thread->syscall.after.list);
    if (thread->syscall.call)
        vec_copy(&thread->syscall.after.list, &mappings->list);
}

static path_id stack_of(struct allocations *allocations, const struct event *entry)
{
    struct path_tree *paths = &allocations->paths;
    const struct path_frame *group = path_frame_of_thread(entry->thread, allocations->by);
    path_id path = group ? path_extend(paths, PATH_ROOT, group) : PATH_ROOT;
    return stack_paths_extend(&allocations->stacks, paths, path, entry);
}

/* A delete goes on to call free, which may be given another address. */
static void take_free(struct allocations *allocations, struct allocating_thread *thread,
                      target_addr address)
{
    struct ledger *ledger = &thread->space->ledger;
    bool is_repeat = thread->outermost.call || address == thread->latest_freed;
    thread->latest_freed = address;
    if (thread->space->heaps.owners.count)
        block_heaps_remove(&thread->space->heaps, address);
    if (!address || ledger_remove_block(ledger, address).address || is_repeat)
        return;
    /* The C library also frees blocks that it got behind malloc's back. */
    const struct span *span = ledger_span_at(ledger, address);
    allocations->totals.older_frees += span && span->is_older;
}

/* A block is taken out at the entry, as another thread may be given it before the return. */
static void enter_allocator(struct allocations *allocations, struct allocating_thread *thread,
                            const struct allocation_call *kind, const struct event *entry)
{
    struct allocator_call *outermost = &thread->outermost;
    target_addr given = entry->call->words.integers[kind->takes_heap];
    if (kind->action == ACTION_FREE && (!outermost->call || outermost->kind->action == ACTION_FREE))
        take_free(allocations, thread, given);
    if (outermost->call)
        return;
    outermost->call = entry->call;
    outermost->kind = kind;
    if (kind->action == ACTION_FREE)
        return;
    struct ledger *ledger = &thread->space->ledger;
    outermost->path = stack_of(allocations, entry);
    outermost->moved.address = 0;
    if (kind->action != ACTION_ALLOCATE)
        outermost->moved = ledger_remove_block(ledger, given);
}

static void note_heap(struct allocating_thread *thread, const struct call *call,
                      target_addr address)
{
    const struct allocator_call *outermost = &thread->outermost;
    struct block_heaps *heaps = &thread->space->heaps;
    target_addr heap = outermost->kind->takes_heap ? call->words.integers[0] : thread->chosen_heap;
    /* A block that is resized in place stays in its heap. */
    if ((!heap && !heaps->owners.count) || address == outermost->moved.address)
        return;
    block_heaps_remove(heaps, outermost->moved.address);
    if (heap)
        block_heaps_add(heaps, heap, address);
    else
        block_heaps_remove(heaps, address);
}

static void enter_heap_call(struct allocating_thread *thread, enum allocation_action action,
                            target_addr heap)
{
    if (action == ACTION_CHOOSE_HEAP) {
        thread->chosen_heap = heap;
        return;
    }
    if (thread->chosen_heap == heap)
        thread->chosen_heap = 0;
    struct map blocks = block_heaps_take(&thread->space->heaps, heap);
    if (action == ACTION_DESTROY_HEAP)
        map_for_each (block, &blocks)
            ledger_remove_block(&thread->space->ledger, block->key);
    map_deinit(&blocks);
}

static void leave_allocator(struct allocations *allocations, struct allocating_thread *thread,
                            const struct event *exit)
{
    struct allocator_call *outermost = &thread->outermost;
    const struct allocation_call *kind = outermost->kind;
    const struct call *call = exit->call;
    outermost->call = NULL;
    if (kind->action == ACTION_FREE)
        return;
    uint64_t size = allocation_call_size(kind, exit);
    target_addr address = call->outcome == CALL_RETURNED ? allocation_call_address(kind, exit) : 0;
    /* A `new` that fails leaves by an exception. */
    allocations->totals.missed +=
        call->outcome == CALL_UNWOUND && strncmp(kind->name, "_Z", 2) != 0;
    if (address)
        note_heap(thread, call, address);
    if (address)
        ledger_add_block(&thread->space->ledger, address, size, outermost->path);
    else if (outermost->moved.address && size)
        ledger_restore_block(&thread->space->ledger, outermost->moved);
}

static void enter_syscall(struct allocations *allocations, struct allocating_thread *thread,
                          enum allocation_action action, const struct event *entry)
{
    struct mapping_call *syscall = &thread->syscall;
    syscall->call = entry->call;
    syscall->action = action;
    syscall->made = (struct span){.use = SPAN_HEAP};
    if (!thread->outermost.call && action != ACTION_MUNMAP && action != ACTION_SHMDT) {
        path_id path = path_extend(&allocations->paths, stack_of(allocations, entry),
                                   path_frame_of_callee(entry->thread->space, entry->call->callee));
        syscall->made = span_made_by(&allocations->paths, path);
    }
    mapping_call_enter(syscall, &thread->space->ledger);
}

static void enter_call(struct allocations *allocations, struct allocating_thread *thread,
                       const struct event *entry)
{
    uint32_t id = entry->call->callee->id;
    const struct allocation_call *kind =
        id < allocations->kinds.count ? allocations->kinds.items[id] : NULL;
    if (!kind)
        return;
    if (is_allocator_action(kind->action))
        enter_allocator(allocations, thread, kind, entry);
    else if (is_heap_action(kind->action))
        enter_heap_call(thread, kind->action, entry->call->words.integers[0]);
    else if (kind->action == ACTION_SBRK)
        thread->sbrk = entry->call;
    else
        enter_syscall(allocations, thread, kind->action, entry);
}

static void leave_call(struct allocations *allocations, struct allocating_thread *thread,
                       const struct event *exit)
{
    if (exit->call == thread->outermost.call) {
        leave_allocator(allocations, thread, exit);
    } else if (exit->call == thread->syscall.call) {
        mapping_call_exit(&thread->syscall, &thread->space->ledger, exit, thread->sbrk);
        thread->syscall.call = NULL;
    } else if (exit->call == thread->sbrk) {
        thread->sbrk = NULL;
    }
}

static void forget_calls(struct allocating_thread *thread)
{
    thread->outermost.call = thread->syscall.call = thread->sbrk = NULL;
    vec_deinit(&thread->syscall.moved);
    vec_deinit(&thread->syscall.after.list);
}

static void join_space(struct allocations *allocations, struct allocating_thread *thread,
                       const struct event *event)
{
    const struct address_space *key = event->thread->space;
    struct allocation_space *space = map_get(&allocations->spaces, (uintptr_t)key);
    if (!space) {
        space = NEW(struct allocation_space);
        *space = (struct allocation_space){
            .ledger = {&allocations->holdings},
            .key = key,
            .lacks_older = event->type != EVENT_EXEC,
        };
        map_put(&allocations->spaces, (uintptr_t)key, space);
    }
    space->threads++;
    thread->thread = event->thread;
    thread->space = space;
}

/* An exec frees everything. An exit or a detach leaves it never freed. */
static void leave_space(struct allocations *allocations, struct allocating_thread *thread,
                        bool as_leaks)
{
    struct allocation_space *space = thread->space;
    forget_calls(thread);
    *thread = (struct allocating_thread){0};
    if (!space || --space->threads)
        return;
    map_remove(&allocations->spaces, (uintptr_t)space->key);
    ledger_clear(&space->ledger, as_leaks);
    block_heaps_deinit(&space->heaps);
    free(space);
}

static void accept_event(struct sink *sink, const struct event *event)
{
    struct allocations *allocations = CONTAINER_OF(sink, struct allocations, sink);
    struct allocating_thread *thread = vec_slot(&allocations->threads, event->thread->index);
    if (event->type == EVENT_CALL_ENTER) {
        enter_call(allocations, thread, event);
    } else if (event->type == EVENT_CALL_EXIT) {
        leave_call(allocations, thread, event);
    } else if (event->type == EVENT_MAPPINGS) {
        take_mappings(thread, event->mappings);
    } else {
        if (event->type == EVENT_THREAD_END || event->type == EVENT_EXEC)
            leave_space(allocations, thread, event->type == EVENT_THREAD_END);
        if (event->type == EVENT_THREAD_BEGIN || event->type == EVENT_EXEC)
            join_space(allocations, thread, event);
    }
}

struct allocations *allocations_create(enum split_by by, size_t path_limit)
{
    struct allocations *allocations = NEW(struct allocations);
    allocations->sink.accept = accept_event;
    allocations->by = by;
    path_tree_init(&allocations->paths, path_limit);
    return allocations;
}

void allocations_destroy(struct allocations *allocations)
{
    vec_for_each (thread, &allocations->threads)
        leave_space(allocations, thread, false);
    vec_deinit(&allocations->threads);
    vec_deinit(&allocations->kinds);
    map_deinit(&allocations->spaces);
    holdings_deinit(&allocations->holdings);
    stack_paths_deinit(&allocations->stacks);
    path_tree_deinit(&allocations->paths);
    free(allocations);
}

void allocations_prepare(struct allocations *allocations, struct callee *callee)
{
    const struct allocation_call *kind = allocation_call_prepare(callee);
    *vec_slot(&allocations->kinds, callee->id) = kind;
    allocations->totals.saw_allocator |= kind && kind->action == ACTION_ALLOCATE;
}

struct sink *allocations_sink(struct allocations *allocations)
{
    return &allocations->sink;
}

static struct path_tree *unweighted_paths(struct allocations *allocations)
{
    vec_for_each (path, &allocations->paths.paths)
        memset(path->weights, 0, sizeof path->weights);
    return &allocations->paths;
}

const struct path_tree *allocations_paths(struct allocations *allocations)
{
    struct path_tree *tree = unweighted_paths(allocations);
    for (path_id path = 1; path < tree->paths.count; path++)
        holdings_weigh(&allocations->holdings, path, tree->paths.items[path].weights);
    return tree;
}

const struct path_tree *allocations_paths_in(struct allocations *allocations, pid_t pid,
                                             const struct region *region)
{
    struct path_tree *tree = unweighted_paths(allocations);
    vec_for_each (thread, &allocations->threads) {
        if (thread->thread && thread->thread->pid == pid) {
            ledger_weigh_region(&thread->space->ledger, region, tree);
            break;
        }
    }
    return tree;
}

static const struct ledger *guiding_ledger(struct region_guide *guide, const struct thread *thread)
{
    struct allocations *allocations = CONTAINER_OF(guide, struct allocations, guide);
    const struct allocating_thread *known = vec_slot(&allocations->threads, thread->index);
    return known->space ? &known->space->ledger : NULL;
}

static bool span_from(struct region_guide *guide, const struct thread *thread, target_addr address,
                      struct known_span *known)
{
    const struct ledger *ledger = guiding_ledger(guide, thread);
    const struct span *span = ledger ? ledger_span_from(ledger, address) : NULL;
    if (span)
        *known =
            (struct known_span){span->range, span->use, span->is_older, span->path != PATH_ROOT};
    return span != NULL;
}

static uint64_t bytes_in_older_spans(struct region_guide *guide, const struct thread *thread)
{
    const struct ledger *ledger = guiding_ledger(guide, thread);
    return ledger ? ledger->in_older_spans : 0;
}

struct region_guide *allocations_guide(struct allocations *allocations)
{
    allocations->guide = (struct region_guide){span_from, bytes_in_older_spans};
    return &allocations->guide;
}

struct allocation_totals allocations_totals(const struct allocations *allocations)
{
    struct allocation_totals totals = allocations->totals;
    for (path_id path = 1; path < allocations->paths.paths.count; path++)
        holdings_weigh(&allocations->holdings, path, totals.metrics);
    return totals;
}

void allocations_reset(struct allocations *allocations)
{
    holdings_reset(&allocations->holdings);
    allocations->totals.older_frees = allocations->totals.missed = 0;
}

void allocations_restart(struct allocations *allocations)
{
    vec_for_each (thread, &allocations->threads)
        forget_calls(thread);
    map_for_each (entry, &allocations->spaces) {
        struct allocation_space *space = entry->value;
        ledger_clear(&space->ledger, false);
        block_heaps_deinit(&space->heaps);
        space->lacks_older = true;
    }
    holdings_deinit(&allocations->holdings);
    allocations_reset(allocations);
}
