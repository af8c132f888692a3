/*
 * Borrowing a stopped thread to make syscalls, and giving it back as it was.
 *
 * It runs a few instructions of the standby's (arch/standby.h), which take it home by themselves if
 * the engine vanishes. Where no standby is mapped, they lie in the vDSO for the length of the loan.
 *
 * A syscall takes two stops. A thread can instead ring when it has made them all, by sending itself
 * a signal. It does so only if that would reach no handler of the program's with the engine gone.
 */
#pragma once

#include "arch/standby.h"

#include <signal.h>

struct task;

enum {
    LOAN_BELL = SIGWINCH,
    LOAN_CODE_LIMIT = 832,
};

struct loan {
    struct task *task;
    target_addr syscall; /* the instruction that makes the calls; 0 if there is none */
    target_addr batch;   /* room for STANDBY_BATCH_SIZE calls and their end, or 0 */
    enum {
        LOAN_IN_STANDBY,
        LOAN_IN_VDSO,
        LOAN_BARE, /* just that instruction, and no way home */
    } place;
    bool is_at_entry; /* of a call of the program's, whose place the first call takes */
};

void loan_init(struct loan *loan, struct task *task);

/*
 * The registers with which the task can go on from anywhere: back at its syscall if that is to run
 * again, and out of any restartable sequence.
 */
struct registers loan_registers_for_home(struct task *task);

/* Whether this signal is the bell of a loan that a freeze cut short, and so not the program's. */
bool loan_claim_stray_bell(struct task *task, const siginfo_t *info);

bool loan_may_batch(const struct loan *loan);

/*
 * Makes the call, and if `is_batch` those that follow it at `loan->batch`. Returns the result of
 * the last, or -errno. If the space is frozen meanwhile, that is the first with no result stored.
 */
int64_t loan_run(struct loan *loan, const struct standby_call *first, bool is_batch);

/*
 * At the entry of a syscall of the task's own ABI: makes a harmless one in its place. The task is
 * then at that call's exit, with these registers. On failure nothing has changed.
 */
bool loan_replace_call(struct task *task, const struct registers *afterwards);
