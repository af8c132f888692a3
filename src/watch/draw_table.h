/* A table's rows, in as many of its columns as there is room for. */
#pragma once

#include "watch/canvas.h"
#include "watch/table.h"

struct area {
    int line, column, width, height;
};

/* With its titles. It scrolls the table, to keep the cursor in sight. */
void draw_table(const struct canvas *canvas, struct area area, struct table *table,
                bool has_cursor);

/* For a pane: the first rows, with the figure that they are sorted by. */
void draw_small_table(const struct canvas *canvas, struct area area, const struct table *table);

void draw_trend(struct strip strip, const struct trend *trend, const struct figure *figure);
