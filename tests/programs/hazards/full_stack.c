/*
 * Makes calls with almost no stack left. Below it lies a "guard" page, or else other data, as below
 * the stack of a coroutine.
 */
#include "hazard.h"

static void tick_on(char *stack)
{
#ifdef __aarch64__
    register char *top __asm__("x0") = stack;
    __asm__ volatile("mov x19, sp; mov sp, %0; bl tick; mov sp, x19"
                     : "+r"(top)
                     :
                     : "x1", "x2", "x8", "x16", "x17", "x19", "x30", "cc", "memory");
#else
    __asm__ volatile("mov %%rsp, %%rbx; mov %0, %%rsp; call tick; mov %%rbx, %%rsp"
                     : "+D"(stack)
                     :
                     : "rax", "rbx", "rcx", "rdx", "rsi", "r8", "r9", "r10", "r11", "memory");
#endif
}

static void run(void)
{
    bool guarded = has_argument("guard");
    char *pages = map_pages(2, PROT_READ | PROT_WRITE);
    CHECK(!guarded || mprotect(pages, PAGE, PROT_NONE) == 0);
    tick_times(HOT); /* also binds getppid, which takes much more stack */
    for (int i = 0; i < HOT; i++)
        tick_on(pages + PAGE + (guarded ? 64 : 512));
    for (size_t i = 0; i < PAGE && !guarded; i++)
        CHECK(pages[i] == 0);
    munmap(pages, 2 * PAGE);
}
