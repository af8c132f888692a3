/* A function ends with a call that never returns. After a byte of zero comes the next function. */
#include "hazard.h"

#include <setjmp.h>

void fail(jmp_buf to) __attribute__((noreturn));
int neighbour(void);

__asm__(
    ".text\n.globl fail, neighbour\n"
    ".type fail, @function\n"
    "fail: .cfi_startproc; push %rax; .cfi_adjust_cfa_offset 8; mov $1, %esi; call longjmp@PLT\n"
    ".cfi_endproc\n.size fail, . - fail\n"
    ".byte 0\n"
    ".type neighbour, @function\n"
    "neighbour: .cfi_startproc; push %rbp; .cfi_adjust_cfa_offset 8; mov $3, %eax; pop %rbp\n"
    ".cfi_adjust_cfa_offset -8; ret; .cfi_endproc\n.size neighbour, . - neighbour\n");

static void run(void)
{
    static jmp_buf recover;
    for (volatile int i = 0; i < HOT; i++) {
        if (setjmp(recover) == 0)
            fail(recover);
        CHECK(neighbour() == 3);
        tick();
    }
}
