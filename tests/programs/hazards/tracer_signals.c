/* SIGTRAP and SIGSYS, which tracers use, are "blocked", "ignored" or "handled" by the program. */
#include "hazard.h"

#include <sched.h>
#include <sys/prctl.h>

static const int numbers[] = {SIGTRAP, SIGSYS};
static volatile int handled;

HANDLER(count)
{
    tick(); /* with the signal blocked */
    __atomic_fetch_add(&handled, 1, __ATOMIC_RELAXED);
}

static void stay_blocked(int number)
{
    handle(number, count, 0);
    mask_signal(SIG_BLOCK, number);
    raise(number);
    int before = handled;
    tick_times(HOT);
    sigset_t set;
    CHECK(sigprocmask(SIG_BLOCK, NULL, &set) == 0 && sigismember(&set, number));
    CHECK(sigpending(&set) == 0 && sigismember(&set, number) && handled == before);
    mask_signal(SIG_UNBLOCK, number);
    CHECK(handled == before + 1);
    mask_signal(SIG_BLOCK, number);
}

static void stay_ignored(int number)
{
    mask_signal(SIG_BLOCK, number);
    raise(number);
    signal(number, SIG_IGN); /* which drops it */
    sigset_t set;
    CHECK(sigpending(&set) == 0 && !sigismember(&set, number));
    mask_signal(SIG_UNBLOCK, number);
    tick_times(HOT);
    raise(number);
    CHECK(signal(number, SIG_IGN) == SIG_IGN);
}

static void stay_handled(int number)
{
    handle(number, count, 0);
    for (int i = 0; i < HOT / 2; i++)
        raise(number);
}

static void *raise_both(void *unused)
{
    for (int i = 0; i < HOT; i++)
        raise(numbers[i % 2]);
    return unused;
}

/* prctl always takes a stop. */
static void *stop_with_signal_blocked(void *unused)
{
    for (int i = 0; i < HOT; i++) {
        mask_signal(SIG_BLOCK, numbers[i % 2]);
        prctl(PR_GET_DUMPABLE);
        mask_signal(SIG_UNBLOCK, numbers[i % 2]);
        sched_yield();
    }
    return unused;
}

/* One thread traps with the signal blocked, which resets its handler, as it reaches another. */
static void stay_handled_in_threads(void)
{
    pthread_t threads[3];
    handle(SIGTRAP, count, 0);
    handle(SIGSYS, count, 0);
    for (int i = 0; i < 3; i++)
        threads[i] = start_thread(i ? raise_both : stop_with_signal_blocked);
    for (int i = 0; i < 3; i++)
        join_thread(threads[i]);
}

static void run(void)
{
    handled = 0;
    for (int i = 0; i < 2; i++) {
        if (has_argument("blocked"))
            stay_blocked(numbers[i]);
        else if (has_argument("ignored"))
            stay_ignored(numbers[i]);
        else if (has_argument("threads"))
            stay_handled_in_threads();
        else
            stay_handled(numbers[i]);
    }
    printf("%d handled\n", handled);
}
