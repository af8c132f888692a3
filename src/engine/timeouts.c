#include "engine/timeouts.h"

#include "base/clock.h"
#include "base/procfs.h"
#include "engine/remote_memory.h"
#include "engine/task.h"
#include "symbols/address_space.h"

#include <sched.h>
#include <unistd.h>

static bool has_timeout(const struct syscall_rule *rule)
{
    return rule->role == ROLE_WAIT_MILLISECONDS || rule->role == ROLE_WAIT_TIMESPEC;
}

/* When the scheduler last accounted for the thread, by its processor's own clock; or 0. */
static uint64_t last_ran(pid_t tid, struct buffer *text)
{
    const char *value =
        procfs_read(tid, "sched", text) ? procfs_field(text, "se.exec_start") : NULL;
    return value ? (uint64_t)(strtod(value, NULL) * NS_PER_MS) : 0;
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

void timeout_note_sleeper(struct task *task)
{
    const struct syscall_rule *rule = syscall_blocked_in(task);
    task->syscall.since = clock_now();
    if (rule && has_timeout(rule))
        task->syscall.since = excess(task->syscall.since, time_asleep(task->thread.tid));
}

/* The copy lies below the stack. The kernel reads it before anything else can run there. */
static bool shortened_timespec(struct task *task, uint64_t waited, uint64_t *argument)
{
    size_t word = task->syscall.rule->abi->word_size;
    uint64_t fields[2] = {0};
    if (word != sizeof *fields || !memory_read(&task->memory, *argument, fields, sizeof fields) ||
        fields[0] > UINT32_MAX)
        return false;
    uint64_t left = excess(fields[0] * NS_PER_SECOND + fields[1], waited);
    fields[0] = left / NS_PER_SECOND;
    fields[1] = left % NS_PER_SECOND;
    *argument = align_down(task_sp(task) - task_cpu(task)->red_zone - sizeof fields, 16);
    return remote_write_data(task, *argument, fields, sizeof fields);
}

static uint64_t *timeout_register(struct task *task)
{
    const struct syscall_rule *rule = task->syscall.rule;
    return &task_edit_registers(task)->word[rule->abi->cpu->syscall_args[rule->timeout_arg]];
}

void timeout_shorten(struct task *task)
{
    struct syscall_state *state = &task->syscall;
    if (!has_timeout(state->rule))
        return;
    uint64_t waited = excess(clock_now(), state->since);
    uint64_t argument = state->args[state->rule->timeout_arg];
    if (state->rule->role == ROLE_WAIT_TIMESPEC) {
        if (!shortened_timespec(task, waited, &argument))
            return;
    } else if ((int)argument > 0) {
        argument = excess((uint32_t)argument, waited / NS_PER_MS);
    }
    *timeout_register(task) = argument;
    state->timeout_shortened = true;
}

void timeout_restore(struct task *task)
{
    struct syscall_state *state = &task->syscall;
    if (state->timeout_shortened)
        *timeout_register(task) = state->args[state->rule->timeout_arg];
    state->timeout_shortened = false;
}

void timeout_shorten_for_good(struct task *task)
{
    if (task->syscall.phase != SYSCALL_RESUMING || !has_timeout(task->syscall.rule))
        return;
    /*
     * Nothing will put the register back. A library's wrapper returns without reading it, but an
     * inlined syscall may loop with it, and is better woken late once.
     */
    const struct module *module = address_space_module_at(task->space->symbols, task_pc(task));
    if (module && !module->is_main)
        timeout_shorten(task);
}
