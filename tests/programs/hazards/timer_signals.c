/*
 * Signals land at arbitrary instructions, and the handler makes the very call that it interrupted.
 * It must never see a pc outside the program's own code. Given "jump", it leaves by siglongjmp.
 */
#include "hazard.h"
#include "machine.h"

#include <dlfcn.h>
#include <setjmp.h>

static void *volatile interrupted_at;
static sigjmp_buf restart;
static bool jumps;

TRACED pid_t interruptible(void)
{
    return getpgrp();
}

HANDLER(on_alarm)
{
    interruptible();
    tick_times(2);
    interrupted_at = (void *)CONTEXT_PC(context);
    if (jumps)
        siglongjmp(restart, 1);
}

static void be_interrupted_after(int microseconds)
{
    interrupted_at = NULL;
    if (sigsetjmp(restart, true) == 0) {
        set_alarm(microseconds, 0);
        for (int i = 0; i < 40 && !interrupted_at; i++)
            interruptible();
        while (!interrupted_at)
            continue;
    }
    Dl_info found;
    CHECK(dladdr(interrupted_at, &found));
}

static void run(void)
{
    jumps = has_argument("jump");
    handle(SIGALRM, on_alarm, 0);
    for (int i = 0; i < HOT / 2; i++)
        be_interrupted_after(1 + i % 30);
}
