#include "sources/ptrace/lifecycle.h"

#include "host/procfs.h"
#include "host/served_mounts.h"
#include "sources/ptrace/calls/calls.h"
#include "sources/ptrace/calls/goroutines.h"
#include "sources/ptrace/control/position.h"
#include "sources/ptrace/control/remote_memory.h"
#include "sources/ptrace/control/retreat.h"
#include "sources/ptrace/link/agent_link.h"
#include "sources/ptrace/sites/modules.h"
#include "sources/ptrace/sites/sites.h"
#include "sources/ptrace/syscalls/dispatch.h"
#include "sources/ptrace/syscalls/finisher.h"
#include "sources/ptrace/syscalls/give_way.h"
#include "sources/ptrace/syscalls/process_changes.h"
#include "sources/ptrace/syscalls/restarts.h"
#include "sources/ptrace/task.h"
#include "symbols/address_space.h"

#include <limits.h>
#include <linux/sched.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

static uint32_t threads_at_attach(struct task *task)
{
    if (!task->process->threads_at_attach)
        task->process->threads_at_attach = procfs_thread_count(task->thread.pid);
    return task->process->threads_at_attach;
}

void lifecycle_begin(struct task *task, enum thread_origin origin, const struct task *parent)
{
    if (origin != THREAD_STARTED)
        remote_memory_open(task);
    task_emit(task, &(struct event){
                        .type = EVENT_THREAD_BEGIN,
                        .time = task->calls.now,
                        .begin = {origin, parent && parent->reported ? &parent->thread : NULL,
                                  origin == THREAD_ATTACHED ? threads_at_attach(task) : 0},
                    });
}

static void end_with(struct task *task, enum thread_fate fate, pid_t successor)
{
    enum call_outcome outcome = fate == THREAD_DETACHED ? CALL_DETACHED : CALL_DIED;
    path_counts_close(task);
    calls_abandon(task, 0, outcome);
    if (task->space->tasks.count == 1)
        goroutines_end_all(task, outcome);
    task_emit(task, &(struct event){
                        .type = EVENT_THREAD_END,
                        .time = task->calls.now,
                        .end = {fate, task->stop.status, successor},
                    });
    if (!task->process->is_guest)
        retreat_if_only_guests(task->space, task);
    task_destroy(task);
}

void lifecycle_end(struct task *task, enum thread_fate fate)
{
    end_with(task, fate, 0);
}

void lifecycle_end_lost_threads(struct engine *engine, const struct stop *death)
{
    const struct task *dead = task_find(engine, death->tid);
    if (dead && (dead->thread.pid != death->tid || dead->process->task_count == 1))
        return;
    VEC(struct task *) lost = {0};
    map_for_each (entry, &engine->tasks) {
        struct task *task = entry->value;
        if (task != dead && task->thread.pid == death->tid)
            vec_push(&lost, task);
    }
    vec_for_each (task, &lost) {
        rings_drain_before(*task);
        (*task)->stop.status = death->status;
        end_with(*task, THREAD_EXITED, 0);
    }
    vec_deinit(&lost);
}

/* 0 if SIGKILL has moved the thread on to its exit stop, whose message is something else. */
static pid_t event_message(pid_t tid)
{
    unsigned long message = 0;
    siginfo_t stop;
    bool is_sound = ptrace(PTRACE_GETEVENTMSG, tid, NULL, &message) == 0 &&
                    ptrace(PTRACE_GETSIGINFO, tid, NULL, &stop) == 0 &&
                    stop.si_code >> 8 != PTRACE_EVENT_EXIT;
    return is_sound ? (pid_t)message : 0;
}

static uint64_t flags_of_running_clone(struct task *task)
{
    struct __ptrace_syscall_info info;
    if (!syscall_info(task->thread.tid, &info))
        return 0;
    const struct abi *abi = abi_for_audit_arch(info.arch);
    const uint64_t *word = task_registers(task)->word;
    const struct syscall_rule *rule =
        syscall_rule_for(&task->engine->rules, abi, abi_word(abi, word[abi->cpu->syscall_active]));
    return clone_flags_of(task, rule, abi_word(abi, word[abi->cpu->syscall_args[0]]));
}

static struct task *create_child(struct task *parent, pid_t tid, uint64_t flags)
{
    struct engine *engine = parent->engine;
    bool is_thread = flags & CLONE_THREAD;
    struct task *child = task_create(engine, is_thread ? parent->thread.pid : tid, tid,
                                     is_thread ? parent->process : NULL, parent->space);
    child->thread.abi = parent->thread.abi;
    child->thread.comm = parent->thread.comm;
    child->calls.now = parent->calls.now;
    child->reported = parent->reported &&
                      (is_thread ? !engine->config.one_thread_only : engine->config.follow_forks);
    child->park_wanted = engine->detaching || engine->attaching;
    seccomp_inherit(&child->seccomp, &parent->seccomp);
    if (!is_thread) {
        child->process->is_guest = !child->reported;
        child->process->forced = parent->process->forced;
        if (flags & CLONE_CLEAR_SIGHAND)
            forced_clear_handlers(child);
    }
    return child;
}

/* The parent cannot stop again until its child is done, so a retreat must not need it to. */
static void prepare_for_vfork_wait(struct task *task, pid_t child)
{
    position_evict(task);
    forced_note_mask(task);
    agent_clear_block_register(task, task->space->agent);
    dispatch_bypass(task, true);
    task->dispatch_lingers |= !dispatch_disable(task);
    agent_release_slot(task);
    task->vfork_child = child;
}

/* Whether the engine's tables are still as they were when the kernel copied the memory. */
static bool can_inherit(const struct task *parent)
{
    const struct space *space = parent->space;
    if (!space->sites || space->retreating || !parent->follows_own_stop)
        return false;
    vec_for_each (module, &space->sites->modules)
        if (module->changed_by)
            return false;
    return true;
}

/* The child keeps the sites and the agent that it was born with. */
static void inherit(struct task *child)
{
    const struct space *parent = child->space;
    task_enter_new_space(child, address_space_clone(parent->symbols, child->thread.tid));
    struct space *space = child->space;
    space->reach = parent->reach;
    space->needs_scan = parent->needs_scan;
    space->keeps_syscall_stops = parent->keeps_syscall_stops;
    space->checks_for_leaks = parent->checks_for_leaks;
    space->syscall_instruction = parent->syscall_instruction;
    space->room_in_vdso = parent->room_in_vdso;
    space->sites = sites_copy(parent->sites);
    space->agent = parent->agent ? agent_link_copy(parent->agent) : NULL;
    vec_for_each (mapping, &space->sites->mappings)
        address_space_add_tracer_memory(space->symbols, *mapping);
}

void lifecycle_on_clone(struct task *task)
{
    struct engine *engine = task->engine;
    pid_t tid = event_message(task->thread.tid);
    task->syscall.is_cloning = false;
    if (tid <= 0 || task_find(engine, tid))
        return;
    uint64_t flags = flags_of_running_clone(task);
    struct task *child = create_child(task, tid, flags);
    stops_recall_stray(&engine->stops, tid);
    task_log(task, DEBUG_DECISIONS, "its child %d, with clone flags %#llx, is %s", tid,
             (unsigned long long)flags, child->reported ? "followed" : "not followed");
    if (flags & CLONE_VM)
        child->park_wanted |= task->space->retreating;
    else if (child->reported && can_inherit(task))
        inherit(child);
    else
        retreat_from_fork(child, task);
    if (flags & CLONE_VFORK)
        prepare_for_vfork_wait(task, tid);
    lifecycle_begin(child, THREAD_CLONED, task);
    if (engine->config.announces_strays && flags & CLONE_PTRACE && !child->reported)
        sink_notice(engine->config.sink, "Detached unknown pid %d", tid);
}

static bool has_running_sibling(const struct task *task)
{
    vec_for_each (other, &task->space->tasks)
        if ((*other)->process == task->process && (*other)->state != TASK_EXITING)
            return true;
    return false;
}

/* Only by the exit syscall does a thread end alone. */
static bool ends_process(struct task *task)
{
    if (!has_running_sibling(task))
        return true;
    const struct abi *abi = task->thread.abi;
    uint64_t number = abi_word(abi, task_registers(task)->word[abi->cpu->syscall_active]);
    const char *name = abi_syscall_name(abi, number);
    return !name || strcmp(name, "exit") != 0;
}

static void note_last_syscall(struct task *task)
{
    const struct abi *abi = task->thread.abi;
    int64_t number = syscall_signed(abi, task_registers(task)->word[abi->cpu->syscall_active]);
    if (number >= 0)
        task->thread.last_syscall = (uint64_t)number;
}

void lifecycle_on_exit_stop(struct task *task)
{
    if (task->stop.holds_exit)
        note_last_syscall(task);
    calls_abandon(task, 0, CALL_DIED);
    if (task->stop.holds_exit && !task->process->is_ending && ends_process(task)) {
        task->process->is_ending = true;
        task_emit(task, &(struct event){.type = EVENT_PROCESS_ENDING, .time = task->calls.now});
    }
    task_stop_naming_space(task);
    stop_release_exit(&task->stop);
}

struct task *lifecycle_exec_task(struct engine *engine, pid_t tid)
{
    pid_t former_tid = event_message(tid);
    struct task *leader = task_find(engine, tid);
    struct task *task = task_find(engine, former_tid);
    if (leader)
        leader->has_left_space = true;
    if (!task || task == leader)
        return leader;
    task->has_left_space = true;
    if (leader) {
        rings_drain_before(leader);
        end_with(leader, THREAD_SUPERSEDED, former_tid);
    }
    map_remove(&engine->tasks, (uint64_t)former_tid);
    map_put(&engine->tasks, (uint64_t)tid, task);
    task->thread.tid = tid;
    stop_delay_deinit(&task->delay);
    return task;
}

static bool gains_privilege(struct task *task, const struct syscall_rule *rule, target_addr name_at)
{
    char name[PATH_MAX] = {0};
    if (geteuid() == 0 || !syscall_is_named(rule, "execve") ||
        !task->memory.read(&task->memory, name_at, name, sizeof name - 1))
        return false;
    AUTO_FREE char *path =
        xasprintf("/proc/%d/%s/%s", task->thread.tid, name[0] == '/' ? "root" : "cwd", name);
    struct stat file;
    return !served_mounts_have_path(path) && stat(path, &file) == 0 && S_ISREG(file.st_mode) &&
           access(path, X_OK) == 0 &&
           ((file.st_mode & (S_ISUID | S_ISGID)) ||
            getxattr(path, "security.capability", NULL, 0) > 0);
}

void lifecycle_check_exec(struct task *task, const struct syscall_rule *rule, const uint64_t *args)
{
    if (task->process->is_guest && task->space->sites && gains_privilege(task, rule, args[0]))
        retreat_for_guest(task);
}

/* The kernel denies a traced process a program's privileges, unless the tracer has them too. */
void lifecycle_before_exec(struct task *task)
{
    if (!gains_privilege(task, task->syscall.rule, task->syscall.args[0]))
        return;
    if (task->process->is_guest)
        task->leave_now = true;
    else
        task_notice(task, "a setuid program runs without its privileges while it is traced; "
                          "run xtrace with sudo");
}

void lifecycle_on_exec(struct task *task)
{
    struct engine *engine = task->engine;
    pid_t tid = task->thread.tid;
    bool was_command_start = task->awaiting_exec;
    if (!task->process->is_guest)
        retreat_if_only_guests(task->space, task);
    if (task->space->tasks.count == 1)
        goroutines_end_all(task, CALL_DIED);
    task->calls.runs_goroutine = false;
    forced_clear_handlers(task);
    task_enter_new_space(task, address_space_create(tid));
    task->has_left_space = task->awaiting_exec = task->dispatch_lingers = false;
    task->has_run_unwatched = false;
    task->park_wanted = engine->detaching;
    task->thread.comm = procfs_comm(tid);
    task->thread.first_sp = task_sp(task);
    task->process->is_ending = false;
    task->calls.signal_stack_size = 0;
    forced_note_mask(task);
    task->leave_now = engine->config.detach_at_exec && !was_command_start;
    task_learn_abi(task);
    remote_memory_open(task);
    give_way_on_exec(task);
    if (task->leave_now)
        return;
    struct frame_registers registers;
    frame_registers_from(task_cpu(task), task_registers(task), &registers);
    task_emit(task, &(struct event){.type = EVENT_EXEC,
                                    .time = task->calls.now,
                                    .memory = &task->memory,
                                    .registers = &registers});
}

void lifecycle_after_exec(struct task *task, bool succeeded)
{
    if (succeeded)
        calls_abandon(task, 0, CALL_UNWOUND);
}

bool lifecycle_should_release(const struct task *task)
{
    /* With no tracer, the filter would fail the syscalls that it was to stop. */
    if (task->state == TASK_EXITING || task->engine->config.seccomp_filtered)
        return false;
    const struct space *space = task->space;
    return task->leave_now || (task->process->is_guest && !space->sites &&
                               (space->tasks.count == 1 || space->reach == REACH_NOTHING));
}

void lifecycle_let_go(struct task *task)
{
    task_log(task, DEBUG_DECISIONS, "it is let go");
    restart_on_release(task);
    if (task_is_in_hand(task))
        task_flush_registers(task);
    finisher_commit(task);
    ptrace(PTRACE_DETACH, task->thread.tid, NULL, (void *)(uintptr_t)task->signal_to_send);
    task_set_state(task, TASK_EXITING);
}

void lifecycle_release(struct task *task)
{
    struct engine *engine = task->engine;
    engine->has_left_command |=
        task->thread.tid == engine->command && (engine->detaching || engine->config.detach_at_exec);
    lifecycle_let_go(task);
    lifecycle_end(task, THREAD_DETACHED);
}
