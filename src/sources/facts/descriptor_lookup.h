/* Makes channels: from a name that was opened, or from what /proc says of a descriptor now. */
#pragma once

#include "host/file_finder.h"
#include "sources/facts/descriptor_table.h"

/* All that gives meaning to a thread's descriptors and names. It holds references. */
struct descriptor_scope {
    const struct thread *thread;
    struct descriptor_table *table;
    struct network *network;
    struct file_root root;
};

struct descriptor_lookup {
    struct devices devices;
    struct file_finder *files;
    struct found_file found; /* scratch */
    struct buffer path;      /* scratch */
    uint64_t may_list_at;    /* listing sockets is slow, so it gets a fixed share of the time */
    uint64_t unlisted_sockets;
};

void descriptor_lookup_init(struct descriptor_lookup *lookup);
void descriptor_lookup_deinit(struct descriptor_lookup *lookup);

/* For `name`, opened in `directory`. NULL if the name alone cannot tell. */
struct channel *descriptor_lookup_name(struct descriptor_lookup *lookup,
                                       const struct descriptor_scope *scope, int directory,
                                       const char *name);

/*
 * These ask /proc, which is sure to be right only while the thread is stopped. They enter what they
 * find in the table.
 */

/* Returns its entry, or NULL if it is not open. */
struct channel *descriptor_look_up(struct descriptor_lookup *lookup,
                                   const struct descriptor_scope *scope, int fd);
/* The two ends of a new pipe or socket pair. */
void descriptor_look_up_pair(struct descriptor_lookup *lookup, const struct descriptor_scope *scope,
                             const int fds[2]);
/* Drops what is closed, and adds what is new or has changed since it was looked up. */
void descriptor_look_up_all(struct descriptor_lookup *lookup, const struct descriptor_scope *scope);
