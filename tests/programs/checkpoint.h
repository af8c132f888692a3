/* Lets a test hold a program at a known place, to attach to it or to look at it. */
#pragma once

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

/*
 * Prints `name` on a line, and waits for a byte of input or for its end. By convention a program
 * is "ready" before its work and "done" after it.
 */
static inline void checkpoint(const char *name)
{
    /* Under Yama, an ordinary user may otherwise attach only to descendants. */
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0);
    puts(name);
    fflush(stdout);
    char byte;
    while (read(STDIN_FILENO, &byte, 1) < 0 && errno == EINTR)
        continue;
}

/* As assert, but never compiled out. */
#define CHECK(condition)                                                                   \
    ((condition) ? (void)0                                                                 \
                 : (fprintf(stderr, "%s:%d: %s is false (errno %d)\n", __FILE__, __LINE__, \
                            #condition, errno),                                            \
                    _exit(99)))

/* A function that keeps its name, its calling convention and every call to it. */
#ifdef __clang__
#define TRACED __attribute__((noinline, used, weak))
#else
#define TRACED __attribute__((noipa, used))
#endif
