/*
 * What a port supplies for the standby (standby/standby.h): src/standby, built with the port's
 * standby_machine.h and entry code. That code has the thunks, the stubs, and the loan.
 *
 * A thread that is on loan to the engine starts at a syscall instruction, with the first call in
 * its registers. If the engine vanishes, it finds its own way home:
 *
 *     result = syscall(...)
 *     for (call = home.batch; call && (call->result = result, ++call)->number >= 0;)
 *         result = syscall(call->number, call->args)
 *     tid = gettid()
 *     if (home.bell)
 *         tkill(tid, home.bell), and a breakpoint if that fails
 *     set the signal mask from `home`
 *     if (home.standby)
 *         home.check_in(home.standby)
 *     load the registers from `home`
 */
#pragma once

#include "arch/cpu.h"
#include "standby/layout.h"

struct loan_home {
    uint64_t blocked;
    target_addr standby, check_in;
    target_addr batch;
    uint64_t bell;
    uint64_t has_vectors;       /* the standby's tables hold what read_vectors gave */
    struct registers registers; /* a port has room for as many as it needs */
};

_Static_assert(offsetof(struct loan_home, standby) == STANDBY_HOME_STANDBY, "offsets.h");
_Static_assert(offsetof(struct loan_home, check_in) == STANDBY_HOME_CHECK_IN, "offsets.h");
_Static_assert(offsetof(struct loan_home, batch) == STANDBY_HOME_BATCH, "offsets.h");
_Static_assert(offsetof(struct loan_home, bell) == STANDBY_HOME_BELL, "offsets.h");
_Static_assert(offsetof(struct loan_home, has_vectors) == STANDBY_HOME_HAS_VECTORS, "offsets.h");
_Static_assert(offsetof(struct loan_home, registers) == STANDBY_HOME_REGISTERS, "offsets.h");

struct abi_standby {
    /* Position-independent, and begins with a `struct standby_header`. */
    const uint8_t *image, *image_end;

    /* Indices into `struct registers`. */
    uint8_t result_register; /* of a loan */
    uint8_t return_register; /* where a syscall leaves a copy of its return address, or the pc */

    /* An action must name a restorer, even one that is never used. Otherwise the vDSO has one. */
    bool needs_restorer;
    /* The code, ending in a syscall, of the vDSO's returns from a handler that dispatch lets by. */
    const uint8_t (*undispatched_returns)[7];
    size_t undispatched_return_count;
    /* It, and the finisher, go back to the program by rt_sigreturn. */
    bool returns_by_frame;
    /*
     * NULL unless a syscall clears some registers. If the thread has those in use, copies them as
     * the entry code expects them, and says so.
     */
    bool (*read_vectors)(pid_t tid, uint8_t out[static STANDBY_VECTORS_SIZE]);
    /* Where a frame has its mask, given the registers at its handler's entry or at its sigreturn.
     */
    target_addr (*mask_at_handler)(const struct registers *registers);
    target_addr (*mask_at_sigreturn)(const struct registers *registers, bool is_rt);
};

static inline const struct standby_header *standby_image_header(const struct abi_standby *standby)
{
    return (const struct standby_header *)(const void *)standby->image;
}
