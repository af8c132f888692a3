#include "sources/facts/portrait.h"

#include "base/intern.h"
#include "host/procfs.h"
#include "symbols/runtimes/runtimes.h"

#include <errno.h>
#include <linux/futex.h>

enum {
    GREATEST_DEPTH = 256 << 10,
    LOCK_PI2 = 13, /* newer than some build machines' headers */
    GLIBC_CONTENDED = 2,
    LIBRARY_FRAMES = 4, /* between the syscall and the program's own call */
};

/* How glibc's pthread_mutex_t begins. */
struct glibc_mutex {
    uint32_t word, count, owner;
};

static bool is_in_mutex_function(const struct thread_portrait *portrait)
{
    for (size_t i = 0; i < portrait->user.frames.count && i < LIBRARY_FRAMES; i++)
        if (strstr(portrait->user.frames.items[i].location->label, "pthread_mutex_"))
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

static void find_blocker(struct thread_portrait *portrait, const struct event *snapshot)
{
    if (!portrait->syscall ||
        (strcmp(portrait->syscall, "futex") != 0 && strcmp(portrait->syscall, "futex_time64") != 0))
        return;
    const uint64_t *arguments = snapshot->snapshot.syscall_args;
    int operation = (int)arguments[1] & FUTEX_CMD_MASK;
    uint32_t expected = (uint32_t)arguments[2];
    bool inherits_priority = operation == FUTEX_LOCK_PI || operation == LOCK_PI2;
    if (!inherits_priority && operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET)
        return;

    struct blocker *blocker = &portrait->blocker;
    *blocker = (struct blocker){.address = arguments[0], .has_timeout = arguments[3] != 0};
    blocker->is_certain = inherits_priority || is_in_mutex_function(portrait);
    /* glibc's pthread_join has no frame of its own. It waits, shared, on the other thread's id. */
    if (!blocker->is_certain && operation == FUTEX_WAIT_BITSET &&
        !(arguments[1] & FUTEX_PRIVATE_FLAG) && !(expected & FUTEX_WAITERS)) {
        blocker->kind = BLOCKER_JOIN;
        blocker->holder_id = (pid_t)expected;
        return;
    }
    struct glibc_mutex mutex = {0};
    snapshot->memory->read(snapshot->memory, blocker->address, &mutex, sizeof mutex);
    blocker->kind = BLOCKER_MUTEX;
    blocker->holder_id = (pid_t)mutex_owner(&mutex, inherits_priority, expected);
    if (blocker->holder_id || blocker->is_certain)
        blocker->variable = locate_data(snapshot->thread->space, blocker->address);
    else
        *blocker = (struct blocker){0};
}

/* The state was read before the stop, which tells whether the thread was waiting. */
static char state_at(const struct event *event)
{
    char state = event->snapshot.state;
    if (event->snapshot.unstoppable || (state != 'R' && state != 'S'))
        return state;
    return event->snapshot.in_syscall ? 'S' : 'R';
}

static void ask_runtimes(struct thread_portrait *portrait, const struct event *snapshot)
{
    struct stack_origin origin = stack_origin_at(snapshot);
    const struct thread_facts *facts = &portrait->facts;
    runtimes_describe_thread(&origin, &portrait->user, &portrait->facts);
    if (facts->wait.kind)
        portrait->blocker = (struct blocker){
            .kind = BLOCKER_RUNTIME,
            .address = facts->wait.address,
            .holder_id = facts->wait.holder_id,
            .has_timeout = facts->wait.has_timeout,
            .is_certain = true,
        };
}

void portrait_init(struct thread_portrait *portrait, const struct event *snapshot)
{
    const struct thread *thread = snapshot->thread;
    *portrait = (struct thread_portrait){.own_id = thread->tid, .state = state_at(snapshot)};
    if (snapshot->snapshot.in_syscall)
        portrait->syscall = abi_syscall_name(thread->abi, snapshot->snapshot.syscall_number);
    if (event_has_stack(snapshot))
        stack_capture_at(&portrait->user, snapshot, GREATEST_DEPTH);
    if (!snapshot->registers || !snapshot->memory)
        return;
    find_blocker(portrait, snapshot);
    ask_runtimes(portrait, snapshot);
}

void portrait_init_copy(struct thread_portrait *portrait, const struct thread_portrait *source)
{
    *portrait = *source;
    vec_copy(&portrait->user.frames, &source->user.frames);
    vec_copy(&portrait->kernel_frames, &source->kernel_frames);
    vec_copy(&portrait->tasks, &source->tasks);
    for (size_t i = 0; i < source->tasks.count; i++)
        vec_copy(&portrait->tasks.items[i].stack.frames, &source->tasks.items[i].stack.frames);
}

void portrait_deinit(struct thread_portrait *portrait)
{
    stack_deinit(&portrait->user);
    vec_deinit(&portrait->kernel_frames);
    vec_for_each (task, &portrait->tasks)
        stack_deinit(&task->stack);
    vec_deinit(&portrait->tasks);
}

void portrait_add_tasks(struct thread_portrait *portrait, const struct thread *thread,
                        const struct memory *heap)
{
    struct stack_origin origin = stack_origin_of(thread, NULL, heap);
    runtimes_list_tasks(&origin, &portrait->tasks);
}

/* Each line is "[<0>] name+0x5e/0x170". */
bool kernel_stack_read(struct kernel_stack *stack, pid_t tid)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    if (!procfs_read(tid, "stack", &text))
        return false;
    for (const char *at = buffer_text(&text); (at = strstr(at, ">] ")); at = strchrnul(at, '\n')) {
        at += strlen(">] ");
        vec_push(&stack->frames, intern_bytes(at, strcspn(at, "+\n")));
    }
    return stack->frames.count;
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

void portrait_add_kernel_stack(struct thread_portrait *portrait, const struct event *snapshot,
                               struct kernel_stack *stack)
{
    if (!is_same_wait(&stack->call, snapshot))
        return;
    portrait->kernel_frames = stack->frames;
    stack->frames = (kernel_frame_list){0};
}
