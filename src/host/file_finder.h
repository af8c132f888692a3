/*
 * What a name meant to a thread: the file's real path, its type and its disk.
 *
 * By the time that xtrace hears of an open, the file may be closed and deleted. So the name is
 * followed a step at a time for as long as it exists, and the rest is kept as it was spelled. It is
 * never followed into a file system that could block.
 */
#pragma once

#include "base/buffer.h"
#include "host/mounts.h"

/* Where a thread's absolute names start. */
struct file_root {
    uint64_t identity;
    bool is_own; /* xtrace's too, so it outlasts the thread */
};

struct file_root file_root_of(pid_t tid);

/* All zeroes is ready for use, and it can be reused. */
struct found_file {
    struct buffer path;
    mode_t type; /* S_IFREG and the like; 0 if it is gone or was not looked at */
    struct mount mount;
};

void found_file_deinit(struct found_file *file);

struct file_finder *file_finder_create(struct devices *devices);
void file_finder_destroy(struct file_finder *finder);

/* `path` is absolute. */
void file_find(struct file_finder *finder, pid_t tid, struct file_root root, const char *path,
               struct found_file *file);

/* For a link such as /proc/TID/fd/3, which reads `path`. */
void file_find_by_link(struct file_finder *finder, pid_t tid, struct file_root root,
                       const char *link, const char *path, struct found_file *file);
