/*
 * Tells the reads that reached a disk from those that the page cache served.
 *
 * The kernel counts the bytes that each thread fetched, but not from which file, and asking after
 * every call would be too slow. So the count is read every few milliseconds, and its growth is
 * shared among the files whose reads were slow meanwhile, the slowest first.
 */
#pragma once

#include "model/event.h"
#include "sources/facts/channel.h"

/* From its first slow read on. */
struct slow_file {
    struct channel *file;
    uint64_t bytes, wait;
};

/* One for each thread. */
struct disk_reads {
    uint64_t fetched, major_faults; /* the kernel's counts, at the latest look */
    bool has_exited;                /* so these two are its last: */
    uint64_t last_fetched, last_major_faults;

    bool has_read;           /* a file on a disk, since then */
    struct channel *reading; /* such a file, in a call that is running; or NULL */
    VEC(struct slow_file) slow;
};

/* `is_new` if the kernel's counts start now. */
void disk_reads_init(struct disk_reads *reads, pid_t tid, bool is_new);
void disk_reads_deinit(struct disk_reads *reads);

/* At the entry of each transfer. `source` may be NULL. */
void disk_reads_begin(struct disk_reads *reads, struct channel *source);
/* Returns true if it is time to settle, as it can hold no more. */
bool disk_reads_end(struct disk_reads *reads, struct channel *source, uint64_t bytes,
                    uint64_t duration);

/* While the exiting thread is still in /proc. */
void disk_reads_keep_last(struct disk_reads *reads, pid_t tid);

typedef void fetch_reader(void *context, struct channel *file, uint64_t bytes);
void disk_reads_settle(struct disk_reads *reads, pid_t tid, fetch_reader *take, void *context);
