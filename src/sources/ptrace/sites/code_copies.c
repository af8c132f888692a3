#include "sources/ptrace/sites/code_copies.h"

#include "sources/ptrace/control/remote_memory.h"
#include "sources/ptrace/control/remote_syscall.h"
#include "sources/ptrace/link/agent_link.h"
#include "sources/ptrace/sites/sites.h"
#include "sources/ptrace/task.h"
#include "symbols/mappings.h"

#include <sys/mman.h>

enum {
    /* Every library that is unloaded leaves some, which no copy follows. */
    MOST_PAGES = 8192,
};

struct patched_page {
    uint8_t original[CODE_PAGE], patched[CODE_PAGE];
};

void code_copies_deinit(struct code_copies *copies)
{
    map_deinit_and_free(&copies->pages);
}

/* Returns whether the page is new. */
static bool remember(struct task *task, target_addr address)
{
    struct map *pages = &task->space->copies.pages;
    struct patched_page page;
    if (code_pages_read(&task->space->sites->pages, task, address, page.original, CODE_PAGE) !=
            CODE_PAGE ||
        !remote_read(task, address, page.patched, CODE_PAGE) ||
        memcmp(page.original, page.patched, CODE_PAGE) == 0)
        return false;
    struct patched_page *known = map_get(pages, address);
    if (known)
        *known = page;
    else
        map_put(pages, address, xmemdup(&page, sizeof page));
    return !known;
}

void code_copies_expect(struct task *task, struct address_range range)
{
    if (task->space->copies.pages.count > MOST_PAGES)
        code_copies_deinit(&task->space->copies);
    struct address_range fresh = {UINT64_MAX, 0};
    map_for_each (entry, &task->space->sites->pages.by_address) {
        if (range_holds(range, entry->key) && remember(task, entry->key))
            fresh = (struct address_range){min_u64(fresh.start, entry->key),
                                           max_u64(fresh.end, entry->key + CODE_PAGE)};
    }
    if (fresh.end)
        agent_guard(task, fresh);
}

/* The copy may be from a time when there were fewer patches, or breakpoints in place of jumps. */
static bool is_patched_copy(const struct patched_page *page, const uint8_t *copy)
{
    for (size_t i = 0; i < CODE_PAGE; i++)
        if (copy[i] != page->original[i] && page->patched[i] == page->original[i])
            return false;
    return memcmp(copy, page->original, CODE_PAGE) != 0;
}

/* Others may see a shared copy, so it must differ by nothing but xtrace's own bytes. */
static bool has_only_patches(const struct abi_cpu *cpu, const struct patched_page *page,
                             const uint8_t *copy)
{
    for (size_t i = 0; i < CODE_PAGE; i++)
        if (copy[i] != page->original[i] && copy[i] != page->patched[i] &&
            copy[i] != cpu->breakpoint[i % cpu->breakpoint_size])
            return false;
    return true;
}

/* The kernel lets a tracer write to shared memory only while the program itself may. */
static bool write_shared(struct task *task, target_addr address, const uint8_t *bytes)
{
    CLEANUP(mapping_list_deinit) struct mapping_list list;
    mapping_list_init(&list, task->thread.tid);
    vec_for_each (mapping, &list.mappings) {
        if (address < mapping->start || address >= mapping->end || !mapping->is_shared)
            continue;
        uint64_t size = mapping->end - mapping->start;
        uint64_t rights =
            (mapping->is_readable ? PROT_READ : 0) | (mapping->is_executable ? PROT_EXEC : 0);
        if (mapping->is_writable ||
            REMOTE_SYSCALL(task, "mprotect", mapping->start, size, rights | PROT_WRITE) != 0)
            return false;
        bool is_written = remote_write(task, address, bytes, CODE_PAGE);
        REMOTE_SYSCALL(task, "mprotect", mapping->start, size, rights);
        return is_written;
    }
    return false;
}

void code_copies_repair(struct task *task, target_addr source, struct address_range place)
{
    const struct sites *sites = task->space->sites;
    map_for_each (entry, &task->space->copies.pages) {
        const struct patched_page *page = entry->value;
        target_addr address = source + (entry->key - place.start);
        uint8_t copy[CODE_PAGE];
        if (!range_holds(place, entry->key) ||
            (sites && map_get(&sites->pages.by_address, address)) ||
            !remote_read(task, address, copy, CODE_PAGE) || !is_patched_copy(page, copy))
            continue;
        if (remote_write(task, address, page->original, CODE_PAGE) ||
            (task->at_safe_point && has_only_patches(task_cpu(task), page, copy) &&
             write_shared(task, address, page->original)))
            task_notice(task, "it has replaced its code with a copy, whose calls are not traced");
        else if (source == place.start) /* one that has yet to move is tried again there */
            task_notice(task, "it has replaced its code with a shared copy, from which xtrace "
                              "cannot take its patches; use --engine=ptrace -e trace=all");
    }
}

void code_copies_repair_all(struct task *task)
{
    code_copies_repair(task, 0, (struct address_range){0, UINT64_MAX});
}

bool code_copies_claim_trap(struct task *task)
{
    const struct abi_cpu *cpu = task_cpu(task);
    target_addr address = task_pc(task) - cpu->breakpoint_advance;
    const struct patched_page *page =
        map_get(&task->space->copies.pages, align_down(address, CODE_PAGE));
    if (!page ||
        memcmp(page->original + address % CODE_PAGE, cpu->breakpoint, cpu->breakpoint_size) == 0 ||
        memcmp(page->original + address % CODE_PAGE, page->patched + address % CODE_PAGE,
               cpu->breakpoint_size) == 0)
        return false;
    code_copies_repair_all(task);
    uint8_t now[INSTRUCTION_MAX_SIZE];
    if (!remote_read(task, address, now, cpu->breakpoint_size) ||
        memcmp(now, cpu->breakpoint, cpu->breakpoint_size) == 0)
        return false;
    task_set_pc(task, address);
    task->at_safe_point = true;
    forced_repair(task, SIGTRAP);
    return true;
}
