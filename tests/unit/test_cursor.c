#include "base/cursor.h"
#include "unit.h"

#define CURSOR(text) ((struct cursor){.at = (const uint8_t *)(text), .left = sizeof(text) - 1})

TEST(reads_little_endian_numbers)
{
    struct cursor cursor = CURSOR("\x34\x12\xfe\xff\xe5\x8e\x26\x7f");
    assert_int_equal(cursor_unsigned(&cursor, 2), 0x1234);
    assert_int_equal(cursor_signed(&cursor, 2), -2);
    assert_int_equal(cursor_uleb128(&cursor), 624485);
    assert_int_equal(cursor_sleb128(&cursor), -1);
    assert_false(cursor.failed);
}

TEST(failure_sticks)
{
    struct cursor cursor = CURSOR("\x01\x02\x03");
    assert_int_equal(cursor_unsigned(&cursor, 4), 0);
    assert_int_equal(cursor_unsigned(&cursor, 1), 0);
    assert_true(cursor.failed);
    assert_true(cursor_from(CURSOR("abc"), UINT64_MAX).failed);
}

TEST(a_string_must_end_inside)
{
    struct cursor cursor = CURSOR("one\0two");
    assert_string_equal(cursor_string(&cursor), "one");
    assert_string_equal(cursor_string(&cursor), "");
    assert_true(cursor.failed);
}

RUN_TESTS(cmocka_unit_test(reads_little_endian_numbers), cmocka_unit_test(failure_sticks),
          cmocka_unit_test(a_string_must_end_inside))
