#include "sources/ptrace/syscalls/give_way.h"

#include "base/clock.h"
#include "host/procfs.h"
#include "sources/ptrace/calls/calls.h"
#include "sources/ptrace/control/park.h"
#include "sources/ptrace/control/retreat.h"
#include "sources/ptrace/handle_stop.h"
#include "sources/ptrace/lifecycle.h"
#include "sources/ptrace/task.h"
#include "symbols/address_space.h"
#include "symbols/elf/dynamic.h"

/* The other threads wait for the call, so that none of theirs is missed. It may need them, though.
 */
#define PATIENCE (250 * NS_PER_MS)

enum {
    /* A program that keeps needing xtrace out of its way is better off without it. */
    MOST_CLEARINGS = 32
};

static void hold(struct task *task)
{
    task_log(task, DEBUG_DECISIONS, "xtrace is to get out of the way of its syscall");
    task->engine->way_wanted = true;
    park_request(task);
}

void give_way_for_call(struct task *task, const char *if_too_often)
{
    if (task->way.clear_memory)
        return;
    if (++task->space->clearings > MOST_CLEARINGS) {
        retreat_begin(task, REACH_NOTHING, if_too_often);
        return;
    }
    task->way.clear_memory = true;
    hold(task);
}

void give_way_in_memory(struct task *task)
{
    give_way_for_call(task, "it is taking over memory that xtrace had mapped");
}

static void release(struct task *task, struct task *traced, const char *reason)
{
    /* Such a command cannot run without xtrace. */
    if (task->engine->config.seccomp_filtered)
        return;
    if (traced->reported)
        task_notice(traced, "it is not traced from here on: %s", reason);
    task->way.release = traced->thread.tid;
    hold(task);
}

void give_way_to_tracer(struct task *task, struct task *traced, const char *tracer)
{
    AUTO_FREE char *reason = xasprintf("%s needs to trace it", tracer);
    release(task, traced, reason);
}

void give_way_to_fatal_fault(struct task *task)
{
    CLEANUP(buffer_deinit) struct buffer status = {0};
    if (procfs_read(task->thread.tid, "status", &status) &&
        procfs_innermost_id(&status, "NStgid") == 1)
        release(task, task, "it has crashed, and as process 1 it cannot die of that while traced");
}

static bool has_leak_sanitizer(struct object_file *program)
{
    static struct map without; /* a build runs its compiler thousands of times */
    if (map_get(&without, (uintptr_t)program))
        return false;
    for (size_t i = 1, count = dynamic_symbol_count(program); i < count; i++) {
        const char *name = dynamic_symbol(program, i, &(GElf_Sym){0});
        if (strncmp(name, "__lsan_", strlen("__lsan_")) == 0 || strcmp(name, "__asan_init") == 0)
            return true;
    }
    map_put(&without, (uintptr_t)program, program);
    return false;
}

void give_way_on_exec(struct task *task)
{
    const struct engine_config *config = &task->engine->config;
    if (config->syscalls || config->probes || task->leave_now)
        return;
    size_t count;
    const struct module *modules = address_space_modules(task->thread.space, &count);
    for (size_t i = 0; i < count; i++)
        task->space->checks_for_leaks |= modules[i].is_main && has_leak_sanitizer(modules[i].file);
    /* The libraries are still to come. */
    address_space_expire(task->thread.space);
}

/* Returns the task, if it is still there. Everything is out of its memory then. */
static struct task *clear_space_of(struct engine *engine, pid_t tid)
{
    struct task *task = task_find(engine, tid);
    if (!task)
        return NULL;
    task->space->retreating = true;
    vec_for_each (member, &task->space->tasks)
        park_request(*member);
    park_wait(engine);
    task = task_find(engine, tid);
    /* If the task has gone, its space is an ordinary one in retreat. */
    engine->retreat_wanted |= !task;
    if (task) {
        code_copies_repair_all(task);
        retreat_undo(task->space);
    }
    return task;
}

static void keep_clear_during_call(struct task *task)
{
    struct space *space = task->space;
    if (!space->clear_for)
        space->reach_after_clearing = space->reach;
    space->clear_for = task->thread.tid;
    space->reach = REACH_NOTHING;
}

void give_way_after_call(struct task *task)
{
    struct space *space = task->space;
    if (space->clear_for != task->thread.tid || task->engine->detaching)
        return;
    space->clear_for = 0;
    space->reach = space->reach_after_clearing;
    space->needs_scan = true;
    space_invalidate_modules(space, task);
}

static void await_call(struct engine *engine, pid_t tid)
{
    uint64_t deadline = clock_now() + PATIENCE;
    for (struct task *task; (task = task_find(engine, tid)) && task->space->clear_for == tid &&
                            !task->park_wanted && clock_now() < deadline;) {
        struct stop stop;
        if (stops_next(engine, &stop))
            handle_stop(engine, &stop);
        else if (!stops_spin(engine))
            stops_sleep(engine, deadline, NULL, 0);
    }
    struct task *task = task_find(engine, tid);
    if (task && task->space->clear_for && task->space->tasks.count > 1 && engine->config.probes)
        task_notice(task, "its calls are missed during a slow syscall for which xtrace made way");
}

static void clear_memory(struct engine *engine, pid_t tid)
{
    struct task *task = clear_space_of(engine, tid);
    if (!task)
        return;
    keep_clear_during_call(task);
    task->syscall.take_stop = true;
    unpark_task(task);
    await_call(engine, tid);
}

static struct task *parked_thread_of(struct engine *engine, pid_t pid)
{
    map_for_each (entry, &engine->tasks) {
        struct task *task = entry->value;
        if (task->thread.pid == pid && task->state == TASK_PARKED)
            return task;
    }
    return NULL;
}

static void release_process(struct engine *engine, pid_t tid)
{
    struct task *task = clear_space_of(engine, tid);
    if (!task)
        return;
    /* A vfork child shares its memory only until its parent's call returns. */
    pid_t parent = 0;
    vec_for_each (member, &task->space->tasks) {
        if ((*member)->vfork_child == tid) {
            keep_clear_during_call(*member);
            parent = (*member)->thread.tid;
            unpark_task(*member);
        }
        if ((*member)->process == task->process)
            (*member)->leave_now = true;
    }
    task->space->reach = REACH_NOTHING;
    for (pid_t pid = task->thread.pid; (task = parked_thread_of(engine, pid));) {
        calls_advance(task, clock_now(), ALL_OVERHEAD);
        lifecycle_release(task);
    }
    if (parent)
        await_call(engine, parent);
}

static struct task *next_asking(struct engine *engine)
{
    map_for_each (entry, &engine->tasks) {
        struct task *task = entry->value;
        if (task->way.clear_memory || task->way.release)
            return task;
    }
    return NULL;
}

void give_way_now(struct engine *engine)
{
    for (struct task *task; (task = next_asking(engine));) {
        struct way_wanted wanted = task->way;
        task->way = (struct way_wanted){0};
        if (wanted.release)
            release_process(engine, wanted.release);
        else
            clear_memory(engine, task->thread.tid);
    }
    engine->way_wanted = false;
    map_for_each (entry, &engine->tasks)
        unpark_task(entry->value);
}
