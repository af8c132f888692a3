#include "sources/ptrace/link/syscall_table.h"

#include "sources/ptrace/link/agent_link.h"
#include "sources/ptrace/sites/staging.h"
#include "sources/ptrace/syscalls/memory_files.h"
#include "sources/ptrace/syscalls/transfers.h"
#include "sources/ptrace/task.h"

enum syscall_action agent_action_for(const struct syscall_rule *rule)
{
    if (rule->number >= SYSCALL_NUMBER_LIMIT || (rule->callee && !rule->callee->plan_count))
        return SYSCALL_STOP;
    switch (rule->role) {
    case ROLE_CLONE:
    case ROLE_CLONE3:
    case ROLE_FORK:
    case ROLE_VFORK:
    case ROLE_EXEC:
    case ROLE_SIGRETURN:
    case ROLE_RESTART:
    case ROLE_RARE_MEMORY:
    case ROLE_PTRACE:
    case ROLE_MOUNT:
    case ROLE_UNMOUNT:
    case ROLE_PRCTL:
    case ROLE_SECCOMP:
    case ROLE_CHROOT:
        return SYSCALL_STOP;
    case ROLE_WAIT_MILLISECONDS:
    case ROLE_WAIT_TIMESPEC:
        /* If it is interrupted, the engine needs to know when it began. */
        return SYSCALL_RECORD;
    default:
        return rule->callee ? SYSCALL_RECORD : SYSCALL_PASS;
    }
}

static enum syscall_check check_for(const struct syscall_rule *rule)
{
    switch (rule->role) {
    case ROLE_NONE:
        return memory_files_check_for(rule);
    case ROLE_MMAP:
        return CHECK_MMAP;
    case ROLE_MPROTECT:
        return CHECK_MPROTECT;
    case ROLE_UNMAP:
    case ROLE_MADVISE:
    case ROLE_EXAMINES_RANGE:
        return CHECK_RANGE;
    case ROLE_REMAP:
        return CHECK_REMAP;
    case ROLE_BRK:
        return CHECK_BRK;
    case ROLE_ARCH_PRCTL:
        return CHECK_ARCH_PRCTL;
    case ROLE_SIGACTION:
        return CHECK_SIGACTION;
    case ROLE_SIGPROCMASK:
        return CHECK_SIGPROCMASK;
    default:
        return rule->role >= ROLE_WAIT_MILLISECONDS ? CHECK_EINTR : CHECK_NOTHING;
    }
}

void agent_publish_syscall(struct task *task, const struct syscall_rule *rule)
{
    struct agent_link *link = task->space->agent;
    if (!link || link->syscall_published[rule->number])
        return;
    link->syscall_published[rule->number] = true;
    if (rule->callee)
        rings_expect_callee(task->engine, rule->callee);
    struct agent_syscall entry = {.check = check_for(rule), .action = SYSCALL_STOP};
    if (link->has_threads && entry.check == CHECK_EINTR)
        entry.check = transfer_check_for(rule);
    if (!agent_publish_plans(task, rule->callee, &entry.plans))
        return;
    /* Other threads are reading this, so the action goes in last. */
    target_addr address =
        link->tables + offsetof(struct agent_tables, syscalls) + rule->number * sizeof entry;
    staging_add(task, PHASE_SUPPORT, address, &entry, sizeof entry);
    bool is_watched = memory_files_watch(task, rule);
    entry.action = is_watched ? SYSCALL_STOP : agent_action_for(rule);
    staging_add(task, PHASE_PUBLISH, address, &entry, sizeof entry);
    bool is_bypassed = !is_watched && (entry.check == CHECK_NOTHING ||
                                       (entry.check == CHECK_EINTR && !link->has_threads));
    if (agent_action_for(rule) == SYSCALL_PASS)
        staging_add(task, PHASE_PUBLISH, agent_bypass_table(link) + rule->number, &is_bypassed,
                    sizeof is_bypassed);
}

void agent_publish_again(struct task *task,
                         bool (*is_affected)(const struct task *, const struct syscall_rule *))
{
    struct agent_link *link = task->space->agent;
    struct syscall_rule *const *rules = task->engine->rules.known[task->thread.abi->index];
    for (size_t number = 0; link && number < SYSCALL_NUMBER_LIMIT; number++) {
        if (link->syscall_published[number] && is_affected(task, rules[number])) {
            link->syscall_published[number] = false;
            agent_publish_syscall(task, rules[number]);
        }
    }
}

static bool is_wait(const struct task *task UNUSED, const struct syscall_rule *rule)
{
    return rule->role >= ROLE_WAIT_MILLISECONDS;
}

void agent_note_threads(struct task *task)
{
    struct agent_link *link = task->space->agent;
    if (!link || link->has_threads || task->process->task_count == 1)
        return;
    link->has_threads = true;
    agent_publish_again(task, is_wait);
}

void agent_publish_known_syscalls(struct task *task)
{
    struct syscall_rule *const *rules = task->engine->rules.known[task->thread.abi->index];
    for (size_t number = 0; agent_dispatches(task->space->agent) && number < SYSCALL_NUMBER_LIMIT;
         number++)
        if (rules[number])
            agent_publish_syscall(task, rules[number]);
}
