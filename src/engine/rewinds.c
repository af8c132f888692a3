#include "engine/rewinds.h"

#include "engine/task.h"

#include <errno.h>
#include <linux/futex.h>
#include <time.h>

static bool is_rewound_stop(const struct task *task)
{
    const struct stop *stop = &task->stop;
    return task_cpu(task)->rewinds_before_stops && WIFSTOPPED(stop->status) &&
           (stop_event(stop) == PTRACE_EVENT_STOP || (!stop_event(stop) && !stop_is_syscall(stop)));
}

static bool has_syscall_at(struct task *task, target_addr address)
{
    const struct abi_cpu *cpu = task_cpu(task);
    uint8_t bytes[INSTRUCTION_MAX_SIZE];
    return memory_read(&task->memory, address, bytes, cpu->syscall_size) &&
           memcmp(bytes, cpu->syscall, cpu->syscall_size) == 0;
}

static uint64_t times_slept(const struct task *task)
{
    struct thread_status status;
    return thread_status_read(task->thread.tid, &status) ? status.times_blocked : 0;
}

void rewind_note_sleep(struct task *task)
{
    struct noted_sleep *sleep = &task->sleep;
    if (!task_cpu(task)->rewinds_before_stops)
        return;
    sleep->times_slept = times_slept(task);
    if (!blocked_call_read(task->thread.tid, &sleep->call))
        sleep->call.in_syscall = false;
}

/* Whether the task has come straight from that call, which ends at `after`, to this stop. */
static bool comes_from_noted_sleep(const struct task *task, target_addr after)
{
    const struct abi_cpu *cpu = task_cpu(task);
    const struct blocked_call *call = &task->sleep.call;
    const uint64_t *word = task->registers.word;
    bool is_same = call->in_syscall && call->pc == after && call->sp == word[cpu->sp] &&
                   call->number == word[cpu->syscall_number];
    for (size_t i = 1; i < SYSCALL_ARG_COUNT; i++)
        is_same &= call->args[i] == word[cpu->syscall_args[i]];
    return is_same && times_slept(task) == task->sleep.times_slept + 1;
}

static void show_interrupted(struct task *task, uint64_t number, int64_t code)
{
    const struct abi_cpu *cpu = task_cpu(task);
    uint64_t *word = task->registers.word;
    task->syscall.args[0] = word[cpu->syscall_args[0]];
    word[cpu->pc] += cpu->syscall_size;
    word[cpu->syscall_active] = word[cpu->syscall_number] = number;
    word[cpu->syscall_result] = (uint64_t)code;
}

/*
 * The kernel keeps the real code to itself, and goes by it unless the engine changes the registers.
 * Then all that matters is that a sleep does not start over.
 */
static int64_t likely_code(struct task *task)
{
    const struct abi_cpu *cpu = task_cpu(task);
    const uint64_t *word = task->registers.word;
    const struct syscall_rule *rule =
        syscall_rule_for(&task->engine->rules, task->thread.abi, word[cpu->syscall_number]);
    uint64_t flags = word[cpu->syscall_args[1]];
    bool sleeps = syscall_is_named(rule, "nanosleep") || rule->role == ROLE_RESTART ||
                  (syscall_is_named(rule, "clock_nanosleep") && !(flags & TIMER_ABSTIME)) ||
                  (syscall_is_named(rule, "futex") && ((int)flags & FUTEX_CMD_MASK) == FUTEX_WAIT &&
                   word[cpu->syscall_args[3]]);
    return sleeps && comes_from_noted_sleep(task, word[cpu->pc] + cpu->syscall_size)
               ? -ERESTART_RESTARTBLOCK
               : -ERESTARTSYS;
}

/* A call that ends with EINTR or a count is not rewound, and its first argument is lost. */
static void show_failed(struct task *task)
{
    const struct abi_cpu *cpu = task_cpu(task);
    task->registers.word[cpu->syscall_active] = task->sleep.call.number;
    task->syscall.args[0] = task->sleep.call.args[0];
}

void rewind_undo(struct task *task)
{
    if (!is_rewound_stop(task))
        return;
    const struct abi_cpu *cpu = task_cpu(task);
    const struct syscall_state *state = &task->syscall;
    const uint64_t *word = task->registers.word;
    if (state->phase == SYSCALL_RESUMING && state->interruption < 0) {
        if (word[cpu->syscall_args[0]] == state->args[0] && has_syscall_at(task, word[cpu->pc]))
            show_interrupted(task, state->rule->number,
                             state->interruption == -EINTR ? -ERESTARTNOHAND : state->interruption);
    } else if (state->phase == SYSCALL_OUTSIDE && task->runs_free) {
        if (has_syscall_at(task, word[cpu->pc]))
            show_interrupted(task, word[cpu->syscall_number], likely_code(task));
        else if (((int64_t)word[cpu->syscall_result] == -EINTR ||
                  (int64_t)word[cpu->syscall_result] > 0) &&
                 comes_from_noted_sleep(task, word[cpu->pc]))
            show_failed(task);
    }
}

/* The code that the registers would restart a call with, or 0. */
static int64_t restart_code(const struct abi_cpu *cpu, const struct registers *registers)
{
    int64_t result = (int64_t)registers->word[cpu->syscall_result];
    bool is_active = (int64_t)registers->word[cpu->syscall_active] >= 0;
    return is_active && syscall_is_restarting(result) ? result : 0;
}

void rewind_redo(const struct task *task, struct registers *registers)
{
    if (!is_rewound_stop(task))
        return;
    const struct abi_cpu *cpu = task_cpu(task);
    uint64_t *word = registers->word;
    int64_t code = restart_code(cpu, registers);
    word[cpu->syscall_active] = (uint64_t)-1;
    if (!code)
        return;
    word[cpu->pc] -= cpu->syscall_size;
    word[cpu->syscall_args[0]] = task->syscall.args[0];
    if (code == -ERESTART_RESTARTBLOCK)
        word[cpu->syscall_number] =
            (uint64_t)abi_syscall_number(task->thread.abi, "restart_syscall");
}

void rewind_fail_for_handler(struct task *task)
{
    const struct abi_cpu *cpu = task_cpu(task);
    int64_t code = is_rewound_stop(task) ? restart_code(cpu, task_registers(task)) : 0;
    if (code == -ERESTARTNOHAND || code == -ERESTART_RESTARTBLOCK)
        task_edit_registers(task)->word[cpu->syscall_result] = (uint64_t)-EINTR;
}
