#include "symbols/started_as.h"

#include "base/cursor.h"
#include "base/intern.h"
#include "host/procfs.h"
#include "symbols/mappings.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

/* Where the kernel left the path on the stack, or 0. */
static target_addr exec_path_address(pid_t tid, unsigned word_size)
{
    CLEANUP(buffer_deinit) struct buffer vector = {0};
    procfs_read(tid, "auxv", &vector);
    for (struct cursor rest = {(const uint8_t *)vector.data, vector.length}; !rest.failed;) {
        uint64_t type = cursor_unsigned(&rest, word_size);
        uint64_t value = cursor_unsigned(&rest, word_size);
        if (type == AT_EXECFN)
            return value;
    }
    return 0;
}

/* Takes over `path`. A network file system that hangs must not hang xtrace. */
static bool identify(char *path, struct statx *file)
{
    AUTO_FREE char *owned = path;
    return statx(AT_FDCWD, owned, AT_STATX_DONT_SYNC, STATX_INO, file) == 0;
}

/* The path may be a script's, or be from a folder that the process has left. */
static bool leads_to_program(pid_t tid, const char *path)
{
    struct statx given;
    struct statx program;
    return identify(xasprintf("/proc/%d/%s/%s", tid, *path == '/' ? "root" : "cwd", path),
                    &given) &&
           identify(xasprintf("/proc/%d/exe", tid), &program) && given.stx_ino == program.stx_ino &&
           given.stx_dev_major == program.stx_dev_major &&
           given.stx_dev_minor == program.stx_dev_minor;
}

const char *link_started_through(pid_t tid, unsigned word_size, const char *real_name)
{
    char path[PATH_MAX] = "";
    struct process_memory process = process_memory_of(tid);
    process.memory.read(&process.memory, exec_path_address(tid, word_size), path, sizeof path - 1);
    /* A path in /proc or /dev/fd is how a program runs itself again, and no name for it. */
    if (!*path || strcmp(basename(path), real_name) == 0 || strncmp(path, "/proc/", 6) == 0 ||
        strncmp(path, "/dev/", 5) == 0 || !leads_to_program(tid, path))
        return NULL;
    if (*path == '/')
        return intern(path);
    char folder[PATH_MAX] = "";
    AUTO_FREE char *link = xasprintf("/proc/%d/cwd", tid);
    if (readlink(link, folder, sizeof folder - 1) < 0)
        return NULL;
    AUTO_FREE char *whole = xasprintf("%s/%s", folder, path + (strncmp(path, "./", 2) ? 0 : 2));
    return intern(whole);
}
