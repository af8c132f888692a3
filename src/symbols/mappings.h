/* A process's mappings, and the object files behind them. */
#pragma once

#include "base/buffer.h"
#include "base/memory.h"
#include "base/vec.h"

#include <sys/types.h>

struct object_file;

/* A line of /proc/PID/maps. */
struct mapping {
    target_addr start, end;
    uint64_t offset;
    dev_t device;
    ino_t inode;             /* 0 if there is no file */
    uint64_t rss, pss, swap; /* in bytes; 0 unless the list is measured */
    bool is_readable, is_writable, is_executable, is_shared, is_deleted;
    const char *path; /* in the list's text, without any " (deleted)" */
};

/* Stands in for /proc, for a process that is in a core file. */
struct saved_process {
    struct memory memory;
    /* The file behind one of its mappings, or NULL. */
    struct object_file *(*open)(const struct saved_process *self, const struct mapping *mapping);
    VEC(struct mapping) mappings; /* ascending */
    const char *program;          /* the path that its own mappings have, or NULL */
};

struct mapping_list {
    pid_t tid;
    const struct saved_process *saved; /* or NULL */
    VEC(struct mapping) mappings;
    struct buffer text;
};

/*
 * Lists the mappings of files and the vDSO; or, `whole`, all of them. Fails if the thread is gone
 * or out of reach; errno says why. Deinit the list either way.
 */
bool mapping_list_init(struct mapping_list *list, pid_t tid);
bool mapping_list_init_whole(struct mapping_list *list, pid_t tid);
/* Whole, but only those that start below `limit`. The rest cost nothing. */
bool mapping_list_init_below(struct mapping_list *list, pid_t tid, target_addr limit);
/* Whole, from smaps. The kernel walks the page tables for it, so it costs far more. */
bool mapping_list_init_measured(struct mapping_list *list, pid_t tid);
bool mapping_list_init_saved(struct mapping_list *list, const struct saved_process *saved);
void mapping_list_deinit(struct mapping_list *list);

/* The extent of the mapping that holds `address`, or an empty range. */
struct address_range mapping_extent_at(pid_t tid, target_addr address);

static inline bool mappings_share_file(const struct mapping *a, const struct mapping *b)
{
    return a->inode == b->inode && a->device == b->device;
}

/* Whether it maps the file that the process was started from. */
bool mapping_is_executed_file(const struct mapping_list *list, const struct mapping *mapping);

/* The very file that is mapped, wherever it has gone since; NULL if it is not ELF. */
struct object_file *mapping_open(const struct mapping_list *list, const struct mapping *mapping);

/* A running process's memory. */
struct process_memory {
    struct memory memory;
    pid_t tid;
};

struct process_memory process_memory_of(pid_t tid);
