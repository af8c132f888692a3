/* Three lines: a selector's patterns, a symbol, and the path of the symbol's object. */
#include "fuzz.h"

#include "find/near_miss.h"
#include "find/pattern.h"
#include "symbols/demangle.h"

static void match(const char *text, enum pattern_syntax syntax, const char *symbol,
                  const char *path)
{
    CLEANUP(pattern_list_deinit) struct pattern_list list = {0};
    struct error error = {0};
    if (!pattern_list_parse(&list, text, syntax, &error)) {
        REQUIRE(error.message[0]);
        return;
    }
    const char *names[] = {symbol, demangle(symbol, DEMANGLE_PLAIN),
                           demangle(symbol, DEMANGLE_FULL)};
    int chosen = pattern_list_choose(&list, names, COUNT_OF(names), path);
    REQUIRE(chosen < (int)COUNT_OF(names));
    REQUIRE(chosen < 0 || pattern_list_reaches(&list, path));

    /* A name matches itself whatever wildcards it holds, and the last match wins. */
    const struct pattern *last = &vec_last(&list.patterns);
    if (!last->object)
        REQUIRE(pattern_list_selects(&list, last->name, path) == !last->excludes);

    struct near_misses misses = {.glob = last->name};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        near_misses_consider(&misses, names[i]);
    CLEANUP(buffer_deinit) struct buffer suggestion = {0};
    near_misses_suggest(&misses, &suggestion);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *lines = xstrndup((const char *)data, size);
    char *rest = lines;
    const char *text = strsep(&rest, "\n");
    const char *symbol = rest ? strsep(&rest, "\n") : "";
    match(text, PATTERN_PLAIN, symbol, rest);
    match(text, PATTERN_FUNCTIONS, symbol, rest);
    return 0;
}
