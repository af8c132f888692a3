#include "decode/descriptor.h"

#include "base/procfs.h"
#include "decode/operands.h"
#include "decode/show.h"
#include "decode/socket_details.h"
#include "decode/syscalls/shared.h"

#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

struct open_file {
    pid_t tid;
    int fd;
    char link[48];
    char path[PATH_LIMIT];
    bool is_deleted;
};

static bool read_link(const char *link, char *path, size_t size)
{
    ssize_t length = readlink(link, path, size - 1);
    path[length < 0 ? 0 : length] = '\0';
    return length > 0;
}

/* A file's own name may end in " (deleted)" too; then that name still leads to the file. */
static bool strip_deleted(struct open_file *file)
{
    static const char suffix[] = " (deleted)";
    size_t stem = excess(strlen(file->path), strlen(suffix));
    if (!stem || strcmp(file->path + stem, suffix) != 0)
        return false;
    struct stat opened;
    struct stat named;
    if (!stat(file->link, &opened) && !lstat(file->path, &named) && opened.st_dev == named.st_dev &&
        opened.st_ino == named.st_ino)
        return false;
    file->path[stem] = '\0';
    return true;
}

static bool find_open_file(struct open_file *file, pid_t tid, int fd)
{
    file->tid = tid;
    file->fd = fd;
    (void)snprintf(file->link, sizeof file->link, "/proc/%d/fd/%d", tid, fd);
    if (fd < 0 || !read_link(file->link, file->path, sizeof file->path))
        return false;
    file->is_deleted = strip_deleted(file);
    return true;
}

bool descriptor_path(pid_t tid, int fd, char *path, size_t size)
{
    struct open_file file;
    return find_open_file(&file, tid, fd) && (size_t)snprintf(path, size, "%s", file.path) < size;
}

static struct value *show_path(struct decoder *decoder, const char *path)
{
    return marked(show_string(decoder, path, strlen(path)), MARK_UNQUOTED);
}

static struct value *describe_device(struct decoder *decoder, const struct open_file *file)
{
    struct stat status;
    if (file->path[0] != '/' || stat(file->link, &status) ||
        !(S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode)))
        return NULL;
    struct value *path = show_path(decoder, file->path);
    const char *device =
        arena_printf(decoder->arena, "%s %u:%u", S_ISCHR(status.st_mode) ? "char" : "block",
                     major(status.st_rdev), minor(status.st_rdev));
    value_add(path, NULL, show_text(decoder, device));
    return path;
}

static struct value *describe_pidfd(struct decoder *decoder, struct buffer *info)
{
    int pid = (int)procfs_number(info, "Pid", 10);
    return pid > 0 ? show_joined(decoder, show_text(decoder, "pid"), ":", show_pid(decoder, pid))
                   : NULL;
}

static struct value *describe_signalfd(struct decoder *decoder, struct buffer *info)
{
    return show_joined(decoder, show_text(decoder, "signalfd"), ":",
                       show_signal_set(decoder, procfs_number(info, "sigmask", 16), 8));
}

static struct value *describe_eventfd(struct decoder *decoder, struct buffer *info)
{
    struct value *state = show_empty(decoder, VALUE_STRUCT);
    value_add(state, "eventfd-count", show_hex(decoder, procfs_number(info, "eventfd-count", 16)));
    static const char *const keys[] = {"eventfd-id", "eventfd-semaphore"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (procfs_field(info, keys[i]))
            value_add(state, keys[i], show_unsigned(decoder, procfs_number(info, keys[i], 10)));
    return state;
}

static struct value *describe_anonymous(struct decoder *decoder, const struct open_file *file)
{
    static const struct {
        const char *prefix;
        enum fd_details detail;
        struct value *(*describe)(struct decoder *decoder, struct buffer *info);
    } kinds[] = {
        {"anon_inode:[pidfd]", FD_DETAIL_PIDFD, describe_pidfd},
        {"pidfd:[", FD_DETAIL_PIDFD, describe_pidfd},
        {"anon_inode:[signalfd]", FD_DETAIL_SIGNALFD, describe_signalfd},
        {"anon_inode:[eventfd]", FD_DETAIL_EVENTFD, describe_eventfd},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!(decoder->options->fd_details & kinds[i].detail) ||
            strncmp(file->path, kinds[i].prefix, strlen(kinds[i].prefix)) != 0)
            continue;
        CLEANUP(buffer_deinit) struct buffer info = {0};
        if (procfs_read(file->tid, arena_printf(decoder->arena, "fdinfo/%d", file->fd), &info))
            return kinds[i].describe(decoder, &info);
    }
    return NULL;
}

static struct value *describe(struct decoder *decoder, const struct open_file *file)
{
    unsigned details = decoder->options->fd_details;
    struct value *description = describe_anonymous(decoder, file);
    if (!description && details & FD_DETAIL_DEVICE)
        description = describe_device(decoder, file);
    if (!description && details & FD_DETAIL_SOCKET)
        description = describe_socket(decoder, file->tid, file->fd);
    if (!description && details & FD_DETAIL_PATH)
        description = show_path(decoder, file->path);
    return description;
}

static struct value *show_fd_of(struct decoder *decoder, pid_t owner, int fd)
{
    struct value *value = show_signed(decoder, fd);
    struct open_file file;
    if (find_open_file(&file, owner, fd) && value_add(value, NULL, describe(decoder, &file)) &&
        file.is_deleted)
        value->marks |= MARK_DELETED;
    return value;
}

struct value *show_fd(struct decoder *decoder, int fd)
{
    return decoder->options->fd_details ? show_fd_of(decoder, decoder->event->thread->tid, fd)
                                        : show_signed(decoder, fd);
}

struct value *show_fd_of_pid(struct decoder *decoder, const struct type *type, uint64_t fd)
{
    if (!decoder->options->fd_details)
        return show_signed(decoder, (int)fd);
    pid_t pid = (pid_t)argument(decoder, type->selector.index);
    return show_fd_of(decoder, translate_pid(decoder->event->thread->tid, pid), (int)fd);
}

struct value *show_fd_of_pidfd(struct decoder *decoder, const struct type *type, uint64_t fd)
{
    CLEANUP(buffer_deinit) struct buffer info = {0};
    int pidfd = (int)argument(decoder, type->selector.index);
    if (!decoder->options->fd_details ||
        !procfs_read(decoder->event->thread->tid, arena_printf(decoder->arena, "fdinfo/%d", pidfd),
                     &info))
        return show_signed(decoder, (int)fd);
    return show_fd_of(decoder, (pid_t)procfs_number(&info, "Pid", 10), (int)fd);
}

void add_working_directory(struct decoder *decoder, struct value *value)
{
    if (!(decoder->options->fd_details & FD_DETAIL_PATH))
        return;
    char path[PATH_LIMIT];
    const char *link = arena_printf(decoder->arena, "/proc/%d/cwd", decoder->event->thread->tid);
    if (read_link(link, path, sizeof path))
        value_add(value, NULL, show_path(decoder, path));
}
