/* Calls that are left open on other stacks; given "migrate", they end on another thread. */
#include "hazard.h"

#include <ucontext.h>

enum {
    COROUTINES = 3
};

static ucontext_t scheduler, coroutines[COROUTINES];
static char stacks[COROUTINES][1 << 16];
static int steps;

TRACED void give_way(int self)
{
    CHECK(swapcontext(&coroutines[self], &scheduler) == 0);
    steps++;
}

static void coroutine(int self)
{
    for (int i = 0; i < HOT / COROUTINES; i++) {
        tick();
        give_way(self);
    }
}

static void *schedule_half(void *unused)
{
    for (int turn = 0; turn < HOT / 2; turn++)
        CHECK(swapcontext(&scheduler, &coroutines[turn % COROUTINES]) == 0);
    return unused;
}

static void run(void)
{
    steps = 0;
    for (int i = 0; i < COROUTINES; i++) {
        getcontext(&coroutines[i]);
        coroutines[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = sizeof stacks[i]};
        makecontext(&coroutines[i], (void (*)(void))coroutine, 1, i);
    }
    schedule_half(NULL);
    if (has_argument("migrate"))
        join_thread(start_thread(schedule_half));
    else
        schedule_half(NULL);
    printf("%d steps\n", steps);
}
