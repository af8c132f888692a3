#include "host/mounts.h"

#include "host/procfs.h"

#include <fnmatch.h>
#include <sys/sysmacros.h>

enum {
    REMEMBERED_MOUNTS = 1024
};

/* The fields of a line of /proc/PID/mountinfo: see proc(5). */
struct mount_line {
    uint64_t id;
    dev_t number;
    const char *type, *source, *options;
};

static bool matches(const char *pattern, const char *type)
{
    return fnmatch(pattern, type, FNM_EXTMATCH) == 0;
}

static bool is_served_by_others(const char *type)
{
    return matches("@(fuse|fuseblk|fuse.*|nfs|nfs4|cifs|smb3|9p|ceph|virtiofs|afs|lustre)", type);
}

static bool parse_line(char *text, struct mount_line *line)
{
    char *tail = strstr(text, " - ");
    if (!tail)
        return false;
    line->id = strtoull(text, &text, 10);
    text = strchrnul(text + 1, ' '); /* past the parent's id */
    unsigned major_number = strtoul(text, &text, 10);
    line->number = makedev(major_number, strtoul(text + 1, NULL, 10));
    tail += strlen(" - ");
    line->type = strsep(&tail, " ");
    line->source = strsep(&tail, " ");
    line->options = tail;
    return tail != NULL;
}

/* btrfs has device numbers of its own, and an overlay writes to the file system under it. */
static dev_t backing_device(const struct mount_line *line)
{
    struct stat status;
    if (major(line->number))
        return line->number;
    if (matches("/dev/*", line->source) && stat(line->source, &status) == 0)
        return S_ISBLK(status.st_mode) ? status.st_rdev : 0;
    const char *upper = strstr(line->options, "upperdir=/");
    if (!upper || strcmp(line->type, "overlay") != 0)
        return 0;
    upper += strlen("upperdir=");
    AUTO_FREE char *path = xstrndup(upper, strcspn(upper, ","));
    return stat(path, &status) == 0 ? status.st_dev : 0;
}

static struct mount describe(struct devices *devices, const struct mount_line *line)
{
    bool is_served = is_served_by_others(line->type);
    struct mount mount = {devices_disk(devices, backing_device(line)),
                          is_served || matches("@(proc|autofs)", line->type)};
    if (!mount.disk && (is_served || matches("@(overlay|btrfs|bcachefs|zfs)", line->type))) {
        AUTO_FREE char *name = xasprintf("%s:%s", line->type, line->source);
        mount.disk = devices_named(devices, DEVICE_DISK, 0, name);
    }
    return mount;
}

/* Neither the kernel's own mounts nor the one that holds a chroot are listed. */
static struct mount look_up(struct devices *devices, pid_t tid, uint64_t id, dev_t number)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    char *rest = procfs_read(tid, "mountinfo", &text) ? (char *)buffer_text(&text) : NULL;
    struct mount_line line;
    for (char *next; (next = strsep(&rest, "\n"));)
        if (parse_line(next, &line) && (id ? line.id == id : line.number == number))
            return describe(devices, &line);
    return (struct mount){devices_disk(devices, number)};
}

struct mount mounts_find(struct mounts *mounts, pid_t tid, const struct statx *file)
{
    uint64_t identity[] = {file->stx_mask & STATX_MNT_ID ? file->stx_mnt_id : 0,
                           makedev(file->stx_dev_major, file->stx_dev_minor)};
    uint64_t key = hash_bytes(identity, sizeof identity);
    const struct mount *known = map_get(&mounts->known, key);
    if (known)
        return *known;
    if (mounts->known.count >= REMEMBERED_MOUNTS)
        map_deinit_and_free(&mounts->known);
    struct mount mount = look_up(mounts->devices, tid, identity[0], identity[1]);
    map_put(&mounts->known, key, xmemdup(&mount, sizeof mount));
    return mount;
}

void mounts_deinit(struct mounts *mounts)
{
    map_deinit_and_free(&mounts->known);
}
