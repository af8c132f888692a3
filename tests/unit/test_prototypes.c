#include "unit.h"

#include "base/buffer.h"
#include "base/intern.h"
#include "decode/prototypes/library.h"
#include "decode/prototypes/prototype.h"

/* The index finds names by the shape of a line, and a line that does not parse is just absent. */
TEST(every_shipped_name_is_found)
{
    struct prototype_library eager = {0};
    struct error error;
    for (const char *line = shipped_prototypes, *end; (end = strchr(line, '\n')); line = end + 1) {
        AUTO_FREE char *text = xstrndup(line, (size_t)(end - line));
        if (*text && *text != ';' && !prototype_library_add_text(&eager, text, &error))
            fail_msg("%s: %s", text, error.message);
    }
    assert_true(eager.prototypes.count > 1000);
    map_for_each (entry, &eager.prototypes) {
        const char *name = (const char *)(uintptr_t)entry->key;
        const struct prototype *lazy = shipped_prototype(name);
        const struct prototype *expected = entry->value;
        if (!lazy || lazy->parameter_count != expected->parameter_count)
            fail_msg("%s is not indexed", name);
    }
    assert_null(shipped_prototype(intern("no_such_function")));
    prototype_library_deinit(&eager);
}

static void expect_refusal(const char *text, const char *words)
{
    struct prototype_library library = {0};
    struct error error;
    assert_false(prototype_library_add_text(&library, text, &error));
    if (!strstr(error.message, words))
        fail_msg("'%s' lacks '%s'", error.message, words);
    prototype_library_deinit(&library);
}

TEST(mistakes_are_named)
{
    expect_refusal("", "expected a type, found the end");
    expect_refusal("int f(strng)", "unknown type 'strng'");
    expect_refusal("int f(int", "expected ')'");
    expect_refusal("int (int)", "the function's name");
    expect_refusal("int f(int) int", "expected ';'");
    expect_refusal("int f(string[arg3], int)", "there is no arg3");
    expect_refusal("int f(format, int)", "format must be the last");
    expect_refusal("int f(string(int))", "string() needs");
    expect_refusal("int f(array(void, 3))", "needs a fixed size");
    expect_refusal("int f(struct(array(int, zero), int)*)", "needs a fixed size");
    expect_refusal("int f(enum(A=99999999999999999999))", "up to 64 bits");
    expect_refusal("typedef a = struct; typedef a = struct(a)", "needs a fixed size");
    expect_refusal("typedef a = struct; void f(a)", "only declared");
    expect_refusal("errno(double) f()", "only an integer or a pointer");
    expect_refusal("int f(\033[2J)", "found byte 0x1b");
}

static void expect_repetition_refused(const char *start, const char *repeated, const char *words)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    buffer_add(&text, start);
    for (int i = 0; i < 100000; i++)
        buffer_add(&text, repeated);
    expect_refusal(buffer_text(&text), words);
}

TEST(runaway_types_are_refused)
{
    expect_repetition_refused("void f(", "struct(", "nest more than 32");
    expect_repetition_refused("void f(", "hide(", "nest more than 32");
    expect_repetition_refused("void f(int", "*", "nest more than 32");
    expect_repetition_refused("void f(", "int,", "more than 64 parameters");
    expect_repetition_refused("typedef a = int;", "typedef a = struct(a, a);", "16384 parts");
    expect_refusal("void f(array(array(int, 100000), 100000))", "larger than");
}

TEST(a_later_prototype_replaces_an_earlier)
{
    struct prototype_library library = {0};
    struct error error;
    assert_true(prototype_library_add_text(&library, "int a|ns::b(int); int a(int, tm*)", &error));
    assert_int_equal(prototype_library_find(&library, intern("a"))->parameter_count, 2);
    assert_int_equal(prototype_library_find(&library, intern("ns::b"))->parameter_count, 1);
    prototype_library_deinit(&library);
}

RUN_TESTS(cmocka_unit_test(every_shipped_name_is_found), cmocka_unit_test(mistakes_are_named),
          cmocka_unit_test(runaway_types_are_refused),
          cmocka_unit_test(a_later_prototype_replaces_an_earlier))
