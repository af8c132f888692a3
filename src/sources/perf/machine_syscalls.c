#include "sources/perf/machine_syscalls.h"

#include "host/scheduler.h"

enum {
    LARGEST_ERRNO = 4095,
    LONGEST_FILTER = 32, /* numbers: the kernel tries them one by one */
};

struct running_call {
    struct call call; /* with no callee if there is none */
    bool has_run_exec;
};

struct machine_syscalls {
    struct sink entries, exits, threads;
    struct sink *sink;
    const struct callee *callees[ABI_MAX][SYSCALL_NUMBER_LIMIT];
    VEC(struct running_call) running; /* by thread index */
    struct buffer filter;
    bool joins_blocked_calls;
};

static struct running_call *running_call_of(struct machine_syscalls *syscalls,
                                            const struct event *event)
{
    return vec_slot(&syscalls->running, event->thread->index);
}

static void end_call(struct machine_syscalls *syscalls, const struct event *cause,
                     enum call_outcome outcome)
{
    struct call *call = &running_call_of(syscalls, cause)->call;
    if (!call->callee)
        return;
    /* Sinks know a thread by its address, so it is changed in place. Only calls tell its ABI. */
    struct thread *thread = (struct thread *)cause->thread;
    thread->abi = call->callee->abi;
    struct event event = {EVENT_CALL_ENTER, call->start, thread, &memory_nothing, .call = call};
    sink_send(syscalls->sink, &event);
    call->outcome = outcome;
    call->duration = outcome == CALL_UNWOUND ? 0 : excess(cause->time, call->start);
    event.type = EVENT_CALL_EXIT;
    event.time = cause->time;
    sink_send(syscalls->sink, &event);
    call->callee = NULL;
}

static void take_entry(struct sink *sink, const struct event *event)
{
    struct machine_syscalls *syscalls = CONTAINER_OF(sink, struct machine_syscalls, entries);
    end_call(syscalls, event, CALL_UNWOUND); /* one whose exit was lost */
    const struct abi *abi = event->hit->abi;
    uint64_t number = (uint64_t)hit_number(event->hit, "id");
    if (!abi || number >= SYSCALL_NUMBER_LIMIT)
        return;
    struct running_call *running = running_call_of(syscalls, event);
    *running = (struct running_call){
        {.callee = syscalls->callees[abi->index][number], .start = event->time}};
    struct cursor words = hit_bytes(event->hit, "args");
    for (size_t i = 0; i < SYSCALL_ARG_COUNT; i++)
        running->call.words.integers[i] = abi_word(abi, cursor_unsigned(&words, sizeof(long)));
}

static void take_exit(struct sink *sink, const struct event *event)
{
    struct machine_syscalls *syscalls = CONTAINER_OF(sink, struct machine_syscalls, exits);
    struct running_call *running = running_call_of(syscalls, event);
    struct call *call = &running->call;
    if (!call->callee)
        return;
    /* sigreturn leaves no number, and exec may leave another ABI's. */
    int64_t number = hit_number(event->hit, "id");
    if (number >= 0 && (uint64_t)number != call->callee->number && !running->has_run_exec) {
        end_call(syscalls, event, CALL_UNWOUND);
        return;
    }
    int64_t result = hit_number(event->hit, "ret");
    call->error = result < 0 && result >= -LARGEST_ERRNO ? (int)-result : 0;
    call->words.results[0] = (uint64_t)result;
    end_call(syscalls, event, CALL_RETURNED);
}

static void join_blocked_call(struct machine_syscalls *syscalls, const struct event *event)
{
    struct running_call *running = running_call_of(syscalls, event);
    struct blocked_call blocked;
    *running = (struct running_call){{.start = event->time}};
    if (!blocked_call_read(event->thread->tid, &blocked) || !blocked.in_syscall ||
        blocked.number >= SYSCALL_NUMBER_LIMIT)
        return;
    running->call.callee = syscalls->callees[event->thread->abi->index][blocked.number];
    memcpy(running->call.words.integers, blocked.args, sizeof blocked.args);
}

static void take_thread(struct sink *sink, const struct event *event)
{
    struct machine_syscalls *syscalls = CONTAINER_OF(sink, struct machine_syscalls, threads);
    if (event->type == EVENT_THREAD_BEGIN && event->begin.origin == THREAD_ATTACHED &&
        syscalls->joins_blocked_calls)
        join_blocked_call(syscalls, event);
    else if (event->type == EVENT_THREAD_BEGIN)
        running_call_of(syscalls, event)->call.callee = NULL;
    else if (event->type == EVENT_EXEC)
        running_call_of(syscalls, event)->has_run_exec = true;
    else
        end_call(syscalls, event, event->end.fate == THREAD_DETACHED ? CALL_DETACHED : CALL_DIED);
}

/* Returns a filter that keeps the other syscalls in the kernel, or NULL if many are selected. */
static const char *select_syscalls(struct machine_syscalls *syscalls, struct syscall_source *source)
{
    size_t count = 0;
    buffer_add(&syscalls->filter, "id < 0");
    for (size_t number = 0; number < SYSCALL_NUMBER_LIMIT; number++) {
        bool is_selected = false;
        for (size_t abi = 0; abi < abi_count; abi++) {
            syscalls->callees[abi][number] = source->callee_for(source, abis[abi], number);
            is_selected |= syscalls->callees[abi][number] != NULL;
        }
        if (is_selected && ++count <= LONGEST_FILTER)
            buffer_printf(&syscalls->filter, " || id == %zu", number);
    }
    return count <= LONGEST_FILTER ? buffer_text(&syscalls->filter) : NULL;
}

struct machine_syscalls *machine_syscalls_create(struct collector *collector,
                                                 struct syscall_source *source, struct sink *sink,
                                                 struct error *error)
{
    const struct kernel_event *entry = tracepoint_find("raw_syscalls:sys_enter", error);
    const struct kernel_event *exit =
        entry ? tracepoint_find("raw_syscalls:sys_exit", error) : NULL;
    if (!exit)
        return NULL;
    struct machine_syscalls *syscalls = NEW(struct machine_syscalls);
    syscalls->entries.accept = take_entry;
    syscalls->exits.accept = take_exit;
    syscalls->threads.accept = take_thread;
    syscalls->sink = sink;
    const char *filter = select_syscalls(syscalls, source);
    collector_watch(collector, &(struct watch){exit, &syscalls->exits, filter, .skips_own = true});
    collector_watch(collector, &(struct watch){entry, &syscalls->entries, filter, .skips_own = true,
                                               .finds_abi = true});
    collector_follow_threads(collector, &syscalls->threads);
    return syscalls;
}

void machine_syscalls_join_blocked_calls(struct machine_syscalls *syscalls)
{
    syscalls->joins_blocked_calls = true;
}

void machine_syscalls_destroy(struct machine_syscalls *syscalls)
{
    if (!syscalls)
        return;
    vec_deinit(&syscalls->running);
    buffer_deinit(&syscalls->filter);
    free(syscalls);
}
