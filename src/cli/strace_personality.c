/* xtrace under the name strace: that tool's options, defaults and text. */
#include "cli/message.h"
#include "cli/personality.h"

static void set_defaults(struct options *options)
{
    options->like_strace = true;
    options->has_selector = true;
    syscall_set_fill(&options->syscalls);
    options->format = FORMAT_TEXT;
    options->summary.system_time = true;
    options->summary.returned_only = true;
}

static bool finish(struct options *options, struct error *error UNUSED)
{
    options->engine.one_thread_only = !options->engine.follow_forks;
    if (options->engine.seccomp_filtered &&
        (options->pids.count || options->engine.detach_at_exec)) {
        show_error(
            options,
            &(struct error){.message = "--seccomp-bpf cannot be used with -p or -b, disabling"});
        options->engine.seccomp_filtered = false;
    }
    /* With the trace out of the way, the command is meant to seem to run alone. */
    if (options->output && options->command) {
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
                                                   &line_options, &summary_options, &output_options,
                                                   &program_options, NULL},
    .set_defaults = set_defaults,
    .finish = finish,
};
