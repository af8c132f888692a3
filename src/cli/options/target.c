/* The options that say what to trace, and for how long. */
#include "base/parse.h"
#include "cli/options/process_names.h"
#include "cli/personalities/personality.h"

#include <limits.h>

static void add_pid(struct options *options, pid_t pid)
{
    vec_for_each (known, &options->pids)
        if (*known == pid)
            return;
    vec_push(&options->pids, pid);
}

static bool take_name(struct options *options, const char *word, struct error *error)
{
    pid_list pids = {0};
    bool found = pids_from_word(options, word, &pids, error);
    vec_for_each (pid, &pids)
        add_pid(options, *pid);
    vec_deinit(&pids);
    return found;
}

static bool take_pid(void *context, const char *item, struct error *error)
{
    struct options *options = context;
    uint64_t pid;
    if (options->personality == &xtrace_personality && item[strspn(item, "0123456789")])
        return take_name(options, item, error);
    if (!parse_number(item, 1, INT_MAX, &pid, error))
        return fail(error, "invalid process id '%s'", item);
    add_pid(options, (pid_t)pid);
    return true;
}

bool option_attach(struct options *options, const char *value, struct error *error)
{
    /* A name or a path may have a space in it. */
    bool may_be_one = options->personality == &xtrace_personality && strchr(value, ' ') &&
                      value[strspn(value, "0123456789, \t\n")];
    return (may_be_one && take_name(options, value, error)) ||
           parse_list(value, ", \t\r\n", take_pid, options, error);
}

static bool set_follow(struct options *options, const char *value UNUSED,
                       struct error *error UNUSED)
{
    options->output_separately |= options->engine.follow_forks;
    options->engine.follow_forks = true;
    return true;
}

static bool set_environment(struct options *options, const char *value, struct error *error)
{
    if ((!*value || *value == '=') && !options->like_strace)
        return fail(error, "'%s' names no variable", value);
    vec_push(&options->environment, value);
    return true;
}

static bool set_user(struct options *options, const char *value, struct error *error UNUSED)
{
    options->user = value;
    return true;
}

static bool set_argv0(struct options *options, const char *value, struct error *error UNUSED)
{
    options->argv0 = value;
    return true;
}

static bool set_detach_on(struct options *options, const char *value, struct error *error)
{
    options->engine.detach_at_exec = true;
    return strcmp(value, "execve") == 0 || fail(error, "'%s' is not execve", value);
}

static bool set_daemon(struct options *options, const char *value, struct error *error)
{
    static const struct keyword modes[] = {{"grandchild", DAEMON_GRANDCHILD},
                                           {"pgroup", DAEMON_PGROUP},
                                           {"pgrp", DAEMON_PGROUP},
                                           {"session", DAEMON_SESSION},
                                           {0}};
    if (value)
        return parse_keyword(value, modes, &options->daemon, error);
    return ++options->daemon <= DAEMON_SESSION || fail(error, "-DDD is the most");
}

static bool set_interruptible(struct options *options, const char *value, struct error *error)
{
    static const struct keyword levels[] = {
        {"anywhere", INTERRUPT_ANYWHERE}, {"always", INTERRUPT_ANYWHERE},
        {"1", INTERRUPT_ANYWHERE},        {"waiting", INTERRUPT_WAITING},
        {"2", INTERRUPT_WAITING},         {"never", INTERRUPT_NEVER},
        {"3", INTERRUPT_NEVER},           {"never_tstp", INTERRUPT_NEVER_TSTP},
        {"4", INTERRUPT_NEVER_TSTP},      {0}};
    return parse_keyword(value, levels, &options->interruptible, error);
}

static bool set_syscall_limit(struct options *options, const char *value, struct error *error)
{
    return parse_number(value, 1, INT64_MAX, &options->syscall_limit, error);
}

static bool set_engine(struct options *options, const char *value, struct error *error)
{
    static const struct keyword modes[] = {
        {"auto", ENGINE_AUTO}, {"ptrace", ENGINE_PTRACE}, {"agent", ENGINE_AGENT}, {0}};
    return parse_keyword(value, modes, &options->engine.mode, error);
}

static const struct option_row rows[] = {
    {'p', "attach", "PID", "trace running processes", .apply = option_attach},
    {'f', "follow-forks", NULL, "trace child processes too; -ff: a file each", .apply = set_follow},
    {'F', NULL, NULL, "an old spelling of -f", .flag = OPTION_FLAG(has_old_follow)},
    {'E', "env", "VAR[=VALUE]", "set or remove a variable for the command",
     .apply = set_environment},
    {'u', "user", "USER", "run the command as USER, or as UID:GID", .apply = set_user},
    {0, "argv0", "NAME", "give the command this argv[0]", .apply = set_argv0},
    {'b', "detach-on", "execve", "let go of a process when it calls exec", .apply = set_detach_on},
    {'D', "daemonize", "[grandchild|pgroup|session]", "keep the command as the caller's child",
     .apply = set_daemon},
    {0, "daemonised", "[MODE]", .apply = set_daemon},
    {0, "daemonized", "[MODE]", .apply = set_daemon},
    {'I', "interruptible", "anywhere|waiting|never|never_tstp", "whether signals end the trace",
     .apply = set_interruptible},
    {0, "syscall-limit", "N", "detach after N syscalls", .apply = set_syscall_limit,
     .use = USE_FILTERS},
    {0, "kill-on-exit", NULL, "kill the targets when the trace ends",
     .flag = OPTION_FLAG(engine.kill_on_exit)},
    {0, "engine", "auto|ptrace|agent", "whether probes move into the process", .apply = set_engine},
    {0, "seccomp-bpf", NULL, "let a filter pass unselected syscalls",
     .flag = OPTION_FLAG(engine.seccomp_filtered)},
};

OPTION_GROUP(target_options, "Targets", rows);
