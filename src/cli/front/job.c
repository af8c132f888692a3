#include "cli/front/job.h"

#include "host/procfs.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CONTINUE_CHECK_MS = 50
};

static uint64_t signal_bit(int signal)
{
    return UINT64_C(1) << (signal - 1);
}

/* As fork. The child keeps no descriptor, answers to no killall, and dies with the front. */
static pid_t fork_aide(const char *name)
{
    pid_t front = getpid();
    pid_t aide = fork();
    if (aide != 0)
        return aide;
    prctl(PR_SET_NAME, name);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != front)
        _exit(EXIT_SUCCESS);
    closefrom(STDIN_FILENO);
    return 0;
}

static void end_aide(pid_t aide)
{
    if (aide > 0) {
        kill(aide, SIGKILL);
        waitpid(aide, NULL, 0);
    }
}

/* The kernel signals a group's newest member first, so the witness knows before the front does. */
static pid_t start_witness(void)
{
    pid_t witness = fork_aide("xtrace-witness");
    if (witness != 0)
        return witness;
    for (;;)
        pause();
}

void job_init(struct job *job, pid_t command)
{
    *job = (struct job){.command = command, .witness = start_witness()};
}

void job_deinit(struct job *job)
{
    end_aide(job->witness);
    job->witness = 0;
}

bool job_child_ended(struct job *job, pid_t child)
{
    if (child != job->witness)
        return false;
    job->witness = 0;
    return true;
}

/* Pending signals cannot be cleared from outside, so a witness is asked only once. */
static uint64_t question_witness(struct job *job)
{
    pid_t witness = job->witness;
    job->witness = start_witness();
    CLEANUP(buffer_deinit) struct buffer status = {0};
    bool answers = procfs_read(witness, "status", &status);
    end_aide(witness);
    return answers ? procfs_number(&status, "ShdPnd", 16) : 0;
}

bool job_shared_signal(struct job *job, int signal)
{
    job->witnessed |= question_witness(job);
    bool shared = job->witnessed & signal_bit(signal);
    /* The old witness may have taken a quick repeat and the first as one. */
    sigset_t pending;
    if (sigpending(&pending) != 0 || !sigismember(&pending, signal))
        job->witnessed &= ~signal_bit(signal);
    return shared && getpgid(job->command) == getpgrp();
}

void raise_by_default(int signal)
{
    struct sigaction action;
    sigset_t only, mask;
    sigemptyset(&only);
    sigaddset(&only, signal);
    bool changed = sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, &action) == 0;
    kill(getpid(), signal);
    sigprocmask(SIG_UNBLOCK, &only, &mask);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    if (changed)
        sigaction(signal, &action, NULL);
}

static bool is_stopped(pid_t pid)
{
    CLEANUP(buffer_deinit) struct buffer status = {0};
    const char *state = procfs_read(pid, "status", &status) ? procfs_field(&status, "State") : NULL;
    return state && (*state == 'T' || *state == 't');
}

/* A stopped front hears nothing, so if the command alone is continued or killed, this wakes it. */
static pid_t start_waker(pid_t command)
{
    pid_t waker = fork_aide("xtrace-waker");
    if (waker != 0)
        return waker;
    for (;;) {
        poll(NULL, 0, CONTINUE_CHECK_MS);
        if (!is_stopped(command))
            kill(getppid(), SIGCONT);
    }
}

void job_stop(struct job *job, int signal)
{
    pid_t waker = start_waker(job->command);
    raise_by_default(signal);
    end_aide(waker);

    sigset_t only;
    siginfo_t info;
    sigemptyset(&only);
    sigaddset(&only, SIGCONT);
    if (sigtimedwait(&only, &info, &(struct timespec){0}) == SIGCONT &&
        !job_shared_signal(job, SIGCONT) && info.si_pid != waker)
        kill(job->command, SIGCONT);
    /* SIGCONT has discarded any of these that the front had yet to take. */
    job->witnessed &= ~(signal_bit(SIGTSTP) | signal_bit(SIGTTIN) | signal_bit(SIGTTOU));
}
