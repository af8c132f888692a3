/* Usage: timed_wait CALL MILLISECONDS. Waits once for nothing, and says how the wait ended. */
#include "checkpoint.h"

#include <linux/futex.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>

static long now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static long wait_in(const char *call, int ms)
{
    struct timespec span = {ms / 1000, ms % 1000 * 1000000L};
    struct timeval coarse_span = {ms / 1000, ms % 1000 * 1000L};
    struct epoll_event event;
    sigset_t none;
    sigemptyset(&none);
    int word = 0, pair[2];

    if (strcmp(call, "epoll_wait") == 0)
        return epoll_wait(epoll_create1(0), &event, 1, ms);
    if (strcmp(call, "epoll_pwait") == 0)
        return epoll_pwait(epoll_create1(0), &event, 1, ms, &none);
    if (strcmp(call, "rt_sigtimedwait") == 0)
        return sigtimedwait(&none, NULL, &span);
    if (strcmp(call, "clock_nanosleep") == 0)
        return nanosleep(&span, NULL);
    if (strcmp(call, "poll") == 0)
        return poll(NULL, 0, ms);
    if (strcmp(call, "pselect6") == 0)
        return pselect(0, NULL, NULL, NULL, &span, &none);
    if (strcmp(call, "futex") == 0)
        return syscall(SYS_futex, &word, FUTEX_WAIT, 0, &span);
    CHECK(strcmp(call, "recvfrom") == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    CHECK(setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &coarse_span, sizeof coarse_span) == 0);
    return recv(pair[0], &word, 1, 0);
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    int ms = atoi(argv[2]);
    checkpoint("ready");
    long start = now_ms();
    long result = wait_in(argv[1], ms);
    printf("%s %ld\n", result < 0 ? strerrorname_np(errno) : "0", now_ms() - start);
    return 0;
}
