/*
 * Decoding A64 instructions, and rewriting them to run at another address.
 *
 * A rewritten instruction changes only what the original would before its last step, so a thread
 * that stops in the middle can be sent back to run the original.
 */
#include "arch/aarch64/aarch64_cpu.h"
#include "arch/aarch64/spill.h"

enum kind {
    KIND_PLAIN,
    KIND_BRANCH,
    KIND_CALL,
    KIND_CONDITIONAL,
    KIND_REGISTER_CALL,
    KIND_LEAVES, /* by a register or a trap */
    KIND_SYSCALL,
    KIND_ADDRESS,
    KIND_LITERAL,
    KIND_SIGNS_PC, /* the pc goes into a pointer's signature, so it cannot be moved */
};

/* The first that matches counts. Any distance is a signed count of instructions. */
static const struct form {
    uint32_t mask, value;
    enum kind kind;
    uint8_t distance_shift, distance_bits;
    enum instruction_bond bond;
    enum landing_pad landing_pad;
} forms[] = {
    {0xfc000000, 0x14000000, KIND_BRANCH, 0, 26},
    {0xfc000000, 0x94000000, KIND_CALL, 0, 26},
    {0xff000000, 0x54000000, KIND_CONDITIONAL, 5, 19}, /* b.cond, bc.cond */
    {0x7e000000, 0x34000000, KIND_CONDITIONAL, 5, 19}, /* cbz, cbnz */
    {0x7e000000, 0x36000000, KIND_CONDITIONAL, 5, 14}, /* tbz, tbnz */
    {0x7e000000, 0x74000000, KIND_CONDITIONAL, 5, 9},  /* cb<cc> */
    {0xfee00000, 0xd6200000, KIND_REGISTER_CALL},      /* blr, blraa and their kin */
    {0xfe000000, 0xd6000000, KIND_LEAVES},             /* br, ret and theirs */
    {0xffe0001f, 0xd4000001, KIND_SYSCALL},
    {0xff000000, 0xd4000000, KIND_LEAVES}, /* brk, hlt */
    {0xffff0000, 0x00000000, KIND_LEAVES}, /* udf */
    {0x1f000000, 0x10000000, KIND_ADDRESS},
    {0x3b000000, 0x18000000, KIND_LITERAL, 5, 19},

    {0xffffffff, 0xd503245f, .landing_pad = PAD_FOR_CALLS},                /* bti c */
    {0xffffffbf, 0xd503249f, .landing_pad = PAD_FOR_JUMPS},                /* bti j, bti jc */
    {0xffffffbf, 0xd503233f, .landing_pad = PAD_FOR_CALLS},                /* paciasp, pacibsp */
    {0xfffffbff, 0xdac1a3fe, KIND_SIGNS_PC, .landing_pad = PAD_FOR_CALLS}, /* paci[ab]sppc */
    {0xfffffbff, 0xdac183fe, KIND_SIGNS_PC},                               /* pacnbi[ab]sppc */
    {0xffffffff, 0xd50324ff, KIND_SIGNS_PC},                               /* pacm */
    {0xffc0001f, 0xf380001f, KIND_SIGNS_PC},                               /* auti[ab]sppc */
    {0xffc0001f, 0x5500001f, KIND_SIGNS_PC},                               /* reta[ab]sppc */

    {0xbfa00000, 0x08200000}, /* casp, which lies among the exclusives */
    {0x3fc00000, 0x08400000, .bond = BOND_OPENS},
    {0x3fc00000, 0x08000000, .bond = BOND_CLOSES},
    {0xfffffc00, 0x0420bc00, .bond = BOND_TO_NEXT}, /* movprfx */
    {0xff3ee000, 0x04102000, .bond = BOND_TO_NEXT}, /* the same with a predicate */
    {0x3ba00c00, 0x19000400, .bond = BOND_TO_NEXT}, /* the first two steps of cpy */
    {0x3be08c00, 0x19c00400, .bond = BOND_TO_NEXT}, /* and of set */
    {0, 0},
};

#define OPCODE_NOP UINT32_C(0xd503201f)

static const struct form *form_of(uint32_t word)
{
    const struct form *form = forms;
    while (!a64_is(word, form->mask, form->value))
        form++;
    return form;
}

static target_addr aimed_at(const struct form *form, uint32_t word, target_addr address)
{
    return a64_target(word, address, form->distance_shift + form->distance_bits - 1,
                      form->distance_shift);
}

static enum instruction_flow flow_of(enum kind kind)
{
    switch (kind) {
    case KIND_CALL:
    case KIND_REGISTER_CALL:
        return FLOW_CALL;
    case KIND_CONDITIONAL:
        return FLOW_BRANCH;
    case KIND_BRANCH:
    case KIND_LEAVES:
        return FLOW_JUMP;
    case KIND_SYSCALL:
        return FLOW_SYSCALL;
    default:
        return FLOW_NEXT;
    }
}

bool aarch64_decode(const uint8_t *bytes, size_t size, target_addr address,
                    struct instruction *instruction)
{
    uint32_t word;
    if (size < sizeof word || address % sizeof word)
        return false;
    memcpy(&word, bytes, sizeof word);
    const struct form *form = form_of(word);
    *instruction = (struct instruction){
        .address = address,
        .flow = flow_of(form->kind),
        .bond = form->bond,
        .landing_pad = form->landing_pad,
        .is_padding = word == OPCODE_NOP,
        .size = sizeof word,
    };
    if (form->distance_bits && form->kind != KIND_LITERAL)
        instruction->target = aimed_at(form, word, address);
    memcpy(instruction->bytes, bytes, sizeof word);
    return true;
}

/* Going further would take a register, and where a jump leads none is free. */
bool aarch64_write_jump(struct code_writer *code, target_addr target)
{
    const uint64_t reach = 128 << 20;
    bool is_near = target - code_here(code) + reach < 2 * reach;
    code->state.far_target = is_near ? 0 : target;
    aarch64_add(code, is_near ? aarch64_branch(code_here(code), target) : OPCODE_BRK);
    code->state.far_target = 0;
    return true;
}

void aarch64_add_constant(struct code_writer *code, unsigned number, uint64_t value, size_t size)
{
    const uint32_t movz = 0xd2800000;
    const uint32_t movk = 0xf2800000;
    for (uint32_t part = 0; part < size / sizeof(uint16_t); part++)
        aarch64_add(code, (part ? movk : movz) | part << 21 |
                              (uint32_t)(uint16_t)(value >> 16 * part) << 5 | number);
}

static const uint8_t spilled[] = {X13, X14, X15, X16, X17, LINK};

static void add_pairs(struct code_writer *code, uint32_t opcode)
{
    for (size_t i = 0; i < COUNT_OF(spilled); i += 2) {
        uint32_t words_from_sp = (uint32_t)(SPILL_OFFSET / (int)sizeof(uint64_t) + (int)i) & 0x7f;
        aarch64_add(code,
                    opcode | words_from_sp << 15 | spilled[i + 1] << 10 | SP << 5 | spilled[i]);
    }
}

void aarch64_add_spill(struct code_writer *code)
{
    add_pairs(code, 0xa9000000); /* stp */
    code->state.stack = STACK_SPILLED;
}

void aarch64_add_reload(struct code_writer *code)
{
    add_pairs(code, 0xa9400000); /* ldp */
    code->state.stack = STACK_INTACT;
}

void aarch64_reload_spilled(const struct memory *memory, struct registers *registers)
{
    uint64_t values[COUNT_OF(spilled)];
    if (memory_read(memory, registers->word[SP] + (uint64_t)SPILL_OFFSET, values, sizeof values))
        for (size_t i = 0; i < COUNT_OF(spilled); i++)
            registers->word[spilled[i]] = values[i];
}

/* The condition stays as it is, and hops over the jump that falls through. */
static bool relocate_conditional(struct code_writer *code, const struct instruction *instruction,
                                 uint32_t word, target_addr target)
{
    const struct form *form = form_of(word);
    uint32_t distance_mask = ((UINT32_C(1) << form->distance_bits) - 1) << form->distance_shift;
    aarch64_add(code, (word & ~distance_mask) | UINT32_C(2) << form->distance_shift);
    code->state = (struct code_point){.original = instruction->address + A64_SIZE};
    aarch64_add(code, OPCODE_B | 2);
    code->state.original = instruction->target;
    return aarch64_write_jump(code, target);
}

static bool relocate_call(struct code_writer *code, const struct instruction *instruction,
                          uint32_t word, target_addr target)
{
    const uint32_t links = 1 << 21;
    const uint32_t has_modifier = 1 << 24;
    aarch64_add_constant(code, LINK, instruction->address + A64_SIZE, sizeof(target_addr));
    if (form_of(word)->kind == KIND_CALL)
        return aarch64_write_jump(code, target);
    aarch64_add(code, word & ~links);
    return a64_rn(word) != LINK && !((word & has_modifier) && a64_rd(word) == LINK);
}

static bool relocate_literal(struct code_writer *code, uint32_t word, target_addr address)
{
    /* The same loads through a register: of w, x and a signed word; of s, d and q. */
    static const uint32_t loads[2][4] = {{0xb9400000, 0xf9400000, 0xb9800000},
                                         {0xbd400000, 0xfd400000, 0x3dc00000}};
    bool is_vector = a64_bits(word, 26, 26);
    uint32_t load = loads[is_vector][a64_bits(word, 31, 30)];
    uint32_t destination = a64_bits(word, 4, 0);
    if (!load || (!is_vector && destination == A64_SP_OR_ZERO)) {
        aarch64_add(code, OPCODE_NOP); /* for a prefetch */
        return !is_vector;
    }
    uint32_t base = is_vector ? X16 : destination;
    if (is_vector)
        aarch64_add_spill(code);
    aarch64_add_constant(code, base, aimed_at(form_of(word), word, address), sizeof address);
    aarch64_add(code, load | base << 5 | destination);
    if (is_vector)
        aarch64_add_reload(code);
    return true;
}

bool aarch64_relocate(struct code_writer *code, const struct instruction *instruction,
                      target_addr target)
{
    uint32_t word;
    memcpy(&word, instruction->bytes, sizeof word);
    enum kind kind = form_of(word)->kind;
    switch (kind) {
    case KIND_BRANCH:
        return aarch64_write_jump(code, target);
    case KIND_CALL:
    case KIND_REGISTER_CALL:
        return relocate_call(code, instruction, word, target);
    case KIND_CONDITIONAL:
        return relocate_conditional(code, instruction, word, target);
    case KIND_ADDRESS:
        aarch64_add_constant(code, a64_bits(word, 4, 0), a64_adr_result(word, instruction->address),
                             sizeof(target_addr));
        return true;
    case KIND_LITERAL:
        return relocate_literal(code, word, instruction->address);
    default:
        aarch64_add(code, word);
        return kind != KIND_SIGNS_PC;
    }
}
