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

/*
 * A thread that runs the page meanwhile faults, and waits in the standby. If the page could not be
 * made executable again, the copy takes its place instead, and is then a mapping of its own.
 */
static void copy_back(const struct standby *standby, unsigned long page, unsigned long copy)
{
    if (SYSCALL(standby, mprotect, page, STANDBY_PAGE, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
        SYSCALL(standby, mremap, copy, STANDBY_PAGE, STANDBY_PAGE, REMAP_OVER, page);
        return;
    }
    SYSCALL(standby, mprotect, page, STANDBY_PAGE, PROT_READ | PROT_WRITE);
    for (size_t at = 0; at < STANDBY_PAGE; at += sizeof(long))
        *IN_TARGET(volatile long, page + at) = *IN_TARGET(const long, copy + at);
    machine_code_was_written(page, STANDBY_PAGE);
    SYSCALL(standby, mprotect, page, STANDBY_PAGE, PROT_READ | PROT_EXEC);
}

static void undo(const struct standby *standby, const struct journal_entry *entry)
{
    if (entry->kind == JOURNAL_PAGES) {
        for (uint64_t pages = entry->detail; pages;)
            drop_pages(standby, journal_take_run(entry->address, &pages));
    } else if (entry->kind == JOURNAL_COPY) {
        copy_back(standby, (unsigned long)entry->address, (unsigned long)entry->detail);
    } else if (entry->kind == JOURNAL_SEMAPHORE && *IN_TARGET(uint16_t, entry->address)) {
        --*IN_TARGET(uint16_t, entry->address);
    }
}

/* See is_abandoned_by_now in agent/syscall_hooks.c. */
void abandon_agent(const struct standby *standby)
{
    target_addr flag = standby->tables.agent.abandoned;
    unsigned long page = (unsigned long)align_down(flag, STANDBY_PAGE);
    if (!flag || SYSCALL(standby, mprotect, page, STANDBY_PAGE, PROT_READ | PROT_WRITE) != 0)
        return;
    *IN_TARGET(volatile bool, flag) = true;
    SYSCALL(standby, mprotect, page, STANDBY_PAGE, PROT_READ);
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

void heal(const struct standby *standby)
{
    for (const struct journal_entry *entry = standby->tables.journal; entry->kind; entry++)
        undo(standby, entry);
    abandon_agent(standby);
}

bool was_copied_back(const struct standby *standby, target_addr address)
{
    for (const struct journal_entry *entry = standby->tables.journal; entry->kind; entry++)
        if (entry->kind == JOURNAL_COPY && address - entry->address < STANDBY_PAGE)
            return true;
    return false;
}

bool has_far_jumps(const struct standby *standby)
{
    for (const struct journal_entry *entry = standby->tables.journal; entry->kind; entry++)
        if (entry->kind == JOURNAL_FAR_JUMP)
            return true;
    return false;
}

bool is_xtraces_memory(const struct standby *standby, target_addr address)
{
    for (const struct journal_entry *entry = standby->tables.journal; entry->kind; entry++)
        if (entry->kind == JOURNAL_MAPPING && address - entry->address < entry->detail)
            return true;
    return false;
}
