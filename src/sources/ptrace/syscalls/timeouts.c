#include "sources/ptrace/syscalls/timeouts.h"

#include "base/clock.h"
#include "host/procfs.h"
#include "sources/ptrace/control/remote_memory.h"
#include "sources/ptrace/control/stack_scratch.h"
#include "sources/ptrace/link/agent_slots.h"
#include "sources/ptrace/syscalls/remainder.h"
#include "sources/ptrace/task.h"
#include "symbols/address_space.h"

#include <errno.h>
#include <linux/futex.h>
#include <linux/ipc.h>
#include <sched.h>
#include <sys/personality.h>
#include <time.h>
#include <unistd.h>

/* Of io_uring_enter's flags, and of what its fifth argument then points to. */
enum {
    RING_EXTENDED = 1 << 3,
    RING_ABSOLUTE_TIME = 1 << 5,
    RING_EXTENSION_REGISTERED = 1 << 6,
    RING_EXTENSION_TIMEOUT = 2,
    RING_EXTENSION_WORDS,
};

enum {
    NO_TIMEOUT = -1
};

/* Its timeout is in microseconds. The first call of that name on i386 has other arguments. */
static bool is_select(const struct syscall_rule *rule)
{
    return syscall_is_named(rule, rule->abi->subcalls ? "_newselect" : "select");
}

/* Of the calls whose time the kernel keeps by itself, unless the engine has to run them again. */
static int sleep_arg(const struct syscall_rule *rule, const uint64_t *args)
{
    if (syscall_is_named(rule, "nanosleep"))
        return 0;
    if (syscall_is_named(rule, "clock_nanosleep") ||
        syscall_is_named(rule, "clock_nanosleep_time64"))
        return args[1] & TIMER_ABSTIME ? NO_TIMEOUT : 2;
    if (syscall_is_named(rule, "futex") || syscall_is_named(rule, "futex_time64"))
        return ((int)args[1] & FUTEX_CMD_MASK) == FUTEX_WAIT && args[3] ? 3 : NO_TIMEOUT;
    if (syscall_is_named(rule, "poll") || syscall_is_named(rule, "ppoll"))
        return 2;
    return syscall_is_named(rule, "pselect6") || is_select(rule) ? 4 : NO_TIMEOUT;
}

static int wait_arg(const struct syscall_rule *rule, const uint64_t *args)
{
    if (rule->abi->subcalls && syscall_is_named(rule, "ipc"))
        return (uint16_t)args[0] == SEMTIMEDOP ? 5 : NO_TIMEOUT;
    return rule->timeout_arg ? (int)rule->timeout_arg : NO_TIMEOUT;
}

/* Which argument of the syscall in progress holds a timeout that the engine must shorten. */
static int timeout_arg(const struct syscall_state *state)
{
    int index = wait_arg(state->rule, state->args);
    return index == NO_TIMEOUT && state->is_rerun ? sleep_arg(state->rule, state->args) : index;
}

static bool has_seccomp_filter(pid_t tid)
{
    CLEANUP(buffer_deinit) struct buffer status = {0};
    return procfs_read(tid, "status", &status) && procfs_number(&status, "Seccomp", 10);
}

/*
 * The kernel restarts these only if it can write the time that is left over their timeout. It
 * surely can if that is on the stack, where the C library puts it, and is not to be sticky.
 */
static bool may_not_restart(pid_t tid, const struct syscall_rule *rule,
                            const struct blocked_call *call)
{
    const uint64_t nearby = 64 << 10;
    CLEANUP(buffer_deinit) struct buffer text = {0};
    if (!syscall_is_named(rule, "ppoll") && !syscall_is_named(rule, "pselect6") && !is_select(rule))
        return false;
    target_addr timeout = call->args[sleep_arg(rule, call->args)];
    return timeout && (timeout - call->sp > nearby ||
                       (procfs_read(tid, "personality", &text) &&
                        (strtoul(buffer_text(&text), NULL, 16) & STICKY_TIMEOUTS)));
}

/* When the scheduler last accounted for the thread, by its processor's own clock; or 0. */
static uint64_t last_ran(pid_t tid, struct buffer *text)
{
    const char *start =
        procfs_read(tid, "sched", text) ? procfs_field(text, "se.exec_start") : NULL;
    uint64_t time = start ? (uint64_t)(strtod(start, NULL) * NS_PER_MS) : 0;
    /* A thread that was moved to another processor as it fell asleep has only this. */
    return time || !start ? time : procfs_number(text, "se.avg.last_update_time", 10);
}

/* That clock leaves out stolen time, so it can be compared only on the same processor. */
static uint64_t time_asleep(pid_t tid)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    uint64_t theirs = last_ran(tid, &text);
    const char *processor = procfs_stat_field(tid, PROCFS_STAT_PROCESSOR, &text);
    cpu_set_t usual;
    if (!theirs || !processor || sched_getaffinity(0, sizeof usual, &usual) != 0)
        return 0;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(strtoul(processor, NULL, 10), &one);
    if (sched_setaffinity(0, sizeof one, &one) != 0)
        return 0;
    uint64_t ours = last_ran(getpid(), &text);
    sched_setaffinity(0, sizeof usual, &usual);
    return excess(ours, theirs);
}

static bool may_time_out(struct task *task, const struct blocked_call *call)
{
    /* Until its first stop, a task's ABI is a guess. */
    for (size_t i = 0; i < abi_count; i++) {
        if (task->seen && abis[i] != task->thread.abi)
            continue;
        const struct syscall_rule *rule =
            syscall_rule_for(&task->engine->rules, abis[i], call->number);
        if (wait_arg(rule, call->args) != NO_TIMEOUT ||
            remainder_has_timeout(task, rule, call->args) ||
            may_not_restart(task->thread.tid, rule, call) ||
            (sleep_arg(rule, call->args) != NO_TIMEOUT && has_seccomp_filter(task->thread.tid)))
            return true;
    }
    return false;
}

void timeout_note_sleeper(struct task *task)
{
    struct blocked_call *call = &task->sleep.call;
    if (!blocked_call_read(task->thread.tid, call))
        call->in_syscall = false;
    if (!call->in_syscall || !may_time_out(task, call))
        return;
    uint64_t asleep = time_asleep(task->thread.tid);
    task->syscall.asleep_since = excess(clock_now(), asleep);
}

uint64_t timeout_unseen_start(struct task *task)
{
    const struct tick_clock *clock = &task->engine->rings.clock;
    uint64_t began;
    if (task->syscall.asleep_since)
        return task->syscall.asleep_since;
    if (!task->slot || !AGENT_BLOCK_READ(task, wait_began, &began) || !began)
        return task->stop.time;
    uint64_t waited = tick_clock_duration(clock, excess(clock->read(), began));
    return excess(clock_now(), waited);
}

void timeout_begin_reruns(struct task *task)
{
    struct syscall_state *state = &task->syscall;
    if (state->is_rerun)
        return;
    state->is_rerun = true;
    /* A sleep may have had the time that is left written over its request. */
    int index = timeout_arg(state);
    if (index != NO_TIMEOUT &&
        strstr(abi_syscall_name(state->rule->abi, state->rule->number), "nanosleep") &&
        state->args[index] == state->args[index + 1])
        state->since = task->stop.time;
}

static uint64_t time_waited(const struct task *task)
{
    return excess(clock_now(), task->syscall.since);
}

static bool shorten_timespec(struct stack_scratch *scratch, size_t word_size, uint64_t *pointer)
{
    struct syscall_state *state = &scratch->task->syscall;
    uint64_t fields[2];
    if (!*pointer || !remote_read_words(scratch->task, *pointer, fields, 2, word_size) ||
        fields[0] > INT32_MAX)
        return false;
    /*
     * It is read once, as it may be a copy that an earlier xtrace left where the next one goes. In
     * a 32-bit program, the upper half of the nanoseconds is padding.
     */
    uint64_t unit = is_select(state->rule) ? NS_PER_US : 1;
    if (!state->timeout)
        state->timeout = fields[0] * NS_PER_SECOND + (uint32_t)fields[1] * unit;
    uint64_t left = excess(state->timeout, time_waited(scratch->task));
    fields[0] = left / NS_PER_SECOND;
    fields[1] = left % NS_PER_SECOND / unit;
    *pointer = scratch_push_words(scratch, fields, 2, word_size);
    return true;
}

static bool shorten_ring_wait(struct stack_scratch *scratch, uint64_t flags, uint64_t *pointer)
{
    uint64_t extension[RING_EXTENSION_WORDS];
    if ((flags & (RING_EXTENDED | RING_ABSOLUTE_TIME | RING_EXTENSION_REGISTERED)) !=
            RING_EXTENDED ||
        !memory_read(&scratch->task->memory, *pointer, extension, sizeof extension) ||
        !shorten_timespec(scratch, sizeof(uint64_t), &extension[RING_EXTENSION_TIMEOUT]))
        return false;
    *pointer = scratch_push(scratch, extension, sizeof extension);
    return true;
}

bool timeout_remaining(struct task *task, struct stack_scratch *scratch, uint64_t *args)
{
    const struct syscall_rule *rule = task->syscall.rule;
    int index = timeout_arg(&task->syscall);
    if (index == NO_TIMEOUT)
        return false;
    uint64_t *timeout = &args[index];
    if (rule->role == ROLE_WAIT_MILLISECONDS || syscall_is_named(rule, "poll")) {
        if ((int)*timeout <= 0)
            return false;
        *timeout = excess((uint32_t)*timeout, time_waited(task) / NS_PER_MS);
        return true;
    }
    if (syscall_is_named(rule, "io_uring_enter"))
        return shorten_ring_wait(scratch, args[3], timeout);
    bool is_wide = syscall_is_named(rule, "epoll_pwait2") ||
                   strstr(abi_syscall_name(rule->abi, rule->number), "_time64");
    return shorten_timespec(scratch, is_wide ? sizeof(uint64_t) : rule->abi->word_size, timeout);
}

uint64_t timeout_that_ran_out(struct task *task, int64_t result)
{
    const struct syscall_state *state = &task->syscall;
    const struct syscall_rule *rule = state->rule;
    int index = rule->role == ROLE_WAIT_MILLISECONDS ? wait_arg(rule, state->args)
                                                     : sleep_arg(rule, state->args);
    if (index == NO_TIMEOUT)
        return 0;
    const char *name = abi_syscall_name(rule->abi, rule->number);
    if (result != (strstr(name, "futex") ? -ETIMEDOUT : 0))
        return 0;
    if (rule->role == ROLE_WAIT_MILLISECONDS || strcmp(name, "poll") == 0)
        return (int)state->args[index] > 0 ? (uint32_t)state->args[index] * NS_PER_MS : 0;
    /* Those that write the time that is left over their request have written 0. */
    uint64_t fields[2];
    size_t word_size = strstr(name, "_time64") ? sizeof(uint64_t) : rule->abi->word_size;
    return state->args[index] && remote_read_words(task, state->args[index], fields, 2, word_size)
               ? fields[0] * NS_PER_SECOND + (uint32_t)fields[1]
               : 0;
}

static void set_timeout_register(struct task *task, const uint64_t *args)
{
    const struct syscall_rule *rule = task->syscall.rule;
    int index = timeout_arg(&task->syscall);
    task_edit_registers(task)->word[rule->abi->cpu->syscall_args[index]] = args[index];
}

/* A copy lies below the stack. The kernel reads it before anything else can run there. */
void timeout_shorten(struct task *task)
{
    struct syscall_state *state = &task->syscall;
    if (timeout_arg(state) == NO_TIMEOUT)
        return;
    uint64_t args[SYSCALL_ARG_COUNT];
    memcpy(args, state->args, sizeof args);
    struct stack_scratch scratch;
    scratch_init(&scratch, task);
    state->timeout_shortened = timeout_remaining(task, &scratch, args) && scratch_write(&scratch);
    if (state->timeout_shortened)
        set_timeout_register(task, args);
}

void timeout_restore(struct task *task)
{
    struct syscall_state *state = &task->syscall;
    if (state->timeout_shortened)
        set_timeout_register(task, state->args);
    state->timeout_shortened = false;
}

bool timeout_shorten_for_good(struct task *task)
{
    if (timeout_arg(&task->syscall) == NO_TIMEOUT)
        return true;
    /* A library's wrapper returns without reading it, but an inlined syscall may loop with it. */
    const struct module *module = address_space_module_at(task->space->symbols, task_pc(task));
    if (!module || module->is_main)
        return false;
    timeout_shorten(task);
    return true;
}
