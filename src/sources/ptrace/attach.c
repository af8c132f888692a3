/* Taking control of a process: one that is running, or the command before its exec. */
#include "sources/ptrace/attach.h"

#include "base/clock.h"
#include "host/procfs.h"
#include "host/served_mounts.h"
#include "sources/ptrace/borrow.h"
#include "sources/ptrace/control/freezer.h"
#include "sources/ptrace/control/park.h"
#include "sources/ptrace/control/retreat.h"
#include "sources/ptrace/control/served_files.h"
#include "sources/ptrace/control/sharers.h"
#include "sources/ptrace/lifecycle.h"
#include "sources/ptrace/refusals.h"
#include "sources/ptrace/standby/leftovers.h"
#include "sources/ptrace/syscalls/memory_files.h"
#include "sources/ptrace/task.h"
#include "sources/ptrace/tiering.h"
#include "symbols/mappings.h"
#include "symbols/runtimes/runtimes.h"

#include <errno.h>
#include <unistd.h>

#define PATIENCE_FOR_BORROWER (10 * NS_PER_SECOND)

static bool seize_at_once(const struct engine_config *config, pid_t tid)
{
    uintptr_t options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
                        PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT;
    if (config->kill_on_exit || config->seccomp_filtered)
        options |= PTRACE_O_EXITKILL;
    if (config->seccomp_filtered)
        options |= PTRACE_O_TRACESECCOMP;
    return ptrace(PTRACE_SEIZE, tid, NULL, (void *)options) == 0;
}

/* A profile may have the thread for the instant of a sample, or have had it a moment ago. */
static bool seize(const struct engine_config *config, pid_t tid)
{
    enum {
        TRIES_WITH_NO_TRACER = 3,
        PAUSE_MICROSECONDS = 200
    };
    uint64_t deadline = clock_now() + PATIENCE_FOR_BORROWER;
    for (unsigned tries = 0; !seize_at_once(config, tid);) {
        int cause = errno;
        CLEANUP(buffer_deinit) struct buffer status = {0};
        procfs_read(tid, "status", &status);
        pid_t tracer = (pid_t)procfs_number(&status, "TracerPid", 10);
        bool may_pass = tracer ? strcmp(procfs_comm(tracer), BORROWER_NAME) == 0
                               : ++tries < TRIES_WITH_NO_TRACER;
        errno = cause;
        if (cause != EPERM || !may_pass || clock_now() > deadline)
            return false;
        if (tracer)
            usleep(PAUSE_MICROSECONDS);
    }
    return true;
}

static struct task *add_task(struct engine *engine, pid_t pid, pid_t tid,
                             struct thread_glance glance, struct process *process,
                             struct space *space)
{
    struct task *task = task_create(engine, pid, tid, process, space);
    task->thread.comm = glance.comm;
    task->state_at_attach = glance.state;
    task->calls.now = clock_now();
    task->runs_free = task->has_run_unwatched = true;
    return task;
}

static struct task *any_task_of(struct engine *engine, pid_t pid)
{
    map_for_each (entry, &engine->tasks) {
        struct task *task = entry->value;
        if (task->thread.pid == pid)
            return task;
    }
    return NULL;
}

static bool watches_anything(const struct engine *engine)
{
    return engine->config.syscalls || engine->config.probes;
}

static void start_reporting(struct task *task)
{
    if (task->reported)
        return;
    task->reported = true;
    task->process->is_guest = false;
    lifecycle_begin(task, THREAD_ATTACHED, NULL);
}

/* Returns how many threads were new. A thread that cannot be seized sets `refused`. */
static size_t seize_new_threads(struct engine *engine, pid_t pid, pid_t *refused, int *cause)
{
    pid_list tids = {0};
    /* A thread that is not seized would die at a breakpoint. */
    if (!procfs_threads(pid, &tids) && errno != ENOENT && errno != ESRCH) {
        *refused = pid;
        *cause = errno;
    }
    struct task *sibling = any_task_of(engine, pid);
    size_t added = 0;
    vec_for_each (tid, &tids) {
        if (task_find(engine, *tid))
            continue;
        struct thread_glance glance = procfs_glance(*tid);
        /* A stop would cancel a worker's request, and it can make no syscall for xtrace. */
        if (glance.is_kernel_worker)
            continue;
        if (!seize(&engine->config, *tid)) {
            int failure = errno;
            if (!refusal_is_harmless(*tid)) {
                *refused = *tid;
                *cause = failure;
            }
            continue;
        }
        sibling = add_task(engine, pid, *tid, glance, sibling ? sibling->process : NULL,
                           sibling ? sibling->space : NULL);
        if (!engine->config.one_thread_only)
            start_reporting(sibling);
        added++;
    }
    vec_deinit(&tids);
    return added;
}

/* Returns how many of its threads were new. */
static size_t seize_sharer(struct task *member, pid_t pid)
{
    struct engine *engine = member->engine;
    pid_list tids = {0};
    procfs_threads(pid, &tids);
    size_t added = 0;
    vec_for_each (tid, &tids) {
        if (task_find(engine, *tid))
            continue;
        struct thread_glance glance = procfs_glance(*tid);
        if (glance.is_kernel_worker)
            continue;
        struct task *sibling = any_task_of(engine, pid);
        if (seize(&engine->config, *tid)) {
            add_task(engine, pid, *tid, glance, sibling ? sibling->process : NULL, member->space)
                ->process->is_guest = true;
            added++;
        } else if (!refusal_is_harmless(*tid)) {
            retreat_begin(member, REACH_NOTHING, "it shares memory with an untraceable process");
        }
    }
    vec_deinit(&tids);
    return added;
}

/* Processes made with CLONE_VM, such as a vfork child, would run into the same sites. */
static size_t seize_sharers(struct engine *engine, pid_t pid)
{
    struct task *member = any_task_of(engine, pid);
    if (!member || member->space->reach == REACH_NOTHING)
        return 0;
    pid_list sharers = {0};
    sharers_find(member->space, &sharers);
    size_t added = 0;
    vec_for_each (sharer, &sharers)
        added += seize_sharer(member, *sharer);
    vec_deinit(&sharers);
    return added;
}

void attach_find_points(struct probe_source *probes, pid_t tid)
{
    struct address_space *symbols = address_space_create(tid);
    size_t count = 0;
    const struct module *modules = address_space_modules(symbols, &count);
    for (size_t i = 0, points; i < count; i++) {
        probes->points_in(probes, &modules[i], &points);
        /* Any module may call a probe, and its return site needs the bounds of a function. */
        struct address_range function;
        module_function_bounds(&modules[i], modules[i].code_start, &function.start, &function.end);
    }
    address_space_destroy(symbols);
}

static void park_process(struct engine *engine, pid_t pid)
{
    struct task *member = any_task_of(engine, pid);
    if (!member)
        return;
    vec_for_each (task, &member->space->tasks)
        park_request(*task);
    park_wait(engine);
}

/* Arms the process through one parked task before any runs on. */
static void arm_and_resume(struct engine *engine, pid_t pid)
{
    struct task *member = any_task_of(engine, pid);
    if (member) {
        if (engine->config.probes)
            freezer_probe(member->space);
        tiering_arm_parked(member->space);
    }
    map_for_each (entry, &engine->tasks)
        unpark_task(entry->value);
}

bool attach_gather(struct engine *engine, pid_t pid, struct error *error)
{
    pid_t refused = 0;
    int cause = ESRCH;
    /* A thread that was inside clone when it was seized has a child that was not. */
    engine->attaching = true;
    do {
        if (watches_anything(engine))
            park_process(engine, pid);
    } while (seize_new_threads(engine, pid, &refused, &cause) || seize_sharers(engine, pid));
    engine->attaching = false;

    struct task *member = any_task_of(engine, pid);
    if (member && !refused && watches_anything(engine))
        leftovers_clear(engine, member->thread.tid);
    member = any_task_of(engine, pid);
    if (member && !refused && watches_anything(engine)) {
        memory_files_note_attach(member);
        task_emit(member, &(struct event){.type = EVENT_PROCESS_HELD, .time = member->calls.now});
    }
    if (!refused || !member)
        return true;
    /* That thread would die at the first breakpoint. */
    member->space->reach = REACH_NOTHING;
    return refusal_explain(refused, cause, error);
}

bool engine_attach(struct engine *engine, pid_t named, struct error *error)
{
    CLEANUP(buffer_deinit) struct buffer status = {0};
    if (!procfs_read(named, "status", &status))
        return refusal_explain(named, ESRCH, error);
    pid_t pid = (pid_t)procfs_number(&status, "Tgid", 10);

    if (engine->config.one_thread_only && procfs_state(named, NULL) == 'Z')
        return refusal_explain(named, EPERM, error);

    pid_t refused = 0;
    int cause = ESRCH;
    served_mounts_start();
    served_files_fetch_before_attach(engine, named);
    if (engine->config.probes)
        attach_find_points(engine->config.probes, named);
    seize_new_threads(engine, pid, &refused, &cause);
    if (!any_task_of(engine, pid))
        return refusal_explain(refused ? refused : named, cause, error);
    if (task_find(engine, named))
        start_reporting(task_find(engine, named));

    bool gathered = attach_gather(engine, pid, error);
    arm_and_resume(engine, pid);
    return gathered;
}

bool engine_adopt(struct engine *engine, pid_t pid, struct error *error)
{
    if (!seize(&engine->config, pid))
        return refusal_explain_command(pid, errno, error);
    served_mounts_start();
    struct task *task = add_task(engine, pid, pid, procfs_glance(pid), NULL, NULL);
    engine->command = pid;
    task->reported = task->awaiting_exec = true;
    task->space->reach = REACH_NOTHING;
    lifecycle_begin(task, THREAD_STARTED, NULL);
    park_process(engine, pid);
    arm_and_resume(engine, pid);
    return true;
}

bool engine_borrow(struct engine *engine, const struct thread *thread)
{
    struct process_memory process = process_memory_of(thread->tid);
    struct stack_origin origin = stack_origin_of(thread, NULL, &process.memory);
    runtimes_prepare(&origin);
    if (!seize_at_once(&engine->config, thread->tid))
        return false;
    struct task *sibling = any_task_of(engine, thread->pid);
    struct task *task =
        task_create(engine, thread->pid, thread->tid, sibling ? sibling->process : NULL,
                    sibling ? sibling->space : NULL);
    task->calls.now = clock_now();
    task->runs_free = task->reported = true;
    task->thread.comm = thread->comm;
    task->thread.space = thread->space;
    return true;
}
