#include "sources/ptrace/control/remote_syscall.h"

#include "sources/ptrace/control/remote_memory.h"
#include "sources/ptrace/task.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>

enum {
    NOT_STORED = -4095 /* no syscall fails with this */
};

/* Fills in `out` for a call whose data will be at `data_at`. Returns 0, or why it cannot be made.
 */
static int64_t prepare(const struct loan *loan, const struct remote_syscall *call,
                       target_addr data_at, struct standby_call *out)
{
    struct task *task = loan->task;
    *out = (struct standby_call){.number = abi_syscall_number(task->thread.abi, call->name)};
    if (task->state == TASK_EXITING)
        return -ESRCH;
    if (task->space->is_frozen)
        return -EAGAIN;
    if (out->number < 0 || !loan->syscall)
        return -ENOSYS;
    INVARIANT(call->data_size <= REMOTE_DATA_LIMIT, "%s has too much data for a loan", call->name);
    memcpy(out->args, call->args, sizeof out->args);
    if (call->data) {
        memcpy(out->data, call->data, call->data_size);
        out->args[call->data_arg] = out->args[call->data_arg + call->data_is_next_arg_too] =
            data_at;
    }
    return seccomp_allows(task, (int)out->number, out->args, loan->syscall) ? 0 : -EACCES;
}

static int64_t run_alone(struct loan *loan, const struct remote_syscall *call)
{
    struct task *task = loan->task;
    target_addr scratch =
        loan->batch ? loan->batch + offsetof(struct standby_call, data)
                    : align_down(task_sp(task) - task_cpu(task)->red_zone - call->data_size, 16);
    struct standby_call prepared;
    int64_t result = prepare(loan, call, scratch, &prepared);
    if (result < 0 || !call->data)
        return result < 0 ? result : loan_run(loan, &prepared, false);

    /* What lies below the stack is put back, in case it is someone's after all. */
    uint8_t before[REMOTE_DATA_LIMIT];
    bool is_on_stack = !loan->batch;
    if ((is_on_stack && !memory_read(&task->memory, scratch, before, call->data_size)) ||
        !remote_write(task, scratch, call->data, call->data_size))
        return -EFAULT;
    result = loan_run(loan, &prepared, false);
    remote_read(task, scratch, call->data, call->data_size);
    if (is_on_stack)
        remote_write(task, scratch, before, call->data_size);
    return result;
}

/* `count` is at most STANDBY_BATCH_SIZE. */
static void run_batch(struct loan *loan, struct remote_syscall *calls, size_t count)
{
    struct task *task = loan->task;
    struct standby_call batch[STANDBY_BATCH_SIZE + 1];
    struct remote_syscall *included[STANDBY_BATCH_SIZE];
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        target_addr data_at =
            loan->batch + size * sizeof *batch + offsetof(struct standby_call, data);
        calls[i].result = prepare(loan, &calls[i], data_at, &batch[size]);
        if (calls[i].result == 0) {
            batch[size].result = NOT_STORED;
            included[size++] = &calls[i];
        }
    }
    if (!size)
        return;
    batch[size] = (struct standby_call){.number = -1};
    int64_t unstored = remote_write(task, loan->batch, batch, (size + 1) * sizeof *batch)
                           ? loan_run(loan, batch, true)
                           : -EFAULT;
    if (task->state != TASK_EXITING)
        remote_read(task, loan->batch, batch, size * sizeof *batch);
    for (size_t i = 0; i < size; i++) {
        if (batch[i].result == NOT_STORED) {
            batch[i].result = task->space->is_frozen ? unstored : -EFAULT;
            unstored = -EAGAIN;
        }
        included[i]->result = task->state == TASK_EXITING ? -ESRCH : batch[i].result;
        if (included[i]->data)
            memcpy(included[i]->data, batch[i].data, included[i]->data_size);
    }
}

static void log_call(const struct task *task, const struct remote_syscall *call)
{
    task_log(task, DEBUG_LOANS, "%s(%#" PRIx64 ", %#" PRIx64 ", %#" PRIx64 ", ...) = %s%#" PRIx64,
             call->name, call->args[0], call->args[1], call->args[2], call->result < 0 ? "-" : "",
             call->result < 0 ? -(uint64_t)call->result : (uint64_t)call->result);
}

void remote_syscalls(struct task *task, struct remote_syscall *calls, size_t count)
{
    struct loan loan;
    if (count)
        loan_init(&loan, task);
    for (size_t done = 0, part; done < count; done += part) {
        bool may_batch = loan_may_batch(&loan);
        part = may_batch ? min_u64(count - done, STANDBY_BATCH_SIZE) : 1;
        /* A batch stays in the target, and so tells a later xtrace what was last mapped or
         * unmapped. */
        if (!may_batch || (part == 1 && !strstr(calls[done].name, "map")))
            calls[done].result = run_alone(&loan, &calls[done]);
        else
            run_batch(&loan, calls + done, part);
    }
    for (size_t i = 0; i < count; i++)
        log_call(task, &calls[i]);
}

int64_t remote_syscall(struct task *task, const struct remote_syscall *call)
{
    struct remote_syscall copy = *call;
    remote_syscalls(task, &copy, 1);
    return copy.result;
}

int64_t remote_mmap(struct task *task, target_addr address, size_t size, int protection,
                    const int *fd)
{
    const char *name = abi_syscall_number(task->thread.abi, "mmap2") >= 0 ? "mmap2" : "mmap";
    int flags = MAP_NORESERVE | (fd ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS) |
                (address ? MAP_FIXED_NOREPLACE : 0);
    return REMOTE_SYSCALL(task, name, address, size, (uint64_t)protection, (uint64_t)flags,
                          (uint64_t)(fd ? *fd : -1));
}

const char *remote_failure(int64_t result)
{
    if (result == -EAGAIN)
        return "its cgroup is frozen, or it is at its limit of locked memory";
    return result == -EACCES ? "its seccomp filter or security policy may forbid what that takes"
                             : strerror((int)-result);
}
