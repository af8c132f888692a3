/*
 * Usage: many_mappings mmap|mprotect|munmap|madvise. Comes close to vm.max_map_count before it is
 * ready, and then prints how many more mappings that call can make.
 */
#include "checkpoint.h"

#include <string.h>
#include <sys/mman.h>

enum {
    HOT = 300,
    LEFT = 40, /* pairs of mappings */
    MOST_PAGES = 1 << 18,
};

static size_t page;

static int split(const char *way, char *place)
{
    if (strcmp(way, "mmap") == 0)
        return mmap(place, page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
               place;
    if (strcmp(way, "munmap") == 0)
        return munmap(place, page) == 0;
    return strcmp(way, "madvise") == 0 ? madvise(place, page, MADV_DONTFORK) == 0
                                       : mprotect(place, page, PROT_READ) == 0;
}

static void work(void)
{
    for (int i = 0; i < HOT; i++)
        CHECK(getppid() > 0);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2 && puts("starting") >= 0);
    page = (size_t)getpagesize();
    char *next = mmap(NULL, MOST_PAGES * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (next += page; split("mprotect", next);)
        next += 2 * page;
    next -= LEFT * 2 * page;
    CHECK(mprotect(next, (LEFT * 2 + 1) * page, PROT_NONE) == 0);
    checkpoint("ready");
    work();
    int made = 0;
    for (; split(argv[1], next); next += 2 * page)
        made++;
    work();
    printf("%d more\n", made);
    return made < LEFT - 1;
}
