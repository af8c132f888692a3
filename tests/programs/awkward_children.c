/*
 * Usage: awkward_children drop | orphans | exec FILE
 *
 * Makes children that a tracer cannot clean: after giving up root; from parents that are killed in
 * the middle of fork; or by vfork, to run a file that is setuid but no program.
 */
#include "checkpoint.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

enum {
    NOBODY = 65534,
    CHILD_STATUS = 7,
};

static void work(void)
{
    for (int i = 0; i < 100; i++)
        CHECK(getppid() > 0);
}

static void expect_exit(pid_t child)
{
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    CHECK(status == W_EXITCODE(CHILD_STATUS, 0));
}

static _Noreturn void fork_for_ever(void)
{
    while (fork() != 0)
        continue;
    CHECK(strtol("7", NULL, 10) == CHILD_STATUS && getppid() > 0);
    _exit(CHILD_STATUS);
}

static void make_orphans(void)
{
    CHECK(prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0);
    for (int i = 0; i < 40; i++) {
        pid_t parent = fork();
        if (parent == 0)
            fork_for_ever();
        usleep(1000 + 50 * i);
        CHECK(parent > 0 && kill(parent, SIGKILL) == 0);
        int status;
        for (pid_t ended; (ended = wait(&status)) > 0;)
            CHECK(ended == parent || status == W_EXITCODE(CHILD_STATUS, 0));
    }
}

int main(int argc, char **argv)
{
    CHECK(argc >= 2);
    work();
    if (strcmp(argv[1], "orphans") == 0) {
        make_orphans();
        return 0;
    }
    pid_t child;
    if (strcmp(argv[1], "drop") == 0) {
        CHECK(setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
        if ((child = fork()) == 0) {
            work();
            _exit(CHILD_STATUS);
        }
    } else if ((child = vfork()) == 0) { /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
        execv(argv[2], argv + 2);
        _exit(CHILD_STATUS);
    }
    expect_exit(child);
    work();
    return 0;
}
