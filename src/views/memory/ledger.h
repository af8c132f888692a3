/*
 * What is allocated in one address space: an allocator's blocks, by address, and the spans of
 * mapped memory that lie under them or beside them. Every change is passed on to the holdings.
 */
#pragma once

#include "model/region.h"
#include "views/memory/block_table.h"
#include "views/memory/holdings.h"

struct span {
    struct address_range range;
    path_id path; /* that is charged with it, or PATH_ROOT */
    enum span_use use;
    bool is_older; /* than the trace */
};

typedef VEC(struct span) span_list;

/* Start from {holdings}. */
struct ledger {
    struct holdings *holdings;
    struct block_table blocks;
    span_list spans;           /* ascending and disjoint */
    size_t latest_span;        /* that a block lay in */
    uint64_t in_older_spans;   /* the bytes of the blocks there */
    target_addr program_break; /* 0 if unknown */
};

/* Empties it. What it held was either never freed, or counts as released. */
void ledger_clear(struct ledger *ledger, bool as_leaks);

/* Enters all that the process has mapped now as older than the trace. */
void ledger_add_older(struct ledger *ledger, const struct mapped_ranges *mappings);

/* The span that the block lies in is thereby known to be an allocator's, and no longer charged. */
void ledger_add_block(struct ledger *ledger, target_addr address, uint64_t size, path_id path);
/* All zeroes if there is none. */
struct block ledger_remove_block(struct ledger *ledger, target_addr address);
void ledger_restore_block(struct ledger *ledger, struct block block);

/* Replaces whatever was there. */
void ledger_map(struct ledger *ledger, struct span span);
/* Appends what was there to `removed`, which may be NULL. */
void ledger_unmap(struct ledger *ledger, struct address_range range, span_list *removed);
void ledger_restore_spans(struct ledger *ledger, const span_list *removed);
/* Puts `span` only over the reserved parts of its range. */
void ledger_commit(struct ledger *ledger, struct span span);
/* Makes the parts of the range that are charged to a path reserved. */
void ledger_decommit(struct ledger *ledger, struct address_range range);

/* The span that holds the address, or else the next one, or NULL. */
const struct span *ledger_span_from(const struct ledger *ledger, target_addr address);
/* The span that holds the address, or NULL. */
const struct span *ledger_span_at(const struct ledger *ledger, target_addr address);

/* Adds what is live in the region to the tree's weights. */
void ledger_weigh_region(const struct ledger *ledger, const struct region *region,
                         struct path_tree *tree);
