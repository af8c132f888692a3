#include "sources/ptrace/resume.h"

#include "base/clock.h"
#include "sources/ptrace/calls/calls.h"
#include "sources/ptrace/calls/goroutines.h"
#include "sources/ptrace/control/served_files.h"
#include "sources/ptrace/link/agent_slots.h"
#include "sources/ptrace/link/inquiries.h"
#include "sources/ptrace/sites/staging.h"
#include "sources/ptrace/standby/standby_calls.h"
#include "sources/ptrace/syscalls/dispatch.h"
#include "sources/ptrace/syscalls/finisher.h"
#include "sources/ptrace/syscalls/handler_frames.h"
#include "sources/ptrace/syscalls/restarts.h"
#include "sources/ptrace/syscalls/syscall_sites.h"
#include "sources/ptrace/syscalls/timeouts.h"
#include "sources/ptrace/task.h"
#include "sources/ptrace/tiering.h"

static bool needs_syscall_stops(const struct task *task)
{
    const struct engine_config *config = &task->engine->config;
    const struct space *space = task->space;
    if (task->syscall.phase == SYSCALL_INSIDE || task->syscall.take_stop || space->checks_for_leaks)
        return true;
    if (task->slot && (task->slot->dispatching || syscall_sites_let_run_free(task)))
        return false;
    /* Sites depend on every thread's mappings and signal masks, selected or not. */
    if (space->sites || (config->probes && space->reach != REACH_NOTHING))
        return true;
    /* Syscalls that would make sites unsafe must be seen before there are any. */
    return config->syscalls && (task->reported || space->reach != REACH_NOTHING) &&
           (task->awaiting_exec || !config->seccomp_filtered);
}

static void restart(struct task *task)
{
    pid_t tid = task->thread.tid;
    restart_on_resume(task);
    bool with_stops = needs_syscall_stops(task);
    handler_frames_on_resume(task);
    bool is_undispatched = standby_calls_on_resume(task);
    dispatch_bypass(task, !is_undispatched && (task->slot ? with_stops : task->syscall.take_stop));
    agent_sync_open_calls(task);
    path_counts_on_resume(task);
    inquiries_on_resume(task);
    task_flush_registers(task);
    standby_calls_commit(task);
    finisher_commit(task);

    /* A group stop takes the place of any other; and a pending trap must be let through first. */
    bool lets_signal_through = task->restop == RESTOP_AFTER_SIGNAL;
    if (!task->group_stopped && !lets_signal_through &&
        (task->restop || task->restop_requested || task->park_wanted))
        ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
    task->restop = lets_signal_through ? RESTOP_AT_ONCE : RESTOP_NONE;

    enum __ptrace_request request = task->group_stopped ? PTRACE_LISTEN
                                    : with_stops        ? PTRACE_SYSCALL
                                                        : PTRACE_CONT;
    int signal = task->signal_to_send;
    task->signal_to_send = 0;
    task->holds_signal = false;
    task->runs_free = !with_stops;
    task->has_run_unwatched |= task->runs_free && !task->slot;
    task->sleep.call.in_syscall = false;
    task_set_state(task, task->group_stopped ? TASK_LISTENING
                         : task->vfork_child ? TASK_IN_VFORK
                                             : TASK_RUNNING);
    struct engine *engine = task->engine;
    stop_delay_note_resume(task);
    uint64_t now = task->resumed_at = clock_now();
    if (task == engine->stop_in_hand)
        engine->stops.work += now - engine->stop_taken_at;
    task->work_at_resume = engine->stops.work;
    calls_advance(task, now, crowding_on_resume(task, now));
    goroutines_note_resume(task);
    task->calls.owed = task->engine->stop_cost / 2;
    ptrace(request, tid, NULL, (void *)(uintptr_t)signal);
}

void resume_task(struct task *task)
{
    if (served_files_hold(task))
        return;
    if (task->state == TASK_STOPPED && task->at_safe_point && !task->park_wanted)
        tiering_prepare(task);
    staging_commit(task);
    if (task->state != TASK_STOPPED)
        return;
    if (task->delayed_until && !task->park_wanted) {
        task_set_state(task, TASK_DELAYED);
        return;
    }
    task->delayed_until = 0;
    restart(task);
}

static void end_delay(struct task *task)
{
    /* The delay stands for the syscall's own time. */
    calls_advance(task, clock_now(), 0);
    task_set_state(task, TASK_STOPPED);
    task->delayed_until = 0;
    resume_task(task);
}

uint64_t resume_delayed_tasks(struct engine *engine, uint64_t now)
{
    uint64_t next = TIME_NEVER;
    for (size_t i = engine->delayed.count; i-- > 0;) {
        struct task *task = engine->delayed.items[i];
        if (task->delayed_until <= now)
            end_delay(task);
        else
            next = min_u64(next, task->delayed_until);
    }
    return next;
}

void interrupt_task(struct task *task)
{
    if (task->state == TASK_DELAYED) {
        end_delay(task);
    } else if (task_is_resumed(task)) {
        if (task->runs_free && task->state != TASK_LISTENING) {
            if (!task->slot)
                timeout_note_sleeper(task);
            rewind_note_sleep(task);
        }
        ptrace(PTRACE_INTERRUPT, task->thread.tid, NULL, NULL);
    }
}
