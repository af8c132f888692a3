/* The program's own int3 and its own faults, at the very instructions that a tracer displaces. */
#include "hazard.h"

void begins_with_int3(void);
int begins_with_load(const int *pointer);

__asm__(".text\n"
        ".type begins_with_int3, @function\n"
        "begins_with_int3: int3; nop; nop; nop; nop; nop; ret\n"
        ".size begins_with_int3, . - begins_with_int3\n"
        ".type begins_with_load, @function\n"
        "begins_with_load: nop; movl (%rdi), %eax; nop; nop; nop; ret\n"
        ".size begins_with_load, . - begins_with_load\n");

static const int answer = 42;
static volatile int traps;

HANDLER(on_trap)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    CHECK(registers[REG_RIP] == (greg_t)begins_with_int3 + 1);
    traps++;
}

/* Mends the pointer and tries again, as a garbage collector's barrier does. */
HANDLER(on_fault)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    CHECK(registers[REG_RIP] == (greg_t)begins_with_load + 1 && info->si_addr == NULL);
    registers[REG_RDI] = (greg_t)&answer;
}

static void run(void)
{
    handle(SIGTRAP, on_trap, 0);
    handle(SIGSEGV, on_fault, 0);
    traps = 0;
    for (int i = 0; i < HOT; i++) {
        begins_with_int3();
        CHECK(begins_with_load(NULL) == answer);
        tick();
    }
    printf("%d traps\n", traps);
}
