/* Netlink messages. None is marked as a request that could change anything. */
#include "calls.h"

#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <sys/socket.h>

struct with_int {
    struct nlmsghdr header;
    int payload;
};

#define SEND(fd, type, ...) CALL(sendto, fd, PUT(type, __VA_ARGS__), sizeof(type), 0, NULL, 0)

static void headers(long route)
{
    SEND(route, struct nlmsghdr, 16, NLMSG_NOOP, NLM_F_REQUEST | 0x8100, 1, -2);
    SEND(route, struct nlmsghdr, 16, RTM_GETLINK, NLM_F_DUMP);
    SEND(route, struct nlmsghdr, 16, RTM_NEWROUTE, NLM_F_CREATE | NLM_F_EXCL);
    SEND(route, struct nlmsghdr, 16, RTM_DELADDR, NLM_F_NONREC);
    SEND(route, struct nlmsghdr, 16, RTM_SETLINK, 0x100);
    SEND(route, struct nlmsghdr, 16, 999, 0x100);
    SEND(route, struct nlmsghdr[2], {16, NLMSG_NOOP}, {16, NLMSG_OVERRUN});
    SEND(route, struct nlmsghdr[2], {16, NLMSG_NOOP}, {3, NLMSG_NOOP});
    SEND(route, struct nlmsghdr[2], {16, NLMSG_NOOP}, {99, NLMSG_NOOP});
    SEND(route, struct with_int, {20, NLMSG_NOOP}, 0x61);
    SEND(route, struct with_int, {16, NLMSG_NOOP}, 0x61);
    SEND(route, struct with_int, {20, NLMSG_DONE, NLM_F_MULTI}, -1);
    SEND(route, struct with_int, {20, NLMSG_ERROR, NLM_F_CAPPED}, -1);
    SEND(route, struct with_int, {20, RTM_GETLINK}, AF_INET);
    SEND(route, struct with_int, {17, RTM_GETADDR}, AF_UNSPEC);
    SEND(route, struct with_int, {20, 999}, 1);
}

static void acknowledgement(long route)
{
    struct explained {
        struct nlmsghdr header;
        struct nlmsgerr reply;
        struct nlattr attribute;
        char text[4];
    };
    SEND(route, struct explained, {44, NLMSG_ERROR, NLM_F_CAPPED | NLM_F_ACK_TLVS},
         {-22, {99, RTM_NEWLINK}}, {8, NLMSGERR_ATTR_MSG}, "why");
    void *request = PUT(struct nlmsghdr, 16, NLMSG_NOOP, NLM_F_REQUEST | NLM_F_ACK, 7);
    CALL(sendmsg, route,
         PUT(struct msghdr, .msg_iov = PUT(struct iovec, request, 16), .msg_iovlen = 1), 0);
    CALL(recvfrom, route, room(64), 64, MSG_PEEK, NULL, NULL);
    CALL(recvmsg, route, PUT(struct msghdr, room(12), 12, PUT(struct iovec, room(64), 64), 1), 0);
}

#define SEND_ROUTING(fd, type, body, attribute, value, ...)                                     \
    do {                                                                                        \
        struct message {                                                                        \
            struct nlmsghdr header;                                                             \
            struct body fixed;                                                                  \
            struct nlattr first;                                                                \
            int data;                                                                           \
        };                                                                                      \
        SEND(fd, struct message, {sizeof(struct message), type}, {__VA_ARGS__}, {8, attribute}, \
             value);                                                                            \
    } while (0)

static void routing(long route)
{
    SEND_ROUTING(route, RTM_GETLINK, ifinfomsg, IFLA_EXT_MASK, 9, AF_UNSPEC, 0, 772, 1, 0x49, 1);
    SEND_ROUTING(route, RTM_NEWLINK, ifinfomsg, IFLA_IFNAME, 0x6f6c, AF_UNSPEC);
    SEND_ROUTING(route, RTM_NEWLINK, ifinfomsg, IFLA_ADDRESS, 0xab0002, AF_UNSPEC, 0, 1);
    SEND_ROUTING(route, RTM_NEWLINK, ifinfomsg, 999 | NLA_F_NESTED, 1, AF_UNSPEC);
    SEND_ROUTING(route, RTM_NEWADDR, ifaddrmsg, IFA_LOCAL, 0x100007f, AF_INET, 8, 0x80, 254, 1);
    SEND_ROUTING(route, RTM_NEWADDR, ifaddrmsg, IFA_ADDRESS, 1, AF_INET6, 8, 0, 77, 0);
    SEND_ROUTING(route, RTM_NEWADDR, ifaddrmsg, IFA_FLAGS, 0x280, AF_INET6);
    SEND_ROUTING(route, RTM_NEWADDR, ifaddrmsg, IFA_CACHEINFO, 1, AF_INET6);
    SEND_ROUTING(route, RTM_GETROUTE, rtmsg, RTA_OIF, 1, AF_INET, 32, 0, 0x10, 254, 2, 0, 1,
                 0x1000);
    SEND_ROUTING(route, RTM_GETROUTE, rtmsg, RTA_TABLE, 255, AF_INET, 0, 0, 0, 9, 99, 9, 99);
}

int main(void)
{
    begin_calls();
    long route = CALL(socket, AF_NETLINK, SOCK_RAW | SOCK_NONBLOCK, NETLINK_ROUTE);
    CALL(bind, route, PUT(struct sockaddr_nl, AF_NETLINK), 12);
    headers(route);
    acknowledgement(route);
    routing(route);
    long other = CALL(socket, AF_NETLINK, SOCK_RAW, NETLINK_USERSOCK);
    CALL(bind, other, PUT(struct sockaddr_nl, AF_NETLINK), 12);
    SEND(other, struct with_int, {20, 20, 0x100}, 1);
    return end_calls();
}
