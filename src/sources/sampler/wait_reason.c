#include "sources/sampler/wait_reason.h"

#include "base/clock.h"
#include "decode/operands.h"
#include "host/procfs.h"
#include "symbols/mappings.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <linux/net.h>
#include <poll.h>
#include <stdio.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/stat.h>

enum {
    MOST_DESCRIPTORS = 16, /* of a set, that are looked at */
    HIGHEST_LOCK_STATE = 3,
    LISTING_SPACING = 1000, /* listing an epoll set takes one part in this many of the time */
};

struct wait {
    const struct thread *thread;
    const uint64_t *args;
    struct epoll_memo *memo;
    struct socket_roles *sockets; /* or NULL */
    struct wait_reason *reason;   /* for all that a rule finds but the activity */
};

static enum activity by_anonymous_descriptor(pid_t tid, int fd)
{
    char path[PATH_MAX];
    if (!descriptor_path(tid, fd, path, sizeof path))
        return ACTIVITY_OTHER_WAIT;
    return strstr(path, "[eventfd]")   ? ACTIVITY_THREAD
           : strstr(path, "[timerfd]") ? ACTIVITY_SLEEP
           : strstr(path, "pidfd")     ? ACTIVITY_CHILD
                                       : ACTIVITY_OTHER_WAIT;
}

static enum activity by_descriptor(pid_t tid, int fd)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", tid, fd);
    /* A network file system that hangs the target must not hang xtrace. */
    struct statx file;
    if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE, &file) != 0)
        return ACTIVITY_OTHER_WAIT;
    switch (file.stx_mode & S_IFMT) {
    case S_IFSOCK:
        return ACTIVITY_NETWORK;
    case S_IFIFO:
        return ACTIVITY_PIPE;
    case S_IFCHR:
        return ACTIVITY_DEVICE;
    case S_IFREG:
    case S_IFDIR:
    case S_IFBLK:
        return ACTIVITY_DISK;
    default:
        return by_anonymous_descriptor(tid, fd);
    }
}

static struct socket_role role_of(const struct wait *wait, int fd)
{
    return wait->sockets ? socket_role_of(wait->sockets, wait->thread, fd)
                         : (struct socket_role){0};
}

static enum activity by_first_argument(const struct wait *wait)
{
    int fd = (int)wait->args[0];
    enum activity activity = by_descriptor(wait->thread->tid, fd);
    struct socket_role role =
        activity == ACTIVITY_NETWORK ? role_of(wait, fd) : (struct socket_role){0};
    const char *syscall = wait->reason->syscall;
    bool reads = strstr(syscall, "read") || strstr(syscall, "recv");
    /* Such as a terminal, or a descriptor for signals or for changes to files. */
    bool brings_events = activity == ACTIVITY_DEVICE || activity == ACTIVITY_OTHER_WAIT;
    wait->reason->awaits_work = reads && (role.brings_work || brings_events);
    wait->reason->peer = role.peer;
    return activity;
}

/* A wait on no descriptor is a sleep; on several, the first reason in the enum's order. */
struct descriptor_set {
    const struct wait *wait;
    unsigned count;
    enum activity activity;
};

static struct descriptor_set empty_set(const struct wait *wait)
{
    return (struct descriptor_set){wait, 0, ACTIVITY_SLEEP};
}

/* Returns false once there is no need for more. */
static bool add_descriptor(struct descriptor_set *set, int fd)
{
    struct wait_reason *reason = set->wait->reason;
    enum activity activity = by_descriptor(set->wait->thread->tid, fd);
    if (activity == ACTIVITY_DISK) /* a file is always ready, so this is /proc or the like */
        activity = ACTIVITY_OTHER_WAIT;
    if (set->activity == ACTIVITY_SLEEP || (activity != ACTIVITY_SLEEP && activity < set->activity))
        set->activity = activity;
    struct socket_role role =
        activity == ACTIVITY_NETWORK ? role_of(set->wait, fd) : (struct socket_role){0};
    reason->awaits_work = role.brings_work;
    reason->peer = role.brings_work ? NULL : role.peer ? role.peer : reason->peer;
    bool is_settled = set->wait->sockets ? role.brings_work : set->activity == ACTIVITY_NETWORK;
    return !is_settled && ++set->count < MOST_DESCRIPTORS;
}

static size_t read_target(const struct wait *wait, target_addr address, void *out, size_t size)
{
    struct process_memory process = process_memory_of(wait->thread->tid);
    return address ? process.memory.read(&process.memory, address, out, size) : 0;
}

static enum activity by_poll_array(const struct wait *wait)
{
    struct descriptor_set set = empty_set(wait);
    struct pollfd items[MOST_DESCRIPTORS];
    size_t size = min_u64(wait->args[1], COUNT_OF(items)) * sizeof *items;
    size_t count = read_target(wait, wait->args[0], items, size) / sizeof *items;
    for (size_t i = 0; i < count; i++)
        if (items[i].fd >= 0 && !add_descriptor(&set, items[i].fd))
            break;
    return set.activity;
}

static enum activity by_select_sets(const struct wait *wait)
{
    struct descriptor_set set = empty_set(wait);
    int limit = (int)min_u64(wait->args[0], FD_SETSIZE);
    for (size_t argument = 1; argument <= 3; argument++) {
        fd_set bits = {0};
        read_target(wait, wait->args[argument], &bits, sizeof bits);
        for (int fd = 0; fd < limit; fd++)
            if (FD_ISSET(fd, &bits) && !add_descriptor(&set, fd))
                return set.activity;
    }
    return set.activity;
}

static enum activity by_epoll_listing(const struct wait *wait)
{
    struct descriptor_set set = empty_set(wait);
    CLEANUP(buffer_deinit) struct buffer text = {0};
    AUTO_FREE char *name = xasprintf("fdinfo/%d", (int)wait->args[0]);
    if (!procfs_read(wait->thread->tid, name, &text))
        return ACTIVITY_OTHER_WAIT;
    for (const char *at = buffer_text(&text); (at = strstr(at, "tfd:"));) {
        at += strlen("tfd:");
        if (!add_descriptor(&set, (int)strtol(at, NULL, 10)))
            break;
    }
    /* An event loop is idle, unless all that it has is sockets that bring no work. */
    wait->reason->awaits_work |= set.activity != ACTIVITY_NETWORK || set.count == MOST_DESCRIPTORS;
    return set.activity;
}

static enum activity by_epoll_set(const struct wait *wait)
{
    struct epoll_memo *memo = wait->memo;
    uint64_t start = clock_now();
    if (memo->fd != (int)wait->args[0] || start >= memo->good_until) {
        memo->fd = (int)wait->args[0];
        wait->reason->activity = by_epoll_listing(wait);
        memo->reason = *wait->reason;
        memo->good_until = start + LISTING_SPACING * (clock_now() - start);
    }
    wait->reason->awaits_work = memo->reason.awaits_work;
    wait->reason->peer = memo->reason.peer;
    return memo->reason.activity;
}

/*
 * A lock's word holds a small state or a top flag while it has waiters. That of a condition or a
 * semaphore is zero or a count, which may be small too, and that of a join is a thread's id.
 * A thread that Rust parks has all ones.
 */
static enum activity by_futex_word(const struct wait *wait)
{
    int operation = (int)wait->args[1] & FUTEX_CMD_MASK;
    uint32_t word = (uint32_t)wait->args[2];
    if (operation == FUTEX_WAIT_REQUEUE_PI)
        return ACTIVITY_THREAD;
    if (operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET)
        return ACTIVITY_LOCK;
    bool is_held =
        word && word != UINT32_MAX && (word <= HIGHEST_LOCK_STATE || (word & FUTEX_WAITERS));
    return is_held ? ACTIVITY_LOCK : ACTIVITY_THREAD;
}

static const struct wait_rule {
    const char *syscalls; /* each between spaces */
    enum activity activity;
    enum activity (*decide)(const struct wait *wait);
    bool awaits_work;
} rules[] = {
    {" futex futex_time64 ", .decide = by_futex_word},
    {" epoll_wait epoll_pwait epoll_pwait2 ", .decide = by_epoll_set},
    {" poll ppoll ppoll_time64 ", .decide = by_poll_array},
    {" _newselect select pselect6 pselect6_time64 ", .decide = by_select_sets},
    {" read readv pread64 preadv preadv2 write writev pwrite64 pwritev pwritev2 sendfile sendfile64"
     " splice vmsplice tee copy_file_range ioctl recvfrom recvmsg recvmmsg sendto sendmsg sendmmsg "
     "connect ",
     .decide = by_first_argument},
    {" nanosleep clock_nanosleep clock_nanosleep_time64 ", ACTIVITY_SLEEP},
    {" pause sigsuspend rt_sigsuspend rt_sigtimedwait rt_sigtimedwait_time64 ", ACTIVITY_SLEEP,
     .awaits_work = true},
    {" accept accept4 ", ACTIVITY_NETWORK, .awaits_work = true},
    {" flock fcntl fcntl64 semop semtimedop semtimedop_time64 ", ACTIVITY_LOCK},
    {" wait4 waitid waitpid vfork clone clone3 ", ACTIVITY_CHILD},
    {" futex_wait futex_waitv ", ACTIVITY_THREAD},
    {" fsync fdatasync sync syncfs sync_file_range msync io_getevents io_pgetevents ",
     ACTIVITY_DISK},
    {" msgrcv msgsnd mq_timedreceive mq_timedsend ", ACTIVITY_PIPE},
    {" socketcall ", ACTIVITY_NETWORK},
};

static bool is_among(const char *name, const char *list)
{
    char word[64];
    snprintf(word, sizeof word, " %s ", name);
    return strstr(list, word) != NULL;
}

/* Three kinds of wait go on this way after a stop, with their arguments still in place. */
static const char *restarted_syscall(pid_t tid)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    if (!procfs_read(tid, "wchan", &text) || strcmp(buffer_text(&text), "0") == 0)
        return "restart_syscall";
    return strstr(text.data, "futex")  ? "futex"
           : strstr(text.data, "poll") ? "poll"
                                       : "clock_nanosleep";
}

static enum activity by_syscall(const struct wait *wait, uint64_t number, const char *name,
                                char state)
{
    for (const struct wait_rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        if (!is_among(name, rule->syscalls))
            continue;
        wait->reason->awaits_work = rule->awaits_work;
        return rule->decide ? rule->decide(wait) : rule->activity;
    }
    unsigned classes = syscall_classes(wait->thread->abi, number);
    if (classes & CLASS_NET)
        return ACTIVITY_NETWORK;
    bool uses_files = (classes & (CLASS_FILE | CLASS_DESC)) && !(classes & CLASS_MEMORY);
    return state == 'D' && uses_files ? ACTIVITY_DISK : ACTIVITY_OTHER_WAIT;
}

/* Interrupted after part of its data has moved, such a call returns that part. */
static bool may_come_out_short(const char *name, const uint64_t *args)
{
    if (is_among(name, " recvfrom recvmsg "))
        return args[strcmp(name, "recvmsg") == 0 ? 2 : 3] & MSG_WAITALL;
    if (is_among(name, " socketcall "))
        return args[0] != SYS_ACCEPT && args[0] != SYS_ACCEPT4;
    return strstr(name, "write") || strstr(name, "send") || strstr(name, "splice") ||
           strstr(name, "getevents") ||
           is_among(name, " recvmmsg recvmmsg_time64 tee copy_file_range ioctl io_uring_enter ");
}

struct wait_reason wait_reason_of(const struct thread *thread, const struct blocked_call *call,
                                  char state, struct epoll_memo *memo, struct socket_roles *sockets)
{
    if (state == 't' || state == 'T')
        return (struct wait_reason){ACTIVITY_STOPPED};
    if (!call->in_syscall) /* a page is being read in */
        return (struct wait_reason){state == 'D' ? ACTIVITY_DISK : ACTIVITY_OTHER_WAIT};
    const char *name = abi_syscall_name(thread->abi, call->number);
    if (!name)
        return (struct wait_reason){ACTIVITY_OTHER_WAIT};
    if (strcmp(name, "restart_syscall") == 0)
        name = restarted_syscall(thread->tid);
    struct wait_reason reason = {
        .syscall = name,
        .survives_stop = state == 'S' && !may_come_out_short(name, call->args),
    };
    struct wait wait = {thread, call->args, memo, sockets, &reason};
    reason.activity = by_syscall(&wait, call->number, name, state);
    return reason;
}

bool wait_is_futex(const struct wait_reason *reason)
{
    return reason->syscall && is_among(reason->syscall, " futex futex_time64 ");
}
