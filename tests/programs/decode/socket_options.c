#include "calls.h"

#include <arpa/inet.h>
#include <linux/filter.h>
#include <linux/if_packet.h>
#include <linux/netlink.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#define SET(level, name, type, ...) \
    CALL(setsockopt, -1, level, name, PUT(type, __VA_ARGS__), sizeof(type))
#define GET(fd, level, name, size) CALL(getsockopt, fd, level, name, room(size), PUT(int, size))

static void setting(void)
{
    CALL(setsockopt, -1, DIRTY(SOL_SOCKET), DIRTY(SO_REUSEADDR), PUT(int, 1), DIRTY(4));
    CALL(setsockopt, -1, SOL_SOCKET, SO_REUSEADDR, BAD, 4);
    CALL(setsockopt, -1, SOL_SOCKET, SO_REUSEADDR, room(4), -1);
    CALL(setsockopt, -1, SOL_TCP, TCP_CONGESTION, room(64), -1);
    CALL(setsockopt, -1, SOL_SOCKET, SO_BINDTODEVICE, NULL, 0);
    SET(SOL_SOCKET, SO_SNDBUF, short, 1);
    SET(SOL_SOCKET, SO_SNDBUF, int[2], -1);
    SET(SOL_SOCKET, SO_LINGER, struct linger, 1, 30);
    SET(SOL_SOCKET, SO_LINGER, int, 1);
    SET(SOL_SOCKET, 20, long[2], 1, 2);
    SET(SOL_SOCKET, 74, int, 1);
    SET(SOL_SOCKET, 999, char[40], "long");
    SET(SOL_TCP, TCP_NODELAY, int, 1);
    SET(SOL_TCP, TCP_CONGESTION, char[5], "cubic");
    SET(SOL_IP, IP_TOS, char, 16);
    SET(SOL_IP, IP_ADD_MEMBERSHIP, struct ip_mreq, {htonl(0xe0000001)}, {htonl(INADDR_LOOPBACK)});
    SET(SOL_IP, MCAST_JOIN_GROUP, struct group_req, 1, {AF_INET});
    SET(SOL_IPV6, IPV6_V6ONLY, int, 0);
    SET(SOL_IPV6, IPV6_ADD_MEMBERSHIP, struct ipv6_mreq, IN6ADDR_LOOPBACK_INIT, 1);
    SET(SOL_RAW, 1, int, 0x101);
    SET(SOL_RAW, 1, int, ~0x101);
    SET(SOL_PACKET, PACKET_RX_RING, struct tpacket_req, 1, 2, 3, 4);
    SET(SOL_PACKET, PACKET_ADD_MEMBERSHIP, struct packet_mreq, 1, PACKET_MR_PROMISC, 2, {1, 0xab});
    SET(SOL_NETLINK, NETLINK_EXT_ACK, int[2], 1);
    SET(999, 5, int, 1);
    SET(-1, -1, int, 1);
#if __SIZEOF_LONG__ == 8 /* strace 6.1, which the 32-bit text comes from, lacks these */
    SET(SOL_IP, 51, int, 2000 << 16 | 1000);
    SET(SOL_IP, 51, int, 1000);
    SET(SOL_IP, 51, int, 0);
#endif
}

static void getting(void)
{
    CALL(socketpair, AF_UNIX, SOCK_STREAM, 0, room(8));
    GET(3, SOL_SOCKET, SO_TYPE, 4);
    GET(3, SOL_SOCKET, SO_KEEPALIVE, 8);
    GET(3, SOL_SOCKET, SO_KEEPALIVE, 2);
    GET(3, SOL_SOCKET, SO_KEEPALIVE, 0);
    GET(3, SOL_SOCKET, SO_LINGER, 8);
    GET(3, SOL_SOCKET, SO_LINGER, 6);
    GET(3, SOL_SOCKET, SO_LINGER, 0);
    GET(3, SOL_SOCKET, SO_PEERCRED, 12);
    GET(3, SOL_SOCKET, SO_PEERCRED, 4);
    GET(3, SOL_SOCKET, 20, 2 * sizeof(long));
    GET(3, SOL_SOCKET, SO_ERROR, 4);
    GET(-1, SOL_SOCKET, SO_ERROR, 4);
    CALL(getsockopt, 3, SOL_SOCKET, SO_TYPE, room(4), NULL);
    CALL(getsockopt, 3, SOL_SOCKET, SO_TYPE, room(4), BAD);
    CALL(getsockopt, 3, SOL_SOCKET, SO_TYPE, NULL, PUT(int, 0));
    CALL(sendto, 3, text("unread"), 6);
    CALL(close, 4);
    GET(3, SOL_SOCKET, SO_ERROR, 4);

    long netlink = CALL(socket, AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);
    CALL(setsockopt, netlink, SOL_NETLINK, NETLINK_ADD_MEMBERSHIP, PUT(int, 2), 4);
    GET(netlink, SOL_NETLINK, NETLINK_LIST_MEMBERSHIPS, 4);
    GET(netlink, SOL_NETLINK, NETLINK_PKTINFO, 4);
}

static void filters(void)
{
    struct sock_filter *accept_all = PUT(struct sock_filter, BPF_RET | BPF_K, 0, 0, 0xffff);
    CALL(setsockopt, 3, SOL_SOCKET, SO_ATTACH_FILTER, PUT(struct sock_fprog, 1, accept_all),
         sizeof(struct sock_fprog));
    CALL(setsockopt, 3, SOL_SOCKET, SO_ATTACH_FILTER, room(16), 4);
    CALL(getsockopt, 3, SOL_SOCKET, SO_GET_FILTER, room(8), PUT(int, 1));
    CALL(getsockopt, 3, SOL_SOCKET, SO_GET_FILTER, NULL, PUT(int, 0));
}

int main(void)
{
    begin_calls();
    setting();
    getting();
    filters();
    return end_calls();
}
