/*
 * Constants with the bits of `svc`, which must keep them, and syscalls in odd places. With
 * -DUNPROVABLE, there is also a word that nothing shows to be either.
 */
#include "hazard.h"

#include <time.h>

#define SVC 0xd4000001

uint32_t load_literal(void), load_past_exit(void);
long call_with_immediate(void), call_from_table(void);
extern const uint32_t named_table[], bare_table[];

#define FUNCTION(name, body)                                                         \
    __asm__(".text\n.balign 4\n.globl " #name "\n.type " #name ", @function\n" #name \
            ": .cfi_startproc\n" body "\n.cfi_endproc\n.size " #name ", . - " #name)

FUNCTION(load_literal, "ldr w0, 1f\n ret\n mov x8, #177\n 1: .word 0xd4000001");
FUNCTION(load_past_exit, "ldr w0, 1f\n cbz w0, 2f\n ret\n 2: bl abort\n 1: .word 0xd4000001");
FUNCTION(call_with_immediate, "mov x8, #177\n svc #7\n ret");
FUNCTION(call_from_table, "adr x1, 1f\n add x1, x1, #4\n br x1\n"
                          "1: ret\n mov x8, #177\n svc #0\n ret");
__asm__(".text\n.globl named_table\n.type named_table, @object\n"
        "named_table: .word 0xd2801628, 0xd4000001\n.size named_table, 8");
#ifdef UNPROVABLE
__asm__(".text\n.globl bare_table\nbare_table: .word 0xd4000001");
#endif

static const uint32_t constants[] = {0xd2801628, SVC};

static void run(void)
{
    long group = getgid();
    for (int i = 0; i < HOT; i++) {
        CHECK(load_literal() == SVC && load_past_exit() == SVC);
        CHECK(((const volatile uint32_t *)named_table)[1] == SVC);
        CHECK(((const volatile uint32_t *)constants)[1] == SVC);
#ifdef UNPROVABLE
        CHECK(*(const volatile uint32_t *)bare_table == SVC);
#endif
        CHECK(call_with_immediate() == group && call_from_table() == group);
        /* The vDSO leaves this clock to the kernel. */
        CHECK(clock_getres(CLOCK_PROCESS_CPUTIME_ID, &(struct timespec){0}) == 0);
        tick();
    }
}
