/* Repeats the calls that a server makes most, and prints how often the thread was stopped. */
#include "checkpoint.h"

#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>

enum {
    ROUNDS = 1000
};

static long switches(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nvcsw;
}

static void run_rounds(const int *pair)
{
    for (int i = 0; i < ROUNDS; i++) {
        char data[64] = "hello";
        char control[64];
        struct sockaddr_un peer;
        socklen_t size = sizeof peer;
        struct iovec buffer = {data, sizeof data};
        send(pair[0], data, sizeof data, 0);
        recvfrom(pair[1], data, sizeof data, 0, (struct sockaddr *)&peer, &size);
        sendmsg(pair[0], &(struct msghdr){.msg_iov = &buffer, .msg_iovlen = 1}, 0);
        struct msghdr message = {&peer, sizeof peer, &buffer, 1, control, sizeof control};
        CHECK(recvmsg(pair[1], &message, 0) == sizeof data);
        accept4(pair[0], (struct sockaddr *)&peer, &size, 0);
        setsockopt(pair[0], SOL_SOCKET, SO_KEEPALIVE, &i, sizeof i);
        sched_yield();
    }
}

int main(void)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_DGRAM, 0, pair))
        return 1;
    run_rounds(pair);
    long before = switches();
    run_rounds(pair);
    printf("%ld\n", switches() - before);
    return 0;
}
