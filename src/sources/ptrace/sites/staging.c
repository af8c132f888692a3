#include "sources/ptrace/sites/staging.h"

#include "sources/ptrace/control/remote_syscall.h"
#include "sources/ptrace/control/retreat.h"
#include "sources/ptrace/link/agent_slots.h"
#include "sources/ptrace/sites/sites.h"
#include "sources/ptrace/task.h"

#include <linux/membarrier.h>

void staging_deinit(struct staging *staging)
{
    for (size_t phase = 0; phase < PHASE_COUNT; phase++)
        write_batch_deinit(&staging->phases[phase]);
}

void staging_add(struct task *task, enum staging_phase phase, target_addr address,
                 const void *bytes, size_t size)
{
    write_batch_add(&task->space->sites->staging.phases[phase], address, bytes, size);
}

bool staging_add_code(struct task *task, enum staging_phase phase, target_addr address,
                      const uint8_t *bytes, size_t size)
{
    if (!code_pages_save(&task->space->sites->pages, task, address, size))
        return false;
    task_log(task, DEBUG_PATCHES, "%zu bytes at %#llx, in phase %d", size,
             (unsigned long long)address, phase);
    staging_add(task, phase, address, bytes, size);
    return true;
}

bool staging_has_space_to_itself(const struct task *task)
{
    vec_for_each (member, &task->space->tasks) {
        const struct task *other = *member;
        bool waits_for_this = other->vfork_child == task->thread.tid;
        if (other != task && task_is_resumed(other) && !waits_for_this)
            return false;
    }
    return true;
}

bool staging_register(struct task *task)
{
    struct staging *staging = &task->space->sites->staging;
    if (!staging->sync_registered)
        staging->sync_registered =
            REMOTE_SYSCALL(task, "membarrier",
                           MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE) == 0;
    return staging->sync_registered;
}

/* Before it runs the program's code again, it will stop or write a record. It has done neither. */
static bool is_still_in_syscall(const struct task *task)
{
    const struct agent_slot *slot = task->slot;
    return task->syscall.phase == SYSCALL_INSIDE ||
           (task->syscall.phase == SYSCALL_IN_AGENT && slot &&
            __atomic_load_n(&slot->ring->head, __ATOMIC_SEQ_CST) == slot->tail);
}

/* Such threads have yet to fetch the program's code, and will find all that is written by now. */
static bool are_others_in_syscalls(const struct task *task)
{
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    vec_for_each (member, &task->space->tasks)
        if (*member != task && task_is_resumed(*member) && !is_still_in_syscall(*member))
            return false;
    return true;
}

static bool is_barrier_needless(const struct task *task)
{
    const struct abi_agent *port = task->thread.abi->agent;
    return staging_has_space_to_itself(task) ||
           (port && port->has_coherent_code && are_others_in_syscalls(task));
}

bool staging_can_synchronize(struct task *task)
{
    /* Registering holds the thread for milliseconds, so it waits if it is sure to be allowed. */
    return task->space->sites->staging.sync_registered || staging_has_space_to_itself(task) ||
           (is_barrier_needless(task) && !seccomp_may_filter(task)) || staging_register(task);
}

bool staging_synchronize(struct task *task)
{
    return is_barrier_needless(task) ||
           (task->at_safe_point && staging_register(task) &&
            REMOTE_SYSCALL(task, "membarrier", MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE) == 0);
}

void staging_prepare_pc(struct task *task)
{
    struct sites *sites = task->space->sites;
    struct write_batch *batch = sites ? &sites->staging.phases[PHASE_SUPPORT] : NULL;
    if (!batch || write_batch_is_empty(batch) || !arenas_point_at(&sites->arenas, task_pc(task)))
        return;
    task_log(task, DEBUG_PATCHES, "the detour that it is bound for is written early");
    sites->staging.has_lost_writes |= !write_batch_flush(batch, task);
}

void staging_commit(struct task *task)
{
    if (!task->space->sites)
        return;
    struct staging *staging = &task->space->sites->staging;
    bool written = !staging->has_lost_writes;
    bool synchronized = true;
    for (size_t phase = 0; phase < PHASE_COUNT; phase++) {
        struct write_batch *batch = &staging->phases[phase];
        if (staging->withholds_patches && phase != PHASE_SUPPORT)
            write_batch_clear(batch);
        if (write_batch_is_empty(batch))
            continue;
        bool is_jump = phase == PHASE_JUMP_TAILS || phase == PHASE_JUMP_HEADS;
        if (is_jump)
            synchronized = synchronized && staging_synchronize(task);
        if (written && (synchronized || !is_jump))
            written = write_batch_flush(batch, task);
        write_batch_clear(batch);
    }
    staging->has_lost_writes = false;
    staging->has_skipped_jumps |= !synchronized;
    if (!written)
        retreat_begin(task, REACH_NOTHING, "its code cannot be written; run with sudo");
}
