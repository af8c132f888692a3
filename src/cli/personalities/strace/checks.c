/* The options that strace refuses together, or warns of, in its words. */
#include "base/debug_log.h"
#include "cli/front/command.h"
#include "cli/personalities/strace/strace.h"
#include "views/live/view.h"
#include "views/summary/view.h"

#include <limits.h>
#include <pwd.h>
#include <unistd.h>

#define SUMMARY "(-c/--summary-only or -C/--summary)"

enum {
    ROOM_FOR_PID = 12 /* that strace wants after the name of -ff's files */
};

static unsigned times_given(const struct options *options, char letter)
{
    const struct spellings *spellings = spelling_settings(options);
    return spellings->by_letter[(int)letter] + spellings->by_name[(int)letter];
}

static bool check_spellings(const struct options *options, struct error *error)
{
    static const char *const long_forms[] = {"D--daemonize",      "t--absolute-timestamps",
                                             "x--strings-in-hex", "y--decode-fds",
                                             "f--follow-forks",   "q-e quiet/--quiet"};
    const struct spellings *spellings = spelling_settings(options);
    for (size_t i = 0; i < COUNT_OF(long_forms); i++) {
        int letter = (unsigned char)*long_forms[i];
        if (spellings->by_letter[letter] && spellings->by_name[letter])
            return fail(error, "-%c and %s cannot be provided simultaneously", letter,
                        long_forms[i] + 1);
    }
    if (spellings->by_letter['f'] > 1 && spellings->has_separate_output)
        return fail(error, "-ff and --output-separately cannot be provided simultaneously");
    if (spellings->by_letter['D'] > DAEMON_SESSION)
        return fail_with_hint(error, "Too many -D's (%u), maximum supported -D count is %d",
                              spellings->by_letter['D'], DAEMON_SESSION);
    return true;
}

static bool check_user(const char *user, struct error *error)
{
    if (getuid() || geteuid())
        return fail(error, "You must be root to use the -u/--username option");
    unsigned uid, gid;
    if (strchr(user, ':'))
        return parse_ids(user, &uid, &gid) || fail(error, "Invalid UID:GID pair '%s'", user);
    return getpwnam(user) || fail(error, "Cannot find user '%s'", user);
}

static bool check_targets(const struct options *options, struct error *error)
{
    if (!options->command && !options->pids.count)
        return fail_with_hint(error, "must have PROG [ARGS] or -p PID");
    if (!options->command && (options->argv0 || options->daemon))
        return fail_with_hint(error, "PROG [ARGS] must be specified with %s",
                              options->argv0 ? "--argv0" : "-D/--daemonize");
    if (options->engine.kill_on_exit && options->pids.count)
        return fail(error, "--kill-on-exit and -p/--attach are mutually exclusive options");
    return true;
}

static void settle_filter(struct options *options)
{
    const char *obstacle =
        !options->engine.follow_forks    ? "cannot be used without -f/--follow-forks, disabling"
        : options->engine.detach_at_exec ? "is not enabled because it is not compatible with -b"
        : options->syscall_limit
            ? "is not enabled because it is not compatible with --syscall-limit"
        : options->pids.count ? "is not enabled for processes attached with -p"
                              : NULL;
    struct syscall_set passed = options->syscalls;
    syscall_set_invert(&passed);
    bool is_usable = false;
    if (obstacle)
        strace_warn(options, "--seccomp-bpf %s", obstacle);
    else if (syscall_set_is_empty(&passed))
        strace_warn(options, "Seccomp filter is requested but there are no syscalls to filter.  "
                             "See -e trace to filter syscalls.");
    else
        is_usable = true;
    options->engine.seccomp_filtered = is_usable;
    options->engine.kill_on_exit |= is_usable;
    if (is_usable && debug_subsystems)
        strace_warn(options, "seccomp filter enabled");
}

static bool check_summary(const struct options *options, struct error *error)
{
    if (options_have_view(options, &summary_view))
        return !options->output_separately ||
               fail_with_hint(error, SUMMARY " and -ff/--output-separately are mutually exclusive");
    if (times_given(options, 'w'))
        return fail_with_hint(error, "-w/--summary-wall-clock must be given with " SUMMARY);
    if (times_given(options, 'U'))
        return fail_with_hint(error, "-U/--summary-columns must be given with " SUMMARY);
    if (times_given(options, 'S'))
        strace_warn(options, "-S/--summary-sort-by has no effect without " SUMMARY);
    return true;
}

/* Some can be given a value that turns them off. */
static bool is_in_force(const struct options *options, char letter)
{
    if (letter == 't')
        return options->time_style != TIME_NONE;
    return letter == 'y' ? options->decode.fd_details : times_given(options, letter);
}

static void warn_of_lines_not_shown(const struct options *options)
{
    static const char *const of_lines[] = {"-i/--instruction-pointer", "-k/--stack-trace",
                                           "-n/--syscall-number",      "-N/--arg-names",
                                           "-r/--relative-timestamps", "-t/--absolute-timestamps",
                                           "-T/--syscall-times",       "-y/--decode-fds"};
    for (size_t i = 0; i < COUNT_OF(of_lines); i++)
        if (is_in_force(options, of_lines[i][1]))
            strace_warn(options, "%s has no effect with -c/--summary-only", of_lines[i]);
}

static bool check_output(const struct options *options, struct error *error)
{
    const char *path = options->outputs.count ? vec_last(&options->outputs).path : "";
    if (options->output_separately && !is_output_command(path) &&
        strlen(path) >= PATH_MAX - ROOM_FOR_PID)
        return fail_at_length(options, error, "%s: %s", path, strerror(ENAMETOOLONG));
    if (options->outputs.count)
        return !options->output_separately ||
               !is_output_command(vec_last(&options->outputs).path) ||
               fail_with_hint(
                   error, "piping the output and -ff/--output-separately are mutually exclusive");
    if (options->output_separately && !options->engine.follow_forks)
        strace_warn(options, "--output-separately has no effect without -o/--output");
    if (options->append)
        strace_warn(options, "-A/--output-append-mode has no effect without -o/--output");
    return true;
}

bool strace_check_options(struct options *options, struct error *error)
{
    if (times_given(options, 'c') && times_given(options, 'C'))
        return fail_with_hint(error, "-c/--summary-only and -C/--summary are mutually exclusive");
    if (!check_targets(options, error) || !check_spellings(options, error))
        return false;
    if (options->engine.seccomp_filtered)
        settle_filter(options);
    if (!check_summary(options, error))
        return false;
    if (times_given(options, 'c'))
        warn_of_lines_not_shown(options);
    if (!check_output(options, error))
        return false;
    if (times_given(options, 'z') + times_given(options, 'Z') > 1)
        strace_warn(options, "Only the last of -z/--successful-only/-Z/--failed-only options will "
                             "take effect. See status qualifier for more complex filters.");
    if (options->user && !check_user(options->user, error))
        return false;
    if (!options->command)
        options->user = NULL;
    return true;
}
