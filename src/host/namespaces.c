#include "host/namespaces.h"

#include "base/alloc.h"
#include "host/procfs.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/nsfs.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

enum {
    DEEPEST_NAMESPACE = 33,
    REMEMBERED = 256
};

struct search {
    const char *key; /* of the line of a thread's status that has its ids, outermost first */
    pid_t id;
    size_t depth; /* of the viewer's namespace; xtrace's is 1 */
    ino_t namespace;
};

ino_t namespace_inode(pid_t tid, const char *name)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/ns/%s", tid, name);
    struct stat status;
    return stat(path, &status) ? 0 : status.st_ino;
}

unsigned namespace_kind(pid_t tid, int fd)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/fd/%d", tid, fd);
    struct statfs system;
    /* The descriptor may since have become a device's, which must not be opened. */
    int own = !statfs(path, &system) && system.f_type == NSFS_MAGIC
                  ? open(path, O_RDONLY | O_CLOEXEC)
                  : -1;
    if (own < 0)
        return 0;
    int kind = ioctl(own, NS_GET_NSTYPE);
    close(own);
    return kind < 0 ? 0 : (unsigned)kind;
}

static size_t read_ids(pid_t tid, const char *key, pid_t ids[static DEEPEST_NAMESPACE])
{
    CLEANUP(buffer_deinit) struct buffer status = {0};
    const char *at = procfs_read(tid, "status", &status) ? procfs_field(&status, key) : NULL;
    size_t count = 0;
    for (char *end; at && *at >= '0' && *at <= '9' && count < DEEPEST_NAMESPACE;
         at = end + strspn(end, " \t"))
        ids[count++] = (pid_t)strtol(at, &end, 10);
    return count;
}

/* The thread's namespace, or one that many levels above it. 0 if it cannot be opened. */
static ino_t namespace_above(pid_t tid, size_t levels)
{
    char path[48];
    (void)snprintf(path, sizeof path, "/proc/%d/ns/pid", tid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    for (; fd >= 0 && levels; levels--) {
        int parent = ioctl(fd, NS_GET_PARENT);
        close(fd);
        fd = parent;
    }
    if (fd < 0)
        return 0;
    struct stat status;
    bool is_known = !fstat(fd, &status);
    close(fd);
    return is_known ? status.st_ino : 0;
}

static pid_t try_thread(const struct search *search, pid_t tid)
{
    pid_t ids[DEEPEST_NAMESPACE];
    size_t depth = tid ? read_ids(tid, search->key, ids) : 0;
    bool matches = depth && depth >= search->depth && ids[search->depth - 1] == search->id &&
                   namespace_above(tid, depth - search->depth) == search->namespace;
    return matches ? ids[0] : 0;
}

/* The first thread that matches, or 0. */
static pid_t search_all(const struct search *search)
{
    pid_list processes = {0}, threads = {0};
    pid_t found = 0;
    ino_t own = namespace_inode(getpid(), "pid");
    procfs_processes(&processes);
    for (size_t i = processes.count; !found && i-- > 0;) {
        threads.count = 0;
        if (namespace_inode(processes.items[i], "pid") != own)
            procfs_threads(processes.items[i], &threads);
        vec_for_each (tid, &threads)
            if (!found && try_thread(search, *tid))
                found = *tid;
    }
    vec_deinit(&processes);
    vec_deinit(&threads);
    return found;
}

pid_t translate_id(pid_t viewer, enum id_kind kind, pid_t id)
{
    static const char *const keys[] = {
        [ID_OF_THREAD] = "NSpid", [ID_OF_GROUP] = "NSpgid", [ID_OF_SESSION] = "NSsid"};
    /* The threads that matched last. Each is checked again, as ids are used again. */
    static pid_t witnesses[REMEMBERED];
    pid_t ids[DEEPEST_NAMESPACE];
    struct search search = {keys[kind], id, read_ids(viewer, keys[ID_OF_THREAD], ids)};
    if (search.depth <= 1)
        return id;
    search.namespace = namespace_inode(viewer, "pid");
    pid_t *witness = &witnesses[(unsigned)id % REMEMBERED];
    pid_t found = try_thread(&search, *witness);
    if (!found) {
        *witness = try_thread(&search, viewer) ? viewer : search_all(&search);
        found = try_thread(&search, *witness);
    }
    return found;
}
