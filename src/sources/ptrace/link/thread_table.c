#include "sources/ptrace/link/thread_table.h"

#include "sources/ptrace/control/retreat.h"
#include "sources/ptrace/link/agent_link.h"
#include "sources/ptrace/link/agent_slots.h"
#include "sources/ptrace/task.h"

static void write_entry(struct task *task, size_t index, target_addr block)
{
    struct agent_link *link = task->space->agent;
    *vec_slot(&link->threads, index) = block;
    remote_write(task, link->tables + offsetof(struct agent_tables, threads) + index * sizeof block,
                 &block, sizeof block);
}

/* Replaces the first entry for the task's thread pointer that holds `from`. */
static bool replace_entry(struct task *task, target_addr from, target_addr to)
{
    size_t home = thread_table_home(task->slot->thread_pointer);
    for (size_t index = home; index < home + AGENT_THREAD_TABLE_PROBES; index++) {
        if (*vec_slot(&task->space->agent->threads, index) == from) {
            write_entry(task, index, to);
            return true;
        }
    }
    return false;
}

void thread_table_remove(struct task *task)
{
    if (task->slot->is_listed)
        replace_entry(task, task->slot->block, 0);
    task->slot->is_listed = false;
}

void thread_table_clear(struct task *task)
{
    for (size_t index = 0; index < task->space->agent->threads.count; index++)
        if (task->space->agent->threads.items[index])
            write_entry(task, index, 0);
}

/* Takes out the others that have the task's thread pointer, and says whether any still runs. */
static bool remove_sharers(struct task *task)
{
    bool is_shared = false;
    vec_for_each (member, &task->space->tasks) {
        struct task *other = *member;
        if (other == task || !other->slot ||
            other->slot->thread_pointer != task->slot->thread_pointer)
            continue;
        thread_table_remove(other);
        if (other->state == TASK_EXITING)
            continue;
        is_shared = true;
        /* Another process is a child of vfork or the like, and will soon be gone. */
        if (other->process == task->process)
            retreat_begin(task, REACH_TRAPS, "its threads share one thread pointer");
    }
    return is_shared;
}

void thread_table_update(struct task *task)
{
    struct agent_slot *slot = task->slot;
    if (!agent_finds_block_in_table(task->space->agent->port))
        return;
    uint64_t pointer = task_registers(task)->word[task_cpu(task)->thread_pointer];
    if (slot->is_listed && slot->thread_pointer == pointer)
        return;
    thread_table_remove(task);
    slot->thread_pointer = pointer;
    if (!remove_sharers(task) && AGENT_BLOCK_WRITE(task, thread_pointer, &pointer) &&
        !(slot->is_listed = replace_entry(task, 0, slot->block)))
        agent_report_full(task, "threads");
}
