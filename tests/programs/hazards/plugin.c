/* A library for plugins.c. Built with different values of VALUE, its code lies differently. */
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
    __asm__ volatile(".fill %c0, 1, 0x90" : : "i"(VALUE));
    long result;
    __asm__ volatile("syscall" : "=a"(result) : "a"(SYS_getpgrp) : "rcx", "r11");
    callback();
    return result >= 0 ? constructed : -1;
}
