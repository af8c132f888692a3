/* xtrace under the name strace: that tool's options, defaults and text. */
#include "cli/personalities/strace/strace.h"

#include "views/live/view.h"
#include "views/message.h"
#include "views/summary/view.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* A short program can afford these, and is then left without the agent's mappings. */
    EXTRA_STOPS = 448
};

static void set_defaults(struct options *options)
{
    options->engine.patience = EXTRA_STOPS;
    options->like_strace = options->decode.like_strace = options->engine.like_strace = true;
    options->has_selector = true;
    syscall_set_fill(&options->syscalls);
    options->format = FORMAT_TEXT;
    edit_live_settings(options)->strace_colors = getenv("STRACE_COLORS");
    edit_summary_settings(options)->system_time = true;
}

void strace_warn(const struct options *options, const char *format, ...)
{
    char text[2 * PATH_MAX];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(text, sizeof text, format, args);
    va_end(args);
    CLEANUP(buffer_deinit) struct buffer line = {0};
    add_message(&line, options, text);
    fputs(buffer_text(&line), stderr);
}

static int refuse_usage(const struct options *options, const struct error *error)
{
    if (*error->message)
        show_error(options, error);
    if (error->code == EINVAL)
        fprintf(stderr, "Try '%s -h' for more information.\n", options->own_name);
    return EXIT_FAILURE;
}

/* Those that lead where the trace on standard error goes. */
static unsigned descriptors_beside_trace(void)
{
    struct stat output, errors;
    bool is_shared = fstat(STDOUT_FILENO, &output) == 0 && fstat(STDERR_FILENO, &errors) == 0 &&
                     output.st_dev == errors.st_dev && output.st_ino == errors.st_ino;
    return 1U << STDERR_FILENO | (is_shared ? 1U << STDOUT_FILENO : 0);
}

static bool finish(struct options *options, struct error *error)
{
    if (!options->command && !options->pids.count && tip_show_at_exit())
        exit(EXIT_SUCCESS);
    options->engine.one_thread_only = !options->engine.follow_forks;
    if (!strace_check_options(options, error))
        return false;
    /* With the trace out of the way, the command is meant to seem to run alone. */
    if (options->outputs.count && options->command) {
        if (options->interruptible == INTERRUPT_UNSET)
            options->interruptible = INTERRUPT_NEVER;
        if (!options->quiet_chosen)
            options->quiet = QUIET_ATTACH | QUIET_PERSONALITY;
    }
    options->engine.announces_strays = !(options->quiet & QUIET_ATTACH);
    /* Under its filter, strace knows only of the calls that stop. */
    options->notes_every_syscall = options->engine.announces_endings =
        live_settings(options)->shows_numbers && !options->engine.seccomp_filtered;
    if (!options->outputs.count && options->command)
        edit_live_settings(options)->ordered_fds = descriptors_beside_trace();
    tip_show_at_exit();
    return true;
}

static bool decode_pids(struct options *options, const char *details, struct error *error)
{
    return option_apply(&(struct option_row){.same_as = "decode-pids"}, options, details, error);
}

static bool translate_pids(struct options *options, const char *value UNUSED, struct error *error)
{
    return decode_pids(options, "pidns", error);
}

static bool name_pids(struct options *options, const char *value UNUSED, struct error *error)
{
    return decode_pids(options, "comm", error);
}

/* They come first, and so hide the rows that take other values, or that mean something else. */
static const struct option_row rows[] = {
    {0, "color", "WHEN", .same_as = "color"},
    {0, "pidns-translation", .apply = translate_pids},
    {'Y', .apply = name_pids},
};
static OPTION_GROUP(own_options, "Targets", rows);

const struct personality strace_personality = {
    .name = "strace",
    .usage = "Usage: strace [OPTIONS] COMMAND [ARG...]\n"
             "       strace [OPTIONS] -p PID\n"
             "\n"
             "This is xtrace, standing in for strace. See xtrace(1).\n",
    .usage_lists_options = true,
    .groups =
        (const struct option_group *const[]){&own_options, &target_options, &qualifier_options,
                                             &live_options, &summary_options, &output_options,
                                             &tip_options, &program_options, NULL},
    .set_defaults = set_defaults,
    .finish = finish,
    .take_option = strace_take_option,
    .refuse_usage = refuse_usage,
    .is_named_by_path = true,
};
