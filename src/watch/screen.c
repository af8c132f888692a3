#include "watch/screen.h"

#include "base/intern.h"
#include "watch/terminal.h"

#include <limits.h>

static const struct {
    const struct page_type *small, *opened;
} panes[PANE_COUNT] = {
    {&cpu_page, &cpu_page}, {&calls_pane, &calls_page}, {&memory_pane, &memory_page},
    {&io_pane, &io_page},   {&locks_pane, &locks_page}, {&threads_page, &threads_page},
};

static enum screen_change open_page(struct screen *screen, const struct subject *subject)
{
    struct page *page = NEW(struct page);
    page_init(page, subject);
    vec_push(&screen->pages, page);
    screen->is_paused = false;
    return SCREEN_MOVED;
}

static enum screen_change close_pages(struct screen *screen, size_t left)
{
    left = max_u64(left, !screen->has_panes);
    enum screen_change change = screen->pages.count > left ? SCREEN_MOVED : SCREEN_SAME;
    for (; screen->pages.count > left; screen->pages.count--) {
        page_deinit(screen_page(screen));
        free(screen_page(screen));
        screen->is_paused = false;
    }
    return change;
}

void screen_init(struct screen *screen, const struct subject *first)
{
    *screen = (struct screen){.has_panes = !first, .pane_columns = 1, .page_rows = 1};
    for (size_t i = 0; i < PANE_COUNT; i++)
        page_init(&screen->panes[i], &(struct subject){panes[i].small});
    if (first)
        open_page(screen, first);
}

void screen_deinit(struct screen *screen)
{
    screen->has_panes = true;
    close_pages(screen, 0);
    vec_deinit(&screen->pages);
    for (size_t i = 0; i < PANE_COUNT; i++)
        page_deinit(&screen->panes[i]);
}

struct page *screen_page(const struct screen *screen)
{
    return screen->pages.count ? vec_last(&screen->pages) : NULL;
}

struct probe_request screen_request(const struct screen *screen)
{
    for (size_t i = screen->pages.count; i-- > 0;) {
        const struct subject *subject = &screen->pages.items[i]->subject;
        if (subject->type->probes != PROBES_OF_PARENT)
            return (struct probe_request){subject->type->probes, *subject,
                                          subject->type->needs_cpu_stacks};
    }
    return (struct probe_request){PROBES_IF_CHEAP};
}

void screen_refresh(struct screen *screen, const struct readings *readings)
{
    struct page *page = screen_page(screen);
    for (size_t i = 0; !page && i < PANE_COUNT; i++)
        page_refresh(&screen->panes[i], readings);
    if (page)
        page_refresh(page, readings);
    if (page && page->subject.type == &notices_page)
        screen->notices_seen = readings->notices.count;
}

void screen_restart_rates(struct screen *screen)
{
    for (size_t i = 0; i < PANE_COUNT; i++)
        screen->panes[i].filled_at = 0;
    vec_for_each (page, &screen->pages)
        (*page)->filled_at = 0;
}

static enum screen_change open_pane(struct screen *screen, int index)
{
    close_pages(screen, 0);
    screen->chosen_pane = index;
    return open_page(screen, &(struct subject){panes[index].opened});
}

static enum screen_change open_row(struct screen *screen, struct table *table)
{
    const struct row *row = table_current(table);
    if (!row || !row->subject.type)
        return SCREEN_SAME;
    table_move_cursor(table, 0);
    struct subject subject = row->subject;
    subject.name = intern(row->name);
    subject.remark = row->remark ? intern(row->remark) : NULL;
    return open_page(screen, &subject);
}

static enum screen_change toggle_page(struct screen *screen, const struct page_type *type)
{
    const struct page *page = screen_page(screen);
    return page && page->subject.type == type ? close_pages(screen, screen->pages.count - 1)
                                              : open_page(screen, &(struct subject){type});
}

static enum screen_change take_pane_key(struct screen *screen, int key)
{
    int step = key == KEY_IS_RIGHT || key == '\t'             ? 1
               : key == KEY_IS_LEFT || key == KEY_IS_BACK_TAB ? -1
               : key == KEY_IS_DOWN || key == 'j'             ? screen->pane_columns
               : key == KEY_IS_UP || key == 'k'               ? -screen->pane_columns
                                                              : 0;
    screen->chosen_pane = (screen->chosen_pane + PANE_COUNT + step) % PANE_COUNT;
    return key == KEY_IS_ENTER ? open_pane(screen, screen->chosen_pane) : SCREEN_SAME;
}

static long cursor_step(const struct screen *screen, int key)
{
    switch (key) {
    case KEY_IS_DOWN:
    case 'j':
    case '\t':
        return 1;
    case KEY_IS_UP:
    case 'k':
    case KEY_IS_BACK_TAB:
        return -1;
    case KEY_IS_PAGE_DOWN:
        return screen->page_rows;
    case KEY_IS_PAGE_UP:
        return -screen->page_rows;
    case KEY_IS_END:
        return INT_MAX;
    case KEY_IS_HOME:
        return -INT_MAX;
    default:
        return 0;
    }
}

static enum screen_change take_page_key(struct screen *screen, struct table *table, int key)
{
    if (key == KEY_IS_ENTER || key == KEY_IS_RIGHT)
        return open_row(screen, table);
    if (key == KEY_IS_ESCAPE || key == KEY_IS_BACKSPACE || key == KEY_IS_LEFT)
        return close_pages(screen, screen->pages.count - 1);
    if (cursor_step(screen, key))
        table_move_cursor(table, cursor_step(screen, key));
    return SCREEN_SAME;
}

/* On the first screen, these act on the chosen pane. */
static void take_table_key(struct screen *screen, struct table *table, int key)
{
    table->is_reversed ^= key == 'r';
    screen->is_typing_filter = key == '/';
    if (key == '/' || key == KEY_IS_ESCAPE)
        *table->filter = '\0';
    if (key == 's')
        table_sort_by_next(table);
    table->follows_key = false;
    table->cursor = 0;
    table_arrange(table);
}

static void type_filter(struct screen *screen, struct table *table, int key)
{
    size_t length = strlen(table->filter);
    screen->is_typing_filter = key != KEY_IS_ENTER && key != KEY_IS_ESCAPE;
    if (key == KEY_IS_ESCAPE) {
        length = 0;
    } else if (key == KEY_IS_BACKSPACE) {
        while (length && (table->filter[--length] & 0xc0) == 0x80)
            continue;
    } else if (key >= ' ' && key < KEY_IS_ENTER && length + MB_LEN_MAX < sizeof table->filter) {
        int added = wctomb(table->filter + length, (wchar_t)key);
        length += added > 0 ? (size_t)added : 0;
    }
    table->filter[length] = '\0';
    table_arrange(table);
}

enum screen_change screen_take_key(struct screen *screen, int key)
{
    struct page *page = screen_page(screen);
    struct table *table = page ? &page->table : &screen->panes[screen->chosen_pane].table;
    if (key == KEY_IS_INTERRUPT)
        return SCREEN_QUIT;
    if (screen->is_typing_filter)
        type_filter(screen, table, key);
    else if (key == 'q')
        return SCREEN_QUIT;
    else if (key == 'p' || key == ' ')
        screen->is_paused = !screen->is_paused;
    else if (key == 's' || key == 'r' || key == '/' || (key == KEY_IS_ESCAPE && *table->filter))
        take_table_key(screen, table, key);
    else if (key == '?' || key == 'h')
        return toggle_page(screen, &help_page);
    else if (key == 'n')
        return toggle_page(screen, &notices_page);
    else if (key == '0')
        return close_pages(screen, 0);
    else if (key >= '1' && key < '1' + PANE_COUNT && screen->has_panes)
        return open_pane(screen, key - '1');
    else
        return page ? take_page_key(screen, table, key) : take_pane_key(screen, key);
    return SCREEN_SAME;
}
