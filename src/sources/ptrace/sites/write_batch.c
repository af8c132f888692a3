#include "sources/ptrace/sites/write_batch.h"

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
        part = min_u64(size - done, CODE_PAGE - (address + done) % CODE_PAGE);
        vec_push(&batch->writes,
                 (struct staged_write){address + done, (uint32_t)(batch->bytes.length + done),
                                       (uint32_t)part});
    }
    buffer_add_bytes(&batch->bytes, bytes, size);
}

static int compare_by_page_then_age(const void *left, const void *right)
{
    const struct staged_write *a = left;
    const struct staged_write *b = right;
    int by_page = compare_u64(a->address / CODE_PAGE, b->address / CODE_PAGE);
    return by_page ? by_page : compare_u64(a->offset, b->offset);
}

static bool write_page(const struct write_batch *batch, struct task *task,
                       const struct staged_write *writes, size_t count)
{
    struct address_range span = {writes[0].address, writes[0].address};
    bool has_gaps = false;
    for (size_t i = 0; i < count; i++) {
        has_gaps |= writes[i].address > span.end || writes[i].address + writes[i].size < span.start;
        span.start = min_u64(span.start, writes[i].address);
        span.end = max_u64(span.end, writes[i].address + writes[i].size);
    }
    uint8_t bytes[CODE_PAGE];
    if (has_gaps && !remote_read(task, span.start, bytes, range_size(span)))
        return false;
    for (size_t i = 0; i < count; i++)
        memcpy(bytes + (writes[i].address - span.start), batch->bytes.data + writes[i].offset,
               writes[i].size);
    return remote_write(task, span.start, bytes, range_size(span));
}

bool write_batch_flush(struct write_batch *batch, struct task *task)
{
    vec_sort(&batch->writes, compare_by_page_then_age);
    const struct staged_write *writes = batch->writes.items;
    bool written = true;
    for (size_t first = 0, end = 0; written && first < batch->writes.count; first = end) {
        while (end < batch->writes.count &&
               writes[end].address / CODE_PAGE == writes[first].address / CODE_PAGE)
            end++;
        written = write_page(batch, task, writes + first, end - first);
    }
    write_batch_clear(batch);
    return written;
}
