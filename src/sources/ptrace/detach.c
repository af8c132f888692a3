#include "sources/ptrace/engine.h"

#include "base/clock.h"
#include "sources/ptrace/borrow.h"
#include "sources/ptrace/calls/calls.h"
#include "sources/ptrace/control/park.h"
#include "sources/ptrace/control/retreat.h"
#include "sources/ptrace/handle_stop.h"
#include "sources/ptrace/lifecycle.h"
#include "sources/ptrace/task.h"

typedef VEC(struct task *) task_list;

static task_list all_tasks(struct engine *engine)
{
    task_list tasks = {0};
    map_for_each (entry, &engine->tasks)
        vec_push(&tasks, entry->value);
    vec_sort(&tasks, task_compare_tids);
    return tasks;
}

/* A filtered command needs its tracer to the end, but the trace can still end. */
static void fall_silent(struct engine *engine)
{
    task_list tasks = all_tasks(engine);
    vec_for_each (task, &tasks) {
        calls_abandon(*task, 0, CALL_DETACHED);
        task_emit(*task, &(struct event){
                             .type = EVENT_THREAD_END,
                             .time = clock_now(),
                             .end = {.fate = THREAD_DETACHED},
                         });
        (*task)->reported = false;
    }
    vec_deinit(&tasks);
}

static void kill_everyone(struct engine *engine)
{
    map_for_each (entry, &engine->tasks)
        kill(((struct task *)entry->value)->thread.pid, SIGKILL);
    while (engine_run(engine, TIME_NEVER, NULL, 0) != ENGINE_FINISHED)
        continue;
}

/* Returns whether there were any. They are no longer spared the next time. */
static bool release_all_but_vfork_parents(struct engine *engine)
{
    task_list tasks = all_tasks(engine);
    vec_for_each (entry, &tasks) {
        struct task *task = *entry;
        if (task->vfork_child && task->state == TASK_IN_VFORK) {
            task->vfork_child = 0;
            continue;
        }
        calls_advance(task, clock_now(), task->state == TASK_PARKED ? ALL_OVERHEAD : 0);
        lifecycle_release(task);
    }
    vec_deinit(&tasks);
    return engine->tasks.count;
}

void engine_detach(struct engine *engine)
{
    if (engine->config.kill_on_exit) {
        kill_everyone(engine);
        return;
    }
    if (engine->config.seccomp_filtered) {
        rings_drain_all(engine);
        fall_silent(engine);
        return;
    }

    engine->detaching = true;
    map_for_each (entry, &engine->tasks)
        park_request(entry->value);
    park_wait(engine);
    vec_for_each (space, &engine->spaces) {
        (*space)->is_frozen = false; /* it may have been thawed unnoticed */
        code_copies_repair_all((*space)->tasks.items[0]);
        retreat_undo(*space);
        (*space)->reach = REACH_NOTHING;
    }
    /* With their children let go, these will soon stop. Any others go when the engine exits. */
    if (release_all_but_vfork_parents(engine)) {
        park_wait(engine);
        release_all_but_vfork_parents(engine);
    }
    engine->detaching = false;
}

bool engine_give_back(struct engine *engine)
{
    map_for_each (entry, &engine->tasks)
        park_request(entry->value);
    uint64_t now = clock_now();
    for (struct stop stop; stops_next(engine, &stop);)
        handle_stop(engine, &stop);
    stops_expire_strays(engine, now);
    task_list tasks = all_tasks(engine);
    vec_for_each (task, &tasks)
        if ((*task)->state == TASK_PARKED)
            lifecycle_release(*task);
    vec_deinit(&tasks);
    return !engine->tasks.count && !engine->stops.strays.count;
}
