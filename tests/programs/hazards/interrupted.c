/* Blocking calls fail with EINTR, or restart, exactly as the handler's flags say. */
#include "hazard.h"

#include <poll.h>

static int ends[2];
static int alarm_period;

HANDLER(do_nothing)
{
}

/* At a fixed rate, a slow machine would do nothing but take the signal. */
HANDLER(ring_again_later)
{
    alarm_period = alarm_period < 100000 ? 2 * alarm_period : alarm_period;
    set_alarm(alarm_period, 0);
}

HANDLER(feed_pipe)
{
    CHECK(write(ends[1], "x", 1) == 1);
}

static void fail_with_eintr(void)
{
    char byte;
    struct timespec left = {0};
    handle(SIGALRM, ring_again_later, 0);
    alarm_period = 300;
    set_alarm(alarm_period, 0);
    CHECK(read(ends[0], &byte, 1) == -1 && errno == EINTR);
    CHECK(nanosleep(&(struct timespec){100, 0}, &left) == -1 && errno == EINTR);
    CHECK(left.tv_sec > 50);
    handle(SIGALRM, do_nothing, 0);
    set_alarm(0, 0);
}

static void restart(void)
{
    char byte;
    handle(SIGALRM, feed_pipe, SA_RESTART);
    set_alarm(100, 0);
    CHECK(read(ends[0], &byte, 1) == 1 && byte == 'x');
}

static void unblock_only_while_waiting(void)
{
    sigset_t none, after;
    sigemptyset(&none);
    handle(SIGUSR1, do_nothing, SA_RESTART);
    mask_signal(SIG_BLOCK, SIGUSR1);
    raise(SIGUSR1);
    CHECK(ppoll(NULL, 0, NULL, &none) == -1 && errno == EINTR);
    CHECK(sigprocmask(SIG_SETMASK, &none, &after) == 0 && sigismember(&after, SIGUSR1));
}

static void run(void)
{
    CHECK(pipe(ends) == 0);
    for (int i = 0; i < HOT / 2; i++) {
        if (i % 10 == 0)
            fail_with_eintr();
        restart();
        unblock_only_while_waiting();
        tick_times(2);
    }
    close(ends[0]);
    close(ends[1]);
}
