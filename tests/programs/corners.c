/*
 * Calls whose text under strace depends on more than their arguments. The first argument names a
 * function below. Enough calls come first for any engine to have moved in.
 */
#include "decode/calls.h"

#include <linux/netlink.h>
#include <netinet/in.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>

enum {
    LONG_VALUE = 6000,
    SECURITY_LABEL = 3, /* SCM_SECURITY */
    X32 = 0x40000000
};

static void *letters(size_t size)
{
    return memset(room(size), 'a', size);
}

static void torn_memory(void)
{
    CALL(chdir, letters(5));
    CALL(write, -1, letters(5), 6);
    CALL(writev, -1, room(20), 2);
    CALL(execve, NULL, room(sizeof(long)), room(2));
    CALL(openat2, -1, NULL, room(30), 32);
    CALL(rt_sigaction, 0, room(40), NULL, 8);
    CALL(rt_sigaction, 0, memset(room(100), ~0, 100), NULL, 8);
}

static void bad_netlink(void)
{
    long fd = CALL(socket, AF_NETLINK, SOCK_RAW, NETLINK_SOCK_DIAG);
    CALL(bind, fd, PUT(struct sockaddr_nl, AF_NETLINK), sizeof(struct sockaddr_nl));
    for (uint32_t length = 0; length < 40; length += 13)
        CALL(sendto, fd, PUT(struct nlmsghdr[2], {length, NLMSG_NOOP}), 32, MSG_DONTWAIT);
    CALL(sendto, fd, room(3), 3, MSG_DONTWAIT);
    struct iovec *data = PUT(struct iovec, room(20), 20);
    CALL(sendmsg, -1, PUT(struct msghdr, PUT(struct sockaddr_nl, AF_NETLINK), 12, data, 1));
}

static void long_values(void)
{
    struct cmsghdr *control = letters(LONG_VALUE);
    *control = (struct cmsghdr){LONG_VALUE, SOL_SOCKET, SECURITY_LABEL};
    int pair[2];
    CALL(socketpair, AF_UNIX, SOCK_DGRAM, 0, pair);
    CALL(sendmsg, pair[0],
         PUT(struct msghdr, .msg_control = control, .msg_controllen = LONG_VALUE));
    CALL(setsockopt, -1, 999, 1, letters(LONG_VALUE), LONG_VALUE);
    CALL(write, pair[0], letters(20), 20);
    CALL(recvfrom, pair[1], room(20), 4, MSG_TRUNC);
}

static void *loopback(uint16_t port)
{
    return PUT(struct sockaddr_in, AF_INET, htons(port), {htonl(INADDR_LOOPBACK)});
}

/* This takes a network namespace of its own, for its fixed ports. */
static void changing_sockets(void)
{
    long fd = CALL(socket, AF_INET, SOCK_DGRAM);
    CALL(bind, fd, loopback(5000), sizeof(struct sockaddr_in));
    CALL(fsync, fd);
    CALL(connect, fd, loopback(5001), sizeof(struct sockaddr_in));
    CALL(fsync, fd);

    struct sockaddr_un *name = PUT(struct sockaddr_un, AF_UNIX, "\0name");
    long listener = CALL(socket, AF_UNIX, SOCK_STREAM), client = CALL(socket, AF_UNIX, SOCK_STREAM);
    CALL(bind, listener, name, 8);
    CALL(listen, listener, 1);
    CALL(connect, client, name, 8);
    CALL(fsync, client);
    CALL(accept4, listener);
    CALL(fsync, client);
    CALL(close, client);
}

/* For a tracer outside its network namespace. */
static void connection(void)
{
    long fd = CALL(socket, AF_INET, SOCK_DGRAM);
    CALL(connect, fd, loopback(5001), sizeof(struct sockaddr_in));
    CALL(fsync, fd);
    CALL(fsync, fd);
}

static void fault(void)
{
    /* The first call of each number stops under any engine. */
    CALL(getuid);
    CALL(getgid);
    CALL(getuid);
    __builtin_trap();
}

static void names(void)
{
    CALL(prctl, PR_SET_NAME, "two\nlines");
    CALL(getpid);
    CALL(prctl, PR_SET_NAME, "");
    CALL(getpid);
}

static void unnamed_calls(void)
{
    CALL_NUMBER(1001);
    CALL_NUMBER(1002);
    CALL_NUMBER(1000);
    CALL_NUMBER(-1);
}

static void naps(void)
{
    for (int i = 0; i < 40; i++)
        CALL(nanosleep, PUT(struct timespec, 0, 2000000));
}

static void ask_for_tracer(void)
{
    CALL(ptrace, 0);
    CALL(getuid);
}

#if defined __x86_64__
static void other_abi(void)
{
    CALL_NUMBER(X32 | 534, -1, PUT(int[2], 0, 5), 1, 0x100000002);
    CALL_NUMBER(X32 | 547, -1, PUT(int[2], 0, 5), 1, 0x100000002, 1);
    /* rt_sigreturn, for a tracer to fail: it takes the mask from a frame on the stack. */
    uint64_t *frame = room(288);
    frame[35] = 1 << (SIGINT - 1);
    long number = X32 | 513;
    __asm__ volatile("xchg %1, %%rsp; syscall; xchg %1, %%rsp"
                     : "+a"(number), "+b"(frame)
                     :
                     : "rcx", "r11", "memory");
}
#elif defined __i386__
static void other_abi(void)
{
    CALL(olduname, room(325));
    CALL(signal, 0, SIG_ERR);
    CALL(ptrace, 3, -1, 12);
    CALL(ipc, 3, -1, 0, 12, PUT(long[2], 5));
    CALL(ipc, 3, -1, 0, 12, BAD);
    CALL(writev, -1, room(8), 0x80000002);
    CALL_NUMBER(507, -1);
}
#else
#define other_abi abort
#endif

#define CORNER(name) \
    {                \
#name, name  \
    }

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } corners[] = {
        CORNER(torn_memory),   CORNER(bad_netlink), CORNER(long_values), CORNER(changing_sockets),
        CORNER(connection),    CORNER(fault),       CORNER(names),       CORNER(ask_for_tracer),
        CORNER(unnamed_calls), CORNER(other_abi),   CORNER(naps)};
    begin_calls();
    for (size_t i = 0; argc > 1 && i < sizeof corners / sizeof *corners; i++)
        if (strcmp(argv[1], corners[i].name) == 0)
            corners[i].run();
    return end_calls();
}
