#include "sources/snoop/machine_snoop.h"

#include "arch/unwind.h"
#include "base/intern.h"
#include "host/scheduler.h"
#include "sources/perf/peeks.h"
#include "sources/perf/perf_events.h"
#include "symbols/mappings.h"

#include <errno.h>

static const char *const sleep_names[] = {"nanosleep", "clock_nanosleep", "clock_nanosleep_time64"};

struct snooping_thread {
    struct peeked_memory memory;
    struct call sleep; /* that waits for its peek; with no callee if there is none */
    bool exec_untold;  /* its stack did not show the arguments, so its peeks must */
};

struct machine_snoop {
    struct sink calls, threads, peeks, execs, signals, sleeps;
    struct sink *sink;
    const struct collector *collector;
    struct trace_instance instance;
    bool has_instance, has_peeks;
    const struct callee *execve[ABI_MAX], *sleepers[ABI_MAX][COUNT_OF(sleep_names)];
    struct buffer sleep_filter;
    VEC(struct snooping_thread) by_thread;
};

static struct snooping_thread *state_of(struct machine_snoop *snoop, const struct event *event)
{
    return vec_slot(&snoop->by_thread, event->thread->index);
}

static void send_call(struct machine_snoop *snoop, const struct event *cause, struct call call,
                      const struct memory *memory)
{
    struct event event = {EVENT_CALL_ENTER, cause->time, cause->thread, memory, .call = &call};
    sink_send(snoop->sink, &event);
    call.outcome = CALL_RETURNED;
    event.type = EVENT_CALL_EXIT;
    sink_send(snoop->sink, &event);
}

static void take_thread(struct sink *sink, const struct event *event)
{
    struct machine_snoop *snoop = CONTAINER_OF(sink, struct machine_snoop, threads);
    struct snooping_thread *state = state_of(snoop, event);
    const struct thread *parent = event->type == EVENT_THREAD_BEGIN ? event->begin.parent : NULL;
    if (event->type != EVENT_EXEC)
        peeked_memory_clear(&state->memory);
    state->sleep.callee = NULL;
    state->exec_untold = false;
    /* A child that fails to exec is soon gone, but its parent has the same files mapped. */
    state->memory.twin = parent ? parent->pid : event->thread->pid;
    sink_send(snoop->sink, event);
}

static void take_call(struct sink *sink, const struct event *event)
{
    struct machine_snoop *snoop = CONTAINER_OF(sink, struct machine_snoop, calls);
    struct snooping_thread *state = state_of(snoop, event);
    struct peeked_memory *memory = &state->memory;
    const struct call *call = event->call;
    if (strncmp(call->callee->name, "exec", 4) != 0) {
        sink_send(snoop->sink, event);
    } else if (event->type == EVENT_CALL_EXIT) {
        /* Where a pointer was bad, a kprobe's record holds whatever was there before. */
        if (call->error || state->exec_untold)
            send_call(snoop, event, *call,
                      call->error == EFAULT ? &memory_nothing : &memory->memory);
        peeked_memory_clear(memory);
        state->exec_untold = false;
    }
}

static bool shows_arguments(const struct memory *memory, target_addr argv, const struct abi *abi)
{
    target_addr first = 0;
    char byte;
    return memory_read(memory, argv, &first, abi->word_size) &&
           memory_read(memory, first, &byte, 1);
}

/*
 * The stack starts with the count of the arguments, and then their addresses. The kernel leaves a
 * random gap before their text, and its copy ends there if the gap holds a whole page.
 */
static void take_exec(struct sink *sink, const struct event *event)
{
    const target_addr path_at = 1;
    struct machine_snoop *snoop = CONTAINER_OF(sink, struct machine_snoop, execs);
    const struct hit *hit = event->hit;
    const struct abi *abi = hit->abi ? hit->abi : abis[0];
    struct frame_registers registers;
    target_addr sp = perf_record_registers(hit->stacks, abi, &registers)
                         ? registers.value[abi->unwind->stack_pointer]
                         : 0;
    CLEANUP(peeked_memory_clear) struct peeked_memory memory = {0};
    peeked_memory_clear(&memory);
    peeked_memory_add(&memory, path_at, hit_bytes(hit, "filename"));
    peeked_memory_add(&memory, sp, hit->stacks->stack);
    vec_push(&memory.peeks, (struct peek){sp, sp ? UINT32_MAX : 0});
    memory.twin = event->thread->pid;
    target_addr argv = sp + abi->word_size;
    struct snooping_thread *state = state_of(snoop, event);
    state->exec_untold = state->memory.peeks.count && !shows_arguments(&memory.memory, argv, abi);
    if (!state->exec_untold)
        send_call(snoop, event,
                  (struct call){snoop->execve[abi->index], .words = {{path_at, argv}}},
                  &memory.memory);
}

static void take_peek(struct sink *sink, const struct event *event)
{
    struct machine_snoop *snoop = CONTAINER_OF(sink, struct machine_snoop, peeks);
    struct snooping_thread *state = state_of(snoop, event);
    /* If the ends of calls were lost. */
    if (state->memory.peeks.count > UINT8_MAX)
        peeked_memory_clear(&state->memory);
    peeked_memory_take(&state->memory, event->hit);
    if (state->sleep.callee) {
        send_call(snoop, event, state->sleep, &state->memory.memory);
        state->sleep.callee = NULL;
        peeked_memory_clear(&state->memory);
    }
}

/* With no peek, the time can still be read for as long as the thread sleeps. */
static void send_unpeeked_sleep(struct machine_snoop *snoop, const struct event *event,
                                struct call call)
{
    struct process_memory process = process_memory_of(event->thread->tid);
    struct blocked_call blocked;
    bool sleeps_on = blocked_call_read(event->thread->tid, &blocked) && blocked.in_syscall &&
                     blocked.number == call.callee->number &&
                     blocked.args[0] == call.words.integers[0] &&
                     blocked.args[2] == call.words.integers[2];
    send_call(snoop, event, call, sleeps_on ? &process.memory : &memory_nothing);
}

static void take_sleep(struct sink *sink, const struct event *event)
{
    struct machine_snoop *snoop = CONTAINER_OF(sink, struct machine_snoop, sleeps);
    const struct abi *abi = event->hit->abi;
    struct call call = {0};
    for (size_t i = 0; abi && i < COUNT_OF(sleep_names); i++) {
        const struct callee *sleeper = snoop->sleepers[abi->index][i];
        if (sleeper && (int64_t)sleeper->number == hit_number(event->hit, "id"))
            call.callee = sleeper;
    }
    if (!call.callee)
        return;
    struct cursor words = hit_bytes(event->hit, "args");
    for (size_t i = 0; i < SYSCALL_ARG_COUNT; i++)
        call.words.integers[i] = abi_word(abi, cursor_unsigned(&words, sizeof(long)));
    struct snooping_thread *state = state_of(snoop, event);
    peeked_memory_clear(&state->memory);
    if (snoop->has_peeks && abi == abis[0])
        state->sleep = call;
    else
        send_unpeeked_sleep(snoop, event, call);
}

/* Inside a pid namespace, the tracepoint's id is not the one that the collector knows. */
static void take_signal(struct sink *sink, const struct event *event)
{
    struct machine_snoop *snoop = CONTAINER_OF(sink, struct machine_snoop, signals);
    const struct hit *hit = event->hit;
    pid_t tid = (pid_t)hit_number(hit, "pid");
    struct thread stranger = {UNKNOWN_THREAD_INDEX, tid, tid, intern(hit_string(hit, "comm"))};
    const struct thread *receiver = collector_thread(snoop->collector, tid);
    siginfo_t info = {.si_signo = (int)hit_number(hit, "sig"),
                      .si_code = (int)hit_number(hit, "code")};
    info.si_pid = event->thread->pid;
    sink_send(snoop->sink,
              &(struct event){EVENT_SIGNAL, event->time,
                              receiver && receiver->comm == stranger.comm ? receiver : &stranger,
                              &memory_nothing, .signal = &info});
}

static const struct callee *syscall_named(const struct abi *abi, const char *name)
{
    int number = abi_syscall_number(abi, name);
    struct callee *callee = number < 0 ? NULL : callee_create(CALL_SYSCALL, name, "kernel", abi);
    if (callee)
        callee->number = (uint64_t)number;
    return callee;
}

static void name_syscalls(struct machine_snoop *snoop)
{
    struct buffer *filter = &snoop->sleep_filter;
    for (size_t abi = 0; abi < abi_count; abi++) {
        snoop->execve[abi] = syscall_named(abis[abi], "execve");
        for (size_t i = 0; i < COUNT_OF(sleep_names); i++) {
            const struct callee *sleeper = syscall_named(abis[abi], sleep_names[i]);
            snoop->sleepers[abi][i] = sleeper;
            if (sleeper)
                buffer_printf(filter, "%sid == %u", filter->length ? " || " : "",
                              (unsigned)sleeper->number);
        }
    }
}

static bool watch_tracepoint(struct collector *collector, const char *name, struct watch watch,
                             struct error *error)
{
    watch.event = tracepoint_find(name, error);
    if (watch.event)
        collector_watch(collector, &watch);
    return watch.event;
}

static bool watch_peeks(struct machine_snoop *snoop, struct collector *collector, unsigned kinds,
                        struct error *error)
{
    const struct trace_instance *instance = &snoop->instance;
    snoop->has_instance = trace_instance_init(&snoop->instance, error);
    if (!snoop->has_instance)
        return false;
    if ((kinds & SNOOP_EXEC) && !(peek_at_string(instance, "execve", 0, error) &&
                                  peek_at_strings(instance, "execve", 1, error) &&
                                  peek_at_string(instance, "execveat", 1, error) &&
                                  peek_at_strings(instance, "execveat", 2, error)))
        return false;
    if ((kinds & SNOOP_SLEEP) && !(peek_at_time(instance, "nanosleep", 0, error) &&
                                   peek_at_time(instance, "clock_nanosleep", 2, error)))
        return false;
    AUTO_FREE char *name = xasprintf(KPROBE_GROUP ":%s", instance->name);
    return watch_tracepoint(collector, name,
                            (struct watch){
                                .sink = &snoop->peeks,
                                .skips_own = true,
                            },
                            error);
}

static bool watch_kinds(struct machine_snoop *snoop, struct collector *collector, unsigned kinds,
                        struct error *error)
{
    /* The rest were already pending, or found the queue full. */
    static const char received[] = "result != 2 && result != 3";
    struct watch execs = {.sink = &snoop->execs, .copies_stacks = true};
    struct watch signals = {.sink = &snoop->signals, .filter = received};
    struct watch sleeps = {.sink = &snoop->sleeps,
                           .filter = buffer_text(&snoop->sleep_filter),
                           .skips_own = true,
                           .finds_abi = true};
    return (!(kinds & SNOOP_EXEC) ||
            watch_tracepoint(collector, "sched:sched_process_exec", execs, error)) &&
           (!(kinds & SNOOP_SIGNAL) ||
            watch_tracepoint(collector, "signal:signal_generate", signals, error)) &&
           (!(kinds & SNOOP_SLEEP) ||
            watch_tracepoint(collector, "raw_syscalls:sys_enter", sleeps, error));
}

struct machine_snoop *machine_snoop_create(struct collector *collector, unsigned kinds,
                                           struct sink *sink, struct sink *notices,
                                           struct error *error)
{
    struct machine_snoop *snoop = NEW(struct machine_snoop);
    *snoop = (struct machine_snoop){{take_call},   {take_thread}, {take_peek}, {take_exec},
                                    {take_signal}, {take_sleep},  sink,        collector};
    name_syscalls(snoop);
    if (!watch_kinds(snoop, collector, kinds, error)) {
        machine_snoop_destroy(snoop);
        return NULL;
    }
    collector_follow_threads(collector, &snoop->threads);
    struct error refusal;
    bool needs_peeks = kinds & (SNOOP_EXEC | SNOOP_SLEEP);
    snoop->has_peeks = needs_peeks && watch_peeks(snoop, collector, kinds, &refusal);
    if (needs_peeks && !snoop->has_peeks)
        sink_notice(notices,
                    "without kprobes, a failed exec's arguments and a short sleep's length are not "
                    "shown: %s",
                    refusal.message);
    return snoop;
}

void machine_snoop_destroy(struct machine_snoop *snoop)
{
    struct error left_to_janitor;
    if (!snoop)
        return;
    if (snoop->has_instance)
        trace_instance_deinit(&snoop->instance, &left_to_janitor);
    vec_for_each (thread, &snoop->by_thread)
        peeked_memory_clear(&thread->memory);
    vec_deinit(&snoop->by_thread);
    buffer_deinit(&snoop->sleep_filter);
    free(snoop);
}

struct sink *machine_snoop_calls(struct machine_snoop *snoop)
{
    return &snoop->calls;
}
