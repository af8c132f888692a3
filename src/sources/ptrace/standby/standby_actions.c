#include "sources/ptrace/standby/standby_actions.h"

#include "sources/ptrace/control/remote_memory.h"
#include "sources/ptrace/control/remote_syscall.h"
#include "sources/ptrace/standby/pending_signals.h"
#include "sources/ptrace/standby/standby_link.h"
#include "sources/ptrace/standby/standby_threads.h"
#include "sources/ptrace/syscalls/dispatch.h"
#include "sources/ptrace/task.h"

enum {
    LAST_SIGNAL = 64,
    FLAG_RESTORER = 0x04000000,
};

static bool is_function(uint64_t handler)
{
    return handler > (uintptr_t)SIG_IGN;
}

/* The standby needs to know where a forced signal came from, and to get more than one. */
static uint64_t flags_for_thunk(const struct abi_standby *port, int signal, uint64_t handler,
                                uint64_t flags)
{
    if (!signal_is_forced(signal))
        return flags;
    /* The program's restorer may be for another kind of frame. */
    if (!port->needs_restorer && !(flags & SA_SIGINFO))
        flags &= ~(uint64_t)FLAG_RESTORER;
    if (!is_function(handler))
        flags |= (port->needs_restorer ? FLAG_RESTORER : 0) | SA_ONSTACK | SA_RESTART;
    return (flags | SA_SIGINFO) & ~(uint64_t)SA_RESETHAND;
}

static size_t find_thunk(struct task *task, struct standby_link *link,
                         struct standby_handler handler)
{
    size_t index = 0;
    while (index < link->handler_count &&
           memcmp(&link->handlers[index], &handler, sizeof handler) != 0)
        index++;
    if (index == link->handler_count && index < STANDBY_THUNK_COUNT) {
        if (!remote_write(task, STANDBY_ADDRESS(link, tables.handlers) + index * sizeof handler,
                          &handler, sizeof handler))
            return STANDBY_THUNK_COUNT;
        link->handlers[link->handler_count++] = handler;
    }
    return index;
}

bool standby_put_thunk_in(struct task *task, int signal, struct kernel_sigaction *action)
{
    struct standby_link *link = standby_of(task);
    uint64_t handler = action_word(task, action, ACTION_HANDLER);
    if (!link || !(is_function(handler) || signal_is_forced(signal)) ||
        thunk_index(STANDBY_LABEL(link, thunks), handler) < STANDBY_THUNK_COUNT)
        return false;
    uint64_t flags = action_word(task, action, ACTION_FLAGS);
    uint64_t new_flags = flags_for_thunk(link->port, signal, handler, flags);
    size_t index = find_thunk(task, link, (struct standby_handler){handler, flags ^ new_flags});
    if (index == STANDBY_THUNK_COUNT)
        return false;
    action_set_word(task, action, ACTION_HANDLER,
                    STANDBY_LABEL(link, thunks) + index * STANDBY_THUNK_SIZE);
    action_set_word(task, action, ACTION_FLAGS, new_flags);
    return true;
}

bool standby_take_thunk_out(const struct task *task, const struct standby_link *link,
                            struct kernel_sigaction *action)
{
    size_t index =
        thunk_index(STANDBY_LABEL(link, thunks), action_word(task, action, ACTION_HANDLER));
    if (index >= link->handler_count)
        return false;
    action_set_word(task, action, ACTION_HANDLER, link->handlers[index].address);
    action_set_word(task, action, ACTION_FLAGS,
                    action_word(task, action, ACTION_FLAGS) ^ link->handlers[index].flipped_flags);
    return true;
}

/* Syscalls that are made together. Each reads an action, and may set it too. */
struct exchange {
    size_t count;
    struct remote_syscall calls[LAST_SIGNAL + 1];
    struct kernel_sigaction actions[LAST_SIGNAL + 1];
};

static void add_exchange(struct exchange *exchange, int signal, const struct kernel_sigaction *new)
{
    struct kernel_sigaction *action = &exchange->actions[exchange->count];
    *action = new ? *new : (struct kernel_sigaction){0};
    exchange->calls[exchange->count++] = (struct remote_syscall){
        .name = "rt_sigaction",
        .args = {(uint64_t)signal, 0, 0, sizeof(uint64_t)},
        .data = action,
        .data_size = sizeof *action,
        .data_arg = new ? 1 : 2,
        .data_is_next_arg_too = new,
    };
}

static bool run_exchange(struct task *task, struct exchange *exchange)
{
    remote_syscalls(task, exchange->calls, exchange->count);
    for (size_t i = 0; i < exchange->count; i++)
        if (exchange->calls[i].result < 0)
            return false;
    return true;
}

static uint64_t caught_signals(struct task *task)
{
    uint64_t caught = signals_caught(task);
    task->standby.ignores_bell = !(caught & SIGNAL_BIT(LOAN_BELL));
    return caught;
}

/* Another thread may have set an action since it was read. That one stands. */
static bool put_back_newer(struct task *task, const struct exchange *made,
                           const struct kernel_sigaction *expected)
{
    struct exchange again = {0};
    for (size_t i = 0; i < made->count; i++) {
        int signal = (int)made->calls[i].args[0];
        if (made->calls[i].result == 0 &&
            memcmp(&made->actions[i], &expected[signal], sizeof *expected) != 0)
            add_exchange(&again, signal, &made->actions[i]);
    }
    run_exchange(task, &again);
    return again.count;
}

/* Puts thunks into the actions of `signals`, or takes them out. */
static bool rewrite(struct task *task, uint64_t signals, bool puts_in)
{
    struct forced_actions *forced = &task->process->forced;
    const struct standby_link *link = standby_mapped_in(task->space);
    struct exchange reads = {0};
    for (int signal = 1; signal <= LAST_SIGNAL; signal++)
        if (signals & SIGNAL_BIT(signal))
            add_exchange(&reads, signal, NULL);
    if (!run_exchange(task, &reads))
        return false;

    struct exchange writes = {0};
    struct kernel_sigaction expected[LAST_SIGNAL + 1];
    for (size_t i = 0; i < reads.count; i++) {
        int signal = (int)reads.calls[i].args[0];
        struct kernel_sigaction action = expected[signal] = reads.actions[i];
        if (puts_in ? standby_put_thunk_in(task, signal, &action)
                    : standby_take_thunk_out(task, link, &action))
            add_exchange(&writes, signal, &action);
    }
    forced->is_fronted &= puts_in;
    bool succeeded = run_exchange(task, &writes);
    forced->fronting_is_checked &= !put_back_newer(task, &writes, expected);
    return succeeded;
}

static void tell_agent(struct task *task, bool fronts)
{
    struct standby_link *link = standby_of(task);
    if (link && link->fronts != fronts)
        STANDBY_WRITE(task, link, tables.fronts, &(uint64_t){fronts});
    if (link)
        link->fronts = fronts;
}

/* With no handler anywhere, there is nothing to read first. */
static void add_fresh_actions(struct task *task, struct exchange *exchange)
{
    for (int signal = 1; signal <= SIGSYS; signal++) {
        struct kernel_sigaction action = task->process->forced.by_signal[signal];
        if (signal_is_forced(signal) && standby_put_thunk_in(task, signal, &action))
            add_exchange(exchange, signal, &action);
    }
}

bool standby_actions_front_after(struct task *task, const struct remote_syscall *first)
{
    struct forced_actions *forced = &task->process->forced;
    bool is_fresh = forced->has_no_handlers && forced->known;
    uint64_t caught = is_fresh ? 0 : caught_signals(task);
    struct exchange exchange = {0};
    if (first)
        exchange.calls[exchange.count++] = *first;
    /* A batch's results go to the standby's state, which `first` may be what makes writable. */
    if (is_fresh && (!first || !seccomp_may_filter(task)))
        add_fresh_actions(task, &exchange);
    else
        is_fresh = false;
    bool succeeded = run_exchange(task, &exchange);
    if (first && exchange.calls[0].result < 0)
        return false;

    forced->fronting_is_checked = true;
    succeeded = is_fresh ? succeeded : rewrite(task, caught | FORCED_SIGNALS, true);
    /* A freeze may have let only some of the thunks in. The rest follow after the thaw. */
    forced->is_fronted |= succeeded || task->space->is_frozen;
    forced->fronting_is_checked &= succeeded || !task->space->is_frozen;
    tell_agent(task, succeeded);
    return true;
}

bool standby_actions_restore(struct task *task)
{
    struct forced_actions *forced = &task->process->forced;
    if (!forced->is_fronted)
        return true;
    const struct standby_link *link = standby_mapped_in(task->space);
    bool has_functions = false;
    for (size_t i = 0; i < link->handler_count; i++)
        has_functions |= is_function(link->handlers[i].address);
    task->standby.ignores_bell = !has_functions && link->handler_count < STANDBY_THUNK_COUNT;
    tell_agent(task, false);
    bool succeeded = rewrite(task, has_functions ? caught_signals(task) : FORCED_SIGNALS, false);
    forced->is_fronted = forced->fronting_is_checked = false;
    return succeeded;
}

void standby_actions_update(struct task *task)
{
    const struct forced_actions *forced = &task->process->forced;
    if (forced->yields)
        standby_actions_restore(task);
    else if (!forced->fronting_is_checked)
        standby_actions_front_after(task, NULL);
}

static bool ignores_a_forced_signal(const struct task *task)
{
    for (int signal = 1; signal <= SIGSYS; signal++)
        if (signal_is_forced(signal) && forced_handler(task, signal) == (uintptr_t)SIG_IGN)
            return true;
    return false;
}

bool standby_actions_stand_aside_for(const struct task *task, const struct syscall_rule *rule)
{
    /* exec keeps SIG_IGN, but no handler; and the calls before rt_sigaction have other layouts. */
    return rule->role == ROLE_EXEC
               ? ignores_a_forced_signal(task)
               : rule->role == ROLE_SIGACTION &&
                     (rule->abi != task->thread.abi || !syscall_is_named(rule, "rt_sigaction"));
}

bool standby_actions_must_yield(struct task *task, const struct syscall_rule *rule, bool confines)
{
    struct forced_actions *forced = &task->process->forced;
    if (!forced->is_fronted || forced->yields || !standby_of(task))
        return false;
    forced->yields = confines || standby_actions_stand_aside_for(task, rule);
    return forced->yields;
}

bool standby_withholds(struct task *task, const siginfo_t *info)
{
    int signal = info->si_signo;
    if (!signal_is_forced(signal) || !standby_mapped_in(task->space))
        return false;
    struct forced_actions *forced = &task->process->forced;
    uint64_t handler = forced_handler(task, signal);
    bool is_hidden = hidden_signals(task) & SIGNAL_BIT(signal);
    bool is_sent = signal_was_sent(info);
    if (is_sent && is_hidden) {
        /* The kernel queues a signal again if it finds it blocked. */
        hidden_reveal(task, SIGNAL_BIT(signal));
        pending_signals_note(task, signal);
        return true;
    }
    if (is_sent && handler == (uintptr_t)SIG_IGN) {
        task->signal_to_send = 0;
        return false;
    }
    if (forced->dying_of == signal || !(is_hidden || (forced->is_fronted && !is_function(handler))))
        return false;
    /* It is fatal, and only the kernel's own default action makes the right kind of end. */
    forced->dying_of = signal;
    forced->by_signal[signal] = (struct kernel_sigaction){0};
    hidden_set(task, hidden_signals(task) & ~SIGNAL_BIT(signal));
    task->at_safe_point = true;
    forced_restore_action(task, signal);
    return !task->signal_to_send;
}

void standby_enter_handler(struct task *task)
{
    const struct standby_link *link = standby_mapped_in(task->space);
    if (!link)
        return;
    size_t index = thunk_index(STANDBY_LABEL(link, thunks), task_pc(task));
    target_addr mask_at = link->port->mask_at_handler(task_registers(task));
    uint64_t hidden = hidden_signals(task);
    uint32_t before = 0;
    if (hidden && remote_read(task, mask_at, &before, sizeof before))
        remote_write(task, mask_at, &(uint32_t){before | (uint32_t)hidden}, sizeof before);

    /* In this order, so that the thunk never takes the handler's mask for the frame's. */
    uint64_t blocked = signal_mask_get(task->thread.tid);
    if (blocked & FORCED_SIGNALS)
        signal_mask_set(task, blocked & ~FORCED_SIGNALS);
    if (index < link->handler_count) {
        dispatch_bypass(task, false);
        task_set_pc(task, link->handlers[index].address);
        task_flush_registers(task);
    }
    /* If something has been unblocked, that was by a mask such as sigsuspend's, which applies. */
    hidden_set(task, (before & ~blocked ? 0 : hidden) | (blocked & FORCED_SIGNALS));
}
