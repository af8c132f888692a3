#include "unit.h"

#include "arch/x86_64/x86_decode.h"

static void compare_with_zydis(const uint8_t *bytes)
{
    struct instruction ours, theirs;
    bool is_valid = x86_64_decode(bytes, INSTRUCTION_MAX_SIZE, 1 << 20, &ours);
    if (is_valid != x86_decode_any(true, bytes, INSTRUCTION_MAX_SIZE, 1 << 20, &theirs) ||
        (is_valid &&
         (ours.size != theirs.size || ours.flow != theirs.flow || ours.target != theirs.target ||
          ours.relative_at != theirs.relative_at || ours.is_padding != theirs.is_padding)))
        fail_msg("%02x %02x %02x %02x %02x", bytes[0], bytes[1], bytes[2], bytes[3], bytes[4]);
}

/* The operation, the mode, and the three kinds of base; then an index byte with a base or none. */
static void compare_all_operands(uint8_t *bytes, size_t at)
{
    for (unsigned modrm = 0; modrm < 256; modrm++) {
        if ((modrm & 7) < 3 || (modrm & 7) > 5)
            continue;
        bytes[at] = (uint8_t)modrm;
        for (bytes[at + 1] = 0xa5; bytes[at + 1] <= 0xa5 + ((modrm & 7) == 4); bytes[at + 1]++)
            compare_with_zydis(bytes);
    }
}

static void the_common_forms_decode_as_by_zydis(void **state UNUSED)
{
    static const char *const starts[] = {"",     "\x41",     "\x4c",     "\x66",        "\x66\x48",
                                         "\x0f", "\x49\x0f", "\x66\x0f", "\x66\x48\x0f"};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        for (unsigned opcode = 0; opcode < 256; opcode++) {
            uint8_t bytes[INSTRUCTION_MAX_SIZE];
            size_t at = strlen(starts[i]);
            memset(bytes, 0x91, sizeof bytes);
            memcpy(bytes, starts[i], at);
            bytes[at] = (uint8_t)opcode;
            compare_all_operands(bytes, at + 1);
        }
    }
}

#define ARE_DEAD(code) x86_64_flags_are_dead((const uint8_t *)(code), sizeof(code) - 1)

static void flags_are_dead_only_if_all_are_set_before_any_is_read(void **state UNUSED)
{
    assert_true(ARE_DEAD("\x53\x48\x89\xfb\x48\x83\xec\x08")); /* push; mov; sub */
    assert_true(ARE_DEAD("\xf3\x0f\x1e\xfa\x85\xc0"));         /* endbr64; test */
    assert_false(ARE_DEAD("\x53"));                            /* push, and no more */
    assert_false(ARE_DEAD("\x5b\xc3\x85\xc0"));                /* pop; ret */
    assert_false(ARE_DEAD("\x9c\x85\xc0"));                    /* pushf */
    assert_false(ARE_DEAD("\x9f\x85\xc0"));                    /* lahf */
    assert_false(ARE_DEAD("\x0f\x44\xc1\x85\xc0"));            /* cmove */
    assert_false(ARE_DEAD("\x83\xd0\x00"));                    /* adc */
    assert_false(ARE_DEAD("\xff\xc0\x72\x00"));                /* inc keeps the carry; jc */
    assert_false(ARE_DEAD("\xd3\xe0\x74\x00"));                /* shl may be by 0; je */
}

RUN_TESTS(cmocka_unit_test(the_common_forms_decode_as_by_zydis),
          cmocka_unit_test(flags_are_dead_only_if_all_are_set_before_any_is_read))
