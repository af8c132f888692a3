/* Rewrites one of its own functions, as a hot-patching library does, and reads the result back. */
#include "hazard.h"

int answer(void);
__asm__(".text\n.balign 16\n.globl answer\n.type answer, @function\n"
        "answer: .cfi_startproc\n mov $1, %eax\n ret\n .cfi_endproc\n.size answer, . - answer");

static void set_answer(unsigned char value)
{
    unsigned char *code = (unsigned char *)answer;
    void *page = code - (uintptr_t)code % PAGE;
    CHECK(mprotect(page, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
    CHECK(code[0] == 0xb8);
    code[1] = value;
    CHECK(mprotect(page, PAGE, PROT_READ | PROT_EXEC) == 0);
}

static void run(void)
{
    for (unsigned char value = 2; value <= 3; value++) {
        set_answer(value);
        for (int i = 0; i < HOT; i++) {
            CHECK(answer() == value);
            tick();
        }
    }
}
