/* xtrace under the name strace: that tool's options, defaults and text. */
#include "cli/personalities/personality.h"
#include "views/live/view.h"
#include "views/message.h"
#include "views/summary/view.h"

static void set_defaults(struct options *options)
{
    options->like_strace = options->decode.like_strace = true;
    options->has_selector = true;
    syscall_set_fill(&options->syscalls);
    options->format = FORMAT_TEXT;
    edit_summary_settings(options)->system_time = true;
}

static void warn_if(const struct options *options, bool applies, const char *option,
                    const char *problem)
{
    struct error warning;
    error_set(&warning, 0, "%s %s", option, problem);
    if (applies)
        show_error(options, &warning);
}

static void warn_of_idle_options(const struct options *options)
{
    const struct live_format *live = live_settings(options);
    bool counts = options_have_view(options, &summary_view);
    if (counts && !options_have_view(options, &live_view)) {
        const char *problem = "has no effect with -c/--summary-only";
        warn_if(options, live->shows_addresses, "-i/--instruction-pointer", problem);
        warn_if(options, live->stacks, "-k/--stack-trace", problem);
        warn_if(options, live->shows_numbers, "-n/--syscall-number", problem);
        warn_if(options, live->shows_gaps, "-r/--relative-timestamps", problem);
        warn_if(options, options->time_style != TIME_NONE, "-t/--absolute-timestamps", problem);
        warn_if(options, live->shows_durations, "-T/--syscall-times", problem);
        warn_if(options, options->decode.fd_details, "-y/--decode-fds", problem);
    } else if (!counts) {
        const char *problem = "has no effect without (-c/--summary-only or -C/--summary)";
        warn_if(options, summary_settings(options)->sort_by != COLUMN_TOTAL, "-S/--summary-sort-by",
                problem);
        warn_if(options, summary_settings(options)->columns[0] != COLUMN_NONE,
                "-U/--summary-columns", problem);
        warn_if(options, !summary_settings(options)->system_time, "-w/--summary-wall-clock",
                problem);
    }
    if (!options->outputs.count)
        warn_if(options, options->append, "-A/--output-append-mode",
                "has no effect without -o/--output");
}

static bool finish(struct options *options, struct error *error UNUSED)
{
    options->engine.one_thread_only = !options->engine.follow_forks;
    if (options->pids.count || options->engine.detach_at_exec) {
        warn_if(options, options->engine.seccomp_filtered, "--seccomp-bpf",
                "cannot be used with -p or -b, disabling");
        options->engine.seccomp_filtered = false;
    }
    warn_of_idle_options(options);
    /* With the trace out of the way, the command is meant to seem to run alone. */
    if (options->outputs.count && options->command) {
        if (options->interruptible == INTERRUPT_UNSET)
            options->interruptible = INTERRUPT_NEVER;
        if (!options->quiet_chosen)
            options->quiet = QUIET_ATTACH | QUIET_PERSONALITY;
    }
    return true;
}

const struct personality strace_personality = {
    .name = "strace",
    .usage = "Usage: strace [OPTIONS] COMMAND [ARG...]\n"
             "       strace [OPTIONS] -p PID\n"
             "\n"
             "This is xtrace, standing in for strace. See xtrace(1).\n",
    .usage_lists_options = true,
    .groups = (const struct option_group *const[]){&target_options, &qualifier_options,
                                                   &live_options, &summary_options, &output_options,
                                                   &program_options, NULL},
    .set_defaults = set_defaults,
    .finish = finish,
};
