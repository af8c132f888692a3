#include "sources/ptrace/control/park.h"

#include "base/clock.h"
#include "host/procfs.h"
#include "sources/ptrace/handle_stop.h"
#include "sources/ptrace/resume.h"
#include "sources/ptrace/task.h"

#define PATIENCE (20 * NS_PER_MS)
#define PATIENCE_FOR_DISK (250 * NS_PER_MS)
#define PATIENCE_FOR_PROCESSOR (5 * NS_PER_SECOND)

void park_request(struct task *task)
{
    if (task->park_wanted || task->state == TASK_EXITING)
        return;
    task->park_wanted = true;
    interrupt_task(task);
}

void park_task(struct task *task)
{
    struct engine *engine = task->engine;
    TASK_INVARIANT(task, task->at_safe_point, "has stopped where it can be parked");
    task_set_state(task, TASK_PARKED);
    if (engine->on_park)
        engine->on_park(task, engine->park_context);
}

void unpark_task(struct task *task)
{
    if (task->space->retreating || task->engine->detaching)
        return;
    task->park_wanted = false;
    if (task->state == TASK_PARKED) {
        task_set_state(task, TASK_STOPPED);
        resume_task(task);
    }
}

bool park_is_awaited(const struct task *task)
{
    if (!task->park_wanted || task->state == TASK_PARKED || task->state == TASK_EXITING)
        return false;
    const struct task *child =
        task->vfork_child ? task_find(task->engine, task->vfork_child) : NULL;
    return !child || child->space != task->space || child->state != TASK_PARKED;
}

static bool any_awaited(struct engine *engine)
{
    map_for_each (entry, &engine->tasks)
        if (park_is_awaited(entry->value))
            return true;
    return false;
}

/* One that only lacks a processor will stop, and is worth a long wait. */
static uint64_t patience_left(struct engine *engine)
{
    map_for_each (entry, &engine->tasks) {
        struct task *task = entry->value;
        if (park_is_awaited(task) && procfs_state(task->thread.tid, NULL) != 'D')
            return PATIENCE_FOR_PROCESSOR;
    }
    return PATIENCE_FOR_DISK;
}

bool park_wait(struct engine *engine)
{
    uint64_t progress_at = clock_now();
    for (;;) {
        struct stop stop;
        for (size_t i = 0; i <= engine->tasks.count && stops_next(engine, &stop); i++) {
            struct task *task = task_find(engine, stop.tid);
            if (task && task->park_wanted)
                progress_at = stop.time;
            handle_stop(engine, &stop);
        }
        if (!any_awaited(engine))
            return true;
        uint64_t waited = excess(clock_now(), progress_at);
        if (waited > PATIENCE && waited > patience_left(engine)) {
            debug_log(DEBUG_DECISIONS, 0, "some thread will not stop, and is no longer waited for");
            return false;
        }
        map_for_each (entry, &engine->tasks)
            if (park_is_awaited(entry->value))
                stops_look_for(engine, (pid_t)entry->key);
        if (!stops_queued(&engine->stops) && !stops_spin(engine))
            stops_sleep(engine, clock_now() + PATIENCE, NULL, 0);
    }
}

static bool look_for_awaited(struct engine *engine, const pid_t *tids, size_t count)
{
    bool is_any_awaited = false;
    for (size_t i = 0; i < count; i++) {
        struct task *task = task_find(engine, tids[i]);
        if (task && park_is_awaited(task)) {
            is_any_awaited = true;
            stops_look_for(engine, tids[i]);
        }
    }
    return is_any_awaited;
}

void park_wait_for_some(struct engine *engine, const pid_t *tids, size_t count)
{
    enum {
        ROUNDS = 16
    };
    for (int round = 0; round < ROUNDS && stops_are_of_crowd(engine); round++) {
        if (!look_for_awaited(engine, tids, count))
            return;
        if (!stops_queued(&engine->stops) && !stops_yield(engine))
            break;
        for (struct stop stop; stops_queued(&engine->stops) && stops_next(engine, &stop);)
            handle_stop(engine, &stop);
    }
    park_wait(engine);
}
