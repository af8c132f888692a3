/*
 * Built with landing pads and signed return addresses. Not all of Debian's start-up code has pads,
 * so it turns the guard on for itself.
 */
#include "hazard.h"

#include <setjmp.h>
#include <sys/auxv.h>

extern char code_start[] __asm__("__executable_start"), code_end[] __asm__("etext");

static jmp_buf back;

TRACED int leaf(int value)
{
    return value + 1;
}

static int (*volatile leaf_pointer)(int) = leaf;

TRACED int signs_its_return(int value)
{
    return 2 * leaf_pointer(value);
}

/* The next function follows the call. */
TRACED void never_returns(void)
{
    _longjmp(back, 1);
}

/* longjmp branches to a pad at the return site of setjmp. */
TRACED void jumps_back(void)
{
    if (!_setjmp(back))
        never_returns();
}

static void protect_code(int more)
{
    CHECK(mprotect(code_start, (size_t)(code_end - code_start), PROT_READ | PROT_EXEC | more) == 0);
}

static void run(void)
{
    int (*volatile pointer)(int) = signs_its_return;
    protect_code(getauxval(AT_HWCAP2) & HWCAP2_BTI ? PROT_BTI : 0);
    /* So that xtrace makes a syscall in the thread at each breakpoint, just after a branch. */
    signal(SIGTRAP, SIG_IGN);
    for (int i = 0; i < HOT; i++) {
        CHECK(pointer(i) == 2 * (i + 1));
        jumps_back();
        tick();
    }
    protect_code(0);
}
