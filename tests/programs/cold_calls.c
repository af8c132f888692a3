/*
 * Calls 200 functions once each, and prints how often it was stopped meanwhile. Each makes a
 * library call and a syscall. Given "fork" or "exec", it does so in three children, one after
 * another.
 */
#include "checkpoint.h"

#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define TEN(each, prefix)                                                           \
    each(prefix##0) each(prefix##1) each(prefix##2) each(prefix##3) each(prefix##4) \
        each(prefix##5) each(prefix##6) each(prefix##7) each(prefix##8) each(prefix##9)
#define HUNDRED(each, prefix)                                                           \
    TEN(each, prefix##0)                                                                \
    TEN(each, prefix##1)                                                                \
    TEN(each, prefix##2) TEN(each, prefix##3) TEN(each, prefix##4) TEN(each, prefix##5) \
        TEN(each, prefix##6) TEN(each, prefix##7) TEN(each, prefix##8) TEN(each, prefix##9)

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
