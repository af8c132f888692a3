/*
 * Job control for the front, which stands between the shell and the command.
 *
 * A signal sent to the whole process group has reached the command already, and one sent to the
 * front alone has not, but the two look the same to their receiver. So the front keeps a witness:
 * a child in the same group that blocks every signal, and is asked what it has pending.
 */
#pragma once

#include "base/types.h"

#include <sys/types.h>

struct job {
    pid_t command;
    pid_t witness;
    uint64_t witnessed; /* bit N - 1: signal N came to the group, and nobody has asked yet */
};

/* The caller has blocked the signals that it will ask about, and SIGCONT. */
void job_init(struct job *job, pid_t command);
void job_deinit(struct job *job);

/* For any other child that the front reaps: its pid may soon be a stranger's. Returns
 * whether it was one of the job's own. */
bool job_child_ended(struct job *job, pid_t child);

/* Of a signal that the front has just taken: whether the command got it too. */
bool job_shared_signal(struct job *job, int signal);

/* Stops the front as `signal` stopped the command, until either of them is continued. */
void job_stop(struct job *job, int signal);

/* Takes the default action of a signal, whatever its disposition and the mask. */
void raise_by_default(int signal);
