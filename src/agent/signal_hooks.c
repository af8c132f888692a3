/*
 * rt_sigprocmask and rt_sigaction, under a standby (standby/standby.h).
 *
 * Each runs as the program made it. Its exit hook then hides the forced signals again, or puts a
 * thunk in front of the handler, and corrects the old value. No trap can come in between.
 */
#include "agent/agent.h"
#include "standby/action.h"

#include <asm/errno.h>
#include <asm/signal.h>
#include <asm/unistd.h>

enum {
    NEW_ARG = 1,
    OLD_ARG = 2,
    SIZE_ARG = 3,
};

static struct standby *standby_in(const struct hook_context *context)
{
    return IN_TARGET(struct standby, context->tables->standby);
}

static bool begin_mask_call(const struct hook_context *context, const uint64_t *args)
{
    struct agent_block *block = context->block;
    struct signal_call *call = &block->signal_call;
    uint32_t forced = (uint32_t)context->tables->forced_signals;
    if (!standby_in(context) && MACHINE_HAS_DISPATCH)
        return false;
    call->hidden_before = call->hidden_after = block->hidden;
    call->has_more_to_do = false;
    if (!args[NEW_ARG] || args[SIZE_ARG] != sizeof block->blocked)
        return true;
    uint32_t set = *IN_TARGET(const uint32_t, args[NEW_ARG]) & forced;
    uint32_t really_blocked = (uint32_t)block->blocked & forced;
    uint32_t before = block->hidden | really_blocked;
    int how = (int)args[0];
    call->hidden_after = how == SIG_BLOCK ? before | set : how == SIG_UNBLOCK ? before & ~set : set;
    /* Nothing is hidden without a standby, so the engine must see a forced signal change. */
    if (!standby_in(context)) {
        bool is_same = call->hidden_after == really_blocked;
        call->hidden_after = 0;
        return is_same;
    }
    call->has_more_to_do = really_blocked || (set && how != SIG_UNBLOCK);
    return true;
}

static void finish_mask_call(const struct hook_context *context, const uint64_t *args,
                             int64_t result)
{
    struct agent_block *block = context->block;
    const struct signal_call *call = &block->signal_call;
    /* EFAULT comes after the mask is set. */
    if (result != 0 && result != -EFAULT)
        return;
    block->hidden = call->hidden_after;
    if (call->has_more_to_do) {
        block->blocked = 0;
        machine_syscall(__NR_rt_sigprocmask, SIG_UNBLOCK,
                        (uintptr_t)&context->tables->forced_signals, 0, sizeof block->blocked, 0);
    }
    if (result == 0 && args[OLD_ARG] && call->hidden_before)
        *IN_TARGET(uint32_t, args[OLD_ARG]) |= call->hidden_before;
}

/* The engine sees to forced signals, one-shot handlers, and each handler's first use. */
static bool begin_action_call(const struct hook_context *context, const uint64_t *args)
{
    const struct standby *standby = standby_in(context);
    struct signal_call *call = &context->block->signal_call;
    call->has_more_to_do = false;
    if (!args[NEW_ARG])
        return true;
    if (context->tables->forced_signals >> ((args[0] - 1) & 63) & 1)
        return false;
    const struct target_action *action = IN_TARGET(const struct target_action, args[NEW_ARG]);
    if (!standby || !standby->tables.fronts || action->handler <= (uintptr_t)SIG_IGN)
        return true;
    for (size_t i = 0; i < STANDBY_THUNK_COUNT && !(action->flags & SA_RESETHAND); i++) {
        const struct standby_handler *known = &standby->tables.handlers[i];
        if (known->address == action->handler && !known->flipped_flags) {
            copy_words(call->action, (const uint64_t *)action, COUNT_OF(call->action));
            call->action[0] = first_thunk(standby) + i * STANDBY_THUNK_SIZE;
            call->has_more_to_do = true;
            return true;
        }
    }
    return false;
}

static void finish_action_call(const struct hook_context *context, const uint64_t *args,
                               int64_t result)
{
    const struct standby *standby = standby_in(context);
    const struct signal_call *call = &context->block->signal_call;
    if (result != 0 || !standby)
        return;
    if (call->has_more_to_do && !context->tables->abandoned) {
        struct target_action found = {0};
        machine_syscall(__NR_rt_sigaction, args[0], (uintptr_t)call->action, (uintptr_t)&found,
                        sizeof found.mask, 0);
        /* Another thread may have set its own meanwhile. That one stands. */
        size_t index = thunk_index(first_thunk(standby), call->action[0]);
        if (found.handler != standby->tables.handlers[index].address)
            machine_syscall(__NR_rt_sigaction, args[0], (uintptr_t)&found, 0, sizeof found.mask, 0);
    }
    if (args[OLD_ARG])
        action_take_thunk_out(standby, IN_TARGET(struct target_action, args[OLD_ARG]));
}

bool signal_call_begin(const struct hook_context *context, enum syscall_check check,
                       const uint64_t *args)
{
    context->block->signal_call.check = check;
    return check == CHECK_SIGPROCMASK ? begin_mask_call(context, args)
                                      : begin_action_call(context, args);
}

static void finish(const struct hook_context *context, enum syscall_check check)
{
    uint64_t args[CALL_INTEGER_WORDS];
    machine_syscall_arguments(context->frame, args);
    if (RESULT_REPLACES_ARGUMENT)
        args[0] = context->block->first_argument;
    int64_t result = (int64_t)context->frame->value[MACHINE_RESULT];
    if (check == CHECK_SIGPROCMASK)
        finish_mask_call(context, args, result);
    else if (check == CHECK_SIGACTION)
        finish_action_call(context, args, result);
}

void signal_call_finish(const struct hook_context *context)
{
    finish(context, context->block->signal_call.check);
    __atomic_store_n(&context->block->signal_call.check, CHECK_NOTHING, __ATOMIC_RELEASE);
}

bool hook_abandoned(const struct hook_context *context)
{
    struct agent_block *block = context->block;
    struct standby *standby = standby_in(context);
    /* Taken first, as a hook that faults is started again. */
    enum syscall_check check = block->signal_call.check;
    block->signal_call.check = CHECK_NOTHING;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (context->hook->kind == HOOK_SYSCALL_EXIT)
        finish(context, check);
    block->gate_return = 0;
    if (standby)
        ((void (*)(struct standby *))((uintptr_t)standby + standby->header.check_in))(standby);
    if (context->hook->kind == HOOK_SYSCALL_ENTRY)
        block->gate_return = context->hook->after;
    return true;
}
