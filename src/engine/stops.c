#include "engine/stops.h"

#include "base/clock.h"
#include "engine/task.h"

#include <errno.h>
#include <sched.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define SPIN_TIME (60 * NS_PER_US)
#define LOST_SLICE NS_PER_MS
#define SPIN_REST (50 * NS_PER_MS)

enum {
    ANY_TASK = -1,
    CROWD = 64
};

void stops_init(struct stop_queue *queue)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child, NULL);
    signal(SIGCHLD, SIG_DFL);
    cpu_set_t cpus;
    *queue = (struct stop_queue){
        .child_signal_fd = signalfd(-1, &child, SFD_CLOEXEC | SFD_NONBLOCK),
        .spins_from =
            sched_getaffinity(0, sizeof cpus, &cpus) == 0 && CPU_COUNT(&cpus) > 1 ? 0 : TIME_NEVER,
    };
}

void stops_deinit(struct stop_queue *queue)
{
    close(queue->child_signal_fd);
    vec_deinit(&queue->waiting);
    vec_deinit(&queue->strays);
}

static bool ends_task(const struct stop *stop)
{
    return !WIFSTOPPED(stop->status) || stop_event(stop) == PTRACE_EVENT_EXIT ||
           stop_event(stop) == PTRACE_EVENT_EXEC;
}

static void enqueue(struct stop_queue *queue, const struct stop *stop)
{
    /* SIGKILL takes a thread out of a stop, and acting on that stop now would hit the new one. */
    if (ends_task(stop))
        for (size_t i = queue->next; i < queue->waiting.count; i++)
            if (queue->waiting.items[i].tid == stop->tid && !ends_task(&queue->waiting.items[i]))
                queue->waiting.items[i].tid = 0;
    /* Others may be waiting for this thread to finish. */
    if (stop_event(stop) == PTRACE_EVENT_EXIT && !stop->holds_exit)
        ptrace(PTRACE_CONT, stop->tid, NULL, NULL);
    vec_push(&queue->waiting, *stop);
}

static void note_recent(struct stop_queue *queue, pid_t tid)
{
    for (size_t i = 0; i < COUNT_OF(queue->recent); i++)
        if (queue->recent[i] == tid)
            return;
    queue->recent[queue->next_recent++ % COUNT_OF(queue->recent)] = tid;
}

static void note_stop(struct engine *engine, const struct stop *stop)
{
    struct task *task = WIFSTOPPED(stop->status) ? task_find(engine, stop->tid) : NULL;
    if (!task)
        return;
    task->thread.stops++;
    if (stop_event(stop) == PTRACE_EVENT_EXIT)
        task_emit(task, &(struct event){.type = EVENT_THREAD_EXITING, .time = task->calls.now});
}

/* Returns as waitpid does. */
static pid_t collect(struct engine *engine, pid_t which, int options)
{
    struct stop_queue *queue = &engine->stops;
    struct stop stop = {0};
    stop.tid = waitpid(which, &stop.status, __WALL | options);
    stop.time = clock_now();
    if (stop.tid <= 0 || !(options & WNOHANG))
        queue->work_at_look = queue->work;
    if (stop.tid > 0) {
        stop.work_before = queue->work_at_look;
        stop.work = queue->work;
        stop.holds_exit = engine->config.announces_endings &&
                          stop_event(&stop) == PTRACE_EVENT_EXIT && task_find(engine, stop.tid);
        note_stop(engine, &stop);
        enqueue(queue, &stop);
        note_recent(queue, stop.tid);
    }
    return stop.tid;
}

/* Several stops may share one signal, which names only the first. */
static void take_child_signal(struct stop_queue *queue)
{
    struct signalfd_siginfo signal;
    if (read(queue->child_signal_fd, &signal, sizeof signal) == sizeof signal) {
        note_recent(queue, (pid_t)signal.ssi_pid);
        queue->scan_owed = true;
    }
}

static void scan_crowd(struct engine *engine)
{
    enum {
        FEW = 4
    };
    for (int found = 0; collect(engine, ANY_TASK, WNOHANG) > 0;)
        if (++found == FEW)
            map_for_each (entry, &engine->tasks)
                collect(engine, (pid_t)entry->key, WNOHANG);
}

/*
 * Waiting for any task makes the kernel look at each one, which for thousands would be most of the
 * engine's time. So the likely ones are asked by name, and scans get a fixed share of the time.
 */
static bool collect_from_crowd(struct engine *engine)
{
    enum {
        TIME_PER_SCAN_TIME = 10
    };
    struct stop_queue *queue = &engine->stops;
    size_t before = queue->waiting.count;
    take_child_signal(queue);
    for (size_t i = 0; i < COUNT_OF(queue->recent); i++)
        if (queue->recent[i] > 0)
            collect(engine, queue->recent[i], WNOHANG);
    uint64_t now = clock_now();
    if (queue->scan_owed && now >= queue->next_scan) {
        queue->scan_owed = false;
        scan_crowd(engine);
        queue->next_scan = now + min_u64(TIME_PER_SCAN_TIME * (clock_now() - now), 5 * NS_PER_MS);
    }
    return queue->waiting.count > before;
}

/* All that are ready, so that a thread that stops often cannot starve those after it. */
static bool collect_ready(struct engine *engine)
{
    if (engine->tasks.count > CROWD)
        return collect_from_crowd(engine);
    if (collect(engine, ANY_TASK, WNOHANG) <= 0)
        return false;
    if (engine->tasks.count == 1)
        engine->stops.work_at_look = engine->stops.work;
    else
        while (collect(engine, ANY_TASK, WNOHANG) > 0)
            continue;
    return true;
}

void stops_look_for(struct engine *engine, pid_t tid)
{
    if (engine->tasks.count > CROWD)
        collect(engine, tid, WNOHANG);
}

bool stops_next(struct engine *engine, struct stop *stop)
{
    struct stop_queue *queue = &engine->stops;
    do {
        if (queue->next == queue->waiting.count) {
            queue->next = queue->waiting.count = 0;
            if (!collect_ready(engine))
                return false;
        }
        *stop = queue->waiting.items[queue->next++];
    } while (!stop->tid);
    return true;
}

bool stops_spin(struct engine *engine)
{
    uint64_t start = clock_now(), spun;
    if (start < engine->stops.spins_from)
        return false;
    bool found;
    do {
        /* The thread just resumed may be waiting for this very processor. */
        sched_yield();
        spun = clock_now() - start;
        found = collect_ready(engine);
    } while (!found && spun < SPIN_TIME);
    /* On a busy machine a yield gives away a whole time slice, where a sleeper would be woken. */
    if (spun > LOST_SLICE)
        engine->stops.spins_from = start + spun + SPIN_REST;
    return found;
}

bool stops_sleep(struct engine *engine, uint64_t deadline, struct pollfd *wakers, size_t count)
{
    struct stop_queue *queue = &engine->stops;
    AUTO_FREE struct pollfd *all = xcalloc(count + 1, sizeof *all);
    all[count] = (struct pollfd){.fd = queue->child_signal_fd, .events = POLLIN};
    for (size_t i = 0; i < count; i++)
        all[i] = (struct pollfd){.fd = wakers[i].fd, .events = wakers[i].events};

    if (queue->scan_owed && engine->tasks.count > CROWD)
        deadline = min_u64(deadline, queue->next_scan);
    uint64_t wait = min_u64(excess(deadline, clock_now()), 3600 * NS_PER_SECOND);
    struct timespec timeout = {(time_t)(wait / NS_PER_SECOND), (long)(wait % NS_PER_SECOND)};
    ppoll(all, count + 1, &timeout, NULL);
    if (all[count].revents)
        take_child_signal(queue);

    bool woken = false;
    for (size_t i = 0; i < count; i++) {
        wakers[i].revents = all[i].revents;
        woken |= all[i].revents != 0;
    }
    return woken;
}

/* May return early. Fails if there is nothing to wait for. */
static bool block_for_stop(struct engine *engine)
{
    if (engine->tasks.count <= CROWD)
        return collect(engine, ANY_TASK, 0) > 0 || errno == EINTR;
    if (!collect_from_crowd(engine))
        stops_sleep(engine, TIME_NEVER, NULL, 0);
    return true;
}

void stop_release_exit(struct stop *stop)
{
    if (stop->holds_exit)
        ptrace(PTRACE_CONT, stop->tid, NULL, NULL);
    stop->holds_exit = false;
}

/* An exec, a vfork and a leader's death each wait for the exits of others in the same space. */
static void release_exits_around(struct engine *engine, pid_t tid)
{
    const struct task *awaited = task_find(engine, tid);
    struct stop_queue *queue = &engine->stops;
    for (size_t at = queue->next; at < queue->waiting.count; at++) {
        struct stop *stop = &queue->waiting.items[at];
        const struct task *task = stop->holds_exit ? task_find(engine, stop->tid) : NULL;
        if (task && (!awaited || task->space == awaited->space))
            stop_release_exit(stop);
    }
}

/* The task's next stop, left in the queue; or NULL if there is nothing to wait for. */
static struct stop *await_queued(struct engine *engine, pid_t tid)
{
    struct stop_queue *queue = &engine->stops;
    for (size_t at = queue->next;; at++) {
        note_recent(queue, tid);
        while (at == queue->waiting.count && !stops_spin(engine)) {
            release_exits_around(engine, tid);
            if (!block_for_stop(engine))
                return NULL;
        }
        if (queue->waiting.items[at].tid == tid)
            return &queue->waiting.items[at];
    }
}

bool stops_wait_for(struct engine *engine, pid_t tid, struct stop *stop)
{
    struct stop *queued = await_queued(engine, tid);
    if (!queued || ends_task(queued))
        return false;
    *stop = *queued;
    queued->tid = 0;
    return true;
}

void stops_force(struct engine *engine, pid_t tid)
{
    const struct stop_queue *queue = &engine->stops;
    for (size_t at = queue->next; at < queue->waiting.count; at++)
        if (queue->waiting.items[at].tid == tid)
            return;
    if (ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) == 0)
        await_queued(engine, tid);
}

void stops_keep_stray(struct stop_queue *queue, const struct stop *stop)
{
    vec_push(&queue->strays, *stop);
}

void stops_recall_stray(struct stop_queue *queue, pid_t tid)
{
    size_t kept = 0;
    vec_for_each (stray, &queue->strays) {
        if (stray->tid == tid)
            enqueue(queue, stray);
        else
            queue->strays.items[kept++] = *stray;
    }
    queue->strays.count = kept;
}

uint64_t stops_expire_strays(struct stop_queue *queue, uint64_t now)
{
    const uint64_t patience = 5 * NS_PER_SECOND;
    while (queue->strays.count && !stops_queued(queue) &&
           now > queue->strays.items[0].time + patience) {
        struct stop *oldest = queue->strays.items;
        if (WIFSTOPPED(oldest->status))
            ptrace(PTRACE_DETACH, oldest->tid, NULL, NULL);
        memmove(oldest, oldest + 1, --queue->strays.count * sizeof *oldest);
    }
    return queue->strays.count ? queue->strays.items[0].time + patience : TIME_NEVER;
}

static int compare_gaps(const void *a, const void *b)
{
    return compare_u64(*(const uint64_t *)a, *(const uint64_t *)b);
}

uint64_t stops_measure_cost(struct engine *engine)
{
    pid_t child = fork();
    if (child == 0) {
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0 && raise(SIGSTOP) == 0)
            for (int i = 0; i < 100; i++)
                getppid();
        _exit(0);
    }
    if (child < 0)
        return 0;

    uint64_t gaps[24];
    size_t count = 0;
    struct stop stop;
    bool alive = stops_wait_for(engine, child, &stop);
    while (alive && count < COUNT_OF(gaps)) {
        uint64_t resumed = clock_now();
        ptrace(PTRACE_SYSCALL, child, NULL, NULL);
        alive = stops_wait_for(engine, child, &stop);
        if (alive)
            gaps[count++] = stop.time - resumed;
    }
    if (alive) {
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
    }
    qsort(gaps, count, sizeof *gaps, compare_gaps);
    /* Erring low: a call should sooner read a microsecond too long than as nothing. */
    return count ? gaps[count / 4] : 0;
}
