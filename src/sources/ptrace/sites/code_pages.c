#include "sources/ptrace/sites/code_pages.h"

#include "base/vec.h"
#include "sources/ptrace/control/remote_memory.h"
#include "sources/ptrace/standby/standby_journal.h"

enum {
    BITS = 64
};

/* Processes that fork share it, so a byte may be marked that only another of them has changed. */
struct code_page {
    size_t users;
    bool is_changed;
    uint8_t original[CODE_PAGE];
    uint64_t changed[CODE_PAGE / BITS];
};

void code_pages_init_copy(struct code_pages *pages, const struct code_pages *parent)
{
    map_init_copy(&pages->by_address, &parent->by_address);
    map_for_each (entry, &pages->by_address)
        ((struct code_page *)entry->value)->users++;
}

static void release(struct code_page *page)
{
    if (page && --page->users == 0)
        free(page);
}

void code_pages_deinit(struct code_pages *pages)
{
    map_for_each (entry, &pages->by_address)
        release(entry->value);
    map_deinit(&pages->by_address);
}

/* NULL if it cannot be read. */
static struct code_page *page_at(struct code_pages *pages, struct task *task, target_addr address)
{
    target_addr start = align_down(address, CODE_PAGE);
    struct code_page *page = map_get(&pages->by_address, start);
    if (page)
        return page;
    page = NEW(struct code_page);
    if (!remote_read(task, start, page->original, CODE_PAGE)) {
        free(page);
        return NULL;
    }
    page->users = 1;
    map_put(&pages->by_address, start, page);
    return page;
}

size_t code_pages_read(struct code_pages *pages, struct task *task, target_addr address,
                       uint8_t *out, size_t size)
{
    size_t done = 0;
    for (const struct code_page *page;
         done < size && (page = page_at(pages, task, address + done));) {
        size_t offset = (address + done) % CODE_PAGE;
        size_t part = min_u64(size - done, CODE_PAGE - offset);
        memcpy(out + done, page->original + offset, part);
        done += part;
    }
    return done;
}

bool code_pages_save(struct code_pages *pages, struct task *task, target_addr address, size_t size)
{
    struct code_page *page = NULL;
    for (target_addr at = address; at < address + size; at++) {
        if (!page || at % CODE_PAGE == 0) {
            if (!(page = page_at(pages, task, at)))
                return false;
            standby_journal_page(task, align_down(at, CODE_PAGE), page->original);
        }
        page->is_changed = true;
        page->changed[at % CODE_PAGE / BITS] |= UINT64_C(1) << at % BITS;
    }
    return true;
}

bool code_pages_write(struct code_pages *pages, struct task *task, target_addr address,
                      const uint8_t *bytes, size_t size)
{
    return code_pages_save(pages, task, address, size) && remote_write(task, address, bytes, size);
}

bool code_pages_restore(const struct code_pages *pages, struct task *task, target_addr start,
                        target_addr end, bool (*spare)(void *context, target_addr address),
                        void *context)
{
    bool restored = true;
    map_for_each (entry, &pages->by_address) {
        const struct code_page *page = entry->value;
        uint8_t current[CODE_PAGE];
        if (!page->is_changed || entry->key < start || entry->key >= end ||
            !remote_read(task, entry->key, current, CODE_PAGE) ||
            memcmp(current, page->original, CODE_PAGE) == 0)
            continue;
        for (size_t word = 0; word < COUNT_OF(page->changed); word++) {
            for (uint64_t bits = page->changed[word]; bits; bits &= bits - 1) {
                size_t at = word * BITS + (size_t)__builtin_ctzll(bits);
                if (!spare || !spare(context, entry->key + at))
                    current[at] = page->original[at];
            }
        }
        /* What can no longer be read either has gone with its process. */
        restored &= remote_write(task, entry->key, current, CODE_PAGE) ||
                    !remote_read(task, entry->key, current, 1);
    }
    return restored;
}

void code_pages_forget(struct code_pages *pages, target_addr start, target_addr end)
{
    for (target_addr at = align_down(start, CODE_PAGE); at < end; at += CODE_PAGE)
        release(map_remove(&pages->by_address, at));
}
