#include "unit.h"

#include "base/error.h"

#include <errno.h>
#include <string.h>

TEST(errno_becomes_the_code_and_the_cause)
{
    struct error error;
    errno = ENOENT;
    assert_false(fail_errno(&error, "cannot open %s", "a.out"));
    assert_int_equal(error.code, ENOENT);
    assert_string_equal(error.message, "cannot open a.out: No such file or directory");
}

TEST(a_long_message_is_cut_short)
{
    struct error error;
    errno = EPERM;
    error_set_errno(&error, "%2000s", "");
    assert_int_equal(strlen(error.message), sizeof error.message - 1);
}

RUN_TESTS(cmocka_unit_test(errno_becomes_the_code_and_the_cause),
          cmocka_unit_test(a_long_message_is_cut_short))
