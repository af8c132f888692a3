#include "sources/ptrace/syscalls/rewinds.h"

#include "arch/syscall_sites.h"
#include "host/procfs.h"
#include "sources/ptrace/link/agent_link.h"
#include "sources/ptrace/sites/sites.h"
#include "sources/ptrace/task.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/futex.h>
#include <time.h>
#include <unistd.h>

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
    struct instruction instruction;
    bool is_decoded = task->space->sites && sites_find(task->space->sites, address)
                          ? sites_decode(task, address, &instruction)
                          : memory_read(&task->memory, address, bytes, cpu->syscall_size) &&
                                cpu->decode(bytes, cpu->syscall_size, address, &instruction);
    return is_decoded && instruction.flow == FLOW_SYSCALL;
}

static const struct code_point *point_at(const struct task *task, target_addr address)
{
    return task->space->sites ? arenas_point_at(&task->space->sites->arenas, address) : NULL;
}

static bool is_gate(const struct task *task, target_addr address)
{
    const struct code_point *point = point_at(task, address);
    const struct code_point *next = point_at(task, address + task_cpu(task)->syscall_size);
    return point && next && point->stage == STAGE_RECORDED && next->stage == STAGE_RAN;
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

static bool is_one_of(const struct syscall_rule *rule, const char *const *names)
{
    for (; *names; names++)
        if (syscall_is_named(rule, *names))
            return true;
    return false;
}

#define IS_ONE_OF(rule, ...) is_one_of(rule, (const char *const[]){__VA_ARGS__, NULL})

/* The code that the call in the task's registers is interrupted with, or 0 if it seldom waits. */
static int64_t usual_code(struct task *task)
{
    const struct abi_cpu *cpu = task_cpu(task);
    const uint64_t *word = task->registers.word;
    const struct syscall_rule *rule =
        syscall_rule_for(&task->engine->rules, task->thread.abi, word[cpu->syscall_number]);
    uint64_t flags = word[cpu->syscall_args[1]];
    if (syscall_is_named(rule, "futex")) {
        int command = (int)flags & FUTEX_CMD_MASK;
        if (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET)
            return word[cpu->syscall_args[3]] ? -ERESTART_RESTARTBLOCK : -ERESTARTSYS;
        return command == FUTEX_LOCK_PI ? -ERESTARTNOINTR : 0;
    }
    if (syscall_is_named(rule, "clock_nanosleep"))
        return flags & TIMER_ABSTIME ? -ERESTARTNOHAND : -ERESTART_RESTARTBLOCK;
    if (syscall_is_named(rule, "nanosleep") || rule->role == ROLE_RESTART)
        return -ERESTART_RESTARTBLOCK;
    if (IS_ONE_OF(rule, "ppoll", "pselect6", "rt_sigsuspend", "msgrcv", "msgsnd", "io_pgetevents"))
        return -ERESTARTNOHAND;
    if (syscall_is_named(rule, "fcntl"))
        return (int)flags == F_SETLKW || (int)flags == F_OFD_SETLKW ? -ERESTARTSYS : 0;
    bool waits = rule->role == ROLE_WAIT_OTHER ||
                 IS_ONE_OF(rule, "wait4", "waitid", "flock", "mq_timedreceive", "mq_timedsend",
                           "futex_waitv", "tee", "vmsplice");
    return waits ? -ERESTARTSYS : 0;
}

static bool was_noted_asleep(struct task *task)
{
    const struct abi_cpu *cpu = task_cpu(task);
    return comes_from_noted_sleep(task, task->registers.word[cpu->pc] + cpu->syscall_size);
}

/*
 * The kernel goes by the real code unless the engine changes the registers. Then all that matters
 * is that a sleep does not start over.
 */
static int64_t likely_code(struct task *task)
{
    return usual_code(task) == -ERESTART_RESTARTBLOCK && was_noted_asleep(task)
               ? -ERESTART_RESTARTBLOCK
               : -ERESTARTSYS;
}

/* Nothing is noted before a signal or a group stop. A call that is not shown still runs once. */
static void undo_at_gate(struct task *task)
{
    const struct abi_cpu *cpu = task_cpu(task);
    int64_t code = usual_code(task);
    bool is_interrupt = stop_event(&task->stop) && WSTOPSIG(task->stop.status) == SIGTRAP;
    if (was_noted_asleep(task))
        code = code ? code : -ERESTARTSYS;
    else if (is_interrupt)
        code = 0;
    else
        task->sleep.is_guess = true;
    if (code)
        show_interrupted(task, task->registers.word[cpu->syscall_number], code);
}

/* The call has returned, perhaps with EINTR or a short count. The agent has its first argument. */
static void undo_past_gate(struct task *task)
{
    const struct abi_cpu *cpu = task_cpu(task);
    uint64_t *word = task->registers.word;
    target_addr sp;
    if (AGENT_BLOCK_READ(task, syscall_sp, &sp) && sp == word[cpu->sp] &&
        AGENT_BLOCK_READ(task, first_argument, &task->syscall.args[0]))
        word[cpu->syscall_active] = word[cpu->syscall_number];
}

/* A call that ends with EINTR or a count is not rewound, and its first argument is lost. */
static void show_failed(struct task *task)
{
    const struct abi_cpu *cpu = task_cpu(task);
    task->registers.word[cpu->syscall_active] = task->sleep.call.number;
    task->syscall.args[0] = task->sleep.call.args[0];
}

/*
 * /proc shows the kernel's copy, but only of a thread that seems to be in a syscall. Kernels from
 * mid-2026, stable ones too, answer that pretence by writing the result over their copy.
 */
static bool read_first_argument(struct task *task, uint64_t *first)
{
    const struct abi_cpu *cpu = task_cpu(task);
    struct registers pretence = task->registers;
    pretence.word[cpu->syscall_active] = pretence.word[cpu->syscall_number];
    struct blocked_call call = {0};
    bool is_read = cpu->store(task->thread.tid, &pretence) &&
                   blocked_call_read(task->thread.tid, &call) && call.in_syscall;
    cpu->store(task->thread.tid, &task->registers);
    *first = call.args[0];
    return is_read && *first != task->registers.word[cpu->syscall_result];
}

/* Whether a signal's frame below the stack would bring the task to just where it is. */
static bool has_frame_for_here(struct task *task)
{
    enum {
        WORDS_SEARCHED = 2048
    };
    const struct abi_cpu *cpu = task_cpu(task);
    const uint64_t *word = task->registers.word;
    const uint64_t saved[] = {word[cpu->sp], word[cpu->pc]};
    AUTO_FREE uint64_t *below = xcalloc(WORDS_SEARCHED, sizeof *below);
    size_t size = WORDS_SEARCHED * sizeof *below;
    return !memory_read(&task->memory, word[cpu->sp] - size, below, size) ||
           memmem(below, size, saved, sizeof saved);
}

static bool is_epoll_descriptor(const struct task *task, uint64_t fd)
{
    static const char name[] = "anon_inode:[eventpoll]";
    char found[sizeof name] = {0};
    AUTO_FREE char *path = xasprintf("/proc/%d/fd/%" PRIu64, task->thread.tid, fd);
    return readlink(path, found, sizeof found) > 0 && memcmp(found, name, sizeof name) == 0;
}

static bool find_only_epoll_descriptor(const struct task *task, uint64_t *found)
{
    number_list descriptors = {0};
    size_t count = 0;
    procfs_descriptors(task->thread.tid, &descriptors);
    vec_for_each (fd, &descriptors) {
        if (is_epoll_descriptor(task, (uint64_t)*fd)) {
            *found = (uint64_t)*fd;
            count++;
        }
    }
    vec_deinit(&descriptors);
    return count == 1;
}

/*
 * For a call that nobody saw begin, and that has failed with EINTR. The task looks the
 * same if it has just returned there from a handler, and then the kernel has the handler's value.
 */
static void recover_first_argument(struct task *task)
{
    const struct abi_cpu *cpu = task_cpu(task);
    uint64_t *word = task->registers.word;
    const struct syscall_rule *rule =
        syscall_rule_for(&task->engine->rules, task->thread.abi, word[cpu->syscall_number]);
    uint64_t first;
    const struct engine_config *config = &task->engine->config;
    bool may_have_been_lent = task->seen && (config->syscalls || config->probes);
    if (may_have_been_lent || rule->role < ROLE_WAIT_MILLISECONDS ||
        !has_syscall_at(task, word[cpu->pc] - cpu->syscall_size))
        return;
    bool is_epoll = IS_ONE_OF(rule, "epoll_pwait", "epoll_pwait2");
    if (!read_first_argument(task, &first) &&
        !(is_epoll && find_only_epoll_descriptor(task, &first)))
        return;
    if ((signals_caught(task) & ~FORCED_SIGNALS) &&
        !(is_epoll && is_epoll_descriptor(task, first) && !has_frame_for_here(task)))
        return;
    word[cpu->syscall_active] = rule->number;
    task->syscall.args[0] = first;
}

int64_t rewind_find_handed_call(struct task *task)
{
    const struct abi_cpu *cpu = task_cpu(task);
    const uint64_t *word = task_registers(task)->word;
    bool used_own_block =
        task->slot->is_listed && task->slot->thread_pointer == word[cpu->thread_pointer];
    return task->syscall.phase == SYSCALL_OUTSIDE && used_own_block &&
                   AGENT_BLOCK_READ(task, first_argument, &task->syscall.args[0])
               ? (int64_t)word[cpu->syscall_number]
               : -1;
}

void rewind_undo(struct task *task)
{
    if (!is_rewound_stop(task))
        return;
    const struct abi_cpu *cpu = task_cpu(task);
    const struct syscall_state *state = &task->syscall;
    const uint64_t *word = task->registers.word;
    task->sleep.is_guess = false;
    /* A call that was blocked when its instruction became a site has come back to run again. */
    if (task->stop.status >> 8 == SIGTRAP && task->space->sites &&
        sites_find(task->space->sites, word[cpu->pc]))
        return;
    if (state->phase == SYSCALL_RESUMING && state->interruption < 0) {
        if (word[cpu->syscall_args[0]] == state->args[0] && has_syscall_at(task, word[cpu->pc]))
            show_interrupted(task, state->rule->number,
                             state->interruption == -EINTR ? -ERESTARTNOHAND : state->interruption);
    } else if (task->runs_free && task->slot) {
        if (is_gate(task, word[cpu->pc]))
            undo_at_gate(task);
        else if (is_gate(task, word[cpu->pc] - cpu->syscall_size))
            undo_past_gate(task);
    } else if (state->phase == SYSCALL_OUTSIDE && task->runs_free) {
        int64_t result = (int64_t)word[cpu->syscall_result];
        if (has_syscall_at(task, word[cpu->pc]))
            show_interrupted(task, word[cpu->syscall_number], likely_code(task));
        else if ((result == -EINTR || result > 0) && comes_from_noted_sleep(task, word[cpu->pc]))
            show_failed(task);
        else if (result == -EINTR)
            recover_first_argument(task);
    }
}

/* The code that the registers would restart a call with, or 0. */
static int64_t restart_code(const struct abi_cpu *cpu, const struct registers *registers)
{
    int64_t result = (int64_t)registers->word[cpu->syscall_result];
    bool is_active = (int64_t)registers->word[cpu->syscall_active] >= 0;
    return is_active && syscall_is_restarting(result) ? result : 0;
}

/* If the task is to make the very call that the kernel holds it at in a detour, it stays there. */
static void leave_to_kernel(struct task *task, struct registers *registers)
{
    const struct abi_cpu *cpu = task_cpu(task);
    uint64_t *word = registers->word;
    struct registers real;
    if (!task->space->sites || task->state == TASK_PARKED || !task->syscall.take_stop ||
        !cpu->fetch(task->thread.tid, &real))
        return;
    const struct code_point *point = point_at(task, real.word[cpu->pc]);
    if (point && point->stage != STAGE_NONE && has_syscall_at(task, point->address) &&
        (word[cpu->pc] == point->original || word[cpu->pc] == point->plain_syscall ||
         word[cpu->pc] == point->address)) {
        word[cpu->pc] = point->address;
        word[cpu->syscall_number] = real.word[cpu->syscall_number];
    }
}

void rewind_redo(struct task *task, struct registers *registers)
{
    if (!is_rewound_stop(task))
        return;
    const struct abi_cpu *cpu = task_cpu(task);
    uint64_t *word = registers->word;
    int64_t code = restart_code(cpu, registers);
    word[cpu->syscall_active] = (uint64_t)-1;
    if (code) {
        word[cpu->pc] -= cpu->syscall_size;
        word[cpu->syscall_args[0]] = task->syscall.args[0];
    }
    if (code == -ERESTART_RESTARTBLOCK)
        word[cpu->syscall_number] =
            (uint64_t)abi_syscall_number(task->thread.abi, "restart_syscall");
    leave_to_kernel(task, registers);
}

void rewind_fail_for_handler(struct task *task)
{
    const struct abi_cpu *cpu = task_cpu(task);
    int64_t code = is_rewound_stop(task) ? restart_code(cpu, task_registers(task)) : 0;
    if (!task->sleep.is_guess && (code == -ERESTARTNOHAND || code == -ERESTART_RESTARTBLOCK))
        task_edit_registers(task)->word[cpu->syscall_result] = (uint64_t)-EINTR;
}

void rewind_correct_frame(struct task *task)
{
    const struct abi_agent *agent = task->thread.abi->agent;
    if (!agent || !agent->syscall_sites)
        return;
    target_addr place = task_sp(task) + agent->syscall_sites->frame_pc_offset;
    target_addr pc;
    const struct code_point *point =
        memory_read(&task->memory, place, &pc, sizeof pc) ? point_at(task, pc) : NULL;
    if (!point)
        return;
    remote_write(task, place, &point->original, sizeof point->original);
    /* The kernel has failed a call that seemed not to have begun. */
    if (task->syscall.phase == SYSCALL_RESUMING && !task->syscall.exit_reported &&
        !has_syscall_at(task, pc))
        syscall_finish(task, -EINTR, &task->memory);
}
