/* The keys, and the notices so far. */
#include "watch/page.h"

static void fill_help(struct page *page, const struct readings *readings UNUSED)
{
    static const char *const keys[][2] = {
        {"1 to 6", "open CPU, Calls, Memory, I/O, Locks or Threads"},
        {"Up Down j k Tab", "choose a pane or a row"},
        {"PgUp PgDn Home End", "move faster"},
        {"Enter", "open it: a row that can be opened is marked with >"},
        {"Esc Backspace", "go back; the page's probes are taken out"},
        {"0", "go back to the first screen"},
        {"s", "sort by the next column"},
        {"r", "reverse the order"},
        {"/", "show only the rows that contain some text"},
        {"p Space", "pause the display, or go on"},
        {"< > [ ]", "in a replay, go back or on by 5 seconds, or by a minute"},
        {"n", "list the notices"},
        {"? h", "this page"},
        {"Ctrl-L", "draw the screen again"},
        {"Ctrl-Z", "suspend"},
        {"q", "detach and quit"},
        {"Ctrl-C", "the same, and interrupt a command that xtrace started"},
    };
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        row_name(table_row(&page->table, i), "%-20s %s", keys[i][0], keys[i][1]);
    buffer_add(&page->caption, "The top line says which probes are armed, and what they cost.");
}

const struct page_type help_page = {
    .title = "Help",
    .probes = PROBES_OF_PARENT,
    .is_still = true,
    .columns = {.name = "keys", .order = ORDER_AS_FILLED},
    .fill = fill_help,
};

enum {
    NOTICE_WIDTH = 74
};

static void add_wrapped(struct table *table, const char *text)
{
    for (const char *indent = ""; *text; indent = "  ") {
        size_t length = strlen(text);
        if (length > NOTICE_WIDTH) {
            const char *space = memrchr(text, ' ', NOTICE_WIDTH);
            length = space ? (size_t)(space - text) + 1 : NOTICE_WIDTH;
        }
        row_name(table_row(table, table->filled), "%s%.*s", indent, (int)length, text);
        text += length;
    }
}

static void fill_notices(struct page *page, const struct readings *readings)
{
    vec_for_each (notice, &readings->notices)
        add_wrapped(&page->table, *notice);
    buffer_add(&page->caption, "What was skipped, lost or refused.");
}

const struct page_type notices_page = {
    .title = "Notices",
    .probes = PROBES_OF_PARENT,
    .columns = {.name = "notice", .order = ORDER_AS_FILLED},
    .fill = fill_notices,
};
