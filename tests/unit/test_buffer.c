#include "unit.h"

#include "base/buffer.h"

#include <errno.h>

TEST(numbers_at_their_limits)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    buffer_add_unsigned(&text, UINT64_MAX);
    buffer_add_char(&text, ' ');
    buffer_add_signed(&text, INT64_MIN);
    buffer_add_char(&text, ' ');
    buffer_add_signed(&text, 0);
    buffer_add(&text, " 0x");
    buffer_add_hex(&text, 0xfedcba9876543210U);
    assert_string_equal(buffer_text(&text),
                        "18446744073709551615 -9223372036854775808 0 0xfedcba9876543210");
}

TEST(an_empty_buffer_is_an_empty_string)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    buffer_add_bytes(&text, NULL, 0);
    assert_string_equal(buffer_text(&text), "");
}

TEST(printf_fits_every_length)
{
    for (int width = 1; width < 600; width++) {
        CLEANUP(buffer_deinit) struct buffer text = {0};
        buffer_add_char(&text, '>');
        buffer_printf(&text, "%*d", width, 7);
        assert_int_equal(strlen(buffer_text(&text)), width + 1);
        assert_int_equal(text.data[width], '7');
    }
}

TEST(reads_a_file_that_has_no_size)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    assert_true(buffer_add_file(&text, "/proc/self/comm"));
    assert_string_equal(buffer_text(&text), "test_buffer\n");
}

TEST(a_failed_read_leaves_its_errno)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    assert_false(buffer_add_file(&text, "/proc/self/absent"));
    assert_int_equal(errno, ENOENT);
    assert_false(buffer_add_file(&text, "/"));
    assert_int_equal(errno, EISDIR);
}

RUN_TESTS(cmocka_unit_test(numbers_at_their_limits),
          cmocka_unit_test(an_empty_buffer_is_an_empty_string),
          cmocka_unit_test(printf_fits_every_length),
          cmocka_unit_test(reads_a_file_that_has_no_size),
          cmocka_unit_test(a_failed_read_leaves_its_errno))
