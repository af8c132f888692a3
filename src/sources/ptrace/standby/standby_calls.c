#include "sources/ptrace/standby/standby_calls.h"

#include "sources/ptrace/link/agent_link.h"
#include "sources/ptrace/link/agent_slots.h"
#include "sources/ptrace/sites/sites.h"
#include "sources/ptrace/standby/standby_actions.h"
#include "sources/ptrace/standby/standby_link.h"
#include "sources/ptrace/syscalls/dispatch.h"
#include "sources/ptrace/syscalls/syscall_sites.h"
#include "sources/ptrace/task.h"

#include <errno.h>

enum {
    ACTION_SIGNAL_ARG,
    ACTION_NEW_ARG,
    ACTION_OLD_ARG,
};

static uint64_t argument(struct task *task, size_t index)
{
    return abi_word(task->thread.abi,
                    task_registers(task)->word[task_cpu(task)->syscall_args[index]]);
}

static int64_t result_of(struct task *task)
{
    return syscall_signed(task->thread.abi,
                          task_registers(task)->word[task_cpu(task)->syscall_result]);
}

static void move_pc(struct task *task, target_addr from, target_addr to)
{
    const struct abi_cpu *cpu = task_cpu(task);
    target_addr pc = task_pc(task);
    if (pc != from && pc != from - cpu->syscall_size)
        return;
    uint64_t *copy = &task_edit_registers(task)->word[cpu->standby->return_register];
    if (pc == from && *copy == from)
        *copy = to;
    task_set_pc(task, pc + (to - from));
}

/* A child is born in its parent's stub. */
static void find_inherited_stub(struct task *task)
{
    const struct standby_link *link = standby_mapped_in(task->space);
    if (!link)
        return;
    size_t size = standby_image_header(link->port)->stub_size;
    size_t index = (task_pc(task) - STANDBY_LABEL(link, stubs)) / size;
    if (index < STANDBY_STUB_COUNT) {
        task->standby.stub = STANDBY_LABEL(link, stubs) + index * size;
        task->standby.after = link->returns[index];
    }
}

/* Stubs are never reused, as a thread may be in any of them. Returns 0 if all are taken. */
static target_addr stub_for(struct task *task, struct standby_link *link, target_addr after)
{
    /* By the time that the stub goes on, the program's own code is whole again. */
    const struct code_point *point = arenas_point_at(&task->space->sites->arenas, after);
    after = point ? point->original : after;
    for (size_t tried = 0; tried < STANDBY_STUB_COUNT; tried++) {
        size_t index = (after + tried) % STANDBY_STUB_COUNT;
        if (!link->returns[index] &&
            remote_write(task, STANDBY_ADDRESS(link, tables.returns) + index * sizeof after, &after,
                         sizeof after))
            link->returns[index] = after;
        if (link->returns[index] == after)
            return STANDBY_LABEL(link, stubs) + index * standby_image_header(link->port)->stub_size;
    }
    return 0;
}

/* rt_sigreturn comes back to no stub, so it is made where dispatch can stay on instead. */
static target_addr undispatched_syscall(const struct task *task, const struct standby_link *link)
{
    const struct agent_link *agent = task->space->agent;
    if (!standby_image_header(link->port)->syscall)
        return 0;
    return agent_dispatches(agent) ? agent->image + agent_image_header(agent->port)->own_syscall
                                   : STANDBY_LABEL(link, syscall);
}

static bool is_own_sigreturn(const struct task *task, const struct syscall_rule *rule)
{
    return rule->role == ROLE_SIGRETURN && rule->abi == task->thread.abi;
}

static bool is_rt_sigaction(const struct syscall_rule *rule)
{
    return rule->role == ROLE_SIGACTION && syscall_is_named(rule, "rt_sigaction");
}

static void hide_frames_mask(struct task *task, const struct standby_link *link)
{
    struct task_standby *own = &task->standby;
    target_addr mask_at = link->port->mask_at_sigreturn(
        task_registers(task), syscall_is_named(own->begun, "rt_sigreturn"));
    uint32_t mask = 0;
    own->hidden_before = hidden_signals(task);
    if (remote_read(task, mask_at, &mask, sizeof mask) && (mask & FORCED_SIGNALS) &&
        remote_write(task, mask_at, &(uint32_t){mask & ~(uint32_t)FORCED_SIGNALS}, sizeof mask)) {
        own->edited_at = mask_at;
        memcpy(own->unedited.bytes, &mask, sizeof mask);
    }
    if (own->hidden_before != (mask & FORCED_SIGNALS))
        hidden_set(task, mask & FORCED_SIGNALS);
}

/* Only the real SIG_IGN makes the kernel drop a signal that waits. Its thunk follows the call. */
static bool drops_pending_signal(struct task *task, const struct kernel_sigaction *action)
{
    int signal = (int)argument(task, ACTION_SIGNAL_ARG);
    if (!signal_is_forced(signal) ||
        action_word(task, action, ACTION_HANDLER) != (uintptr_t)SIG_IGN)
        return false;
    vec_for_each (member, &task->space->tasks)
        if ((*member)->process == task->process && forced_is_blocked(*member, signal))
            return true;
    return false;
}

/* The thunk goes into the program's own copy of the action, for the length of the call. */
static void front_new_action(struct task *task)
{
    struct task_standby *own = &task->standby;
    struct forced_actions *forced = &task->process->forced;
    target_addr address = argument(task, ACTION_NEW_ARG);
    size_t size = ACTION_EDITED_WORDS * task->thread.abi->word_size;
    if (!forced->is_fronted || !address ||
        !memory_read(&task->memory, address, &own->unedited, size) ||
        drops_pending_signal(task, &own->unedited))
        return;
    struct kernel_sigaction action = own->unedited;
    if (standby_put_thunk_in(task, (int)argument(task, ACTION_SIGNAL_ARG), &action) &&
        remote_write_data(task, address, &action, size))
        own->edited_at = address;
}

static void correct_old_action(struct task *task)
{
    const struct standby_link *link = standby_mapped_in(task->space);
    target_addr address = argument(task, ACTION_OLD_ARG);
    size_t size = ACTION_EDITED_WORDS * task->thread.abi->word_size;
    struct kernel_sigaction action;
    if (link && address && result_of(task) == 0 && remote_read(task, address, &action, size) &&
        standby_take_thunk_out(task, link, &action))
        remote_write(task, address, &action, size);
}

/* A thunk may have been wanted in front of an action that has been set without one. */
static void check_fronting_if_handled(struct task *task, bool is_forced)
{
    target_addr address = argument(task, ACTION_NEW_ARG);
    uint64_t handler = 0;
    if (address && (is_forced || address == argument(task, ACTION_OLD_ARG) ||
                    (remote_read(task, address, &handler, task->thread.abi->word_size) &&
                     handler > (uintptr_t)SIG_IGN)))
        task->process->forced.fronting_is_checked = false;
}

static void end_sigaction(struct task *task, bool has_run)
{
    struct task_standby *own = &task->standby;
    bool is_overwritten =
        has_run && result_of(task) == 0 && own->edited_at == argument(task, ACTION_OLD_ARG);
    if (own->edited_at && !is_overwritten)
        remote_write(task, own->edited_at, &own->unedited,
                     ACTION_EDITED_WORDS * task->thread.abi->word_size);
    if (has_run && !own->edited_at && task->process->forced.is_fronted)
        check_fronting_if_handled(task,
                                  signal_is_forced((int)task->syscall.args[ACTION_SIGNAL_ARG]));
    if (has_run)
        correct_old_action(task);
}

static bool shows_mask(const struct syscall_rule *rule)
{
    return rule->role == ROLE_SIGPROCMASK || rule->role == ROLE_EXEC || role_makes_task(rule->role);
}

static void end_call(struct task *task, bool has_run)
{
    struct task_standby *own = &task->standby;
    const struct syscall_rule *rule = own->begun;
    if (!rule)
        return;
    own->begun = NULL;
    if (shows_mask(rule)) {
        forced_note_mask(task);
    } else if (is_rt_sigaction(rule) && rule->abi == task->thread.abi) {
        end_sigaction(task, has_run);
    } else if (is_own_sigreturn(task, rule) && !has_run) {
        /* First, or the engine's death would let it return with a frame that blocks traps. */
        task_flush_registers(task);
        if (own->edited_at)
            remote_write(task, own->edited_at, &own->unedited, sizeof(uint32_t));
        hidden_set(task, own->hidden_before);
    }
    own->edited_at = 0;
    if (has_run && (task->syscall.installs_filter || standby_actions_stand_aside_for(task, rule))) {
        struct forced_actions *forced = &task->process->forced;
        forced->fronting_is_checked &= forced->is_fronted;
        forced->yields = false;
    }
}

void standby_calls_on_stop(struct task *task)
{
    struct task_standby *own = &task->standby;
    const struct stop *stop = &task->stop;
    own->ignores_bell = own->may_be_summoned = false;
    own->resume = 0;
    if (stop_event(stop) == PTRACE_EVENT_EXEC) {
        *own = (struct task_standby){.record = own->record};
        return;
    }
    if (task->state != TASK_STOPPED && !stop->holds_exit)
        return;
    if (!task->seen)
        find_inherited_stub(task);
    if (own->stub)
        move_pc(task, own->stub + task_cpu(task)->syscall_size, own->after);

    bool is_inside = task->syscall.phase == SYSCALL_INSIDE;
    bool goes_on = stop_is_syscall(stop)
                       ? !is_inside
                       : stop_event(stop) && stop_event(stop) != PTRACE_EVENT_STOP;
    if (goes_on)
        return;
    own->stub = 0;
    end_call(task, stop_is_syscall(stop));
    standby_threads_sync(task);
}

target_addr standby_calls_own_pc(const struct task *task, target_addr pc)
{
    const struct task_standby *own = &task->standby;
    return own->stub && pc == own->stub + task_cpu(task)->syscall_size ? own->after : pc;
}

/* The call that the task is in, or is about to make; or NULL. */
static const struct syscall_rule *coming_call(struct task *task, target_addr *after)
{
    const struct abi_cpu *cpu = task_cpu(task);
    if (task->syscall.phase == SYSCALL_INSIDE) {
        *after = task_pc(task);
        return task->syscall.rule;
    }
    if (!task->syscall.take_stop || task->signal_to_send ||
        task->syscall.phase == SYSCALL_FINISHING)
        return NULL;
    if (task->syscall.phase == SYSCALL_RESUMING && task_is_restarting(task)) {
        *after = task_pc(task);
        /* Such a kernel forgets how a handler is to end the call if the pc moves: see rewinds.h. */
        return cpu->rewinds_before_stops ? NULL : task->syscall.rule;
    }
    if (task_pc(task) != task->standby.syscall_at)
        return NULL;
    *after = task_pc(task) + cpu->syscall_size;
    return syscall_rule_for(&task->engine->rules, task->thread.abi,
                            (uint32_t)task_registers(task)->word[cpu->syscall_number]);
}

/* Until its mask is real, the call must not run without the thread checking in first. */
static void reveal_before_call(struct task *task)
{
    if (task->syscall.phase == SYSCALL_INSIDE || !hidden_signals(task))
        return;
    standby_threads_hold(task);
    /* The trap that stopped it must not be left to arrive once its signal is blocked. */
    stops_consume_signal(task);
    dispatch_bypass(task, !task->standby.stub || !task->standby.has_tripwire);
    hidden_reveal(task, FORCED_SIGNALS);
}

static void enter_stub(struct task *task)
{
    const struct task_standby *own = &task->standby;
    if (!own->stub)
        return;
    move_pc(task, own->after, own->stub + task_cpu(task)->syscall_size);
    task_flush_registers(task);
}

bool standby_calls_on_resume(struct task *task)
{
    struct task_standby *own = &task->standby;
    struct standby_link *link = standby_of(task);
    target_addr after = 0;
    if (task->syscall.phase != SYSCALL_INSIDE)
        task->process->forced.has_no_handlers = false;
    const struct syscall_rule *rule = link ? coming_call(task, &after) : NULL;
    if (rule != own->begun)
        end_call(task, false);
    own->stub = 0;
    if (!rule) {
        own->may_be_summoned = task->process->task_count > 1 && !task->syscall.take_stop &&
                               syscall_sites_let_run_free(task);
        standby_threads_sync(task);
        return own->has_tripwire && task->syscall.phase == SYSCALL_FINISHING;
    }

    bool is_new = !own->begun;
    own->begun = rule;
    own->after = after;
    if (rule->abi == task->thread.abi)
        own->stub = rule->role == ROLE_SIGRETURN ? undispatched_syscall(task, link)
                                                 : stub_for(task, link, after);
    bool is_own_abi = rule->abi == task->thread.abi;
    if (shows_mask(rule))
        reveal_before_call(task);
    else if (is_new && is_own_sigreturn(task, rule))
        hide_frames_mask(task, link);
    /* The stub must know of an action to correct before the call can run. */
    if (is_rt_sigaction(rule))
        standby_threads_sync(task);
    enter_stub(task);
    if (shows_mask(rule))
        hidden_reveal(task, FORCED_SIGNALS);
    else if (is_own_abi && is_rt_sigaction(rule) && task->syscall.phase == SYSCALL_INSIDE &&
             !own->edited_at)
        front_new_action(task);
    standby_threads_sync(task);
    return own->stub && (rule->role == ROLE_SIGRETURN || own->has_tripwire);
}

void standby_calls_commit(struct task *task)
{
    if (!task->standby.stub || task->process->task_count == 1)
        return;
    if (!task->signal_to_send)
        stops_consume_signal(task);
    standby_threads_sync(task);
}

/* As signal_call_finish in agent/signal_hooks.c. */
static void finish_mask_call(struct task *task, const struct signal_call *call)
{
    int64_t result = result_of(task);
    target_addr old_at = argument(task, 2);
    uint64_t old;
    if (result == 0 || result == -EFAULT)
        hidden_set(task, call->hidden_after & FORCED_SIGNALS);
    if (result == 0 && old_at && remote_read(task, old_at, &old, sizeof old))
        remote_write_data(task, old_at, &(uint64_t){old | (call->hidden_before & FORCED_SIGNALS)},
                          sizeof old);
    forced_note_mask(task);
}

static void finish_signal_call(struct task *task, const struct signal_call *call)
{
    if (call->check == CHECK_SIGPROCMASK) {
        finish_mask_call(task, call);
    } else if (call->check == CHECK_SIGACTION) {
        check_fronting_if_handled(task, false); /* the agent leaves forced signals alone */
        correct_old_action(task);
    }
}

void standby_calls_leave_gate(struct task *task, bool has_run)
{
    struct signal_call call;
    if (!task->slot || !standby_of(task))
        return;
    AGENT_BLOCK_WRITE(task, gate_return, &(target_addr){0});
    if (!AGENT_BLOCK_READ(task, signal_call, &call) || !call.check)
        return;
    if (has_run)
        finish_signal_call(task, &call);
    AGENT_BLOCK_WRITE(task, signal_call.check, &(uint8_t){CHECK_NOTHING});
}
