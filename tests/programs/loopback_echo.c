/* A client and a server in one thread, over TCP and UDP on the loopback interface. */
#include "checkpoint.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

static int bound_socket(int type, struct sockaddr_in *address)
{
    int fd = socket(AF_INET, type | SOCK_CLOEXEC, 0);
    socklen_t size = sizeof *address;
    *address = (struct sockaddr_in){AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    CHECK(!bind(fd, (struct sockaddr *)address, size));
    CHECK(!getsockname(fd, (struct sockaddr *)address, &size));
    return fd;
}

static void exchange(int client, int server)
{
    char buffer[16];
    struct sockaddr_in peer;
    struct iovec data = {buffer, sizeof buffer};
    for (int i = 0; i < 60; i++) {
        struct msghdr message = {&peer, sizeof peer, &data, 1};
        CHECK(send(client, "ping", 4, MSG_NOSIGNAL) == 4);
        CHECK(poll(&(struct pollfd){server, POLLIN}, 1, -1) == 1);
        CHECK(recvmsg(server, &message, 0) == 4);
        CHECK(sendto(server, "pong", 4, 0, message.msg_namelen ? (struct sockaddr *)&peer : NULL,
                     message.msg_namelen) == 4);
        CHECK(recv(client, buffer, sizeof buffer, 0) == 4);
    }
}

int main(void)
{
    struct sockaddr_in address;
    int listener = bound_socket(SOCK_STREAM, &address);
    int client = socket(AF_INET, SOCK_STREAM, IPPROTO_TCP);
    CHECK(!listen(listener, 1));
    CHECK(!setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)));
    CHECK(!connect(client, (struct sockaddr *)&address, sizeof address));
    exchange(client, accept4(listener, NULL, NULL, SOCK_CLOEXEC));
    CHECK(!shutdown(client, SHUT_RDWR));

    int server = bound_socket(SOCK_DGRAM, &address);
    client = socket(AF_INET, SOCK_DGRAM, 0);
    CHECK(!connect(client, (struct sockaddr *)&address, sizeof address));
    exchange(client, server);
    return 0;
}
