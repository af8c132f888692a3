/* What goes on past a limit is cut short, and marked. docs/decoding.md states the limits. */
#include "unit.h"

#include "base/intern.h"
#include "decode/prototypes/bind.h"
#include "decode/prototypes/library.h"
#include "report/value_text.h"
#include "symbols/demangle.h"

#include <string.h>

/* All memory holds this, so no string ends, and every pointer leads to another. */
#define WORD UINT64_C(0x4141414141414141)

static size_t read_endless(UNUSED const struct memory *self, UNUSED target_addr address, void *out,
                           size_t size)
{
    memset(out, 'A', size);
    return size;
}

static const struct decode_options usual = {.string_limit = DEFAULT_STRING_LIMIT};
static const struct decode_options verbose = {.string_limit = 1, .unabbreviated = true};

static struct callee *syscall_named(const char *name, const struct decode_options *options)
{
    struct callee *callee = callee_create(CALL_SYSCALL, name, "", abis[0]);
    callee->number = abi_syscall_number(abis[0], name);
    decode_describe_syscall(callee, options);
    return callee;
}

static struct callee *function_f(const char *text, const struct decode_options *options)
{
    CLEANUP(prototype_library_deinit) struct prototype_library library = {0};
    struct error error;
    assert_true(prototype_library_add_text(&library, text, &error));
    struct callee *callee = callee_create(CALL_FUNCTION, "f", "", abis[0]);
    prototype_bind(prototype_library_find(&library, intern("f")), callee, options);
    return callee;
}

/* The text of the call's arguments must have `part` just so many times, and also `mark`. */
static void expect(const struct callee *callee, const char *part, size_t times, const char *mark)
{
    const struct memory memory = {read_endless};
    const struct thread thread = {.abi = abis[0]};
    const struct call call = {.callee = callee, .words.integers = {WORD, WORD, 1 << 20}};
    CLEANUP(decoded_call_deinit) struct decoded_call decoded = {0};
    decode_entry(&decoded, &(struct event){EVENT_CALL_ENTER, 0, &thread, &memory, .call = &call});
    CLEANUP(buffer_deinit) struct buffer text = {0};
    call_text_entry_arguments(&text, &decoded, &(struct text_style){0});

    size_t count = 0;
    for (size_t at = 0; at + strlen(part) <= text.length; at++)
        count += memcmp(text.data + at, part, strlen(part)) == 0;
    if (count != times || !strstr(buffer_text(&text), mark))
        fail_msg("'%s' %zu times, in %.500s", part, count, buffer_text(&text));
}

TEST(strings_are_cut)
{
    expect(syscall_named("write", &usual), "A", 32, "A\"...");
    expect(syscall_named("chdir", &usual), "A", 4095, "A\"...");
    expect(function_f("void f(string)", &usual), "A", 32, "A\"...");
}

TEST(arrays_are_cut)
{
    expect(syscall_named("writev", &usual), "iov_base", 32, ", ...]");
    expect(syscall_named("writev", &verbose), "iov_base", 262144, ", ...]");
    expect(function_f("void f(array(short, zero)*)", &verbose), "16705", 4096, "...");
}

TEST(an_environment_is_not_counted_for_ever)
{
    expect(syscall_named("execve", &usual), "vars", 1, "/* over 262144 vars */");
}

TEST(pointers_are_not_followed_for_ever)
{
    expect(function_f("void f(int********)", &usual), "1094795585", 1, "");
    expect(function_f("void f(int*********)", &usual), "1094795585", 0, "0x4141414141414141");
}

/* Each template argument is a pair of the one before it. */
static const char *doubling_name(struct buffer *name, int levels)
{
    name->length = 0;
    buffer_add(name, "_Z1f1pIiiE");
    for (int i = 0; i < levels; i++) {
        char previous = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i];
        buffer_printf(name, "S_IS%c_S%c_E", previous, previous);
    }
    return buffer_text(name);
}

/* The same in the expansion of a pack, which is searched before any of it is printed. */
static const char *doubling_pack(struct buffer *name, int levels)
{
    name->length = 0;
    buffer_add(name, "_Z1fDp1pI");
    for (int i = 0; i < levels; i++)
        buffer_add(name, "S_I");
    buffer_add(name, "iiE");
    for (int i = 0; i < levels; i++)
        buffer_printf(name, "S%c_E", "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i]);
    return buffer_text(name);
}

TEST(a_name_that_expands_without_end_stays_mangled)
{
    CLEANUP(buffer_deinit) struct buffer name = {0};
    assert_string_equal(demangle(doubling_name(&name, 1), DEMANGLE_FULL),
                        "f(p<int, int>, p<p<int, int>, p<int, int> >)");
    const char *endless = doubling_name(&name, 35);
    assert_string_equal(demangle(endless, DEMANGLE_FULL), endless);
    assert_memory_equal(demangle(doubling_pack(&name, 9), DEMANGLE_FULL), "f((p<p<", 7);
    endless = doubling_pack(&name, 36);
    assert_string_equal(demangle(endless, DEMANGLE_FULL), endless);
    buffer_add(&name, "!");
    assert_string_equal(demangle(buffer_text(&name), DEMANGLE_FULL), buffer_text(&name));
    assert_string_equal(demangle("_Z1fi.isra.0", DEMANGLE_FULL), "f(int)");
    assert_string_equal(demangle("f.part.0.lto_priv.12", DEMANGLE_FULL), "f.part.0");
    static const char many_lifetimes[] = "_RINvC1a1fFGzzzzzzzz_EuE";
    assert_string_equal(demangle(many_lifetimes, DEMANGLE_FULL), many_lifetimes);
    /* The same, in the path of an impl, which is not printed. */
    static const char unprinted[] = "_RNvMINvC1a1fFGzzzzzzzz_EuEu1g";
    assert_string_equal(demangle(unprinted, DEMANGLE_FULL), unprinted);
    assert_string_equal(demangle("_RNvCs1Gabcd_1a10GLOBAL_MAP", DEMANGLE_PLAIN), "a::GLOBAL_MAP");
}

RUN_TESTS(cmocka_unit_test(strings_are_cut), cmocka_unit_test(arrays_are_cut),
          cmocka_unit_test(an_environment_is_not_counted_for_ever),
          cmocka_unit_test(pointers_are_not_followed_for_ever),
          cmocka_unit_test(a_name_that_expands_without_end_stays_mangled))
