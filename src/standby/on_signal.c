/* A signal has reached a thunk: it is either a trap of xtrace's, or the program's own. */
#include "standby/standby.h"

#include <asm-generic/mman-common.h>

enum {
    HANDLER_DEFAULT = 0,
    HANDLER_IGNORE = 1,
    MAP_PRIVATE_MEMORY = 2 | MAP_ANONYMOUS,
};

struct delivery {
    struct standby *standby;
    int signal;
    siginfo_t *info; /* filled in only for a forced signal */
    machine_context *context;
};

static bool is_from_kernel(const struct delivery *delivery)
{
    return delivery->context && signal_was_forced(delivery->signal, delivery->info->si_code);
}

/* Once the code is healed, a fault at one of xtrace's bytes is one that does not come again. */
static bool is_first_try(struct standby *standby, uintptr_t pc)
{
    uint32_t tid = (uint32_t)SYSCALL(standby, gettid, 0);
    uint32_t *retried = &standby->state.retried[tid % COUNT_OF(standby->state.retried)];
    uint32_t mark = (uint32_t)pc ^ tid << 8;
    *retried = *retried == mark ? 0 : mark;
    return *retried;
}

/* For a thread that was in a syscall when the agent came, and has run into a hook since. */
static bool lend_block(const struct standby *standby)
{
    if (!standby->tables.agent.sample_block)
        return false;
    long block = SYSCALL(standby, mmap, 0, AGENT_BLOCK_SIZE, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE_MEMORY, (unsigned long)-1);
    if (block < 0)
        return false;
    const volatile uint64_t *sample = IN_TARGET(uint64_t, standby->tables.agent.sample_block);
    uint64_t *words = IN_TARGET(uint64_t, block);
    for (size_t i = 0; i <= AGENT_BLOCK_TABLES / sizeof *words; i++)
        words[i] = sample[i];
    words[AGENT_BLOCK_SELF / sizeof *words] = (uint64_t)block;
    words[AGENT_BLOCK_STACK_TOP / sizeof *words] = (uint64_t)block + AGENT_BLOCK_SIZE;
    return machine_use_block(standby, (uintptr_t)block);
}

/* The return from a signal makes the kernel forget an interrupted sleep, so it goes on here. */
static void finish_sleep(const struct delivery *delivery)
{
    SYSCALL(delivery->standby, rt_sigprocmask, SIG_SETMASK,
            (uintptr_t)machine_mask(delivery->context), 0, sizeof(uint64_t));
    *machine_result(delivery->context) = (uintptr_t)SYSCALL(delivery->standby, restart_syscall, 0);
}

/* If xtrace caused this forced signal, prepares for the thread to go on, and says so. */
static bool claim(const struct delivery *delivery)
{
    struct standby *standby = delivery->standby;
    const siginfo_t *info = delivery->info;
    uintptr_t *pc = machine_pc(delivery->context);
    if (!is_from_kernel(delivery))
        return false;
    if (delivery->signal == SIGTRAP)
        return machine_rewind_breakpoint(standby, info, pc);
    if (delivery->signal == SIGSYS) {
        bool is_dispatch = info->si_code == SYS_USER_DISPATCH && standby->tables.dispatches;
        if (is_dispatch && info->si_syscall == __NR_restart_syscall)
            finish_sleep(delivery);
        else if (is_dispatch)
            *pc -= MACHINE_SYSCALL_SIZE;
        return is_dispatch;
    }
    if (is_xtraces_memory(standby, *pc) && machine_lacks_block(standby, *pc))
        return lend_block(standby);
    return (info->si_code == SI_KERNEL || was_copied_back(standby, (uintptr_t)info->si_addr)) &&
           is_first_try(standby, *pc);
}

static void send_again(const struct delivery *delivery)
{
    const struct standby *standby = delivery->standby;
    long pid = SYSCALL(standby, getpid, 0);
    long tid = SYSCALL(standby, gettid, 0);
    if (!delivery->context)
        SYSCALL(standby, tkill, tid, delivery->signal);
    else
        SYSCALL(standby, rt_tgsigqueueinfo, pid, tid, delivery->signal, (uintptr_t)delivery->info);
}

static void set_default_action(const struct delivery *delivery)
{
    struct target_action action = {HANDLER_DEFAULT};
    SYSCALL(delivery->standby, rt_sigaction, delivery->signal, (uintptr_t)&action, 0,
            sizeof action.mask);
}

/* Does what the kernel would have done with the program's own action and mask. */
static uintptr_t pass_on(const struct delivery *delivery, const struct standby_handler *handler,
                         bool is_blocked)
{
    bool is_refused = is_blocked || handler->address == HANDLER_IGNORE;
    if (is_refused && !is_from_kernel(delivery)) {
        /* Another thread may be able to take one that was sent to the process. */
        if (is_blocked && delivery->info->si_code == SI_USER)
            SYSCALL(delivery->standby, kill, SYSCALL(delivery->standby, getpid, 0),
                    delivery->signal);
        else if (is_blocked)
            send_again(delivery);
        return 0;
    }
    if (is_refused || handler->address == HANDLER_DEFAULT) {
        set_default_action(delivery);
        if (delivery->context)
            *machine_mask(delivery->context) &= ~(1U << (delivery->signal - 1));
        send_again(delivery);
        return 0;
    }
    if (handler->flipped_flags & SA_RESETHAND)
        set_default_action(delivery);
    return (uintptr_t)handler->address;
}

uintptr_t standby_on_signal(struct standby *standby, size_t thunk, int signal, siginfo_t *info,
                            machine_context *context, uintptr_t *stack)
{
    const struct delivery delivery = {standby, signal, info, context};
    const struct standby_handler *handler = &standby->tables.handlers[thunk];
    const struct standby_agent *agent = &standby->tables.agent;
    if (!context)
        return pass_on(&delivery, handler, false);

    uintptr_t *pc = machine_pc(context);
    uint32_t forced = signal <= SIGSYS ? standby->tables.forced_signals & 1U << (signal - 1) : 0;
    bool is_bell = signal == SIGWINCH && *pc == (uintptr_t)standby + standby->header.loan_rung;
    bool is_summons =
        signal == SIGSYS && info->si_code == SI_QUEUE && info->si_errno == STANDBY_SUMMONS;
    bool was_in_hook = range_holds(agent->hooks, *pc);
    if (was_in_hook)
        *pc = (uintptr_t)agent->hook_restart;
    bool is_handled = forced && is_from_kernel(&delivery) && info->si_errno == STANDBY_TRAP_SEEN &&
                      (uintptr_t)info->si_addr != *pc;

    uint32_t hidden = 0;
    bool was_in_sigaction;
    if (!standby->state.is_settled || signal == SIGSYS || signal == SIGTRAP)
        hidden = check_in(standby, context, &was_in_sigaction);
    *machine_mask(context) |= hidden;
    if (is_bell || is_summons || is_handled ||
        (forced && (was_in_hook ? is_from_kernel(&delivery) : claim(&delivery))))
        return 0;
    /* The signal's frame may be on a hook's stack, which has no room for a handler. */
    if (agent->sample_block && is_xtraces_memory(standby, (uintptr_t)context))
        *stack = machine_programs_sp(context);
    return pass_on(&delivery, handler, hidden & forced);
}
