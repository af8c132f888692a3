/* How a process has ended, for one who is neither its parent nor its tracer. */
#pragma once

#include "base/types.h"

#include <sys/types.h>

struct exit_status_handle {
    pid_t pid;
    int pidfd; /* or -1 */
};

/* While the process is still there. */
struct exit_status_handle exit_status_open(pid_t pid);
void exit_status_close(struct exit_status_handle *handle);

/* As from waitpid. Before Linux 6.15 it fails, and leaves `status`, once the parent has had it. */
bool exit_status_find(const struct exit_status_handle *handle, int *status);
