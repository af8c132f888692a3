#include "views/memory/ledger.h"

#include "base/search.h"

static void let_go(struct ledger *ledger, path_id path, uint64_t size, bool as_leak)
{
    if (as_leak)
        holdings_leak(ledger->holdings, path, size);
    else
        holdings_release(ledger->holdings, path, size, 1);
}

void ledger_clear(struct ledger *ledger, bool as_leaks)
{
    for (struct block_walk walk = {0}; block_table_next(&ledger->blocks, &walk);)
        let_go(ledger, walk.block.path, walk.block.size, as_leaks);
    vec_for_each (span, &ledger->spans)
        if (span->path)
            let_go(ledger, span->path, range_size(span->range), as_leaks);
    block_table_deinit(&ledger->blocks);
    vec_deinit(&ledger->spans);
    *ledger = (struct ledger){ledger->holdings};
}

/* The index of the first span that ends past the address. */
static size_t index_from(const struct ledger *ledger, target_addr address)
{
    size_t before = COUNT_UP_TO(ledger->spans.items, ledger->spans.count, address);
    return before - (before && address < ledger->spans.items[before - 1].range.end);
}

const struct span *ledger_span_from(const struct ledger *ledger, target_addr address)
{
    size_t at = index_from(ledger, address);
    return at < ledger->spans.count ? &ledger->spans.items[at] : NULL;
}

const struct span *ledger_span_at(const struct ledger *ledger, target_addr address)
{
    const struct span *span = ledger_span_from(ledger, address);
    return span && span->range.start <= address ? span : NULL;
}

static void insert_span(span_list *spans, size_t at, struct span span)
{
    vec_push(spans, span);
    memmove(spans->items + at + 1, spans->items + at, (spans->count - 1 - at) * sizeof span);
    spans->items[at] = span;
}

/* Makes `address` a boundary between spans, and returns the index of the first from there. */
static size_t split_at(struct ledger *ledger, target_addr address)
{
    size_t at = index_from(ledger, address);
    if (at == ledger->spans.count || ledger->spans.items[at].range.start >= address)
        return at;
    struct span upper = ledger->spans.items[at];
    upper.range.start = ledger->spans.items[at].range.end = address;
    insert_span(&ledger->spans, at + 1, upper);
    if (upper.path)
        holdings_release(ledger->holdings, upper.path, 0, -1);
    return at + 1;
}

void ledger_unmap(struct ledger *ledger, struct address_range range, span_list *removed)
{
    if (range.start >= range.end)
        return;
    size_t first = split_at(ledger, range.start);
    size_t end = split_at(ledger, range.end);
    if (first == end)
        return;
    struct span *spans = ledger->spans.items;
    for (size_t at = first; at < end; at++) {
        if (spans[at].path)
            holdings_release(ledger->holdings, spans[at].path, range_size(spans[at].range), 1);
        if (removed)
            vec_push(removed, spans[at]);
    }
    memmove(spans + first, spans + end, (ledger->spans.count - end) * sizeof *spans);
    ledger->spans.count -= end - first;
}

/* A heap that grows a page at a time stays one span. */
static bool continues_heap(const struct span *lower, const struct span *upper)
{
    return lower->use == SPAN_HEAP && upper->use == SPAN_HEAP &&
           lower->is_older == upper->is_older && lower->range.end == upper->range.start;
}

static void place_span(struct ledger *ledger, struct span span)
{
    ledger_unmap(ledger, span.range, NULL);
    size_t at = index_from(ledger, span.range.start);
    struct span *spans = ledger->spans.items;
    if (at && continues_heap(&spans[at - 1], &span))
        spans[at - 1].range.end = span.range.end;
    else if (at < ledger->spans.count && continues_heap(&span, &spans[at]))
        spans[at].range.start = span.range.start;
    else
        insert_span(&ledger->spans, at, span);
}

void ledger_map(struct ledger *ledger, struct span span)
{
    if (span.range.start >= span.range.end)
        return;
    place_span(ledger, span);
    if (span.path)
        holdings_gain(ledger->holdings, span.path, range_size(span.range));
}

void ledger_restore_spans(struct ledger *ledger, const span_list *removed)
{
    vec_for_each (span, removed) {
        place_span(ledger, *span);
        if (span->path)
            holdings_restore(ledger->holdings, span->path, range_size(span->range));
    }
}

/* Puts `span` over the parts of its range that are now reserved, or else over those now charged. */
static void replace_parts(struct ledger *ledger, struct span span, bool of_reserved)
{
    struct address_range rest = span.range;
    for (const struct span *next; rest.start < rest.end &&
                                  (next = ledger_span_from(ledger, rest.start)) &&
                                  next->range.start < rest.end;) {
        span.range = range_overlap(next->range, rest);
        rest.start = span.range.end;
        if (of_reserved ? next->use == SPAN_RESERVED : next->path != PATH_ROOT)
            ledger_map(ledger, span);
    }
}

void ledger_commit(struct ledger *ledger, struct span span)
{
    replace_parts(ledger, span, true);
}

void ledger_decommit(struct ledger *ledger, struct address_range range)
{
    replace_parts(ledger, (struct span){range, .use = SPAN_RESERVED}, false);
}

void ledger_add_older(struct ledger *ledger, const struct mapped_ranges *mappings)
{
    vec_for_each (mapping, &mappings->list) {
        ledger_map(ledger, (struct span){
                               .range = mapping->range,
                               .use = mapping->is_accessible ? SPAN_OTHER : SPAN_RESERVED,
                               .is_older = mapping->is_accessible,
                           });
        if (mapping->is_break_area)
            ledger->program_break = mapping->range.end;
    }
}

static struct span *span_under_block(struct ledger *ledger, target_addr address)
{
    span_list *spans = &ledger->spans;
    if (ledger->latest_span >= spans->count ||
        !range_holds(spans->items[ledger->latest_span].range, address))
        ledger->latest_span = index_from(ledger, address);
    struct span *span =
        ledger->latest_span < spans->count ? &spans->items[ledger->latest_span] : NULL;
    return span && span->range.start <= address ? span : NULL;
}

static inline struct block release_block(struct ledger *ledger, struct block block)
{
    ledger->in_older_spans -= block.in_older_span ? block.size : 0;
    if (block.address)
        holdings_release(ledger->holdings, block.path, block.size, 1);
    return block;
}

/* A block that had the address was freed unseen, as by an inlined free. */
static inline void store_block(struct ledger *ledger, struct block block)
{
    release_block(ledger, block_table_put(&ledger->blocks, block));
    ledger->in_older_spans += block.in_older_span ? block.size : 0;
}

void ledger_add_block(struct ledger *ledger, target_addr address, uint64_t size, path_id path)
{
    struct span *span = span_under_block(ledger, address);
    if (span && span->use != SPAN_HEAP) {
        if (span->path)
            holdings_retract(ledger->holdings, span->path, range_size(span->range));
        span->path = PATH_ROOT;
        span->use = SPAN_HEAP;
    }
    store_block(ledger, (struct block){address, size, path, span && span->is_older});
    holdings_gain(ledger->holdings, path, size);
}

struct block ledger_remove_block(struct ledger *ledger, target_addr address)
{
    return release_block(ledger, block_table_take(&ledger->blocks, address));
}

void ledger_restore_block(struct ledger *ledger, struct block block)
{
    store_block(ledger, block);
    holdings_restore(ledger->holdings, block.path, block.size);
}

static void weigh_if_inside(const struct region *region, target_addr address, uint64_t size,
                            path_id path, struct path_tree *tree)
{
    size_t before = COUNT_UP_TO(region->ranges.items, region->ranges.count, address);
    if (path && before && address < region->ranges.items[before - 1].end) {
        path_add(tree, path, ALLOCATION_LIVE, size);
        path_add(tree, path, ALLOCATION_LIVE_BLOCKS, 1);
    }
}

void ledger_weigh_region(const struct ledger *ledger, const struct region *region,
                         struct path_tree *tree)
{
    for (struct block_walk walk = {0}; block_table_next(&ledger->blocks, &walk);)
        weigh_if_inside(region, walk.block.address, walk.block.size, walk.block.path, tree);
    vec_for_each (span, &ledger->spans)
        weigh_if_inside(region, span->range.start, range_size(span->range), span->path, tree);
}
