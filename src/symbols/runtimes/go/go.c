#include "arch/unwind.h"
#include "base/block_copy.h"
#include "symbols/elf/go_table.h"
#include "symbols/object_parts.h"
#include "symbols/runtimes/go/parts.h"

enum {
    /* Frames further out than this seldom change soon. */
    READ_AHEAD_SIZE = 16 << 10
};

static struct go *go_of(struct runtime *runtime)
{
    return CONTAINER_OF(runtime, struct go, runtime);
}

static bool is_in(struct object_file *file)
{
    struct go_function first;
    return go_function_by_index(file, 0, &first);
}

static void deinit(struct runtime *runtime)
{
    struct go *go = go_of(runtime);
    vec_deinit(&go->thread_lists);
    vec_deinit(&go->wait_reasons);
    map_deinit(&go->threads);
}

static void examine(struct go *go, const struct memory *heap)
{
    if (!go->has_layout) {
        CLEANUP(block_copy_deinit) struct block_copy copy = {0};
        block_copy_reset(&copy, heap);
        go->has_layout = go_find_layout(go, &copy.memory);
    }
    if (go->has_layout && !go->all_goroutines)
        go_find_variables(go, heap);
}

/* The process may be only starting, so a failure is tried again, ever more seldom. */
static void prepare(struct runtime *runtime, const struct stack_origin *origin)
{
    struct go *go = go_of(runtime);
    if (!go->all_goroutines && __builtin_popcount(++go->attempts) == 1)
        examine(go, origin->heap);
}

static enum runtime_step step(struct runtime *runtime, struct runtime_walk *walk)
{
    if (!walk->stack->frames.count && !walk->origin->is_late && walk->origin->tid)
        prepare(runtime, walk->origin);
    return go_step(go_of(runtime), walk);
}

/* Of the goroutine that a thread runs, or 0. */
static uint64_t goroutine_id(const struct go *go, const struct memory *heap, target_addr m)
{
    target_addr g = m ? peek_word(heap, m + go->layout.m.goroutine) : 0;
    return g ? peek_word(heap, g + go->layout.g.id) : 0;
}

static void read_stack_ahead(const struct go *go, const struct stack_origin *origin, target_addr g)
{
    static uint8_t bytes[READ_AHEAD_SIZE];
    const struct memory *heap = origin->heap;
    struct address_range stack = go_stack_of(heap, g);
    target_addr sp = peek_word(heap, g + go->layout.g.sp);
    if (sp < stack.end &&
        !range_holds(stack, origin->registers->value[origin->abi->unwind->stack_pointer]))
        heap->read(heap, sp, bytes, min_u64(stack.end - sp, sizeof bytes));
}

/* A thread has two stacks, and only the one that it is on gets copied. */
static void read_ahead(struct runtime *runtime, const struct stack_origin *origin)
{
    struct go *go = go_of(runtime);
    target_addr m = go_find_thread(go, origin);
    if (!goroutine_id(go, origin->heap, m))
        return;
    target_addr g = peek_word(origin->heap, m + go->layout.m.goroutine);
    read_stack_ahead(go, origin, g);
    read_stack_ahead(go, origin, peek_word(origin->heap, m + go->layout.m.g0));
}

static void describe_thread(struct runtime *runtime, const struct stack_origin *origin,
                            const struct stack *stack UNUSED, struct thread_facts *facts)
{
    struct go *go = go_of(runtime);
    facts->task_id = goroutine_id(go, origin->heap, go_find_thread(go, origin));
}

static void list_tasks(struct runtime *runtime, const struct stack_origin *origin,
                       runtime_task_list *tasks)
{
    struct go *go = go_of(runtime);
    examine(go, origin->heap);
    if (!go->has_layout)
        object_file_complain(runtime->module.file,
                             "the goroutines of %s are not shown: xtrace reads those of 64-bit "
                             "programs from Go 1.19 to 1.26",
                             runtime->module.file->path);
    if (!go->all_goroutines)
        return;
    if (!go->wait_reasons.count)
        go_find_wait_reasons(go, origin->heap);
    go_list_goroutines(go, origin, tasks);
}

const struct runtime_type go_runtime = {
    .size = sizeof(struct go),
    .is_in = is_in,
    .deinit = deinit,
    .prepare = prepare,
    .step = step,
    .read_ahead = read_ahead,
    .calls_need_stop = true,
    .describe_thread = describe_thread,
    .list_tasks = list_tasks,
};
