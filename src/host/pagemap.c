#include "host/pagemap.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define PAGE_PRESENT (UINT64_C(1) << 63)
#define PAGE_SWAPPED (UINT64_C(1) << 62)
#define PAGE_OF_FILE (UINT64_C(1) << 61)

static void scan(pid_t tid, struct address_range range,
                 void (*visit)(void *context, target_addr page, uint64_t entry), void *context)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/pagemap", tid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    uint64_t page_size = (uint64_t)getpagesize();
    uint64_t entries[2048];
    for (uint64_t page = range.start / page_size, end = range.end / page_size; page < end;) {
        size_t wanted = min_u64(end - page, COUNT_OF(entries)) * sizeof *entries;
        ssize_t got = pread(fd, entries, wanted, (off_t)(page * sizeof *entries));
        if (got < (ssize_t)sizeof *entries)
            break;
        for (size_t i = 0; i < (size_t)got / sizeof *entries; i++, page++)
            visit(context, page * page_size, entries[i]);
    }
    close(fd);
}

static void count_page(void *context, target_addr page UNUSED, uint64_t entry)
{
    struct residency *pages = context;
    pages->present += (entry & PAGE_PRESENT) != 0;
    pages->swapped += (entry & PAGE_SWAPPED) != 0;
}

struct residency pagemap_count(pid_t tid, struct address_range range)
{
    struct residency pages = {0};
    scan(tid, range, count_page, &pages);
    uint64_t page_size = (uint64_t)getpagesize();
    return (struct residency){pages.present * page_size, pages.swapped * page_size};
}

struct visitor {
    void (*visit)(void *context, target_addr page);
    void *context;
};

static void visit_if_private(void *context, target_addr page, uint64_t entry)
{
    const struct visitor *visitor = context;
    if ((entry & (PAGE_PRESENT | PAGE_SWAPPED)) && !(entry & PAGE_OF_FILE))
        visitor->visit(visitor->context, page);
}

void pagemap_visit_private(pid_t tid, struct address_range range,
                           void (*visit)(void *context, target_addr page), void *context)
{
    scan(tid, range, visit_if_private, &(struct visitor){visit, context});
}
