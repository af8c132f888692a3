/* Telling an `svc` from data that looks like one. */
#include "arch/aarch64/aarch64.h"
#include "arch/aarch64/aarch64_cpu.h"
#include "arch/syscall_sites.h"

#include <signal.h>
#include <sys/ucontext.h>

static bool sets_number(uint32_t word)
{
    static const struct {
        uint32_t mask, value;
    } forms[] = {
        {0x7fff8000, 0x52800000}, /* movz, of a number below 1024 */
        {0x7f8003e0, 0x320003e0}, /* orr of zero and a constant */
        {0x7fe0ffe0, 0x2a0003e0}, /* mov from a register */
        {0xfffffc00, 0x93407c00}, /* sxtw */
        {0xbfc00000, 0xb9400000}, /* ldr */
        {0xffc00000, 0xb9800000}, /* ldrsw */
    };
    for (size_t i = 0; i < COUNT_OF(forms) && a64_rd(word) == X8; i++)
        if (a64_is(word, forms[i].mask, forms[i].value))
            return true;
    return false;
}

static struct word_facts examine(uint32_t word, target_addr address)
{
    /* Of w, x, a signed word and a prefetch; of s, d and q. */
    static const uint8_t literal_sizes[2][4] = {{4, 8, 4, 0}, {4, 8, 16, 0}};
    struct word_facts facts = {.sets_number = sets_number(word)};
    if (a64_is(word, 0x7fff801f, 0x52800000 | X8))
        facts.number = (uint16_t)a64_bits(word, 20, 5);
    if (a64_is(word, 0x3b000000, 0x18000000)) {
        target_addr start = a64_target(word, address, 23, 5);
        size_t size = literal_sizes[a64_bits(word, 26, 26)][a64_bits(word, 31, 30)];
        facts.literal = (struct address_range){start, start + size};
    } else if (a64_is_adr_or_adrp(word) && !a64_bits(word, 31, 31)) {
        facts.address_taken = a64_adr_result(word, address);
    }
    return facts;
}

const struct abi_syscall_sites aarch64_syscall_sites = {
    /* Linux ignores the immediate. */
    .mask = 0xffe0001f,
    .value = OPCODE_SVC,
    .trampoline_lead = 0xd2801168, /* mov x8, #SYS_rt_sigreturn */
    .examine = examine,
    .frame_pc_offset = sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.pc),
    .frame_stack_offset = sizeof(siginfo_t) + offsetof(ucontext_t, uc_stack),
};
