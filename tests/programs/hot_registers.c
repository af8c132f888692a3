/*
 * Makes millions of calls that keep every register and flag, as only assembly does, and checks them
 * at each entry and return. Signals from a timer meet the hooks at any instruction. The argument is
 * the number of rounds.
 */
#include "checkpoint.h"

#include <signal.h>
#include <sys/time.h>

long keep_all(long rounds);

/* `carries` reads and sets the carry flag; `jumps` and `overwrites` leave the flags dead. */
__asm__(".macro function name\n"
        ".p2align 4; .type \\name, @function; \\name:\n"
        ".endm\n"
        ".macro expect\n"
        "  .irp register, rax, rcx, rdx, rsi, r8, r9, r10, r11\n"
        "  cmp %rdi, %\\register; jne 9f\n"
        "  .endr\n"
        ".endm\n"
        "function carries\n"
        "  mov $0, %ebx; setc %bl; cmc; ret\n"
        ".size carries, . - carries\n"
        "function overwrites\n"
        "  add $0x1000, %rbx; ret\n"
        ".size overwrites, . - overwrites\n"
        "function jumps\n"
        "  add $0x1000, %rbx; jmp overwrites\n"
        ".size jumps, . - jumps\n"
        ".globl keep_all; function keep_all\n"
        "  push %rbx\n"
        "1:.irp register, rax, rcx, rdx, rsi, r8, r9, r10, r11\n"
        "  mov %rdi, %\\register\n"
        "  .endr\n"
        "  bt $0, %edi; call carries\n"
        "  {disp32} lea 0(%rbx), %rbx; adc $0, %ebx; cmp $1, %ebx; jne 9f\n"
        "  expect\n"
        "  call jumps\n"
        "  cmp $0x2001, %rbx; jne 9f\n"
        "  expect\n"
        "  dec %rdi; jnz 1b\n"
        "9:mov %rdi, %rax; pop %rbx; ret\n"
        ".size keep_all, . - keep_all\n");

static void on_alarm(int number)
{
    (void)number;
}

int main(int argc, char **argv)
{
    signal(SIGVTALRM, on_alarm);
    struct itimerval timer = {{0, 2000}, {0, 2000}};
    CHECK(argc == 2 && setitimer(ITIMER_VIRTUAL, &timer, NULL) == 0);
    CHECK(keep_all(atol(argv[1])) == 0);
    return 0;
}
