#include "views/locks/locks.h"

#include "base/intern.h"
#include "base/map.h"
#include "model/sample.h"
#include "report/paths/stack_paths.h"
#include "symbols/locate.h"
#include "views/locks/lock_calls.h"
#include "views/locks/lock_state.h"

#include <inttypes.h>

enum {
    PATHS_PER_LOCK = 8 /* the path limit over this is how many locks are told apart */
};

struct lock {
    struct lock_state state;
    const struct path_frame *frame;
    target_addr address;
    unsigned users; /* running calls */
};

/* A running call of a lock function. */
struct operation {
    struct operation *outer; /* that a signal handler interrupted */
    const struct call *call;
    const struct lock_function *function;
    struct lock *lock;
    struct lock_wait wait;
};

/* One program of one process. */
struct lock_space {
    struct map locks; /* by address */
    unsigned threads;
};

struct lock_thread {
    struct lock_space *space;
    struct operation *operation; /* the innermost */
    bool has_called;             /* any of the lock functions */
    struct map held;             /* by address: those that it took, and may still hold */
};

struct locks {
    struct sink sink;
    enum split_by by;
    struct path_tree paths;
    struct stack_paths stacks;
    VEC(const struct lock_function *) functions; /* by callee id */
    VEC(struct lock_thread) threads;
    struct map spaces;     /* by pid */
    struct map identities; /* by frame id */
};

static const struct path_frame *add_identity(struct locks *locks, struct lock_identity identity,
                                             const char *name, const char *place)
{
    const struct path_frame *frame = path_frame_named(FRAME_WAIT, name, place);
    if (!map_get(&locks->identities, frame->id))
        map_put(&locks->identities, frame->id, xmemdup(&identity, sizeof identity));
    return frame;
}

static bool is_past_limit(struct locks *locks)
{
    bool is_past = locks->identities.count >= locks->paths.limit / PATHS_PER_LOCK;
    locks->paths.has_merged |= is_past;
    return is_past;
}

static const struct path_frame *name_lock(struct locks *locks, const struct thread *thread,
                                          target_addr address, bool is_rwlock)
{
    if (is_past_limit(locks))
        return add_identity(locks, (struct lock_identity){0}, "[other locks]", NULL);
    const struct location *data = locate_data(thread->space, address);
    AUTO_FREE char *name = !data->function
                               ? xasprintf("%s@%#" PRIx64, is_rwlock ? "rwlock" : "mutex", address)
                           : data->offset ? xasprintf("%s+%#" PRIx64, data->function, data->offset)
                                          : xstrdup(data->function);
    AUTO_FREE char *place = xasprintf("%#" PRIx64 " in %d", address, thread->pid);
    struct lock_identity identity = {thread->pid, address, data->function ? intern(name) : NULL,
                                     is_rwlock};
    return add_identity(locks, identity, name, place);
}

static struct lock *find_lock(struct locks *locks, struct lock_space *space,
                              const struct thread *thread, target_addr address, bool is_rwlock)
{
    struct lock *lock = map_get(&space->locks, address);
    if (!lock) {
        lock = NEW(struct lock);
        lock->state.paths = &locks->paths;
        lock->frame = name_lock(locks, thread, address, is_rwlock);
        lock->address = address;
        map_put(&space->locks, address, lock);
    }
    return lock;
}

/* Locks past the limit have a state only while they are in use. */
static void drop_if_unused(struct locks *locks, struct lock_space *space, struct lock *lock)
{
    if (lock->users || !lock_is_idle(&lock->state) || !locks->paths.has_merged ||
        locks_identify(locks, lock->frame)->pid)
        return;
    map_remove(&space->locks, lock->address);
    lock_state_deinit(&lock->state);
    free(lock);
}

static path_id path_of(struct locks *locks, const struct event *entry, const struct lock *lock)
{
    const struct path_frame *group = path_frame_of_thread(entry->thread, locks->by);
    path_id path = group ? path_extend(&locks->paths, PATH_ROOT, group) : PATH_ROOT;
    path = stack_paths_extend(&locks->stacks, &locks->paths, path, entry);
    return path_extend(&locks->paths, path, lock->frame);
}

static void begin_operation(struct locks *locks, struct lock_thread *thread,
                            const struct lock_function *function, const struct event *entry)
{
    target_addr address = lock_call_address(function, entry->call);
    /* A C library may build one of these functions from another. */
    if (thread->operation && thread->operation->lock->address == address)
        return;
    struct lock *lock =
        find_lock(locks, thread->space, entry->thread, address, function->is_rwlock);
    struct operation *operation = NEW(struct operation);
    *operation =
        (struct operation){thread->operation, entry->call, function, lock,
                           .wait = {.thread = entry->thread, .is_shared = function->is_shared}};
    thread->operation = operation;
    thread->has_called = true;
    lock->users++;

    /* After a condition wait, the hold goes on where it began. */
    if (function->action != LOCK_ACQUIRE)
        operation->wait.path = lock_release(&lock->state, entry->thread, entry->time);
    if (function->action != LOCK_RELEASE && operation->wait.path == PATH_ROOT)
        operation->wait.path = path_of(locks, entry, lock);
    if (function->action == LOCK_ACQUIRE)
        lock_begin_wait(&lock->state, &operation->wait, entry->time);
}

static void end_operation(struct locks *locks, struct lock_thread *thread, const struct event *exit)
{
    AUTO_FREE struct operation *operation = thread->operation;
    const struct lock_function *function = operation->function;
    struct lock *lock = operation->lock;
    struct lock_wait *wait = &operation->wait;
    bool has_it = function->action != LOCK_RELEASE && lock_call_succeeded(function, exit->call);
    if (function->action == LOCK_ACQUIRE) {
        if (lock_call_found_it_busy(exit->call))
            lock_note_contention(&lock->state, wait);
        lock_end_wait(&lock->state, wait, exit->time);
        path_add(&locks->paths, wait->path, LOCK_ACQUISITIONS, has_it);
    }
    if (has_it) {
        lock_take(&lock->state, exit->thread, wait->path, wait->is_shared, exit->time);
        map_put(&thread->held, lock->address, lock);
    } else if (!lock_is_held_by(&lock->state, exit->thread)) {
        map_remove(&thread->held, lock->address);
    }
    thread->operation = operation->outer;
    lock->users--;
    drop_if_unused(locks, thread->space, lock);
}

static void enter_call(struct locks *locks, struct lock_thread *thread, const struct event *entry)
{
    const struct lock_function *function = *vec_slot(&locks->functions, entry->call->callee->id);
    struct operation *operation = thread->operation;
    if (function)
        begin_operation(locks, thread, function, entry);
    /* The holder may be unknown: it is in another process, or was there before the attach. */
    else if (operation && operation->function->action == LOCK_ACQUIRE && is_futex_wait(entry->call))
        lock_note_contention(&operation->lock->state, &operation->wait);
}

static bool is_in_pthread_lock(const struct sample *sample)
{
    enum {
        LIBRARY_FRAMES = 4
    };
    for (size_t i = 0; i < min_u64(sample->frame_count, LIBRARY_FRAMES); i++)
        if (strstr(sample->frames[i]->label, "pthread_mutex") ||
            strstr(sample->frames[i]->label, "pthread_rwlock"))
            return true;
    return false;
}

/* A goroutine's lock is known only by the code that waits for it. */
static const struct path_frame *name_sampled_lock(struct locks *locks, const struct event *event)
{
    const struct sample *sample = event->sample;
    const struct awaited_lock *lock = &sample->lock;
    if (is_past_limit(locks))
        return add_identity(locks, (struct lock_identity){0}, "[other locks]", NULL);
    AUTO_FREE char *name = lock->name      ? xstrdup(lock->name)
                           : lock->address ? xasprintf("lock@%#" PRIx64, lock->address)
                           : sample->task
                               ? xstrdup("[goroutines' locks]")
                               : xasprintf("[%s]", sample->syscall ? sample->syscall : "lock");
    AUTO_FREE char *place = xasprintf("%#" PRIx64 " in %d", lock->address, event->thread->pid);
    struct lock_identity identity = {event->thread->pid, lock->address, lock->name,
                                     .is_sampled = true};
    return add_identity(locks, identity, name, place);
}

static void take_sample(struct locks *locks, const struct lock_thread *thread,
                        const struct event *event)
{
    const struct sample *sample = event->sample;
    if (sample->activity != ACTIVITY_LOCK)
        return;
    /* The calls tell of those, unless the wait began before the trace. */
    const struct lock *known =
        thread->space ? map_get(&thread->space->locks, sample->lock.address) : NULL;
    if (known || (is_in_pthread_lock(sample) && !(sample->goes_on && !thread->has_called)))
        return;
    const struct path_frame *group = path_frame_of_thread(event->thread, locks->by);
    path_id path = group ? path_extend(&locks->paths, PATH_ROOT, group) : PATH_ROOT;
    for (size_t i = sample->frame_count; i-- > 0;)
        path = path_extend(&locks->paths, path,
                           path_frame_at(event->thread->space, sample->frames[i]));
    path = path_extend(&locks->paths, path, name_sampled_lock(locks, event));
    path_add(&locks->paths, path, LOCK_WAIT, sample->duration);
    path_add(&locks->paths, path, LOCK_CONTENDED, 1);
}

static void join_space(struct locks *locks, struct lock_thread *thread, pid_t pid)
{
    thread->space = map_get(&locks->spaces, (uint64_t)pid);
    if (!thread->space)
        map_put(&locks->spaces, (uint64_t)pid, thread->space = NEW(struct lock_space));
    thread->space->threads++;
}

static void leave_space(struct locks *locks, struct lock_thread *thread, const struct event *event)
{
    struct lock_space *space = thread->space;
    map_for_each (entry, &thread->held) {
        struct lock *lock = map_get(&space->locks, entry->key);
        if (lock)
            lock_abandon(&lock->state, event->thread, event->time);
    }
    map_deinit(&thread->held);
    *thread = (struct lock_thread){0};
    bool is_current = map_get(&locks->spaces, (uint64_t)event->thread->pid) == space;
    if (is_current && (space->threads == 1 || event->type == EVENT_EXEC))
        map_remove(&locks->spaces, (uint64_t)event->thread->pid);
    if (--space->threads)
        return;
    map_for_each (entry, &space->locks)
        lock_state_deinit(&((struct lock *)entry->value)->state);
    map_deinit_and_free(&space->locks);
    free(space);
}

static void accept_event(struct sink *sink, const struct event *event)
{
    struct locks *locks = CONTAINER_OF(sink, struct locks, sink);
    struct lock_thread *thread = vec_slot(&locks->threads, event->thread->index);
    if (event->type == EVENT_SAMPLE || event->type == EVENT_TASK_SAMPLE)
        take_sample(locks, thread, event);
    if (event->type == EVENT_CALL_ENTER)
        enter_call(locks, thread, event);
    if (event->type == EVENT_CALL_EXIT && thread->operation &&
        thread->operation->call == event->call)
        end_operation(locks, thread, event);
    /* An exec from a signal handler may leave a call running, which still needs its lock. */
    bool starts_anew = event->type == EVENT_EXEC && !thread->operation;
    if (event->type == EVENT_THREAD_END || starts_anew)
        leave_space(locks, thread, event);
    if (event->type == EVENT_THREAD_BEGIN || starts_anew)
        join_space(locks, thread, event->thread->pid);
}

struct locks *locks_create(enum split_by by, size_t path_limit)
{
    struct locks *locks = NEW(struct locks);
    locks->sink.accept = accept_event;
    locks->by = by;
    path_tree_init(&locks->paths, path_limit);
    return locks;
}

void locks_destroy(struct locks *locks)
{
    path_tree_deinit(&locks->paths);
    stack_paths_deinit(&locks->stacks);
    vec_deinit(&locks->functions);
    vec_deinit(&locks->threads);
    map_deinit_and_free(&locks->spaces);
    map_deinit_and_free(&locks->identities);
    free(locks);
}

void locks_prepare(struct locks *locks, struct callee *callee)
{
    const struct lock_function *function = lock_function_of(callee);
    *vec_slot(&locks->functions, callee->id) = function;
    callee->takes_variables = function != NULL;
    if (function)
        callee_capture_also(callee, function->action == LOCK_RELEASE
                                        ? CAPTURE_INTEGERS
                                        : CAPTURE_INTEGERS | CAPTURE_CALLERS);
}

struct sink *locks_sink(struct locks *locks)
{
    return &locks->sink;
}

const struct path_tree *locks_paths(struct locks *locks, uint64_t now)
{
    map_for_each (space, &locks->spaces)
        map_for_each (lock, &((struct lock_space *)space->value)->locks)
            lock_settle(&((struct lock *)lock->value)->state, now);
    return &locks->paths;
}

const struct lock_identity *locks_identify(const struct locks *locks,
                                           const struct path_frame *frame)
{
    return map_get(&locks->identities, frame->id);
}

/* The paths stay, as holds and waits refer to them. */
void locks_reset(struct locks *locks)
{
    vec_for_each (path, &locks->paths.paths)
        memset(path->weights, 0, sizeof path->weights);
}
