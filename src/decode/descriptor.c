#include "decode/descriptor.h"

#include "agent/inquiry.h"
#include "decode/contexts.h"
#include "decode/operands.h"
#include "decode/packed_values.h"
#include "decode/show.h"
#include "decode/socket_details.h"
#include "decode/syscalls/shared.h"
#include "host/namespaces.h"
#include "host/procfs.h"
#include "host/served_mounts.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/major.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

struct open_file {
    pid_t tid;
    int fd;
    char path[PATH_LIMIT];
    bool is_deleted;
    bool is_answer; /* the agent asked about it during the call; otherwise the thread is stopped */
    struct descriptor_details details; /* of an answer */
    char link[48];                     /* otherwise: where it is in /proc */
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
    size_t stem = excess(strlen(file->path), strlen(DELETED_SUFFIX));
    if (!stem || strcmp(file->path + stem, DELETED_SUFFIX) != 0)
        return false;
    struct stat opened;
    struct stat named;
    if (!served_mounts_exist() && !stat(file->link, &opened) && !lstat(file->path, &named) &&
        opened.st_dev == named.st_dev && opened.st_ino == named.st_ino)
        return false;
    file->path[stem] = '\0';
    return true;
}

static pid_t refused_thread;

void descriptor_note_failure(pid_t tid)
{
    /* A thread that is ending is closed to an ordinary user too. */
    if (errno == EACCES && !refused_thread && procfs_is_running(tid))
        refused_thread = tid;
}

pid_t descriptors_refused_by(void)
{
    return refused_thread;
}

static bool find_open_file(struct open_file *file, pid_t tid, int fd)
{
    file->tid = tid;
    file->fd = fd;
    file->is_answer = false;
    (void)snprintf(file->link, sizeof file->link, "/proc/%d/fd/%d", tid, fd);
    if (fd < 0)
        return false;
    if (!read_link(file->link, file->path, sizeof file->path)) {
        descriptor_note_failure(tid);
        return false;
    }
    file->is_deleted = strip_deleted(file);
    return true;
}

bool descriptor_path(pid_t tid, int fd, char *path, size_t size)
{
    struct open_file file;
    return find_open_file(&file, tid, fd) && (size_t)snprintf(path, size, "%s", file.path) < size;
}

/* Returns the link's state, or -1 if the agent did not ask. */
static int read_answer(const struct memory *memory, int fd, char path[static PATH_LIMIT])
{
    uint8_t state;
    if (!memory_read(memory, answer_link(fd), &state, 1))
        return -1;
    path[memory->read(memory, answer_link(fd) + 1, path, PATH_LIMIT - 1)] = '\0';
    return state;
}

static bool find_open_file_in_call(struct open_file *file, const struct event *event, int fd)
{
    int state = fd < 0 ? LINK_CLOSED : read_answer(event->memory, fd, file->path);
    if (state < 0)
        return find_open_file(file, event->thread->tid, fd);
    file->tid = event->thread->tid;
    file->fd = fd;
    file->is_answer = true;
    file->is_deleted = state == LINK_DELETED;
    if (file->is_deleted)
        file->path[excess(strlen(file->path), strlen(DELETED_SUFFIX))] = '\0';
    if (!memory_read(event->memory, answer_details(fd), &file->details, sizeof file->details))
        file->details = (struct descriptor_details){0};
    return state != LINK_CLOSED;
}

bool descriptor_path_in_call(const struct event *event, int fd, char *path, size_t size)
{
    if (event->packed)
        return packed_descriptor_path(event->packed, fd, path, size);
    struct open_file file;
    return find_open_file_in_call(&file, event, fd) && strlen(file.path) < size &&
           memcpy(path, file.path, strlen(file.path) + 1);
}

static struct value *show_path(struct decoder *decoder, const char *path)
{
    return marked(show_string(decoder, path, strlen(path)), MARK_UNQUOTED);
}

static struct value *describe_device(struct decoder *decoder, const struct open_file *file)
{
    struct statx status;
    if (file->is_answer) {
        status.stx_mode = file->details.mode;
        status.stx_rdev_major = file->details.major;
        status.stx_rdev_minor = file->details.minor;
    } else if (file->path[0] != '/' ||
               statx(AT_FDCWD, file->link, AT_STATX_DONT_SYNC, STATX_TYPE, &status)) {
        return NULL;
    }
    if (!(S_ISCHR(status.stx_mode) || S_ISBLK(status.stx_mode)))
        return NULL;
    struct value *path = show_path(decoder, file->path);
    const char *device =
        arena_printf(decoder->arena, "%s %u:%u", S_ISCHR(status.stx_mode) ? "char" : "block",
                     status.stx_rdev_major, status.stx_rdev_minor);
    CLEANUP(buffer_deinit) struct buffer info = {0};
    if (S_ISCHR(status.stx_mode) && status.stx_rdev_major == TTYAUX_MAJOR &&
        procfs_read(file->tid, arena_printf(decoder->arena, "fdinfo/%d", file->fd), &info) &&
        procfs_field(&info, "tty-index"))
        device = arena_printf(decoder->arena, "%s @/dev/pts/%d", device,
                              (int)procfs_number(&info, "tty-index", 10));
    value_add(path, NULL, show_text(decoder, device));
    return path;
}

static struct value *describe_pidfd(struct decoder *decoder, struct buffer *info)
{
    int pid = (int)procfs_number(info, "Pid", 10);
    return pid > 0
               ? show_joined(decoder, show_text(decoder, "pid"), ":", show_own_pid(decoder, pid))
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
        description = file->is_answer
                          ? describe_answered_socket(decoder, file->path, &file->details)
                          : describe_socket(decoder, file->tid, file->fd);
    if (!description && details & FD_DETAIL_PATH)
        description = show_path(decoder, file->path);
    return description;
}

static struct value *show_open_file(struct decoder *decoder, const struct open_file *file)
{
    struct value *value = show_signed(decoder, file->fd);
    if (value_add(value, NULL, describe(decoder, file)) && file->is_deleted)
        value->marks |= MARK_DELETED;
    return value;
}

static struct value *show_fd_of(struct decoder *decoder, pid_t owner, int fd)
{
    struct open_file file;
    return find_open_file(&file, owner, fd) ? show_open_file(decoder, &file)
                                            : show_signed(decoder, fd);
}

struct value *show_fd(struct decoder *decoder, int fd)
{
    struct open_file file;
    struct value *value =
        decoder->options->fd_details && find_open_file_in_call(&file, decoder->event, fd)
            ? show_open_file(decoder, &file)
            : show_signed(decoder, fd);
    return decoder->options->contexts && fd >= 0 ? with_context_of_fd(decoder, value, fd) : value;
}

struct value *show_fd_of_pid(struct decoder *decoder, const struct type *type, uint64_t fd)
{
    if (!decoder->options->fd_details)
        return show_signed(decoder, (int)fd);
    pid_t pid = (pid_t)argument(decoder, type->selector.index);
    return show_fd_of(decoder, translate_id(decoder->event->thread->tid, ID_OF_THREAD, pid),
                      (int)fd);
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
    pid_t tid = decoder->event->thread->tid;
    if (read_answer(decoder->memory, AT_FDCWD, path) > LINK_CLOSED ||
        read_link(arena_printf(decoder->arena, "/proc/%d/cwd", tid), path, sizeof path))
        value_add(value, NULL, show_path(decoder, path));
}

bool descriptor_is_terminal(const struct decoder *decoder, int fd)
{
    static const char *const starts[] = {"/dev/tty", "/dev/pts/", "/dev/ptmx", "/dev/console"};
    struct open_file file;
    if (!find_open_file_in_call(&file, decoder->event, fd))
        return false;
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (!strncmp(file.path, starts[i], strlen(starts[i])))
            return true;
    return false;
}
