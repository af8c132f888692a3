#include "watch/page.h"

static void take_amount(struct sheet *sheet, const char *key, uint64_t amount)
{
    struct page *page = CONTAINER_OF(sheet, struct page, sheet);
    struct row *row = page->described;
    for (int i = 0; i < TABLE_FIGURES; i++)
        meter_take(&row->meters[i], table_figure(&page->table, row, i), key, amount);
    meter_take(&page->headline, &page->subject.type->headline, key, amount);
}

struct sheet *page_sheet(struct page *page, struct row *row)
{
    page->described = row;
    return &page->sheet;
}

void page_init(struct page *page, const struct subject *subject)
{
    *page = (struct page){
        .subject = *subject, .headline.shown = NO_FIGURE, .sheet.take_amount = take_amount};
    table_init(&page->table, &subject->type->columns);
}

void page_deinit(struct page *page)
{
    table_deinit(&page->table);
    buffer_deinit(&page->caption);
    sheet_deinit(&page->sheet);
}

static bool needs_own_probes(const struct page_type *type)
{
    return type->probes != PROBES_IF_CHEAP && type->probes != PROBES_NONE &&
           type->probes != PROBES_OF_PARENT && type->probes != PROBES_THREAD;
}

void page_refresh(struct page *page, const struct readings *readings)
{
    const struct page_type *type = page->subject.type;
    if (type->is_still && page->table.rows.count)
        return;
    page->caption.length = 0;
    if (needs_own_probes(type) && !readings->is_as_requested) {
        buffer_add(&page->caption,
                   readings->is_unrecorded
                       ? "The recording does not hold what this page needs."
                       : "The probes will be armed once every thread can be stopped.");
        page->filled_at = 0;
        return;
    }
    uint64_t elapsed = page->filled_at ? excess(readings->now, page->filled_at) : 0;
    page->filled_at = readings->now;
    if (!type->columns.accumulates || page->headline.reading == NO_FIGURE)
        page->headline.reading = 0;
    table_begin(&page->table);
    type->fill(page, readings);
    table_end(&page->table, elapsed);
    meter_update(&page->headline, &type->headline, elapsed);
    trend_add(&page->trend, page->headline.shown);
}

bool page_has_syscalls(struct page *page, const struct readings *readings)
{
    if (readings->armed == PROBES_SYSCALLS)
        return true;
    page->headline.reading = NO_FIGURE;
    page->filled_at = 0;
    buffer_add(&page->caption, readings->length              ? "Not recorded."
                               : readings->syscalls_are_dear ? "Too costly here: Enter counts them."
                                                             : "Not armed yet.");
    return false;
}
