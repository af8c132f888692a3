/* Every process of the machine that /proc shows, with the kernel's counters for it. */
#pragma once

#include "base/vec.h"

#include <sys/types.h>

struct listed_process {
    pid_t pid;
    uid_t owner;
    uint64_t start_time; /* tells it from a later process with its id */
    char *command;       /* its arguments, or its name in brackets; the target's text */
    uint64_t cpu_time, rss, threads;
    bool has_disk_bytes; /* only its owner and root may read them */
    uint64_t disk_bytes; /* read and written */
};

typedef VEC(struct listed_process) process_list;

/* Replaces the contents. The kernel's own threads are left out, as they cannot be traced. */
void process_list_read(process_list *list);
void process_list_deinit(process_list *list);
