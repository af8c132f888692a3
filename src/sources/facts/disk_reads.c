#include "sources/facts/disk_reads.h"

#include "base/clock.h"
#include "host/resource_usage.h"

/* No disk answers within this, plus the time to copy the bytes. */
#define QUICKEST_FETCH (5 * NS_PER_US)

enum {
    COPIED_PER_NANOSECOND = 4,
    SLOW_FILE_LIMIT = 1024,
    RECENT_FILES = 8,
};

static void read_counts(pid_t tid, uint64_t *fetched, uint64_t *major_faults)
{
    struct storage_usage usage;
    if (!thread_storage_read(tid, &usage) || usage.read_bytes == *fetched)
        return;
    *fetched = usage.read_bytes;
    *major_faults = thread_major_faults(tid);
}

void disk_reads_init(struct disk_reads *reads, pid_t tid, bool is_new)
{
    *reads = (struct disk_reads){0};
    if (!is_new)
        read_counts(tid, &reads->fetched, &reads->major_faults);
}

static void forget_slow_files(struct disk_reads *reads)
{
    vec_for_each (slow, &reads->slow)
        channel_release(slow->file);
    reads->slow.count = 0;
}

void disk_reads_deinit(struct disk_reads *reads)
{
    forget_slow_files(reads);
    vec_deinit(&reads->slow);
    channel_release(reads->reading);
}

void disk_reads_begin(struct disk_reads *reads, struct channel *source)
{
    channel_release(reads->reading);
    reads->reading = source && source->disk ? channel_share(source) : NULL;
}

static struct slow_file *recent_entry(struct disk_reads *reads, const struct channel *file)
{
    for (size_t at = reads->slow.count; at > excess(reads->slow.count, RECENT_FILES); at--)
        if (reads->slow.items[at - 1].file == file)
            return &reads->slow.items[at - 1];
    return NULL;
}

bool disk_reads_end(struct disk_reads *reads, struct channel *source, uint64_t bytes,
                    uint64_t duration)
{
    disk_reads_begin(reads, NULL);
    if (!source->disk || !bytes)
        return false;
    reads->has_read = true;
    uint64_t wait = excess(duration, QUICKEST_FETCH + bytes / COPIED_PER_NANOSECOND);
    struct slow_file *slow = recent_entry(reads, source);
    if (slow) {
        slow->bytes += bytes;
        slow->wait += wait;
    } else if (wait) {
        vec_push(&reads->slow, (struct slow_file){channel_share(source), bytes, wait});
    }
    return reads->slow.count >= SLOW_FILE_LIMIT;
}

void disk_reads_keep_last(struct disk_reads *reads, pid_t tid)
{
    reads->has_exited = true;
    reads->last_fetched = reads->fetched;
    reads->last_major_faults = reads->major_faults;
    read_counts(tid, &reads->last_fetched, &reads->last_major_faults);
}

/* A disk is asked for a page at least. */
static uint64_t whole_pages(const struct slow_file *slow)
{
    return align_up(slow->bytes, 4096);
}

static int slowest_first(const void *a, const void *b)
{
    const struct slow_file *first = a, *second = b;
    return compare_u64((second->wait << 12) / whole_pages(second),
                       (first->wait << 12) / whole_pages(first));
}

/* What is left when each file has had its due was read ahead, of the file that waited longest. */
static void share_out(struct disk_reads *reads, uint64_t fetched, bool has_faulted,
                      fetch_reader *take, void *context)
{
    const struct slow_file *longest = NULL;
    vec_sort(&reads->slow, slowest_first);
    vec_for_each (slow, &reads->slow) {
        uint64_t share = min_u64(fetched, whole_pages(slow));
        if (share)
            take(context, slow->file, share);
        fetched -= share;
        longest = !longest || slow->wait > longest->wait ? slow : longest;
    }
    struct channel *ahead = reads->reading ? reads->reading : longest ? longest->file : NULL;
    if (fetched && ahead && !has_faulted)
        take(context, ahead, fetched);
}

void disk_reads_settle(struct disk_reads *reads, pid_t tid, fetch_reader *take, void *context)
{
    uint64_t fetched = reads->fetched, major_faults = reads->major_faults;
    if (reads->has_exited) {
        reads->fetched = reads->last_fetched;
        reads->major_faults = reads->last_major_faults;
    } else {
        read_counts(tid, &reads->fetched, &reads->major_faults);
    }
    share_out(reads, excess(reads->fetched, fetched), reads->major_faults > major_faults, take,
              context);
    forget_slow_files(reads);
    reads->has_read = false;
}
