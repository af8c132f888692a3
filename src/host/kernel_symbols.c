#include "host/kernel_symbols.h"

#include "base/buffer.h"
#include "base/search.h"
#include "base/vec.h"

struct kernel_symbol {
    target_addr address;
    const char *name;
};

static struct buffer text;
static VEC(struct kernel_symbol) symbols;

/* Each line is "ADDRESS TYPE NAME", and perhaps a tab and a module. */
void kernel_symbols_read(void)
{
    if (text.data)
        return;
    buffer_add_file(&text, "/proc/kallsyms");
    buffer_text(&text);
    for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));) {
        char *end;
        target_addr address = strtoull(line, &end, 16);
        if (!address || strnlen(end, 3) < 3 || !strchr("TtWw", end[1]))
            continue;
        char *name = end + 3;
        *strchrnul(name, '\t') = '\0';
        vec_push(&symbols, (struct kernel_symbol){address, name});
    }
    vec_sort(&symbols, compare_leading_addresses);
}

const char *kernel_function_around(target_addr address, target_addr *start)
{
    size_t before = COUNT_UP_TO(symbols.items, symbols.count, address);
    *start = before ? symbols.items[before - 1].address : 0;
    return before ? symbols.items[before - 1].name : NULL;
}

const char *kernel_function_at(target_addr address)
{
    target_addr start;
    return kernel_function_around(address, &start);
}

const char *kernel_function_alias(target_addr address, size_t index)
{
    size_t before = COUNT_UP_TO(symbols.items, symbols.count, address);
    if (index >= before)
        return NULL;
    const struct kernel_symbol *last = &symbols.items[before - 1], *alias = last - index;
    return alias->address == last->address ? alias->name : NULL;
}
