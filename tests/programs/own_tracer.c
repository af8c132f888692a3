/*
 * Usage: own_tracer vfork|fork|attach. Traces a child of its own, as a debugger does, between two
 * rounds of 300 calls of getppid.
 */
#include "checkpoint.h"

#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

static void work(void)
{
    for (int i = 0; i < 300; i++)
        CHECK(getppid() > 0);
}

static pid_t start_traced(char *program, int shares_memory)
{
    pid_t child = shares_memory ? vfork() : fork();
    if (child == 0) {
        if (ptrace(PTRACE_TRACEME, 0, 0, 0) == 0)
            execl(program, program, NULL);
        _exit(1);
    }
    return child;
}

static pid_t start_and_attach(void)
{
    int gate[2];
    CHECK(pipe(gate) == 0);
    pid_t child = fork();
    if (child == 0) {
        char byte;
        _exit(read(gate[0], &byte, 1) != 1);
    }
    CHECK(ptrace(PTRACE_ATTACH, child, 0, 0) == 0 && write(gate[1], "", 1) == 1);
    return child;
}

int main(int argc, char **argv)
{
    if (argc == 1)
        return 0;
    work();
    pid_t child = strcmp(argv[1], "attach") == 0
                      ? start_and_attach()
                      : start_traced(argv[0], strcmp(argv[1], "vfork") == 0);
    int status;
    CHECK(waitpid(child, &status, 0) == child && WIFSTOPPED(status));
    CHECK(ptrace(PTRACE_CONT, child, 0, 0) == 0);
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    work();
    return 0;
}
