/* cmocka, with the headers that it expects before it. */
#pragma once

#include "base/types.h"

#include <setjmp.h>
#include <stdarg.h>

/* cmocka has a fail() of its own. Tests use fail_msg, and `fail` keeps its meaning in xtrace. */
#include "base/error.h"
#pragma push_macro("fail")
#undef fail
#include <cmocka.h>
#undef fail
#pragma pop_macro("fail")
#undef fail_msg
#define fail_msg(...) (print_error(__VA_ARGS__), print_error("\n"), _fail(__FILE__, __LINE__))

#define TEST(name) static void name(void **state UNUSED)

/* Defines main. Each argument is a cmocka_unit_test(name). */
#define RUN_TESTS(...)                                    \
    int main(void)                                        \
    {                                                     \
        const struct CMUnitTest tests[] = {__VA_ARGS__};  \
        return cmocka_run_group_tests(tests, NULL, NULL); \
    }
