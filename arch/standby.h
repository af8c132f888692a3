/*
 * What a port supplies for the standby (standby/standby.h): src/standby, built with the port's
 * standby_machine.h and entry code. That code has the thunks, the stubs, and the loan.
 *
 * A thread that is on loan to the engine starts at a syscall instruction, with the first call in
 * its registers. If the engine vanishes, it finds its own way home:
 *
 *     result = syscall(...)
 *     while (cursor && (cursor->result = result, ++cursor)->number >= 0)
 *         result = syscall(cursor->number, cursor->args)
 *     tid = gettid()
 *     if (bell)
 *         tkill(tid, bell), and a breakpoint if that fails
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
    struct registers registers; /* a port has room for as many as it needs */
};

_Static_assert(offsetof(struct loan_home, standby) == STANDBY_HOME_STANDBY, "offsets.h");
_Static_assert(offsetof(struct loan_home, check_in) == STANDBY_HOME_CHECK_IN, "offsets.h");
_Static_assert(offsetof(struct loan_home, registers) == STANDBY_HOME_REGISTERS, "offsets.h");

struct abi_standby {
    /* Position-independent, and begins with a `struct standby_header`. */
    const uint8_t *image, *image_end;

    /* The loan's variables, as indices into `struct registers`. Its tid is the first argument. */
    uint8_t cursor_register, result_register, bell_register;
    /* Where a syscall instruction leaves a copy of its return address, or else the pc. */
    uint8_t return_register;

    /* The mask in a signal's frame, given the stack pointer at the handler or at rt_sigreturn. */
    uint16_t mask_from_handler, mask_from_sigreturn;
};

static inline const struct standby_header *standby_image_header(const struct abi_standby *standby)
{
    return (const struct standby_header *)(const void *)standby->image;
}
