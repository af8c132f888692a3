#include "views/stack/blockers.h"

#include "host/procfs.h"
#include "symbols/mappings.h"

#include <errno.h>
#include <linux/futex.h>

enum {
    LOCK_PI2 = 13, /* newer than some build machines' headers */
    GLIBC_CONTENDED = 2,
    LIBRARY_FRAMES = 4, /* between the syscall and the program's own call */
};

/* How glibc's pthread_mutex_t begins. */
struct glibc_mutex {
    uint32_t word, count, owner;
};

static bool is_in_mutex_function(const struct thread_stack *stack)
{
    for (size_t i = 0; i < stack->user.frames.count && i < LIBRARY_FRAMES; i++)
        if (strstr(stack->user.frames.items[i].location->label, "pthread_mutex_"))
            return true;
    return false;
}

/* The owner of what may be a mutex, given the value that its waiter expects in it; or 0. */
static uint32_t mutex_owner(const struct glibc_mutex *mutex, bool inherits_priority,
                            uint32_t expected)
{
    if (inherits_priority)
        return mutex->word & FUTEX_TID_MASK;
    if (expected == GLIBC_CONTENDED)
        return mutex->word == expected ? mutex->owner & FUTEX_TID_MASK : 0;
    /* Robust mutexes keep the owner in the word. So do musl's, but its plain ones keep EBUSY. */
    uint32_t owner = expected & FUTEX_WAITERS ? expected & FUTEX_TID_MASK : 0;
    return owner == EBUSY && mutex->owner != owner ? 0 : owner;
}

void find_blocker(struct thread_stack *stack, const struct event *snapshot)
{
    if (!stack->syscall ||
        (strcmp(stack->syscall, "futex") != 0 && strcmp(stack->syscall, "futex_time64") != 0))
        return;
    const uint64_t *arguments = snapshot->snapshot.syscall_args;
    int operation = (int)arguments[1] & FUTEX_CMD_MASK;
    uint32_t expected = (uint32_t)arguments[2];
    bool inherits_priority = operation == FUTEX_LOCK_PI || operation == LOCK_PI2;
    if (!inherits_priority && operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET)
        return;

    struct blocker *blocker = &stack->blocker;
    *blocker = (struct blocker){.address = arguments[0], .has_timeout = arguments[3] != 0};
    blocker->is_certain = inherits_priority || is_in_mutex_function(stack);
    /* glibc's pthread_join has no frame of its own. It waits, shared, on the other thread's id. */
    if (!blocker->is_certain && operation == FUTEX_WAIT_BITSET &&
        !(arguments[1] & FUTEX_PRIVATE_FLAG) && !(expected & FUTEX_WAITERS)) {
        blocker->kind = BLOCKER_JOIN;
        blocker->holder_id = (pid_t)expected;
        return;
    }
    struct process_memory process = process_memory_of(stack->tid);
    struct glibc_mutex mutex = {0};
    process.memory.read(&process.memory, blocker->address, &mutex, sizeof mutex);
    blocker->kind = BLOCKER_MUTEX;
    blocker->holder_id = (pid_t)mutex_owner(&mutex, inherits_priority, expected);
    if (blocker->holder_id || blocker->is_certain)
        blocker->variable = locate_data(snapshot->thread->space, blocker->address);
    else
        *blocker = (struct blocker){0};
}

static uint64_t thread_key(pid_t pid, pid_t id_in_process)
{
    return (uint64_t)pid << 32 | (uint32_t)id_in_process;
}

/* A process in another pid namespace knows its threads by other ids. */
static void index_threads(struct stack_dump *dump, struct map *threads)
{
    CLEANUP(buffer_deinit) struct buffer status = {0};
    pid_t checked = 0;
    bool is_foreign = false;
    vec_for_each (stack, &dump->threads) {
        pid_t id = stack->tid;
        if ((is_foreign || stack->pid != checked) && procfs_read(stack->tid, "status", &status)) {
            pid_t inner = procfs_innermost_id(&status, "NSpid");
            id = inner ? inner : id;
            is_foreign = id != stack->tid || (is_foreign && stack->pid == checked);
            checked = stack->pid;
        }
        map_put(threads, thread_key(stack->pid, id), stack);
    }
}

static const struct thread_stack *waits_for_ever_on(const struct thread_stack *stack)
{
    const struct blocker *blocker = &stack->blocker;
    /* Threads are seen one by one, so a lock that changes hands may seem to have two holders. */
    bool is_passed_on = blocker->holder && blocker->holder != stack &&
                        blocker->holder->blocker.address == blocker->address;
    return blocker->has_timeout || is_passed_on ? NULL : blocker->holder;
}

/* Each thread waits for at most one, so a walk that meets its own trail has found a cycle. */
static void find_deadlocks(struct stack_dump *dump)
{
    const struct thread_stack *threads = dump->threads.items;
    AUTO_FREE size_t *trail = xcalloc(dump->threads.count + 1, sizeof *trail);
    for (size_t walk = 1; walk <= dump->threads.count; walk++) {
        const struct thread_stack *stack = &threads[walk - 1];
        for (; stack && !trail[stack - threads]; stack = waits_for_ever_on(stack))
            trail[stack - threads] = walk;
        if (stack && trail[stack - threads] == walk)
            vec_push(&dump->deadlocks, stack);
    }
}

void link_blockers(struct stack_dump *dump)
{
    CLEANUP(map_deinit) struct map threads = {0};
    vec_for_each (stack, &dump->threads) {
        struct blocker *blocker = &stack->blocker;
        if (blocker->kind == BLOCKER_NONE)
            continue;
        if (!threads.count)
            index_threads(dump, &threads);
        blocker->holder = map_get(&threads, thread_key(stack->pid, blocker->holder_id));
        if (!blocker->holder && !blocker->is_certain)
            *blocker = (struct blocker){0};
    }
    find_deadlocks(dump);
}
