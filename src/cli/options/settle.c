/* What follows from the options, once all are read. */
#include "base/intern.h"
#include "cli/personalities/personality.h"
#include "views/live/view.h"
#include "views/message.h"
#include "views/record/view.h"
#include "views/snoop/view.h"
#include "views/summary/view.h"
#include "views/timeline/view.h"
#include "watch/terminal.h"

#include <sys/utsname.h>
#include <unistd.h>

void options_init(struct options *options, const struct personality *personality)
{
    struct utsname machine;
    uname(&machine);
    *options = (struct options){
        .host = intern(machine.nodename),
        .personality = personality,
        .own_name = personality->name,
        .decode.string_limit = DEFAULT_STRING_LIMIT,
        .path_limit = DEFAULT_PATH_LIMIT,
    };
    if (personality->set_defaults)
        personality->set_defaults(options);
}

static bool check_targets(const struct options *options, struct error *error)
{
    const char *for_command = options->daemon                    ? "-D"
                              : options->user                    ? "-u"
                              : options->argv0                   ? "--argv0"
                              : options->engine.seccomp_filtered ? "--seccomp-bpf"
                              : options->engine.kill_on_exit     ? "--kill-on-exit"
                                                                 : NULL;
    if (options->core && (options->command || options->pids.count || options->system))
        return fail(error, "--core takes the place of a process; name its program with --exe");
    if (!options->command && !options->pids.count && !options->system && !options->core &&
        !options->views.items[0]->ignores_commands)
        return fail(error, "nothing to trace: give a command, or -p PID%s",
                    options->probes.is_default || pattern_list_is_empty(&options->probes.functions)
                        ? ""
                        : "; unlike perf's, -g takes the names of functions");
    if (options->conditions.count && (options->syscall_limit || options->injections.count))
        return fail(error,
                    "--where judges a call at its end, too late for --syscall-limit or --inject");
    if (for_command && !options->command)
        return fail(error, "%s needs a command to start", for_command);
    if (options->engine.kill_on_exit && options->pids.count)
        return fail(error, "--kill-on-exit cannot be used with -p");
    if (options->engine.seccomp_filtered && (options->pids.count || options->engine.detach_at_exec))
        return fail(error, "--seccomp-bpf cannot be used with -p or -b: its filter is installed at "
                           "the start, for good");
    return true;
}

static bool check_inputs_are_spared(const struct options *options, struct error *error)
{
    const char *command = options->command && !options->player ? options->command[0] : NULL;
    return options_spare_file(options, options->core, "core file", error) &&
           options_spare_file(options, options->core_program, "program", error) &&
           (!command || !strchr(command, '/') || options->like_strace ||
            options_spare_file(options, command, "program", error));
}

static bool select_by_default(struct options *options, struct error *error)
{
    syscall_set_fill(&options->syscalls);
    if (options->system || options_filter_only_syscalls(options) ||
        options_have_view(options, &record_view))
        return true;
    options->probes.is_default = true;
    return pattern_list_parse(&options->probes.imports, "*", PATTERN_PLAIN, error);
}

/* --snoop takes the place of the lines and of the table, and shows either itself. */
static void settle_snoop(struct options *options)
{
    if (!options_have_view(options, &snoop_view))
        return;
    struct snoop_settings *snoop = edit_snoop_settings(options);
    snoop->has_counts = options_have_view(options, &summary_view);
    snoop->has_lines = !snoop->has_counts || options_have_view(options, &live_view);
    vec_remove_value(&options->views, &summary_view);
    vec_remove_value(&options->views, &live_view);
}

static void choose_default_views(struct options *options)
{
    if (!pattern_list_is_empty(&options->kfuncs)) {
        options_add_view(options, &summary_view);
        return;
    }
    vec_for_each (output, &options->outputs)
        options_add_view(options, output->format == FORMAT_PERFETTO ? &timeline_view : &live_view);
}

/* What the chosen views say of the whole run. */
static bool take_defaults_of_views(struct options *options, struct error *error)
{
    bool shows_calls = false,
         has_end = options->command || options->duration || options->interval || options->player;
    vec_for_each (chosen, &options->views) {
        const struct view_type *view = *chosen;
        shows_calls |= view->shows_calls;
        options->engine.follow_forks |= view->follows_forks;
        if (view->follows_command && options->command && !options->player &&
            options->views.count == 1 && !options->engine.follow_forks)
            options->engine.follow_forks = options->ends_with_command = true;
        options->takes_screen |= view->shows_notices && !options->outputs.items[0].path &&
                                 terminal_is_screen(STDERR_FILENO);
        if (!has_end && view->default_duration)
            options->duration = view->default_duration;
        if (!options->interval)
            options->interval = view->default_interval;
    }
    options->attaches_children |=
        options->engine.follow_forks && options->personality == &xtrace_personality;
    options->decode.string_limit = (uint32_t)max_u64(options->decode.string_limit,
                                                     conditions_string_limit(&options->conditions));
    options->decode.dumps_buffers = !number_set_is_empty(&live_settings(options)->dumped_reads) ||
                                    !number_set_is_empty(&live_settings(options)->dumped_writes);
    return options->has_selector || !shows_calls || options->player ||
           select_by_default(options, error);
}

static bool let_views_check(const struct options *options, struct error *error)
{
    vec_for_each (showing, &options->showings)
        if (showing->view->check &&
            !showing->view->check(options, &options->outputs.items[showing->output], error))
            return false;
    return true;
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
    if (!options_settle_recording(options, error))
        return false;
    options_settle_formats(options);
    settle_snoop(options);
    if (!options->views.count)
        choose_default_views(options);
    /* The other personalities treat options that are of no use as their tools do. */
    bool checks_uses = options->personality == &xtrace_personality;
    return check_targets(options, error) && check_inputs_are_spared(options, error) &&
           options_settle_kernel(options, error) && options_settle_showings(options, error) &&
           (!checks_uses || options_check_uses(options, error)) &&
           take_defaults_of_views(options, error) && let_views_check(options, error);
}
