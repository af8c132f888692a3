#include "session/selection.h"

#include "find/describe.h"
#include "session/gate.h"

struct selection {
    struct syscall_source source;
    const struct options *options;
    struct session *session;
    struct view *const *views;
    size_t view_count;
    bool decodes_arguments;
    struct finder *finder; /* NULL if no probe is selected */
    struct gate *gate;     /* NULL if it has nothing to do */
};

static void let_views_prepare(const struct selection *selection, struct callee *callee)
{
    for (size_t i = 0; i < selection->view_count; i++)
        if (selection->views[i]->prepare)
            selection->views[i]->prepare(selection->views[i], callee);
}

static void describe_syscall(const struct options *options, bool shows_arguments,
                             struct callee *callee)
{
    struct decode_options decode = options->decode;
    if (!shows_arguments)
        decode.fd_details = 0;
    decode.unabbreviated = syscall_set_has(&options->unabbreviated, callee->abi, callee->number);
    decode.terse = syscall_set_has(&options->terse, callee->abi, callee->number);
    decode.raw = syscall_set_has(&options->raw, callee->abi, callee->number);
    decode.reads_operands = options->paths.count || options->filters_fds;
    decode.resolves_descriptors = options->paths.count > 0;
    decode_describe_syscall(callee, &decode);
}

static const struct callee *callee_for(struct syscall_source *source, const struct abi *abi,
                                       uint64_t number)
{
    struct selection *selection = CONTAINER_OF(source, struct selection, source);
    const struct options *options = selection->options;
    const char *name = abi_syscall_name(abi, number);
    /* strace shows a syscall that it cannot name, whatever was selected. */
    if (!syscall_set_has(&options->syscalls, abi, number) && (name || !options->like_strace))
        return NULL;

    AUTO_FREE char *unknown = name ? NULL : xasprintf("syscall_%#llx", (unsigned long long)number);
    struct callee *callee = callee_create(CALL_SYSCALL, name ? name : unknown, "kernel", abi);
    callee->number = number;
    if (selection->decodes_arguments || options->paths.count || options->filters_fds)
        describe_syscall(options, selection->decodes_arguments, callee);
    let_views_prepare(selection, callee);
    /* Only at a stop can a call be tampered with, or be the last before a detach. */
    if (options->syscall_limit || injection_for(&options->injections, callee))
        callee->plan_count = 0;
    return callee;
}

static void tamper(struct syscall_source *source, const struct event *entry, struct tamper *tamper)
{
    gate_tamper(CONTAINER_OF(source, struct selection, source)->gate, entry, tamper);
}

static void describe_probe(void *context, struct callee *callee, const struct callee_origin *origin)
{
    const struct selection *selection = context;
    const struct options *options = selection->options;
    struct describer describer = {&options->prototypes, &options->decode, selection->finder};
    if (selection->decodes_arguments)
        describe_callee(&describer, callee, origin);
    let_views_prepare(selection, callee);
}

struct selection *selection_create(const struct options *options, struct session *session,
                                   struct view *const *views, size_t view_count)
{
    struct selection *selection = NEW(struct selection);
    *selection = (struct selection){
        .source = {.callee_for = callee_for, .tamper = options->injections.count ? tamper : NULL},
        .options = options,
        .session = session,
        .views = views,
        .view_count = view_count,
    };
    for (size_t i = 0; i < view_count; i++)
        selection->decodes_arguments |= views[i]->decodes_arguments;
    return selection;
}

void selection_destroy(struct selection *selection)
{
    if (selection && selection->finder)
        finder_destroy(selection->finder);
    if (selection && selection->gate)
        gate_destroy(selection->gate);
    free(selection);
}

struct syscall_source *selection_syscalls(struct selection *selection)
{
    return &selection->source;
}

void selection_configure(struct selection *selection, struct engine_config *config)
{
    const struct options *options = selection->options;
    config->sink = selection->session->events;
    config->inquires = config->measure_system_time || options->paths.count ||
                       (options->decode.fd_details && selection->decodes_arguments);
    vec_for_each (problem, &options->prototypes.problems)
        sink_notice(config->sink, "%s", *problem);
    if (gate_is_needed(options)) {
        selection->gate = gate_create(selection->session);
        config->sink = gate_sink(selection->gate);
    }
    if (!syscall_set_is_empty(&options->syscalls))
        config->syscalls = &selection->source;
    if (!probe_selection_is_empty(&options->probes)) {
        selection->finder = finder_create(&(struct finder_config){
            /* The finder only notes in it which patterns have matched. */
            .selection = (struct probe_selection *)&options->probes,
            .sink = selection->session->events,
            .describe = describe_probe,
            .context = selection,
        });
        config->probes = finder_source(selection->finder);
    }
}

void selection_report_unmatched(struct selection *selection)
{
    if (selection->finder)
        finder_report_unmatched(selection->finder);
}
