/*
 * Making a stopped task run a syscall for xtrace. Its registers, signal mask and any syscall that
 * it was about to restart are as before afterwards.
 *
 * The task must be on its way back to user code: not at a syscall's entry, nor at a clone or exec
 * event.
 */
#pragma once

#include "model/call.h"
#include "sources/ptrace/control/loan.h"

struct task;

struct remote_syscall {
    const char *name;
    uint64_t args[SYSCALL_ARG_COUNT];
    /*
     * If not NULL, argument `data_arg` points to a copy of this, which is copied back afterwards.
     */
    void *data;
    size_t data_size;
    unsigned data_arg;
    bool data_is_next_arg_too;
    int64_t result; /* set by remote_syscalls */
};

enum {
    REMOTE_DATA_LIMIT = STANDBY_CALL_DATA_SIZE
};

/*
 * Returns the result, or -errno: EACCES if a seccomp filter may forbid it, ESRCH if the task died.
 */
int64_t remote_syscall(struct task *task, const struct remote_syscall *call);

/* Makes each call, in order, whatever the others return. Under a standby they share one stop. */
void remote_syscalls(struct task *task, struct remote_syscall *calls, size_t count);

#define REMOTE_SYSCALL(task, syscall_name, ...) \
    remote_syscall(task, &(struct remote_syscall){.name = (syscall_name), .args = {__VA_ARGS__}})

/* As remote_syscall, for mmap. A NULL `fd` maps private, anonymous memory. */
int64_t remote_mmap(struct task *task, target_addr address, size_t size, int protection,
                    const int *fd);

/* Why a remote syscall failed, to end a notice with. */
const char *remote_failure(int64_t result);
