#include "probe/code_pages.h"

#include "base/vec.h"
#include "engine/remote_memory.h"

/* No system has smaller pages. */
enum {
    PAGE = 4096,
    BITS = 64
};

struct code_page {
    uint8_t original[PAGE];
    uint64_t changed[PAGE / BITS];
};

void code_pages_deinit(struct code_pages *pages)
{
    map_deinit_and_free(&pages->by_address);
}

static size_t rest_of_page(target_addr address, size_t size)
{
    return min_u64(size, PAGE - address % PAGE);
}

size_t code_pages_read(const struct code_pages *pages, struct task *task, target_addr address,
                       uint8_t *out, size_t size)
{
    size_t done = 0;
    while (done < size) {
        target_addr at = address + done;
        size_t part = rest_of_page(at, size - done);
        const struct code_page *page = map_get(&pages->by_address, align_down(at, PAGE));
        if (page)
            memcpy(out + done, page->original + at % PAGE, part);
        else if (!remote_read(task, at, out + done, part))
            break;
        done += part;
    }
    return done;
}

static bool note_change(struct code_pages *pages, struct task *task, target_addr address,
                        size_t size)
{
    for (target_addr at = address; at < address + size; at++) {
        target_addr start = align_down(at, PAGE);
        struct code_page *page = map_get(&pages->by_address, start);
        if (!page) {
            page = NEW(struct code_page);
            if (!remote_read(task, start, page->original, PAGE)) {
                free(page);
                return false;
            }
            map_put(&pages->by_address, start, page);
        }
        page->changed[at % PAGE / BITS] |= UINT64_C(1) << at % BITS;
    }
    return true;
}

bool code_pages_write(struct code_pages *pages, struct task *task, target_addr address,
                      const uint8_t *bytes, size_t size)
{
    return note_change(pages, task, address, size) && remote_write(task, address, bytes, size);
}

bool code_pages_write_many(struct code_pages *pages, struct task *task,
                           const target_addr *addresses, size_t count, const uint8_t *bytes,
                           size_t size)
{
    for (size_t next = 0; next < count;) {
        uint8_t current[PAGE];
        target_addr start = align_down(addresses[next], PAGE);
        if (!remote_read(task, start, current, PAGE))
            return false;
        for (; next < count && addresses[next] < start + PAGE; next++) {
            if (!note_change(pages, task, addresses[next], size))
                return false;
            memcpy(current + addresses[next] % PAGE, bytes, rest_of_page(addresses[next], size));
        }
        if (!remote_write(task, start, current, PAGE))
            return false;
    }
    return true;
}

void code_pages_restore(const struct code_pages *pages, struct task *task, target_addr start,
                        target_addr end, bool (*spare)(void *context, target_addr address),
                        void *context)
{
    map_for_each (entry, &pages->by_address) {
        const struct code_page *page = entry->value;
        uint8_t current[PAGE];
        if (entry->key < start || entry->key >= end ||
            !remote_read(task, entry->key, current, PAGE))
            continue;
        for (size_t word = 0; word < COUNT_OF(page->changed); word++) {
            for (uint64_t bits = page->changed[word]; bits; bits &= bits - 1) {
                size_t at = word * BITS + (size_t)__builtin_ctzll(bits);
                if (!spare || !spare(context, entry->key + at))
                    current[at] = page->original[at];
            }
        }
        remote_write(task, entry->key, current, PAGE);
    }
}

void code_pages_forget(struct code_pages *pages, target_addr start, target_addr end)
{
    for (target_addr at = align_down(start, PAGE); at < end; at += PAGE)
        free(map_remove(&pages->by_address, at));
}
