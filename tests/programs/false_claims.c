/*
 * Has symbols and USDT notes that point inside an instruction, at a byte that looks like a no-op,
 * and true ones beside them; and functions whose sizes take in constants. x86-64 only.
 */
#include "checkpoint.h"

/* clang-format off */
#define NOTE(address)                                                                 \
    ".pushsection .note.stapsdt, \"\", @note\n.balign 4\n.long 8, 3f - 2f, 3\n"       \
    ".asciz \"stapsdt\"\n2: .quad " address ", 0, 0\n.asciz \"claims\", \"tick\", \"\"\n" \
    "3: .balign 4\n.popsection\n"

#define FUNCTION(name, before, after)                                        \
    ".text\n.globl " name "\n.type " name ", @function\n" name ":\n" before \
    "nop\nmov $0x90909090, %eax\nret\n" after                                \
    ".type " name "_inside, @function\n.set " name "_inside, " name " + 3\n" \
    NOTE(name) NOTE(name " + 3") NOTE(name " + 1")

#define HOLDER(name, before, after)                                               \
    ".globl " name "\n.type " name ", @function\n" name ":\n" before              \
    name "_constant: 2: .long 0x01020304, 0\n" after ".size " name ", . - " name "\n"

#ifdef __x86_64__
__asm__(FUNCTION("claim_described", ".cfi_startproc\n", ".cfi_endproc\n")
        FUNCTION("claim_sized", "", ".size claim_sized, 7\n")
        FUNCTION("claim_bare", "", "")
        HOLDER("holds_in_middle", "jmp 1f\n", "1: mov 2b(%rip), %eax\nret\n")
        HOLDER("holds_at_end", "ret\n", ""));
#endif
/* clang-format on */

unsigned claim_described(void), claim_sized(void), claim_bare(void);
unsigned holds_in_middle(void);
void holds_at_end(void);
extern const volatile unsigned holds_at_end_constant;

int main(void)
{
    for (int i = 0; i < 100; i++)
        CHECK(claim_described() == 0x90909090 && claim_sized() == 0x90909090 &&
              claim_bare() == 0x90909090);
    for (int i = 0; i < 100; i++) {
        holds_at_end();
        CHECK(holds_in_middle() == 0x01020304 && holds_at_end_constant == 0x01020304);
    }
    return 0;
}
