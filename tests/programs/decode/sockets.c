/* Making and naming sockets. Nothing here leaves the loopback interface. */
#include "calls.h"

#include <arpa/inet.h>
#include <linux/if_alg.h>
#include <linux/if_packet.h>
#include <linux/if_xdp.h>
#include <linux/netlink.h>
#include <linux/vm_sockets.h>
#include <sys/socket.h>
#include <sys/un.h>

#define SHOW_ADDRESS(type, ...) CALL(bind, -1, PUT(type, __VA_ARGS__), sizeof(type))

static void creation(void)
{
    enum {
        INVALID = 0x100
    };
    static const int kinds[][3] = {
        {AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0},
        {AF_UNIX, 0, 1},
        {AF_INET, SOCK_DGRAM, IPPROTO_UDP},
        {AF_INET, 13, 250},
        {AF_INET6, SOCK_STREAM, IPPROTO_MPTCP},
        {AF_NETLINK, SOCK_RAW, NETLINK_ROUTE},
        {AF_NETLINK, SOCK_RAW, 30},
        {AF_PACKET, SOCK_RAW, 0x0300},
        {AF_PACKET, SOCK_RAW, 0x3412},
        {AF_CAN, SOCK_RAW, 1},
        {AF_BLUETOOTH, SOCK_SEQPACKET, 1},
        {99, SOCK_RDM, -1},
    };
    for (size_t i = 0; i < sizeof kinds / sizeof kinds[0]; i++)
        CALL(socket, DIRTY(kinds[i][0]), DIRTY(kinds[i][1] | INVALID), DIRTY(kinds[i][2]));
    CALL(socket, -1, 0, 0);
    CALL(socket, -1, 12, 0);
    CALL(socketpair, AF_UNIX, SOCK_DGRAM, 0, room(8));
    CALL(socketpair, AF_INET, -1, DIRTY(6), room(8));
    CALL(shutdown, 3, DIRTY(SHUT_RDWR));
    CALL(shutdown, -1, 7);
    CALL(listen, -1, DIRTY(-5));
}

static void local_addresses(void)
{
    struct sockaddr_un full = {AF_UNIX};
    memset(full.sun_path, 'x', sizeof full.sun_path);
    CALL(connect, -1, copy(&full, sizeof full), sizeof full);
    CALL(connect, -1, copy(&full, 5), 5);
    CALL(connect, -1, copy(&full, 2), DIRTY(2));
    CALL(connect, -1, copy(&full, 1), 1);
    CALL(connect, -1, copy(&full, 5), 6);
    CALL(connect, -1, memcpy(room(128), &full, sizeof full), 1000);
    CALL(connect, -1, room(128), -1);
    CALL(connect, -1, NULL, 0);
    CALL(connect, -1, BAD, 16);
    SHOW_ADDRESS(struct sockaddr_un, AF_UNIX, "a\"b");
    CALL(bind, -1, PUT(struct sockaddr_un, AF_UNIX, "\0ab\0c"), 8);
    CALL(bind, -1, PUT(struct sockaddr_un, AF_UNIX), 3);
}

static void network_addresses(void)
{
    SHOW_ADDRESS(struct sockaddr_in, AF_INET, htons(80), {htonl(INADDR_LOOPBACK)});
    CALL(bind, -1, PUT(struct sockaddr_in, AF_INET, htons(80)), 8);
    SHOW_ADDRESS(struct sockaddr_in6, AF_INET6, htons(443), htonl(7), IN6ADDR_LOOPBACK_INIT, 1);
    SHOW_ADDRESS(struct sockaddr_in6, AF_INET6, 0, 0, {{{0xfe, 0x80, [15] = 1}}}, 1);
    SHOW_ADDRESS(struct sockaddr_in6, AF_INET6, 0, 0, {{{0xff, 0x02, [15] = 1}}}, 99999);
    CALL(bind, -1, PUT(struct sockaddr_in6, AF_INET6), 24);
    CALL(bind, -1, PUT(struct sockaddr_in6, AF_INET6), 23);
    SHOW_ADDRESS(struct sockaddr_nl, AF_NETLINK);
    SHOW_ADDRESS(struct sockaddr_nl, AF_NETLINK, 0, -7, 0x11);
    SHOW_ADDRESS(struct sockaddr_ll, AF_PACKET, htons(3), 1, 772, PACKET_OUTGOING, 3, {0, 1, 0xfe});
    SHOW_ADDRESS(struct sockaddr_ll, AF_PACKET, htons(0x1234), 0, 999, 99, 0);
    SHOW_ADDRESS(struct sockaddr_ll, AF_PACKET, .sll_halen = 9);
    SHOW_ADDRESS(struct sockaddr, AF_UNSPEC);
    SHOW_ADDRESS(struct sockaddr, 99, "unknown");
#if __SIZEOF_LONG__ == 8 /* strace 6.1, which the 32-bit text comes from, differs on these */
    SHOW_ADDRESS(struct sockaddr_vm, AF_VSOCK, 0, 1024, VMADDR_CID_LOCAL, 1);
    SHOW_ADDRESS(struct sockaddr_vm, AF_VSOCK, 1, VMADDR_PORT_ANY, 77);
    SHOW_ADDRESS(struct sockaddr_alg, AF_ALG, "hash", 0x400, 2, "sha256");
    SHOW_ADDRESS(struct sockaddr_xdp, AF_XDP, XDP_COPY, 1, 2, 0);
    SHOW_ADDRESS(struct sockaddr_xdp, AF_XDP, XDP_SHARED_UMEM, 1, 2, 77);
#endif
}

static void connections(void)
{
    void *name = PUT(struct sockaddr_un, AF_UNIX, "server");
    long server = CALL(socket, AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
    CALL(bind, server, name, 9);
    CALL(listen, server, 8);
    long client = 0;
    for (int i = 0; i < 3; i++)
        CALL(connect, client = CALL(socket, AF_UNIX, SOCK_STREAM, 0), name, 9);
    CALL(accept4, server, room(110), PUT(int, 110), DIRTY(SOCK_CLOEXEC));
    CALL(accept4, server, NULL, NULL, 0);
    CALL(accept4, server, NULL, PUT(int, 16), SOCK_NONBLOCK);
    CALL(accept4, server, room(16), PUT(int, 16), 0);
    CALL(accept4, server, room(16), BAD, 1);
#ifdef SYS_accept
    CALL(accept, server, room(16), PUT(int, 16));
#endif
    CALL(getsockname, server, room(110), PUT(int, 110));
    CALL(getsockname, server, room(5), PUT(int, 5));
    CALL(getsockname, server, room(5), PUT(int, 0));
    CALL(getsockname, server, room(5), PUT(int, -1));
    CALL(getsockname, server, room(5), NULL);
    CALL(getpeername, client, room(9), PUT(int, 9));
    CALL(getpeername, server, room(9), PUT(int, 9));
}

#ifdef SYS_socketcall
static void subcalls(void)
{
    for (int call = 0; call <= 21; call++)
        CALL(socketcall, call, PUT(long[6], -1, 0, 2, 3, 0, 5));
    CALL(socketcall, 9, PUT(long[4], 3, (long)text("abc"), 3, MSG_NOSIGNAL));
    CALL(socketcall, 1, PUT(long[2], AF_UNIX));
    CALL(socketcall, 1, NULL);
}
#endif

int main(void)
{
    begin_calls();
    creation();
    local_addresses();
    network_addresses();
    connections();
#ifdef SYS_socketcall
    subcalls();
#endif
    return end_calls();
}
