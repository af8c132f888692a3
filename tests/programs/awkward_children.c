/*
 * Usage: awkward_children drop | exec FILE
 *
 * Makes children that a tracer cannot clean: after giving up root, or by vfork to run a file that
 * is setuid but no program.
 */
#include "checkpoint.h"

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

int main(int argc, char **argv)
{
    CHECK(argc >= 2);
    work();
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
