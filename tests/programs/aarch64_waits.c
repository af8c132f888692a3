/* Makes one kind of wait hot, and then waits for long enough to be interrupted. */
#include "checkpoint.h"

#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>

static void do_nothing(int number)
{
    (void)number;
}

static int wait_for(const char *kind, int milliseconds)
{
    static int poller;
    if (strcmp(kind, "sleep") == 0)
        return nanosleep(&(struct timespec){milliseconds / 1000, 0}, NULL);
    poller = poller ? poller : epoll_create1(0);
    return epoll_wait(poller, &(struct epoll_event){0}, 1, milliseconds);
}

static long milliseconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    signal(SIGUSR1, do_nothing);
    checkpoint("ready");
    for (int i = 0; i < 100; i++)
        CHECK(wait_for(argv[1], 0) == 0);
    puts("waiting");
    fflush(stdout);
    long began = milliseconds_now();
    int result = wait_for(argv[1], atoi(argv[2]));
    printf("%s after %ld\n", result == 0 ? "timeout" : strerror(errno), milliseconds_now() - began);
    return 0;
}
