#include "sources/facts/descriptor_calls.h"

#include "decode/operands.h"
#include "sources/facts/message_headers.h"

#include <limits.h>
#include <string.h>
#include <sys/socket.h>

static const struct descriptor_call calls[] = {
    {"vmsplice", DESCRIPTOR_VMSPLICE},
    {"sendto", DESCRIPTOR_SEND_TO},
    {"recv", DESCRIPTOR_RECEIVE},
    {"recvfrom", DESCRIPTOR_RECEIVE_FROM, 5},
    {"sendmsg", DESCRIPTOR_MESSAGE},
    {"recvmsg", DESCRIPTOR_MESSAGE},
    {"sendmmsg", DESCRIPTOR_MESSAGES},
    {"recvmmsg", DESCRIPTOR_MESSAGES},
    {"recvmmsg_time64", DESCRIPTOR_MESSAGES},
    {"io_uring_enter", DESCRIPTOR_SUBMIT},
    {"io_submit", DESCRIPTOR_SUBMIT},
    {"mmap", DESCRIPTOR_MAP},
    {"mmap2", DESCRIPTOR_MAP},
    {"open", DESCRIPTOR_OPEN, 0},
    {"creat", DESCRIPTOR_OPEN, 0},
    {"openat", DESCRIPTOR_OPEN, 1},
    {"openat2", DESCRIPTOR_OPEN, 1},
    {"chdir", DESCRIPTOR_CHDIR, 0},
    {"fchdir", DESCRIPTOR_FCHDIR},
    {"close", DESCRIPTOR_CLOSE},
    {"close_range", DESCRIPTOR_CLOSE_RANGE},
    {"dup", DESCRIPTOR_DUP},
    {"dup2", DESCRIPTOR_DUP},
    {"dup3", DESCRIPTOR_DUP},
    {"fcntl", DESCRIPTOR_FCNTL},
    {"fcntl64", DESCRIPTOR_FCNTL},
    {"eventfd", DESCRIPTOR_ANONYMOUS, .made = "anon_inode:[eventfd]"},
    {"eventfd2", DESCRIPTOR_ANONYMOUS, .made = "anon_inode:[eventfd]"},
    {"signalfd", DESCRIPTOR_ANONYMOUS, .made = "anon_inode:[signalfd]"},
    {"signalfd4", DESCRIPTOR_ANONYMOUS, .made = "anon_inode:[signalfd]"},
    {"timerfd_create", DESCRIPTOR_ANONYMOUS, .made = "anon_inode:[timerfd]"},
    {"inotify_init", DESCRIPTOR_ANONYMOUS, .made = "anon_inode:inotify"},
    {"inotify_init1", DESCRIPTOR_ANONYMOUS, .made = "anon_inode:inotify"},
    {"fanotify_init", DESCRIPTOR_ANONYMOUS, .made = "anon_inode:[fanotify]"},
    {"userfaultfd", DESCRIPTOR_ANONYMOUS, .made = "anon_inode:[userfaultfd]"},
    {"perf_event_open", DESCRIPTOR_ANONYMOUS, .made = "anon_inode:[perf_event]"},
    {"io_uring_setup", DESCRIPTOR_ANONYMOUS, .made = "anon_inode:[io_uring]"},
    {"socket", DESCRIPTOR_SOCKET},
    {"bind", DESCRIPTOR_BIND},
    {"connect", DESCRIPTOR_CONNECT},
    {"accept", DESCRIPTOR_ACCEPT, 2},
    {"accept4", DESCRIPTOR_ACCEPT, 2},
    {"listen", DESCRIPTOR_LISTEN},
    {"pipe", DESCRIPTOR_PAIR, 0},
    {"pipe2", DESCRIPTOR_PAIR, 0},
    {"socketpair", DESCRIPTOR_PAIR, 3},
    {"memfd_create", DESCRIPTOR_ADOPT},
    {"mq_open", DESCRIPTOR_ADOPT},
    {"open_by_handle_at", DESCRIPTOR_ADOPT},
    {"pidfd_getfd", DESCRIPTOR_ADOPT},
    {"clone", DESCRIPTOR_CLONE},
    {"clone3", DESCRIPTOR_CLONE3},
    {"unshare", DESCRIPTOR_UNSHARE},
    {"setns", DESCRIPTOR_MOVE_HOUSE},
    {"chroot", DESCRIPTOR_MOVE_HOUSE},
    {"pivot_root", DESCRIPTOR_MOVE_HOUSE},
    /* The names that it opened last can be followed only while it has a root. */
    {"exit_group", DESCRIPTOR_EXIT},
};

const struct descriptor_call *descriptor_call_find(const struct abi *abi, uint64_t number)
{
    static const struct descriptor_call other = {0}, move = {.role = DESCRIPTOR_MOVE};
    const char *name = abi_syscall_name(abi, number);
    for (size_t i = 0; name && i < COUNT_OF(calls); i++)
        if (strcmp(calls[i].name, name) == 0)
            return &calls[i];
    return syscall_moves_data(abi, number) ? &move : &other;
}

static struct capture_operand argument(unsigned index, uint8_t load)
{
    return (struct capture_operand){CAPTURE_ARG0 + index, load};
}

static struct capture_operand constant(uint16_t value)
{
    return (struct capture_operand){CAPTURE_ZERO, 0, value};
}

static void capture(struct callee *callee, enum capture_time time, struct capture_operand address,
                    struct capture_operand size)
{
    callee_capture_step(callee, (struct capture_step){CAPTURE_BYTES, time, 1, address, size,
                                                      sizeof(struct sockaddr_storage)});
}

/* The address's argument comes just before that of its size. */
static void capture_returned_address(struct callee *callee, unsigned size_at)
{
    capture(callee, CAPTURE_AT_ENTRY, argument(size_at, 0), constant(sizeof(socklen_t)));
    capture(callee, CAPTURE_AT_SUCCESS, argument(size_at, 0), constant(sizeof(socklen_t)));
    capture(callee, CAPTURE_AT_SUCCESS, argument(size_at - 1, 0),
            argument(size_at, sizeof(socklen_t)));
}

void descriptor_call_prepare(struct callee *callee)
{
    const struct descriptor_call *row = descriptor_call_find(callee->abi, callee->number);
    switch (row->role) {
    case DESCRIPTOR_SEND_TO:
        capture(callee, CAPTURE_AT_EXIT, argument(4, 0), argument(5, 0));
        break;
    case DESCRIPTOR_BIND:
    case DESCRIPTOR_CONNECT:
        capture(callee, CAPTURE_AT_EXIT, argument(1, 0), argument(2, 0));
        break;
    case DESCRIPTOR_RECEIVE_FROM:
        capture_returned_address(callee, row->argument);
        break;
    case DESCRIPTOR_ACCEPT:
        capture_returned_address(callee, row->argument);
        /* If the program does not ask who called, only /proc can tell. */
        callee_stop_if(callee, (struct capture_match){UINT32_MAX, 0, 1});
        break;
    case DESCRIPTOR_MESSAGE:
    case DESCRIPTOR_MESSAGES:
        message_headers_prepare(callee, row->role == DESCRIPTOR_MESSAGES);
        break;
    case DESCRIPTOR_OPEN:
    case DESCRIPTOR_CHDIR:
        callee_capture_step(callee, (struct capture_step){CAPTURE_STRING, CAPTURE_AT_SUCCESS, 1,
                                                          argument(row->argument, 0),
                                                          constant(PATH_MAX), PATH_MAX});
        break;
    default:
        if (row->role >= DESCRIPTOR_FIRST_STOP)
            callee->plan_count = 0;
    }
}

uint32_t descriptor_call_offered(const struct descriptor_call *row, const struct event *entry)
{
    uint32_t size = 0;
    target_addr address = entry->call->words.integers[row->argument];
    bool returns_address = row->role == DESCRIPTOR_ACCEPT || row->role == DESCRIPTOR_RECEIVE_FROM;
    return returns_address && address && memory_read(entry->memory, address, &size, sizeof size)
               ? size
               : 0;
}
