/* Syscalls from inline code, from syscall(2), and from generated code that is then rewritten. */
#include "hazard.h"

/* mov $number, %eax; syscall; add $addend, %rax; ret */
static void generate(char *code, int number, int addend)
{
    static const uint8_t blank[] = {0xb8, 0, 0, 0, 0, 0x0f, 0x05, 0x48, 0x05, 0, 0, 0, 0, 0xc3};
    memcpy(code, blank, sizeof blank);
    memcpy(code + 1, &number, sizeof number);
    memcpy(code + 9, &addend, sizeof addend);
}

static void call_generated(const char *code, long expected)
{
    for (int i = 0; i < HOT; i++)
        CHECK(((long (*)(void))code)() == expected);
}

static void run(void)
{
    long group = getpgid(0);
    for (int i = 0; i < HOT; i++) {
        long result;
        __asm__ volatile("syscall" : "=a"(result) : "a"(SYS_getpgrp) : "rcx", "r11");
        CHECK(result == group && syscall(SYS_sched_get_priority_max, SCHED_OTHER) == 0);
        tick();
    }

    /* Rewritten in place, with no syscall to announce it. */
    char *code = map_pages(1, PROT_READ | PROT_WRITE | PROT_EXEC);
    for (int addend = 0; addend < 2; addend++) {
        generate(code, SYS_getpgrp, addend);
        call_generated(code, group + addend);
    }
    /* Never writable and executable at once, and each version overlaps the last. */
    for (int addend = 0; addend < 2; addend++) {
        CHECK(mprotect(code, PAGE, PROT_READ | PROT_WRITE) == 0);
        generate(code + addend, SYS_getpgrp, addend);
        CHECK(mprotect(code, PAGE, PROT_READ | PROT_EXEC) == 0);
        call_generated(code + addend, group + addend);
    }
    munmap(code, PAGE);
}
