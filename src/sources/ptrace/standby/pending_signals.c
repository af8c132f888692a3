#include "sources/ptrace/standby/pending_signals.h"

#include "base/clock.h"
#include "host/procfs.h"
#include "sources/ptrace/control/retreat.h"
#include "sources/ptrace/standby/standby_link.h"
#include "sources/ptrace/task.h"

#define PATIENCE (100 * NS_PER_MS)

void pending_signals_note(struct task *task, int signal)
{
    task->standby.revealed |= SIGNAL_BIT(signal);
    task->standby.revealed_until = clock_now() + PATIENCE;
    task->engine->has_revealed_signals = true;
}

static void settle(struct task *task, uint64_t signals)
{
    CLEANUP(buffer_deinit) struct buffer status = {0};
    if (!standby_of(task) || task->space->retreating || task->state == TASK_EXITING ||
        !procfs_read(task->thread.tid, "status", &status))
        return;
    uint64_t pending = procfs_number(&status, "SigPnd", 16) | procfs_number(&status, "ShdPnd", 16);
    for (; signals; signals &= signals - 1) {
        int signal = __builtin_ctzll(signals) + 1;
        if (!forced_is_blocked(task, signal))
            continue;
        /* If sigwait or another thread has taken it, arming afresh hides it again. */
        if (!(pending & SIGNAL_BIT(signal))) {
            retreat_and_return(task);
            continue;
        }
        AUTO_FREE char *obstacle =
            xasprintf("it has SIG%s blocked and pending", sigabbrev_np(signal));
        standby_go_without(task, obstacle);
    }
}

uint64_t pending_signals_poll(struct engine *engine, uint64_t now)
{
    uint64_t next = TIME_NEVER;
    if (!engine->has_revealed_signals)
        return next;
    map_for_each (entry, &engine->tasks) {
        struct task *task = entry->value;
        struct task_standby *own = &task->standby;
        uint64_t signals = own->revealed;
        if (signals && now < own->revealed_until) {
            next = min_u64(next, own->revealed_until);
        } else if (signals) {
            own->revealed = 0;
            settle(task, signals);
        }
    }
    engine->has_revealed_signals = next != TIME_NEVER;
    return next;
}
