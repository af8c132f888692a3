/* Lays a screen out on a canvas of any size. */
#pragma once

#include "watch/canvas.h"
#include "watch/screen.h"

/* `heading` says what is being watched. */
void draw_screen(const struct canvas *canvas, struct screen *screen, const char *heading,
                 const struct readings *readings);

/* The screen as lines of text, with up to `rows` in each pane. */
void draw_as_text(struct buffer *out, struct screen *screen, const char *heading,
                  const struct readings *readings, size_t rows);
