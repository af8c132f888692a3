/* Signals, clocks and timers. */
#include "calls.h"

#include <linux/audit.h>
#include <signal.h>
#include <sys/time.h>
#include <time.h>

#define BIT(signal) (1ULL << ((signal)-1))

struct action {
    long handler, flags, restorer;
    uint64_t mask;
    char slack[120]; /* strace reads as much as the C library's set would take */
};

static void ignore(int signal)
{
    (void)signal;
}

static void actions(void)
{
    size_t size = sizeof(struct action);
    CALL(rt_sigaction, SIGUSR2,
         PUT(struct action, 1, SA_RESTART | 0x4000000, 0x1234, BIT(1) | BIT(34)), NULL, 8);
    CALL(rt_sigaction, DIRTY(SIGUSR2), PUT(struct action, 0x5678, 0x100, 0, ~BIT(2)), room(size),
         8);
    CALL(rt_sigaction, 65, room(sizeof(long)), room(size), 8);
    CALL(rt_sigaction, 0, PUT(struct action, -1, 0, 0, -1), NULL, 8);
    CALL(rt_sigprocmask, SIG_SETMASK, PUT(uint64_t, BIT(SIGUSR2) | BIT(32)), NULL, 8);
    CALL(rt_sigprocmask, SIG_BLOCK, NULL, room(8), 8);
    CALL(rt_sigprocmask, 5, room(8), room(8), 4);
    CALL(rt_sigprocmask, 5, PUT(uint64_t, (1ULL << 41) - 1), NULL, 8);
    CALL(rt_sigprocmask, 5, PUT(uint64_t, (1ULL << 42) - 1), NULL, 8);
    CALL(kill, CALL(getpid), SIGUSR2);
    CALL(rt_sigpending, room(8), 8);
    CALL(rt_sigpending, room(2), 2);
    CALL(rt_sigtimedwait, PUT(uint64_t, BIT(SIGUSR2)), NULL, PUT(struct timespec, 1, 2), 8);
    CALL(rt_sigtimedwait, PUT(uint64_t, BIT(SIGUSR2)), room(128), PUT(struct timespec, 0, 0), 8);
    CALL(rt_sigsuspend, room(8), 9);
    CALL(sigaltstack, PUT(stack_t, BAD, SS_DISABLE, 100), room(sizeof(stack_t)));
    CALL(tgkill, -1, -1, 0);
    CALL(tkill, -1, 64);
#ifdef SYS_sigaction
    CALL(sigaction, SIGWINCH, PUT(long[4], 1, 6, SA_NODEFER, 0), room(16));
    CALL(signal, SIGWINCH, 0);
    CALL(sigprocmask, SIG_BLOCK, PUT(int, 1), room(4));
    CALL(sgetmask);
    CALL(ssetmask, 3);
    CALL(sigpending, room(4));
#endif
}

static void information(void)
{
    static const int kinds[][2] = {{SIGUSR1, SI_USER},
                                   {SIGUSR1, SI_QUEUE},
                                   {SIGALRM, SI_TIMER},
                                   {SIGIO, SI_SIGIO},
                                   {SIGUSR1, SI_TKILL},
                                   {SIGUSR1, SI_KERNEL},
                                   {SIGUSR1, -99},
                                   {SIGCHLD, CLD_EXITED},
                                   {SIGCHLD, CLD_KILLED},
                                   {SIGSEGV, 1},
                                   {SIGSEGV, 3},
                                   {SIGSEGV, 4},
                                   {SIGSEGV, SI_KERNEL},
                                   {SIGBUS, 4},
                                   {SIGILL, 4},
                                   {SIGFPE, 14},
                                   {SIGTRAP, 1},
                                   {SIGTRAP, 6},
                                   {SIGIO, 1},
                                   {SIGIO, 7},
                                   {SIGSYS, 1},
                                   {0, 0},
                                   {99, 1}};
    int *info = room(128);
    for (size_t i = 0; i < sizeof kinds / sizeof kinds[0]; i++) {
        for (int j = 3; j < 14; j++)
            info[j] = j - 3 - !IS_32_BIT + 1;
        info[0] = kinds[i][0];
        info[1] = i == 1 ? 2 : 0;
        info[2] = kinds[i][1];
        if (info[0] == SIGSYS)
            info[IS_32_BIT ? 5 : 7] = IS_32_BIT ? AUDIT_ARCH_I386 : AUDIT_ARCH_X86_64;
        CALL(pidfd_send_signal, -1, SIGUSR1, info, 0);
    }
    CALL(rt_sigqueueinfo, INT32_MAX, 0, PUT(int[32], SIGUSR1, 0, SI_QUEUE));
    CALL(rt_tgsigqueueinfo, -1, -1, 0, PUT(int[32], SIGUSR1, 0, SI_KERNEL));
}

static void timers(void)
{
    CALL(clock_getres, CLOCK_MONOTONIC, NULL);
    CALL(clock_gettime, CLOCK_BOOTTIME, room(sizeof(struct timespec)));
    CALL(clock_gettime, 99, BAD);
    CALL(clock_gettime, -6, BAD);
    CALL(clock_gettime, -797, BAD);
    CALL(clock_settime, 99, PUT(struct timespec, -1, -1));
    CALL(settimeofday, PUT(struct timeval, 1, -1), PUT(int[2], -99999, 1));
    CALL(gettimeofday, room(sizeof(struct timeval)), NULL);
    CALL(time, room(sizeof(long)));
    CALL(adjtimex, room(208));
    CALL(clock_adjtime, 99, room(208));
    CALL(nanosleep, PUT(struct timespec, 0, 1), room(16));
    CALL(clock_nanosleep, CLOCK_REALTIME, TIMER_ABSTIME, PUT(struct timespec, 1, 0), room(16));
    CALL(setitimer, ITIMER_PROF, PUT(long[4], 0, 0, 0, 0), room(4 * sizeof(long)));
    CALL(getitimer, 3, NULL);
    CALL(alarm, 0);
    for (int notify = 0; notify < 5; notify++)
        CALL(timer_create, 99, PUT(struct sigevent, {.sival_int = notify}, SIGALRM, notify, {{7}}),
             room(4));
    CALL(timer_create, CLOCK_MONOTONIC, NULL, room(4));
    CALL(timer_settime, 0, 0, PUT(long[4], 1, 2, 300, 4), room(4 * sizeof(long)));
    CALL(timer_delete, 0);
    CALL(timerfd_gettime, CALL(timerfd_create, CLOCK_REALTIME, O_NONBLOCK), room(4 * sizeof(long)));
    CALL(timerfd_settime, -1, 1, PUT(long[4], 1, 2, 3, 4), NULL);
#ifdef SYS_clock_nanosleep_time64
    CALL(clock_nanosleep_time64, 99, 0, PUT(int64_t[2], 1LL << 40, 1), NULL);
#endif
}

static void interruption(void)
{
    toggle_comparing();
    sigaction(SIGALRM,
              &(struct sigaction){.sa_handler = ignore, .sa_flags = IS_32_BIT ? 0 : SA_SIGINFO},
              NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = ignore, .sa_flags = SA_SIGINFO}, NULL);
    CALL(rt_sigprocmask, SIG_SETMASK, PUT(uint64_t, BIT(SIGUSR1) | BIT(SIGALRM) | BIT(40)), NULL,
         8);
    raise(SIGUSR1);
    raise(SIGALRM);
    toggle_comparing();
    CALL(rt_sigsuspend, PUT(uint64_t, BIT(SIGALRM)), 8);
    CALL(rt_sigsuspend, PUT(uint64_t, 0), 8);
}

int main(void)
{
    begin_calls();
    actions();
    information();
    timers();
    interruption();
    return end_calls();
}
