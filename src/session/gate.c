#include "session/gate.h"

#include "base/intern.h"
#include "base/map.h"
#include "decode/operands.h"

#include <fnmatch.h>
#include <limits.h>

struct gate_thread {
    VEC(bool) admitted;        /* by depth */
    VEC(uint64_t) occurrences; /* by callee id */
};

struct gate {
    struct sink sink;
    struct operand_filter operands;
    struct session *session;
    const struct options *options;
    string_list paths;        /* those of -P, and what they resolve to */
    struct map refused_aside; /* calls that were not admitted, and that no thread has now */
    VEC(struct gate_thread) threads;
    uint64_t syscall_count;
    bool closed;
};

bool gate_is_needed(const struct options *options)
{
    return options->paths.count || options->filters_fds || options->syscall_limit ||
           options->injections.count;
}

static bool accepts_path(const struct operand_filter *filter, const char *path)
{
    const struct gate *gate = CONTAINER_OF(filter, struct gate, operands);
    vec_for_each (wanted, &gate->paths)
        if (strcmp(*wanted, path) == 0 ||
            (!gate->options->like_strace && fnmatch(*wanted, path, 0) == 0))
            return true;
    return false;
}

static bool accepts_descriptor(const struct operand_filter *filter, const struct event *entry,
                               int fd)
{
    const struct gate *gate = CONTAINER_OF(filter, struct gate, operands);
    char path[PATH_MAX];
    if (fd >= 0 && number_set_has(&gate->options->trace_fds, fd))
        return true;
    return gate->paths.count && descriptor_path_in_call(entry, fd, path, sizeof path) &&
           accepts_path(filter, path);
}

static bool admits(const struct gate *gate, const struct event *entry)
{
    if (gate->closed)
        return false;
    bool filters = gate->paths.count || gate->options->filters_fds;
    return !filters || entry->call->callee->kind != CALL_SYSCALL ||
           decode_any_operand(entry, &gate->operands);
}

static bool *admission(struct gate *gate, const struct event *event)
{
    struct gate_thread *thread = vec_slot(&gate->threads, event->thread->index);
    return vec_slot(&thread->admitted, event->call->depth);
}

static void count_toward_limit(struct gate *gate, const struct call *call)
{
    const struct options *options = gate->options;
    if (call->callee->kind != CALL_SYSCALL ||
        !call_filter_keeps(&options->filter, call, is_failed_syscall(call)) ||
        ++gate->syscall_count != options->syscall_limit)
        return;
    gate->closed = true;
    if (!(options->quiet & QUIET_ATTACH))
        sink_notice(gate->session->events, "System call limit has been reached, detaching tracees");
    session_finish(gate->session);
}

static void forget(struct gate_thread *thread)
{
    vec_deinit(&thread->admitted);
    vec_deinit(&thread->occurrences);
}

/* A call's memory as it will be once poked, which the engine does after announcing the call. */
struct poked_memory {
    struct memory memory;
    const struct event *entry;
    const struct poke *pokes;
};

static size_t read_poked(const struct memory *memory, target_addr address, void *out, size_t size)
{
    const struct poked_memory *poked = CONTAINER_OF(memory, struct poked_memory, memory);
    const struct event *entry = poked->entry;
    size = entry->memory->read(entry->memory, address, out, size);
    for (size_t i = 0; i < SYSCALL_ARG_COUNT; i++) {
        for (size_t byte = 0; byte < poked->pokes[i].size; byte++) {
            uint64_t offset = entry->call->words.integers[i] + byte - address;
            if (offset < size)
                ((uint8_t *)out)[offset] = poked->pokes[i].bytes[byte];
        }
    }
    return size;
}

static uint64_t *occurrences(struct gate *gate, const struct event *entry)
{
    struct gate_thread *thread = &gate->threads.items[entry->thread->index];
    return vec_slot(&thread->occurrences, entry->call->callee->id);
}

static void send_entry(struct gate *gate, const struct event *entry)
{
    const struct call *call = entry->call;
    const struct injection *injection =
        call->callee->kind == CALL_SYSCALL && !call->already_running
            ? injection_for(&gate->options->injections, call->callee)
            : NULL;
    if (!injection || !injection_applies(injection, *occurrences(gate, entry) + 1)) {
        sink_send(gate->session->events, entry);
        return;
    }
    struct poked_memory poked = {{read_poked}, entry, injection->tamper.poke_enter};
    struct event changed = *entry;
    changed.memory = &poked.memory;
    sink_send(gate->session->events, &changed);
}

static void accept_event(struct sink *sink, const struct event *event)
{
    struct gate *gate = CONTAINER_OF(sink, struct gate, sink);
    if (event->type == EVENT_CALL_ENTER) {
        bool admitted = admits(gate, event);
        *admission(gate, event) = admitted;
    }
    if (event->type == EVENT_CALL_SET_ASIDE && !*admission(gate, event))
        map_put(&gate->refused_aside, (uintptr_t)event->call, gate);
    if (event->type == EVENT_CALL_TAKEN_UP)
        *admission(gate, event) = !map_remove(&gate->refused_aside, (uintptr_t)event->call);
    bool is_call = EVENT_BIT(event->type) & (CALL_EVENTS | GOROUTINE_EVENTS);
    if (is_call && !*admission(gate, event))
        return;
    if (event->type == EVENT_CALL_ENTER)
        send_entry(gate, event);
    else
        sink_send(gate->session->events, event);
    if (event->type == EVENT_CALL_EXIT)
        count_toward_limit(gate, event->call);
    else if (event->type == EVENT_THREAD_END)
        forget(vec_slot(&gate->threads, event->thread->index));
}

/* A descriptor leads to a file's real path, whatever name opened it. */
static void add_path(struct gate *gate, const char *path)
{
    vec_push(&gate->paths, path);
    AUTO_FREE char *real = realpath(path, NULL);
    if (!real || strcmp(real, path) == 0)
        return;
    vec_push(&gate->paths, intern(real));
    if (gate->options->like_strace && !(gate->options->quiet & QUIET_PATH_RESOLUTION))
        sink_notice(gate->session->events, "Requested path \"%s\" resolved into \"%s\"", path,
                    real);
}

struct gate *gate_create(struct session *session)
{
    struct gate *gate = NEW(struct gate);
    *gate = (struct gate){
        .sink = {accept_event},
        .operands = {.path = accepts_path, .descriptor = accepts_descriptor},
        .session = session,
        .options = session->options,
    };
    vec_for_each (path, &session->options->paths)
        add_path(gate, *path);
    return gate;
}

void gate_destroy(struct gate *gate)
{
    vec_for_each (thread, &gate->threads)
        forget(thread);
    vec_deinit(&gate->threads);
    map_deinit(&gate->refused_aside);
    vec_deinit(&gate->paths);
    free(gate);
}

struct sink *gate_sink(struct gate *gate)
{
    return &gate->sink;
}

void gate_tamper(struct gate *gate, const struct event *entry, struct tamper *tamper)
{
    const struct callee *callee = entry->call->callee;
    const struct injection *injection = injection_for(&gate->options->injections, callee);
    if (!injection || !*admission(gate, entry))
        return;
    if (!injection_applies(injection, ++*occurrences(gate, entry)))
        return;
    *tamper = injection->tamper;
    int64_t substitute =
        injection->substitute ? abi_syscall_number(callee->abi, injection->substitute) : -1;
    if (substitute > 0)
        tamper->substitute = (uint64_t)substitute;
}
