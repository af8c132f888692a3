/* Each syscall that is made here is listed in sources/ptrace/link/inquiries.c. */
#include "agent/inquiry.h"

#include "agent_machine.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>

#define ASK(name, a, b, c, d, e)                                                            \
    machine_syscall(SYS_##name, (uint64_t)(a), (uint64_t)(b), (uint64_t)(c), (uint64_t)(d), \
                    (uint64_t)(e))

struct link {
    const char *text; /* with a terminator */
    size_t length;
};

static bool begins_with(const char *text, const char *prefix)
{
    while (*prefix && *text == *prefix) {
        text++;
        prefix++;
    }
    return !*prefix;
}

static int64_t read_link(int fd, char *text)
{
    if (fd == AT_FDCWD)
        return ASK(readlinkat, AT_FDCWD, "/proc/thread-self/cwd", text, PATH_MAX - 1, 0);

    static const char folder[] = "/proc/thread-self/fd/";
    char path[sizeof folder + sizeof "2147483647"];
    volatile char *start = path + sizeof path; /* or the loops may become calls of memcpy */
    *--start = '\0';
    do
        *--start = (char)('0' + fd % 10);
    while (fd /= 10);
    for (size_t left = sizeof folder - 1; left--;)
        *--start = folder[left];
    return ASK(readlinkat, AT_FDCWD, start, text, PATH_MAX - 1, 0);
}

/* A closed descriptor and a missing /proc give the same error. */
static bool has_procfs(void)
{
    char first;
    return ASK(readlinkat, AT_FDCWD, "/proc/thread-self/root", &first, 1, 0) > 0;
}

static bool has_deleted_suffix(struct link link)
{
    const size_t size = sizeof DELETED_SUFFIX - 1;
    return link.length > size && begins_with(link.text + link.length - size, DELETED_SUFFIX);
}

static bool exists(const char *path)
{
    char first;
    int64_t result = ASK(readlinkat, AT_FDCWD, path, &first, 1, 0);
    return result > 0 || result == -EINVAL;
}

/* What is shown of these lies in /proc/PID/fdinfo, which would have to be opened. */
static bool needs_fdinfo(const char *link, unsigned details)
{
    return (details & FD_DETAIL_EVENTFD && begins_with(link, "anon_inode:[eventfd]")) ||
           (details & FD_DETAIL_SIGNALFD && begins_with(link, "anon_inode:[signalfd]")) ||
           (details & FD_DETAIL_PIDFD &&
            (begins_with(link, "anon_inode:[pidfd]") || begins_with(link, "pidfd:[")));
}

static void clear(volatile void *object, size_t size)
{
    for (volatile uint32_t *word = object; size; size -= sizeof *word)
        *word++ = 0;
}

static uint8_t *add_device(int fd, uint8_t *out, const uint8_t *end)
{
    struct statx status;
    clear(&status, offsetof(struct statx, stx_dev_major));
    if (ASK(statx, fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE, &status))
        return NULL;
    if (!S_ISCHR(status.stx_mode) && !S_ISBLK(status.stx_mode))
        return out;
    struct descriptor_details device;
    clear(&device, sizeof device);
    device.mode = status.stx_mode;
    device.major = status.stx_rdev_major;
    device.minor = status.stx_rdev_minor;
    return capture_put(answer_details(fd), &device, sizeof device, out, end);
}

static uint32_t mix(uint32_t hash, const void *bytes, size_t size)
{
    for (const uint8_t *byte = bytes; size--; byte++)
        hash = (hash ^ *byte) * 0x01000193;
    return hash;
}

/* False if it has no such name. */
static bool mix_name(uint32_t *hash, long syscall, int fd)
{
    struct sockaddr_storage name;
    socklen_t size = sizeof name;
    clear(&name, sizeof name);
    if (machine_syscall(syscall, (uint64_t)fd, (uintptr_t)&name, (uintptr_t)&size, 0, 0))
        return false;
    *hash = mix(*hash, &name, min_u64(size, sizeof name)) + 1;
    return true;
}

/* The ends of a socket that is bound and has no peer are shown only in some of its states. */
static void find_internet_ends(int fd, struct descriptor_details *socket)
{
    socklen_t size = sizeof socket->local;
    if (ASK(getsockname, fd, &socket->local, &size, 0, 0) || size > sizeof socket->peer)
        return;
    /* Unlike getpeername, this works while it is connecting, and after it is reset. */
    socket->has_peer = !ASK(getsockopt, fd, SOL_SOCKET, SO_PEERNAME, &socket->peer, &size);
    socket->has_ends = socket->has_peer || !socket->local.port;
}

static bool is_listening(int fd)
{
    int listens = 0;
    socklen_t size = sizeof listens;
    return !ASK(getsockopt, fd, SOL_SOCKET, SO_ACCEPTCONN, &listens, &size) && listens;
}

/*
 * Other sockets are described by sock_diag, which only the engine can ask, and only while they
 * exist. So each takes a stop when it is first met, and when it has been bound or connected since.
 */
static bool was_shown(struct inquirer *inquirer, int fd, const char *digits,
                      struct descriptor_details *socket)
{
    uint32_t inode = 0;
    while (*digits >= '0' && *digits <= '9')
        inode = 10 * inode + (uint32_t)(*digits++ - '0');
    uint32_t hash = inode;
    mix_name(&hash, SYS_getsockname, fd);
    socket->has_peer = mix_name(&hash, SYS_getpeername, fd);
    /* sock_diag may not know a bound TCP socket until it listens. */
    if (begins_with(socket->protocol, "TCP"))
        hash += is_listening(fd);
    uint32_t *shown = &inquirer->sockets_shown[inode % INQUIRY_SOCKETS];
    bool is_same = *shown == hash;
    *shown = hash;
    return is_same;
}

static uint8_t *add_socket(struct inquirer *inquirer, int fd, const char *inode, uint8_t *out,
                           const uint8_t *end)
{
    struct descriptor_details socket;
    clear(&socket, sizeof socket);
    char *protocol = socket.protocol;
    if (ASK(fgetxattr, fd, "system.sockprotoname", protocol, sizeof socket.protocol - 1, 0) <= 0)
        return NULL;
    if ((begins_with(protocol, "TCP") || begins_with(protocol, "UDP")) &&
        (!protocol[3] || protocol[3] == 'v'))
        find_internet_ends(fd, &socket);
    if (!socket.has_ends && !was_shown(inquirer, fd, inode, &socket))
        return NULL;
    return capture_put(answer_details(fd), &socket, sizeof socket, out, end);
}

static uint8_t *add_details(struct inquirer *inquirer, int fd, const char *link, unsigned details,
                            uint8_t *out, const uint8_t *end)
{
    static const char socket_prefix[] = "socket:[";
    if (*link == '/')
        return details & FD_DETAIL_DEVICE ? add_device(fd, out, end) : out;
    if (details & FD_DETAIL_SOCKET && begins_with(link, socket_prefix))
        return add_socket(inquirer, fd, link + sizeof socket_prefix - 1, out, end);
    return needs_fdinfo(link, details) ? NULL : out;
}

uint8_t *inquire_descriptor(struct inquirer *inquirer, int fd, unsigned details, uint8_t *out,
                            const uint8_t *end)
{
    if (fd < 0 && !(fd == AT_FDCWD && details & FD_DETAIL_PATH))
        return out;
    if (!inquirer->is_allowed || !capture_has_room(1 + PATH_MAX, out, end))
        return NULL;
    uint8_t *state = out + sizeof(struct capture_chunk);
    char *text = (char *)state + 1;
    int64_t length = read_link(fd, text);
    if (length <= 0) {
        *state = LINK_CLOSED;
        return length == -ENOENT && has_procfs() ? capture_close(answer_link(fd), 1, out) : NULL;
    }
    text[length] = '\0';
    bool is_deleted = has_deleted_suffix((struct link){text, (size_t)length});
    /* The suffix may be part of a name, and the engine can tell whose. */
    if (is_deleted && exists(text))
        return NULL;
    *state = is_deleted ? LINK_DELETED : LINK_OPEN;
    out = capture_close(answer_link(fd), (uint64_t)length + 2, out);
    return fd == AT_FDCWD ? out : add_details(inquirer, fd, text, details, out, end);
}

uint8_t *inquire_cpu_time(const struct inquirer *inquirer, uint8_t *out, const uint8_t *end)
{
    struct timespec time = {0};
    if (!inquirer->is_allowed || ASK(clock_gettime, CLOCK_THREAD_CPUTIME_ID, &time, 0, 0, 0))
        return NULL;
    uint64_t nanoseconds = (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
    return capture_put(ANSWER_CPU_TIME, &nanoseconds, sizeof nanoseconds, out, end);
}

bool may_be_netlink(const struct inquirer *inquirer, int fd)
{
    int family = AF_NETLINK;
    socklen_t size = sizeof family;
    return inquirer->is_allowed &&
           (ASK(getsockopt, fd, SOL_SOCKET, SO_DOMAIN, &family, &size) || family == AF_NETLINK);
}
