#include "sources/ptrace/traps.h"

#include "sources/ptrace/calls/site_hits.h"
#include "sources/ptrace/calls/wraps.h"
#include "sources/ptrace/control/position.h"
#include "sources/ptrace/control/remote_syscall.h"
#include "sources/ptrace/control/retreat.h"
#include "sources/ptrace/link/agent_link.h"
#include "sources/ptrace/link/agent_slots.h"
#include "sources/ptrace/sites/detours.h"
#include "sources/ptrace/sites/sites.h"
#include "sources/ptrace/syscalls/dispatch.h"
#include "sources/ptrace/syscalls/memory_calls.h"
#include "sources/ptrace/syscalls/syscall_sites.h"
#include "sources/ptrace/task.h"
#include "sources/ptrace/tiering.h"

enum {
    SI_CODE_USER_DISPATCH = 2
};

void traps_expect_repeats(struct task *task, size_t count)
{
    struct site *site = count ? sites_find(task->space->sites, task_pc(task)) : NULL;
    if (site)
        site_hit_expect_repeats(task, site, count);
}

/* A hook times a call far better than a stop can. Says whether one can do what it could not before.
 */
static bool hook_will_do(struct task *task, const struct site *site, bool was_jump)
{
    if (site->jump_start != site->address || !task->slot || task->engine->calls_need_stacks)
        return false;
    if (site->is_wrapped && !was_jump)
        return true;
    bool has_new_returns = site_hit_watch_returns(task, site);
    return (has_new_returns || !was_jump) && site->jump_start == site->address;
}

/* The task's pc is at the site, and it goes on from probe point `first`. */
static void pass_site(struct task *task, target_addr address, size_t first, bool is_trap)
{
    struct site *site = sites_find(task->space->sites, address);
    if (!site)
        return;
    if (site->unwraps)
        wraps_unwrap(task);
    bool was_jump = site->jump_start == address;
    if (is_trap)
        tiering_note_trap(task, site);
    if (!first && hook_will_do(task, site, was_jump))
        return;
    site_hit_run(task, site, first);
    task_set_pc(task, detours_resume_address(task, site));
    syscall_sites_pass_trap(task, address);
}

/* If the engine dies now, the trap is delivered: the standby must tell whether the pc has moved. */
static void mark_as_seen(struct task *task, const siginfo_t *info)
{
    if (!standby_of(task))
        return;
    siginfo_t marked = *info;
    marked.si_errno = STANDBY_TRAP_SEEN;
    marked.si_addr = (void *)(uintptr_t)task->standby.trapped_at;
    ptrace(PTRACE_SETSIGINFO, task->thread.tid, NULL, &marked);
}

/*
 * A signal does not queue behind itself. If the program's own was pending, it arrives in place of
 * ours: this sends it on, and as it is blocked again the kernel queues it again.
 */
static void repair(struct task *task, const siginfo_t *info)
{
    task->at_safe_point = true;
    if (!signal_was_sent(info))
        mark_as_seen(task, info);
    else
        task->signal_to_send = info->si_signo;
    forced_repair(task, info->si_signo);
    /* Any remote syscall queues it, to come back by the usual way even if it is not blocked. */
    if (task->signal_to_send)
        REMOTE_SYSCALL(task, "gettid", 0);
}

static bool take_over_hook(struct task *task, const siginfo_t *info)
{
    struct position position;
    if (!position_locate(task, &position))
        return false;
    *task_edit_registers(task) = position.registers;
    repair(task, info);
    position_abandon_hook(task, &position);
    if (task->slot)
        agent_note_stack(task);
    if (position.point.stage == STAGE_NONE && !wraps_try_again(task, &position.point))
        pass_site(task, position.point.original, position.point.probes_done, false);
    return true;
}

/* A site may have gone since the thread hit it. If it stops there again, that is its own doing. */
static bool is_our_breakpoint(struct task *task, target_addr address)
{
    const struct sites *sites = task->space->sites;
    bool is_again = task->stale_site == address;
    task->stale_site = 0;
    if (sites_find(sites, address))
        return true;
    if (is_again || !map_get(&sites->withdrawn, address))
        return false;
    task->stale_site = address;
    return true;
}

static bool take_far_jump(struct task *task, const siginfo_t *info, target_addr address)
{
    const struct code_point *point = arenas_point_at(&task->space->sites->arenas, address);
    if (!point || !point->far_target)
        return false;
    task_set_pc(task, point->far_target);
    repair(task, info);
    return true;
}

static bool claim_breakpoint(struct task *task, const siginfo_t *info)
{
    struct space *space = task->space;
    target_addr address = task_pc(task) - task_cpu(task)->breakpoint_advance;
    if (space->agent && address == agent_stop_address(space->agent))
        return take_over_hook(task, info);
    if (!is_our_breakpoint(task, address))
        return take_far_jump(task, info, address);
    /* A sent signal may find the thread just past a one-byte instruction that has a site. */
    if (signal_was_sent(info) && !forced_is_blocked(task, SIGTRAP) &&
        address + sites_instruction_size(task, address) == task_pc(task))
        return false;
    task_set_pc(task, address);
    repair(task, info);
    pass_site(task, address, 0, true);
    return true;
}

static bool claim_dispatch(struct task *task, const siginfo_t *info)
{
    const struct abi_cpu *cpu = task_cpu(task);
    if (!dispatch_is_on(task))
        return false;
    const uint64_t *word = task_registers(task)->word;
    bool rolled_back = (int64_t)word[cpu->syscall_active] >= 0 &&
                       word[cpu->syscall_active] == word[cpu->syscall_number];
    if (info->si_code != SI_CODE_USER_DISPATCH &&
        (!signal_was_sent(info) || !rolled_back || !forced_is_blocked(task, SIGSYS)))
        return false;
    task_set_pc(task, task_pc(task) - cpu->syscall_size);
    task_edit_registers(task)->word[cpu->syscall_active] = (uint64_t)-1;
    task->syscall.take_stop = true;
    /* A call that another ABI's instruction makes cannot be made in a stub. */
    task->standby.syscall_at = info->si_arch == task->thread.abi->audit_arch ? task_pc(task) : 0;
    repair(task, info);
    if (task->slot)
        tiering_note_dispatch(task);
    return true;
}

static bool claim_fault(struct task *task, const siginfo_t *info)
{
    if (signal_was_sent(info) && !forced_is_blocked(task, info->si_signo))
        return false;
    /* Some jumps have a privileged instruction in place of a breakpoint: see arch/agent.h. */
    if ((info->si_code == SI_KERNEL || signal_was_sent(info)) &&
        is_our_breakpoint(task, task_pc(task))) {
        repair(task, info);
        pass_site(task, task_pc(task), 0, true);
        return true;
    }
    /* The agent followed a bad pointer of the program's. A stop can do that safely. */
    if (agent_contains(task->space->agent, task_pc(task)))
        return take_over_hook(task, info);
    const struct code_point *point = arenas_point_at(&task->space->sites->arenas, task_pc(task));
    if (!point || !point->is_hook)
        return false;
    /* With no block yet, the hook wanted a few words of a stack that has none left. */
    if (agent_finds_block_in_table(task->thread.abi->agent))
        return take_over_hook(task, info);
    repair(task, info);
    retreat_begin(task, REACH_TRAPS, "it has taken the register or the memory of the agent");
    return true;
}

/* The instruction runs again once xtrace has gone, and faults again if that was not the cause. */
static bool claim_stack_overflow(struct task *task, const siginfo_t *info)
{
    if (info->si_signo != SIGSEGV || info->si_code != SEGV_MAPERR ||
        !memory_stack_is_crowded_out(task, (uintptr_t)info->si_addr))
        return false;
    repair(task, info);
    retreat_begin(task, REACH_NOTHING, "its stack needs the address space that xtrace had taken");
    return true;
}

bool traps_claim(struct task *task, const siginfo_t *info)
{
    if (!task->space->sites)
        return false;
    task->standby.trapped_at = task_pc(task);
    task_log(task, DEBUG_STOPS, "signal %d, code %d, at pc %#llx", info->si_signo, info->si_code,
             (unsigned long long)task_pc(task));
    switch (info->si_signo) {
    case SIGTRAP:
        if (info->si_code != TRAP_TRACE)
            return claim_breakpoint(task, info);
        /* Each step into a detour would be taken back to the site. */
        retreat_begin(task, REACH_NOTHING, "it single-steps itself");
        return false;
    case SIGSYS:
        return claim_dispatch(task, info);
    case SIGSEGV:
    case SIGBUS:
        return claim_fault(task, info) || claim_stack_overflow(task, info);
    default:
        return false;
    }
}

void traps_check_for_harm(struct task *task)
{
    const struct sites *sites = task->space->sites;
    if (!sites ||
        !(sites_own_memory(sites, task_pc(task), 1) || sites_own_memory(sites, task_sp(task), 1)))
        return;
    task->engine->harmed = true;
    task_notice(task, "it faulted in xtrace's code, and could not be taken back to its own");
}
