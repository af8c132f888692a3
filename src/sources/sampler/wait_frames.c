#include "sources/sampler/wait_frames.h"

#include "base/intern.h"
#include "symbols/locate.h"

#include <string.h>

enum {
    WAIT_FRAMES = 4,  /* that a library may have between its entry and a futex */
    LOCK_FRAMES = 12, /* that a lock may have between its slow path and its wait */
};

/* Many locks wait on a condition, a semaphore or a futex of their own for each thread. */
static const char *const slow_paths[] = {
    /* HotSpot's `synchronized`, its own locks, and those of Java's library */
    "ObjectMonitor::enter", "ObjectMonitor::EnterI", "ObjectMonitor::ReenterI",
    "ObjectMonitor::reenter", "locks.ReentrantLock.lock", "locks.ReentrantReadWriteLock",
    "locks.StampedLock.",
    /* CPython's, Rust's and Go's */
    "take_gil", "lock_contended", "read_contended", "write_contended", "sync.(*Mutex).",
    "sync.(*RWMutex).",
    /* PostgreSQL's */
    "LWLockAcquire", "LWLockWaitForVar", "ProcSleep",
    /* those of libraries */
    "Mutex::LockSlow", "::lock_slow", "RawRwLock::lock_", "QBasicMutex::lockInternal",
    "g_mutex_lock", "g_rw_lock_", "gomp_mutex_lock", "pthread_rwlock_", NULL};

static const char *const mutexes[] = {"lll_lock", "pthread_mutex", NULL};
static const char *const conditions[] = {"cond_wait", "cond_timedwait", "cond_clockwait", NULL};
static const char *const handovers[] = {
    "Condvar", "sem_wait",       "sem_timedwait", "sem_clockwait",     "pthread_barrier_wait",
    "::park",  "__atomic_futex", "__atomic_wait", "runtime.notesleep", NULL};
/* To wait for a child, Node runs a second event loop, and Java waits for a thread. */
static const char *const spawns[] = {"spawnSync", "SyncProcessRunner",
                                     "java.lang.ProcessImpl.waitFor", NULL};
static const char *const sleeps[] = {"java.lang.Thread.sleep", "pg_sleep", NULL};

/* Go's locks are inlined into their callers. */
static bool is_named(const struct location *frame, const char *name)
{
    size_t count = 0;
    const struct source_frame *inlined =
        frame->language == LANGUAGE_GO ? location_source(frame, &count) : NULL;
    for (size_t i = 0; i < count; i++)
        if (strstr(inlined[i].label, name))
            return true;
    return strstr(frame->label, name);
}

/* The index of the first frame with one of the names in its own, or `limit`. */
static size_t first_among(const struct location *const *frames, size_t limit,
                          const char *const *names)
{
    for (size_t i = 0; i < limit; i++)
        for (const char *const *name = names; *name; name++)
            if (is_named(frames[i], *name))
                return i;
    return limit;
}

/* Python builds its conditions, queues and joins from locks, but in its library's own files. */
static bool takes_python_lock(const struct location *const *frames, size_t count)
{
    static const char *const builders[] = {"/threading.py", "/queue.py", "/concurrent/futures/",
                                           "/multiprocessing/"};
    size_t at = 0, levels;
    while (at < count && frames[at]->language != LANGUAGE_PYTHON)
        at++;
    if (at == count || first_among(frames, at, conditions) < at)
        return false;
    const char *file = location_source(frames[at], &levels)->file;
    for (size_t i = 0; file && i < COUNT_OF(builders); i++)
        if (strstr(file, builders[i]))
            return false;
    return true;
}

enum activity activity_by_frames(const struct location *const *frames, size_t count,
                                 enum activity guess)
{
    size_t near = min_u64(count, WAIT_FRAMES), far = min_u64(count, LOCK_FRAMES);
    if (first_among(frames, far, slow_paths) < far)
        return ACTIVITY_LOCK;
    if (first_among(frames, far, spawns) < far)
        return ACTIVITY_CHILD;
    if (first_among(frames, far, sleeps) < far)
        return ACTIVITY_SLEEP;
    if (guess != ACTIVITY_LOCK && guess != ACTIVITY_THREAD)
        return guess;
    if (guess == ACTIVITY_THREAD && takes_python_lock(frames, far))
        return ACTIVITY_LOCK;
    /* A condition takes its mutex back before it returns. */
    size_t wait =
        min_u64(first_among(frames, near, conditions), first_among(frames, near, handovers));
    return wait < first_among(frames, near, mutexes) ? ACTIVITY_THREAD : guess;
}

bool frames_await_work(const struct location *const *frames, size_t count, enum activity activity)
{
    static const char *const loops[] = {
        "._run_once",      "uv_run",         "event_base_loop",     "ev_run",
        "g_main_loop_run", "tokio::runtime", "nio.ch.SelectorImpl", NULL};
    static const char *const reapers[] = {"ProcessHandleImpl.waitForProcessExit", NULL};
    size_t far = min_u64(count, LOCK_FRAMES);
    return (activity == ACTIVITY_NETWORK && first_among(frames, far, loops) < far) ||
           (activity == ACTIVITY_CHILD && first_among(frames, far, reapers) < far);
}

const char *frames_await_promise(const struct location *const *frames, size_t count)
{
    static const char *const futures[] = {"Future.result",
                                          "FutureTask.get",
                                          "CompletableFuture.get",
                                          "CompletableFuture.join",
                                          "__future_base",
                                          "__atomic_futex_unsigned",
                                          NULL};
    static const char *const full_queues[] = {"Queue.put", "Channel<T>::send", NULL};
    size_t far = min_u64(count, LOCK_FRAMES);
    return first_among(frames, far, futures) < far       ? intern("a future's result")
           : first_among(frames, far, full_queues) < far ? intern("room in a queue")
                                                         : NULL;
}

bool frames_receive_from_channel(const struct location *const *frames, size_t count)
{
    static const char *const receivers[] = {"Channel<T>::recv", "Receiver<T>::recv", NULL};
    size_t far = min_u64(count, LOCK_FRAMES);
    return first_among(frames, far, receivers) < far;
}

bool frames_take_lock_of(const struct location *const *frames, size_t count, const char *function)
{
    size_t near = min_u64(count, WAIT_FRAMES);
    return first_among(frames, near, (const char *const[]){function, NULL}) < near;
}
