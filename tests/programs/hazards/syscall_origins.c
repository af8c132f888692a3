/* Syscalls from inline code, from syscall(2), and from generated code that is then rewritten. */
#include "hazard.h"
#include "machine.h"

static void call_generated(const char *code, long expected)
{
    for (int i = 0; i < HOT; i++)
        CHECK(((long (*)(void))code)() == expected);
}

static void run(void)
{
    long group = getgid();
    for (int i = 0; i < HOT; i++) {
        long result = inline_syscall(SYS_getegid);
        CHECK(result == group && syscall(SYS_sched_get_priority_max, SCHED_OTHER) == 0);
        tick();
    }

    /* Rewritten in place, with no syscall to announce it. */
    char *code = map_pages(1, PROT_READ | PROT_WRITE | PROT_EXEC);
    for (int addend = 0; addend < 2; addend++) {
        generate_syscall(code, SYS_getegid, addend);
        call_generated(code, group + addend);
    }
    /* Never writable and executable at once, and each version overlaps the last. */
    for (int addend = 0; addend < 2; addend++) {
        CHECK(mprotect(code, PAGE, PROT_READ | PROT_WRITE) == 0);
        char *start = code + addend * INSTRUCTION_ALIGNMENT;
        generate_syscall(start, SYS_getegid, addend);
        CHECK(mprotect(code, PAGE, PROT_READ | PROT_EXEC) == 0);
        call_generated(start, group + addend);
    }
    munmap(code, PAGE);
}
