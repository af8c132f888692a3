/*
 * Moved A64 instructions do what they did, at any distance, and can be abandoned at any step. A
 * model runs the few instructions that the moved code is made of, so this needs no such processor.
 */
#include "random.h"
#include "unit.h"

#include "arch/aarch64/aarch64_cpu.h"

enum {
    TRIALS = 2000,
    STACK_WORDS = 16,
    NEAR = 60 << 20,
};

#define STACK_TOP UINT64_C(0xffffe0000000)

struct machine {
    struct memory memory;
    struct registers registers;
    uint64_t stack[STACK_WORDS];
    /* The last load through a register that is not sp, less its base; and where it read. */
    uint32_t load;
    target_addr loaded_from;
    /* The last branch by a register. */
    uint32_t leap;
    /* A conditional branch, less its distance; the bits of that; and what it decides. */
    uint32_t condition, distance_mask;
    bool is_taken;
};

static uint64_t *stack_word(const struct machine *machine, target_addr address)
{
    size_t index = (STACK_TOP - address) / sizeof(uint64_t);
    assert_in_range(index, 3, STACK_WORDS); /* the two words below sp are left alone */
    return (uint64_t *)&machine->stack[STACK_WORDS - index];
}

static size_t read_stack(const struct memory *memory, target_addr address, void *out, size_t size)
{
    memcpy(out, stack_word(CONTAINER_OF(memory, struct machine, memory), address), size);
    return size;
}

static int64_t extend(uint64_t value, int bits)
{
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static void move_pair(struct machine *machine, uint32_t word)
{
    uint64_t *x = machine->registers.word;
    uint64_t *slots = stack_word(machine, x[SP] + 8 * (uint64_t)extend(word >> 15, 7));
    uint64_t *pair[] = {&x[word & 31], &x[word >> 10 & 31]};
    for (size_t i = 0; i < COUNT_OF(pair); i++) {
        if (word & 1 << 22)
            *pair[i] = slots[i];
        else
            slots[i] = *pair[i];
    }
}

/* Returns where the thread goes next. */
static target_addr step(struct machine *machine, uint32_t word, const struct code_point *point)
{
    uint64_t *x = machine->registers.word;
    unsigned shift = 16 * (word >> 21 & 3);
    if (word == 0xd4200000)
        return point->far_target;
    if (word >> 26 == 5)
        return point->address + 4 * (uint64_t)extend(word, 26);
    if (machine->condition && (word & ~machine->distance_mask) == machine->condition)
        return point->address +
               (machine->is_taken ? 4 * ((word & machine->distance_mask) >> 5) : 4);
    if (word >> 25 == 0x6b) {
        machine->leap = word;
        return x[word >> 5 & 31];
    }
    if ((word & 0xdf800000) == 0xd2800000) {
        uint64_t kept = word >> 29 & 1 ? x[word & 31] & ~(UINT64_C(0xffff) << shift) : 0;
        x[word & 31] = kept | (uint64_t)(word >> 5 & 0xffff) << shift;
    } else if ((word & 0xff8003e0) == 0xa90003e0) {
        move_pair(machine, word);
    } else if ((word & 0x3b3ffc00) == 0x39000000) {
        machine->load = word & ~UINT32_C(0x3e0);
        machine->loaded_from = x[word >> 5 & 31];
    } else if (word != 0xd503201f) {
        fail_msg("the model cannot run %08x", word);
    }
    return point->address + 4;
}

static target_addr any_address(void)
{
    return UINT64_C(0xaaaa00000000) + 4 * random_below(1 << 28);
}

static struct machine any_machine(void)
{
    struct machine machine = {.memory = {read_stack}};
    for (size_t i = 0; i < SP; i++)
        machine.registers.word[i] = any_address() << 8;
    machine.registers.word[SP] = STACK_TOP;
    return machine;
}

static int64_t any_distance(int bits)
{
    int64_t most = (INT64_C(1) << (bits - 1)) - 1;
    const int64_t choices[] = {most, -most - 1, extend(random_below(UINT32_MAX), bits)};
    return choices[random_below(COUNT_OF(choices))];
}

static struct instruction decoded(uint32_t word, target_addr address)
{
    struct instruction instruction;
    assert_true(aarch64_decode((const uint8_t *)&word, sizeof word, address, &instruction));
    return instruction;
}

static void assert_same_but(const struct registers *a, const struct registers *b, size_t written)
{
    for (size_t i = 0; i <= SP; i++)
        if (i != written)
            assert_int_equal(a->word[i], b->word[i]);
}

/*
 * Moves the instruction and runs it, until the thread leaves. Returns where it goes. At each step,
 * the engine must be able to recover every register but the one that the instruction writes.
 */
static target_addr run_moved(struct machine *machine, uint32_t word, target_addr address,
                             size_t written)
{
    static struct code_writer code;
    struct instruction instruction = decoded(word, address);
    code_start(&code,
               random_below(2) ? any_address() : address - NEAR + 4 * random_below(NEAR / 2));
    code.state.original = address;
    assert_true(aarch64_relocate(&code, &instruction, instruction.target));
    code.state = (struct code_point){.original = address + 4};
    assert_true(aarch64_write_jump(&code, address + 4));

    const struct registers before = machine->registers;
    target_addr promised = address;
    for (size_t at = 0;;) {
        const struct code_point *point = &code.points[at];
        struct registers recovered = machine->registers;
        if (point->stack == STACK_SPILLED)
            aarch64_reload_spilled(&machine->memory, &recovered);
        assert_same_but(&recovered, &before, written);
        assert_true(promised == address || promised == point->original);
        promised = point->original;

        memcpy(&word, code.bytes + 4 * at, sizeof word);
        target_addr next = step(machine, word, point);
        if (word >> 26 == 5 && next != point->address + 8 && !point->far_target)
            assert_true(promised == address || promised == next);
        bool stays = next > point->address && next <= point->address + 8 && next < code_here(&code);
        if (!stays) {
            assert_same_but(&machine->registers, &before, written);
            return next;
        }
        at = (next - code.base) / 4;
    }
}

#define NOTHING SIZE_MAX

TEST(branches_and_calls_reach_their_targets)
{
    for (int i = 0; i < TRIALS; i++) {
        struct machine machine = any_machine();
        target_addr address = any_address();
        int64_t distance = any_distance(26);
        uint32_t is_call = i % 2;
        uint32_t word = 0x14000000 | is_call << 31 | ((uint32_t)distance & 0x3ffffff);
        assert_int_equal(run_moved(&machine, word, address, is_call ? LINK : NOTHING),
                         address + 4 * (uint64_t)distance);
        assert_true(!is_call || machine.registers.word[LINK] == address + 4);
    }
}

TEST(conditional_branches_go_both_ways)
{
    static const struct {
        uint32_t word;
        int bits;
    } forms[] = {
        {0x5400000b, 19}, /* b.lt */
        {0x54000011, 19}, /* bc.ne */
        {0x34000003, 19}, /* cbz w3 */
        {0xb500001e, 19}, /* cbnz x30 */
        {0x36180002, 14}, /* tbz w2, #3 */
        {0xb7f80009, 14}, /* tbnz x9, #63 */
        {0xf4c20001, 9},  /* cbeq x1, x2 */
    };
    for (int i = 0; i < TRIALS; i++) {
        struct machine machine = any_machine();
        size_t form = (size_t)i % COUNT_OF(forms);
        target_addr address = any_address();
        int64_t distance = any_distance(forms[form].bits);
        machine.condition = forms[form].word;
        machine.distance_mask = ((UINT32_C(1) << forms[form].bits) - 1) << 5;
        machine.is_taken = i % 2;
        uint32_t word = machine.condition | ((uint32_t)distance << 5 & machine.distance_mask);
        assert_int_equal(run_moved(&machine, word, address, NOTHING),
                         address + (machine.is_taken ? 4 * (uint64_t)distance : 4));
    }
}

TEST(a_call_through_a_register_leaves_the_real_return_address)
{
    /* blr x3, blraaz x3 and blrab x3, x4; and the same as jumps. */
    static const uint32_t forms[][2] = {
        {0xd63f0060, 0xd61f0060}, {0xd63f087f, 0xd61f087f}, {0xd73f0c64, 0xd71f0c64}};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct machine machine = any_machine();
        target_addr address = any_address();
        assert_int_equal(run_moved(&machine, forms[i][0], address, LINK),
                         machine.registers.word[3]);
        assert_int_equal(machine.registers.word[LINK], address + 4);
        assert_int_equal(machine.leap, forms[i][1]);
    }
}

TEST(addresses_keep_their_values)
{
    for (int i = 0; i < TRIALS; i++) {
        struct machine machine = any_machine();
        target_addr address = any_address();
        uint64_t distance = (uint64_t)any_distance(21);
        uint32_t is_page = i % 2;
        uint32_t number = (uint32_t)random_below(SP);
        uint32_t word = 0x10000000 | is_page << 31 | (uint32_t)(distance & 3) << 29 |
                        (uint32_t)(distance >> 2 & 0x7ffff) << 5 | number;
        assert_int_equal(run_moved(&machine, word, address, number), address + 4);
        assert_int_equal(machine.registers.word[number],
                         is_page ? address / 4096 * 4096 + distance * 4096 : address + distance);
    }
}

TEST(literals_are_read_from_where_they_lie)
{
    /* Of w, x, a signed word, s, d and q; and a prefetch, which is dropped. */
    static const uint32_t forms[][2] = {{0x18000000, 0xb9400000}, {0x58000000, 0xf9400000},
                                        {0x98000000, 0xb9800000}, {0x1c000000, 0xbd400000},
                                        {0x5c000000, 0xfd400000}, {0x9c000000, 0x3dc00000},
                                        {0xd8000000, 0}};
    for (int i = 0; i < TRIALS; i++) {
        struct machine machine = any_machine();
        const uint32_t *form = forms[(size_t)i % COUNT_OF(forms)];
        target_addr address = any_address();
        int64_t distance = any_distance(19);
        uint32_t number = (uint32_t)random_below(SP);
        uint32_t word = form[0] | ((uint32_t)distance & 0x7ffff) << 5 | number;
        bool writes_integer = form[1] && !(word & 1 << 26);
        assert_int_equal(run_moved(&machine, word, address, writes_integer ? number : NOTHING),
                         address + 4);
        assert_int_equal(machine.load, form[1] ? form[1] | number : 0);
        assert_int_equal(machine.loaded_from, form[1] ? address + 4 * (uint64_t)distance : 0);
    }
}

TEST(what_cannot_be_moved_is_refused)
{
    /* blr x30; blraa x1, x30; paciasppc; pacm; autiasppc; retaasppc */
    static const uint32_t words[] = {0xd63f03c0, 0xd73f083e, 0xdac1a3fe,
                                     0xd50324ff, 0xf380003f, 0x5500003f};
    static struct code_writer code;
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        struct instruction instruction = decoded(words[i], any_address());
        code_start(&code, instruction.address - NEAR);
        assert_false(aarch64_relocate(&code, &instruction, 0));
    }
}

TEST(pads_and_bonds_are_recognized)
{
    static const struct {
        uint32_t word;
        enum landing_pad pad;
        enum instruction_bond bond;
    } known[] = {
        {0xd503241f},                       /* bti */
        {0xd503245f, PAD_FOR_CALLS},        /* bti c */
        {0xd503249f, PAD_FOR_JUMPS},        /* bti j */
        {0xd50324df, PAD_FOR_JUMPS},        /* bti jc */
        {0xd503233f, PAD_FOR_CALLS},        /* paciasp */
        {0xd503237f, PAD_FOR_CALLS},        /* pacibsp */
        {0xd50323bf},                       /* autiasp */
        {0x885ffc01, .bond = BOND_OPENS},   /* ldaxr w1, [x0] */
        {0xc87f0801, .bond = BOND_OPENS},   /* ldxp x1, x2, [x0] */
        {0x08017c02, .bond = BOND_CLOSES},  /* stxrb w1, w2, [x0] */
        {0x88dffc01},                       /* ldar w1, [x0] */
        {0x48607c82},                       /* caspa x0, x1, x2, x3, [x4] */
        {0x0420bc20, .bond = BOND_TO_NEXT}, /* movprfx z0, z1 */
        {0x04912420, .bond = BOND_TO_NEXT}, /* movprfx z0.s, p1/m, z1.s */
        {0x19010440, .bond = BOND_TO_NEXT}, /* cpyfp [x0]!, [x1]!, x2! */
        {0x19410440, .bond = BOND_TO_NEXT}, /* cpyfm */
        {0x19810440},                       /* cpyfe */
        {0x19c24420, .bond = BOND_TO_NEXT}, /* setm [x0]!, x1!, x2 */
        {0x19c28420},                       /* sete */
    };
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        struct instruction instruction = decoded(known[i].word, any_address());
        assert_int_equal(instruction.landing_pad, known[i].pad);
        assert_int_equal(instruction.bond, known[i].bond);
    }
}

RUN_TESTS(cmocka_unit_test(branches_and_calls_reach_their_targets),
          cmocka_unit_test(conditional_branches_go_both_ways),
          cmocka_unit_test(a_call_through_a_register_leaves_the_real_return_address),
          cmocka_unit_test(addresses_keep_their_values),
          cmocka_unit_test(literals_are_read_from_where_they_lie),
          cmocka_unit_test(what_cannot_be_moved_is_refused),
          cmocka_unit_test(pads_and_bonds_are_recognized))
