#include "host/file_finder.h"

#include "base/clock.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define DIRECTORY_LIFETIME (100 * NS_PER_MS)

enum {
    REMEMBERED_DIRECTORIES = 256,
    LINK_LIMIT = 40,   /* the kernel's */
    DEPTH_LIMIT = 256, /* of recursion */
};

struct file_finder {
    struct mounts mounts;
    struct buffer reachable; /* scratch */
    struct directory {
        uint64_t key, good_until;
        struct found_file found;
    } directories[REMEMBERED_DIRECTORIES];
};

/* While it lasts, the root's path is empty. */
struct walk {
    struct file_finder *finder;
    pid_t tid;
    struct file_root root;
    uint64_t now;
    unsigned links, depth;
    struct found_file *file;
};

static bool examine(const char *path, int flags, struct statx *status)
{
    return statx(AT_FDCWD, path, flags | AT_STATX_DONT_SYNC | AT_NO_AUTOMOUNT,
                 STATX_TYPE | STATX_INO | STATX_MNT_ID, status) == 0;
}

static uint64_t root_identity(pid_t tid)
{
    char root[48], namespace[48];
    snprintf(root, sizeof root, "/proc/%d/root", tid);
    snprintf(namespace, sizeof namespace, "/proc/%d/ns/mnt", tid);
    struct statx directory, mounts;
    if (!examine(root, 0, &directory) || !examine(namespace, 0, &mounts))
        return 0;
    uint64_t identity[] = {mounts.stx_ino, directory.stx_ino,
                           makedev(directory.stx_dev_major, directory.stx_dev_minor)};
    return hash_bytes(identity, sizeof identity);
}

struct file_root file_root_of(pid_t tid)
{
    uint64_t identity = root_identity(tid);
    return (struct file_root){identity, identity == root_identity(getpid())};
}

void found_file_deinit(struct found_file *file)
{
    buffer_deinit(&file->path);
}

static void copy_found(struct found_file *to, const struct found_file *from)
{
    to->path.length = 0;
    buffer_add_bytes(&to->path, from->path.data, from->path.length);
    to->type = from->type;
    to->mount = from->mount;
}

struct file_finder *file_finder_create(struct devices *devices)
{
    struct file_finder *finder = NEW(struct file_finder);
    finder->mounts.devices = devices;
    return finder;
}

void file_finder_destroy(struct file_finder *finder)
{
    for (size_t i = 0; i < REMEMBERED_DIRECTORIES; i++)
        found_file_deinit(&finder->directories[i].found);
    mounts_deinit(&finder->mounts);
    buffer_deinit(&finder->reachable);
    free(finder);
}

static void note_status(const struct walk *walk, const struct statx *status)
{
    struct mounts *mounts = &walk->finder->mounts;
    struct found_file *file = walk->file;
    file->type = status->stx_mode & S_IFMT;
    file->mount = mounts_find(mounts, walk->root.is_own ? getpid() : walk->tid, status);
    if (S_ISBLK(file->type))
        file->mount.disk =
            devices_disk(mounts->devices, makedev(status->stx_rdev_major, status->stx_rdev_minor));
    else if (!S_ISREG(file->type) && !S_ISDIR(file->type))
        file->mount.disk = NULL;
}

/* The path so far, as xtrace can reach it. */
static const char *reachable_path(const struct walk *walk)
{
    struct buffer *path = &walk->finder->reachable;
    path->length = 0;
    if (!walk->root.is_own)
        buffer_printf(path, "/proc/%d/root", walk->tid);
    buffer_add(path, walk->file->path.length ? buffer_text(&walk->file->path) : "/");
    return buffer_text(path);
}

static size_t parent_length(const char *path, size_t length)
{
    const char *slash = length ? memrchr(path, '/', length) : NULL;
    return slash ? (size_t)(slash - path) : 0;
}

static void find(struct walk *walk, const char *path, size_t length);

static void follow_link(struct walk *walk)
{
    AUTO_FREE char *target = xcalloc(PATH_MAX, 1);
    if (++walk->links > LINK_LIMIT || readlink(reachable_path(walk), target, PATH_MAX - 1) <= 0)
        return;
    struct buffer *link = &walk->file->path;
    link->length = *target == '/' ? 0 : parent_length(link->data, link->length);
    AUTO_FREE char *path = xasprintf("%s/%s", buffer_text(link), target + (*target == '/'));
    find(walk, path, strlen(path));
}

/* What is gone is taken to have been on its directory's disk. */
static void look_at_path(struct walk *walk)
{
    struct statx status;
    walk->file->type = 0;
    if (walk->file->mount.is_opaque || !examine(reachable_path(walk), AT_SYMLINK_NOFOLLOW, &status))
        return;
    if (S_ISLNK(status.stx_mode))
        follow_link(walk);
    else
        note_status(walk, &status);
}

static void find_directory(struct walk *walk, const char *path, size_t length)
{
    uint64_t key = hash_bytes(path, length) ^ walk->root.identity;
    struct directory *known = &walk->finder->directories[key % REMEMBERED_DIRECTORIES];
    if (known->key == key && walk->now < known->good_until) {
        copy_found(walk->file, &known->found);
        return;
    }
    find(walk, path, length);
    known->key = key;
    known->good_until = walk->now + DIRECTORY_LIFETIME;
    copy_found(&known->found, walk->file);
}

static void step(struct walk *walk, const char *name, size_t length)
{
    struct buffer *path = &walk->file->path;
    if (length == 2 && memcmp(name, "..", 2) == 0) {
        AUTO_FREE char *parent =
            xstrndup(buffer_text(path), parent_length(path->data, path->length));
        find_directory(walk, parent, strlen(parent));
    } else if (length > 1 || (length && *name != '.')) {
        buffer_add_char(path, '/');
        buffer_add_bytes(path, name, length);
        look_at_path(walk);
    }
}

static void find(struct walk *walk, const char *path, size_t length)
{
    struct found_file *file = walk->file;
    if (!length || walk->depth >= DEPTH_LIMIT) {
        file->path.length = 0;
        buffer_add_bytes(&file->path, path, length);
        file->mount = (struct mount){.is_opaque = length > 0};
        look_at_path(walk);
        return;
    }
    size_t parent = parent_length(path, length);
    walk->depth++;
    find_directory(walk, path, parent);
    step(walk, path + parent + 1, length - parent - 1);
    walk->depth--;
}

void file_find(struct file_finder *finder, pid_t tid, struct file_root root, const char *path,
               struct found_file *file)
{
    find(&(struct walk){finder, tid, root, clock_now(), .file = file}, path, strlen(path));
    if (!file->path.length)
        buffer_add_char(&file->path, '/');
}

/* Links in /proc are spelled from xtrace's root, which a chroot lies under. */
static const char *path_within_root(pid_t tid, const char *path)
{
    char link[48], root[PATH_MAX];
    snprintf(link, sizeof link, "/proc/%d/root", tid);
    ssize_t length = readlink(link, root, sizeof root);
    if (length <= 1 || strncmp(path, root, (size_t)length) != 0)
        return path;
    return path[length] == '/' ? path + length : path[length] ? path : "/";
}

void file_find_by_link(struct file_finder *finder, pid_t tid, struct file_root root,
                       const char *link, const char *path, struct found_file *file)
{
    copy_found(file, &(struct found_file){0});
    buffer_add(&file->path, root.is_own ? path : path_within_root(tid, path));
    struct statx status;
    if (examine(link, 0, &status))
        note_status(&(struct walk){finder, tid, root, .file = file}, &status);
}
