/* The tasks of asyncio that are not running, each with the chain of coroutines that it awaits. */
#include "base/intern.h"
#include "symbols/object_parts.h"
#include "symbols/runtimes/python/parts.h"

#include <inttypes.h>

enum {
    WORD = 8,
    MOST_TASKS = 1 << 21,
    DEEPEST_AWAIT = 4096,
    /* No header describes a task, but its coroutine is among its first words. */
    TASK_WORDS = 24,
    ATTEMPTS = 3,
};

/* The section .AsyncioDebug of the module _asyncio, from 3.14. */
struct asyncio_offsets {
    struct {
        uint64_t size, name, awaited_by, is_task, awaited_by_is_set, coroutine, node;
    } task;
    struct {
        uint64_t size, tasks;
    } interpreter;
    struct {
        uint64_t size, loop, running_task, tasks;
    } thread;
};

static bool find_offsets(struct address_space *space, struct asyncio_offsets *offsets)
{
    size_t count;
    const struct module *modules = address_space_modules(space, &count);
    for (size_t i = 0; i < count; i++) {
        struct cursor bytes = elf_image_section_bytes(&modules[i].file->image, ".AsyncioDebug");
        if (bytes.left >= sizeof *offsets) {
            memcpy(offsets, bytes.at, sizeof *offsets);
            return true;
        }
    }
    return false;
}

/* The list is a ring, whose nodes begin with the next. It may change, and then not come round. */
static void follow_ring(struct python_heap *heap, target_addr head, uint64_t node_offset,
                        struct map *seen, python_address_list *tasks)
{
    target_addr node = python_word(heap, head);
    for (; node && node != head && !map_get(seen, node) && tasks->count < MOST_TASKS;
         node = python_word(heap, node)) {
        map_put(seen, node, heap);
        vec_push(tasks, node - node_offset);
    }
}

static void find_listed_tasks(struct python *python, struct address_space *space,
                              python_address_list *tasks)
{
    struct asyncio_offsets offsets;
    if (!find_offsets(space, &offsets))
        return;
    CLEANUP(map_deinit) struct map seen = {0};
    python_address_list threads = {0};
    python_list_threads(python, &threads);
    vec_for_each (thread, &threads)
        follow_ring(&python->heap, *thread + offsets.thread.tasks, offsets.task.node, &seen, tasks);
    vec_deinit(&threads);
    /* It takes over those of a thread that ends. */
    follow_ring(&python->heap, python_main_interpreter(python) + offsets.interpreter.tasks,
                offsets.task.node, &seen, tasks);
}

/* Before 3.14 they are in a WeakSet. */
static void find_tasks_in_set(struct python *python, python_address_list *tasks)
{
    struct python_heap *heap = &python->heap;
    target_addr all = python_global(python, "asyncio.tasks",
                                    heap->layout.minor < 12 ? "_all_tasks" : "_scheduled_tasks");
    python_item_list references = {0};
    python_set_items(heap, python_attribute(heap, all, "data"), &references);
    vec_for_each (reference, &references)
        vec_push(tasks, python_first_member(heap, reference->key));
    vec_deinit(&references);
}

/* Of a coroutine or a generator that is neither running nor finished; else 0. */
static target_addr suspended_frame(struct python_heap *heap, target_addr object)
{
    const struct python_layout *layout = &heap->layout;
    if (python_is(heap, object, "async_generator_asend") ||
        python_is(heap, object, "async_generator_athrow") ||
        python_is(heap, object, "coroutine_wrapper"))
        object = python_first_member(heap, object);
    if (!python_is(heap, object, "coroutine") && !python_is(heap, object, "generator") &&
        !python_is(heap, object, "async_generator"))
        return 0;
    target_addr frame = object + layout->generator.frame;
    if (layout->minor >= 11)
        return python_signed(heap, object + layout->generator.state, 1) < 0 ? frame : 0;
    frame = python_word(heap, frame);
    if (layout->minor == 10)
        return python_signed(heap, frame + layout->frame.state, 1) < 0 ? frame : 0;
    return python_word(heap, frame + layout->frame.stack_top) ? frame : 0;
}

/* It is at the top of the frame's stack of values. */
static target_addr awaited_by(struct python_heap *heap, target_addr frame)
{
    const struct python_layout *layout = &heap->layout;
    target_addr slot = frame + layout->frame.stack_top, top;
    if (layout->minor == 9 || layout->minor >= 14) {
        top = python_word(heap, slot);
    } else {
        top = layout->minor == 10 ? python_word(heap, frame + layout->frame.stack)
                                  : frame + layout->frame.locals;
        top += (uint64_t)python_signed(heap, slot, 4) * WORD;
    }
    return python_reference(heap, top - WORD);
}

static void read_awaits(struct python *python, target_addr coroutine, struct stack *stack)
{
    struct python_heap *heap = &python->heap;
    python->frames.count = stack->frames.count = 0;
    target_addr at = suspended_frame(heap, coroutine);
    for (; at && python->frames.count < DEEPEST_AWAIT;
         at = suspended_frame(heap, awaited_by(heap, at)))
        vec_push(&python->frames, python_frame_at(python, at));
    stack->end = at ? UNWIND_TORN : UNWIND_COMPLETE;
    for (size_t i = at ? 0 : python->frames.count; i-- > 0 && stack->end == UNWIND_COMPLETE;) {
        struct frame frame = {0};
        if (python_locate(python, &python->frames.items[i], &frame.location) && frame.location)
            vec_push(&stack->frames, frame);
        else
            stack->end = UNWIND_TORN;
    }
}

/* From 3.12, a task that was given no name has only its number. */
static const char *name_in(struct python_heap *heap, target_addr object)
{
    if (!python_is(heap, object, "int"))
        return python_string(heap, object);
    enum {
        DIGIT_BITS = 30,
        SIGN_BITS = 3
    };
    target_addr digits = object + heap->layout.object.size + WORD;
    uint64_t number = (uint32_t)python_signed(heap, digits, 4);
    if (python_first_member(heap, object) >> SIGN_BITS > 1)
        number |= (uint64_t)(uint32_t)python_signed(heap, digits + 4, 4) << DIGIT_BITS;
    AUTO_FREE char *name = xasprintf("Task-%" PRIu64, number);
    return intern(name);
}

/* The future that it waits for comes just before its coroutine, and its name just after. */
static void read_task(struct python *python, struct runtime_task *task)
{
    struct python_heap *heap = &python->heap;
    task->stack.frames.count = 0;
    task->stack.end = UNWIND_COMPLETE;
    target_addr slot = task->id + heap->layout.object.size;
    for (size_t i = 0; i < TASK_WORDS; i++, slot += WORD) {
        if (!python_is(heap, python_word(heap, slot), "coroutine"))
            continue;
        read_awaits(python, python_word(heap, slot), &task->stack);
        task->state = intern(python_word(heap, slot - WORD) ? "waiting" : "ready");
        task->name = name_in(heap, python_word(heap, slot + WORD));
        return;
    }
}

static uint64_t hash_of(const struct stack *stack)
{
    uint64_t hash = stack->end;
    vec_for_each (frame, &stack->frames) {
        uint64_t chained[] = {hash, frame->location->id};
        hash = hash_bytes(chained, sizeof chained);
    }
    return hash;
}

/* The loop goes on meanwhile, so a task is believed when it reads the same twice running. */
static void read_steady_task(struct python *python, struct runtime_task *task)
{
    struct block_copy *copy = &python->heap.copy;
    uint64_t before = 0;
    for (size_t i = 0; i <= ATTEMPTS; i++) {
        block_copy_reset(copy, copy->source);
        read_task(python, task);
        if (i && hash_of(&task->stack) == before)
            return;
        before = hash_of(&task->stack);
    }
    task->stack.frames.count = 0;
    task->stack.end = UNWIND_TORN;
}

void python_list_tasks(struct python *python, struct address_space *space, runtime_task_list *tasks)
{
    python_address_list found = {0};
    if (python->heap.layout.minor >= 14)
        find_listed_tasks(python, space, &found);
    else
        find_tasks_in_set(python, &found);
    vec_for_each (address, &found) {
        struct runtime_task task = {.kind = intern("asyncio_task"), .id = *address};
        read_steady_task(python, &task);
        /* One that is running is on its thread's stack. */
        if (task.stack.frames.count || task.stack.end != UNWIND_COMPLETE)
            vec_push(tasks, task);
        else
            stack_deinit(&task.stack);
    }
    vec_deinit(&found);
}
