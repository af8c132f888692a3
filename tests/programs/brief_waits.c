/* Keeps beginning waits that a stop would fail with EINTR, until its input ends. */
#include "checkpoint.h"

#include <signal.h>
#include <sys/epoll.h>

static void do_nothing(int number __attribute__((unused)))
{
}

int main(void)
{
    signal(SIGUSR1, do_nothing);
    int poller = epoll_create1(0);
    struct epoll_event event = {EPOLLIN};
    CHECK(epoll_ctl(poller, EPOLL_CTL_ADD, STDIN_FILENO, &event) == 0);
    checkpoint("ready");
    for (int ready = 0; !ready;)
        CHECK((ready = epoll_wait(poller, &event, 1, 1)) >= 0);
    return 0;
}
