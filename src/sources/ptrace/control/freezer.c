#include "sources/ptrace/control/freezer.h"

#include "base/clock.h"
#include "host/procfs.h"
#include "sources/ptrace/control/remote_syscall.h"
#include "sources/ptrace/task.h"

#define LOOK_PERIOD (10 * NS_PER_MS)

bool freezer_interrupt_if_asleep(struct task *task)
{
    pid_t tid = task->thread.tid;
    while (!stops_await(task->engine, tid, clock_now() + LOOK_PERIOD)) {
        if (procfs_state(tid, NULL) == 'S') {
            ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
            return true;
        }
    }
    return false;
}

void freezer_probe(struct space *space)
{
    space->is_frozen = false;
    vec_for_each (task, &space->tasks) {
        if ((*task)->state == TASK_PARKED && space->reach != REACH_NOTHING) {
            REMOTE_SYSCALL(*task, "gettid", 0);
            return;
        }
    }
}
