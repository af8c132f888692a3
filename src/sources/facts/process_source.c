/* Tells each process's arguments as it starts a program, and what it has used as it ends. */
#include "base/clock.h"
#include "base/map.h"
#include "host/procfs.h"
#include "host/resource_usage.h"
#include "model/process.h"
#include "sources/source.h"

struct told_process {
    size_t threads, living_threads;
    bool is_found;
    struct process_usage first;
};

struct process_teller {
    struct source source;
    struct sink sink;
    struct sink *events;
    struct map processes;              /* by pid */
    VEC(const struct thread *) living; /* by index; NULL from a thread's exit on */
};

static struct process_teller *teller_of(struct source *source)
{
    return CONTAINER_OF(source, struct process_teller, source);
}

static void tell(const struct process_teller *teller, struct process_facts facts, uint64_t time)
{
    sink_send(teller->events, &(struct event){EVENT_PROCESS, time, .process = &facts});
}

static void tell_arguments(const struct process_teller *teller, struct process_facts facts,
                           pid_t tid, uint64_t time)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    procfs_read(tid, "cmdline", &text);
    /* A program that writes a title over its arguments pads it with zeroes, or leaves none. */
    while (facts.news == PROCESS_FOUND && text.length && !text.data[text.length - 1])
        text.length--;
    if (text.length && text.data[text.length - 1])
        buffer_add_char(&text, '\0');
    facts.arguments = text.data;
    facts.arguments_size = text.length;
    tell(teller, facts, time);
}

static void tell_usage(const struct process_teller *teller, const struct thread *thread,
                       const struct told_process *process)
{
    struct process_usage now;
    if (!process_usage_read(thread->pid, thread->tid, &now))
        return;
    uint64_t user_time = process_user_time_between(&process->first, &now);
    struct process_facts facts = {
        .news = PROCESS_MEASURED,
        .pid = thread->pid,
        .user_time = user_time,
        .system_time = excess(now.cpu_time, process->first.cpu_time + user_time),
        .peak_rss = now.peak_rss,
    };
    tell(teller, facts, clock_now());
}

static void begin_thread(struct process_teller *teller, const struct event *event)
{
    const struct thread *thread = event->thread;
    struct told_process *process = map_get(&teller->processes, (uint64_t)thread->pid);
    if (!process) {
        map_put(&teller->processes, (uint64_t)thread->pid, process = NEW(struct told_process));
        process->is_found = event->begin.origin == THREAD_ATTACHED;
    }
    process->threads++;
    process->living_threads++;
    *vec_slot(&teller->living, thread->index) = thread;
}

/* Returns whether it was the last of its process to live. */
static bool bury(struct process_teller *teller, struct told_process *process,
                 const struct thread *thread)
{
    const struct thread **slot = vec_slot(&teller->living, thread->index);
    bool was_living = *slot;
    *slot = NULL;
    return was_living && !--process->living_threads;
}

static void accept_event(struct sink *sink, const struct event *event)
{
    struct process_teller *teller = CONTAINER_OF(sink, struct process_teller, sink);
    const struct thread *thread = event->thread;
    struct told_process *process = map_get(&teller->processes, (uint64_t)thread->pid);
    if (event->type == EVENT_THREAD_BEGIN) {
        begin_thread(teller, event);
    } else if (event->type == EVENT_EXEC) {
        tell_arguments(teller, (struct process_facts){PROCESS_EXECUTED, thread->pid}, thread->tid,
                       event->time);
    } else if (process && event->type == EVENT_THREAD_EXITING) {
        if (bury(teller, process, thread))
            tell_usage(teller, thread, process);
    } else if (process) {
        bury(teller, process, thread);
        if (!--process->threads)
            free(map_remove(&teller->processes, (uint64_t)thread->pid));
    }
}

static bool start(struct source *source, struct error *error UNUSED)
{
    struct process_teller *teller = teller_of(source);
    CLEANUP(buffer_deinit) struct buffer status = {0};
    vec_for_each (slot, &teller->living) {
        const struct thread *thread = *slot;
        struct told_process *process =
            thread ? map_get(&teller->processes, (uint64_t)thread->pid) : NULL;
        if (!process || !process->is_found || !procfs_read(thread->tid, "status", &status))
            continue;
        process->is_found = false;
        process_usage_read(thread->pid, thread->tid, &process->first);
        pid_t parent = (pid_t)procfs_number(&status, "PPid", 10);
        tell_arguments(teller, (struct process_facts){PROCESS_FOUND, thread->pid, parent},
                       thread->tid, clock_now());
    }
    return true;
}

static void stop(struct source *source)
{
    struct process_teller *teller = teller_of(source);
    vec_for_each (slot, &teller->living) {
        const struct thread *thread = *slot;
        struct told_process *process =
            thread ? map_get(&teller->processes, (uint64_t)thread->pid) : NULL;
        if (process && bury(teller, process, thread))
            tell_usage(teller, thread, process);
    }
}

static void destroy(struct source *source)
{
    struct process_teller *teller = teller_of(source);
    map_deinit_and_free(&teller->processes);
    vec_deinit(&teller->living);
    free(teller);
}

static struct source *create(struct source_context *context, const struct needs *needs UNUSED,
                             struct error *error UNUSED)
{
    struct process_teller *teller = NEW(struct process_teller);
    *teller = (struct process_teller){
        .source = {.sink = &teller->sink,
                   .events =
                       THREAD_EVENTS | EVENT_BIT(EVENT_EXEC) | EVENT_BIT(EVENT_THREAD_EXITING),
                   .start = start,
                   .stop = stop,
                   .destroy = destroy},
        .sink = {accept_event},
        .events = context->events,
    };
    return &teller->source;
}

static bool is_needed(const struct needs *needs, const struct source_context *context UNUSED)
{
    return needs->facts & FACT_PROCESSES;
}

const struct source_type process_source = {.is_needed = is_needed, .create = create};
