#include "sources/ptrace/syscalls/syscalls.h"

#include "sources/ptrace/calls/calls.h"
#include "sources/ptrace/control/loan.h"
#include "sources/ptrace/control/position.h"
#include "sources/ptrace/control/remote_memory.h"
#include "sources/ptrace/link/agent_slots.h"
#include "sources/ptrace/link/inquiries.h"
#include "sources/ptrace/link/known_stacks.h"
#include "sources/ptrace/standby/leftovers.h"
#include "sources/ptrace/standby/standby_calls.h"
#include "sources/ptrace/syscalls/finisher.h"
#include "sources/ptrace/syscalls/listed_memory.h"
#include "sources/ptrace/syscalls/process_changes.h"
#include "sources/ptrace/syscalls/restarts.h"
#include "sources/ptrace/syscalls/subcalls.h"
#include "sources/ptrace/syscalls/timeouts.h"
#include "sources/ptrace/task.h"
#include "sources/ptrace/tiering.h"

#include <errno.h>

enum {
    HIGHEST_ERRNO = 4095,
};

const struct syscall_rule *syscall_blocked_in(struct task *task)
{
    struct blocked_call call;
    if (!blocked_call_read(task->thread.tid, &call) || !call.in_syscall)
        return NULL;
    return syscall_rule_for(&task->engine->rules, task->thread.abi, call.number);
}

static bool continues_call(const struct syscall_state *state, const struct syscall_rule *rule)
{
    return state->phase == SYSCALL_RESUMING && (rule == state->rule || rule->role == ROLE_RESTART);
}

static void forget_interruptions(struct syscall_state *state)
{
    state->asleep_since = state->timeout = 0;
    state->causeless_interruptions = 0;
    state->is_rerun = false;
}

struct open_call *syscall_begin(struct task *task, const struct syscall_rule *rule,
                                const uint64_t *args, target_addr sp, target_addr after)
{
    struct syscall_state *state = &task->syscall;
    uint64_t interrupted_number = state->rule ? state->rule->number : 0;
    if (state->starts_afresh || !continues_call(state, rule))
        state->since = task->calls.now;
    state->starts_afresh = false;
    if (!continues_call(state, rule)) {
        forget_interruptions(state);
        interrupted_number = rule->number;
    } else if (!state->exit_reported) {
        return NULL;
    }
    task->thread.last_syscall = rule->number;
    state->rule = rule;
    state->after = after;
    state->interruption = 0;
    state->exit_reported = false;
    state->open = NULL;
    memmove(state->args, args, sizeof state->args);
    if (rule->role == ROLE_SIGRETURN)
        calls_leave_handler(task, sp);
    uint64_t inner_args[SYSCALL_ARG_COUNT];
    args = state->args;
    if (rule->abi->subcalls) {
        args = memcpy(inner_args, args, sizeof inner_args);
        rule = subcall_unwrap(&task->engine->rules, rule, &task->memory, inner_args);
    }
    if (!rule->callee) {
        /* The stops of a scheduler are no part of the goroutine that it has just put to sleep. */
        if (task->calls.runs_goroutine)
            calls_unwind_to(task, sp);
        return NULL;
    }

    struct open_call *open = calls_enter_syscall(task, rule->callee, sp, after);
    if (!open) {
        struct open_call *earlier = task->calls.top;
        state->open = earlier && earlier->call.callee == rule->callee ? earlier : NULL;
        return NULL;
    }
    memcpy(open->call.words.integers, args, sizeof state->args);
    open->call.is_subcall = rule != state->rule;
    if (rule->role == ROLE_RESTART)
        open->call.words.integers[0] = interrupted_number;
    state->open = open;
    return open;
}

void syscall_finish(struct task *task, int64_t result, const struct memory *memory)
{
    struct syscall_state *state = &task->syscall;
    state->phase = SYSCALL_OUTSIDE;
    if (!state->open)
        return;
    struct call *call = &state->open->call;
    if (state->open != task->calls.top)
        calls_abandon(task, call->depth + 1, CALL_UNWOUND);
    bool failed = result < 0 && result >= -HIGHEST_ERRNO && !state->tamper.succeeds;
    call->error = failed ? (int)-result : 0;
    call->words.results[0] = failed ? (uint64_t)result : abi_word(state->rule->abi, result);
    calls_pop(task, CALL_RETURNED, memory);
}

static void set_result(struct task *task, int64_t result)
{
    task_edit_registers(task)->word[task_cpu(task)->syscall_result] = (uint64_t)result;
}

void syscall_report_interruption(struct task *task, bool noticed)
{
    struct syscall_state *state = &task->syscall;
    if (state->phase != SYSCALL_RESUMING || !state->interruption)
        return;
    if (state->interruption > 0) {
        if (noticed)
            syscall_finish(task, state->interruption, &task->memory);
        state->take_stop = !noticed;
        return;
    }
    bool fails = state->interruption == -EINTR && noticed;
    int64_t shown = state->interruption == -EINTR && !fails ? -ERESTARTNOHAND : state->interruption;
    syscall_finish(task, shown, &task->memory);
    if (fails) {
        set_result(task, -EINTR);
        state->take_stop = false;
    } else {
        state->phase = SYSCALL_RESUMING;
        state->exit_reported = true;
        state->starts_afresh |= noticed;
    }
}

void syscall_leave_for_handler(struct task *task, target_addr sp)
{
    struct syscall_state *state = &task->syscall;
    if (state->phase == SYSCALL_RESUMING && state->open)
        calls_expect_repeat(task, state->open->call.callee, sp);
    state->phase = SYSCALL_OUTSIDE;
    state->open = NULL;
    state->take_stop = state->is_ready = false;
}

static void poke_arguments(struct task *task, const struct poke *pokes)
{
    struct open_call *open = task->syscall.open;
    for (size_t i = 0; open && i < SYSCALL_ARG_COUNT; i++) {
        if (!pokes[i].size)
            continue;
        if (remote_write(task, open->call.words.integers[i], pokes[i].bytes, pokes[i].size))
            open->call.tampered |= TAMPER_POKED;
        else if (!task->engine->config.like_strace)
            task_notice(task, "cannot poke argument %zu of %s: it points to no writable memory",
                        i + 1, open->call.callee->name);
        else
            sink_notice(task->engine->config.sink,
                        "poke_tcb: Failed to tamper with process %d: couldn't poke",
                        task->thread.tid);
    }
}

/* On a busy machine, some of a wait's own time may have been taken for the delay of its stop. */
static void restore_waited_time(struct task *task, int64_t result)
{
    const struct open_call *open = task->syscall.open;
    uint64_t elapsed = open ? excess(task->calls.now, open->call.start) : 0;
    if (elapsed < CROWDING_GAP)
        return;
    uint64_t shown = task->calls.now - task->thread.overhead - open->net_start;
    task->thread.overhead -= excess(min_u64(timeout_that_ran_out(task, result), elapsed), shown);
}

void syscall_end_at_stop(struct task *task, int64_t result)
{
    struct syscall_state *state = &task->syscall;
    struct tamper tamper = state->tamper;
    state->tamper = (struct tamper){.succeeds = tamper.succeeds};
    state->take_stop = false;
    timeout_restore(task);
    listed_memory_after(task);
    if (tamper.skip) {
        result = tamper.result;
        set_result(task, result);
        if (state->open)
            state->open->call.tampered |= TAMPER_RESULT;
    } else if (restart_await(task, result)) {
        return;
    }
    restore_waited_time(task, result);
    poke_arguments(task, tamper.poke_exit);
    if (tamper.delay_exit)
        task->delayed_until = task->stop.time + tamper.delay_exit;
    syscall_finish(task, result, &task->memory);
    state->tamper.succeeds = false;
    process_changes_after(task, result);
    tiering_note_syscall(task);
}

static void announce(struct task *task, struct open_call *open)
{
    const struct capture_plan *plan = call_plan(&open->call);
    struct frame_registers registers;
    struct call_scene scene = {.memory = &task->memory};
    if (!plan || plan_needs_stack(plan)) {
        frame_registers_from(task_cpu(task), task_registers(task), &registers);
        registers.pc = open->call.caller;
        scene.registers = &registers;
        known_stacks_learn(task, &open->call, &scene);
    }
    open->call.entered_at_stop = true;
    calls_announce(task, open, &scene);
}

/* The task was blocked in this call when the trace of it began. */
static void announce_blocked(struct task *task)
{
    struct syscall_state *state = &task->syscall;
    uint64_t since = state->since;
    int64_t interruption = state->interruption;
    bool is_rerun = state->is_rerun;
    state->phase = SYSCALL_OUTSIDE;
    struct open_call *open =
        syscall_begin(task, state->rule, state->args, task_sp(task), task_pc(task));
    state->phase = SYSCALL_RESUMING;
    state->interruption = interruption;
    state->since = since;
    state->is_rerun = is_rerun;
    if (open) {
        open->call.already_running = true;
        announce(task, open);
    } else if (interruption == -ERESTART_RESTARTBLOCK && task->engine->config.like_strace) {
        state->exit_reported = true; /* so restart_syscall is shown, if that is selected */
    }
}

void syscall_announce_rerun(struct task *task)
{
    struct syscall_state *state = &task->syscall;
    struct open_call *open =
        syscall_begin(task, state->rule, state->args, task_sp(task), state->after);
    if (open)
        announce(task, open);
}

void syscall_take_over(struct task *task)
{
    struct syscall_state *state = &task->syscall;
    const struct abi_cpu *cpu = task_cpu(task);
    const struct registers *registers = task_registers(task);
    int64_t result = syscall_signed(task->thread.abi, registers->word[cpu->syscall_result]);
    stop_delay_note_cpu_time(task);
    if (state->phase == SYSCALL_IN_AGENT) {
        syscall_end_at_stop(task, result);
        return;
    }

    int64_t number = syscall_signed(task->thread.abi, registers->word[cpu->syscall_active]);
    /* The agent has handed over the end of a call that it did not record. */
    bool is_handed_over = number < 0 && task->slot && task->stop.status >> 8 == SIGTRAP;
    if (is_handed_over && cpu->rewinds_before_stops)
        number = rewind_find_handed_call(task);
    else if (is_handed_over)
        AGENT_BLOCK_READ(task, syscall_number, &number);
    struct __ptrace_syscall_info info;
    if (state->phase != SYSCALL_OUTSIDE || number < 0 || !syscall_info(task->thread.tid, &info))
        return;
    const struct abi *abi = abi_for_audit_arch(info.arch);
    state->rule = syscall_rule_for(&task->engine->rules, abi, (uint64_t)number);
    /* rewind_undo has found the argument that shares a register with the result. */
    for (size_t i = cpu->rewinds_before_stops; i < SYSCALL_ARG_COUNT; i++)
        state->args[i] = abi_word(abi, registers->word[abi->cpu->syscall_args[i]]);
    task->thread.last_syscall = (uint64_t)number;
    state->open = NULL;
    state->after = task_pc(task);
    state->since = timeout_unseen_start(task);
    state->exit_reported = false;
    forget_interruptions(state);
    if (restart_await(task, result) && !task->seen && !task->awaiting_exec)
        announce_blocked(task);
}

void syscall_announce_again(struct task *task)
{
    struct syscall_state *state = &task->syscall;
    if (state->phase != SYSCALL_RESUMING || state->exit_reported)
        return;
    if (state->interruption)
        announce_blocked(task);
    else
        state->exit_reported = true; /* it has yet to run, so its entry will do */
}

static void apply_tamper(struct task *task, struct open_call *open)
{
    struct syscall_source *source = task->engine->config.syscalls;
    if (!source->tamper || !task->reported)
        return;
    struct tamper *tamper = &task->syscall.tamper;
    struct event entry = {
        .type = EVENT_CALL_ENTER,
        .time = open->call.start,
        .thread = &task->thread,
        .memory = &task->memory,
        .call = &open->call,
    };
    source->tamper(source, &entry, tamper);
    poke_arguments(task, tamper->poke_enter);
    if (tamper->skip)
        task_edit_registers(task)->word[task_cpu(task)->syscall_active] =
            tamper->substitute ? tamper->substitute : (uint64_t)-1;
    task->signal_to_send = tamper->signal;
    if (tamper->delay_enter || tamper->delay_exit)
        open->call.tampered |= TAMPER_DELAYED;
    if (tamper->delay_enter)
        task->delayed_until = task->stop.time + tamper->delay_enter;
}

/*
 * Sends the task back to before the instruction. Run with a stop pending instead, a large write
 * would come out short.
 */
static bool cancel(struct task *task, const struct __ptrace_syscall_info *info)
{
    const struct abi_cpu *cpu = task_cpu(task);
    struct registers before_call = *task_registers(task);
    before_call.word[cpu->syscall_number] = before_call.word[cpu->syscall_active];
    before_call.word[cpu->syscall_active] = (uint64_t)-1;
    before_call.word[cpu->pc] -= cpu->syscall_size;
    if (seccomp_lets_skip(task, info->entry.args, info->instruction_pointer)) {
        *task_edit_registers(task) = before_call;
    } else if (info->arch == task->thread.abi->audit_arch &&
               loan_replace_call(task, &before_call)) {
        task->at_safe_point = true;
        if (task->state != TASK_EXITING)
            process_changes_while_waiting(task);
    } else {
        return false;
    }
    task->syscall.interruption = 0;
    return true;
}

static void on_entry(struct task *task, struct __ptrace_syscall_info *info)
{
    struct syscall_state *state = &task->syscall;
    const struct abi *abi = abi_for_audit_arch(info->arch);
    task->space->is_frozen = false;
    if (!abi)
        return;
    const struct syscall_rule *rule =
        syscall_rule_for(&task->engine->rules, abi, abi_word(abi, info->entry.nr));
    task_log(task, DEBUG_STOPS, "it enters %s",
             abi_syscall_name(abi, rule->number) ?: "an unknown syscall");
    if ((task->awaiting_exec && rule->role != ROLE_EXEC) ||
        (leftovers_make_syscall(task) && !continues_call(state, rule)))
        return;
    for (size_t i = 0; i < SYSCALL_ARG_COUNT; i++)
        info->entry.args[i] = abi_word(abi, info->entry.args[i]);

    target_addr after = position_at_syscall_entry(task, info->instruction_pointer);
    if (state->phase == SYSCALL_IN_AGENT)
        state->phase = SYSCALL_RESUMING;
    process_changes_check(task, rule, info->entry.args);
    inquiries_check(task, rule, info->entry.args);
    if ((task->park_wanted || task->restop_requested ||
         tiering_must_precede(task, rule, info->entry.args) ||
         process_changes_must_wait(task, rule, info->entry.args)) &&
        cancel(task, info))
        return;

    bool resumed = continues_call(state, rule);
    struct open_call *open =
        syscall_begin(task, rule, info->entry.args, info->stack_pointer, after);
    state->phase = SYSCALL_INSIDE;
    if (open) {
        announce(task, open);
        apply_tamper(task, open);
    }
    if (resumed)
        timeout_shorten(task);
    process_changes_before(task);
}

void syscalls_on_stop(struct task *task)
{
    struct __ptrace_syscall_info info;
    bool is_told = syscall_info(task->thread.tid, &info);
    /* SIGKILL has taken the thread from this stop, perhaps to that of its exit. */
    if ((!is_told || info.op == PTRACE_SYSCALL_INFO_NONE) &&
        task->syscall.phase == SYSCALL_INSIDE && task->syscall.open)
        task->syscall.open->call.lost_result = task->engine->config.like_strace;
    if (!is_told)
        return;
    info.instruction_pointer = standby_calls_own_pc(task, info.instruction_pointer);
    if (inquiry_stopped_at(task, info.instruction_pointer))
        return;
    stop_delay_note_cpu_time(task);
    if (task->syscall.phase == SYSCALL_FINISHING) {
        if (info.op != PTRACE_SYSCALL_INFO_EXIT && finisher_holds(task))
            return;
        restart_on_stop(task);
    }
    bool inside = task->syscall.phase == SYSCALL_INSIDE;
    if (info.op == PTRACE_SYSCALL_INFO_EXIT) {
        task->at_safe_point = true;
        if (inside)
            syscall_end_at_stop(task, info.exit.rval);
        else
            process_changes_while_waiting(task);
        /* A remote syscall would replace the first argument that such a kernel is to put back. */
        if (task_cpu(task)->rewinds_before_stops && task->syscall.phase == SYSCALL_RESUMING &&
            task->syscall.interruption)
            task->at_safe_point = false;
    } else if (!inside) {
        on_entry(task, &info);
    }
}
