/* The hooks before and after a syscall. */
#include "agent/agent.h"
#include "agent/short_counts.h"

#include <asm/errno.h>
#include <asm/unistd.h>
#include <linux/limits.h>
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

/* See sources/ptrace/syscalls/memory_files.h. A bad path faults, which is a stop too. */
static bool is_named_mem(target_addr path)
{
    const volatile uint8_t *text = IN_TARGET(const volatile uint8_t, path);
    uint32_t last_four = '/';
    for (size_t i = 0; i < PATH_MAX && text[i]; i++)
        last_four = last_four << 8 | text[i];
    return last_four == ('/' << 24 | 'm' << 16 | 'e' << 8 | 'm');
}

static bool needs_engine(const struct agent_tables *tables, enum syscall_check check,
                         const uint64_t *args)
{
    switch (check) {
    case CHECK_MMAP:
        return ((args[2] & PROT_EXEC) && !(MACHINE_HAS_DISPATCH && (args[3] & MAP_ANONYMOUS))) ||
               ((args[0] || (args[3] & MAP_FIXED)) && touches_guarded(tables, args[0], args[1]));
    case CHECK_MPROTECT:
        return (!MACHINE_HAS_DISPATCH && (args[2] & PROT_EXEC)) ||
               touches_guarded(tables, args[0], args[1]);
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
    case CHECK_OPEN:
    case CHECK_OPENAT:
    case CHECK_OPENAT2:
        return open_may_write(check, args) && is_named_mem(args[check != CHECK_OPEN]);
    default:
        return false;
    }
}

/* Fails if a thread with the same thread pointer has the block, and is in a syscall. */
static bool keep_first_argument(const struct hook_context *context, uint64_t argument)
{
    struct agent_block *block = context->block;
    if (block->syscall_sp)
        return false;
    block->first_argument = argument;
    block->syscall_sp = context->frame->value[MACHINE_SP];
    return true;
}

/* A path; or in a thread that tallies, whether a call that is only counted is making it. */
static uint16_t place_of_syscall(const struct hook_context *context)
{
    const struct agent_block *block = context->block;
    if (!block->wrap.frame || block->wrap.is_timed)
        return path_of_syscall(context);
    IN_TARGET(struct agent_ring, block->ring)->board.beat_at_entry |= TALLY_MADE_SYSCALL;
    return true;
}

static inline bool enter_syscall(const struct hook_context *context)
{
    struct agent_block *block = context->block;
    uint64_t number = context->frame->value[MACHINE_SYSCALL_NUMBER];
    if (number >= SYSCALL_NUMBER_LIMIT || (!MACHINE_HAS_DISPATCH && block->dispatch_selector))
        return false;
    const struct agent_syscall *rule = &context->tables->syscalls[number];
    enum syscall_action action = __atomic_load_n(&rule->action, __ATOMIC_ACQUIRE);

    struct call_words words;
    machine_syscall_arguments(context->frame, words.integers);
    if (action == SYSCALL_STOP || needs_engine(context->tables, rule->check, words.integers))
        return false;
    if (RESULT_REPLACES_ARGUMENT && !keep_first_argument(context, words.integers[0]))
        return false;
    block->signal_call.check = CHECK_NOTHING;
    if ((rule->check == CHECK_SIGPROCMASK || rule->check == CHECK_SIGACTION) &&
        !signal_call_begin(context, rule->check, words.integers))
        return false;
    block->syscall_check = rule->check;
    block->syscall_plan = 0;
    block->syscall_number = number;
    if (action == SYSCALL_PASS) {
        block->wait_began = machine_ticks();
        return true;
    }

    const struct capture_plan *plan = choose_plan(context, rule->plans, words.integers);
    struct record *record = plan ? record_begin(context, room_for(plan)) : NULL;
    if (!record)
        return false;
    block->syscall_plan = (uintptr_t)plan;
    *record = (struct record){
        .type = RECORD_SYSCALL_ENTRY,
        .parts = PART_INTEGERS,
        .subject = (uint32_t)number | (uint32_t)place_of_syscall(context) << SYSCALL_PATH_SHIFT,
        .frame = context->frame->value[MACHINE_SP],
        .value = context->hook->after,
    };
    uint64_t *out = copy_words((uint64_t *)(record + 1), words.integers, SYSCALL_ARG_COUNT);
    return record_finish_entry(context, record, out, plan, &words);
}

/*
 * For after a change to `gate_return`. The standby sets the flag and then reads that, so one of the
 * two sees the other. On x86-64 it interrupts every thread in between, which does for a fence.
 */
static inline bool is_abandoned_by_now(const struct hook_context *context)
{
    if (MACHINE_HAS_DISPATCH)
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
    else
        __atomic_thread_fence(__ATOMIC_SEQ_CST);
    return context->tables->abandoned;
}

bool hook_syscall_entry(const struct hook_context *context)
{
    struct agent_block *block = context->block;
    if (!enter_syscall(context))
        return false;
    /* The standby may move a thread from the gate to there, but not past work that is left. */
    if (!block->signal_call.check)
        block->gate_return = context->hook->after;
    /* The standby's summons must not find the thread asleep in the call. */
    return MACHINE_HAS_DISPATCH || !is_abandoned_by_now(context) || hook_abandoned(context);
}

static bool may_be_interrupted(const struct hook_context *context, int64_t result)
{
    if (result <= 0 || context->block->syscall_check == CHECK_EINTR)
        return result == -EINTR;
    uint64_t args[SYSCALL_ARG_COUNT];
    machine_syscall_arguments(context->frame, args);
    return count_is_short(context->block->syscall_check, args, (uint64_t)result);
}

/* xtrace's own memory may have taken it over a limit. */
static bool may_be_crowded_out(const struct hook_context *context, int64_t result)
{
    const struct agent_block *block = context->block;
    enum syscall_check check = block->syscall_check;
    /* These split mappings. For most others with this check, ENOMEM only tells of a hole. */
    if (check == CHECK_RANGE)
        return result == -EAGAIN || (result == -ENOMEM && (block->syscall_number == __NR_munmap ||
                                                           block->syscall_number == __NR_mlock));
    if (check != CHECK_BRK)
        return result == -ENOMEM &&
               (check == CHECK_MMAP || check == CHECK_REMAP || check == CHECK_MPROTECT);
    uint64_t args[SYSCALL_ARG_COUNT];
    machine_syscall_arguments(context->frame, args);
    return (uint64_t)result < (RESULT_REPLACES_ARGUMENT ? block->first_argument : args[0]);
}

bool hook_syscall_exit(const struct hook_context *context)
{
    struct agent_block *block = context->block;
    int64_t result = (int64_t)context->frame->value[MACHINE_RESULT];
    if (RESULT_REPLACES_ARGUMENT) {
        if (block->syscall_sp != context->frame->value[MACHINE_SP])
            return false;
        block->syscall_sp = 0;
    }
    __atomic_store_n(&block->gate_return, 0, __ATOMIC_RELAXED);
    if (is_abandoned_by_now(context))
        return hook_abandoned(context);
    /* First, as a stop or a fault below must not find its signal blocked. */
    if (block->signal_call.check)
        signal_call_finish(context);
    if (may_be_crowded_out(context, result))
        return false;
    if (block->syscall_check >= CHECK_EINTR && may_be_interrupted(context, result))
        return false;
    if (!block->syscall_plan)
        return true;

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
    if (RESULT_REPLACES_ARGUMENT)
        words.integers[0] = block->first_argument;
    words.results[0] = (uint64_t)result;
    return record_finish_exit(context, record, out, plan, &words);
}
