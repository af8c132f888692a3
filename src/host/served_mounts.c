#include "host/served_mounts.h"

#include "base/descriptors.h"
#include "base/intern.h"
#include "base/map.h"
#include "host/procfs.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

struct fuse_mount {
    dev_t device;
    const char *point; /* interned */
    ino_t namespace;
    bool is_suspect;
    bool is_listed; /* while its namespace is read again */
};

static VEC(struct fuse_mount) mounts;
static struct map copies;
static int own_mounts = -1; /* polls as exceptional after each change */

static ino_t namespace_of(pid_t tid)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/ns/mnt", tid);
    struct stat status;
    return stat(path, &status) == 0 ? status.st_ino : 0;
}

/* The kernel writes a space, a tab, a newline or a backslash as three octal digits. */
static const char *unescaped(char *text)
{
    char *out = text;
    for (const char *in = text; *in; out++) {
        bool is_escape = *in == '\\' && strspn(in + 1, "01234567") >= 3;
        *out = is_escape ? (char)((in[1] & 7) << 6 | (in[2] & 7) << 3 | (in[3] & 7)) : *in;
        in += is_escape ? 4 : 1;
    }
    return intern_bytes(text, (size_t)(out - text));
}

/* ID PARENT MAJOR:MINOR ROOT POINT ... - TYPE ... */
static bool parse_line(char *line, struct fuse_mount *mount)
{
    if (!strstr(line, " - fuse") || strstr(line, " - fusectl "))
        return false;
    char *fields[5];
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (!(fields[i] = strsep(&line, " ")))
            return false;
    char *colon;
    unsigned major_number = (unsigned)strtoul(fields[2], &colon, 10);
    mount->device = makedev(major_number, strtoul(colon + (*colon == ':'), NULL, 10));
    mount->point = unescaped(fields[4]);
    return true;
}

static void note_mount(struct fuse_mount found)
{
    vec_for_each (known, &mounts) {
        if (known->device != found.device)
            continue;
        found.is_suspect = known->is_suspect;
        if (known->point == found.point && known->namespace == found.namespace) {
            known->is_listed = true;
            return;
        }
    }
    vec_push(&mounts, found);
}

static void read_mounts(pid_t tid, bool new_are_suspect)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    if (!procfs_read(tid, "mountinfo", &text) ||
        (!mounts.count && !strstr(buffer_text(&text), " - fuse")))
        return;
    struct fuse_mount found = {
        .namespace = namespace_of(tid), .is_suspect = new_are_suspect, .is_listed = true};
    vec_for_each (known, &mounts)
        known->is_listed = known->namespace != found.namespace;
    buffer_text(&text);
    for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));)
        if (parse_line(line, &found))
            note_mount(found);
    for (size_t i = mounts.count; i-- > 0;)
        if (!mounts.items[i].is_listed)
            vec_remove_unordered(&mounts, i);
}

void served_mounts_start(void)
{
    if (own_mounts >= 0)
        return;
    own_mounts = descriptor_keep(open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC));
    read_mounts(getpid(), false);
}

static bool has_fuse_open(pid_t tid)
{
    number_list descriptors = {0};
    procfs_descriptors(tid, &descriptors);
    bool found = false;
    for (size_t i = 0; i < descriptors.count && !found; i++) {
        char link[48];
        char target[sizeof "/dev/fuse" + 1] = {0};
        snprintf(link, sizeof link, "/proc/%d/fd/%d", tid, descriptors.items[i]);
        found = readlink(link, target, sizeof target - 1) > 0 && strcmp(target, "/dev/fuse") == 0;
    }
    vec_deinit(&descriptors);
    return found;
}

void served_mounts_note_attach(pid_t tid)
{
    read_mounts(tid, false);
    if (mounts.count && has_fuse_open(tid))
        vec_for_each (mount, &mounts)
            mount->is_suspect = true;
}

void served_mounts_note_change(pid_t tid)
{
    read_mounts(tid, true);
}

bool served_mounts_exist(void)
{
    if (own_mounts >= 0 && poll(&(struct pollfd){.fd = own_mounts, .events = POLLPRI}, 1, 0) > 0)
        served_mounts_note_change(getpid());
    return served_mounts_existed();
}

bool served_mounts_existed(void)
{
    vec_for_each (mount, &mounts)
        if (mount->is_suspect)
            return true;
    return false;
}

bool served_mounts_have_device(dev_t device)
{
    if (!served_mounts_exist())
        return false;
    vec_for_each (mount, &mounts)
        if (mount->device == device && mount->is_suspect)
            return true;
    return false;
}

/* Moves past any /proc/TID/root, and returns the thread in whose terms the rest is. */
static pid_t take_process_root(const char **path)
{
    char *rest;
    if (strncmp(*path, "/proc/", strlen("/proc/")) != 0)
        return getpid();
    pid_t tid = (pid_t)strtol(*path + strlen("/proc/"), &rest, 10);
    if (strncmp(rest, "/root/", strlen("/root/")) != 0)
        return getpid();
    rest += strlen("/root");
    *path = rest + strspn(rest, "/") - 1;
    return tid;
}

bool served_mounts_have_path(const char *path)
{
    if (!served_mounts_exist())
        return false;
    /* A new namespace begins with the mounts of xtrace's. */
    ino_t own = namespace_of(getpid());
    ino_t theirs = namespace_of(take_process_root(&path));
    vec_for_each (mount, &mounts) {
        size_t length = strlen(mount->point);
        if (mount->is_suspect && (mount->namespace == own || mount->namespace == theirs) &&
            strncmp(path, mount->point, length) == 0 && (length == 1 || path[length] == '/'))
            return true;
    }
    return false;
}

static uint64_t key_of(dev_t device, ino_t inode)
{
    uint64_t identity[] = {device, inode};
    return hash_bytes(identity, sizeof identity);
}

struct object_file *served_mounts_file(dev_t device, ino_t inode)
{
    return map_get(&copies, key_of(device, inode));
}

void served_mounts_add_file(dev_t device, ino_t inode, struct object_file *file)
{
    map_put(&copies, key_of(device, inode), file);
}
