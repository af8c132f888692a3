#include "sources/ptrace/syscalls/finisher.h"

#include "base/clock.h"
#include "sources/ptrace/control/remote_memory.h"
#include "sources/ptrace/standby/standby_link.h"
#include "sources/ptrace/syscalls/dispatch.h"
#include "sources/ptrace/task.h"
#include "symbols/mappings.h"

#include <elf.h>
#include <errno.h>
#include <sys/prctl.h>

enum {
    CODE_ALIGNMENT = 64,
    NO_RESULT = -4096, /* neither a count nor an error */
};

static bool has_code_at(struct task *task, target_addr address, const uint8_t *code)
{
    uint8_t found[FINISHER_CODE_SIZE];
    return memory_read(&task->memory, address, found, sizeof found) &&
           memcmp(found, code, sizeof found) == 0;
}

/* From the end of the vDSO's section headers, which come last, to the end of its mapping. */
static struct address_range end_of_vdso(struct task *task)
{
    CLEANUP(mapping_list_deinit) struct mapping_list list;
    mapping_list_init(&list, task->thread.tid);
    vec_for_each (mapping, &list.mappings) {
        union {
            Elf32_Ehdr narrow;
            Elf64_Ehdr wide;
        } header;
        if (mapping->inode || !memory_read(&task->memory, mapping->start, &header, sizeof header))
            continue;
        uint64_t size = header.wide.e_ident[EI_CLASS] == ELFCLASS64
                            ? header.wide.e_shoff + header.wide.e_shnum * sizeof(Elf64_Shdr)
                            : header.narrow.e_shoff + header.narrow.e_shnum * sizeof(Elf32_Shdr);
        return (struct address_range){mapping->start + min_u64(size, mapping->end - mapping->start),
                                      mapping->end};
    }
    return (struct address_range){0};
}

/* Returns where the code is, or 0. */
static target_addr place_code(struct task *task)
{
    static const uint8_t unused[FINISHER_CODE_SIZE];
    const uint8_t *code = task_cpu(task)->finisher->code;
    target_addr *known = &task->space->finisher;
    if (*known && has_code_at(task, *known, code))
        return *known;
    /* The vDSO may have sites, and healing it would take the code from under a thread. */
    const struct standby_link *standby = standby_of(task);
    target_addr own = standby ? STANDBY_LABEL(standby, finisher) : 0;
    struct address_range room =
        own ? (struct address_range){own, own + FINISHER_CODE_SIZE} : end_of_vdso(task);
    for (; range_size(room) >= FINISHER_CODE_SIZE; room.end -= CODE_ALIGNMENT) {
        target_addr address = room.end - FINISHER_CODE_SIZE;
        if (has_code_at(task, address, code) ||
            (has_code_at(task, address, unused) &&
             remote_write(task, address, code, FINISHER_CODE_SIZE)))
            return *known = address;
    }
    return 0;
}

static bool may_return_by_frame(struct task *task, target_addr instruction)
{
    static const char *const needed[] = {"rt_sigprocmask", "sigaltstack", "rt_sigreturn"};
    const uint64_t args[SYSCALL_ARG_COUNT] = {SIG_SETMASK};
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        if (!seccomp_allows(task, abi_syscall_number(task->thread.abi, needed[i]), args,
                            instruction))
            return false;
    return !task_cpu(task)->has_shadow_stack(task->thread.tid);
}

/* The program's own seccomp filter or syscall dispatch would take the steps for its own calls. */
static bool may_run(struct task *task, const struct finisher_plan *plan, target_addr instruction)
{
    seccomp_refresh(task);
    for (size_t i = 0; i < plan->step_count; i++)
        if (plan->steps[i].number < 0 ||
            !seccomp_allows(task, plan->steps[i].number, plan->steps[i].args, instruction))
            return false;
    if (task_cpu(task)->standby->returns_by_frame && !may_return_by_frame(task, instruction))
        return false;
    struct dispatch_config dispatch = dispatch_suspend_programs(task);
    dispatch_restore_programs(task, dispatch);
    return dispatch.mode == PR_SYS_DISPATCH_OFF;
}

static target_addr push_steps(struct finisher_plan *plan, size_t word_size)
{
    uint64_t words[COUNT_OF(plan->steps)][STEP_WORDS];
    for (size_t i = 0; i < plan->step_count; i++) {
        const struct finisher_step *step = &plan->steps[i];
        words[i][STEP_NUMBER] = (uint64_t)step->number;
        memcpy(&words[i][STEP_ARGS], step->args, sizeof step->args);
        bool has_whole = i + 1 < plan->step_count && step->goes_on != GO_ON_TO_UNDO;
        words[i][STEP_WHOLE] = (uint64_t)(has_whole ? step->whole : NO_RESULT);
        words[i][STEP_CARRY] = step->goes_on == GO_ON_TO_UNDO ? UINT64_MAX : 0;
        /* From a whole of 1, this reaches round to -1. */
        words[i][STEP_SLACK] =
            step->goes_on == GO_ON_UNLESS_ZERO ? UINT64_MAX - 1 : words[i][STEP_CARRY];
        words[i][STEP_BASE] = (uint64_t)step->base;
    }
    return scratch_push_words(&plan->scratch, (const uint64_t *)words,
                              plan->step_count * STEP_WORDS, word_size);
}

static target_addr push_frame(struct task *task, struct finisher_plan *plan)
{
    const struct abi_cpu *cpu = task_cpu(task);
    const struct syscall_state *state = &task->syscall;
    const uint64_t *word = task_registers(task)->word;
    size_t word_size = task->thread.abi->word_size;
    uint64_t header[FINISHER_HEADER_WORDS] = {
        [FINISHER_STEP] = push_steps(plan, word_size),
        [FINISHER_NUMBER] = state->rule->number,
        [FINISHER_FLAGS] = word[cpu->finisher->flags_register],
        [FINISHER_PC] = word[cpu->pc],
        [FINISHER_SP] = word[cpu->sp],
        [FINISHER_SINCE] = (uint32_t)state->since,
        [FINISHER_SINCE + 1] = state->since >> 32,
    };
    if (plan->steps[0].goes_on == GO_ON_TO_UNDO)
        header[FINISHER_UNDO] = header[FINISHER_STEP] + STEP_WORDS * word_size;
    memcpy(&header[FINISHER_ARGS], state->args, sizeof state->args);
    return scratch_push_words(&plan->scratch, header, COUNT_OF(header), word_size);
}

bool finisher_enter(struct task *task, struct finisher_plan *plan)
{
    const struct abi_cpu *cpu = task_cpu(task);
    target_addr code = task->syscall.rule->abi == task->thread.abi ? place_code(task) : 0;
    if (!code || !may_run(task, plan, code + cpu->finisher->syscall_at))
        return false;
    target_addr frame = push_frame(task, plan);
    if (!scratch_write(&plan->scratch))
        return false;

    uint64_t *word = task_edit_registers(task)->word;
    word[cpu->pc] = code + cpu->finisher->syscall_at;
    word[cpu->sp] = frame;
    word[cpu->syscall_active] = (uint64_t)-1;
    word[cpu->syscall_number] = (uint64_t)plan->steps[0].number;
    for (size_t i = 0; i < SYSCALL_ARG_COUNT; i++)
        word[cpu->syscall_args[i]] = plan->steps[0].args[i];
    task->syscall.brief_timeout = plan->brief_timeout;
    return true;
}

void finisher_commit(struct task *task)
{
    if (task->syscall.brief_timeout.nanoseconds)
        waited_file_set_timeout(task, task->syscall.brief_timeout);
    task->syscall.brief_timeout.nanoseconds = 0;
}

static bool has_syscall_at(struct task *task, target_addr address)
{
    const struct abi_finisher *finisher = task_cpu(task)->finisher;
    target_addr code = address - finisher->syscall_at;
    return code % CODE_ALIGNMENT == 0 && has_code_at(task, code, finisher->code);
}

bool finisher_holds(struct task *task)
{
    return has_syscall_at(task, task_pc(task)) ||
           has_syscall_at(task, task_pc(task) - task_cpu(task)->syscall_size);
}

/* The same arithmetic as the finisher's. */
static struct finisher_exit judge_step(int64_t result, int64_t whole, int64_t base)
{
    int64_t so_far = base > 0 ? base : -EINTR;
    if (result == -EINTR || syscall_is_restarting(result))
        return (struct finisher_exit){FINISHER_INTERRUPTED, so_far};
    if (result < 0)
        return (struct finisher_exit){FINISHER_DONE, base > 0 ? base : result};
    if (result == whole)
        return (struct finisher_exit){FINISHER_STEP_DONE, so_far};
    return (struct finisher_exit){result ? FINISHER_MOVED_SOME : FINISHER_DONE, base + result};
}

static void restore_registers(struct task *task, const uint64_t *header, int64_t result)
{
    const struct abi_cpu *cpu = task_cpu(task);
    uint64_t *word = task_edit_registers(task)->word;
    for (size_t i = 0; i < SYSCALL_ARG_COUNT; i++)
        word[cpu->syscall_args[i]] = task->syscall.args[i] = header[FINISHER_ARGS + i];
    word[cpu->syscall_active] = word[cpu->syscall_number] = header[FINISHER_NUMBER];
    word[cpu->syscall_result] = (uint64_t)result;
    word[cpu->finisher->flags_register] = header[FINISHER_FLAGS];
    word[cpu->pc] = header[FINISHER_PC];
    word[cpu->sp] = header[FINISHER_SP];
}

/* Does what the setsockopt at `address` would have done. */
static void undo(struct task *task, target_addr address)
{
    size_t word_size = task->thread.abi->word_size;
    uint64_t step[STEP_WORDS];
    uint64_t span[2];
    if (remote_read_words(task, address, step, COUNT_OF(step), word_size) &&
        remote_read_words(task, step[STEP_ARGS + 3], span, COUNT_OF(span), word_size))
        waited_file_set_timeout(
            task, (struct send_timeout){(int)step[STEP_ARGS],
                                        span[0] * NS_PER_SECOND + span[1] * NS_PER_US});
}

struct finisher_exit finisher_leave(struct task *task)
{
    const struct abi *abi = task->thread.abi;
    uint64_t header[FINISHER_HEADER_WORDS];
    uint64_t step[STEP_WORDS];
    uint64_t next[STEP_WORDS];
    if (!finisher_holds(task) ||
        !remote_read_words(task, task_sp(task), header, COUNT_OF(header), abi->word_size) ||
        !remote_read_words(task, header[FINISHER_STEP], step, COUNT_OF(step), abi->word_size))
        return (struct finisher_exit){FINISHER_ABSENT};

    bool has_run = !has_syscall_at(task, task_pc(task));
    uint64_t result = task_registers(task)->word[abi->cpu->syscall_result];
    struct finisher_exit exit =
        judge_step(has_run ? syscall_signed(abi, result) : -EINTR,
                   syscall_signed(abi, step[STEP_WHOLE]), syscall_signed(abi, step[STEP_BASE]));
    if (!has_run)
        exit.progress = FINISHER_NOT_BEGUN;
    /* A step may be a wait, whose result is no count. The next one knows what has been done. */
    if (exit.progress == FINISHER_STEP_DONE &&
        remote_read_words(task, header[FINISHER_STEP] + STEP_WORDS * abi->word_size, next,
                          COUNT_OF(next), abi->word_size) &&
        next[STEP_BASE])
        exit.result = syscall_signed(abi, next[STEP_BASE]);
    if (header[FINISHER_UNDO])
        undo(task, header[FINISHER_UNDO]);
    if (header[FINISHER_UNDO] == header[FINISHER_STEP])
        exit = (struct finisher_exit){FINISHER_DONE, syscall_signed(abi, step[STEP_BASE])};
    exit.since = header[FINISHER_SINCE] | header[FINISHER_SINCE + 1] << 32;
    restore_registers(task, header, exit.result);
    return exit;
}
