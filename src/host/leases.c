#include "host/leases.h"

#include "host/procfs.h"

#include <stdio.h>
#include <string.h>

enum {
    /* A server may have a million. /proc/locks has them all, but takes milliseconds to read. */
    DESCRIPTORS_SEARCHED = 64
};

bool lease_is_held(pid_t tid, ino_t inode)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    char file[32];
    snprintf(file, sizeof file, ":%ju ", (uintmax_t)inode);
    for (int fd = 0; fd < DESCRIPTORS_SEARCHED; fd++) {
        char name[32];
        snprintf(name, sizeof name, "fdinfo/%d", fd);
        /* As in "lock: 1: LEASE  ACTIVE    WRITE 812 fe:00:1234 0 EOF". */
        const char *lease =
            procfs_read(tid, name, &text) ? strstr(buffer_text(&text), " LEASE ") : NULL;
        if (lease && strstr(lease, " WRITE ") && strstr(lease, file))
            return true;
    }
    return false;
}
