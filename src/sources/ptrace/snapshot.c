/* Copying each thread's registers and stack, holding it no longer than that takes. */
#include "sources/ptrace/engine.h"

#include "base/block_copy.h"
#include "base/clock.h"
#include "host/procfs.h"
#include "sources/facts/portrait.h"
#include "sources/ptrace/borrow.h"
#include "sources/ptrace/calls/wraps.h"
#include "sources/ptrace/control/park.h"
#include "sources/ptrace/control/position.h"
#include "sources/ptrace/control/remote_memory.h"
#include "sources/ptrace/lifecycle.h"
#include "sources/ptrace/standby/standby_calls.h"
#include "sources/ptrace/task.h"
#include "symbols/dwarf/unpack_ahead.h"
#include "symbols/mappings.h"
#include "symbols/runtimes/runtimes.h"

/* Frames beyond the copy are read from the running thread: so far out, they seldom change. */
enum {
    STACK_COPY_SIZE = 256 << 10
};

#define JUST_NOW (20 * NS_PER_MS)

struct snapshot {
    struct memory memory;
    struct task *task;
    pid_t tid;
    bool taken, is_last;
    struct event event;
    struct frame_registers registers;
    target_addr base;
    size_t size;
    uint8_t *stack;
    struct block_copy heap;    /* over `memory`: what a runtime read while the thread was held */
    const struct memory *rest; /* for what was not copied; NULL for the task's own */
    struct kernel_stack kernel;
};

typedef VEC(struct snapshot) snapshot_list;

struct request {
    bool (*wanted)(void *context, const struct thread *thread); /* or NULL for all */
    void *context;
    bool is_last, wants_portraits, is_borrowed;
    struct map prepared;  /* by pid */
    struct map processes; /* those portrayed so far: to whether their ids are xtrace's */
    /* A runtime's threads lead to the same structures, which one copy of its process serves. */
    struct block_copy shared;
    pid_t shared_pid;
    struct memory whole; /* of `task`, for that copy */
    struct task *task;
};

static size_t read_snapshot(const struct memory *memory, target_addr address, void *out,
                            size_t size)
{
    const struct snapshot *snapshot = CONTAINER_OF(memory, struct snapshot, memory);
    target_addr offset = address - snapshot->base;
    if (offset < snapshot->size && size <= snapshot->size - offset) {
        memcpy(out, snapshot->stack + offset, size);
        return size;
    }
    memory = snapshot->rest ? snapshot->rest : &snapshot->task->memory;
    return memory->read(memory, address, out, size);
}

static void note_syscall(struct snapshot *snapshot, const struct task *task)
{
    const struct syscall_state *syscall = &task->syscall;
    struct event *event = &snapshot->event;
    event->snapshot.in_syscall = syscall->phase == SYSCALL_RESUMING;
    if (event->snapshot.in_syscall) {
        event->snapshot.syscall_number = syscall->rule->number;
        memcpy(event->snapshot.syscall_args, syscall->args, sizeof syscall->args);
    }
    /* It was in one of xtrace's own stops when its state was read. */
    if (task->group_stopped)
        event->snapshot.state = 'T';
    else if (event->snapshot.state == 't')
        event->snapshot.state = event->snapshot.in_syscall ? 'S' : 'R';
}

static void read_ahead(struct snapshot *snapshot, struct task *task)
{
    snapshot->task = task;
    block_copy_reset(&snapshot->heap, &snapshot->memory);
    struct stack_origin origin =
        stack_origin_of(&task->thread, &snapshot->registers, &snapshot->memory);
    origin.heap = &snapshot->heap.memory;
    runtimes_read_ahead(&origin);
    snapshot->heap.is_closed = true;
}

static void take(struct task *task, void *context)
{
    static uint8_t scratch[STACK_COPY_SIZE];
    struct snapshot *snapshot = map_get(context, (uint64_t)task->thread.tid);
    if (!snapshot || snapshot->taken)
        return;
    struct position position;
    const struct registers *registers =
        position_locate(task, &position) ? &position.registers : task_registers(task);
    const struct abi_cpu *cpu = task_cpu(task);
    frame_registers_from(cpu, registers, &snapshot->registers);
    snapshot->base = registers->word[cpu->sp];
    /* A thread's own data lies just above its stack, and past that may lie the next thread's. */
    size_t size = min_u64(registers->word[cpu->thread_pointer] - snapshot->base, sizeof scratch);
    snapshot->size = remote_read_some(task, snapshot->base, scratch, size);
    wraps_mend_stack(task, snapshot->base, scratch, snapshot->size);
    snapshot->taken = true;
    snapshot->event.time = task->stop.time;
    snapshot->event.registers = &snapshot->registers;
    note_syscall(snapshot, task);
    snapshot->stack = scratch;
    read_ahead(snapshot, task);
    if (snapshot->is_last && !task->space->sites)
        lifecycle_let_go(task);
    else
        unpark_task(task);
    snapshot->stack = xmemdup(scratch, snapshot->size);
}

/* For a task that is not stopped, from what /proc says. They hold until its next stop. */
static void assume_registers(struct task *task, target_addr sp, target_addr pc)
{
    task->registers = (struct registers){0};
    task->registers.word[task_cpu(task)->sp] = sp;
    task->registers.word[task_cpu(task)->pc] = pc;
    task->registers_fetched = true;
}

/* For a thread that will not stop. */
static void take_from_proc(struct snapshot *snapshot, struct task *task)
{
    struct event *event = &snapshot->event;
    event->snapshot.unstoppable = true;
    struct blocked_call call;
    if (!blocked_call_read(snapshot->tid, &call))
        return;
    event->snapshot.in_syscall = call.in_syscall;
    event->snapshot.syscall_number = call.number;
    memcpy(event->snapshot.syscall_args, call.args, sizeof call.args);

    const struct abi_cpu *cpu = task_cpu(task);
    assume_registers(task, call.sp, call.pc);
    struct position position;
    frame_registers_from(cpu,
                         position_locate(task, &position) ? &position.registers : &task->registers,
                         &snapshot->registers);
    snapshot->registers.known = 0;
    for (size_t i = 0; i < cpu->dwarf_count; i++)
        snapshot->registers.known |= (uint32_t)(cpu->by_dwarf_number[i] == cpu->sp) << i;
    event->registers = &snapshot->registers;
}

target_addr engine_original_pc(const struct thread *thread, target_addr pc)
{
    struct task *task = CONTAINER_OF(thread, struct task, thread);
    if (!task_is_resumed(task))
        return pc;
    pc = standby_calls_own_pc(task, pc);
    struct position position;
    assume_registers(task, 0, pc);
    return position_locate(task, &position) ? position.point.original : pc;
}

static int compare_snapshots(const void *a, const void *b)
{
    return ((const struct snapshot *)a)->tid - ((const struct snapshot *)b)->tid;
}

/* A process in another pid namespace knows its threads by other ids. */
static pid_t own_id_of(pid_t tid)
{
    CLEANUP(buffer_deinit) struct buffer status = {0};
    pid_t id = procfs_read(tid, "status", &status) ? procfs_innermost_id(&status, "NSpid") : 0;
    return id ? id : tid;
}

static void emit_with_portrait(struct task *task, struct snapshot *snapshot,
                               struct request *request)
{
    static bool no, yes = true;
    const struct thread *thread = snapshot->event.thread = &task->thread;
    CLEANUP(portrait_deinit) struct thread_portrait portrait;
    portrait_init(&portrait, &snapshot->event);
    portrait_add_kernel_stack(&portrait, &snapshot->event, &snapshot->kernel);
    const bool *has_same_ids = map_get(&request->processes, (uint64_t)thread->pid);
    if (!has_same_ids || !*has_same_ids)
        portrait.own_id = own_id_of(thread->tid);
    if (!has_same_ids) {
        map_put(&request->processes, (uint64_t)thread->pid,
                portrait.own_id == thread->tid ? &yes : &no);
        struct process_memory process = process_memory_of(thread->tid);
        portrait_add_tasks(&portrait, thread, &process.memory);
    }
    snapshot->event.snapshot.portrait = &portrait;
    task_emit(task, &snapshot->event);
    snapshot->event.snapshot.portrait = NULL;
}

static size_t read_whole(const struct memory *memory, target_addr address, void *out, size_t size)
{
    return remote_read_some(CONTAINER_OF(memory, struct request, whole)->task, address, out, size);
}

static const struct memory *shared_copy(struct request *request, struct task *task)
{
    request->whole.read = read_whole;
    request->task = task;
    if (request->shared_pid != task->thread.pid)
        block_copy_reset(&request->shared, &request->whole);
    request->shared_pid = task->thread.pid;
    return &request->shared.memory;
}

static void deliver(struct engine *engine, struct snapshot *snapshot, struct request *request)
{
    struct task *task = snapshot->task = task_find(engine, snapshot->tid);
    if (!task || (!snapshot->taken && task->state == TASK_EXITING))
        return;
    if (!snapshot->taken) {
        unpark_task(task);
        take_from_proc(snapshot, task);
    }
    if (request->wants_portraits && runtimes_of(task->thread.space))
        snapshot->rest = shared_copy(request, task);
    snapshot->event.memory =
        snapshot->heap.blocks.count ? &snapshot->heap.memory : &snapshot->memory;
    if (request->wants_portraits)
        emit_with_portrait(task, snapshot, request);
    else
        task_emit(task, &snapshot->event);
}

/* Does what is slow while the process still runs. */
static void prepare(struct task *task, struct request *request)
{
    if (map_get(&request->prepared, (uint64_t)task->thread.pid))
        return;
    map_put(&request->prepared, (uint64_t)task->thread.pid, task);
    if (request->is_last && !request->is_borrowed &&
        !runtimes_cover_every_thread(task->thread.space))
        unpack_ahead_begin(task->thread.space);
    struct stack_origin origin = stack_origin_of(&task->thread, NULL, &task->memory);
    runtimes_prepare(&origin);
}

/* It also brings the thread's name up to date. Just after an attach, both are known. */
static char state_of(struct task *task)
{
    bool is_new = !task->seen && clock_now() - task->calls.now < JUST_NOW;
    return is_new && task->state_at_attach ? task->state_at_attach
                                           : procfs_state(task->thread.tid, &task->thread.comm);
}

/* With `kernel`, it first notes where the thread waits, as the stop takes it out of there. */
static void ask_to_stop(struct task *task, struct kernel_stack *kernel)
{
    bool has_frames = kernel && kernel_stack_read(kernel, task->thread.tid);
    bool stop_notes_call = task->runs_free && !task->slot && !task->park_wanted;
    if (has_frames && !stop_notes_call)
        blocked_call_read(task->thread.tid, &kernel->call);
    park_request(task);
    if (has_frames && stop_notes_call)
        kernel->call = task->sleep.call;
}

/* One that has not stopped stays for now, but must not use what was lent for it. */
static void forget_borrowed(const struct snapshot *snapshot)
{
    snapshot->task->thread.space = snapshot->task->space->symbols;
    if (snapshot->taken)
        lifecycle_end(snapshot->task, THREAD_DETACHED);
}

/* A few at a time, so that none waits long for the engine to come to it. */
static void stop_each(struct engine *engine, const snapshot_list *snapshots,
                      bool wants_kernel_stacks)
{
    enum {
        BATCH = 16
    };
    CLEANUP(map_deinit) struct map by_tid = {0};
    vec_for_each (snapshot, snapshots)
        map_put(&by_tid, (uint64_t)snapshot->tid, snapshot);
    engine->on_park = take;
    engine->park_context = &by_tid;
    pid_t batch[BATCH];
    size_t count = 0;
    vec_for_each (snapshot, snapshots) {
        struct task *task = task_find(engine, snapshot->tid);
        if (task && task->state == TASK_PARKED)
            take(task, &by_tid);
        else if (task)
            ask_to_stop(task, wants_kernel_stacks ? &snapshot->kernel : NULL);
        batch[count++] = snapshot->tid;
        if (count == BATCH) {
            park_wait_for_some(engine, batch, count);
            count = 0;
        }
    }
    park_wait(engine);
    engine->on_park = NULL;
}

static void take_all(struct engine *engine, struct request request)
{
    snapshot_list snapshots = {0};
    map_for_each (entry, &engine->tasks) {
        struct task *task = entry->value;
        if (!task->reported || task->state == TASK_EXITING || task->awaiting_exec ||
            (request.wanted && !request.wanted(request.context, &task->thread)))
            continue;
        prepare(task, &request);
        struct snapshot snapshot = {
            .memory = {read_snapshot},
            .tid = task->thread.tid,
            .is_last = request.is_last,
            .event = {.type = EVENT_SNAPSHOT, .time = clock_now()},
        };
        snapshot.event.snapshot.state = state_of(task);
        vec_push(&snapshots, snapshot);
    }
    vec_sort(&snapshots, compare_snapshots);

    stop_each(engine, &snapshots, request.wants_portraits);
    vec_for_each (snapshot, &snapshots) {
        deliver(engine, snapshot, &request);
        if (request.is_borrowed && snapshot->task)
            forget_borrowed(snapshot);
        free(snapshot->stack);
        block_copy_deinit(&snapshot->heap);
        vec_deinit(&snapshot->kernel.frames);
    }
    map_deinit(&request.prepared);
    map_deinit(&request.processes);
    block_copy_deinit(&request.shared);
    vec_deinit(&snapshots);
}

void engine_snapshot(struct engine *engine,
                     bool (*wanted)(void *context, const struct thread *thread), void *context)
{
    take_all(engine, (struct request){wanted, context});
}

void engine_portray(struct engine *engine, bool is_last)
{
    take_all(engine, (struct request){.is_last = is_last, .wants_portraits = true});
}

void engine_snapshot_borrowed(struct engine *engine)
{
    take_all(engine, (struct request){.is_last = true, .is_borrowed = true});
}
