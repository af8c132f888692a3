#include "sources/ptrace/standby/standby_threads.h"

#include "host/procfs.h"
#include "sources/ptrace/control/loan.h"
#include "sources/ptrace/control/sharers.h"
#include "sources/ptrace/link/agent_slots.h"
#include "sources/ptrace/standby/standby_link.h"
#include "sources/ptrace/syscalls/dispatch.h"
#include "sources/ptrace/syscalls/syscall_sites.h"
#include "sources/ptrace/task.h"

#include <sys/prctl.h>

enum {
    BITS = 64,
    /* It stands for all the threads that have no record, and so never checks in. */
    OVERFLOW_RECORD = STANDBY_THREAD_LIMIT - 1,
    NOBODY = -1,
};

static void write_record(struct task *task, const struct standby_link *link, size_t index,
                         const struct standby_thread *record)
{
    remote_write(task, STANDBY_ADDRESS(link, state.threads) + index * sizeof *record, record,
                 sizeof *record);
}

static void learn_own_ids(struct task *task, struct standby_thread *record)
{
    struct process *process = task->process;
    if (!process->inner_pid) {
        process->is_in_other_namespace = !shares_pid_namespace(task);
        process->inner_pid = task->thread.pid;
    }
    record->tid = task->thread.tid;
    CLEANUP(buffer_deinit) struct buffer status = {0};
    if (process->is_in_other_namespace && procfs_read(task->thread.tid, "status", &status)) {
        process->inner_pid = procfs_innermost_id(&status, "NStgid");
        record->tid = procfs_innermost_id(&status, "NSpid");
    }
    record->pid = process->inner_pid;
}

static size_t take_record(struct standby_link *link)
{
    size_t word = 0;
    while (link->threads_in_use[word] == UINT64_MAX)
        word++;
    size_t index = word * BITS + (size_t)__builtin_ctzll(~link->threads_in_use[word]);
    if (index != OVERFLOW_RECORD)
        link->threads_in_use[word] |= UINT64_C(1) << index % BITS;
    return index;
}

void standby_threads_enrol(struct task *task)
{
    struct task_standby *own = &task->standby;
    struct standby_link *link = standby_of(task);
    if (own->record)
        return;
    if (link->owner != task->space) {
        memset(link->threads_in_use, 0, sizeof link->threads_in_use);
        link->owner = task->space;
    }
    own->record = take_record(link) + 1;
    own->written = (struct standby_thread){.has_checked_in = true}; /* so that it differs */
    learn_own_ids(task, &own->written);
    if (own->record - 1 == OVERFLOW_RECORD)
        write_record(task, link, OVERFLOW_RECORD,
                     &(struct standby_thread){.pid = own->written.pid,
                                              .hidden = FORCED_SIGNALS,
                                              .selector = SYSCALL_DISPATCH_FILTER_BLOCK,
                                              .dispatches = true});
    /* A new thread is still in the stub that it was born in. */
    bool is_held = task->space->held_on_loan == task->thread.tid && task->registers_changed;
    if (task->at_safe_point && task->seen && !is_held)
        standby_threads_hold(task);
    forced_note_mask(task);
    standby_threads_sync(task);
}

bool standby_read_vectors(const struct task *task, uint8_t out[static STANDBY_VECTORS_SIZE])
{
    const struct abi_standby *port = task_cpu(task)->standby;
    return port->read_vectors && !stop_is_syscall(&task->stop) &&
           port->read_vectors(task->thread.tid, out);
}

bool standby_threads_hold(struct task *task)
{
    const struct abi_cpu *cpu = task_cpu(task);
    const struct standby_link *link = standby_of(task);
    if (!link || !task->standby.record || task->standby.record - 1 == OVERFLOW_RECORD)
        return false;
    struct registers registers = loan_registers_for_home(task);
    task->standby.resume = registers.word[cpu->pc];
    standby_threads_sync(task);
    uint8_t vectors[STANDBY_VECTORS_SIZE];
    registers.word[cpu->pc] = standby_read_vectors(task, vectors)
                                  ? STANDBY_LABEL(link, held_scalable)
                                  : STANDBY_LABEL(link, held);
    registers.word[cpu->syscall_active] = (uint64_t)-1;
    task_edit_registers(task);
    return task_store_registers(task, &registers);
}

/* Other threads take this to mean that no trap can reach it, and remove the thunks. */
static bool is_bound_for_stub(const struct task *task)
{
    const struct task_standby *own = &task->standby;
    if (!own->stub || (own->begun && own->begun->role == ROLE_SIGRETURN))
        return false;
    return task->syscall.phase == SYSCALL_INSIDE ||
           (!task->holds_signal && (own->has_tripwire || dispatch_is_bypassed(task)));
}

void standby_threads_sync(struct task *task)
{
    struct task_standby *own = &task->standby;
    const struct standby_link *link = standby_mapped_in(task->space);
    if (!link || !own->record || own->record - 1 == OVERFLOW_RECORD)
        return;
    bool is_watched = syscall_sites_watch(task);
    bool agent_sets_mask = task->slot && (task->slot->dispatching || is_watched);
    struct standby_thread record = {
        .pid = own->written.pid,
        .tid = own->written.tid,
        .block = task->slot ? task->slot->block : 0,
        .resume = own->resume ? own->resume : own->written.resume,
        .hidden = task->slot ? 0 : (uint32_t)own->hidden,
        .blocked =
            !agent_sets_mask && own->hidden ? (uint32_t)(task->blocked & ~FORCED_SIGNALS) : 0,
        .selector = own->has_tripwire && !own->bypasses_tripwire ? SYSCALL_DISPATCH_FILTER_BLOCK
                                                                 : SYSCALL_DISPATCH_FILTER_ALLOW,
        .dispatches = dispatch_is_on(task) || task->dispatch_lingers,
        /* Only another thread would ask. */
        .is_in_stub = (is_bound_for_stub(task) || task->syscall.phase == SYSCALL_FINISHING) &&
                      task->process->task_count > 1,
        .is_in_sigaction = own->stub && own->begun && own->begun->role == ROLE_SIGACTION &&
                           syscall_is_named(own->begun, "rt_sigaction"),
        .is_watched = is_watched,
        .may_be_summoned = own->may_be_summoned,
    };
    if (memcmp(&record, &own->written, sizeof record) != 0)
        write_record(task, link, own->record - 1, &record);
    own->written = record;
}

void standby_threads_note_slot(struct task *task)
{
    struct standby_link *link = standby_of(task);
    if (!link)
        return;
    if (task->standby.hidden)
        AGENT_BLOCK_WRITE(task, hidden, &(uint32_t){(uint32_t)task->standby.hidden});
    if (!link->has_sample_block)
        STANDBY_WRITE(task, link, tables.agent.sample_block, &task->slot->block);
    link->has_sample_block = true;
}

void standby_threads_forget(struct task *task)
{
    struct standby_link *link = standby_mapped_in(task->space);
    size_t index = task->standby.record - 1;
    if (link && task->standby.record && index != OVERFLOW_RECORD) {
        link->threads_in_use[index / BITS] &= ~(UINT64_C(1) << index % BITS);
        if (task->space->tasks.count > 1)
            write_record(task, link, index, &(struct standby_thread){.pid = NOBODY});
    }
    task->standby.record = 0;
    task->standby.refuses_tripwire = false;
}

uint64_t hidden_signals(struct task *task)
{
    uint32_t in_block;
    if (task->slot && standby_of(task) && AGENT_BLOCK_READ(task, hidden, &in_block))
        task->standby.hidden = in_block & FORCED_SIGNALS;
    return task->standby.hidden;
}

void hidden_set(struct task *task, uint64_t signals)
{
    task->standby.hidden = signals;
    if (task->slot)
        AGENT_BLOCK_WRITE(task, hidden, &(uint32_t){(uint32_t)signals});
    else
        standby_threads_sync(task);
}

void hidden_reveal(struct task *task, uint64_t signals)
{
    uint64_t hidden = hidden_signals(task);
    if (!(hidden & signals))
        return;
    uint64_t blocked = signal_mask_get(task->thread.tid) | (hidden & signals);
    signal_mask_set(task, blocked);
    forced_keep_mask(task, blocked);
    hidden_set(task, hidden & ~signals);
}
