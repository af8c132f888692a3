/* Rewrites one of its own functions, as a hot-patching library does, and reads the result back. */
#include "hazard.h"

int answer(void);

/* Each returns 1. In its first four bytes, the constant begins at bit CONSTANT_SHIFT. */
#ifdef __aarch64__
#define BODY "mov w0, #1\n ret\n"
#define BARE_OPCODE 0x52800000
#define CONSTANT_SHIFT 5
#else
#define BODY "mov $1, %eax\n ret\n"
#define BARE_OPCODE 0xb8
#define CONSTANT_SHIFT 8
#endif

__asm__(".text\n.balign 16\n.globl answer\n.type answer, @function\n"
        "answer: .cfi_startproc\n" BODY ".cfi_endproc\n.size answer, . - answer");

static void set_answer(uint32_t value)
{
    char *code = (char *)answer;
    uint32_t word;
    void *page = code - (uintptr_t)code % PAGE;
    CHECK(mprotect(page, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
    memcpy(&word, code, sizeof word);
    CHECK((word & ~(3 << CONSTANT_SHIFT)) == BARE_OPCODE);
    word = BARE_OPCODE | value << CONSTANT_SHIFT;
    memcpy(code, &word, sizeof word);
    __builtin___clear_cache(code, code + sizeof word);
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
