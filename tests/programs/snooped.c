/* Does each thing that --snoop tells of. With an argument, it is the program that is run. */
#include "checkpoint.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

enum {
    NAPS = 200, /* enough to move the probe into the process */
};

/* On a page of its own, which a forked child has not touched. */
static const char missing[1 << 17] __attribute__((aligned(1 << 16))) = "/no/such/program";

static void ignore(int signal)
{
    (void)signal;
}

TRACED void *napper(void *unused)
{
    static const struct timespec nap = {0, 1500};
    for (int i = 0; i < NAPS; i++)
        nanosleep(&nap, NULL);
    return unused;
}

static void *run_again(void *program)
{
    execl(program, "again", "from a thread", NULL);
    return NULL;
}

static void run_programs(char *program)
{
    if (fork() == 0) {
        syscall(SYS_execve, 1L, 1L, 0L);
        syscall(SYS_execveat, AT_FDCWD, "/", (char *[]){"folder", NULL}, 0L, 0L);
        execl(missing, "missing", "one", NULL);
        _exit(0);
    }
    wait(NULL);
    if (fork() == 0) {
        char *arguments[44] = {"child", "two words", "\033[2J"};
        for (int i = 3; i < 43; i++)
            arguments[i] = "x";
        execv(program, arguments);
    }
    wait(NULL);
}

static void send_signals(void)
{
    signal(SIGUSR1, ignore);
    kill(getpid(), SIGUSR1);
    raise(SIGUSR1);
    sigqueue(getpid(), SIGUSR1, (union sigval){0});
    syscall(SYS_tkill, getpid(), SIGUSR1);
    syscall(SYS_pidfd_send_signal, syscall(SYS_pidfd_open, getpid(), 0), SIGUSR1, 0L, 0);
    CHECK(kill(INT_MAX, SIGTERM) != 0);
    for (int round = 0; round < 2; round++) {
        pid_t victim = fork();
        if (!victim)
            pause();
        kill(victim, round ? SIGKILL : SIGTERM);
        wait(NULL);
    }
}

static void sleep_until_later(void)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += 1000;
    signal(SIGALRM, ignore);
    ualarm(20000, 20000);
    clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &deadline, NULL);
    ualarm(0, 0);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return 0;
    checkpoint("ready");
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, napper, NULL) == 0 && pthread_join(thread, NULL) == 0);
    run_programs(argv[0]);
    send_signals();
    sleep_until_later();
    CHECK(pthread_create(&thread, NULL, run_again, argv[0]) == 0);
    pause();
    return 1;
}
