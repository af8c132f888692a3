/* Undoing the journal, while other threads may be running the code. */
#include "standby/standby.h"

#include <asm-generic/errno-base.h>
#include <asm-generic/mman-common.h>

enum {
    REMAP_OVER = 3 /* MREMAP_MAYMOVE | MREMAP_FIXED */
};

/* Each page goes in one step, and the file's own takes its place. */
static void drop_pages(const struct standby *standby, struct address_range pages)
{
    unsigned long start = (unsigned long)pages.start;
    unsigned long size = (unsigned long)range_size(pages);
    if (SYSCALL(standby, madvise, start, size, MADV_DONTNEED) != -EINVAL)
        return;
    SYSCALL(standby, munlock, start, size);
    SYSCALL(standby, madvise, start, size, MADV_DONTNEED);
    SYSCALL(standby, mlock, start, size);
}

static void undo(const struct standby *standby, const struct journal_entry *entry)
{
    if (entry->kind == JOURNAL_PAGES) {
        for (uint64_t pages = entry->detail; pages;)
            drop_pages(standby, journal_take_run(entry->address, &pages));
    } else if (entry->kind == JOURNAL_COPY) {
        SYSCALL(standby, mremap, (unsigned long)entry->detail, STANDBY_PAGE, STANDBY_PAGE,
                REMAP_OVER, (unsigned long)entry->address);
    } else if (entry->kind == JOURNAL_SEMAPHORE && *IN_TARGET(uint16_t, entry->address)) {
        --*IN_TARGET(uint16_t, entry->address);
    }
}

/* Taking the permission away again interrupts every running thread, so each has seen the flag. */
static void abandon_agent(const struct standby *standby)
{
    target_addr flag = standby->tables.agent.abandoned;
    unsigned long page = (unsigned long)align_down(flag, STANDBY_PAGE);
    if (!flag || SYSCALL(standby, mprotect, page, STANDBY_PAGE, PROT_READ | PROT_WRITE) != 0)
        return;
    *IN_TARGET(volatile bool, flag) = true;
    SYSCALL(standby, mprotect, page, STANDBY_PAGE, PROT_READ);
}

void heal(const struct standby *standby)
{
    for (const struct journal_entry *entry = standby->tables.journal; entry->kind; entry++)
        undo(standby, entry);
    abandon_agent(standby);
}

bool is_xtraces_memory(const struct standby *standby, target_addr address)
{
    for (const struct journal_entry *entry = standby->tables.journal; entry->kind; entry++)
        if (entry->kind == JOURNAL_MAPPING && address - entry->address < entry->detail)
            return true;
    return false;
}
