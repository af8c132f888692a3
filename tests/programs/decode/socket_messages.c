#include "calls.h"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>

enum {
    SENDER = 3,
    RECEIVER = 4
};

static const char forty[] = "0123456789abcdefghijklmnopqrstuvwxyzABCD";

static void plain_buffers(void)
{
    void *name = PUT(struct sockaddr_in, AF_INET, htons(9), {htonl(INADDR_LOOPBACK)});
    CALL(sendto, -1, text("abc"), 3, DIRTY(MSG_NOSIGNAL | MSG_MORE), name, DIRTY(16));
    CALL(sendto, -1, BAD, 3, -1, BAD, 16);
    for (int i = 0; i < 4; i++)
        CALL(sendto, SENDER, copy(forty, 40), 40, 0, NULL, 0);
    CALL(recvfrom, RECEIVER, room(64), 64, 0, NULL, NULL);
    CALL(recvfrom, RECEIVER, room(4), 4, MSG_TRUNC, room(110), PUT(int, 110));
    CALL(recvfrom, RECEIVER, room(4), 4, 0, room(4), PUT(int, 4));
    CALL(recvfrom, RECEIVER, NULL, 0, MSG_TRUNC, NULL, PUT(int, 4));
    CALL(recvfrom, RECEIVER, room(4), 4, 0, room(16), PUT(int, 16));
    CALL(recvfrom, RECEIVER, room(4), 4, 0, room(16), BAD);
    /* It starts with its own length, as a netlink message does. */
    CALL(sendto, SENDER, PUT(int[4], 16, 3), 16, 0, NULL, 0);
    CALL(recvfrom, RECEIVER, room(16), 16, 0, NULL, NULL);
}

static struct iovec *two_buffers(void)
{
    return PUT(struct iovec[2], {text("abc"), 3}, {copy(forty, 40), 40});
}

static void headers(void)
{
    CALL(sendmsg, SENDER, PUT(struct msghdr, .msg_iov = two_buffers(), .msg_iovlen = 2), 0);
    CALL(recvmsg, RECEIVER, PUT(struct msghdr, room(110), 110, two_buffers(), 2), MSG_PEEK);
    CALL(recvmsg, RECEIVER, PUT(struct msghdr, room(4), 4, two_buffers(), 1), MSG_PEEK);
    CALL(recvmsg, RECEIVER, PUT(struct msghdr, NULL, 7, NULL, 0, room(32), 32), MSG_TRUNC);
    CALL(recvmsg, RECEIVER, PUT(struct msghdr, room(16), 16), 0);
    CALL(recvmsg, RECEIVER, NULL, 0);
    CALL(recvmsg, RECEIVER, BAD, 0);
    CALL(sendmsg, -1, PUT(struct msghdr, BAD, 16, BAD, 2, BAD, 32, MSG_OOB), MSG_DONTWAIT);
    CALL(sendmsg, -1, PUT(struct msghdr, PUT(struct sockaddr_un, AF_UNIX, "to"), 5), 0);
    CALL(sendmsg, -1, PUT(struct msghdr, room(4), -1, two_buffers(), 3, room(4), 4), 0);
    CALL(sendmsg, -1, BAD, 0);
}

static void *control(int level, int type, const void *data, size_t size, size_t total)
{
    struct cmsghdr header = {CMSG_LEN(size), level, type};
    char *bytes = memcpy(room(total), &header, sizeof header);
    memcpy(bytes + sizeof header, data, total < header.cmsg_len ? total - sizeof header : size);
    return PUT(struct msghdr, .msg_control = bytes, .msg_controllen = total);
}

static void show_control(int level, int type, const void *data, size_t size)
{
    CALL(sendmsg, -1, control(level, type, data, size, CMSG_SPACE(size)), 0);
}

static void control_messages(void)
{
    static const int numbers[40] = {1, 2, 3, 4, 5, 6, 7, 8};
    static const long times[6] = {1, 2, 3, 4, 5, 6};
    static const int64_t wide_times[6] = {1, 2, 3, 4, 5, 6};
    show_control(SOL_SOCKET, SCM_RIGHTS, numbers, 0);
    show_control(SOL_SOCKET, SCM_RIGHTS, numbers, 3);
    show_control(SOL_SOCKET, SCM_RIGHTS, numbers, sizeof numbers);
    show_control(SOL_SOCKET, SCM_CREDENTIALS, numbers, 12);
    show_control(SOL_SOCKET, SCM_CREDENTIALS, numbers, 8);
    show_control(SOL_SOCKET, 3, forty, 40);
    show_control(SOL_SOCKET, 29, times, 2 * sizeof(long));
    show_control(SOL_SOCKET, 35, times, 2 * sizeof(long));
    show_control(SOL_SOCKET, 37, times, sizeof times);
    for (int type = 63; type <= 65; type++)
        show_control(SOL_SOCKET, type, wide_times, type < 65 ? 16 : 48);
    show_control(SOL_SOCKET, 200, numbers, 4);
    show_control(SOL_IP, IP_PKTINFO, numbers, 12);
    show_control(SOL_IP, IP_TTL, numbers, 4);
    show_control(SOL_IP, IP_TOS, numbers, 1);
    show_control(SOL_IP, IP_RETOPTS, numbers, 5);
    show_control(SOL_IP, IP_RECVERR, numbers, 32);
    show_control(SOL_IP, IP_ORIGDSTADDR, &(struct sockaddr_in){AF_INET}, 16);
    show_control(SOL_IP, IP_CHECKSUM, numbers, 4);
    show_control(SOL_IP, 200, numbers, 4);
    show_control(SOL_IPV6, IPV6_PKTINFO, numbers, 20);
    show_control(17, 103, numbers, 2);
    show_control(999, 1, numbers, 40);
    CALL(sendmsg, -1, control(SOL_SOCKET, SCM_RIGHTS, numbers, 40, CMSG_LEN(8)), 0);
    CALL(sendmsg, -1, control(SOL_SOCKET, SCM_RIGHTS, numbers, 4, CMSG_SPACE(4) + 4), 0);
    CALL(sendmsg, -1, control(SOL_SOCKET, SCM_RIGHTS, numbers, 4, CMSG_SPACE(4) + 40), 0);

    CALL(setsockopt, RECEIVER, SOL_SOCKET, SO_PASSCRED, PUT(int, 1), 4);
    CALL(sendmsg, SENDER, control(SOL_SOCKET, SCM_RIGHTS, numbers, 8, CMSG_SPACE(8)), 0);
    CALL(recvmsg, RECEIVER, PUT(struct msghdr, .msg_control = room(99), .msg_controllen = 99),
         MSG_CMSG_CLOEXEC);
    CALL(setsockopt, RECEIVER, SOL_SOCKET, SO_PASSCRED, PUT(int, 0), 4);
}

static struct mmsghdr *two_messages(void *name, socklen_t name_size)
{
    return PUT(struct mmsghdr[2], {{name, name_size, two_buffers(), 1}},
               {{NULL, 0, two_buffers(), 2}});
}

static void batches(void)
{
    CALL(sendmmsg, SENDER, two_messages(NULL, 0), DIRTY(2), MSG_NOSIGNAL);
    CALL(recvmmsg, RECEIVER, two_messages(room(110), 110), DIRTY(2), 0, NULL);
    CALL(sendmmsg, SENDER, two_messages(NULL, 0), 3, 0);
    CALL(recvmmsg, RECEIVER, two_messages(NULL, 0), 1, MSG_WAITFORONE, PUT(struct timespec, 0, 0));
    CALL(recvmmsg, RECEIVER, two_messages(NULL, 0), 0, 0, NULL);
    CALL(recvmmsg, -1, two_messages(NULL, 0), 2, 0, PUT(struct timespec, 1, 2));
    CALL(recvmmsg, -1, NULL, 2, 0, BAD);
    CALL(sendmmsg, -1, two_messages(NULL, 0), 2, 0);
    CALL(sendmmsg, -1, BAD, 2, 0);
    CALL(sendmmsg, -1, BAD, 0, 0);
#ifdef SYS_recvmmsg_time64
    CALL(recvmmsg_time64, -1, NULL, 2, 0, PUT(int64_t[2], 1, 2));
#endif
}

int main(void)
{
    begin_calls();
    CALL(socketpair, AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0, room(8));
    CALL(bind, SENDER, PUT(struct sockaddr_un, AF_UNIX, "sender"), 9);
    plain_buffers();
    headers();
    control_messages();
    batches();
    return end_calls();
}
