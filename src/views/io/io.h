/* Transfers, folded into an I/O table, and set against what the kernel says reached the disks. */
#pragma once

#include "report/paths/path_tree.h"
#include "views/io/io_table.h"

/* Traffic that no read or write call accounts for: mapped files, io_uring, AIO, metadata. */
struct io_unattributed {
    uint64_t disk_bytes[TRANSFER_DIRECTIONS];
    uint64_t asynchronous_requests;
    uint64_t mapped_bytes;
};

struct io_totals {
    const struct io_table *table; /* rolled up */
    struct io_unattributed unattributed;
    uint64_t unlisted_sockets; /* see struct transfer_counts */
};

struct io *io_create(enum split_by by);
void io_destroy(struct io *io);

#define IO_EVENTS                                                                     \
    (EVENT_BIT(EVENT_TRANSFER) | EVENT_BIT(EVENT_FETCHED) | EVENT_BIT(EVENT_DEVICE) | \
     EVENT_BIT(EVENT_DEVICE_USE) | EVENT_BIT(EVENT_TRANSFERS_COUNTED) | EVENT_BIT(EVENT_USAGE))
/* With a focus, it wants EVENT_CALL_ENTER too. */
struct sink *io_sink(struct io *io);

/* The period so far. It is valid until the next event or reset. */
struct io_totals io_totals(struct io *io);
/* Under --system, once a period and before that: gives "[unattributed]" the rest of each device. */
void io_balance(struct io *io);
/* Begins a new period. */
void io_reset(struct io *io);

/*
 * Collects the stacks of one row's calls from now on, or of none for NULL. It copies the key. Only
 * calls whose plans have CAPTURE_STACK are counted.
 */
void io_focus(struct io *io, const struct io_key *key);
/* Those stacks, weighted by `enum io_profile_metric`. io_reset leaves them alone. */
const struct path_tree *io_focused_paths(const struct io *io);
