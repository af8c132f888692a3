/*
 * Calls 200 functions once each, and prints how often it was stopped meanwhile. Each makes a
 * library call and a syscall. Given "fork" or "exec", it does so in three children, one after
 * another.
 */
#include "checkpoint.h"

#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

// clang-format off
#define TEN(each, name) \
    each(name##0) each(name##1) each(name##2) each(name##3) each(name##4) \
    each(name##5) each(name##6) each(name##7) each(name##8) each(name##9)
#define HUNDRED(each, name) \
    TEN(each, name##0) TEN(each, name##1) TEN(each, name##2) TEN(each, name##3) TEN(each, name##4) \
    TEN(each, name##5) TEN(each, name##6) TEN(each, name##7) TEN(each, name##8) TEN(each, name##9)
// clang-format on

#define DEFINE(name)          \
    TRACED void name(void)    \
    {                         \
        CHECK(getpgrp() > 0); \
    }
#define CALL(name) name();

HUNDRED(DEFINE, first)
HUNDRED(DEFINE, second)

static long switches(void)
{
    struct rusage usage;
    CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
    return usage.ru_nvcsw;
}

static void work(void)
{
    long before = switches();
    HUNDRED(CALL, first)
    HUNDRED(CALL, second)
    printf("%ld\n", switches() - before);
    exit(0);
}

int main(int argc, char **argv)
{
    if (argc < 2)
        work();
    for (int i = 0; i < 3; i++) {
        pid_t child = fork();
        if (child == 0 && strcmp(argv[1], "exec") == 0)
            execl(argv[0], argv[0], NULL);
        if (child == 0)
            work();
        int status;
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    return 0;
}
