#include "host/own_procfs.h"

#include "host/procfs.h"

#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

static bool is_foreign(void)
{
    CLEANUP(buffer_deinit) struct buffer status = {0};
    /* That of an inner namespace has no entry for xtrace, and an outer one gives it several ids. */
    if (!buffer_add_file(&status, "/proc/self/status"))
        return access("/proc/1", F_OK) == 0;
    const char *ids = procfs_field(&status, "NSpid");
    return ids && ids[strcspn(ids, "\t\n")] == '\t';
}

bool own_procfs_ensure(struct error *error)
{
    /* As a slave, the new namespace keeps nothing mounted that the old one unmounts. */
    if (!is_foreign() ||
        (unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0 &&
         mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) == 0))
        return true;
    return fail(error, "/proc shows the processes of another pid namespace; mount this one's, as "
                       "unshare --mount-proc does");
}
