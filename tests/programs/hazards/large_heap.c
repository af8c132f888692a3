/*
 * Grows its heap by 3 GB, untouched. Linked without PIE, it has a prologue whose jump can only lead
 * to where that heap will be.
 */
#include "hazard.h"

void crowded(void);
__asm__(".text\n.globl crowded\n.type crowded, @function\n"
        "crowded: .cfi_startproc\n push %rbx\n .cfi_adjust_cfa_offset 8\n mov %rdi, %rbx\n"
        " mov %rbx, %rdi\n pop %rbx\n .cfi_adjust_cfa_offset -8\n ret\n .cfi_endproc\n"
        ".size crowded, . - crowded");

static void call_crowded(void)
{
    for (int i = 0; i < HOT; i++) {
        crowded();
        tick();
    }
}

static void run(void)
{
    enum {
        STEPS = 12,
        STEP = 256 << 20
    };
    call_crowded();
    char *start = sbrk(0);
    for (intptr_t i = 1; i <= STEPS; i++)
        CHECK(brk(start + i * STEP) == 0);
    call_crowded();
    CHECK(brk(start) == 0);
}
