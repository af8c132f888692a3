#include "sources/ptrace/stops.h"

#include "base/clock.h"
#include "sources/ptrace/syscalls/dispatch.h"
#include "sources/ptrace/task.h"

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
#define SCAN_DELAY_PER_TASK (10 * NS_PER_US)

enum {
    ANY_TASK = -1,
    HIDDEN = -2,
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
        .schedule_fd = -1,
        .spins_from =
            sched_getaffinity(0, sizeof cpus, &cpus) == 0 && CPU_COUNT(&cpus) > 1 ? 0 : TIME_NEVER,
    };
}

void stops_deinit(struct stop_queue *queue)
{
    close(queue->child_signal_fd);
    if (queue->schedule_fd >= 0)
        close(queue->schedule_fd);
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

static void record(struct engine *engine, struct stop *stop)
{
    struct stop_queue *queue = &engine->stops;
    stop->time = clock_now();
    stop->work_before = queue->work_at_look;
    stop->work = queue->work;
    stop->holds_exit = engine->config.announces_endings && stop_event(stop) == PTRACE_EVENT_EXIT &&
                       task_find(engine, stop->tid);
    note_stop(engine, stop);
    enqueue(queue, stop);
    note_recent(queue, stop->tid);
}

static bool is_delivery(int status)
{
    return WIFSTOPPED(status) && status >> 8 < 0x80;
}

/* Returns as waitpid does, or HIDDEN if the first stop in line is one that is already known. */
static pid_t wait_for_new(struct engine *engine, pid_t which, int options, int *status)
{
    siginfo_t first = {0};
    if (waitid(which == ANY_TASK ? P_ALL : P_PID, (id_t)which, &first,
               WEXITED | WNOWAIT | __WALL | options) != 0)
        return -1;
    *status = W_STOPCODE(first.si_status);
    struct task *task = first.si_code == CLD_TRAPPED && is_delivery(*status)
                            ? task_find(engine, first.si_pid)
                            : NULL;
    if (!task)
        return first.si_pid ? waitpid(first.si_pid, status, __WALL | WNOHANG) : 0;
    if (task->holds_signal)
        return HIDDEN;
    task->holds_signal = true;
    return first.si_pid;
}

static void note_own_waits(struct stop_queue *queue)
{
    struct schedule own;
    uint64_t now = clock_now();
    if (queue->schedule_fd < 0 || now < queue->queued_read_at + LOST_SLICE ||
        !schedule_read(queue->schedule_fd, &own))
        return;
    queue->work += excess(own.queued, queue->queued);
    queue->queued = own.queued;
    queue->queued_read_at = now;
}

static pid_t collect(struct engine *engine, pid_t which, int options)
{
    struct stop_queue *queue = &engine->stops;
    struct stop stop = {0};
    stop.tid = wait_for_new(engine, which, options, &stop.status);
    if (!(options & WNOHANG))
        queue->work_at_look = queue->work;
    note_own_waits(queue);
    if (stop.tid > 0)
        record(engine, &stop);
    else
        queue->work_at_look = queue->work;
    return stop.tid;
}

void stops_consume_signal(struct task *task)
{
    struct stop stop = {.tid = task->thread.tid};
    if (task->holds_signal && waitpid(stop.tid, &stop.status, __WALL | WNOHANG) > 0 &&
        !is_delivery(stop.status))
        record(task->engine, &stop);
    task->holds_signal = false;
}

static void collect_recent(struct engine *engine)
{
    struct stop_queue *queue = &engine->stops;
    for (size_t i = 0; i < COUNT_OF(queue->recent); i++)
        if (queue->recent[i] > 0)
            collect(engine, queue->recent[i], WNOHANG);
}

static void collect_by_name(struct engine *engine)
{
    map_for_each (entry, &engine->tasks)
        collect(engine, (pid_t)entry->key, WNOHANG);
}

/* Scans that find nothing take a fixed share of the time, however many tasks there are. */
static void schedule_scan(struct engine *engine, uint64_t began, bool has_found)
{
    enum {
        TIME_PER_SCAN_TIME = 10
    };
    uint64_t longest = 5 * NS_PER_MS + (has_found ? 0 : engine->tasks.count * SCAN_DELAY_PER_TASK);
    engine->stops.next_scan = began + min_u64(TIME_PER_SCAN_TIME * (clock_now() - began), longest);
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
    pid_t tid;
    for (int found = 0; (tid = collect(engine, ANY_TASK, WNOHANG)) > 0;)
        if (++found == FEW)
            collect_by_name(engine);
    if (tid == HIDDEN)
        collect_by_name(engine);
}

/*
 * Waiting for any task makes the kernel look at each one, which for thousands would be most of the
 * engine's time. So the likely ones are asked by name, and scans get a fixed share of the time.
 */
static bool collect_from_crowd(struct engine *engine)
{
    struct stop_queue *queue = &engine->stops;
    size_t before = queue->waiting.count;
    take_child_signal(queue);
    collect_recent(engine);
    uint64_t now = clock_now();
    /* A stop in hand may hide the rest from a scan, which must then ask every task by name. */
    uint64_t patience = stops_queued(queue) ? engine->tasks.count * SCAN_DELAY_PER_TASK : 0;
    if (queue->scan_owed && now >= queue->next_scan + patience) {
        queue->scan_owed = false;
        size_t known = queue->waiting.count;
        scan_crowd(engine);
        schedule_scan(engine, now, queue->waiting.count > known);
    }
    return queue->waiting.count > before;
}

/* All that are ready, so that a thread that stops often cannot starve those after it. */
static bool collect_ready(struct engine *engine)
{
    if (engine->tasks.count > CROWD)
        return collect_from_crowd(engine);
    struct stop_queue *queue = &engine->stops;
    size_t before = queue->waiting.count;
    pid_t tid = collect(engine, ANY_TASK, WNOHANG);
    if (tid > 0 && engine->tasks.count == 1) {
        queue->work_at_look = queue->work;
        return true;
    }
    while (tid > 0)
        tid = collect(engine, ANY_TASK, WNOHANG);
    uint64_t now = tid == HIDDEN ? clock_now() : 0;
    if (now && (engine->tasks.count <= COUNT_OF(queue->recent) || now >= queue->next_scan)) {
        collect_by_name(engine);
        schedule_scan(engine, now, true);
    } else if (now) {
        collect_recent(engine);
    }
    return queue->waiting.count > before;
}

bool stops_are_of_crowd(const struct engine *engine)
{
    return engine->tasks.count > CROWD;
}

void stops_look_for(struct engine *engine, pid_t tid)
{
    if (stops_are_of_crowd(engine))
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

bool stops_yield(struct engine *engine)
{
    uint64_t start = clock_now();
    if (start < engine->stops.spins_from)
        return false;
    sched_yield();
    /* On a busy machine a yield gives away a whole time slice, where a sleeper would be woken. */
    uint64_t end = clock_now();
    if (end - start > LOST_SLICE)
        engine->stops.spins_from = end + SPIN_REST;
    return true;
}

bool stops_spin(struct engine *engine)
{
    uint64_t end = clock_now() + SPIN_TIME;
    while (stops_yield(engine)) {
        if (collect_ready(engine))
            return true;
        if (clock_now() >= end)
            break;
    }
    return false;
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
    struct stop_queue *queue = &engine->stops;
    size_t before = queue->waiting.count;
    if (engine->tasks.count > CROWD) {
        collect_from_crowd(engine);
    } else {
        pid_t tid = collect(engine, ANY_TASK, 0);
        if (tid != HIDDEN)
            return tid >= 0 || errno == EINTR;
        collect_recent(engine);
        collect_by_name(engine);
    }
    if (queue->waiting.count == before)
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

static bool is_queued(const struct stop_queue *queue, pid_t tid)
{
    for (size_t at = queue->next; at < queue->waiting.count; at++)
        if (queue->waiting.items[at].tid == tid)
            return true;
    return false;
}

bool stops_wait_for(struct engine *engine, pid_t tid, struct stop *stop)
{
    struct task *task = task_find(engine, tid);
    if (task && !is_queued(&engine->stops, tid))
        task->holds_signal = false;
    struct stop *queued = await_queued(engine, tid);
    if (!queued || ends_task(queued))
        return false;
    *stop = *queued;
    queued->tid = 0;
    return true;
}

bool stops_await(struct engine *engine, pid_t tid, uint64_t deadline)
{
    struct stop_queue *queue = &engine->stops;
    struct task *task = task_find(engine, tid);
    if (task && !is_queued(queue, tid))
        task->holds_signal = false;
    for (size_t at = queue->next;; at++) {
        note_recent(queue, tid);
        while (at == queue->waiting.count && !stops_spin(engine)) {
            release_exits_around(engine, tid);
            if (collect(engine, tid, WNOHANG) != 0)
                return true;
            if (clock_now() >= deadline)
                return false;
            if (!collect_ready(engine))
                stops_sleep(engine, deadline, NULL, 0);
        }
        if (queue->waiting.items[at].tid == tid)
            return true;
    }
}

void stops_force(struct engine *engine, pid_t tid)
{
    if (!is_queued(&engine->stops, tid) && ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) == 0)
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

/* Whether some task may yet report a child. One that is killed in mid-clone never does. */
static bool may_report_child(const struct engine *engine)
{
    map_for_each (entry, &engine->tasks) {
        const struct task *task = entry->value;
        if (task->state != TASK_EXITING &&
            (task->syscall.is_cloning || (task->runs_free && !dispatch_is_on(task))))
            return true;
    }
    return false;
}

uint64_t stops_expire_strays(struct engine *engine, uint64_t now)
{
    const uint64_t patience = 5 * NS_PER_SECOND;
    const uint64_t period = 10 * NS_PER_MS;
    struct stop_queue *queue = &engine->stops;
    while (queue->strays.count && !stops_queued(queue) &&
           now > queue->strays.items[0].time + period &&
           (now > queue->strays.items[0].time + patience || !may_report_child(engine))) {
        struct stop *oldest = queue->strays.items;
        if (WIFSTOPPED(oldest->status))
            ptrace(PTRACE_DETACH, oldest->tid, NULL, NULL);
        memmove(oldest, oldest + 1, --queue->strays.count * sizeof *oldest);
    }
    return queue->strays.count ? clock_now() + period : TIME_NEVER;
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
    engine->stops.schedule_fd = schedule_open(getpid());
    qsort(gaps, count, sizeof *gaps, compare_gaps);
    /* Erring low: a call should sooner read a microsecond too long than as nothing. */
    return count ? gaps[count / 4] : 0;
}
