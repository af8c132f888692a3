/* Which lock a blocked thread waits for, and who holds it. Nothing is stopped. */
#include "arch/unwind.h"
#include "base/intern.h"
#include "host/procfs.h"
#include "sources/facts/portrait.h"
#include "sources/sampler/sampler_parts.h"
#include "sources/sampler/wait_frames.h"
#include "symbols/mappings.h"

#include <inttypes.h>

enum {
    GUARD_DEPTH = 128 /* words */
};

static pid_t own_id_of(struct sampled_thread *sampled)
{
    CLEANUP(buffer_deinit) struct buffer status = {0};
    if (!sampled->own_id && procfs_read(sampled->tid, "status", &status))
        sampled->own_id = procfs_innermost_id(&status, "NSpid");
    return sampled->own_id ? sampled->own_id : sampled->tid;
}

/* A lock names its holder as the process does, which in a container is not by its tid. */
static pid_t tid_of(const struct sampler *sampler, struct sampled_thread *waiter, pid_t id)
{
    if (!id || own_id_of(waiter) == waiter->tid)
        return map_get(&sampler->threads, (uint64_t)id) ? id : 0;
    map_for_each (entry, &sampler->threads) {
        struct sampled_thread *other = entry->value;
        if (other->thread->pid == waiter->thread->pid && own_id_of(other) == id)
            return other->tid;
    }
    return 0;
}

static const char *variable_at(const struct thread *thread, target_addr address)
{
    const struct location *data = locate_data(thread->space, address);
    if (!data->function || !data->offset)
        return data->function;
    AUTO_FREE char *name = xasprintf("%s+%#" PRIx64, data->function, data->offset);
    return intern(name);
}

static void portray(struct thread_portrait *portrait, const struct sampled_thread *sampled)
{
    const struct thread *thread = sampled->thread;
    const struct sampled_wait *wait = &sampled->wait;
    struct process_memory process = process_memory_of(sampled->tid);
    unsigned stack_pointer = thread->abi->unwind->stack_pointer;
    struct frame_registers registers = {.pc = wait->call.pc, .known = 1U << stack_pointer};
    registers.value[stack_pointer] = wait->call.sp;
    struct event snapshot = {
        .type = EVENT_SNAPSHOT,
        .thread = thread,
        .memory = &process.memory,
        .registers = &registers,
        .snapshot = {.state = 'S',
                     .in_syscall = true,
                     .syscall_number = (uint64_t)abi_syscall_number(thread->abi, "futex")},
    };
    memcpy(snapshot.snapshot.syscall_args, wait->call.args, sizeof wait->call.args);
    portrait_init(portrait, &snapshot);
}

/* In 64-bit glibc, an rwlock's two futexes are in its second word, and its writer in its fourth. */
static void find_writer(const struct sampler *sampler, struct sampled_thread *sampled,
                        struct awaited_lock *lock)
{
    const struct sampled_stack *stack = &sampled->wait.stack;
    struct process_memory process = process_memory_of(sampled->tid);
    target_addr start = align_down(lock->address, sizeof(uint64_t)) - sizeof(uint64_t);
    pid_t writer;
    if (sampled->thread->abi != abis[0] ||
        !frames_take_lock_of(stack->frames.items, stack->frames.count, "pthread_rwlock_") ||
        !memory_read(&process.memory, start + 3 * sizeof(uint64_t), &writer, sizeof writer))
        return;
    lock->holder = tid_of(sampler, sampled, writer);
    lock->address = lock->holder ? start : lock->address;
}

static uint64_t lock_key(const struct sampled_thread *waiter)
{
    return waiter->wait.call.args[0] ^ (uint64_t)waiter->thread->pid << 42;
}

/* A guard is a pointer to its lock, and the calls under it have saved that on the stack. */
static bool receives_under_lock(const struct sampled_thread *sampled, target_addr lock)
{
    const struct sampled_wait *wait = &sampled->wait;
    if (!wait->is_open ||
        !frames_receive_from_channel(wait->stack.frames.items, wait->stack.frames.count))
        return false;
    target_addr words[GUARD_DEPTH];
    struct process_memory process = process_memory_of(sampled->tid);
    size_t size = process.memory.read(&process.memory, wait->call.sp, words, sizeof words);
    for (size_t i = 0; i < size / sizeof *words; i++)
        if (words[i] == lock)
            return true;
    return false;
}

/* The usual pool of Rust shares one receiver through a mutex, at which its idle threads queue. */
static void look_for_queue(struct sampler *sampler, const struct sampled_thread *waiter)
{
    const struct sampled_stack *stack = &waiter->wait.stack;
    if (!frames_take_lock_of(stack->frames.items, stack->frames.count, "lock_contended") ||
        map_get(&sampler->queue_locks, lock_key(waiter)))
        return;
    map_for_each (entry, &sampler->threads) {
        const struct sampled_thread *other = entry->value;
        if (other->thread->pid == waiter->thread->pid &&
            receives_under_lock(other, waiter->wait.call.args[0]))
            map_put(&sampler->queue_locks, lock_key(waiter), sampler);
    }
}

bool locks_guard_queue(const struct sampler *sampler, const struct sampled_thread *sampled)
{
    return sampled->wait.reason.activity == ACTIVITY_LOCK &&
           map_get(&sampler->queue_locks, lock_key(sampled));
}

void locks_look(struct sampler *sampler, struct sampled_thread *sampled)
{
    struct sampled_wait *wait = &sampled->wait;
    struct wait_reason *reason = &wait->reason;
    if (!sampler->config.causes || !wait_is_futex(reason))
        return;
    CLEANUP(portrait_deinit) struct thread_portrait portrait;
    portray(&portrait, sampled);
    const struct blocker *blocker = &portrait.blocker;
    struct awaited_lock lock = {
        .address = blocker->kind ? blocker->address : wait->call.args[0],
        .holder = tid_of(sampler, sampled, blocker->holder_id),
        .has_timeout = blocker->kind ? blocker->has_timeout : wait->call.args[3] != 0,
    };
    if (blocker->kind == BLOCKER_RUNTIME) {
        reason->activity = ACTIVITY_LOCK;
        lock.name = portrait.facts.wait.description;
    } else if (reason->activity == ACTIVITY_LOCK) {
        if (!lock.holder) {
            find_writer(sampler, sampled, &lock);
            look_for_queue(sampler, sampled);
        }
        lock.name = variable_at(sampled->thread, lock.address);
    } else if (blocker->kind != BLOCKER_JOIN) {
        lock = (struct awaited_lock){
            .has_timeout = lock.has_timeout,
            .name = frames_await_promise(wait->stack.frames.items, wait->stack.frames.count)};
    }
    wait->lock = lock;
}
