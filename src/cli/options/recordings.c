/* What --record and --replay make of the other options. */
#include "cli/options/parser.h"
#include "sources/recording/player.h"
#include "views/diff/comparison.h"
#include "views/io/view.h"
#include "views/record/view.h"
#include "views/summary/view.h"

#include <time.h>

static const char *option_of_live_trace(const struct options *options)
{
    const struct engine_config *engine = &options->engine;
    const struct {
        bool is_given;
        const char *name;
    } candidates[] = {
        {options->command || options->pids.count, "a command or -p"},
        {options->core, "--core"},
        {options->system, "--system"},
        {record_settings(options)->path, "--record"},
        {options->injections.count, "-e inject= or -e fault="},
        {options->syscall_limit, "--syscall-limit"},
        {options->environment.count || options->user || options->argv0, "-E, -u or --argv0"},
        {options->daemon, "-D"},
        {engine->mode != ENGINE_AUTO, "--engine"},
        {engine->detach_at_exec, "-b"},
        {engine->kill_on_exit, "--kill-on-exit"},
        {engine->seccomp_filtered, "--seccomp-bpf"},
        {record_settings(options)->replayed && record_settings(options)->compared[0], "another"},
    };
    for (size_t i = 0; i < COUNT_OF(candidates); i++)
        if (candidates[i].is_given)
            return candidates[i].name;
    return NULL;
}

/* Times of day are those of the recorded machine, unless the user names a zone. */
static void take_time_zone(const struct recorded_run *run)
{
    unsigned seconds = (unsigned)llabs(run->utc_offset) % (24 * 3600);
    AUTO_FREE char *zone = xasprintf("<REC>%c%u:%02u:%02u", run->utc_offset > 0 ? '-' : '+',
                                     seconds / 3600, seconds / 60 % 60, seconds % 60);
    setenv("TZ", zone, false);
    tzset();
}

/* With no selector of its own, a replay selects all that the recording did. */
static bool take_selection(struct options *options, const struct recorded_run *run,
                           struct error *error)
{
    edit_record_settings(options)->narrows_probes = options->has_selector;
    if (options->has_selector)
        return true;
    options->has_selector = run->has_selector;
    options->has_kernel_selector = run->has_kernel_selector;
    options->syscalls = recorded_syscalls(run, SYSCALL_SELECTED);
    /* These are about syscalls alone, as in a live trace. */
    if (!run->needs.calls.selected_probes ||
        (!run->has_selector && options_filter_only_syscalls(options)))
        return true;
    options->probes.is_default = !run->has_selector;
    return pattern_list_parse(&options->probes.imports, "*", PATTERN_PLAIN, error);
}

static bool take_run(struct options *options, struct error *error)
{
    const struct recorded_run *run = player_run(options->player);
    const char *refused = option_of_live_trace(options);
    if (refused)
        return fail(error, "a recording takes the place of a process, so it cannot be used with %s",
                    refused);
    traced_machine_replace(&run->machine);
    take_time_zone(run);
    options->ends_with_command = run->ends_with_command;
    options->host = run->host;
    options->attached_command = run->attached_command;
    options->system = run->is_machine;
    if (options->views.count && view_to_run(options, options->views.items[0])->run_alone)
        return fail(error, "%s cannot be used with this recording", options->views.items[0]->name);
    edit_record_settings(options)->inherits_forks =
        run->follows_forks && !options->engine.follow_forks;
    options->engine.follow_forks |= run->follows_forks;
    if (!options->duration)
        options->duration = run->duration;
    vec_for_each (pid, &run->pids)
        vec_push(&options->pids, *pid);
    vec_for_each (word, &run->command)
        vec_push(&options->replayed_command, *word);
    vec_push(&options->replayed_command, NULL);
    options->command = run->command.count ? (char **)options->replayed_command.items : NULL;
    options->program = run->command.count ? run->command.items[0] : NULL;
    return take_selection(options, run, error);
}

static bool compares_paths(const struct view_type *view)
{
    return strcmp(view->name, "--tree") == 0 ||
           strncmp(view->name, "--profile", strlen("--profile")) == 0;
}

static bool choose_compared_views(struct options *options, struct error *error)
{
    if (options->interval)
        return fail(error,
                    "--diff compares whole runs; choose a part of each with --since and --until");
    if (!options->views.count)
        options_add_view(options, &behaviour_view);
    vec_for_each (view, &options->views) {
        if (*view == &summary_view || *view == &io_view)
            *view = *view == &io_view ? &compared_io_view : &compared_calls_view;
        else if (*view != &behaviour_view && !compares_paths(*view))
            return fail(error,
                        "--diff goes alone, or with -c, --tree, --profile or --io; not with %s",
                        (*view)->name);
    }
    options_settle_formats(options);
    vec_for_each (output, &options->outputs)
        if (!(FORMAT_BIT(output->format) & (TEXT_AND_JSON | FORMAT_BIT(FORMAT_SVG))))
            return fail(error, "--diff can be written as text, json or svg");
    return true;
}

static bool shows_calls(const struct options *options)
{
    vec_for_each (view, &options->views)
        if ((*view)->shows_calls)
            return true;
    return false;
}

bool options_settle_recording(struct options *options, struct error *error)
{
    const struct record_settings *settings = record_settings(options);
    if (!settings->path && (settings->last || settings->keeps_environment))
        return fail(error, "%s needs --record", settings->last ? "--last" : "--keep-environment");
    if (!options->player && (settings->since.kind || settings->until.kind))
        return fail(error, "--since and --until need --replay");
    const char *recording = options->player ? player_path(options->player) : settings->path;
    if (!options_spare_file(options, recording, "recording", error))
        return false;
    if (options->player)
        return take_run(options, error) &&
               (!settings->compared[0] || choose_compared_views(options, error));
    if (has_trigger(settings) && options->views.count &&
        view_to_run(options, options->views.items[0])->run_alone)
        return fail(error, "%s traces nothing that --trigger could end",
                    options->views.items[0]->name);
    if (!settings->path)
        return true;
    if (options->core)
        return fail(error, "--record needs a process, and cannot be used with --core");
    if (options->views.count && view_to_run(options, options->views.items[0])->run_alone)
        return fail(error, "%s traces nothing that --record could save",
                    options->views.items[0]->name);
    /* With -o or --format, the lines are wanted. */
    bool is_alone = !options->views.count && !options->outputs.count && !options->format &&
                    pattern_list_is_empty(&options->kfuncs);
    if (is_alone || (options->has_selector && options->views.count && !shows_calls(options)))
        options_add_view(options, &record_view);
    options->engine.follow_forks |= is_alone && !options->has_selector;
    return true;
}
