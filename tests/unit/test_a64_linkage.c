/* These parts of the aarch64 port only read bytes and text, so they are tested on any machine. */
#include "arch/aarch64/a64_linkage.h"
#include "unit.h"

#include <string.h>

enum {
    AT = 0x10ff0,
    SP = 31
};

static struct code_step step_of(uint32_t word)
{
    struct code code = {{(const uint8_t *)&word, sizeof word}, AT};
    struct code_step step;
    assert_true(a64_step(&code, &step));
    return step;
}

TEST(follows_control)
{
    static const struct {
        uint32_t word;
        enum step_kind kind;
        bool ends_flow;
        target_addr target;
    } cases[] = {
        {0x17ffffff, STEP_BRANCH, true, AT - 4},   /* b */
        {0x94000002, STEP_CALL, false, AT + 8},    /* bl */
        {0x54ffffc1, STEP_BRANCH, false, AT - 8},  /* b.ne */
        {0xb7ffffe0, STEP_BRANCH, false, AT - 4},  /* tbnz x0, #63 */
        {0xd61f0220, STEP_JUMP_REGISTER, true},    /* br x17 */
        {0xd73f0822, STEP_CALL_REGISTER, false},   /* blraa x1, x2 */
        {0xd65f0bff, STEP_RETURN, true},           /* retaa */
        {0xd503245f, STEP_OTHER, false},           /* bti c */
        {0xd4207d00, STEP_OTHER, true},            /* brk */
        {0xf0ffffe0, STEP_ADDRESS, false, 0xf000}, /* adrp, one page down */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct code_step step = step_of(cases[i].word);
        assert_int_equal(step.kind, cases[i].kind);
        assert_int_equal(step.ends_flow, cases[i].ends_flow);
        assert_int_equal(step.target, cases[i].target);
    }
}

TEST(follows_the_stack)
{
    struct code_step push = step_of(0xa9be7bfd); /* stp x29, x30, [sp, #-32]! */
    assert_true(push.stack_change == -32 && push.pushed == 3U << 29 && push.written == 1U << SP);
    struct code_step pop = step_of(0xa8c27bfd); /* ldp x29, x30, [sp], #32 */
    assert_true(pop.kind == STEP_POP && pop.destination == 29 && pop.second == 30);
    assert_true(pop.offset == 0 && pop.stack_change == 32);
    assert_int_equal(step_of(0xd14007ff).stack_change, -4096); /* sub sp, sp, #1, lsl #12 */
    assert_true(step_of(0xcb2c63ff).loses_stack);              /* sub sp, sp, x12 */
    assert_true(step_of(0x910003bf).loses_stack);              /* mov sp, x29 */
    assert_int_equal(step_of(0xeb3063ff).written, 0);          /* cmp sp, x16 */
}

TEST(parses_usdt_operands)
{
    struct probe_operand operand = {0};
    struct operand_symbol symbol;
    assert_true(a64_parse_operand("[sp, -48]", &operand, &symbol));
    assert_true(operand.in_memory && operand.base == SP && operand.offset == -48);
    operand = (struct probe_operand){0};
    assert_true(a64_parse_operand("[x1, x20, lsl 3]", &operand, &symbol));
    assert_true(operand.base == 1 && operand.index == 20 && operand.scale == 8);
    assert_true(a64_parse_operand("[x0, #:lo12:table+8]", &operand, &symbol));
    assert_true(operand.offset == 8 && symbol.name.left == strlen("table") && symbol.mask == 0xfff);

    static const char *const refused[] = {
        "", "d0", "x31", "[x0", "[w0]", "[x0, w1, sxtw 2]", "[x0, x1, lsl 4]", "[x0, :lo12:]"};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_false(a64_parse_operand(refused[i], &operand, &symbol));
}

RUN_TESTS(cmocka_unit_test(follows_control), cmocka_unit_test(follows_the_stack),
          cmocka_unit_test(parses_usdt_operands))
