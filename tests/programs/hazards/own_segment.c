/* Uses %gs, as Wine does. With "vandalize", it writes there without having set it. */
#include "hazard.h"

#include <asm/prctl.h>

static void run(void)
{
    static long words[8];
    tick_times(HOT);
    if (has_argument("vandalize")) {
        __asm__ volatile("movq $1, %%gs:16" ::: "memory");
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
