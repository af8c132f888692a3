/* Built small, as a seed for the ELF fuzzer: imports, probes, an IFUNC, and types for DWARF. */
#include <stddef.h>
#include <sys/sdt.h>

struct item {
    struct item *next;
    enum {
        SMALL,
        LARGE
    } size : 2;
    union {
        double weight;
        char code[4];
    };
};

int imported(const char *text);
int imported_directly(int number) __attribute__((noplt));

static int count(const struct item *item, struct item first)
{
    STAP_PROBE2(shop, count__start, item, first.code[1]);
    int total = imported(first.code);
    for (; item; item = item->next)
        total += imported_directly(item->size);
    STAP_PROBE1(shop, count__done, total);
    return total;
}

__attribute__((used)) static __typeof__(count) *choose_count(void)
{
    return count;
}

int count_items(const struct item *item, struct item first) __attribute__((ifunc("choose_count")));

int count_one(struct item item) __asm__("_ZN4shop5countE4item");

int count_one(struct item item)
{
    return count(&item, item) + 1;
}

#ifdef GO_TABLE
/* A real Go program is too large for a seed. This table has one function, at the start of .text. */
#define AT(member) offsetof(struct go_table, member)
__attribute__((used, section(".gopclntab"))) static const struct go_table {
    unsigned magic, sizes;
    size_t function_count, file_count, text, offsets[5];
    char names[16];
    unsigned units[1];
    char programs[8];
    unsigned index[4], function[11];
} go_table = {
    .magic = 0xfffffff1,
    .sizes = 0x08010000,
    .function_count = 1,
    .offsets = {AT(names), AT(units), AT(names), AT(programs), AT(index)},
    .names = "main.count",
    .programs = {0, 2, 4, 16, 60},
    .index = {0, 16, 64},
    .function = {[4] = 1, 1, 1},
};
#endif
