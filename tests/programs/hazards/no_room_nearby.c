/* Fills the addresses round its code, further than a jump on aarch64 can reach. */
#include "hazard.h"

#define REACH ((size_t)256 << 20)

extern char image_start[] __asm__("__executable_start");

__attribute__((used)) static char above[REACH];

__attribute__((constructor)) static void fill_below(void)
{
    /* It fails if a tracer has come first, and has found room. */
    (void)!mmap(image_start - REACH, REACH, PROT_NONE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
}

static void run(void)
{
    tick_times(HOT);
}
