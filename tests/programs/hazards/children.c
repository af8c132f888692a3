/* Makes a child, in the way that the argument names, once its own sites are hot. */
#include "hazard.h"

#include <linux/sched.h>
#include <spawn.h>

static int child_work(void *unused)
{
    (void)unused;
    tick_times(HOT);
    _exit(NEW_IMAGE_STATUS);
}

static pid_t make_child(void)
{
    static char stack[1 << 16] __attribute__((aligned(16)));
    pid_t child = -1;
    if (has_argument("posix_spawn")) {
        char *command[] = {arguments[0], NEW_IMAGE, NULL};
        CHECK(posix_spawn(&child, command[0], NULL, NULL, command, environ) == 0);
    } else if (has_argument("shared-memory")) {
        child = clone(child_work, stack + sizeof stack, CLONE_VM | SIGCHLD, NULL);
    } else if (has_argument("vfork")) {
        child = vfork();
    } else if (has_argument("clone3")) {
        struct clone_args options = {.exit_signal = SIGCHLD};
        child = (pid_t)syscall(SYS_clone3, &options, sizeof options);
    } else {
        child = fork();
    }
    if (child == 0)
        child_work(NULL);
    return child;
}

static void run(void)
{
    tick_times(HOT);
    expect_exit(make_child(), NEW_IMAGE_STATUS);
    ticks = HOT; /* a child that shares memory has added its own */
    tick_times(HOT);
}
