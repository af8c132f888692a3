#include "host/procfs.h"
#include "symbols/object_parts.h"
#include "symbols/runtimes/python/parts.h"

/* Of a thread's id in what pthread_self returns. Only 3.9 and 3.10 need it. */
enum {
    GLIBC_X86_64_TID = 720,
    GLIBC_AARCH64_TID = 208,
    MUSL_X86_64_TID = 48,
    MUSL_AARCH64_TID = 32,
};

static bool is_in(struct object_file *file)
{
    return python_symbol(file, "PyEval_EvalFrameEx");
}

static unsigned tid_offset(const struct python *python, struct address_space *space)
{
    bool is_x86 = python->runtime.module.file->image.header.e_machine == EM_X86_64;
    size_t count;
    const struct module *modules = address_space_modules(space, &count);
    for (size_t i = 0; i < count; i++)
        if (strstr(modules[i].file->name, "ld-musl"))
            return is_x86 ? MUSL_X86_64_TID : MUSL_AARCH64_TID;
    return is_x86 ? GLIBC_X86_64_TID : GLIBC_AARCH64_TID;
}

/* Ready to read the origin's heap; or NULL, for a version that is not known. */
static struct python *open_heap(struct runtime *runtime, const struct stack_origin *origin)
{
    struct python *python = CONTAINER_OF(runtime, struct python, runtime);
    if (!python->is_examined) {
        python->is_examined = true;
        python->is_known = python_layout_find(runtime->module.file, &python->heap.layout);
        python->state = runtime->module.bias + python_symbol(runtime->module.file, "_PyRuntime");
        python->tid_offset = tid_offset(python, origin->space);
    }
    block_copy_reset(&python->heap.copy, origin->heap);
    return python->is_known ? python : NULL;
}

static void deinit(struct runtime *runtime)
{
    struct python *python = CONTAINER_OF(runtime, struct python, runtime);
    python_heap_deinit(&python->heap);
    map_deinit(&python->threads);
    map_deinit(&python->thread_objects);
    map_deinit(&python->seen_code);
    map_deinit(&python->places);
    map_deinit(&python->qualified_names);
    vec_deinit(&python->loop_code);
    vec_deinit(&python->frames);
}

static void prepare(struct runtime *runtime, const struct stack_origin *origin)
{
    struct python *python = open_heap(runtime, origin);
    if (python)
        map_deinit(&python->thread_objects);
}

/* Code that has been met before is likely to last, so it can be read once the thread goes on. */
static void read_ahead(struct runtime *runtime, const struct stack_origin *origin)
{
    struct python *python = open_heap(runtime, origin);
    target_addr thread = python ? python_find_thread(python, origin) : 0;
    if (!thread)
        return;
    python_gil_holder(python, thread);
    python_read_frames(python, thread);
    vec_for_each (frame, &python->frames) {
        const struct location *location;
        if (!python_code_should_last(python, frame->code))
            python_locate(python, frame, &location);
    }
}

/* Where a thread is now stands for where it was sampled only if it is still on a processor. */
static bool finish_unstopped(struct python *python, const struct stack_origin *origin,
                             struct stack *stack)
{
    target_addr thread = origin->is_cpu_sample ? python_find_thread(python, origin) : 0;
    bool stands_still;
    return thread && python_read_running_frames(python, thread, &stands_still) &&
           procfs_state(origin->tid, NULL) == 'R' && python_graft(python, stack, stands_still);
}

static void finish(struct runtime *runtime, const struct stack_origin *origin, struct stack *stack)
{
    struct python *python = open_heap(runtime, origin);
    if (!python || !origin->tid)
        return;
    if (origin->is_late) {
        /* A thread that has ended since its sample is nothing that the user could mend. */
        if (python_runs_in(python, stack) && !finish_unstopped(python, origin, stack) &&
            (!origin->is_cpu_sample || procfs_is_running(origin->tid)))
            object_file_complain(
                runtime->module.file,
                "some stacks of %s have only native frames: all of Python's can be "
                "read only in a thread that xtrace may stop; name the process with "
                "-p, and end any debugger",
                runtime->module.file->name);
        return;
    }
    target_addr thread = python_find_thread(python, origin);
    bool is_whole = python_read_frames(python, thread);
    python_weave(python, stack);
    if (thread && !is_whole)
        stack->end = UNWIND_TORN;
    stack->waits_for_lock |= thread && python_waits_for_gil(python, thread, origin->futex);
}

static void find_chain(struct runtime *runtime, const struct stack_origin *origin,
                       struct frame_chain *chain)
{
    struct python *python = open_heap(runtime, origin);
    target_addr thread = python ? python_find_thread(python, origin) : 0;
    if (thread)
        *chain = python_chain_of(python, thread);
}

static void describe_thread(struct runtime *runtime, const struct stack_origin *origin,
                            const struct stack *stack UNUSED, struct thread_facts *facts)
{
    struct python *python = open_heap(runtime, origin);
    if (python)
        python_describe_thread(python, origin, facts);
}

static void list_tasks(struct runtime *runtime, const struct stack_origin *origin,
                       runtime_task_list *tasks)
{
    struct python *python = open_heap(runtime, origin);
    if (python)
        python_list_tasks(python, origin->space, tasks);
}

const struct runtime_type python_runtime = {
    .size = sizeof(struct python),
    .is_in = is_in,
    .covers_every_thread = true,
    .deinit = deinit,
    .finish = finish,
    .prepare = prepare,
    .read_ahead = read_ahead,
    .needs_stop = true,
    .find_chain = find_chain,
    .describe_thread = describe_thread,
    .list_tasks = list_tasks,
};
