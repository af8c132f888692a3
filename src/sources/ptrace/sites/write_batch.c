#include "sources/ptrace/sites/write_batch.h"

#include "base/search.h"
#include "sources/ptrace/control/remote_memory.h"
#include "sources/ptrace/sites/code_pages.h"

void write_batch_deinit(struct write_batch *batch)
{
    vec_deinit(&batch->writes);
    buffer_deinit(&batch->bytes);
}

void write_batch_add(struct write_batch *batch, target_addr address, const void *bytes, size_t size)
{
    for (size_t done = 0, part; done < size; done += part) {
        size_t at = (address + done) % CODE_PAGE;
        part = min_u64(size - done, CODE_PAGE - at);
        vec_push(&batch->writes,
                 (struct staged_write){address + done - at, (uint16_t)at, (uint16_t)part,
                                       (uint32_t)(batch->bytes.length + done)});
    }
    buffer_add_bytes(&batch->bytes, bytes, size);
}

static int compare_by_page_then_age(const void *left, const void *right)
{
    const struct staged_write *a = left;
    const struct staged_write *b = right;
    return a->page != b->page ? compare_u64(a->page, b->page) : compare_u64(a->offset, b->offset);
}

static bool write_page(const struct write_batch *batch, struct task *task,
                       const struct staged_write *writes, size_t count)
{
    size_t start = writes[0].at, end = start;
    bool has_gaps = false;
    for (size_t i = 0; i < count; i++) {
        size_t its_end = (size_t)writes[i].at + writes[i].size;
        has_gaps |= writes[i].at > end || its_end < start;
        start = min_u64(start, writes[i].at);
        end = max_u64(end, its_end);
    }
    uint8_t page[CODE_PAGE];
    if (has_gaps && !remote_read(task, writes->page + start, page + start, end - start))
        return false;
    for (size_t i = 0; i < count; i++)
        memcpy(page + writes[i].at, batch->bytes.data + writes[i].offset, writes[i].size);
    return remote_write(task, writes->page + start, page + start, end - start);
}

bool write_batch_flush(struct write_batch *batch, struct task *task)
{
    vec_sort_by_address(&batch->writes, compare_by_page_then_age);
    const struct staged_write *writes = batch->writes.items;
    bool written = true;
    for (size_t first = 0, end = 0; written && first < batch->writes.count; first = end) {
        while (end < batch->writes.count && writes[end].page == writes[first].page)
            end++;
        written = write_page(batch, task, writes + first, end - first);
    }
    write_batch_clear(batch);
    return written;
}
