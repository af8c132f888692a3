#include "sources/ptrace/control/seccomp.h"

#include "host/procfs.h"
#include "sources/ptrace/control/bpf_filter.h"
#include "sources/ptrace/control/own_filters.h"
#include "sources/ptrace/task.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>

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

/* The filter of --seccomp-bpf, which lets every call by, comes on top of those. */
static bool has_only_inherited_filters(struct task *task, struct buffer *status)
{
    uint64_t count = procfs_number(status, "Seccomp_filters", 10);
    return count && own_filters_are_those_of(task->thread.tid,
                                             count - task->engine->config.seccomp_filtered);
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
    else if (mode == SECCOMP_MODE_FILTER && has_only_inherited_filters(task, &status))
        state->inherited = prctl(PR_GET_SECCOMP) > 0;
    else if (mode == SECCOMP_MODE_FILTER)
        state->opaque = !read_filters(task);
}

/* xtrace can try only its own ABI's calls. A policy names a call once for all of them. */
static int native_number(const struct abi *abi, int number)
{
    const char *name =
        abi == abis[0] || number < 0 ? NULL : abi_syscall_name(abi, (uint64_t)number);
    return !name ? number : abi_syscall_number(abis[0], strcmp(name, "mmap2") ? name : "mmap");
}

bool seccomp_allows(struct task *task, int number, const uint64_t *args, target_addr instruction)
{
    if (task->process->filters_arriving)
        return false;
    if (!task->seccomp.known)
        learn_filters(task);
    if (task->seccomp.opaque)
        return false;
    if (task->seccomp.inherited)
        return own_filters_spare(native_number(task->thread.abi, number), args);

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
