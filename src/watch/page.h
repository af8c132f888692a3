/*
 * A page is a headline figure over a table. A pane of the first screen is a page drawn small.
 * To add one, define a `page_type`, and name it in the subject of the rows that lead to it.
 */
#pragma once

#include "report/sheet.h"
#include "watch/readings.h"
#include "watch/table.h"

struct page {
    struct subject subject;
    struct table table;
    struct meter headline;
    struct trend trend;    /* of the headline */
    struct buffer caption; /* a sentence about what is shown, or about why nothing is */
    uint64_t filled_at;    /* 0 if the next readings cannot be compared with the last */
    struct sheet sheet;
    struct row *described; /* by `sheet` */
};

struct page_type {
    const char *title; /* NULL for the subject's name */
    enum probes probes;
    bool needs_regions;
    bool needs_cpu_stacks;
    bool is_still;          /* it is filled once */
    struct figure headline; /* with no title, there is none */
    struct columns columns;
    /* It finds the headline at zero, unless the columns accumulate, and the caption empty. */
    void (*fill)(struct page *page, const struct readings *readings);
};

void page_init(struct page *page, const struct subject *subject);
void page_deinit(struct page *page);
void page_refresh(struct page *page, const struct readings *readings);

/*
 * A sheet for a view to describe one of its rows to, as it does for text and JSON. Each amount is
 * added to those figures of `row`, and of the headline, that name its key.
 */
struct sheet *page_sheet(struct page *page, struct row *row);

static inline const char *page_title(const struct page *page)
{
    return page->subject.type->title ? page->subject.type->title : page->subject.name;
}

/* For keys made of several things. */
static inline uint64_t key_of_pair(uint64_t first, uint64_t second)
{
    return hash_bytes((const uint64_t[]){first, second}, 2 * sizeof first);
}

/* For a pane that syscalls feed: false, with the reason as its caption, if they are not armed. */
bool page_has_syscalls(struct page *page, const struct readings *readings);

extern const struct page_type cpu_page;
extern const struct page_type calls_pane, calls_page, system_page;
extern const struct page_type memory_page, memory_pane;
extern const struct page_type io_pane, io_page, messages_page;
extern const struct page_type locks_pane, locks_page;
extern const struct page_type threads_page;
extern const struct page_type processes_page;
extern const struct page_type help_page, notices_page;
