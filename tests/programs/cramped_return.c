/*
 * In `caller`, a call returns two bytes before the start of `neighbour`. The argument says which of
 * them are hot, in phases of CALLS each: c, n, or b for both. Prints how often the thread stopped.
 */
#include "checkpoint.h"

#include <sys/resource.h>

enum {
    CALLS = 2000
};

long caller(long number), neighbour(long number);

TRACED long callee(long number)
{
    return number + 1;
}

__asm__(".text\n"
        ".type caller, @function\n"
        "caller: .cfi_startproc\n"
        "    push %rbp\n    mov %rsp, %rbp\n    call callee\n    leave\n    ret\n"
        ".cfi_endproc\n.size caller, . - caller\n"
        ".type neighbour, @function\n"
        "neighbour: .cfi_startproc\n"
        "    lea 2(%rdi), %rax\n    add $3, %rax\n    ret\n"
        ".cfi_endproc\n.size neighbour, . - neighbour\n");

static long stops(void)
{
    struct rusage usage;
    CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
    return usage.ru_nvcsw;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    for (const char *phase = argv[1]; *phase; phase++) {
        long before = stops();
        for (long i = 0; i < CALLS; i++) {
            CHECK(*phase == 'n' || caller(i) == i + 1);
            CHECK(*phase == 'c' || neighbour(i) == i + 5);
        }
        printf("%ld\n", stops() - before);
    }
    return 0;
}
