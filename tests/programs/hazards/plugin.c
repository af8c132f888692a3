/* A library for plugins.c. Built with different values of VALUE, its code lies differently. */
#include "machine.h"

#include <sys/syscall.h>

#ifndef VALUE
#define VALUE 1
#endif

static int constructed;

__attribute__((constructor)) static void construct(void)
{
    constructed = VALUE;
}

int plugin_work(void (*callback)(void))
{
    __asm__ volatile(".rept %c0\n nop\n .endr" : : "i"(VALUE));
    long result = inline_syscall(SYS_getegid);
    callback();
    return result >= 0 ? constructed : -1;
}
