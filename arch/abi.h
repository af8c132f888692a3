/*
 * One const descriptor for each ABI that a target may run. src/ reaches everything specific to an
 * architecture through it, and has no architecture #ifdef.
 *
 * To port xtrace, add arch/NAME with a `struct abi` and each of its parts; the header named beside
 * a part says what that part must do. Name the port in configure.ac, and its files in
 * arch/local.mk. A build has one port, whose folder is on the include path for what must be known
 * at compile time: agent_machine.h (see arch/agent.h), kernel_constants.h (see arch/layouts.h) and
 * port.h, which has these sizes for all of the port's ABIs:
 *
 *     AGENT_FRAME_REGISTERS    how many registers a hook saves, by DWARF number; for assembly too
 *     ARGUMENT_REGISTERS       how many integer registers carry arguments
 *     CALL_INTEGER_WORDS       those, and any others that are read at a function's entry
 *     FLOAT_REGISTER_WORDS     how many words of each vector register are kept
 *     CALL_FLOAT_WORDS         the words of all that carry arguments
 *     CALL_FLOAT_RESULT_WORDS  the words of all that carry a result
 */
#pragma once

#include "base/types.h"

struct variant_call {
    const char *name;         /* NULL if the number is unassigned */
    const char *described_as; /* the syscall whose parameters it has */
    const struct abi *layout; /* of its structs; NULL if the kernel never runs it */
};

/* Further syscalls of an ABI, with a bit set in their numbers. Only the decoders know them. */
struct abi_variant {
    const char *name;
    uint64_t mark;
    size_t count; /* at most VARIANT_CALL_LIMIT */
    struct variant_call (*call_at)(size_t index);
    uint16_t frame_mask; /* as abi_layouts.rt_frame_mask */
};

struct abi {
    const char *name;
    unsigned index; /* in `abis` */
    unsigned word_size;
    uint32_t audit_arch; /* as ptrace and seccomp report it */
    uint16_t elf_machine;

    /* By number; NULL where a number is unassigned. */
    const char *const *syscall_names;
    size_t syscall_count;
    const struct abi_variant *variant; /* or NULL; only the first ABI may have one */

    /* For xtrace's own ABI: what the kernel's function for a syscall has before that name. */
    const char *kernel_entry_prefix;

    /* arch/subcalls.h, or NULL. They are seen only at a stop, so such an ABI has no agent. */
    const struct abi_subcalls *subcalls;

    const struct abi_layouts *layouts; /* arch/layouts.h: how the kernel's structs differ */

    const struct abi_calling *calling; /* arch/calling.h: where arguments and results travel */

    const struct abi_linkage *linkage; /* arch/linkage.h: PLT and GOT forms, USDT operands */

    const struct abi_unwind *unwind; /* arch/unwind.h: what an unwinder must know */

    const struct abi_cpu *cpu; /* arch/cpu.h: registers, breakpoints, moving instructions */

    const struct abi_agent *agent; /* arch/agent.h; NULL keeps every site a trap */
};

enum {
    ABI_MAX = 2,
    SYSCALL_NUMBER_LIMIT = 512,
    VARIANT_CALL_LIMIT = 548
};

/* xtrace's own ABI first. Only the replay of another architecture's recording changes them. */
extern const struct abi *abis[ABI_MAX];
extern size_t abi_count;

/* Each returns NULL if there is none. */
const struct abi *abi_for_audit_arch(uint32_t audit_arch);
const struct abi *abi_for_elf_machine(uint16_t machine);
const struct abi *abi_for_word_size(size_t word_size);
const char *abi_syscall_name(const struct abi *abi, uint64_t number);

/* All zeroes if the number is no variant's. */
struct variant_call abi_variant_call(const struct abi *abi, uint64_t number);

static inline bool abi_is_variant(const struct abi *abi, uint64_t number)
{
    return abi->variant && number >= abi->variant->mark && number < 2 * abi->variant->mark;
}

/* "64 bit", "32 bit" or "x32". */
const char *abi_mode_name(const struct abi *abi, uint64_t number);

/* Cuts a value to the ABI's word. */
static inline uint64_t abi_word(const struct abi *abi, uint64_t value)
{
    return abi->word_size == sizeof(uint32_t) ? (uint32_t)value : value;
}

/* Returns -1 if the ABI has no such syscall. */
int abi_syscall_number(const struct abi *abi, const char *name);

enum {
    FRAME_REGISTER_COUNT = 32
};

/* A thread's integer registers, as an unwinder wants them. */
struct frame_registers {
    target_addr pc;
    uint32_t known;                       /* a bit for each entry of `value` */
    uint64_t value[FRAME_REGISTER_COUNT]; /* by DWARF number */
};
