/*
 * Making a stopped task run a syscall for xtrace. Its registers, signal mask and any syscall that
 * it was about to restart are as before afterwards.
 *
 * The task must be on its way back to user code: not at a syscall's entry, nor at a clone or exec
 * event.
 */
#pragma once

#include "event/call.h"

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
};

enum {
    REMOTE_DATA_LIMIT = 64
};

/*
 * Returns the result, or -errno: EACCES if a seccomp filter may forbid it, ESRCH if the task died.
 */
int64_t remote_syscall(struct task *task, const struct remote_syscall *call);

#define REMOTE_SYSCALL(task, syscall_name, ...) \
    remote_syscall(task, &(struct remote_syscall){.name = (syscall_name), .args = {__VA_ARGS__}})

/* As remote_syscall, for mmap. A NULL `fd` maps private, anonymous memory. */
int64_t remote_mmap(struct task *task, target_addr address, size_t size, int protection,
                    const int *fd);

/* Why a remote syscall failed, to end a notice with. */
const char *remote_failure(int64_t result);
