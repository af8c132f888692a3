/*
 * Uses %gs, as Wine does. With "vandalize", it writes over the agent's block by way of it. With
 * "unseen", it sets it with no syscall.
 */
#include "hazard.h"

#include <asm/hwcap2.h>
#include <asm/prctl.h>
#include <sys/auxv.h>

/* Whatever a hook adds to this base, it finds the program's memory there. */
static void set_unseen(void)
{
    const size_t reach = (size_t)1 << 31;
    char *memory = mmap(NULL, 2 * reach, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(memory != MAP_FAILED);
    char *base;
    __asm__ volatile("wrgsbase %0" : : "r"(memory + reach) : "memory");
    tick_times(HOT);
    __asm__ volatile("rdgsbase %0; wrgsbase %1" : "=&r"(base) : "r"(NULL) : "memory");
    CHECK(base == memory + reach);
    static unsigned char is_touched[1 << 20];
    CHECK(mincore(memory, 2 * reach, is_touched) == 0 && !memchr(is_touched, 1, sizeof is_touched));
    CHECK(munmap(memory, 2 * reach) == 0);
}

static void run(void)
{
    static long words[8];
    tick_times(HOT);
    if (has_argument("unseen") && (getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE))
        set_unseen();
    if (has_argument("vandalize")) {
        __asm__ volatile("movq $1, %%gs:16 - 0x7f000001" ::: "memory");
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
