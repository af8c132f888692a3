#include "sources/ptrace/control/loan.h"

#include "host/procfs.h"
#include "sources/ptrace/control/freezer.h"
#include "sources/ptrace/control/remote_memory.h"
#include "sources/ptrace/link/agent_link.h"
#include "sources/ptrace/sites/staging.h"
#include "sources/ptrace/standby/standby_link.h"
#include "sources/ptrace/syscalls/dispatch.h"
#include "sources/ptrace/task.h"

#include <elf.h>
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

static target_addr vdso_address(struct task *task)
{
    CLEANUP(buffer_deinit) struct buffer auxv = {0};
    if (!procfs_read(task->thread.tid, "auxv", &auxv))
        return 0;
    size_t word = task->thread.abi->word_size;
    for (size_t at = 0; at + 2 * word <= auxv.length; at += 2 * word) {
        uint64_t type = 0;
        uint64_t value = 0;
        memcpy(&type, auxv.data + at, word);
        memcpy(&value, auxv.data + at + word, word);
        if (type == AT_SYSINFO_EHDR)
            return value;
    }
    return 0;
}

/* The vDSO has one in every kind of program. It need not even be meant as an instruction. */
static target_addr find_syscall_instruction(struct task *task)
{
    struct space *space = task->space;
    /* Then the vDSO's are sites too. */
    if (space->agent && space->agent->port->syscall_sites)
        return agent_syscall_instruction(space->agent);
    if (!space->syscall_instruction) {
        const struct abi_cpu *cpu = task_cpu(task);
        uint8_t code[8192];
        target_addr vdso = vdso_address(task);
        size_t size = task->memory.read(&task->memory, vdso, code, sizeof code);
        for (size_t at = 0; at + cpu->syscall_size <= size && !space->syscall_instruction;
             at += cpu->breakpoint_size)
            if (memcmp(code + at, cpu->syscall, cpu->syscall_size) == 0)
                space->syscall_instruction = vdso + at;
    }
    return space->syscall_instruction;
}

static const struct standby_header *labels(const struct task *task)
{
    return standby_image_header(task_cpu(task)->standby);
}

static size_t code_size(const struct task *task)
{
    return labels(task)->loan_end - labels(task)->loan;
}

/*
 * The section headers come last in the vDSO, and nothing that runs reads them. The room is just
 * after them if that leaves the end of the page to the finisher, and otherwise over them.
 */
static target_addr find_room_in_vdso(struct task *task)
{
    const uint64_t unit = 16;
    union {
        Elf32_Ehdr narrow;
        Elf64_Ehdr wide;
    } header;
    target_addr vdso = vdso_address(task);
    if (!vdso || !remote_read(task, vdso, &header, sizeof header))
        return 0;
    bool is_wide = header.wide.e_ident[EI_CLASS] == ELFCLASS64;
    uint64_t start = is_wide ? header.wide.e_shoff : header.narrow.e_shoff;
    uint64_t end = align_up(start + (is_wide ? header.wide.e_shnum * sizeof(Elf64_Shdr)
                                             : header.narrow.e_shnum * sizeof(Elf32_Shdr)),
                            unit);
    if (end + code_size(task) + FINISHER_CODE_SIZE <= align_up(end, STANDBY_PAGE))
        return vdso + end;
    return align_up(start, unit) + code_size(task) <= end ? vdso + align_up(start, unit) : 0;
}

void loan_init(struct loan *loan, struct task *task)
{
    struct space *space = task->space;
    const struct standby_link *link = standby_mapped_in(space);
    if (link) {
        *loan = (struct loan){task, STANDBY_LABEL(link, loan), STANDBY_ADDRESS(link, state.batch),
                              LOAN_IN_STANDBY};
        return;
    }
    if (!space->room_in_vdso)
        space->room_in_vdso = find_room_in_vdso(task);
    *loan = space->room_in_vdso
                ? (struct loan){task, space->room_in_vdso, .place = LOAN_IN_VDSO}
                : (struct loan){task, find_syscall_instruction(task), .place = LOAN_BARE};
}

#define LABEL(of, label) ((of)->syscall + labels((of)->task)->label - labels((of)->task)->loan)

/*
 * The kernel aborts a restartable sequence when the thread next runs, if it is still inside it. It
 * would find a borrowed thread outside, and forget the sequence. So the abort is done here.
 */
static void abort_restartable_sequence(struct task *task)
{
    enum {
        REQUEST_RSEQ_CONFIGURATION = 0x420f, /* from Linux 5.13 */
        CURRENT_SEQUENCE_OFFSET = 8,
    };
    struct {
        uint64_t area;
        uint32_t size, signature, flags, unused;
    } config = {0};
    struct {
        uint32_t version, flags;
        uint64_t start, size, abort;
    } sequence;
    target_addr current = 0;
    uint32_t signature;
    if (!stop_is_syscall(&task->stop) &&
        ptrace((enum __ptrace_request)REQUEST_RSEQ_CONFIGURATION, task->thread.tid,
               (void *)sizeof config, &config) > 0 &&
        config.area &&
        memory_read(&task->memory, config.area + CURRENT_SEQUENCE_OFFSET, &current,
                    sizeof current) &&
        current && memory_read(&task->memory, current, &sequence, sizeof sequence) &&
        task_pc(task) - sequence.start < sequence.size &&
        memory_read(&task->memory, sequence.abort - sizeof signature, &signature,
                    sizeof signature) &&
        signature == config.signature)
        task_set_pc(task, sequence.abort);
}

struct registers loan_registers_for_home(struct task *task)
{
    abort_restartable_sequence(task);
    staging_prepare_pc(task);
    const struct abi_cpu *cpu = task_cpu(task);
    const struct abi *abi = task->thread.abi;
    struct registers home = *task_registers(task);
    if (!task_is_restarting(task))
        return home;
    bool has_block = syscall_signed(abi, home.word[cpu->syscall_result]) == -ERESTART_RESTARTBLOCK;
    if (cpu->rewinds_before_stops)
        home.word[cpu->syscall_args[0]] = task->syscall.args[0];
    home.word[cpu->pc] -= cpu->syscall_size;
    home.word[cpu->syscall_number] = has_block
                                         ? (uint64_t)abi_syscall_number(abi, "restart_syscall")
                                         : home.word[cpu->syscall_active];
    return home;
}

static bool keep_vectors(struct task *task, target_addr standby)
{
    uint8_t vectors[STANDBY_VECTORS_SIZE];
    return standby_read_vectors(task, vectors) &&
           remote_write(task, standby + offsetof(struct standby, tables.vectors), vectors,
                        sizeof vectors);
}

/* `displaced` gets what was in the vDSO. */
static bool write_way_home(const struct loan *loan, struct loan_home home, uint8_t *displaced)
{
    struct task *task = loan->task;
    const struct standby_header *header = labels(task);
    size_t size = code_size(task);
    size_t home_at = header->loan_home - header->loan;
    uint8_t code[LOAN_CODE_LIMIT];
    home.registers = loan_registers_for_home(task);
    if (loan->place == LOAN_IN_STANDBY) {
        /* A pending trap may make it check in before it sets this mask. */
        home.blocked |= hidden_signals(task);
        home.standby = loan->syscall - header->loan;
        home.check_in = home.standby + header->check_in;
        home.has_vectors = keep_vectors(task, home.standby);
    }
    memcpy(code, task_cpu(task)->standby->image + header->loan, home_at);
    memcpy(code + home_at, &home, size - home_at);
    if (loan->place == LOAN_IN_STANDBY)
        return remote_write(task, loan->syscall + home_at, code + home_at, size - home_at);
    if (!remote_read(task, loan->syscall, displaced, size))
        return false;
    /* An xtrace that was killed during a loan left its own code there. */
    if (memcmp(displaced, code, home_at) == 0)
        memset(displaced, 0, size);
    return remote_write(task, loan->syscall, code, size);
}

static bool may_make(struct task *task, const char *name, target_addr after)
{
    const uint64_t args[SYSCALL_ARG_COUNT] = {(uint64_t)task->thread.tid, LOAN_BELL};
    return seccomp_allows(task, abi_syscall_number(task->thread.abi, name), args,
                          after - task_cpu(task)->syscall_size);
}

bool loan_may_batch(const struct loan *loan)
{
    return loan->batch && may_make(loan->task, "gettid", LABEL(loan, loan_named));
}

/* A filter that the target shares with xtrace may fail tkill, or a security module may. */
static bool bell_is_broken;

static bool may_ring(const struct loan *loan)
{
    static bool is_tried;
    struct task *task = loan->task;
    const struct forced_actions *forced = &task->process->forced;
    if (!is_tried)
        bell_is_broken = syscall(SYS_tkill, gettid(), 0) != 0;
    is_tried = true;
    return loan->place != LOAN_BARE && !loan->is_at_entry && labels(task)->loan_rung &&
           !bell_is_broken && !task->signal_to_send &&
           (forced->has_no_handlers || task->standby.ignores_bell ||
            (forced->is_fronted && loan->place == LOAN_IN_STANDBY)) &&
           may_make(task, "gettid", LABEL(loan, loan_named)) &&
           may_make(task, "tkill", LABEL(loan, loan_rung));
}

enum loan_end {
    END_AT_EXIT,   /* of its only syscall */
    END_AT_GETTID, /* at the exit of that */
    END_AT_BELL,
};

static int64_t as_result(const struct task *task, uint64_t word)
{
    int64_t result = syscall_signed(task->thread.abi, word);
    return result < 0 && result > -STANDBY_PAGE ? result
                                                : (int64_t)abi_word(task->thread.abi, word);
}

static int64_t result_in(const struct task *task, const struct registers *registers)
{
    return as_result(task, registers->word[task_cpu(task)->standby->result_register]);
}

/*
 * For a thread that has frozen on the way, with these registers. Gives the result of the call that
 * it had come to. Fails in the few instructions where that cannot be told.
 */
static bool end_early(const struct loan *loan, const struct registers *now, int64_t *result)
{
    struct task *task = loan->task;
    const struct abi_cpu *cpu = task_cpu(task);
    target_addr pc = now->word[cpu->pc];
    if (loan->place != LOAN_BARE && pc >= LABEL(loan, loan_called)) {
        task->standby.has_stray_bell |= pc == LABEL(loan, loan_rung);
        *result = result_in(task, now);
        return true;
    }
    bool is_before = remote_has_syscall_at(task, pc);
    *result = is_before ? -EAGAIN : as_result(task, now->word[cpu->syscall_result]);
    if (syscall_is_restarting(*result))
        *result = -EAGAIN;
    return is_before || remote_has_syscall_at(task, pc - cpu->syscall_size);
}

bool loan_claim_stray_bell(struct task *task, const siginfo_t *info)
{
    bool is_bell =
        task->standby.has_stray_bell && info->si_signo == LOAN_BELL && info->si_code == SI_TKILL;
    task->standby.has_stray_bell &= !is_bell;
    return is_bell;
}

/* Another signal has come first. To queue it again, every signal must be blocked, the bell too. */
static void give_up_bell(const struct loan *loan, struct registers *registers)
{
    const struct abi_cpu *cpu = task_cpu(loan->task);
    remote_write(loan->task, LABEL(loan, loan_home) + offsetof(struct loan_home, bell),
                 &(uint64_t){0}, sizeof(uint64_t));
    registers->word[cpu->pc] = min_u64(registers->word[cpu->pc], LABEL(loan, loan_called));
    task_store_registers(loan->task, registers);
}

/* Runs the task until it has made its calls. `end` is how, and may change on the way. */
static int64_t await_end(const struct loan *loan, enum loan_end *end)
{
    struct task *task = loan->task;
    const struct abi_cpu *cpu = task_cpu(task);
    pid_t tid = task->thread.tid;
    /* With every signal blocked, the kernel queues one that was about to be delivered again. */
    int signal = task->signal_to_send;
    task->signal_to_send = 0;
    for (bool entered = loan->is_at_entry;;) {
        struct stop stop;
        struct registers now;
        ptrace(*end == END_AT_BELL ? PTRACE_CONT : PTRACE_SYSCALL, tid, NULL,
               (void *)(uintptr_t)signal);
        bool is_asleep = freezer_interrupt_if_asleep(task);
        if (!stops_wait_for(task->engine, tid, &stop)) {
            task_set_state(task, TASK_EXITING);
            return -ESRCH;
        }
        signal = 0;
        struct __ptrace_syscall_info info;
        if (stop_is_syscall(&stop) && syscall_info(tid, &info)) {
            bool is_exit = entered && info.op == PTRACE_SYSCALL_INFO_EXIT;
            if (is_exit && *end == END_AT_EXIT)
                return info.exit.is_error ? info.exit.rval
                                          : (int64_t)abi_word(task->thread.abi, info.exit.rval);
            if (is_exit && info.instruction_pointer == LABEL(loan, loan_named))
                return cpu->fetch(tid, &now) ? result_in(task, &now) : -ESRCH;
            entered = info.op == PTRACE_SYSCALL_INFO_ENTRY;
        } else if (stop_event(&stop) == PTRACE_EVENT_STOP) {
            task_restop_if(task, true);
            int64_t result;
            if (is_asleep && cpu->fetch(tid, &now) && end_early(loan, &now, &result)) {
                task->space->is_frozen = true;
                return result;
            }
        } else if (!stop_event(&stop) && cpu->fetch(tid, &now)) {
            siginfo_t sent;
            signal = WSTOPSIG(stop.status);
            if (*end == END_AT_BELL && signal == LOAN_BELL &&
                now.word[cpu->pc] == LABEL(loan, loan_rung))
                return result_in(task, &now);
            if (signal_is_forced(signal) &&
                (ptrace(PTRACE_GETSIGINFO, tid, NULL, &sent) != 0 || !signal_was_sent(&sent))) {
                /* It is of this loan's own making. */
                bool has_failed_to_ring = *end == END_AT_BELL && signal == SIGTRAP;
                bell_is_broken |= has_failed_to_ring;
                return has_failed_to_ring ? result_in(task, &now) : -EFAULT;
            }
            if (signal == SIGSTOP)
                continue;
            if (*end == END_AT_BELL) {
                give_up_bell(loan, &now);
                *end = END_AT_GETTID;
            }
            signal_mask_set(task, UINT64_MAX);
        }
    }
}

static bool send_off(const struct loan *loan, const struct standby_call *first)
{
    const struct abi_cpu *cpu = task_cpu(loan->task);
    struct registers registers = *task_registers(loan->task);
    registers.word[cpu->pc] = loan->syscall + (loan->is_at_entry ? cpu->syscall_size : 0);
    registers.word[cpu->syscall_active] = (uint64_t)(loan->is_at_entry ? first->number : -1);
    registers.word[cpu->syscall_number] = (uint64_t)first->number;
    for (size_t i = 0; i < SYSCALL_ARG_COUNT; i++)
        registers.word[cpu->syscall_args[i]] = first->args[i];
    return task_store_registers(loan->task, &registers);
}

/* It stays on its way home, and so would check in, until its registers are next flushed. */
static void hold(const struct loan *loan)
{
    struct task *task = loan->task;
    const struct abi_cpu *cpu = task_cpu(task);
    struct registers registers = *task_edit_registers(task);
    registers.word[cpu->pc] = LABEL(loan, loan_held);
    registers.word[cpu->syscall_active] = (uint64_t)-1;
    task_store_registers(task, &registers);
    task->space->held_on_loan = task->thread.tid;
}

/* There is one way home for the whole space. */
static void release_other(struct task *task)
{
    struct task *other = task_find(task->engine, task->space->held_on_loan);
    if (other && other != task && !task_is_resumed(other) && other->registers_changed &&
        !standby_threads_hold(other))
        task_flush_registers(other);
    task->space->held_on_loan = 0;
}

/*
 * Where the program's dispatch cannot be suspended, it may catch the loan's call, and a blocked
 * SIGSYS would then cost it its handler. That is so even in the handler, which blocks the signal.
 */
static bool must_unblock_sigsys(struct task *task, uint64_t blocked)
{
    CLEANUP(buffer_deinit) struct buffer status = {0};
    if (task->signal_to_send)
        return false;
    if (!(blocked & SIGNAL_BIT(SIGSYS)))
        return true;
    return dispatch_may_be_unseen(task) && procfs_read(task->thread.tid, "status", &status) &&
           !((procfs_number(&status, "SigPnd", 16) | procfs_number(&status, "ShdPnd", 16)) &
             SIGNAL_BIT(SIGSYS));
}

static int64_t lend(const struct loan *loan, const struct standby_call *first, enum loan_end end,
                    uint64_t blocked)
{
    struct task *task = loan->task;
    const struct abi_cpu *cpu = task_cpu(task);
    pid_t tid = task->thread.tid;
    /* The tripwire lets the standby's own syscalls by. */
    bool must_bypass =
        !dispatch_is_bypassed(task) && (task->slot || loan->place != LOAN_IN_STANDBY);
    if (must_bypass && loan->place == LOAN_IN_STANDBY)
        hold(loan);
    if (must_bypass)
        dispatch_bypass(task, true);
    if (!send_off(loan, first))
        return -ESRCH;
    if (!task->signal_to_send)
        stops_consume_signal(task);
    uint64_t spared = must_unblock_sigsys(task, blocked) ? SIGNAL_BIT(SIGSYS) : 0;
    signal_mask_set(task, ~(spared | (end == END_AT_BELL ? SIGNAL_BIT(LOAN_BELL) : 0)));
    struct dispatch_config dispatch = dispatch_suspend_programs(task);
    void *saved = cpu->save_volatile ? cpu->save_volatile(tid) : NULL;
    enum task_state before = task->state;
    task_set_state(task, TASK_BORROWED);
    int64_t result = await_end(loan, &end);
    if (task->state == TASK_BORROWED)
        task_set_state(task, before);
    if (saved && task_owns_its_id(task))
        cpu->restore_volatile(tid, saved);
    else
        free(saved);
    dispatch_restore_programs(task, dispatch);
    stops_consume_signal(task);
    signal_mask_set(task, blocked);

    /* The kernel restarts a syscall, and honours a group stop, only in its signal loop. */
    bool may_restart = cpu->rewinds_before_stops
                           ? (int64_t)task_registers(task)->word[cpu->syscall_active] >= 0
                           : task_is_restarting(task);
    task_restop_if(task, task->group_stopped || (end != END_AT_BELL && may_restart));
    task->group_stopped = false;
    return result;
}

int64_t loan_run(struct loan *loan, const struct standby_call *first, bool is_batch)
{
    struct task *task = loan->task;
    uint8_t displaced[LOAN_CODE_LIMIT];
    INVARIANT(code_size(task) <= sizeof displaced,
              "the code of a loan has outgrown LOAN_CODE_LIMIT");
    release_other(task);
    uint64_t blocked = signal_mask_get(task->thread.tid);
    enum loan_end end = may_ring(loan) ? END_AT_BELL : is_batch ? END_AT_GETTID : END_AT_EXIT;
    struct loan_home home = {blocked, .batch = is_batch ? loan->batch : 0,
                             .bell = end == END_AT_BELL ? LOAN_BELL : 0};
    if (loan->place == LOAN_BARE)
        abort_restartable_sequence(task);
    if (loan->place != LOAN_BARE && !write_way_home(loan, home, displaced)) {
        end = END_AT_EXIT;
        *loan = (struct loan){task, find_syscall_instruction(task), .place = LOAN_BARE,
                              .is_at_entry = loan->is_at_entry};
        if (!loan->syscall || is_batch)
            return -EFAULT;
    }
    bool was_bypassed = dispatch_is_bypassed(task);
    int64_t result = lend(loan, first, end, blocked);
    task_edit_registers(task);
    if (loan->place == LOAN_IN_STANDBY)
        hold(loan);
    else
        task_flush_registers(task);
    dispatch_bypass(task, was_bypassed);
    if (loan->place == LOAN_IN_VDSO)
        remote_write(task, loan->syscall, displaced, code_size(task));
    return result;
}

bool loan_replace_call(struct task *task, const struct registers *afterwards)
{
    struct loan loan;
    loan_init(&loan, task);
    loan.is_at_entry = true;
    if (!loan.syscall || !may_make(task, "gettid", loan.syscall + task_cpu(task)->syscall_size))
        return false;
    struct registers before = *task_registers(task);
    *task_edit_registers(task) = *afterwards;
    loan_run(&loan, &(struct standby_call){abi_syscall_number(task->thread.abi, "gettid")}, false);
    if (!loan.syscall)
        *task_edit_registers(task) = before;
    return loan.syscall;
}
