/* The options for the kernel's side: --system, --event and --kfunc. */
#include "cli/options/parser.h"
#include "views/list/view.h"
#include "views/live/view.h"
#include "views/record/view.h"
#include "views/summary/view.h"

static bool select_events(struct options *options, const char *value, struct error *error)
{
    options->has_selector = options->has_kernel_selector = true;
    if (strchr(value, '@'))
        return fail(error, "an event is in no object; write SYSTEM:NAME, or a counter's name");
    return pattern_list_parse(&options->events, value, PATTERN_PLAIN, error);
}

bool option_select_kfuncs(struct options *options, const char *value, struct error *error)
{
    options->has_selector = options->has_kernel_selector = true;
    return pattern_list_parse(&options->kfuncs, value, PATTERN_PLAIN, error);
}

static const struct option_row rows[] = {
    {0, "kfunc", "PATTERNS", "count calls of kernel functions", .apply = option_select_kfuncs,
     .use = USE_SELECTORS},
    {0, "event", "PATTERNS", "trace tracepoints, and software and hardware counters",
     .apply = select_events, .use = USE_SELECTORS},
    {0, "system", NULL, "watch the whole machine, and stop nothing", .flag = OPTION_FLAG(system)},
};

OPTION_GROUP(kernel_options, "The kernel and the whole machine", rows);

static bool selects_probes(const struct options *options)
{
    return !probe_selection_is_empty(&options->probes) ||
           !pattern_list_is_empty(&options->probes.importers);
}

/* The first option given that needs a process under the engine's control, or NULL. */
static const char *option_that_traces(const struct options *options)
{
    const struct engine_config *engine = &options->engine;
    const struct live_format *live = live_settings(options);
    const struct {
        bool is_given;
        const char *name;
    } candidates[] = {
        {selects_probes(options), "-l, -g, --usdt or --span"},
        {options->injections.count, "-e inject= or -e fault="},
        {options->paths.count, "-P"},
        {options->conditions.count, "--where"},
        {options->filters_fds, "-e trace-fds="},
        {options->syscall_limit, "--syscall-limit"},
        {options->output_separately, "-ff"},
        {options->by == BY_CALLER, "--by caller"},
        {engine->seccomp_filtered, "--seccomp-bpf"},
        {engine->kill_on_exit, "--kill-on-exit"},
        {engine->detach_at_exec, "-b"},
        {options->decode.fd_details, "-y"},
        {live->stacks, "-k"},
        {live->shows_addresses, "-i"},
        {!number_set_is_empty(&live->dumped_reads), "-e read="},
        {!number_set_is_empty(&live->dumped_writes), "-e write="},
    };
    for (size_t i = 0; i < COUNT_OF(candidates); i++)
        if (candidates[i].is_given)
            return candidates[i].name;
    return NULL;
}

static bool check_system(const struct options *options, struct error *error)
{
    if (options->pids.count)
        return fail(error, "--system watches every process, so it cannot be used with -p");
    const char *refused =
        options->engine.mode != ENGINE_AUTO ? "--engine" : option_that_traces(options);
    vec_for_each (view, &options->views)
        if (!(*view)->takes_system)
            refused = (*view)->name;
    return !refused || fail(error,
                            "--system stops and patches nothing, so it cannot be used with %s; "
                            "give a command or -p PID in its place",
                            refused);
}

static bool selects_calls(const struct options *options)
{
    return !syscall_set_is_empty(&options->syscalls) || selects_probes(options);
}

static bool check_call_options(const struct options *options, const char *selector,
                               struct error *error)
{
    const char *refused = call_filter_is_active(&options->filter) ? "-z, -Z, --slower or --where"
                                                                  : option_that_traces(options);
    return selects_calls(options) || !refused ||
           fail(error, "%s applies to calls, not to %s; select some with -e, -l or -g", refused,
                selector);
}

static bool check_kfuncs(const struct options *options, struct error *error)
{
    if (!options_have_view(options, &summary_view) && !options_have_view(options, &list_view) &&
        !options_have_view(options, &funccount_view))
        return fail(error, "--kfunc only counts calls, so it cannot be used with %s; use -c",
                    options->views.items[0]->name);
    return check_call_options(options, "--kfunc", error);
}

static bool check_events(const struct options *options, struct error *error)
{
    if (!options_have_view(options, &live_view) && !options_have_view(options, &summary_view) &&
        !options_have_view(options, &list_view) && !options_have_view(options, &record_view))
        return fail(error, "--event cannot be used with %s; it is shown live, or with -c",
                    options->views.items[0]->name);
    if (options->output_separately)
        return fail(error, "--event cannot be used with -ff");
    return check_call_options(options, "--event", error);
}

bool options_settle_kernel(struct options *options, struct error *error)
{
    bool has_events = !pattern_list_is_empty(&options->events);
    /* Even an engine with nothing to trace would add context switches of its own. */
    options->without_engine = options->has_kernel_selector && !selects_calls(options);
    vec_for_each (view, &options->views)
        options->without_engine &=
            *view == &live_view || *view == &summary_view || *view == &record_view;
    options->without_engine |= options->system;
    return (!options->system || check_system(options, error)) &&
           (!has_events || check_events(options, error)) &&
           (pattern_list_is_empty(&options->kfuncs) || check_kfuncs(options, error));
}
