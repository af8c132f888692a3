/*
 * Uses %gs, as Wine does. With "vandalize", it writes over the agent's block by way of it. With
 * "unseen", it sets it with no syscall.
 */
#include "hazard.h"

#include <asm/hwcap2.h>
#include <asm/prctl.h>
#include <sys/auxv.h>

static void set_unseen(void)
{
    static long words[4096];
    long *base;
    __asm__ volatile("wrgsbase %0" : : "r"(words) : "memory");
    tick_times(HOT);
    __asm__ volatile("rdgsbase %0; wrgsbase %1" : "=&r"(base) : "r"(NULL) : "memory");
    CHECK(base == words);
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        CHECK(words[i] == 0);
}

static void run(void)
{
    static long words[8];
    tick_times(HOT);
    if (has_argument("unseen") && (getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE))
        set_unseen();
    if (has_argument("vandalize")) {
        __asm__ volatile("movq $1, %%gs:16 - 0x7f000000" ::: "memory");
        tick();
    }

    unsigned long base = 1;
    CHECK(syscall(SYS_arch_prctl, ARCH_GET_GS, &base) == 0 && base == 0);
    CHECK(syscall(SYS_arch_prctl, ARCH_SET_GS, words) == 0);
    for (long i = 0; i < HOT; i++) {
        __asm__ volatile("movq %0, %%gs:0" : : "r"(i) : "memory");
        tick();
        CHECK(words[0] == i);
    }
    CHECK(syscall(SYS_arch_prctl, ARCH_SET_GS, 0) == 0);
}
