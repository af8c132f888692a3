/* The hooks before and after a syscall. */
#include "agent/agent.h"

#include <asm/errno.h>
#include <asm/signal.h>
#include <linux/mman.h>

enum {
    ARCH_PRCTL_SET_FS = 0x1002
};

static bool touches_guarded(const struct agent_tables *tables, target_addr start, uint64_t size)
{
    for (size_t i = 0; i < tables->guarded_count; i++)
        if (start < tables->guarded[i].end && start + size > tables->guarded[i].start)
            return true;
    return false;
}

static uint64_t mask_after_sigprocmask(uint64_t blocked, const uint64_t *args)
{
    if (!args[1] || args[3] != sizeof blocked)
        return blocked;
    uint64_t set = *IN_TARGET(const uint64_t, args[1]);
    switch ((int)args[0]) {
    case SIG_BLOCK:
        return blocked | set;
    case SIG_UNBLOCK:
        return blocked & ~set;
    case SIG_SETMASK:
        return set;
    default:
        return blocked;
    }
}

/* The store comes first, so either this sees the engine's delivery or the engine sees the mask. */
static bool announce_mask(const struct hook_context *context, const uint64_t *args)
{
    struct agent_block *block = context->block;
    uint64_t next = mask_after_sigprocmask(block->blocked, args);
    __atomic_store_n(&block->next_blocked, next, __ATOMIC_SEQ_CST);
    uint64_t delivered = __atomic_load_n(&context->tables->delivered_signals, __ATOMIC_SEQ_CST);
    if (!(next & ~block->blocked & delivered))
        return true;
    block->next_blocked = block->blocked;
    return false;
}

static bool needs_engine(const struct agent_tables *tables, enum syscall_check check,
                         const uint64_t *args)
{
    switch (check) {
    case CHECK_MMAP:
        return ((args[2] & PROT_EXEC) && !(args[3] & MAP_ANONYMOUS)) ||
               ((args[0] || (args[3] & MAP_FIXED)) && touches_guarded(tables, args[0], args[1]));
    case CHECK_RANGE:
        return touches_guarded(tables, args[0], args[1]);
    case CHECK_REMAP:
        return touches_guarded(tables, args[0], args[1]) ||
               (args[3] & MREMAP_FIXED
                    ? touches_guarded(tables, args[4], args[2])
                    : !(args[3] & MREMAP_MAYMOVE) && touches_guarded(tables, args[0], args[2]));
    case CHECK_BRK:
        return break_reaches(args[0], tables->heap_limit);
    case CHECK_ARCH_PRCTL:
        return args[0] != ARCH_PRCTL_SET_FS;
    case CHECK_SIGACTION:
        return args[1] && (tables->forced_signals >> ((args[0] - 1) & 63) & 1);
    default:
        return false;
    }
}

bool hook_syscall_entry(const struct hook_context *context)
{
    struct agent_block *block = context->block;
    uint64_t number = context->frame->value[MACHINE_SYSCALL_NUMBER];
    if (number >= SYSCALL_NUMBER_LIMIT)
        return false;
    const struct agent_syscall *rule = &context->tables->syscalls[number];
    enum syscall_action action = __atomic_load_n(&rule->action, __ATOMIC_ACQUIRE);

    struct call_words words;
    machine_syscall_arguments(context->frame, words.integers);
    if (action == SYSCALL_STOP || needs_engine(context->tables, rule->check, words.integers))
        return false;
    if (rule->check == CHECK_SIGPROCMASK && !announce_mask(context, words.integers))
        return false;
    block->syscall_check = rule->check;
    block->syscall_plan = 0;
    if (action == SYSCALL_PASS && rule->check == CHECK_EINTR)
        block->wait_began = machine_ticks();
    if (action == SYSCALL_PASS)
        return true;

    const struct capture_plan *plan = choose_plan(context, rule->plans, words.integers);
    struct record *record = plan ? record_begin(context, room_for(plan)) : NULL;
    if (!record)
        return false;
    block->syscall_plan = (uintptr_t)plan;
    *record = (struct record){
        .type = RECORD_SYSCALL_ENTRY,
        .parts = PART_INTEGERS,
        .subject = (uint32_t)number,
        .frame = context->frame->value[MACHINE_SP],
        .value = context->hook->after,
    };
    uint64_t *out = copy_words((uint64_t *)(record + 1), words.integers, SYSCALL_ARG_COUNT);
    return record_finish_entry(context, record, out, plan, &words);
}

bool hook_syscall_exit(const struct hook_context *context)
{
    struct agent_block *block = context->block;
    int64_t result = (int64_t)context->frame->value[MACHINE_RESULT];
    /* First, as a stop or a fault below needs the true mask. EFAULT comes after it is set. */
    if (block->syscall_check == CHECK_SIGPROCMASK && (result == 0 || result == -EFAULT))
        block->blocked = block->next_blocked;
    if (!block->syscall_plan)
        return true;
    if (block->syscall_check == CHECK_EINTR && result == -EINTR)
        return false;

    uint64_t ticks = machine_ticks();
    const struct capture_plan *plan = IN_TARGET(const struct capture_plan, block->syscall_plan);
    struct record *record = record_begin(context, room_for(plan));
    if (!record)
        return false;
    *record = (struct record){
        .type = RECORD_SYSCALL_EXIT,
        .ticks = ticks,
        .value = (uint64_t)result,
    };
    uint64_t *out = (uint64_t *)(record + 1);
    struct call_words words;
    machine_syscall_arguments(context->frame, words.integers);
    words.results[0] = (uint64_t)result;
    return record_finish_exit(context, record, out, plan, &words);
}
