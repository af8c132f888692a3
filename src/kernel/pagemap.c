#include "kernel/pagemap.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define PAGE_PRESENT (UINT64_C(1) << 63)
#define PAGE_SWAPPED (UINT64_C(1) << 62)

struct residency pagemap_count(pid_t tid, struct address_range range)
{
    struct residency residency = {0};
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/pagemap", tid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return residency;
    uint64_t page_size = (uint64_t)getpagesize();
    uint64_t entries[2048];
    for (uint64_t page = range.start / page_size, end = range.end / page_size; page < end;) {
        size_t wanted = min_u64(end - page, COUNT_OF(entries)) * sizeof *entries;
        ssize_t got = pread(fd, entries, wanted, (off_t)(page * sizeof *entries));
        if (got < (ssize_t)sizeof *entries)
            break;
        for (size_t i = 0; i < (size_t)got / sizeof *entries; i++, page++) {
            residency.present += entries[i] & PAGE_PRESENT ? page_size : 0;
            residency.swapped += entries[i] & PAGE_SWAPPED ? page_size : 0;
        }
    }
    close(fd);
    return residency;
}
