#include "find/near_miss.h"
#include "find/pattern.h"
#include "unit.h"

#define LIBC "/usr/lib/libc.so.6"

static bool selects(const char *text, const char *name, const char *path)
{
    CLEANUP(pattern_list_deinit) struct pattern_list list = {0};
    struct error error;
    assert_true(pattern_list_parse(&list, text, PATTERN_FUNCTIONS, &error));
    return pattern_list_selects(&list, name, path);
}

TEST(the_last_match_wins)
{
    assert_true(selects("str*,!strlen", "strcmp", LIBC));
    assert_false(selects("str*,!strlen", "strlen", LIBC));
    assert_true(selects("!strlen,str*", "strlen", LIBC));
    assert_true(selects("!strlen", "malloc", LIBC));
    assert_false(selects("str*", "malloc", LIBC));
}

TEST(objects_match_without_their_version)
{
    assert_true(selects("f@libc.so.6", "f", LIBC));
    assert_true(selects("f@libc", "f", "/lib/libc-2.31.so"));
    assert_true(selects("c:f", "f", LIBC));
    assert_true(selects("@/usr/*", "f", LIBC));
    assert_true(selects("f@*ssl.so", "f", "/lib/libssl.so.3"));
    assert_false(selects("f@libc", "f", "/lib/libcrypto.so.3"));
    assert_false(selects("f@libc", "f", NULL));
}

TEST(punctuation_of_cpp_belongs_to_the_name)
{
    assert_true(selects("a::f(int, char),g", "a::f(int, char)", LIBC));
    assert_true(selects("map<int, int>::at", "map<int, int>::at", LIBC));
    assert_true(selects("a::operator<<,g", "g", LIBC));
    assert_true(selects("a::operator[]", "a::operator[]", LIBC));
    assert_true(selects("libc:f[abi:cxx11]", "f[abi:cxx11]", LIBC));
}

TEST(empty_parts_are_refused)
{
    static const char *const texts[] = {"", "a,,b", "a,", "!", "f@", ":f"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        CLEANUP(pattern_list_deinit) struct pattern_list list = {0};
        struct error error;
        assert_false(pattern_list_parse(&list, texts[i], PATTERN_FUNCTIONS, &error));
    }
}

TEST(near_misses_come_nearest_first)
{
    static const char *const names[] = {"free", "xmaloc_all", "calloc", "malloc", "malloc"};
    struct near_misses misses = {.glob = "maloc"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        near_misses_consider(&misses, names[i]);
    CLEANUP(buffer_deinit) struct buffer text = {0};
    near_misses_suggest(&misses, &text);
    assert_string_equal(buffer_text(&text), "; did you mean malloc, calloc or xmaloc_all?");
}

RUN_TESTS(cmocka_unit_test(the_last_match_wins),
          cmocka_unit_test(objects_match_without_their_version),
          cmocka_unit_test(punctuation_of_cpp_belongs_to_the_name),
          cmocka_unit_test(empty_parts_are_refused),
          cmocka_unit_test(near_misses_come_nearest_first))
