#include "engine/seccomp.h"

#include "base/procfs.h"
#include "engine/bpf_filter.h"
#include "engine/task.h"

#include <errno.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <unistd.h>

void seccomp_forget(struct seccomp_state *state)
{
    vec_for_each (filter, &state->filters)
        free(filter->filter);
    vec_deinit(&state->filters);
    *state = (struct seccomp_state){0};
}

/* Needs CAP_SYS_ADMIN, and no filter on xtrace itself. */
static bool read_filters(struct task *task)
{
    for (uintptr_t index = 0;; index++) {
        long length = ptrace(PTRACE_SECCOMP_GET_FILTER, task->thread.tid, (void *)index, NULL);
        if (length < 0)
            return errno == ENOENT;
        struct sock_filter *code = xcalloc(BPF_MAXINSNS, sizeof *code);
        length = ptrace(PTRACE_SECCOMP_GET_FILTER, task->thread.tid, (void *)index, code);
        vec_push(&task->seccomp.filters, (struct sock_fprog){(unsigned short)length, code});
        if (length < 0)
            return false;
    }
}

static bool shares_mount_namespace(pid_t tid)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/ns/mnt", tid);
    struct stat theirs;
    struct stat ours;
    return stat(path, &theirs) == 0 && stat("/proc/self/ns/mnt", &ours) == 0 &&
           theirs.st_ino == ours.st_ino;
}

/*
 * A container runtime gives every process one filter, which fails what it dislikes with an errno.
 * If the task has only as many filters as xtrace has in the same container, those are they.
 */
static bool has_only_inherited_filters(struct task *task, struct buffer *status)
{
    uint64_t theirs = procfs_number(status, "Seccomp_filters", 10);
    if (!procfs_read(getpid(), "status", status))
        return false;
    uint64_t ours = procfs_number(status, "Seccomp_filters", 10);
    return theirs && theirs == ours + task->engine->config.seccomp_filtered &&
           shares_mount_namespace(task->thread.tid);
}

static void learn_filters(struct task *task)
{
    CLEANUP(buffer_deinit) struct buffer status = {0};
    struct seccomp_state *state = &task->seccomp;
    state->known = true;
    state->opaque = !procfs_read(task->thread.tid, "status", &status);
    uint64_t mode = procfs_number(&status, "Seccomp", 10);
    if (mode == SECCOMP_MODE_STRICT)
        state->opaque = true;
    else if (mode == SECCOMP_MODE_FILTER && !has_only_inherited_filters(task, &status))
        state->opaque = !read_filters(task);
}

bool seccomp_allows(struct task *task, int number, const uint64_t *args, target_addr instruction)
{
    if (task->process->filters_arriving)
        return false;
    if (!task->seccomp.known)
        learn_filters(task);
    if (task->seccomp.opaque)
        return false;

    struct seccomp_data data = {
        .nr = number,
        .arch = task->thread.abi->audit_arch,
        .instruction_pointer = instruction + task_cpu(task)->syscall_size,
    };
    memcpy(data.args, args, sizeof data.args);
    vec_for_each (filter, &task->seccomp.filters) {
        uint32_t action = bpf_filter_run(filter, &data) & SECCOMP_RET_ACTION_FULL;
        if (action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG && action != SECCOMP_RET_TRACE)
            return false;
    }
    return true;
}

bool seccomp_may_filter(struct task *task)
{
    if (!task->seccomp.known)
        learn_filters(task);
    return task->seccomp.opaque || task->seccomp.filters.count || prctl(PR_GET_SECCOMP) > 0;
}
