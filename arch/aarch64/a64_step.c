/* Sums up an A64 instruction as a `struct code_step`, by the manual's top-level groups. */
#include "arch/aarch64/a64_linkage.h"
#include "arch/aarch64/encoding.h"
#include "arch/operand.h"

enum {
    SP = A64_SP_OR_ZERO,
    /* A callee may change x0 to x18, and the call itself changes the link register. */
    CALL_CLOBBERS = ((1 << 19) - 1) | 1 << A64_LINK,
};

/* For a place in which register 31 is zero. */
static uint32_t bit_of(int8_t number)
{
    return number == A64_SP_OR_ZERO ? 0 : 1U << number;
}

static void write_register_or_sp(struct code_step *step, int8_t number)
{
    step->written |= 1U << number;
    step->loses_stack = number == SP;
}

static void add_constant(struct code_step *step, int8_t destination, int8_t source, int32_t amount)
{
    write_register_or_sp(step, destination);
    if (destination == SP && source == SP) {
        step->loses_stack = false;
        step->stack_change = amount;
        return;
    }
    step->kind = STEP_ADD;
    step->destination = destination;
    step->source = source;
    step->offset = amount;
}

static void describe_immediate(uint32_t word, struct code_step *step)
{
    bool is_logical = a64_is(word, 0x1f800000, 0x12000000) && a64_bits(word, 30, 29) != 3;
    if (a64_is_adr_or_adrp(word) && a64_rd(word) != A64_SP_OR_ZERO) {
        step->kind = STEP_ADDRESS;
        step->is_base = true;
        step->destination = a64_rd(word);
        step->target = a64_adr_result(word, step->address);
        step->written = bit_of(a64_rd(word));
    } else if (a64_is(word, 0xbf800000, 0x91000000)) { /* 64-bit add and sub */
        int32_t amount = (int32_t)(a64_bits(word, 21, 10) << 12 * a64_bits(word, 22, 22));
        add_constant(step, a64_rd(word), a64_rn(word), a64_bits(word, 30, 30) ? -amount : amount);
    } else if (is_logical) {
        write_register_or_sp(step, a64_rd(word));
    } else {
        step->written = bit_of(a64_rd(word));
    }
}

static void describe_register_operation(uint32_t word, struct code_step *step)
{
    bool sets_only_flags = a64_is(word, 0x1fe00000, 0x1a400000) || /* ccmp, ccmn */
                           a64_is(word, 0x3fe00400, 0x3a000400) || /* rmif */
                           a64_is(word, 0x3fe00800, 0x3a000800);   /* setf */
    if (sets_only_flags)
        return;
    if (a64_is(word, 0x3f200000, 0x0b200000)) { /* add and sub, extended */
        write_register_or_sp(step, a64_rd(word));
        return;
    }
    step->written = bit_of(a64_rd(word));
    bool is_move = a64_is(word, 0xffe0ffe0, 0xaa0003e0);
    bool is_select = a64_is(word, 0xffe00c00, 0x9a800000);
    if (!(is_move || is_select) || !step->written || !bit_of(a64_rm(word)))
        return;
    step->kind = STEP_COPY;
    step->destination = a64_rd(word);
    step->source = a64_rm(word);
    step->is_conditional = is_select;
    if (is_select && bit_of(a64_rn(word)))
        step->second = a64_rn(word);
}

static void describe_register_branch(uint32_t word, struct code_step *step)
{
    static const enum step_kind kinds[] = {STEP_JUMP_REGISTER, STEP_CALL_REGISTER, STEP_RETURN,
                                           STEP_OTHER};
    /* Bit 24 and the low bits only say how the address is authenticated. */
    step->kind = a64_bits(word, 23, 23) ? STEP_OTHER : kinds[a64_bits(word, 22, 21)];
    step->source = a64_rn(word);
}

static void describe_control(uint32_t word, struct code_step *step)
{
    bool tests_bit = a64_is(word, 0x7e000000, 0x36000000);
    if (a64_is(word, 0x7c000000, 0x14000000)) {
        step->kind = a64_bits(word, 31, 31) ? STEP_CALL : STEP_BRANCH;
        step->target = a64_target(word, step->address, 25, 0);
        step->ends_flow = step->kind == STEP_BRANCH;
    } else if (tests_bit || a64_is(word, 0x7e000000, 0x34000000) ||
               a64_is(word, 0xff000000, 0x54000000)) { /* tbz, cbz, b.cond */
        step->kind = STEP_BRANCH;
        step->is_conditional = true;
        step->target = a64_target(word, step->address, tests_bit ? 18 : 23, 5);
    } else if (a64_is(word, 0xfe000000, 0xd6000000)) {
        describe_register_branch(word, step);
        step->ends_flow = step->kind != STEP_CALL_REGISTER;
    } else if (a64_is(word, 0xffe0001f, 0xd4000001)) { /* svc */
        step->written = bit_of(0);
    } else if (a64_is(word, 0xff000000, 0xd4000000)) { /* brk, hlt */
        step->ends_flow = true;
    } else if (a64_is(word, 0xffe00000, 0xd5200000)) { /* mrs */
        step->written = bit_of(a64_rd(word));
    }
    if (step->kind == STEP_CALL || step->kind == STEP_CALL_REGISTER)
        step->written = CALL_CLOBBERS;
}

/* A load or a store at a constant from its base. */
struct transfer {
    int8_t first, second; /* `second` is A64_SP_OR_ZERO unless it is a pair */
    bool is_load, is_vector, is_whole_word;
    int32_t offset;
    bool updates_base, updates_after;
};

static void describe_transfer(struct transfer transfer, int8_t base, struct code_step *step)
{
    uint32_t registers = transfer.is_vector ? 0 : bit_of(transfer.first) | bit_of(transfer.second);
    step->written = (transfer.is_load ? registers : 0) | (transfer.updates_base ? 1U << base : 0);
    if (base == SP) {
        step->stack_change = transfer.updates_base ? transfer.offset : 0;
        step->pushed = transfer.is_load ? 0 : registers;
    }
    if (!transfer.is_load || !transfer.is_whole_word || !(registers & bit_of(transfer.first)))
        return;
    step->kind = base == SP ? STEP_POP : STEP_LOAD_POINTER;
    step->destination = transfer.first;
    step->source = base;
    step->offset = transfer.updates_after ? 0 : transfer.offset;
    if (bit_of(transfer.second))
        step->second = transfer.second;
}

static struct transfer pair_transfer(uint32_t word)
{
    bool is_vector = a64_bits(word, 26, 26);
    unsigned size = 4U << (is_vector ? a64_bits(word, 31, 30) : a64_bits(word, 31, 31));
    return (struct transfer){
        .first = a64_rd(word),
        .second = (int8_t)a64_bits(word, 14, 10),
        .is_load = a64_bits(word, 22, 22),
        .is_vector = is_vector,
        .is_whole_word = size == sizeof(uint64_t),
        .offset = (int32_t)(a64_signed(word, 21, 15) * size),
        .updates_base = a64_bits(word, 23, 23),
        .updates_after = a64_bits(word, 24, 23) == 1,
    };
}

static struct transfer single_transfer(uint32_t word)
{
    bool is_prefetch = a64_is(word, 0xc4c00000, 0xc0800000);
    bool is_scaled = a64_bits(word, 24, 24);
    return (struct transfer){
        .first = is_prefetch ? A64_SP_OR_ZERO : a64_rd(word),
        .second = A64_SP_OR_ZERO,
        .is_load = a64_bits(word, 23, 22),
        .is_vector = a64_bits(word, 26, 26),
        .is_whole_word = a64_bits(word, 31, 30) == 3,
        .offset = is_scaled ? (int32_t)(a64_bits(word, 21, 10) << a64_bits(word, 31, 30))
                            : (int32_t)a64_signed(word, 20, 12),
        .updates_base = !is_scaled && a64_bits(word, 10, 10),
        .updates_after = !is_scaled && a64_bits(word, 11, 10) == 1,
    };
}

static void describe_memory(uint32_t word, struct code_step *step)
{
    bool is_vector = a64_bits(word, 26, 26);
    if (a64_is(word, 0x3a000000, 0x28000000)) {
        describe_transfer(pair_transfer(word), a64_rn(word), step);
    } else if (a64_is(word, 0x3b000000, 0x39000000) || a64_is(word, 0x3b200000, 0x38000000)) {
        describe_transfer(single_transfer(word), a64_rn(word), step);
    } else if (a64_is(word, 0xff000000, 0x58000000) && bit_of(a64_rd(word))) {
        step->kind = STEP_LOAD_SLOT;
        step->destination = a64_rd(word);
        step->target = a64_target(word, step->address, 23, 5);
        step->written = bit_of(a64_rd(word));
    } else if (a64_is(word, 0x3f000000, 0x08000000)) { /* exclusive, ordered, compare and swap */
        step->written = bit_of(a64_rm(word)) | (a64_bits(word, 22, 22) ? bit_of(a64_rd(word)) : 0);
    } else if (!is_vector && !a64_is(word, 0x3fe00c00, 0x38200800)) { /* but for an indexed store */
        step->written = bit_of(a64_rd(word));
    }
}

static bool moves_vector_to_integer(uint32_t word)
{
    unsigned conversion = a64_bits(word, 18, 16);
    bool is_from_integer = conversion == 2 || conversion == 3 || conversion == 7;
    bool converts = a64_is(word, 0x7f20fc00, 0x1e200000) || a64_is(word, 0x7f200000, 0x1e000000);
    return (converts && !is_from_integer) || a64_is(word, 0xbfe0ec00, 0x0e002c00); /* umov, smov */
}

bool a64_step(struct code *code, struct code_step *step)
{
    *step = code_step_at(code->address);
    if (code->bytes.left < A64_SIZE || code->address % A64_SIZE)
        return false;
    uint32_t word = (uint32_t)cursor_unsigned(&code->bytes, A64_SIZE);
    code->address += A64_SIZE;
    step->length = A64_SIZE;

    if (a64_is(word, 0x1c000000, 0x10000000))
        describe_immediate(word, step);
    else if (a64_is(word, 0x1c000000, 0x14000000))
        describe_control(word, step);
    else if (a64_is(word, 0x0a000000, 0x08000000))
        describe_memory(word, step);
    else if (a64_is(word, 0x0e000000, 0x0a000000))
        describe_register_operation(word, step);
    else if (a64_is(word, 0xffa0f800, 0x04205000)) /* addvl, addpl */
        write_register_or_sp(step, a64_rd(word));
    else if (moves_vector_to_integer(word))
        step->written = bit_of(a64_rd(word));
    else
        step->ends_flow = a64_is(word, 0xffff0000, 0); /* udf */
    return true;
}
