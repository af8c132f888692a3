#include "host/tracefs.h"

#include "base/alloc.h"
#include "base/buffer.h"

#include <errno.h>
#include <linux/mount.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <tracefs/tracefs.h>
#include <unistd.h>

static const char *found;

static bool explain_absence(struct error *error)
{
    CLEANUP(buffer_deinit) struct buffer types = {0};
    if (buffer_add_file(&types, "/proc/filesystems") && !strstr(buffer_text(&types), "\ttracefs\n"))
        return fail(error, "this kernel has no tracefs; use one built with CONFIG_FTRACE");
    return fail(error, "tracefs is not mounted; as root, run: mount -t tracefs tracefs "
                       "/sys/kernel/tracing");
}

static bool is_readable(const char *path, struct error *error)
{
    AUTO_FREE char *file = xasprintf("%s/events/header_page", path);
    if (eaccess(file, R_OK) == 0)
        return true;
    error_set(error, errno, "cannot read tracefs at %s: %s; %s", path, strerror(errno),
              errno == EACCES ? "run xtrace with sudo"
                              : "use a kernel with CONFIG_EVENT_TRACING and no lockdown");
    return false;
}

const char *tracefs_locate(struct error *error)
{
    const char *path;
    if (found)
        return found;
    if (tracefs_tracing_dir_is_mounted(false, &path) <= 0)
        explain_absence(error);
    else if (is_readable(path, error))
        found = path;
    return found;
}

void tracefs_mount_unseen(void)
{
    static char path[32];
    int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
    if (context < 0)
        return;
    bool is_made = syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0;
    int root =
        is_made ? (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY) : -1;
    close(context);
    if (root < 0)
        return;
    snprintf(path, sizeof path, "/proc/self/fd/%d", root);
    found = path;
}
