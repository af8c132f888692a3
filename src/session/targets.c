/* Takes hold of what a live session traces: the processes of -p, their children, and a command. */
#include "base/clock.h"
#include "host/procfs.h"
#include "session/descendants.h"
#include "session/handshake.h"
#include "session/runner.h"
#include "sources/perf/lifeline.h"

#include <errno.h>
#include <unistd.h>

static bool attach_process(struct source_context *context, pid_t pid, struct error *error)
{
    if (pid == context->scope->own[1])
        return fail(error, "cannot attach to %d: it is this xtrace; name another process", pid);
    if (context->engine && !engine_attach(context->engine, pid, error))
        return false;
    if (!context->engine && procfs_state(pid, NULL) == '?')
        return fail(error, "cannot watch %d: there is no such process", pid);
    vec_push(&context->scope->pids, pid);
    return true;
}

/* Scripts look for strace's words. Where it gives no reason, xtrace's follows. */
static void refuse_as_strace(struct source_context *context, pid_t pid, struct error *error)
{
    CLEANUP(buffer_deinit) struct buffer status = {0};
    if (!procfs_read(pid, "status", &status)) {
        error_set(error, 0, "attach: ptrace(PTRACE_SEIZE, %d): %s", pid, strerror(ESRCH));
        return;
    }
    sink_notice(context->events, "attach: ptrace(PTRACE_SEIZE, %d): %s", pid, strerror(EPERM));
    pid_t tracer = (pid_t)procfs_number(&status, "TracerPid", 10);
    if (tracer)
        error_set(error, 0, "Process %d is already being traced by pid %d", pid, tracer);
    else if (geteuid() && procfs_number(&status, "Uid", 10) != getuid())
        error_set(error, 0, "process %d may be owned by a different user", pid);
}

bool runner_take_targets(struct runner *runner, int link, struct error *error)
{
    const struct options *options = runner->stage.options;
    struct source_context *context = &runner->context;
    runner->stage.period_start = clock_now();

    vec_for_each (remark, &options->remarks)
        sink_notice(context->events, "%s", *remark);
    /* They are sought before any thread is held, and told of only if the trace goes ahead. */
    CLEANUP(buffer_deinit) struct buffer left_out = {0};
    if (options->mentions_children && options->pids.count && !options->attaches_children)
        describe_children(&left_out, context, &options->pids);

    /* One of several pids may be gone already, such as the pgrep that listed them. */
    for (size_t i = 0; i < options->pids.count; i++) {
        if (attach_process(context, options->pids.items[i], error))
            continue;
        if (options->like_strace)
            refuse_as_strace(context, options->pids.items[i], error);
        if (!runner->scope.pids.count && i + 1 == options->pids.count &&
            !(options->like_strace && options->command))
            return false;
        sink_notice(context->events, "%s", error->message);
    }
    if (left_out.length)
        sink_notice(context->events, "%s", buffer_text(&left_out));
    if (options->attaches_children && options->pids.count)
        attach_descendants(context);
    if (options->command && !handshake_greet_command(link, &runner->scope.command, error))
        return false;
    vec_for_each (act, &runner->stage.acts)
        (*act)->session.command = runner->scope.command;
    runner->scope.follows_forks = options->engine.follow_forks;
    if (context->engine)
        return !options->command || engine_adopt(context->engine, runner->scope.command, error);
    return !(options->command || options->pids.count) ||
           (runner->lifeline = lifeline_create(&runner->scope, error));
}
