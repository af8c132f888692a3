/* Choosing a way to count, and deciding whose the calls are. */
#include "sources/kfunc/kfunc.h"

#include "base/clock.h"
#include "base/intern.h"
#include "sources/kfunc/kfunc_parts.h"

#include <sys/stat.h>
#include <unistd.h>

#define DRAIN_PERIOD (10 * NS_PER_MS)
/* A thread's exit is announced before its last calls. */
#define LINGER NS_PER_SECOND
#define INITIAL_PID_NAMESPACE 0xeffffffcU /* its inode number */

enum {
    PROBE_LIMIT = 100,
    LISTING_ATTEMPTS = 8,
};

struct ended_thread {
    struct thread thread;
    uint64_t time;
};

struct kfunc_counter {
    struct kfunc_config config;
    struct kfunc_job job;
    struct kfunc_method *method;
    VEC(struct callee *) callees; /* by function, once it has been called */
    struct map targets;           /* a set of pids */
    struct sink thread_sink;
    struct map ended_threads; /* by tid; the collector forgets them sooner than a report comes */
};

/* ftrace knows threads only by the ids that they have there. */
static bool in_initial_pid_namespace(void)
{
    struct stat status;
    return stat("/proc/self/ns/pid", &status) != 0 || status.st_ino == INITIAL_PID_NAMESPACE;
}

/* Otherwise everything would seem to work, and count nothing. */
static bool check_ftrace_is_on(struct error *error)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    return !buffer_add_file(&text, "/proc/sys/kernel/ftrace_enabled") ||
           *buffer_text(&text) != '0' ||
           fail(error, "cannot trace kernel functions: ftrace is switched off; as root, run: "
                       "sysctl kernel.ftrace_enabled=1");
}

static bool suits_probes(const struct kfunc_counter *counter)
{
    const struct kfunc_config *config = &counter->config;
    const kfunc_list *functions = &counter->job.functions;
    /* A probe is placed by name, which some functions share. */
    for (size_t i = 1; i < functions->count; i++)
        if (functions->items[i].name == functions->items[i - 1].name)
            return false;
    /*
     * New processes would soon fill a table of threads. It takes one to count a process, since some
     * kernels run a kprobe's triggers for threads that the instance does not watch.
     */
    bool has_endless_threads = config->of_machine ? config->by_thread : config->follows_forks;
    return functions->count <= PROBE_LIMIT && !has_endless_threads;
}

/* A kernel may lack kprobes or histograms, and it keeps kprobes out of some functions. */
static bool hook(struct kfunc_counter *counter, struct error *error)
{
    struct kfunc_job *job = &counter->job;
    if (suits_probes(counter) && (counter->method = kfunc_probes_create(job, error)))
        return true;
    return trace_instance_remove_kprobes(&job->instance, error) &&
           (counter->method = kfunc_tracer_create(job, error));
}

static void keep_ended_thread(struct sink *sink, const struct event *event)
{
    struct kfunc_counter *counter = CONTAINER_OF(sink, struct kfunc_counter, thread_sink);
    if (event->type != EVENT_THREAD_END)
        return;
    struct ended_thread ended = {*event->thread, event->time};
    ended.thread.space = NULL;
    free(map_remove(&counter->ended_threads, (uint64_t)ended.thread.tid));
    map_put(&counter->ended_threads, (uint64_t)ended.thread.tid, xmemdup(&ended, sizeof ended));
}

/* The kernel follows threads and child processes alike, so here the children are taken out. */
static bool leaves_out_children(const struct kfunc_config *config)
{
    return !config->of_machine && !config->follows_forks;
}

struct kfunc_counter *kfunc_counter_create(const struct kfunc_config *config, struct error *error)
{
    struct kfunc_counter *counter = NEW(struct kfunc_counter);
    *counter = (struct kfunc_counter){
        .config = *config,
        .job = {.instance.lock = -1,
                .by_thread = config->by_thread || leaves_out_children(config),
                .own_tid = config->of_machine && in_initial_pid_namespace() ? getpid() : -1},
        .thread_sink = {keep_ended_thread},
    };
    struct kfunc_job *job = &counter->job;
    if (!kfunc_select(config->patterns, &job->functions, config->sink, error) ||
        !check_ftrace_is_on(error) || !trace_instance_init(&job->instance, error) ||
        !hook(counter, error)) {
        kfunc_counter_destroy(counter);
        return NULL;
    }
    if (job->by_thread)
        collector_follow_threads(config->collector, &counter->thread_sink);
    return counter;
}

bool kfunc_counter_unhook(struct kfunc_counter *counter, struct error *error)
{
    if (counter->method)
        counter->method->destroy(counter->method);
    counter->method = NULL;
    return trace_instance_deinit(&counter->job.instance, error);
}

void kfunc_counter_destroy(struct kfunc_counter *counter)
{
    struct error ignored;
    kfunc_counter_unhook(counter, &ignored);
    vec_deinit(&counter->job.functions);
    map_deinit_and_free(&counter->job.tally);
    vec_deinit(&counter->callees);
    map_deinit(&counter->targets);
    map_deinit_and_free(&counter->ended_threads);
    free(counter);
}

/* The id given may be any thread's. */
static void add_target(struct kfunc_counter *counter, pid_t id)
{
    CLEANUP(buffer_deinit) struct buffer status = {0};
    uint64_t pid = procfs_read(id, "status", &status) ? procfs_number(&status, "Tgid", 10) : 0;
    map_put(&counter->targets, pid ? pid : (uint64_t)id, counter);
}

/* A process that has ended is still listed, as an empty list would mean every thread. */
static void list_new_threads(const struct kfunc_counter *counter, struct map *listed,
                             struct buffer *text)
{
    pid_list tids = {0};
    map_for_each (target, &counter->targets) {
        vec_push(&tids, (pid_t)target->key);
        procfs_threads((pid_t)target->key, &tids);
    }
    vec_for_each (tid, &tids) {
        if (!map_get(listed, (uint64_t)*tid))
            buffer_printf(text, "%d ", *tid);
        map_put(listed, (uint64_t)*tid, listed);
    }
    vec_deinit(&tids);
}

/* The kernel adds what a listed thread starts. One not yet listed may start some meanwhile. */
static bool watch_targets(struct kfunc_counter *counter, struct perf_scope *scope,
                          struct error *error)
{
    const struct trace_instance *instance = &counter->job.instance;
    vec_for_each (pid, &scope->pids)
        add_target(counter, *pid);
    if (scope->command)
        add_target(counter, scope->command);
    if (!trace_instance_write(instance, counter->method->fork_option, "1", error))
        return false;

    CLEANUP(map_deinit) struct map listed = {0};
    for (int attempt = 0; attempt < LISTING_ATTEMPTS; attempt++) {
        CLEANUP(buffer_deinit) struct buffer tids = {0};
        list_new_threads(counter, &listed, &tids);
        if (!tids.length)
            return true;
        if (!trace_instance_write(instance, counter->method->thread_list, buffer_text(&tids),
                                  error))
            return false;
    }
    scope->may_miss_threads = true;
    return true;
}

bool kfunc_counter_start(struct kfunc_counter *counter, struct perf_scope *scope,
                         struct error *error)
{
    if ((!scope->is_machine || counter->job.by_thread) && !in_initial_pid_namespace())
        return fail(error, "ftrace cannot tell processes apart from inside a pid namespace; run "
                           "xtrace outside the container, or use --system without --by");
    return (scope->is_machine || watch_targets(counter, scope, error)) &&
           counter->method->set_counting(counter->method, true, error);
}

bool kfunc_counter_stop(struct kfunc_counter *counter, struct error *error)
{
    return counter->method->set_counting(counter->method, false, error);
}

uint64_t kfunc_counter_drain(struct kfunc_counter *counter)
{
    if (!counter->method->drain)
        return 0;
    uint64_t next = clock_now() + DRAIN_PERIOD;
    counter->method->drain(counter->method);
    return next;
}

/* NULL if the collector missed it. */
static const struct thread *find_thread(const struct kfunc_counter *counter, pid_t tid)
{
    static struct thread idle;
    const struct thread *thread = collector_thread(counter->config.collector, tid);
    const struct ended_thread *ended = map_get(&counter->ended_threads, (uint64_t)tid);
    if (thread || ended)
        return thread ? thread : &ended->thread;
    idle.comm = intern("swapper");
    return tid ? NULL : &idle;
}

static void send_count(struct kfunc_counter *counter, uint64_t key, uint64_t calls, uint64_t now)
{
    uint32_t index = (uint32_t)key;
    const struct thread *thread =
        counter->job.by_thread ? find_thread(counter, (pid_t)(key >> 32)) : NULL;
    if (leaves_out_children(&counter->config) &&
        !(thread && map_get(&counter->targets, (uint64_t)thread->pid)))
        return;
    const struct kfunc *function = &counter->job.functions.items[index];
    struct callee **callee = vec_slot(&counter->callees, index);
    if (!*callee)
        *callee = callee_create(CALL_KFUNC, function->name, kfunc_object(function), abis[0]);
    sink_send(counter->config.sink,
              &(struct event){EVENT_COUNTED, now, thread, .counted = {*callee, calls}});
}

static void forget_ended_threads(struct kfunc_counter *counter, uint64_t now)
{
    struct map recent = {0};
    map_for_each (entry, &counter->ended_threads) {
        struct ended_thread *ended = entry->value;
        if (excess(now, ended->time) > LINGER)
            free(ended);
        else
            map_put(&recent, entry->key, ended);
    }
    map_deinit(&counter->ended_threads);
    counter->ended_threads = recent;
}

bool kfunc_counter_settle(struct kfunc_counter *counter, struct error *error)
{
    uint64_t now = clock_now();
    bool collected = counter->method->collect(counter->method, counter->config.sink, error);
    /* So that every thread in the tally is known. */
    collector_drain(counter->config.collector);
    map_for_each (entry, &counter->job.tally)
        send_count(counter, entry->key, *(const uint64_t *)entry->value, now);
    map_deinit_and_free(&counter->job.tally);
    forget_ended_threads(counter, now);
    return collected;
}
