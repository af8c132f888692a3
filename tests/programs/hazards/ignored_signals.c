/* The kernel drops an ignored signal, unless the process is traced: then it interrupts a wait. */
#include "hazard.h"

#include <sys/epoll.h>

static void run(void)
{
    int epoll = epoll_create1(0);
    struct epoll_event event;
    signal(SIGALRM, SIG_IGN);
    for (int i = 0; i < HOT; i++) {
        bool waits = i % 50 == 0;
        if (waits)
            set_alarm(1000, 0);
        CHECK(epoll_wait(epoll, &event, 1, waits ? 5 : 0) == 0);
        tick();
    }
    set_alarm(0, 0);
    close(epoll);
}
