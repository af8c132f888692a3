/* The program's own breakpoint and faults, at the very instructions that a tracer displaces. */
#include "hazard.h"
#include "machine.h"

void begins_with_trap(void);
int begins_with_load(const int *pointer);

#ifdef __aarch64__
#define TRAP "brk #0"
#define LOAD "ldr w0, [x0]"
#define PC_AT_TRAP 0
#define PC_AT_LOAD 4
#else
#define TRAP "int3"
#define LOAD "movl (%rdi), %eax"
#define PC_AT_TRAP 1
#define PC_AT_LOAD 1
#endif

__asm__(".text\n.globl begins_with_trap, begins_with_load\n"
        ".type begins_with_trap, @function\n"
        "begins_with_trap: " TRAP "; nop; nop; nop; nop; nop; ret\n"
        ".size begins_with_trap, . - begins_with_trap\n"
        ".type begins_with_load, @function\n"
        "begins_with_load: nop; " LOAD "; nop; nop; nop; ret\n"
        ".size begins_with_load, . - begins_with_load\n");

static const int answer = 42;
static volatile int traps;

HANDLER(on_trap)
{
    CHECK((uintptr_t)CONTEXT_PC(context) == (uintptr_t)begins_with_trap + PC_AT_TRAP);
    CONTEXT_PC(context) += INSTRUCTION_ALIGNMENT - PC_AT_TRAP;
    traps++;
}

/* Mends the pointer and tries again, as a garbage collector's barrier does. */
HANDLER(on_fault)
{
    CHECK((uintptr_t)CONTEXT_PC(context) == (uintptr_t)begins_with_load + PC_AT_LOAD);
    CHECK(info->si_addr == NULL);
    CONTEXT_FIRST_ARGUMENT(context) = (intptr_t)&answer;
}

static void run(void)
{
    handle(SIGTRAP, on_trap, 0);
    handle(SIGSEGV, on_fault, 0);
    traps = 0;
    for (int i = 0; i < HOT; i++) {
        begins_with_trap();
        CHECK(begins_with_load(NULL) == answer);
        tick();
    }
    printf("%d traps\n", traps);
}
