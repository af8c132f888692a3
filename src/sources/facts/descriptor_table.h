/* A model of the table that threads share. Its working directory is the entry for AT_FDCWD. */
#pragma once

#include "sources/facts/channel.h"

struct descriptor_table {
    size_t users;
    struct map channels; /* by descriptor */
};

/* It has one reference. `model` is the table to copy, or NULL. */
struct descriptor_table *descriptor_table_create(const struct descriptor_table *model);
/* Takes NULL too. */
void descriptor_table_release(struct descriptor_table *table);
/* Makes `*table` a copy of its own, if it is shared. */
void descriptor_table_unshare(struct descriptor_table **table);

static inline struct channel *descriptor_get(const struct descriptor_table *table, int fd)
{
    return map_get(&table->channels, (unsigned)fd);
}

/* Takes over a reference. NULL closes the descriptor. */
void descriptor_set(struct descriptor_table *table, int fd, struct channel *channel);
void descriptor_close_range(struct descriptor_table *table, unsigned first, unsigned last);
