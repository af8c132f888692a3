#include "watch/draw_table.h"

enum {
    GAP = 1,
    SHORTEST_NAME = 16,
    USEFUL_NAME = 34,
    LONGEST_REMARK = 28,
    SHORTEST_TREND = 6,
};

/* Widths, each with its gap. What has none is left out. */
struct layout {
    int remark, trend;
    int figures[TABLE_FIGURES];
};

static int larger(int a, int b)
{
    return a > b ? a : b;
}

static int smaller(int a, int b)
{
    return a < b ? a : b;
}

void draw_trend(struct strip strip, const struct trend *trend, const struct figure *figure)
{
    strip_trend(strip, trend, figure_is_percentage(figure) ? FIGURE_WHOLE : 0);
}

static int width_of_figure(const struct table *table, int index)
{
    const struct figure *figure = &table->columns->figures[index];
    int width = larger(figure_width(figure), (int)strlen(figure->title) + 1);
    vec_for_each (row, &table->shown)
        width = larger(width, figure_width(table_figure(table, *row, index)));
    return GAP + width;
}

static int claim(int *room, int width)
{
    width = width <= *room ? width : 0;
    *room -= width;
    return width;
}

/* Names get what is left, and so the figures on the right give way first. */
static struct layout lay_out(const struct table *table, int width)
{
    int name = SHORTEST_NAME, remark = 0, figures = table_figure_count(table);
    vec_for_each (row, &table->shown) {
        name = larger(name, (int)strlen((*row)->name));
        remark = larger(remark, (*row)->remark ? (int)strlen((*row)->remark) : 0);
    }
    struct layout layout = {0};
    int room = width - SHORTEST_NAME;
    if (table->order >= 0)
        layout.figures[table->order] = claim(&room, width_of_figure(table, table->order));
    layout.trend = figures ? claim(&room, GAP + SHORTEST_TREND) : 0;
    room -= smaller(name, USEFUL_NAME) - SHORTEST_NAME;
    for (int i = 0; i < figures; i++) {
        if (i == 2 && table->columns->remark && remark)
            layout.remark = claim(&room, 2 * GAP + smaller(remark, SHORTEST_NAME));
        if (!layout.figures[i])
            layout.figures[i] = claim(&room, width_of_figure(table, i));
    }
    if (table->columns->remark && remark && (layout.remark || figures <= 2))
        layout.remark +=
            claim(&room, smaller(larger(room, 0),
                                 2 * GAP - layout.remark + smaller(remark, LONGEST_REMARK)));
    room -= larger(name - USEFUL_NAME, 0);
    layout.trend += layout.trend ? smaller(larger(room, 0), TREND_LENGTH - SHORTEST_TREND) : 0;
    return layout;
}

static struct strip take_column(struct strip *line, int width, int gap)
{
    struct strip column = strip_take_right(line, width);
    strip_take(&column, gap);
    return column;
}

static void draw_row(struct strip line, const struct table *table, const struct layout *layout,
                     const struct row *row)
{
    draw_trend(take_column(&line, layout->trend, GAP), &row->trend, table_figure(table, row, 0));
    for (int i = TABLE_FIGURES; i-- > 0;) {
        struct strip column = take_column(&line, layout->figures[i], GAP);
        uint64_t shown = row->meters[i].shown;
        if (column.width)
            strip_add_right(&column, shown && shown != NO_FIGURE ? STYLE_PLAIN : STYLE_FAINT,
                            figure_text(table_figure(table, row, i), shown).text);
    }
    struct strip remark = take_column(&line, layout->remark, 2 * GAP);
    strip_add(&remark, STYLE_FAINT, row->remark ? row->remark : "");
    (table->columns->has_paths ? strip_add_end : strip_add)(&line, STYLE_PLAIN, row->name);
}

static void draw_order_mark(struct strip place, const struct table *table, int column)
{
    bool falls = table->is_reversed == (column == ORDER_BY_NAME);
    if (table->order == column)
        strip_add(&place, STYLE_TITLE,
                  place.is_unicode ? (falls ? "▼" : "▲") : (falls ? "v" : "^"));
}

static void draw_titles(struct strip line, const struct table *table, const struct layout *layout)
{
    const struct columns *columns = table->columns;
    strip_take_right(&line, layout->trend);
    for (int i = TABLE_FIGURES; i-- > 0;) {
        struct strip column = take_column(&line, layout->figures[i], GAP);
        if (!column.width)
            continue;
        strip_add_right(&column, STYLE_STRONG, columns->figures[i].title);
        draw_order_mark(strip_take_right(&column, 1), table, i);
    }
    struct strip remark = take_column(&line, layout->remark, 2 * GAP);
    strip_add(&remark, STYLE_STRONG, layout->remark ? columns->remark : "");
    strip_add(&line, STYLE_STRONG, columns->name);
    draw_order_mark(line, table, ORDER_BY_NAME);
}

static void scroll_to_cursor(struct table *table, size_t rows)
{
    table->scroll =
        min_u64(table->scroll, min_u64(table->cursor, excess(table->shown.count, rows)));
    table->scroll = max_u64(table->scroll, excess(table->cursor + 1, rows));
}

void draw_table(const struct canvas *canvas, struct area area, struct table *table, bool has_cursor)
{
    enum {
        MARK_WIDTH = 2
    };
    struct layout layout = lay_out(table, area.width - MARK_WIDTH);
    draw_titles(canvas_strip(canvas, area.line, area.column + MARK_WIDTH, area.width - MARK_WIDTH),
                table, &layout);
    scroll_to_cursor(table, (size_t)larger(area.height - 1, 1));
    size_t index = table->scroll;
    for (int i = 1; i < area.height && index < table->shown.count; i++, index++) {
        const struct row *row = table->shown.items[index];
        struct strip whole = canvas_strip(canvas, area.line + i, area.column, area.width);
        struct strip line = whole, mark = strip_take(&line, MARK_WIDTH);
        draw_row(line, table, &layout, row);
        if (has_cursor && index == table->cursor) {
            strip_add(&mark, STYLE_PLAIN, row->subject.type ? ">" : "-");
            strip_restyle(whole, STYLE_CHOSEN);
        }
    }
}

void draw_small_table(const struct canvas *canvas, struct area area, const struct table *table)
{
    int figure = larger(table->order, 0);
    struct layout layout = {.trend = area.width / 4};
    layout.figures[figure] = width_of_figure(table, figure);
    for (int i = 0; i < area.height && (size_t)i < table->shown.count; i++)
        draw_row(canvas_strip(canvas, area.line + i, area.column, area.width), table, &layout,
                 table->shown.items[i]);
}
