/* Lets a test hold a program at a known place, to attach to it or to look at it. */
#pragma once

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

/*
 * Prints `name` on a line, waits for a byte of input, and returns it, or EOF. By convention a
 * program is "ready" before its work and "done" after it.
 */
static inline int checkpoint(const char *name)
{
    /* Under Yama, an ordinary user may otherwise attach only to descendants. */
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0);
    puts(name);
    fflush(stdout);
    unsigned char byte;
    ssize_t got;
    do
        got = read(STDIN_FILENO, &byte, 1);
    while (got < 0 && errno == EINTR);
    return got == 1 ? byte : EOF;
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
