/* Sockets in each state that -yy describes, all on the loopback interface. */
#include "calls.h"

#include <arpa/inet.h>
#include <linux/netlink.h>
#include <sys/socket.h>
#include <sys/un.h>

static void connect_pair(int family, int type, void *name, socklen_t size)
{
    long server = CALL(socket, family, type, 0);
    CALL(bind, server, name, size);
    CALL(listen, server, 1);
    CALL(getsockname, server, name, PUT(socklen_t, size));
    long client = CALL(socket, family, type, 0);
    CALL(connect, client, name, size);
    CALL(shutdown, client, -1);
    CALL(accept4, server, NULL, NULL, 0);
}

int main(void)
{
    begin_calls();
    CALL(socketpair, AF_UNIX, SOCK_DGRAM, 0, room(8));
    connect_pair(AF_UNIX, SOCK_STREAM, PUT(struct sockaddr_un, AF_UNIX, "a\"<b>"), 8);
    for (int type = SOCK_STREAM; type <= SOCK_DGRAM; type++)
        connect_pair(AF_INET, type, PUT(struct sockaddr_in, AF_INET, 0, {htonl(INADDR_LOOPBACK)}),
                     sizeof(struct sockaddr_in));
    long netlink = CALL(socket, AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);
    CALL(bind, netlink, PUT(struct sockaddr_nl, AF_NETLINK), sizeof(struct sockaddr_nl));
    CALL(shutdown, netlink, -1);
    return end_calls();
}
