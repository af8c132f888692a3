/*
 * Changing what is traced, as a detach and an attach would, but without letting go in between: so
 * no child, exec or exit is missed, and no permission is needed twice.
 */
#include "sources/ptrace/engine.h"

#include "base/clock.h"
#include "host/procfs.h"
#include "sources/ptrace/attach.h"
#include "sources/ptrace/calls/calls.h"
#include "sources/ptrace/calls/goroutines.h"
#include "sources/ptrace/control/park.h"
#include "sources/ptrace/control/retreat.h"
#include "sources/ptrace/task.h"
#include "sources/ptrace/tiering.h"

static bool is_held(const struct task *task)
{
    return task->state == TASK_PARKED || task->state == TASK_EXITING;
}

/* Asking again would hold the others for nothing. */
static bool any_cannot_park(struct engine *engine)
{
    map_for_each (entry, &engine->tasks) {
        const struct task *task = entry->value;
        if (task->awaiting_exec || task->stop_overdue)
            return true;
    }
    return false;
}

static bool park_all(struct engine *engine)
{
    engine->attaching = true;
    map_for_each (entry, &engine->tasks)
        park_request(entry->value);
    park_wait(engine);
    engine->attaching = false;
    bool all_held = true;
    map_for_each (entry, &engine->tasks) {
        struct task *task = entry->value;
        task->stop_overdue = task->park_wanted && !is_held(task);
        all_held &= is_held(task);
    }
    return all_held;
}

static void unpark_all(struct engine *engine)
{
    map_for_each (entry, &engine->tasks) {
        struct task *task = entry->value;
        /* It may be free to go now, which is decided at a stop. */
        task_restop_if(task, task->process->is_guest);
        unpark_task(task);
    }
}

static void disarm(struct space *space)
{
    retreat_undo(space);
    space->repeats.count = 0;
    vec_for_each (member, &space->tasks) {
        calls_advance(*member, clock_now(), ALL_OVERHEAD);
        calls_abandon(*member, 0, CALL_DETACHED);
        goroutines_end_all(*member, CALL_DETACHED);
        (*member)->calls.runs_goroutine = false;
    }
}

/* If its syscalls were not followed, any of this may have changed unseen. */
static void relearn(struct task *task)
{
    forced_note_mask(task);
    task->process->forced.known = false;
    seccomp_forget(&task->seccomp);
}

static void start_afresh(struct engine *engine, struct space *space, pid_list *processes)
{
    const struct task *traced = NULL;
    vec_for_each (member, &space->tasks) {
        if ((*member)->state != TASK_PARKED)
            continue;
        relearn(*member);
        syscall_announce_again(*member);
        traced = (*member)->process->is_guest ? traced : *member;
    }
    space->reach = traced ? reach_wanted(&engine->config) : REACH_NOTHING;
    space->needs_scan = true;
    if (traced) {
        space_invalidate_modules(space, traced);
        vec_push(processes, traced->thread.pid);
    }
}

static void take_selection(struct engine *engine, const struct engine_config *config)
{
    engine->config.syscalls = config->syscalls;
    engine->config.probes = config->probes;
    engine->config.merge_by_time = config->merge_by_time;
    engine->returns_need_captures = engine->calls_need_stacks = false;
    history_deinit(&engine->history);
    syscall_rules_reselect(&engine->rules, config->syscalls);
}

static void prepare_while_running(struct engine *engine, const struct engine_config *config)
{
    if (!engine->stop_cost && (config->syscalls || config->probes))
        engine->stop_cost = stops_measure_cost(engine);
    vec_for_each (space, &engine->spaces)
        if (config->probes && (*space)->named_by)
            attach_find_points(config->probes, (*space)->named_by->thread.tid);
}

bool engine_reselect(struct engine *engine, const struct engine_config *config)
{
    if (any_cannot_park(engine))
        return false;
    prepare_while_running(engine, config);
    if (!park_all(engine)) {
        unpark_all(engine);
        return false;
    }
    vec_for_each (space, &engine->spaces)
        disarm(*space);
    take_selection(engine, config);

    pid_list processes = {0};
    vec_for_each (space, &engine->spaces)
        start_afresh(engine, *space, &processes);
    /* While nothing was armed, children that share memory were let go. */
    vec_for_each (pid, &processes) {
        struct error error;
        if (!attach_gather(engine, *pid, &error))
            sink_notice(engine->config.sink, "%s", error.message);
    }
    vec_deinit(&processes);
    vec_for_each (space, &engine->spaces)
        tiering_arm_parked(*space);
    unpark_all(engine);
    return true;
}
