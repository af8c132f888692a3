#include "engine/process_changes.h"

#include "base/procfs.h"
#include "engine/lifecycle.h"
#include "engine/retreat.h"
#include "engine/task.h"
#include "probe/modules.h"
#include "probe/sites.h"

#include <linux/sched.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    ADVICE_DONTNEED_LOCKED = 24,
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

/* Whether the call replaces, or lets the program replace, the memory in its first two arguments. */
static bool alters_range(enum syscall_role role, const uint64_t *args)
{
    return role == ROLE_UNMAP || role == ROLE_MPROTECT ||
           (role == ROLE_MMAP && (args[3] & MAP_FIXED)) ||
           (role == ROLE_MADVISE &&
            (args[2] == MADV_DONTNEED || args[2] == ADVICE_DONTNEED_LOCKED));
}

void process_changes_check(struct task *task, const struct syscall_rule *rule, const uint64_t *args)
{
    struct sites *sites = task->space->sites;
    enum syscall_role role = rule->role;
    bool is_prctl = role == ROLE_PRCTL;
    int option = (int)args[0];
    if (task->space->reach == REACH_NOTHING)
        return;
    if (role == ROLE_ARCH_PRCTL && (option == ARCH_PRCTL_SET_GS || option == ARCH_PRCTL_GET_GS))
        retreat_begin(task, REACH_TRAPS, "it uses the register that the agent needs");
    else if (is_prctl && option == PR_SET_SYSCALL_USER_DISPATCH)
        retreat_begin(task, REACH_TRAPS, "it uses syscall dispatch itself");
    else if (is_prctl && option == PR_SET_TSC)
        retreat_begin(task, REACH_TRAPS, "it restricts the counter that the agent reads");
    else if (sites && ((role == ROLE_ARCH_PRCTL && option == ARCH_PRCTL_ENABLE_SHADOW_STACK) ||
                       (is_prctl && option == PRCTL_SET_SHADOW_STACK && args[1])))
        retreat_begin(task, REACH_NOTHING, "it uses a shadow stack");
    else if (is_prctl && option == PR_SET_DUMPABLE && !args[1] && geteuid() != 0)
        retreat_begin(task, REACH_NOTHING, "it denies access to its memory; run with sudo");
    else if (clone_flags_of(task, rule, args[0]) & CLONE_UNTRACED)
        retreat_begin(task, REACH_NOTHING, "it makes a child that cannot be traced");
    else if (sites && role == ROLE_BRK && break_reaches(args[0], sites->heap_limit))
        retreat_and_return(task);
    else if (sites && alters_range(role, args) && sites_own_memory(sites, args[0], args[1]))
        retreat_begin(task, REACH_NOTHING, "it is taking over memory that xtrace had mapped");
}

bool process_changes_must_wait(struct task *task, const struct syscall_rule *rule,
                               const uint64_t *args)
{
    const struct sites *sites = task->space->sites;
    if (!sites || !alters_range(rule->role, args) || !modules_have_code_in(sites, args[0], args[1]))
        return false;
    vec_for_each (other, &task->space->tasks)
        if ((*other)->syscall.is_cloning && (*other)->state != TASK_EXITING)
            return true;
    return false;
}

void process_changes_before(struct task *task)
{
    struct syscall_state *state = &task->syscall;
    enum syscall_role role = state->rule->role;
    const uint64_t *args = state->args;
    state->mappings_before = task->space->sites ? task->space->sites->mappings.count : 0;
    state->is_cloning = role_makes_task(role);
    if (role == ROLE_SIGACTION && signal_is_forced((int)args[0])) {
        /* Read now, as the old action may be written over it. */
        state->sets_action = args[1] || !syscall_is_named(state->rule, "rt_sigaction");
        task->memory.read(&task->memory, args[1], &state->new_action, sizeof state->new_action);
    } else if ((role == ROLE_SECCOMP && args[0] <= SECCOMP_SET_MODE_FILTER) ||
               (role == ROLE_PRCTL && (int)args[0] == PR_SET_SECCOMP)) {
        state->installs_filter = true;
        task->process->filters_arriving++;
    } else if (role == ROLE_EXEC) {
        lifecycle_before_exec(task);
    } else if (task->space->sites && alters_range(role, args)) {
        if (role != ROLE_UNMAP && task->engine->config.probes && task->space->tasks.count > 1 &&
            modules_have_code_in(task->space->sites, args[0], args[1]))
            task_notice(task, "it changed a mapping of its code, and other threads' calls there "
                              "were missed meanwhile");
        state->changes_modules = modules_before_change(task, args[0], args[1]);
    }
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

static void after_filter(struct task *task)
{
    task->process->filters_arriving--;
    /* It may have been applied to every thread. */
    vec_for_each (other, &task->space->tasks)
        seccomp_forget(&(*other)->seccomp);
    check_repairable(task);
}

void process_changes_after(struct task *task, int64_t result)
{
    struct syscall_state *state = &task->syscall;
    enum syscall_role role = state->rule->role;
    const uint64_t *args = state->args;
    /* The old i386 mmap passes its arguments in memory, and so always counts. */
    bool maps_code =
        role == ROLE_MMAP &&
        (((args[2] & PROT_EXEC) && !(args[3] & MAP_ANONYMOUS)) ||
         (state->rule->abi->word_size < sizeof(uint64_t) && syscall_is_named(state->rule, "mmap")));
    if (state->changes_modules)
        modules_after_change(task);
    if (state->changes_modules || maps_code) {
        space_invalidate_modules(task->space, task);
        task->space->needs_scan = true;
    }
    if (role == ROLE_SIGPROCMASK || role == ROLE_SIGRETURN)
        forced_note_mask(task);
    if (task->space->sites && (role == ROLE_SIGRETURN || role_makes_task(role)))
        sites_bypass_breakpoint(task);
    if (role == ROLE_EXEC)
        lifecycle_after_exec(task, result == 0);
    if (role == ROLE_PRCTL && (int)args[0] == PR_SET_NAME)
        task->thread.comm = procfs_comm(task->thread.tid);
    if (state->sets_action && result >= 0)
        after_sigaction(task);
    if (state->installs_filter)
        after_filter(task);
    state->sets_action = state->installs_filter = state->changes_modules = state->is_cloning =
        false;
}
