#include "sources/ptrace/handle_stop.h"

#include "base/clock.h"
#include "sources/ptrace/calls/calls.h"
#include "sources/ptrace/calls/hook_meter.h"
#include "sources/ptrace/calls/path_counts.h"
#include "sources/ptrace/control/retreat.h"
#include "sources/ptrace/lifecycle.h"
#include "sources/ptrace/resume.h"
#include "sources/ptrace/signals.h"
#include "sources/ptrace/standby/standby_calls.h"
#include "sources/ptrace/standby/standby_link.h"
#include "sources/ptrace/task.h"

static void log_stop(const struct stop *stop)
{
    static const char *const events[] = {
        [0] = "signal",
        [PTRACE_EVENT_FORK] = "fork",
        [PTRACE_EVENT_VFORK] = "vfork",
        [PTRACE_EVENT_CLONE] = "clone",
        [PTRACE_EVENT_EXEC] = "exec",
        [PTRACE_EVENT_EXIT] = "exit",
        [PTRACE_EVENT_SECCOMP] = "seccomp",
        [PTRACE_EVENT_STOP] = "interrupt or group",
    };
    if (!WIFSTOPPED(stop->status))
        debug_log(DEBUG_STOPS, stop->tid, "it has ended, with wait status %#x", stop->status);
    else
        debug_log(DEBUG_STOPS, stop->tid, "%s stop, with wait status %#x",
                  stop_is_syscall(stop) ? "syscall" : events[stop_event(stop)], stop->status);
}

static void begin_stop(struct task *task, const struct stop *stop)
{
    struct engine *engine = task->engine;
    log_stop(stop);
    bool is_ending = !WIFSTOPPED(stop->status) || stop_event(stop) == PTRACE_EVENT_EXIT;
    /* An exec kills the other threads whatever their state, and reports under the leader's id. */
    if (stop_event(stop) == PTRACE_EVENT_EXEC && task_is_in_hand(task))
        task_set_state(task, TASK_EXITING);
    TASK_INVARIANT(task, is_ending || !task_is_in_hand(task), "can come to a new stop");
    task->stop = *stop;
    task_set_state(task, is_ending ? TASK_EXITING : TASK_STOPPED);
    task->registers_fetched = task->registers_changed = false;
    task->at_safe_point = task->group_stopped = false;
    task->stop_overdue = false;
    task->vfork_child = 0;
    task->follows_own_stop = task->space->stopped_last == stop->tid;
    task->space->stopped_last = stop->tid;
    engine->stop_in_hand = task;
    if (task->space->lent_by == stop->tid)
        task->space->lent_by = 0;
    bool is_first = !task->seen && task->state == TASK_STOPPED;
    if (is_first) {
        task_learn_abi(task);
        task->thread.first_sp = task_sp(task);
        retreat_if_out_of_reach(task);
    }
    standby_calls_on_stop(task);
    if (is_first)
        forced_note_mask(task);

    engine->stop_taken_at = engine->tasks.count > 1 ? clock_now() : stop->time;
    bool had_filled_ring = rings_is_filling(task);
    rings_drain_before(task);
    crowding_on_stop(task, had_filled_ring);
    uint64_t unseen = excess(stop->work, max_u64(stop->work_before, task->work_at_resume));
    unseen = max_u64(unseen, hook_meter_delay_before_stop(task));
    unseen = max_u64(unseen, stop_delay_measure(task));
    /* On a busy machine that may overlap the call itself, and strace never shortens a sleep. */
    uint64_t cost = engine->stop_cost / 2 + (engine->config.like_strace ? 0 : unseen);
    calls_advance(task, stop->time,
                  crowding_less_owed(task, min_u64(cost, excess(stop->time, task->calls.now))));
    path_counts_on_stop(task);
}

static void dispatch(struct task *task)
{
    const struct stop *stop = &task->stop;
    switch (stop_event(stop)) {
    case 0:
        if (stop_is_syscall(stop))
            syscalls_on_stop(task);
        else
            signals_on_delivery_stop(task);
        break;
    case PTRACE_EVENT_SECCOMP:
        syscalls_on_stop(task);
        break;
    case PTRACE_EVENT_STOP:
        signals_on_event_stop(task);
        break;
    case PTRACE_EVENT_CLONE:
    case PTRACE_EVENT_FORK:
    case PTRACE_EVENT_VFORK:
        lifecycle_on_clone(task);
        break;
    case PTRACE_EVENT_EXEC:
        lifecycle_on_exec(task);
        break;
    default:
        lifecycle_on_exit_stop(task);
    }
}

/* Returns whether the task is about to stop again, and that stop must be handled next. */
static bool handle_one(struct engine *engine, const struct stop *stop)
{
    if (!WIFSTOPPED(stop->status))
        lifecycle_end_lost_threads(engine, stop);
    struct task *task = stop_event(stop) == PTRACE_EVENT_EXEC
                            ? lifecycle_exec_task(engine, stop->tid)
                            : task_find(engine, stop->tid);
    if (!task) {
        stops_keep_stray(&engine->stops, stop);
        return false;
    }
    bool goes_first = false;
    begin_stop(task, stop);
    if (!WIFSTOPPED(stop->status)) {
        lifecycle_end(task, THREAD_EXITED);
    } else {
        dispatch(task);
        standby_prepare(task);
        task->seen = true;
        task->goes_first &= task->restop && !task->group_stopped;
        if (lifecycle_should_release(task)) {
            lifecycle_release(task);
        } else {
            resume_task(task);
            goes_first = task->goes_first && task_is_resumed(task);
        }
    }
    engine->stop_in_hand = NULL;
    return goes_first;
}

void handle_stop(struct engine *engine, const struct stop *stop)
{
    struct stop next = *stop;
    while (handle_one(engine, &next) && stops_wait_for(engine, next.tid, &next))
        continue;
}
