/*
 * Tells how processes that no tracer holds have ended: EVENT_THREAD_END for each that a signal has
 * killed, and before it EVENT_SIGNAL, if the place of a crash is known.
 *
 * The stack is from the tracepoint of a signal's delivery, and the address from the log of page
 * faults. For a user who may not have tracepoints, both are from that log.
 */
#include "arch/unwind.h"
#include "base/clock.h"
#include "base/map.h"
#include "decode/names.h"
#include "host/exit_status.h"
#include "sources/perf/closer.h"
#include "sources/perf/fault_log.h"
#include "sources/perf/stack_copy.h"
#include "sources/source.h"
#include "symbols/mappings.h"
#include "symbols/runtimes/runtimes.h"

#include <sys/wait.h>

#define TICK_PERIOD (100 * NS_PER_MS)

enum {
    FRAME_LIMIT = 1024
};

struct watched_process {
    struct thread leader;
    struct exit_status_handle handle;
    size_t threads;
    int fatal_signal; /* that EVENT_SIGNAL has been sent for; or 0 */
};

struct deaths {
    struct source source;
    struct sink threads, signals;
    struct source_context *context;
    struct map processes;     /* by pid */
    struct fault_log *faults; /* or NULL */
    struct buffer filter;     /* empty without the tracepoint */
};

static struct deaths *deaths_of(struct source *source)
{
    return CONTAINER_OF(source, struct deaths, source);
}

static bool has_language(const struct stack *stack)
{
    vec_for_each (frame, &stack->frames)
        if (frame->location->language != LANGUAGE_NATIVE)
            return true;
    return false;
}

/* The thread runs no more, so its heap is right for as long as it is there at all. */
static bool capture(struct stack *stack, const struct thread *thread,
                    const struct perf_record *record)
{
    struct frame_registers registers;
    if (!perf_record_registers(record, thread->abi, &registers))
        return false;
    struct process_memory heap = process_memory_of(thread->tid);
    struct stack_copy copy =
        stack_copy_of(registers.value[thread->abi->unwind->stack_pointer], record->stack);
    struct stack_origin origin = stack_origin_of(thread, &registers, &copy.memory);
    origin.heap = &heap.memory;
    stack_capture(stack, &origin, FRAME_LIMIT);
    return stack->frames.count;
}

static void tell_crash(struct deaths *deaths, struct watched_process *process,
                       const struct thread *thread, const struct perf_record *record,
                       siginfo_t info)
{
    struct sink *sink = deaths->context->events;
    CLEANUP(stack_deinit) struct stack stack = {0};
    if (!capture(&stack, thread, record))
        return;
    if (info.si_signo == SIGILL || info.si_signo == SIGFPE)
        info.si_addr = (void *)(uintptr_t)stack.frames.items->pc;
    process->fatal_signal = info.si_signo;
    sink_send(sink, &(struct event){EVENT_SIGNAL, record->time, thread, .stack = &stack,
                                    .signal = &info, .signal_is_fatal = true});
    if (runtimes_stop_samples(thread->space) && !has_language(&stack))
        sink_notice(sink,
                    "the crash of %d has only native frames, as the others went with its memory; "
                    "add --engine=ptrace, or read its core with --stack --core",
                    thread->pid);
}

static bool comes_of_page_fault(int signal)
{
    return signal == SIGSEGV || signal == SIGBUS;
}

/* A code above zero says that there is an address, unless it is SI_KERNEL. */
static siginfo_t fault_info(int signal, const struct failed_fault *fault)
{
    siginfo_t info = {.si_signo = signal, .si_code = fault ? SEGV_MAPERR : SI_KERNEL};
    info.si_addr = fault ? (void *)(uintptr_t)fault->address : NULL;
    return info;
}

static void take_signal(struct sink *sink, const struct event *event)
{
    struct deaths *deaths = CONTAINER_OF(sink, struct deaths, signals);
    const struct thread *thread = event->thread;
    struct watched_process *process = map_get(&deaths->processes, (uint64_t)thread->pid);
    if (!process || process->fatal_signal)
        return;
    siginfo_t info = {.si_signo = (int)hit_number(event->hit, "sig"),
                      .si_code = (int)hit_number(event->hit, "code")};
    /* That includes one which a handler has raised again. */
    if (comes_of_page_fault(info.si_signo) && info.si_code != SI_KERNEL) {
        struct failed_fault fault;
        bool is_logged =
            deaths->faults && fault_log_find(deaths->faults, thread->pid, thread->tid, &fault);
        info = fault_info(info.si_signo, is_logged ? &fault : NULL);
    }
    tell_crash(deaths, process, thread, event->hit->stacks, info);
}

static void tell_logged_crash(struct deaths *deaths, struct watched_process *process, int signal)
{
    struct thread thread = process->leader;
    struct failed_fault fault;
    if (!deaths->faults || !fault_log_find(deaths->faults, thread.pid, 0, &fault))
        return;
    thread.tid = fault.record.tid;
    tell_crash(deaths, process, &thread, &fault.record, fault_info(signal, &fault));
}

static bool is_named(const struct perf_scope *scope, pid_t pid)
{
    vec_for_each (named, &scope->pids)
        if (*named == pid)
            return true;
    return false;
}

static void tell_end(struct deaths *deaths, struct watched_process *process, uint64_t time)
{
    struct sink *sink = deaths->context->events;
    const struct thread *leader = &process->leader;
    int status = process->fatal_signal;
    if (!exit_status_find(&process->handle, &status) && !status &&
        is_named(deaths->context->scope, leader->pid))
        sink_notice(sink, "process %d (%s) has ended; with --engine=ptrace, xtrace says how",
                    leader->pid, leader->comm);
    if (!WIFSIGNALED(status))
        return;
    if (!process->fatal_signal && comes_of_page_fault(WTERMSIG(status)))
        tell_logged_crash(deaths, process, WTERMSIG(status));
    sink_send(sink,
              &(struct event){EVENT_THREAD_END, time, leader, .end = {THREAD_EXITED, status}});
    if (!process->fatal_signal && signal_dumps_core(WTERMSIG(status)))
        sink_notice(sink, "the crash has no stack, as xtrace held no ptrace; run it with sudo or "
                          "--engine=ptrace, or read the core with --stack --core");
}

static void destroy_process(struct watched_process *process)
{
    exit_status_close(&process->handle);
    free(process);
}

/* They must be known before they are gone. They are read again only after a change. */
static void learn_mappings(const struct watched_process *process)
{
    address_space_version(process->leader.space);
}

static void take_thread(struct sink *sink, const struct event *event)
{
    struct deaths *deaths = CONTAINER_OF(sink, struct deaths, threads);
    const struct thread *thread = event->thread;
    struct watched_process *process = map_get(&deaths->processes, (uint64_t)thread->pid);
    if (!process && event->type == EVENT_THREAD_BEGIN && thread->pid > 0) {
        map_put(&deaths->processes, (uint64_t)thread->pid, process = NEW(struct watched_process));
        *process = (struct watched_process){*thread, exit_status_open(thread->pid)};
        process->leader.tid = thread->pid;
        learn_mappings(process);
    }
    if (!process)
        return;
    if (thread->tid == thread->pid)
        process->leader = *thread;
    process->threads += event->type == EVENT_THREAD_BEGIN;
    if (event->type != EVENT_THREAD_END || --process->threads)
        return;
    if (event->end.fate == THREAD_EXITED)
        tell_end(deaths, process, event->time);
    destroy_process(map_remove(&deaths->processes, (uint64_t)thread->pid));
}

/* Those that dump core, and have no handler. */
static const char *fatal_signals(struct buffer *filter)
{
    buffer_add(filter, "sa_handler == 0 && (sig == 0");
    for (int signal = 1; signal < SIGRTMIN; signal++)
        if (signal_dumps_core(signal))
            buffer_printf(filter, " || sig == %d", signal);
    buffer_add_char(filter, ')');
    return buffer_text(filter);
}

static bool start(struct source *source, struct error *error UNUSED)
{
    struct deaths *deaths = deaths_of(source);
    struct source_context *context = deaths->context;
    const struct kernel_event *delivery = tracepoint_if_allowed("signal:signal_deliver");
    collector_follow_threads(context->collector, &deaths->threads);
    if (delivery)
        collector_watch(context->collector,
                        &(struct watch){delivery, &deaths->signals, fatal_signals(&deaths->filter),
                                        .copies_stacks = true, .follows_mappings = true});
    deaths->faults = fault_log_create(context->scope, !delivery);
    source->next_tick = clock_now();
    return true;
}

static void tick(struct source *source)
{
    struct deaths *deaths = deaths_of(source);
    map_for_each (entry, &deaths->processes)
        learn_mappings(entry->value);
    if (deaths->faults)
        fault_log_limit_cost(deaths->faults, clock_now());
    source->next_tick = clock_now() + TICK_PERIOD;
}

static void finish(struct source *source)
{
    if (deaths_of(source)->filter.length)
        closer_start();
}

static void destroy(struct source *source)
{
    struct deaths *deaths = deaths_of(source);
    map_for_each (entry, &deaths->processes)
        destroy_process(entry->value);
    map_deinit(&deaths->processes);
    fault_log_destroy(deaths->faults);
    buffer_deinit(&deaths->filter);
    free(deaths);
}

static struct source *create(struct source_context *context, const struct needs *needs UNUSED,
                             struct error *error UNUSED)
{
    struct deaths *deaths = NEW(struct deaths);
    *deaths = (struct deaths){{.start = start, .tick = tick, .finish = finish, .destroy = destroy},
                              {take_thread},
                              {take_signal},
                              context};
    return &deaths->source;
}

static bool is_needed(const struct needs *needs UNUSED, const struct source_context *context)
{
    return context->spares_ptrace;
}

const struct source_type deaths_source = {.is_needed = is_needed, .create = create};
