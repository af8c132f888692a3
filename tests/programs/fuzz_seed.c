/* Built small, as a seed for the ELF fuzzer: imports, probes, an IFUNC, and types for DWARF. */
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

int count_one(struct item item)
{
    return count(&item, item) + 1;
}
