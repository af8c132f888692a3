#include "views/stack/stack_dump.h"

#include "symbols/object_file.h"
#include "views/stack/blockers.h"

static void accept(struct sink *sink, const struct event *event)
{
    if (event->type != EVENT_SNAPSHOT)
        return;
    struct stack_dump *dump = CONTAINER_OF(sink, struct stack_dump, sink);
    const struct thread *thread = event->thread;
    if (!dump->threads.count)
        dump->time = event->time;
    struct thread_stack stack = {
        .pid = thread->pid,
        .tid = thread->tid,
        .comm = thread->comm,
        .word_size = thread->abi->word_size,
        .unstoppable = event->snapshot.unstoppable,
        .alike_count = 1,
    };
    if (event->snapshot.portrait)
        portrait_init_copy(&stack.portrait, event->snapshot.portrait);
    else
        portrait_init(&stack.portrait, event);
    vec_push(&dump->threads, stack);
    vec_for_each (task, &stack.portrait.tasks)
        vec_push(&dump->tasks, (struct task_stack){thread->pid, task, .alike_count = 1});
}

void stack_dump_init(struct stack_dump *dump)
{
    *dump = (struct stack_dump){.sink.accept = accept};
}

void stack_dump_deinit(struct stack_dump *dump)
{
    vec_for_each (stack, &dump->threads)
        portrait_deinit(&stack->portrait);
    vec_deinit(&dump->tasks);
    vec_deinit(&dump->threads);
    vec_deinit(&dump->deadlocks);
}

/* By process, with its main thread first. */
static int compare_threads(const void *left, const void *right)
{
    const struct thread_stack *a = left;
    const struct thread_stack *b = right;
    if (a->pid != b->pid)
        return a->pid - b->pid;
    return (a->tid == a->pid ? 0 : a->tid) - (b->tid == b->pid ? 0 : b->tid);
}

static int compare_tasks(const void *left, const void *right)
{
    const struct task_stack *a = left;
    const struct task_stack *b = right;
    if (a->pid != b->pid)
        return a->pid - b->pid;
    int order = a->task->name && b->task->name ? strverscmp(a->task->name, b->task->name)
                                               : !a->task->name - !b->task->name;
    return order ? order : compare_u64(a->task->id, b->task->id);
}

static uint64_t task_key(pid_t pid, uint64_t id)
{
    uint64_t parts[] = {(uint64_t)pid, id};
    return hash_bytes(parts, sizeof parts);
}

/* Tasks are read after threads are, so a thread stands for one only if it had it at both times. */
static void link_tasks(struct stack_dump *dump)
{
    CLEANUP(map_deinit) struct map threads = {0};
    vec_for_each (stack, &dump->threads)
        if (stack->portrait.facts.task_id)
            map_put(&threads, task_key(stack->pid, stack->portrait.facts.task_id), stack);
    vec_for_each (stack, &dump->tasks)
        if (stack->task->thread_id)
            stack->thread = map_get(&threads, task_key(stack->pid, stack->task->id));
}

bool stack_is_brief(const struct stack *stack)
{
    bool has_language = false;
    vec_for_each (frame, &stack->frames) {
        if (frame->is_machinery)
            return false;
        has_language |= location_is_source_only(frame->location);
    }
    return has_language;
}

const struct source_frame *frame_source(const struct frame *frame, bool is_brief, size_t *count)
{
    static struct source_frame name_alone;
    const struct location *location = frame->location;
    if (!is_brief || !location->object || strcmp(basename(location->object), "libc.so.6") != 0)
        return location_source(location, count);
    name_alone = (struct source_frame){location->function, location->label};
    *count = 1;
    return &name_alone;
}

void stack_dump_finish(struct stack_dump *dump, struct sink *notices)
{
    vec_sort(&dump->threads, compare_threads);
    vec_sort(&dump->tasks, compare_tasks);
    link_blockers(dump);
    link_tasks(dump);
    vec_for_each (stack, &dump->threads) {
        bool is_brief = stack_is_brief(&stack->portrait.user);
        vec_for_each (frame, &stack->portrait.user.frames) {
            /* Reading the source now finds any fault in it before the report begins. */
            size_t count;
            frame_source(frame, is_brief, &count);
            if (frame->location->file)
                object_file_report(frame->location->file, notices);
        }
    }
}

static uint64_t with_frames(uint64_t hash, const struct stack *stack)
{
    vec_for_each (frame, &stack->frames) {
        uint64_t chained[] = {hash, frame->pc, frame->location->id, stack->end};
        hash = hash_bytes(chained, sizeof chained);
    }
    return hash;
}

static uint64_t likeness_of(const struct thread_stack *stack)
{
    uint64_t parts[] = {(uint64_t)stack->pid,
                        (uint64_t)stack->portrait.state,
                        (uintptr_t)stack->portrait.syscall,
                        stack->portrait.blocker.address,
                        stack->portrait.user.end,
                        (uintptr_t)stack->portrait.facts.holds};
    return with_frames(hash_bytes(parts, sizeof parts), &stack->portrait.user);
}

static uint64_t likeness_of_task(const struct task_stack *stack)
{
    const struct runtime_task *task = stack->task;
    uint64_t parts[] = {(uint64_t)stack->pid, (uintptr_t)task->kind, (uintptr_t)task->state,
                        (uintptr_t)task->wait_reason, (uintptr_t)task->creator};
    return with_frames(hash_bytes(parts, sizeof parts), task_frames(stack));
}

static void group_tasks(struct stack_dump *dump)
{
    CLEANUP(map_deinit) struct map heads = {0};
    for (size_t i = dump->tasks.count; i-- > 0;) {
        struct task_stack *stack = &dump->tasks.items[i];
        uint64_t likeness = likeness_of_task(stack);
        struct task_stack *head = map_get(&heads, likeness);
        if (head) {
            stack->next_alike = head;
            stack->alike_count += head->alike_count;
            head->alike_count = 0;
        }
        map_put(&heads, likeness, stack);
    }
}

void stack_dump_group(struct stack_dump *dump)
{
    /* Backwards, so that each list ends up in ascending order. */
    struct map heads = {0};
    for (size_t i = dump->threads.count; i-- > 0;) {
        struct thread_stack *stack = &dump->threads.items[i];
        uint64_t likeness = likeness_of(stack);
        struct thread_stack *head = map_get(&heads, likeness);
        if (head) {
            stack->next_alike = head;
            stack->alike_count += head->alike_count;
            head->alike_count = 0;
        }
        map_put(&heads, likeness, stack);
    }
    map_deinit(&heads);
    group_tasks(dump);
}

const char *thread_state_name(char state)
{
    switch (state) {
    case 'R':
        return "running";
    case 'S':
    case 'I':
        return "sleeping";
    case 'D':
        return "in uninterruptible sleep";
    case 'T':
        return "stopped";
    case 'Z':
    case 'X':
        return "exited";
    default:
        return "in an unknown state";
    }
}
