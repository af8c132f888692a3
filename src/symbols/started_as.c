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

/* It may be a script's. */
static bool leads_to_program(pid_t tid, const char *absolute_path)
{
    struct statx given;
    struct statx program;
    return identify(xasprintf("/proc/%d/root%s", tid, absolute_path), &given) &&
           identify(xasprintf("/proc/%d/exe", tid), &program) && given.stx_ino == program.stx_ino &&
           given.stx_dev_major == program.stx_dev_major &&
           given.stx_dev_minor == program.stx_dev_minor;
}

static const char *link_from(pid_t tid, const char *folder, const char *path)
{
    AUTO_FREE char *whole = xasprintf("%s/%s", folder, path + (strncmp(path, "./", 2) ? 0 : 2));
    return *folder == '/' && leads_to_program(tid, whole) ? intern(whole) : NULL;
}

/* Where /proc/TID/NAME leads, or "". */
static void read_place(pid_t tid, const char *name, char place[static PATH_MAX])
{
    AUTO_FREE char *link = xasprintf("/proc/%d/%s", tid, name);
    ssize_t size = readlink(link, place, PATH_MAX - 1);
    place[size < 0 ? 0 : size] = '\0';
}

static const char *link_from_first_folder(pid_t tid, const char *path)
{
    CLEANUP(buffer_deinit) struct buffer variables = {0};
    procfs_read(tid, "environ", &variables);
    for (struct cursor rest = {(const uint8_t *)variables.data, variables.length}; !rest.failed;) {
        const char *variable = cursor_string(&rest);
        if (strncmp(variable, "PWD=", strlen("PWD=")) == 0)
            return link_from(tid, variable + strlen("PWD="), path);
    }
    return NULL;
}

/* A daemon leaves the folder that it was started in, and may write over its environment too. */
static const char *find_relative_link(pid_t tid, const char *path)
{
    char place[PATH_MAX];
    read_place(tid, "cwd", place);
    const char *link = link_from(tid, place, path);
    if (link || (link = link_from_first_folder(tid, path)))
        return link;
    read_place(tid, "exe", place);
    char *slash = strrchr(place, '/');
    if (slash)
        *slash = '\0';
    return link_from(tid, place, basename(path));
}

const char *link_started_through(pid_t tid, unsigned word_size, const char *real_name)
{
    char path[PATH_MAX] = "";
    struct process_memory process = process_memory_of(tid);
    process.memory.read(&process.memory, exec_path_address(tid, word_size), path, sizeof path - 1);
    /* A path in /proc or /dev/fd is how a program runs itself again, and no name for it. */
    if (!*path || strcmp(basename(path), real_name) == 0 || strncmp(path, "/proc/", 6) == 0 ||
        strncmp(path, "/dev/", 5) == 0)
        return NULL;
    if (*path != '/')
        return find_relative_link(tid, path);
    return leads_to_program(tid, path) ? intern(path) : NULL;
}
