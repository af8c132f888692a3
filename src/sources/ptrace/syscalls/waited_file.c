#include "sources/ptrace/syscalls/waited_file.h"

#include "base/clock.h"
#include "host/procfs.h"
#include "sources/ptrace/task.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/major.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <termios.h>
#include <unistd.h>

/* Only for pipes, sockets and terminals: closing another kind of file can flush it. Needs
 * Linux 5.6. */
static int borrow(const struct task *task, int fd)
{
    int process = (int)syscall(SYS_pidfd_open, task->thread.pid, 0);
    if (process < 0)
        return -1;
    int copy = (int)syscall(SYS_pidfd_getfd, process, fd, 0);
    close(process);
    return copy;
}

static bool is_blocking(const struct task *task, int fd)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    char name[32];
    snprintf(name, sizeof name, "fdinfo/%d", fd);
    return procfs_read(task->thread.tid, name, &text) &&
           !(procfs_number(&text, "flags", 8) & O_NONBLOCK);
}

static enum waited_kind kind_of_device(unsigned major, unsigned minor)
{
    /* /dev/zero, full, random and urandom, on which a file's offset means nothing. */
    bool generates = major == MEM_MAJOR && (minor == 5 || (minor >= 7 && minor <= 9));
    bool is_pseudo =
        major >= UNIX98_PTY_SLAVE_MAJOR && major < UNIX98_PTY_SLAVE_MAJOR + UNIX98_PTY_MAJOR_COUNT;
    if (is_pseudo || major == TTY_MAJOR || major == TTYAUX_MAJOR)
        return WAITED_TERMINAL;
    return generates ? WAITED_GENERATOR : WAITED_OTHER;
}

static void examine_socket(int copy, short direction, struct waited_file *file)
{
    int type;
    struct timeval limit;
    if (getsockopt(copy, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) != 0 ||
        getsockopt(copy, SOL_SOCKET, direction == POLLIN ? SO_RCVTIMEO : SO_SNDTIMEO, &limit,
                   &(socklen_t){sizeof limit}) != 0)
        return;
    file->kind = type == SOCK_STREAM ? WAITED_STREAM : WAITED_DATAGRAMS;
    file->timeout = (uint64_t)limit.tv_sec * NS_PER_SECOND + (uint64_t)limit.tv_usec * NS_PER_US;
    int domain;
    file->is_unix =
        getsockopt(copy, SOL_SOCKET, SO_DOMAIN, &domain, &(socklen_t){sizeof domain}) == 0 &&
        domain == AF_UNIX;
    int least;
    if (direction == POLLIN && type == SOCK_STREAM &&
        getsockopt(copy, SOL_SOCKET, SO_RCVLOWAT, &least, &(socklen_t){sizeof least}) == 0)
        file->least = (uint64_t)least;
}

/* The master of a pseudo-terminal answers with the other end's settings, which are not its own. */
static void examine_terminal_input(int copy, struct waited_file *file)
{
    struct termios settings;
    if (ioctl(copy, TIOCGPTN, &(unsigned){0}) == 0 || tcgetattr(copy, &settings) != 0 ||
        (settings.c_lflag & ICANON))
        return;
    file->least = settings.c_cc[VMIN];
    file->timeout = settings.c_cc[VTIME] * NS_PER_SECOND / 10;
}

static bool has_news(int copy, short direction)
{
    /* After a hang-up there may still be something to read. */
    struct pollfd look = {.fd = copy, .events = POLLPRI};
    return poll(&look, 1, 0) > 0 &&
           (look.revents & (direction == POLLIN ? POLLERR | POLLPRI : POLLERR | POLLHUP));
}

/* Any socket counts as both of its kinds, until it is asked. */
static unsigned possible_kinds(const struct task *task, int fd)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", task->thread.tid, fd);
    struct statx status;
    if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE, &status) != 0)
        return WAITED_OTHER;
    return S_ISCHR(status.stx_mode)   ? kind_of_device(status.stx_rdev_major, status.stx_rdev_minor)
           : S_ISREG(status.stx_mode) ? WAITED_REGULAR
           : S_ISFIFO(status.stx_mode) ? WAITED_PIPE
           : S_ISSOCK(status.stx_mode) ? WAITED_SOCKET
                                       : WAITED_OTHER;
}

struct waited_file waited_file_examine(const struct task *task, int fd, short direction,
                                       unsigned wanted)
{
    struct waited_file file = {.kind = WAITED_OTHER};
    unsigned kinds = possible_kinds(task, fd);
    if (!(kinds & wanted) || (kinds != WAITED_REGULAR && !is_blocking(task, fd)))
        return file;
    if (kinds != WAITED_SOCKET)
        file.kind = kinds;
    bool reads_terminal = kinds == WAITED_TERMINAL && direction == POLLIN;
    int copy = reads_terminal || kinds & (WAITED_SOCKET | WAITED_PIPE) ? borrow(task, fd) : -1;
    if (copy >= 0) {
        if (reads_terminal)
            examine_terminal_input(copy, &file);
        else
            examine_socket(copy, direction, &file);
        file.has_news = has_news(copy, direction);
        close(copy);
    }
    return file;
}

bool waited_file_take_interruption(const struct task *task, int fd)
{
    int error = 0;
    int copy = borrow(task, fd);
    if (copy >= 0) {
        getsockopt(copy, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
        close(copy);
    }
    return error == EINTR || error == ERESTARTSYS;
}

void waited_file_set_timeout(const struct task *task, struct send_timeout timeout)
{
    struct timeval limit = {(time_t)(timeout.nanoseconds / NS_PER_SECOND),
                            (suseconds_t)(timeout.nanoseconds % NS_PER_SECOND / NS_PER_US)};
    int copy = borrow(task, timeout.fd);
    if (copy >= 0) {
        setsockopt(copy, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
        close(copy);
    }
}
