/* Tells of execs, new threads, signals, kills and sleeps. */
#include "sources/source.h"
#include "sources/snoop/machine_snoop.h"
#include "sources/snoop/snoop.h"
#include "sources/snoop/snoop_calls.h"

struct snooper {
    struct source source;
    struct sink sink;
    struct source_context *context;
    unsigned kinds;
    struct snoop *snoop;
    struct machine_snoop *machine; /* under --system */
};

static struct snooper *snooper_of(struct source *source)
{
    return CONTAINER_OF(source, struct snooper, source);
}

static void accept_event(struct sink *sink, const struct event *event)
{
    struct snooper *snooper = CONTAINER_OF(sink, struct snooper, sink);
    sink_send(snooper->machine ? machine_snoop_calls(snooper->machine) : snoop_sink(snooper->snoop),
              event);
}

static void prepare(struct source *source UNUSED, struct callee *callee)
{
    snoop_call_prepare(callee);
}

static bool watch_machine(struct source *source, struct error *error)
{
    struct snooper *snooper = snooper_of(source);
    snooper->machine =
        machine_snoop_create(snooper->context->collector, snooper->kinds,
                             snoop_sink(snooper->snoop), snooper->context->events, error);
    return snooper->machine != NULL;
}

static void destroy(struct source *source)
{
    struct snooper *snooper = snooper_of(source);
    machine_snoop_destroy(snooper->machine);
    snoop_destroy(snooper->snoop);
    free(snooper);
}

static struct source *create(struct source_context *context, const struct needs *needs,
                             struct error *error UNUSED)
{
    unsigned from_engine = THREAD_EVENTS | EVENT_BIT(EVENT_SIGNAL) | EVENT_BIT(EVENT_EXEC);
    struct snooper *snooper = NEW(struct snooper);
    *snooper = (struct snooper){
        .source = {.sink = &snooper->sink,
                   .events = CALL_EVENTS | (context->is_machine ? 0 : from_engine),
                   .prepare = prepare,
                   .start = context->is_machine ? watch_machine : NULL,
                   .destroy = destroy},
        .sink = {accept_event},
        .context = context,
        .kinds = needs->happenings,
        .snoop = snoop_create(&(struct snoop_config){needs->happenings, needs->happening_filter,
                                                     context->events, context->collector}),
    };
    return &snooper->source;
}

static bool is_needed(const struct needs *needs, const struct source_context *context UNUSED)
{
    return needs->happenings;
}

static void need_calls(const struct needs *needs, bool is_machine, struct call_needs *calls)
{
    CLEANUP(buffer_deinit) struct buffer syscalls = {0};
    struct error never;
    /* Under --system a call is told only at its end, which is too late for a sleep. */
    snoop_syscalls_list(is_machine ? needs->happenings & ~SNOOP_SLEEP : needs->happenings,
                        &syscalls);
    if (syscalls.length)
        syscall_set_parse(&calls->syscalls, buffer_text(&syscalls), &never);
    if (!is_machine && (needs->happenings & SNOOP_THREAD))
        pattern_list_parse(&calls->probes.functions, THREAD_MAKER, PATTERN_FUNCTIONS, &never);
    calls->probes.is_default = calls->in_order = calls->results = true;
}

const struct source_type snoop_source = {is_needed, need_calls, create};
