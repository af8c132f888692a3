#include "views/stack/stack_dump.h"

#include "base/clock.h"
#include "base/intern.h"
#include "host/procfs.h"
#include "host/scheduler.h"
#include "symbols/mappings.h"
#include "symbols/object_file.h"
#include "symbols/runtimes/runtimes.h"
#include "views/stack/blockers.h"

enum {
    GREATEST_DEPTH = 256 << 10,
};

/* It is read before the stop, so the thread may have gone on meanwhile. */
struct kernel_stack {
    struct blocked_call call;
    kernel_frame_list frames;
};

/* Each line is "[<0>] name+0x5e/0x170". */
void stack_dump_read_kernel_stack(struct stack_dump *dump, pid_t tid)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    struct blocked_call call;
    dump->is_live = true;
    if (map_get(&dump->kernel_frames, (uint64_t)tid) || !procfs_read(tid, "stack", &text) ||
        !blocked_call_read(tid, &call))
        return;
    struct kernel_stack *kernel = NEW(struct kernel_stack);
    kernel->call = call;
    for (const char *at = buffer_text(&text); (at = strstr(at, ">] ")); at = strchrnul(at, '\n')) {
        at += strlen(">] ");
        vec_push(&kernel->frames, intern_bytes(at, strcspn(at, "+\n")));
    }
    map_put(&dump->kernel_frames, (uint64_t)tid, kernel);
}

static bool is_same_wait(const struct blocked_call *call, const struct event *event)
{
    if (event->snapshot.unstoppable || event->snapshot.state == 'T')
        return true;
    /* A call that is restarted changes its number, and one that is finished for it its arguments.
     */
    return event->snapshot.in_syscall && call->in_syscall &&
           (call->number == event->snapshot.syscall_number ||
            call->args[0] == event->snapshot.syscall_args[0]);
}

/* The state too was read before the stop, which tells whether the thread was waiting. */
static char state_at(const struct event *event)
{
    char state = event->snapshot.state;
    if (event->snapshot.unstoppable || (state != 'R' && state != 'S'))
        return state;
    return event->snapshot.in_syscall ? 'S' : 'R';
}

/* A snapshot's memory is partly of its moment, and tasks must be read all from one state. */
static void list_tasks(struct stack_dump *dump, struct stack_origin origin)
{
    if (map_get(&dump->processes, (uint64_t)origin.pid))
        return;
    map_put(&dump->processes, (uint64_t)origin.pid, dump);
    struct process_memory process = process_memory_of(origin.tid);
    if (dump->is_live)
        origin.heap = &process.memory;
    runtime_task_list tasks = {0};
    runtimes_list_tasks(&origin, &tasks);
    vec_for_each (task, &tasks)
        vec_push(&dump->tasks, (struct task_stack){origin.pid, *task, .alike_count = 1});
    vec_deinit(&tasks);
}

static void ask_runtimes(struct stack_dump *dump, const struct event *event,
                         struct thread_stack *stack)
{
    struct stack_origin origin = stack_origin_at(event);
    const struct thread_facts *facts = &stack->facts;
    runtimes_describe_thread(&origin, &stack->user, &stack->facts);
    if (facts->wait.kind)
        stack->blocker = (struct blocker){
            .kind = BLOCKER_RUNTIME,
            .address = facts->wait.address,
            .holder_id = facts->wait.holder_id,
            .has_timeout = facts->wait.has_timeout,
            .is_certain = true,
        };
    list_tasks(dump, origin);
}

static void accept(struct sink *sink, const struct event *event)
{
    if (event->type != EVENT_SNAPSHOT)
        return;
    struct stack_dump *dump = CONTAINER_OF(sink, struct stack_dump, sink);
    const struct thread *thread = event->thread;
    struct thread_stack stack = {
        .pid = thread->pid,
        .tid = thread->tid,
        .comm = thread->comm,
        .word_size = thread->abi->word_size,
        .state = state_at(event),
        .unstoppable = event->snapshot.unstoppable,
        .alike_count = 1,
    };
    AUTO_FREE struct kernel_stack *kernel = map_remove(&dump->kernel_frames, (uint64_t)thread->tid);
    if (kernel && is_same_wait(&kernel->call, event))
        stack.kernel_frames = kernel->frames;
    else if (kernel)
        vec_deinit(&kernel->frames);
    if (event->registers && event->memory)
        stack_capture_at(&stack.user, event, GREATEST_DEPTH);
    if (event->snapshot.in_syscall) {
        stack.syscall = abi_syscall_name(thread->abi, event->snapshot.syscall_number);
        find_blocker(&stack, event);
    }
    if (event->registers && event->memory)
        ask_runtimes(dump, event, &stack);
    vec_push(&dump->threads, stack);
}

void stack_dump_init(struct stack_dump *dump)
{
    *dump = (struct stack_dump){.sink.accept = accept, .time = clock_now()};
}

void stack_dump_deinit(struct stack_dump *dump)
{
    vec_for_each (stack, &dump->threads) {
        stack_deinit(&stack->user);
        vec_deinit(&stack->kernel_frames);
    }
    map_for_each (entry, &dump->kernel_frames)
        vec_deinit(&((struct kernel_stack *)entry->value)->frames);
    map_deinit_and_free(&dump->kernel_frames);
    vec_for_each (stack, &dump->tasks)
        stack_deinit(&stack->task.stack);
    vec_deinit(&dump->tasks);
    map_deinit(&dump->processes);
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
    int order = a->task.name && b->task.name ? strverscmp(a->task.name, b->task.name)
                                             : !a->task.name - !b->task.name;
    return order ? order : compare_u64(a->task.id, b->task.id);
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
        if (stack->facts.task_id)
            map_put(&threads, task_key(stack->pid, stack->facts.task_id), stack);
    vec_for_each (stack, &dump->tasks)
        if (stack->task.thread_id)
            stack->thread = map_get(&threads, task_key(stack->pid, stack->task.id));
}

void stack_dump_finish(struct stack_dump *dump, struct sink *notices)
{
    vec_sort(&dump->threads, compare_threads);
    vec_sort(&dump->tasks, compare_tasks);
    link_blockers(dump);
    link_tasks(dump);
    runtimes_report(notices);
    vec_for_each (stack, &dump->threads) {
        vec_for_each (frame, &stack->user.frames) {
            /* Reading the source now finds any fault in it before the report begins. */
            size_t count;
            location_source(frame->location, &count);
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
    uint64_t parts[] = {(uint64_t)stack->pid,      (uint64_t)stack->state,
                        (uintptr_t)stack->syscall, stack->blocker.address,
                        stack->user.end,           (uintptr_t)stack->facts.holds};
    return with_frames(hash_bytes(parts, sizeof parts), &stack->user);
}

static uint64_t likeness_of_task(const struct task_stack *stack)
{
    const struct runtime_task *task = &stack->task;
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
