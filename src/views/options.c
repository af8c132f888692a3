#include "views/options.h"

#include "cli/personalities/personality.h"
#include "views/message.h"
#include "views/view.h"

enum {
    DEFAULT_RESULT_COLUMN = 40,
    DEFAULT_FRAME_LIMIT = 256,
};

const struct keyword format_names[] = {
    {"text", FORMAT_TEXT},         {"json", FORMAT_JSON},
    {"folded", FORMAT_FOLDED},     {"svg", FORMAT_SVG},
    {"perfetto", FORMAT_PERFETTO}, {"callgrind", FORMAT_CALLGRIND},
    {"pprof", FORMAT_PPROF},       {0}};

void options_init(struct options *options, const struct personality *personality)
{
    *options = (struct options){
        .personality = personality,
        .decode.string_limit = DEFAULT_STRING_LIMIT,
        .live = {.result_column = DEFAULT_RESULT_COLUMN, .frame_limit = DEFAULT_FRAME_LIMIT},
        .table.sort_by = COLUMN_TOTAL,
    };
    if (personality->set_defaults)
        personality->set_defaults(options);
}

void options_deinit(struct options *options)
{
    vec_deinit(&options->given);
    vec_deinit(&options->pids);
    vec_deinit(&options->environment);
    vec_deinit(&options->paths);
    vec_deinit(&options->capacities);
    vec_deinit(&options->views);
    probe_selection_deinit(&options->probes);
    pattern_list_deinit(&options->events);
    pattern_list_deinit(&options->kfuncs);
    pattern_list_deinit(&options->shape.callees);
    prototype_library_deinit(&options->prototypes);
    injections_deinit(&options->injections);
    number_set_deinit(&options->trace_fds);
    number_set_deinit(&options->live.dumped_reads);
    number_set_deinit(&options->live.dumped_writes);
}

bool options_have_view(const struct options *options, const struct view_type *view)
{
    vec_for_each (chosen, &options->views)
        if (*chosen == view)
            return true;
    return false;
}

void options_add_view(struct options *options, const struct view_type *view)
{
    if (!options_have_view(options, view))
        vec_push(&options->views, view);
}

static enum output_format format_of_file(const char *path)
{
    static const struct keyword endings[] = {
        {".jsonl", FORMAT_JSON},       {".folded", FORMAT_FOLDED}, {".svg", FORMAT_SVG},
        {".pftrace", FORMAT_PERFETTO}, {".pb.gz", FORMAT_PPROF},   {0}};
    for (const char *dot = strchr(path, '.'); dot; dot = strchr(dot + 1, '.')) {
        const struct keyword *ending = keyword_find(endings, dot);
        if (ending)
            return ending->value;
    }
    return FORMAT_TEXT;
}

static bool settle_output(struct options *options, struct error *error)
{
    bool to_file = options->output && !is_output_command(options->output);
    if (options->format == FORMAT_UNSET)
        options->format = to_file ? format_of_file(options->output) : FORMAT_TEXT;
    if (options->output_separately && options->output && !to_file)
        return fail(error, "-ff needs a file name after -o, not a command");
    options->output_separately &= to_file;
    return true;
}

static bool check_targets(const struct options *options, struct error *error)
{
    const char *for_command = options->daemon                    ? "-D"
                              : options->user                    ? "-u"
                              : options->argv0                   ? "--argv0"
                              : options->engine.seccomp_filtered ? "--seccomp-bpf"
                              : options->engine.kill_on_exit     ? "--kill-on-exit"
                                                                 : NULL;
    if (!options->command && !options->pids.count && !options->system &&
        !options->views.items[0]->ignores_commands)
        return fail(error, "nothing to trace: give a command, or -p PID");
    if (for_command && !options->command)
        return fail(error, "%s needs a command to start", for_command);
    if (options->engine.kill_on_exit && options->pids.count)
        return fail(error, "--kill-on-exit cannot be used with -p");
    if (options->engine.seccomp_filtered && (options->pids.count || options->engine.detach_at_exec))
        return fail(error, "--seccomp-bpf cannot be used with -p or -b: its filter is installed at "
                           "the start, for good");
    return true;
}

static bool check_view(const struct options *options, const struct view_type *view,
                       struct error *error)
{
    const struct view_type *first = options->views.items[0];
    if (view != first && !(view == &summary_view && first == &live_view) &&
        !(view == &live_view && first == &summary_view))
        return fail(error, "%s cannot be used with %s", first->name, view->name);
    if (options->output_separately && view != &live_view)
        return fail(error, "-ff cannot be used with %s", view->name);
    const struct keyword *format = format_names;
    while (format->value != options->format)
        format++;
    if (!(view->formats & FORMAT_BIT(options->format)))
        return fail(error, "%s cannot be written as %s", view->name, format->word);
    return true;
}

static bool select_by_default(struct options *options, struct error *error)
{
    syscall_set_fill(&options->syscalls);
    /* These are about syscalls alone. */
    if (options->system || options->paths.count || options->filters_fds ||
        options->filter.dropped_statuses)
        return true;
    options->probes.is_default = true;
    return pattern_list_parse(&options->probes.imports, "*", PATTERN_PLAIN, error);
}

static bool settle_views(struct options *options, struct error *error)
{
    bool shows_calls = false, reports_periods = false;
    for (size_t i = 0, chosen = options->views.count; i < chosen; i++) {
        const struct view_type *view = options->views.items[i];
        if (!check_view(options, view, error) ||
            (view->configure && !view->configure(options, error)))
            return false;
        shows_calls |= view->shows_calls;
        reports_periods |= view->reports_periods;
    }
    if (!options->shows_paths && (options->shape.depth || options->shape.by_callers ||
                                  options->threshold_chosen || options->path_limit))
        return fail(error, "--depth, --threshold, --callers and --max-paths need a report of "
                           "paths, such as --tree");
    if (options->sample_rate && !options->samples)
        return fail(error, "--rate needs a report that samples: --explain, or --profile of time");
    if (options->capacities.count && !options->takes_capacities)
        return fail(error, "--capacity needs a report of devices, such as --io");
    if (options->interval && !reports_periods)
        return fail(error, "--interval needs a report to repeat, such as -c");
    if (options->views.count == 1 && options->views.items[0] == &live_view &&
        (options->top || options->by || options->histogram))
        return fail(error, "--top, --by and --histogram need a report, such as -c");
    return options->has_selector || !shows_calls || select_by_default(options, error);
}

/* The views that come with any trace. */
static void add_standing_views(struct options *options)
{
    if (options->views.items[0]->shows_notices)
        return;
    options_add_view(options, &messages_view);
    /* Lines tell of a death themselves. */
    if (options->personality == &xtrace_personality && !options_have_view(options, &live_view))
        options_add_view(options, &crash_view);
    options_add_kernel_sources(options);
    options_add_view(options, &stack_on_request_view);
}

/* Unlike a second -f, -F never makes -ff. */
static void settle_old_follow(struct options *options)
{
    struct error warning;
    error_set(&warning, 0, "%s",
              options->engine.follow_forks
                  ? "deprecated option -F ignored"
                  : "option -F is deprecated, please use -f/--follow-forks instead");
    show_error(options, &warning);
    options->engine.follow_forks = true;
}

bool options_complete(struct options *options, struct error *error)
{
    if (options->has_old_follow)
        settle_old_follow(options);
    if (options->personality->finish && !options->personality->finish(options, error))
        return false;
    if (!settle_output(options, error))
        return false;
    options_settle_snoop(options);
    if (!options->views.count && !pattern_list_is_empty(&options->kfuncs))
        options_add_view(options, &summary_view);
    if (!options->views.count)
        options_add_view(options, options->format == FORMAT_PERFETTO ? &timeline_view : &live_view);
    if (!check_targets(options, error) || !options_settle_kernel(options, error) ||
        !settle_views(options, error))
        return false;
    /* The other personalities treat such options as their tools do. */
    if (options->personality == &xtrace_personality && !options_check_uses(options, error))
        return false;
    add_standing_views(options);
    return true;
}
