#include "sources/ptrace/syscalls/process_changes.h"

#include "host/procfs.h"
#include "host/served_mounts.h"
#include "sources/ptrace/control/retreat.h"
#include "sources/ptrace/control/served_files.h"
#include "sources/ptrace/control/sharers.h"
#include "sources/ptrace/lifecycle.h"
#include "sources/ptrace/sites/modules.h"
#include "sources/ptrace/sites/sites.h"
#include "sources/ptrace/standby/standby_actions.h"
#include "sources/ptrace/standby/standby_link.h"
#include "sources/ptrace/syscalls/dispatch.h"
#include "sources/ptrace/syscalls/handler_frames.h"
#include "sources/ptrace/syscalls/listed_memory.h"
#include "sources/ptrace/syscalls/memory_calls.h"
#include "sources/ptrace/syscalls/memory_files.h"
#include "sources/ptrace/syscalls/syscall_sites.h"
#include "sources/ptrace/task.h"
#include "symbols/address_space.h"
#include "symbols/elf/file_bytes.h"

#include <linux/sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    ARCH_PRCTL_SET_GS = 0x1001,
    ARCH_PRCTL_GET_GS = 0x1004,
    ARCH_PRCTL_ENABLE_SHADOW_STACK = 0x5001,
    PRCTL_SET_SHADOW_STACK = 75,
};

uint64_t clone_flags_of(struct task *task, const struct syscall_rule *rule, uint64_t first_arg)
{
    uint64_t flags = 0;
    switch (rule->role) {
    case ROLE_CLONE:
        return (uint32_t)first_arg;
    case ROLE_CLONE3:
        memory_read(&task->memory, first_arg, &flags, sizeof flags);
        return flags;
    case ROLE_VFORK:
        return CLONE_VM | CLONE_VFORK;
    default:
        return 0;
    }
}

static bool alters_code(const struct sites *sites, const struct memory_use *use)
{
    for (size_t i = 0; i < COUNT_OF(use->altered); i++)
        if (range_size(use->altered[i]) &&
            modules_have_code_in(sites, use->altered[i].start, range_size(use->altered[i])))
            return true;
    return false;
}

static void check_memory(struct task *task, const struct syscall_rule *rule, const uint64_t *args)
{
    struct memory_use use = memory_use_of(task, rule, args);
    for (size_t i = 0; i < COUNT_OF(use.examined); i++) {
        struct address_range range = use.examined[i];
        if (range_size(use.altered[i]) && !use.is_in_place)
            code_copies_expect(task, use.altered[i]);
        if (range_size(range) &&
            sites_own_memory(task->space->sites, range.start, range_size(range)))
            give_way_in_memory(task);
    }
}

static void check_for_tracer(struct task *task, enum syscall_role role, const uint64_t *args)
{
    if (role == ROLE_PTRACE && args[0] == PTRACE_TRACEME) {
        /* Under strace, the command or the one thread named is refused, and is traced on. */
        const struct engine *engine = task->engine;
        bool is_command = engine->config.like_strace && task->thread.pid == engine->command;
        if (!(engine->config.one_thread_only || is_command) || !task->reported)
            give_way_to_tracer(task, task, "its parent");
    } else if (role == ROLE_PTRACE && (args[0] == PTRACE_ATTACH || args[0] == PTRACE_SEIZE)) {
        struct task *traced = task_find(task->engine, (pid_t)args[1]);
        if (traced && traced->process != task->process && shares_pid_namespace(task))
            give_way_to_tracer(task, traced, task->thread.comm);
    } else if (role == ROLE_PRCTL && (int)args[0] == PR_SET_PTRACER && args[1] &&
               args[1] == (uint64_t)task->process->untraced_child) {
        /* That child's own calls cannot be seen. It waits for this one before it attaches. */
        give_way_to_tracer(task, task, "LeakSanitizer, or another helper of its own,");
    }
}

/* A heap that would run over the thread's own stack is refused whatever xtrace does. */
static bool is_in_way_of_break(struct task *task, target_addr end)
{
    target_addr limit = task->space->sites->heap_limit;
    return break_reaches(end, limit) && !(limit < task_sp(task) && task_sp(task) < end);
}

/* With the thunks out of the way, another thread's trap would need a living engine. */
static bool would_expose_others(const struct task *task, const struct syscall_rule *rule)
{
    return task->process->task_count > 1 && task->process->forced.is_fronted && standby_of(task) &&
           standby_actions_stand_aside_for(task, rule);
}

static void check_own_dispatch(struct task *task)
{
    const char *reason = "it uses syscall dispatch itself";
    if (!task->engine->config.probes || dispatch_go_without(task, reason))
        retreat_begin(task, REACH_TRAPS, reason);
}

void process_changes_check(struct task *task, const struct syscall_rule *rule, const uint64_t *args)
{
    struct sites *sites = task->space->sites;
    enum syscall_role role = rule->role;
    bool is_prctl = role == ROLE_PRCTL;
    int option = (int)args[0];
    check_for_tracer(task, role, args);
    syscall_sites_check_call(task, rule, args);
    if (task->space->reach == REACH_NOTHING)
        return;
    if (role == ROLE_ARCH_PRCTL && (option == ARCH_PRCTL_SET_GS || option == ARCH_PRCTL_GET_GS))
        retreat_begin(task, REACH_TRAPS, "it uses the register that the agent needs");
    else if (is_prctl && option == PR_SET_SYSCALL_USER_DISPATCH)
        check_own_dispatch(task);
    else if (is_prctl && option == PR_SET_TSC)
        retreat_begin(task, REACH_TRAPS, "it restricts the counter that the agent reads");
    else if (sites && ((role == ROLE_ARCH_PRCTL && option == ARCH_PRCTL_ENABLE_SHADOW_STACK) ||
                       (is_prctl && option == PRCTL_SET_SHADOW_STACK && args[1])))
        retreat_begin(task, REACH_NOTHING, "it uses a shadow stack");
    else if (is_prctl && option == PR_SET_DUMPABLE && !args[1] && geteuid() != 0)
        retreat_begin(task, REACH_NOTHING, "it denies access to its memory; run with sudo");
    else if (seccomp_request_reads_pc(task, rule, args))
        retreat_begin(task, REACH_NOTHING, SECCOMP_READS_PC);
    else if (seccomp_is_request(rule, args))
        standby_check_request(task, rule, args);
    else if (would_expose_others(task, rule))
        give_way_for_call(task, "it keeps making calls that must find its own signal actions");
    else if (clone_flags_of(task, rule, args[0]) & CLONE_UNTRACED)
        retreat_begin(task, REACH_NOTHING, "it makes a child that cannot be traced");
    else if (role == ROLE_EXEC)
        lifecycle_check_exec(task, rule, args);
    else if (sites && role == ROLE_BRK && is_in_way_of_break(task, args[0]))
        give_way_in_memory(task);
    else if (sites && !listed_memory_is_named(task, rule, args))
        check_memory(task, rule, args);
}

static bool is_any_cloning(const struct space *space)
{
    vec_for_each (member, &space->tasks)
        if ((*member)->syscall.is_cloning && (*member)->state != TASK_EXITING)
            return true;
    return false;
}

bool process_changes_must_wait(struct task *task, const struct syscall_rule *rule,
                               const uint64_t *args)
{
    bool confines =
        seccomp_is_request(rule, args) && !standby_is_spared_by_request(task, rule, args);
    if (standby_actions_must_yield(task, rule, confines))
        return true;
    const struct sites *sites = task->space->sites;
    if (!sites)
        return false;
    struct memory_use use = memory_use_of(task, rule, args);
    if (!alters_code(sites, &use))
        return false;
    if (is_any_cloning(task->space))
        return true;
    /* Taking jumps from under running threads needs membarrier, which needs a safe point. */
    struct syscall_state *state = &task->syscall;
    state->withdraws_first =
        task->space->agent && !state->changes_modules && !staging_has_space_to_itself(task);
    memcpy(state->to_withdraw, use.altered, sizeof state->to_withdraw);
    return state->withdraws_first;
}

void process_changes_while_waiting(struct task *task)
{
    struct syscall_state *state = &task->syscall;
    /* A fork may have begun since the call was put off. It is put off again when it comes back. */
    state->withdraws_first = state->withdraws_first && !is_any_cloning(task->space);
    for (size_t i = 0; i < COUNT_OF(state->to_withdraw); i++) {
        struct address_range range = state->to_withdraw[i];
        if (state->withdraws_first && task->space->sites && range_size(range))
            state->changes_modules |= modules_before_change(task, range.start, range_size(range));
    }
    state->withdraws_first = false;
}

static void before_memory_call(struct task *task)
{
    struct syscall_state *state = &task->syscall;
    enum syscall_role role = state->rule->role;
    struct memory_use use = memory_use_of(task, state->rule, state->args);
    if (role != ROLE_UNMAP && role != ROLE_REMAP && task->engine->config.probes &&
        task->space->tasks.count > 1 && alters_code(task->space->sites, &use))
        task_notice(task, "it changed a mapping of its code, and other threads' calls there "
                          "were missed meanwhile");
    for (size_t i = 0; i < COUNT_OF(use.altered); i++)
        if (range_size(use.altered[i]))
            state->changes_modules |=
                modules_before_change(task, use.altered[i].start, range_size(use.altered[i]));
}

void process_changes_before(struct task *task)
{
    struct syscall_state *state = &task->syscall;
    enum syscall_role role = state->rule->role;
    const uint64_t *args = state->args;
    state->mappings_before = task->space->sites ? task->space->sites->mappings.count : 0;
    state->is_cloning = role_makes_task(role);
    state->withdraws_first = false;
    listed_memory_before(task);
    if (role == ROLE_SIGRETURN)
        handler_frames_return(task);
    if (role == ROLE_SIGACTION && signal_is_forced((int)args[0])) {
        /* Read now, as the old action may be written over it. */
        state->sets_action = args[1] || !syscall_is_named(state->rule, "rt_sigaction");
        task->memory.read(&task->memory, args[1], &state->new_action, sizeof state->new_action);
    } else if (seccomp_is_request(state->rule, args)) {
        state->installs_filter = true;
        task->process->filters_arriving++;
    } else if (role == ROLE_EXEC) {
        lifecycle_before_exec(task);
    } else if (role == ROLE_PRCTL && (int)args[0] == PR_SET_SYSCALL_USER_DISPATCH) {
        dispatch_give_way(task);
    } else if (role == ROLE_UNMOUNT) {
        file_bytes_release_all();
    } else if (task->space->sites) {
        before_memory_call(task);
    }
    if (role == ROLE_REMAP && (args[3] & MREMAP_FIXED))
        code_copies_repair(task, args[0], (struct address_range){args[4], args[4] + args[2]});
}

/* execveat with AT_EXECVE_CHECK succeeds, and runs nothing. */
static bool only_checks_exec(const struct task *task)
{
    return syscall_is_named(task->syscall.rule, "execveat") && (task->syscall.args[4] & 0x10000);
}

static void check_repairable(struct task *task)
{
    const char *problem = "its seccomp filter would keep its signal handlers from being restored";
    if (task->space->sites && !(forced_learn_actions(task, &problem) && forced_can_repair(task)))
        retreat_begin(task, REACH_NOTHING, problem);
}

static void after_sigaction(struct task *task)
{
    struct syscall_state *state = &task->syscall;
    if (syscall_is_named(state->rule, "rt_sigaction"))
        forced_action_changed(task, (int)state->args[0], &state->new_action);
    else
        task->process->forced.known = false;
    check_repairable(task);
}

static void after_filter(struct task *task, int64_t result)
{
    task->process->filters_arriving--;
    seccomp_note_request(task, result);
    check_repairable(task);
    if (task->space->sites)
        standby_permits_changes(task);
}

static void note_changed_code(struct task *task, int64_t result)
{
    const struct syscall_state *state = &task->syscall;
    struct space *space = task->space;
    /* With sites, no other module can have gone unseen. */
    bool only_adds = space->sites && !state->changes_modules && result > 0 &&
                     state->rule->abi->word_size == sizeof(uint64_t);
    space->named_by = task;
    address_space_invalidate_below(space->symbols, task->thread.tid,
                                   only_adds ? (target_addr)result + state->args[1] : UINT64_MAX);
    space->needs_scan = true;
}

/* The old i386 mmap passes its arguments in memory, and so always counts. */
static bool maps_code(const struct syscall_state *state)
{
    const struct syscall_rule *rule = state->rule;
    return rule->role == ROLE_MMAP &&
           (((state->args[2] & PROT_EXEC) && !(state->args[3] & MAP_ANONYMOUS)) ||
            (rule->abi->word_size < sizeof(uint64_t) && syscall_is_named(rule, "mmap")));
}

static void after_memory_call(struct task *task, int64_t result)
{
    const struct syscall_state *state = &task->syscall;
    enum syscall_role role = state->rule->role;
    const uint64_t *args = state->args;
    if (state->changes_modules)
        modules_after_change(task);
    if ((role == ROLE_MMAP || role == ROLE_MPROTECT) && (args[2] & PROT_EXEC) && result >= 0) {
        target_addr start = role == ROLE_MMAP ? (target_addr)result : args[0];
        code_copies_repair(task, start, (struct address_range){start, start + args[1]});
    }
    if (role == ROLE_REMAP && (args[3] & MREMAP_FIXED) && result >= 0)
        code_copies_repair(task, args[4], (struct address_range){args[4], args[4] + args[2]});
    if (role == ROLE_RARE_MEMORY && result == 0 && syscall_is_named(state->rule, "mlockall"))
        memory_unlock_all_own(task);
}

static void look_for_new_code(struct task *task, int64_t result)
{
    const struct syscall_state *state = &task->syscall;
    enum syscall_role role = state->rule->role;
    if (maps_code(state) && result > 0)
        served_files_fetch(task,
                           (struct address_range){(target_addr)result, (target_addr)result + 1});
    if (role == ROLE_EXEC && result == 0)
        served_files_fetch(task, (struct address_range){0, UINT64_MAX});
    if (state->changes_modules || maps_code(state))
        note_changed_code(task, result);
}

void process_changes_after(struct task *task, int64_t result)
{
    struct syscall_state *state = &task->syscall;
    enum syscall_role role = state->rule->role;
    const uint64_t *args = state->args;
    after_memory_call(task, result);
    if (role_makes_task(role) && result > 0 &&
        (clone_flags_of(task, state->rule, args[0]) & CLONE_UNTRACED))
        task->process->untraced_child = (pid_t)result;
    memory_files_note_result(task, result);
    give_way_after_call(task);
    dispatch_after_giving_way(task, result);
    syscall_sites_after_call(task, result);
    if (role == ROLE_MOUNT || role == ROLE_UNMOUNT)
        served_mounts_note_change(task->thread.tid);
    look_for_new_code(task, result);
    if (role == ROLE_SIGPROCMASK || role == ROLE_SIGRETURN)
        forced_note_mask(task);
    if (task->space->sites && (role == ROLE_SIGRETURN || role_makes_task(role)))
        sites_bypass_breakpoint(task);
    if (role == ROLE_EXEC)
        lifecycle_after_exec(task, result == 0 && !only_checks_exec(task));
    if (role == ROLE_PRCTL && (int)args[0] == PR_SET_NAME)
        task->thread.comm = procfs_comm(task->thread.tid);
    if (state->sets_action && result >= 0)
        after_sigaction(task);
    if (state->installs_filter)
        after_filter(task, result);
    state->sets_action = state->installs_filter = state->changes_modules = state->is_cloning =
        false;
}
