#include "sources/ptrace/control/sharers.h"

#include "sources/ptrace/control/remote_memory.h"
#include "sources/ptrace/control/stack_scratch.h"
#include "sources/ptrace/task.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/kcmp.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Anyone may read these sizes. A sharer that is running changes both, so it is asked again. */
static bool has_same_sizes(pid_t ours, pid_t theirs)
{
    enum {
        ATTEMPTS = 8
    };
    CLEANUP(buffer_deinit) struct buffer before = {0};
    CLEANUP(buffer_deinit) struct buffer other = {0};
    CLEANUP(buffer_deinit) struct buffer after = {0};
    for (int i = 0; i < ATTEMPTS; i++) {
        if (!procfs_read(ours, "statm", &before) || !procfs_read(theirs, "statm", &other))
            return false;
        if (strcmp(buffer_text(&before), buffer_text(&other)) == 0)
            return true;
        if (procfs_read(ours, "statm", &after) &&
            strcmp(buffer_text(&before), buffer_text(&after)) == 0)
            return false;
    }
    return true;
}

/* Changes a word under the task's stack for a moment, and looks for that in the other's memory. */
static bool may_see_change(struct task *parked, pid_t other)
{
    struct stack_scratch scratch;
    scratch_init(&scratch, parked);
    uint64_t own;
    uint64_t before;
    uint64_t after;
    target_addr place = scratch.top - sizeof own;
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/mem", other);
    int memory = open(path, O_RDONLY | O_CLOEXEC);
    if (memory < 0)
        return errno != ESRCH && errno != ENOENT;
    bool sees = true;
    if (remote_read(parked, place, &own, sizeof own)) {
        sees = pread(memory, &before, sizeof before, (off_t)place) == sizeof before &&
               before == own && remote_write(parked, place, &(uint64_t){~own}, sizeof own) &&
               pread(memory, &after, sizeof after, (off_t)place) == sizeof after && after == ~own;
        remote_write(parked, place, &own, sizeof own);
    }
    close(memory);
    return sees;
}

static bool may_share(struct task *member, pid_t other)
{
    long order = syscall(SYS_kcmp, member->thread.tid, other, KCMP_VM, 0, 0);
    if (order >= 0 || errno == ESRCH)
        return order == 0;
    /* The kernel may lack kcmp, a filter may forbid it, or the other may be another user's. */
    return has_same_sizes(member->thread.tid, other) &&
           (member->state != TASK_PARKED || may_see_change(member, other));
}

void sharers_find(struct space *space, pid_list *sharers)
{
    struct task *member = space->tasks.items[0];
    vec_for_each (task, &space->tasks)
        if ((*task)->state == TASK_PARKED)
            member = *task;
    pid_list all = {0};
    procfs_processes(&all);
    vec_for_each (other, &all)
        if (*other != member->thread.pid && !task_find(member->engine, *other) &&
            may_share(member, *other))
            vec_push(sharers, *other);
    vec_deinit(&all);
}

static ino_t pid_namespace_of(pid_t tid)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/ns/pid", tid);
    struct stat namespace;
    return stat(path, &namespace) == 0 ? namespace.st_ino : 0;
}

bool shares_pid_namespace(const struct task *task)
{
    static ino_t ours;
    ours = ours ? ours : pid_namespace_of(getpid());
    return pid_namespace_of(task->thread.tid) == ours;
}
