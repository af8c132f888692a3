#include "sources/ptrace/standby/standby_journal.h"

#include "sources/ptrace/control/remote_memory.h"
#include "sources/ptrace/control/remote_syscall.h"
#include "sources/ptrace/sites/sites.h"
#include "sources/ptrace/task.h"
#include "symbols/address_space.h"
#include "symbols/object_file.h"

#include <sys/mman.h>

enum {
    PAGES_PER_ENTRY = 64,
    /* An unlisted mapping costs a later xtrace its removal; an unlisted page costs far more. */
    ROOM_FOR_MAPPINGS = STANDBY_JOURNAL_SIZE * 3 / 4,
};

static void write_entries(struct task *task, const struct standby_link *link, size_t first,
                          size_t count)
{
    remote_write(task, STANDBY_ADDRESS(link, tables.journal) + first * sizeof *link->journal,
                 link->journal + first, count * sizeof *link->journal);
}

static bool append(struct task *task, struct standby_link *link, struct journal_entry entry)
{
    if (link->journal_count == STANDBY_JOURNAL_SIZE)
        return false;
    link->journal[link->journal_count] = entry;
    write_entries(task, link, link->journal_count++, 1);
    return true;
}

/* Text relocations, a debugger or a live patch may have changed it before xtrace came. */
static bool is_as_in_file(const struct module *module, target_addr start, const uint8_t *original)
{
    return strcmp(module->path, "[vdso]") == 0 ||
           object_file_has_page(module->file, start - module->bias, original, STANDBY_PAGE);
}

static bool keep_copy(struct task *task, struct standby_link *link, target_addr start,
                      const uint8_t *original)
{
    int64_t copy =
        task->at_safe_point ? sites_map(task, 0, STANDBY_PAGE, PROT_READ | PROT_EXEC, NULL) : -1;
    return copy >= 0 && remote_write(task, (target_addr)copy, original, STANDBY_PAGE) &&
           append(task, link, (struct journal_entry){JOURNAL_COPY, start, (target_addr)copy});
}

static bool lists(const struct journal_entry *entry, target_addr start)
{
    uint64_t page = (start - entry->address) / STANDBY_PAGE;
    return entry->kind == JOURNAL_PAGES ? page < PAGES_PER_ENTRY && (entry->detail >> page & 1)
                                        : entry->kind == JOURNAL_COPY && entry->address == start;
}

static bool is_listed(const struct standby_link *link, target_addr start)
{
    static size_t latest; /* patches come in runs */
    if (latest < link->journal_count && lists(&link->journal[latest], start))
        return true;
    for (latest = 0; latest < link->journal_count; latest++)
        if (lists(&link->journal[latest], start))
            return true;
    return false;
}

static bool add_page(struct task *task, struct standby_link *link, target_addr start,
                     const uint8_t *original)
{
    const struct module *module = address_space_module_at(task->space->symbols, start);
    if (!module || !is_as_in_file(module, start, original))
        return keep_copy(task, link, start, original);
    /* Modules share no entry, so that each can be forgotten whole. */
    uint64_t page = (start - module->code_start) / STANDBY_PAGE;
    target_addr base = start - page % PAGES_PER_ENTRY * STANDBY_PAGE;
    uint64_t bit = UINT64_C(1) << page % PAGES_PER_ENTRY;
    for (size_t i = 0; i < link->journal_count; i++) {
        struct journal_entry *entry = &link->journal[i];
        if (entry->kind == JOURNAL_PAGES && entry->address == base) {
            entry->detail |= bit;
            write_entries(task, link, i, 1);
            return true;
        }
    }
    return append(task, link, (struct journal_entry){JOURNAL_PAGES, base, bit});
}

void standby_journal_page(struct task *task, target_addr start, const uint8_t *original)
{
    standby_install(task);
    struct standby_link *link = standby_of(task);
    if (link && !is_listed(link, start) && !add_page(task, link, start, original))
        standby_go_without(task, "there is no room in it to keep all of its original code");
}

void standby_journal_semaphore(struct task *task, target_addr address)
{
    struct standby_link *link = standby_of(task);
    if (link && link->journal_count < ROOM_FOR_MAPPINGS)
        append(task, link, (struct journal_entry){JOURNAL_SEMAPHORE, address});
}

void standby_journal_mapping(struct task *task, struct address_range range)
{
    struct standby_link *link = standby_of(task);
    if (link && link->journal_count < ROOM_FOR_MAPPINGS)
        append(task, link, (struct journal_entry){JOURNAL_MAPPING, range.start, range_size(range)});
}

void standby_journal_far_jump(struct task *task, target_addr address, target_addr original)
{
    struct standby_link *link = standby_of(task);
    if (link && !(link->journal_count < ROOM_FOR_MAPPINGS &&
                  append(task, link, (struct journal_entry){JOURNAL_FAR_JUMP, address, original})))
        standby_go_without(task, "too many of its probes have no free address nearby");
}

static void remove_entries(struct task *task, struct standby_link *link,
                           const struct address_range *ranges, size_t range_count, bool of_mappings)
{
    size_t count = link->journal_count;
    link->journal_count = 0;
    for (size_t i = 0; i < count; i++) {
        struct journal_entry entry = link->journal[i];
        link->journal[i] = (struct journal_entry){JOURNAL_END};
        bool goes = false;
        for (size_t j = 0; j < range_count; j++)
            goes |= range_holds(ranges[j], entry.address);
        if (!goes || (entry.kind == JOURNAL_MAPPING) != of_mappings)
            link->journal[link->journal_count++] = entry;
    }
    if (link->journal_count < count)
        write_entries(task, link, 0, count);
}

void standby_journal_forget(struct task *task, struct address_range range)
{
    struct standby_link *link = standby_of(task);
    if (link)
        remove_entries(task, link, &range, 1, false);
}

void standby_journal_close(struct task *task, struct standby_link *link)
{
    remove_entries(task, link, &(struct address_range){0, UINT64_MAX}, 1, false);
}

int64_t standby_journal_unmap(struct task *task, const struct address_range *ranges, size_t count)
{
    int64_t failure = 0;
    for (size_t done = 0, part; done < count; done += part) {
        struct remote_syscall calls[STANDBY_BATCH_SIZE];
        part = min_u64(count - done, COUNT_OF(calls));
        for (size_t i = 0; i < part; i++)
            calls[i] = (struct remote_syscall){
                .name = "munmap", .args = {ranges[done + i].start, range_size(ranges[done + i])}};
        remote_syscalls(task, calls, part);
        for (size_t i = 0; i < part; i++)
            failure = calls[i].result < 0 ? calls[i].result : failure;
        if (task->space->parting)
            remove_entries(task, task->space->parting, ranges + done, part, true);
    }
    return failure;
}
