#include "host/exit_status.h"

#include "host/procfs.h"

#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

struct exit_status_handle exit_status_open(pid_t pid)
{
    return (struct exit_status_handle){pid, (int)syscall(SYS_pidfd_open, pid, 0)};
}

void exit_status_close(struct exit_status_handle *handle)
{
    if (handle->pidfd >= 0)
        close(handle->pidfd);
}

/* PIDFD_GET_INFO, which older headers lack. */
static bool ask_pidfd(int pidfd, int *status)
{
    enum {
        INFO_EXIT = 1 << 3
    };
    struct {
        uint64_t mask, cgroup;
        uint32_t ids[11];
        int32_t status;
    } info = {INFO_EXIT};
    if (ioctl(pidfd, _IOWR(0xff, 11, __typeof__(info)), &info) != 0 || !(info.mask & INFO_EXIT))
        return false;
    *status = info.status;
    return true;
}

bool exit_status_find(const struct exit_status_handle *handle, int *status)
{
    CLEANUP(buffer_deinit) struct buffer stat = {0};
    const char *code = procfs_stat_field(handle->pid, PROCFS_STAT_EXIT_CODE, &stat);
    if (code)
        *status = (int)strtol(code, NULL, 10);
    return ask_pidfd(handle->pidfd, status) || code;
}
