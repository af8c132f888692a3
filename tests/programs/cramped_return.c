/*
 * In `caller`, a call returns two bytes before the start of `neighbour`. The argument says which of
 * them are hot, in phases of CALLS each: c, n, or b for both. With t, it is `thrice`, whose entry
 * and returns lie two or three bytes apart. With u, it is `caller`, once the program has put a
 * breakpoint on `neighbour` as a uprobe would. With i, it is `interpret`, where as in PHP a call
 * returns just before a label that only a computed goto reaches. Prints how often the thread
 * stopped.
 */
#include "checkpoint.h"

#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>

enum {
    CALLS = 2000
};

long caller(long number), neighbour(long number), thrice(long number, long (*function)(long));
long interpret(long number);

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
        ".cfi_endproc\n.size neighbour, . - neighbour\n"
        ".type thrice, @function\n"
        "thrice: .cfi_startproc\n"
        "    push %rsi\n    call *%rsi\n    call *(%rsp)\n    call *(%rsp)\n"
        "    add $8, %rsp\n    nop\n    ret\n"
        ".cfi_endproc\n.size thrice, . - thrice\n"
        ".type interpret, @function\n"
        "interpret: .cfi_startproc\n"
        "    push %rbx\n    lea 1f(%rip), %rbx\n    call callee\n    jmp *%rbx\n"
        "1:  call callee\n    pop %rbx\n    lea 1(%rax, %rax), %rax\n    ret\n"
        ".cfi_endproc\n.size interpret, . - interpret\n");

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
        if (*phase == 'u')
            CHECK(pwrite(open("/proc/self/mem", O_RDWR), "\xcc", 1, (off_t)neighbour) == 1);
        long before = stops();
        for (long i = 0; i < CALLS; i++) {
            CHECK(!strchr("cbu", *phase) || caller(i) == i + 1);
            CHECK(!strchr("nb", *phase) || neighbour(i) == i + 5);
            CHECK(*phase != 't' || thrice(i, callee) > 0);
            CHECK(*phase != 'i' || interpret(i) % 2);
        }
        printf("%ld\n", stops() - before);
    }
    return 0;
}
