#include "watch/draw.h"

#include "base/clock.h"
#include "watch/draw_table.h"

#include <inttypes.h>

enum {
    NARROWEST_PANE = 30,
    PANE_GAP = 2,
    TEXT_WIDTH = 100,
    TEXT_COLUMNS = 2,
};

static void add_probes(struct buffer *text, const struct screen *screen,
                       const struct readings *readings)
{
    static const char *const names[] = {
        [PROBES_NONE] = "none",
        [PROBES_THREAD] = "none",
        [PROBES_SYSCALLS] = "syscalls",
        [PROBES_ALL_CALLS] = "all calls",
        [PROBES_ALLOCATIONS] = "allocations",
        [PROBES_LOCKS] = "locks",
        [PROBES_CALL_STACKS] = "one call",
        [PROBES_FUNCTION] = "one function",
        [PROBES_IO_STACKS] = "I/O stacks",
    };
    uint64_t seconds = excess(readings->now, readings->started) / NS_PER_SECOND;
    if (readings->length) {
        uint64_t length = readings->length / NS_PER_SECOND;
        buffer_printf(text, "replay %" PRIu64 ":%02" PRIu64 " of %" PRIu64 ":%02" PRIu64 "%s",
                      seconds / 60, seconds % 60, length / 60, length % 60,
                      readings->now - readings->started >= readings->length ? ", the end" : "");
        return;
    }
    if (screen->has_panes)
        buffer_printf(text, "probes: %s", names[readings->armed]);
    if (readings->slowed_percent)
        buffer_printf(text, ", costing %u%%", readings->slowed_percent);
    buffer_printf(text, "  %" PRIu64 ":%02" PRIu64, seconds / 60, seconds % 60);
}

static void draw_heading(struct strip line, const struct screen *screen, const char *heading,
                         const struct readings *readings)
{
    CLEANUP(buffer_deinit) struct buffer probes = {0};
    add_probes(&probes, screen, readings);
    strip_add_right(&line, STYLE_PLAIN, buffer_text(&probes));
    strip_add_right(&line, STYLE_WARNING, screen->is_paused ? " PAUSED  " : " ");
    strip_add(&line, STYLE_STRONG, heading);
}

/* What follows a title: a rule, the headline figure, and its trend. */
static void draw_headline(struct strip line, const struct page *page, int trend_width)
{
    const struct figure *figure = &page->subject.type->headline;
    if (figure->title) {
        draw_trend(strip_take_right(&line, trend_width), &page->trend, figure);
        strip_take_right(&line, 1);
        strip_add_right(&line, STYLE_STRONG, figure_text(figure, page->headline.shown).text);
        strip_take_right(&line, 1);
        if (line.width > (int)strlen(figure->title)) {
            strip_add_right(&line, STYLE_PLAIN, figure->title);
            strip_take_right(&line, 1);
        }
    }
    strip_take(&line, 1);
    strip_rule(line);
}

static void draw_pane(const struct canvas *canvas, struct area area, struct page *pane, int number,
                      bool is_chosen)
{
    struct strip title = canvas_strip(canvas, area.line, area.column, area.width);
    strip_printf(&title, is_chosen ? STYLE_CHOSEN : STYLE_TITLE, "%c%d %s", is_chosen ? '>' : ' ',
                 number, page_title(pane));
    struct area rows = {area.line + 1, area.column + 3, area.width - 3, area.height - 1};
    draw_headline(title, pane, rows.width / 4 - 1);
    draw_small_table(canvas, rows, &pane->table);
    struct strip caption = canvas_strip(canvas, rows.line, rows.column, rows.width);
    if (!pane->table.rows.count && rows.height > 0)
        strip_add(&caption, STYLE_FAINT, buffer_text(&pane->caption));
}

static void draw_panes(const struct canvas *canvas, struct area area, struct screen *screen,
                       int chosen)
{
    int across = screen->pane_columns = area.width >= 2 * NARROWEST_PANE + PANE_GAP ? 2 : 1;
    int down = PANE_COUNT / across;
    int width = (area.width + PANE_GAP) / across - PANE_GAP;
    for (int i = 0; i < PANE_COUNT; i++) {
        int top = area.height * (i / across) / down;
        int bottom = area.height * (i / across + 1) / down;
        struct area pane = {area.line + top, i % across * (width + PANE_GAP), width, bottom - top};
        if (pane.height > 0)
            draw_pane(canvas, pane, &screen->panes[i], i + 1, i == chosen);
    }
}

/* The pages that led here, less the first few if they do not fit. */
static void draw_trail(struct strip *line, const struct screen *screen, size_t room)
{
    struct page *const *pages = screen->pages.items;
    size_t first = screen->pages.count - 1, length = strlen(page_title(pages[first]));
    while (first && (length += strlen(page_title(pages[first - 1])) + strlen(" > ")) <= room)
        first--;
    struct strip trail = strip_take(line, (int)room), rest = *line;
    strip_add(&trail, STYLE_TITLE, first ? "> " : "");
    for (size_t i = first; i < screen->pages.count; i++)
        strip_printf(&trail, STYLE_TITLE, "%s%s", i > first ? " > " : "", page_title(pages[i]));
    *line = (struct strip){trail.cells, trail.width + rest.width, rest.is_unicode};
}

static void draw_page(const struct canvas *canvas, struct area area, struct screen *screen)
{
    struct page *page = screen_page(screen);
    struct strip title = canvas_strip(canvas, area.line, 0, area.width);
    draw_trail(&title, screen, (size_t)area.width * 3 / 5);
    draw_headline(title, page, area.width / 8);
    struct strip caption = canvas_strip(canvas, area.line + 1, 2, area.width);
    strip_add(&caption, STYLE_FAINT, buffer_text(&page->caption));
    struct area rows = {area.line + 2, 0, area.width, area.height - 2};
    screen->page_rows = rows.height > 2 ? rows.height - 1 : 1;
    if (rows.height > 0)
        draw_table(canvas, rows, &page->table, true);
}

static void draw_status(struct strip line, const struct screen *screen,
                        const struct readings *readings)
{
    const struct page *page = screen_page(screen);
    const struct table *table = page ? &page->table : &screen->panes[screen->chosen_pane].table;
    size_t unseen = readings->notices.count - screen->notices_seen;
    if (screen->is_typing_filter || *table->filter)
        strip_printf(&line, STYLE_WARNING, "filter: %s%s  (%zu of %zu rows)", table->filter,
                     screen->is_typing_filter ? "_" : "", table->shown.count, table->rows.count);
    else if (!page && table->order != table->columns->order)
        strip_printf(&line, STYLE_PLAIN, "sorted by %s",
                     table->order >= 0 ? table->columns->figures[table->order].title : "name");
    else if (unseen)
        strip_printf(&line, STYLE_WARNING, "n for %zu notice%s: %s", unseen, unseen > 1 ? "s" : "",
                     vec_last(&readings->notices));
}

void draw_screen(const struct canvas *canvas, struct screen *screen, const char *heading,
                 const struct readings *readings)
{
    struct area body = {1, 0, canvas->width, canvas->height - 3};
    draw_heading(canvas_strip(canvas, 0, 0, canvas->width), screen, heading, readings);
    if (body.height <= 0)
        return;
    if (screen_page(screen))
        draw_page(canvas, body, screen);
    else
        draw_panes(canvas, body, screen, screen->chosen_pane);
    draw_status(canvas_strip(canvas, canvas->height - 2, 0, canvas->width), screen, readings);
    struct strip keys = canvas_strip(canvas, canvas->height - 1, 0, canvas->width);
    strip_add(&keys, STYLE_FAINT,
              screen->is_typing_filter ? "Enter keep  Esc clear"
              : readings->length
                  ? "q quit  ? help  Enter open  Esc back  s sort  / filter  p pause  < > seek"
                  : "q quit  ? help  Enter open  Esc back  s sort  r reverse  / filter  p pause");
}

static int text_height(const struct screen *screen, size_t rows)
{
    const struct page *page = screen_page(screen);
    if (page)
        return 1 + (int)min_u64(page->table.shown.count, rows);
    size_t longest = 1;
    for (size_t i = 0; i < PANE_COUNT; i++)
        longest = max_u64(longest, screen->panes[i].table.shown.count);
    return PANE_COUNT / TEXT_COLUMNS * (1 + (int)min_u64(longest, rows));
}

void draw_as_text(struct buffer *out, struct screen *screen, const char *heading,
                  const struct readings *readings, size_t rows)
{
    struct area body = {1, 0, TEXT_WIDTH, text_height(screen, rows)};
    CLEANUP(canvas_deinit) struct canvas canvas;
    canvas_init(&canvas, body.width, 1 + body.height);
    draw_heading(canvas_strip(&canvas, 0, 0, body.width), screen, heading, readings);
    if (screen_page(screen))
        draw_table(&canvas, body, &screen_page(screen)->table, false);
    else
        draw_panes(&canvas, body, screen, -1);
    canvas_write(&canvas, out);
}
