#include "sources/ptrace/signals.h"

#include "decode/names.h"
#include "host/procfs.h"
#include "sources/ptrace/calls/calls.h"
#include "sources/ptrace/control/loan.h"
#include "sources/ptrace/control/park.h"
#include "sources/ptrace/control/position.h"
#include "sources/ptrace/sites/sites.h"
#include "sources/ptrace/standby/standby_actions.h"
#include "sources/ptrace/syscalls/handler_frames.h"
#include "sources/ptrace/syscalls/restarts.h"
#include "sources/ptrace/task.h"
#include "sources/ptrace/traps.h"

#include <errno.h>

#define IGNORED_BY_DEFAULT \
    (SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH))
#define STOPS_BY_DEFAULT \
    (SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU))

enum effect {
    EFFECT_NONE, /* or a group stop, which is seen when it happens */
    EFFECT_HANDLER,
    EFFECT_DEATH,
};

static enum effect effect_of(const struct task *task, int signal)
{
    CLEANUP(buffer_deinit) struct buffer status = {0};
    procfs_read(task->thread.tid, "status", &status);
    if (procfs_number(&status, "SigCgt", 16) & SIGNAL_BIT(signal))
        return EFFECT_HANDLER;
    uint64_t harmless =
        procfs_number(&status, "SigIgn", 16) | IGNORED_BY_DEFAULT | STOPS_BY_DEFAULT;
    return harmless & SIGNAL_BIT(signal) ? EFFECT_NONE : EFFECT_DEATH;
}

static bool signal_is_fault(int signal)
{
    return signal_is_forced(signal) || signal == SIGILL || signal == SIGFPE;
}

/* A fault, or a seccomp trap, names the instruction as well as leaving the pc there. */
static void correct_fault_address(struct task *task, siginfo_t *info, target_addr old_pc)
{
    void **address = info->si_signo == SIGSYS ? &info->si_call_addr : &info->si_addr;
    const struct sites *sites = task->space->sites;
    /* A syscall that was made in a stub has been taken out of it by now. */
    bool is_moved =
        (uintptr_t)*address == old_pc ||
        (info->si_signo == SIGSYS && sites && sites_own_memory(sites, (uintptr_t)*address, 1));
    if (is_moved && (uintptr_t)*address != task_pc(task)) {
        *address = (void *)(uintptr_t)task_pc(task);
        ptrace(PTRACE_SETSIGINFO, task->thread.tid, NULL, info);
    }
}

static void emit_signal(struct task *task, const siginfo_t *info, bool is_fatal)
{
    struct position position;
    struct frame_registers registers;
    frame_registers_from(
        task_cpu(task),
        position_locate(task, &position) ? &position.registers : task_registers(task), &registers);
    task_emit(task, &(struct event){
                        .type = EVENT_SIGNAL,
                        .time = task->calls.now,
                        .memory = &task->memory,
                        .registers = &registers,
                        .signal = info,
                        .signal_is_fatal = is_fatal,
                    });
}

/* Another thread's trap has reset this signal's action, and the engine has yet to see that stop. */
static bool action_is_lost(struct task *task, const siginfo_t *info, enum effect effect)
{
    return task->space->sites && effect == EFFECT_DEATH && signal_is_forced(info->si_signo) &&
           forced_handler(task, info->si_signo) != (uintptr_t)SIG_DFL &&
           (signal_was_sent(info) || (forced_handler(task, info->si_signo) != (uintptr_t)SIG_IGN &&
                                      !forced_is_blocked(task, info->si_signo)));
}

/* Whatever stop this is, the task may have come to it from a syscall that no one has seen end. */
static void catch_up_with_syscall(struct task *task)
{
    if (task->runs_free && !task->slot)
        syscall_take_over(task);
    else
        position_settle(task);
}

void signals_on_delivery_stop(struct task *task)
{
    restart_on_stop(task);
    siginfo_t info;
    if (ptrace(PTRACE_GETSIGINFO, task->thread.tid, NULL, &info) != 0 || traps_claim(task, &info) ||
        (info.si_signo == SIGTRAP && !signal_was_sent(&info) && code_copies_claim_trap(task)))
        return;
    if (loan_claim_stray_bell(task, &info)) {
        catch_up_with_syscall(task);
        return;
    }
    int signal = task->signal_to_send = WSTOPSIG(task->stop.status);
    task->process->signals_seen++;
    bool has_sites = task->space->sites;
    target_addr old_pc = task_pc(task);
    catch_up_with_syscall(task);
    if (standby_withholds(task, &info))
        return;

    task->goes_first = has_sites && forced_hold_blockers(task, signal);
    task_restop_if(task, task->goes_first);
    bool matters = task->signal_to_send && (has_sites || task->syscall.phase == SYSCALL_RESUMING);
    enum effect effect = matters ? effect_of(task, signal) : EFFECT_NONE;
    if (action_is_lost(task, &info, effect)) {
        /* This queues the signal again. */
        forced_restore_action(task, signal);
        if (!task->signal_to_send)
            return;
    }
    /* Whatever the effect seems: another thread may set a handler before this one runs again. */
    position_evict(task);
    if (!signal_was_sent(&info) && signal_is_fault(signal)) {
        traps_check_for_harm(task);
        correct_fault_address(task, &info, old_pc);
    }
    syscall_report_interruption(task, effect != EFFECT_NONE);
    bool is_fatal = signal_dumps_core(signal) && effect_of(task, signal) == EFFECT_DEATH;
    emit_signal(task, &info, is_fatal);
    if (is_fatal && signal_is_fault(signal) && !signal_was_sent(&info))
        give_way_to_fatal_fault(task);
    if (effect == EFFECT_HANDLER)
        rewind_fail_for_handler(task);

    if (has_sites) {
        task_restop_if(task, true);
        task->calls.interrupted_sp = task_sp(task);
        task->signal_in_flight = signal;
    } else if (effect != EFFECT_NONE) {
        syscall_leave_for_handler(task, task_sp(task));
    }
}

/* If the signal had a handler, the kernel has built its frame and changed the mask. */
static void enter_handler(struct task *task)
{
    struct open_calls *calls = &task->calls;
    target_addr sp = task_sp(task);
    int signal = task->signal_in_flight;
    task->signal_in_flight = 0;
    task->goes_first = false;
    if (sp == calls->interrupted_sp)
        return;
    rewind_correct_frame(task);
    handler_frames_enter(task);
    syscall_leave_for_handler(task, calls->interrupted_sp);
    standby_enter_handler(task);
    forced_note_delivery(task, signal);
    forced_note_mask(task);
    target_addr base;
    if (sp > calls->interrupted_sp &&
        task_cpu(task)->signal_stack(task_registers(task), &task->memory, &base) && base < sp) {
        calls->signal_stack_base = base;
        calls->signal_stack_size = sp + 2 * sizeof sp - base;
        calls->signal_stack_floor = calls->interrupted_sp - task_cpu(task)->red_zone;
    }
}

void signals_on_event_stop(struct task *task)
{
    int signal = WSTOPSIG(task->stop.status);
    task->group_stopped = STOPS_BY_DEFAULT & SIGNAL_BIT(signal);
    restart_on_stop(task);
    if (task->signal_in_flight) {
        enter_handler(task);
    } else if (forced_is_pending(task)) {
        /* The pc and the mask mean nothing until that trap is reported, which comes next. */
        task->group_stopped = false;
        task->restop = RESTOP_AFTER_SIGNAL;
        return;
    } else {
        catch_up_with_syscall(task);
    }
    task->at_safe_point = true;

    if (task->group_stopped && !task->stop_reported) {
        syscall_report_interruption(task, true);
        task_emit(task, &(struct event){
                            .type = EVENT_GROUP_STOP,
                            .time = task->calls.now,
                            .stop_signal = signal,
                        });
    }
    task->stop_reported = task->group_stopped;
    if (task->park_wanted && task->state == TASK_STOPPED)
        park_task(task);
}
