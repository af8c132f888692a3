#include "session/own_process.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <unistd.h>

/* At the hard limit the kernel sends SIGKILL, so the trace must end before that. */
static void warn_before_cpu_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_CPU, &limit) != 0 || limit.rlim_max > INT32_MAX || !limit.rlim_max)
        return;
    struct timeval warning = {(time_t)limit.rlim_max - 1, limit.rlim_max == 1 ? 500000 : 0};
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value = warning}, NULL);
}

int own_process_prepare(bool has_command, struct error *error)
{
    /* A stop of this process would freeze its targets, and a failed write is reported instead. */
    static const int ignored[] = {SIGPIPE, SIGXFSZ, SIGTSTP, SIGTTIN, SIGTTOU};
    static const int taken[] = {SIGTERM, SIGUSR1, SIGWINCH,  SIGNAL_DETACH_IF_STALLED,
                                SIGXCPU, SIGPROF, SIGVTALRM, SIGALRM,
                                SIGIO,   SIGPWR};
    static const int from_terminal[] = {SIGINT, SIGQUIT, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(ignored); i++)
        signal(ignored[i], SIG_IGN);

    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(taken); i++)
        sigaddset(&set, taken[i]);
    /* In the command's process group these are the command's business. They stay blocked. */
    if (!has_command || getpgrp() == getpid())
        for (size_t i = 0; i < COUNT_OF(from_terminal); i++)
            sigaddset(&set, from_terminal[i]);
    sigprocmask(SIG_BLOCK, &set, NULL);
    int signals = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
    if (signals < 0)
        error_set_errno(error, "cannot make a signalfd");
    warn_before_cpu_limit();

    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    return signals;
}
