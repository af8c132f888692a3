#include "session/gate.h"

#include "decode/operands.h"

struct gate_thread {
    VEC(bool) is_chosen;       /* of each running syscall, by depth */
    VEC(uint64_t) occurrences; /* by callee id */
};

struct gate {
    struct sink sink;
    struct session *session;
    const struct options *options;
    const struct call_judge *judge;
    struct sink *next;
    struct call_judge while_open;
    struct sieve *sieve; /* keeps back the calls that begin after the limit */
    VEC(struct gate_thread) threads;
    uint64_t syscall_count;
    bool closed;
    bool has_started; /* the command */
};

bool gate_is_needed(const struct options *options)
{
    return options->syscall_limit || options->injections.count;
}

static bool is_open(const struct call_judge *judge, const struct event *entry UNUSED)
{
    return !CONTAINER_OF(judge, struct gate, while_open)->closed;
}

static bool *is_chosen(struct gate *gate, const struct event *event)
{
    struct gate_thread *thread = vec_slot(&gate->threads, event->thread->index);
    return vec_slot(&thread->is_chosen, event->call->depth);
}

static void count_toward_limit(struct gate *gate, const struct call *call)
{
    const struct options *options = gate->options;
    if (call->outcome != CALL_RETURNED ||
        !call_filter_keeps(&options->filter, call, is_failed_syscall(call)) ||
        ++gate->syscall_count != options->syscall_limit)
        return;
    gate->closed = true;
    if (!(options->quiet & QUIET_ATTACH))
        sink_notice(gate->session->news, "System call limit has been reached, detaching tracees");
    session_finish(gate->session);
}

static void forget(struct gate_thread *thread)
{
    vec_deinit(&thread->is_chosen);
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
    bool chosen = !gate->closed && gate->judge->admits(gate->judge, entry);
    *is_chosen(gate, entry) = chosen;
    const struct injection *injection =
        chosen && !call->already_running ? injection_for(&gate->options->injections, call->callee)
                                         : NULL;
    struct poked_memory poked = {
        {read_poked}, entry, injection ? injection->tamper.poke_enter : NULL};
    struct event changed = *entry;
    if (injection && injection_applies(injection, *occurrences(gate, entry) + 1))
        changed.memory = &poked.memory;
    sink_send(sieve_calls(gate->sieve), &changed);
}

static void accept_event(struct sink *sink, const struct event *event)
{
    struct gate *gate = CONTAINER_OF(sink, struct gate, sink);
    /* strace has let go by the time that a signal from the last call arrives. */
    if (gate->closed && gate->options->like_strace && event->type == EVENT_SIGNAL)
        return;
    if (!(EVENT_BIT(event->type) & SIEVED_CALL_EVENTS)) {
        sink_send(gate->next, event);
        if (event->type == EVENT_THREAD_END)
            forget(vec_slot(&gate->threads, event->thread->index));
        return;
    }
    bool is_syscall = event->call->callee->kind == CALL_SYSCALL;
    if (is_syscall && event->type == EVENT_CALL_ENTER)
        send_entry(gate, event);
    else
        sink_send(sieve_calls(gate->sieve), event);
    if (is_syscall && event->type == EVENT_CALL_EXIT && *is_chosen(gate, event))
        count_toward_limit(gate, event->call);
}

struct gate *gate_create(struct session *session, const struct call_judge *judge, struct sink *next)
{
    struct gate *gate = NEW(struct gate);
    *gate = (struct gate){{accept_event}, session, session->options, judge, next, {is_open}};
    gate->sieve = sieve_create(&gate->while_open, NULL, next, SIEVED_CALL_EVENTS);
    return gate;
}

void gate_destroy(struct gate *gate)
{
    if (!gate)
        return;
    vec_for_each (thread, &gate->threads)
        forget(thread);
    vec_deinit(&gate->threads);
    sieve_destroy(gate->sieve);
    free(gate);
}

struct sink *gate_sink(struct gate *gate)
{
    return &gate->sink;
}

/* strace neither tampers with that execve nor counts it. */
static bool starts_command(struct gate *gate, const struct event *entry)
{
    if (!gate->options->like_strace || gate->has_started ||
        entry->thread->tid != gate->session->command)
        return false;
    gate->has_started = true;
    return strcmp(entry->call->callee->name, "execve") == 0;
}

/* A register that holds no argument could point anywhere. */
static void drop_wild_pokes(struct gate *gate, const struct event *entry, struct poke *pokes)
{
    const struct callee *callee = entry->call->callee;
    unsigned count = syscall_argument_count(callee->abi, callee->number);
    for (unsigned i = count; i < POKE_COUNT; i++) {
        if (pokes[i].size)
            sink_notice(gate->session->news,
                        "%sFailed to tamper with process %d: requested to tamper with "
                        "argument #%u, but system call '%s' has only %u arguments",
                        gate->options->like_strace ? "poke_tcb: " : "", entry->thread->tid, i + 1,
                        callee->name, count);
        pokes[i].size = 0;
    }
}

void gate_tamper(struct gate *gate, const struct event *entry, struct tamper *tamper)
{
    const struct callee *callee = entry->call->callee;
    const struct injection *injection = injection_for(&gate->options->injections, callee);
    if (!injection || !*is_chosen(gate, entry) || starts_command(gate, entry) ||
        (gate->options->like_strace && !syscall_name(callee->abi, callee->number)))
        return;
    if (!injection_applies(injection, ++*occurrences(gate, entry)))
        return;
    *tamper = injection->tamper;
    tamper->succeeds &= gate->options->like_strace;
    drop_wild_pokes(gate, entry, tamper->poke_enter);
    drop_wild_pokes(gate, entry, tamper->poke_exit);
    int64_t substitute =
        injection->substitute ? abi_syscall_number(callee->abi, injection->substitute) : -1;
    if (substitute > 0)
        tamper->substitute = (uint64_t)substitute;
}
