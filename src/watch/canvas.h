/* A screen's worth of characters, for a terminal to show or to be written as text. */
#pragma once

#include "base/buffer.h"
#include "watch/meter.h"

#include <wchar.h>

enum style {
    STYLE_PLAIN,
    STYLE_FAINT,
    STYLE_STRONG,
    STYLE_TITLE,
    STYLE_CHOSEN,
    STYLE_TREND,
    STYLE_WARNING,
    STYLE_COUNT,
};

struct cell {
    wchar_t character; /* 0 in the second half of a wide one */
    enum style style;
};

struct canvas {
    int width, height;
    bool is_unicode; /* otherwise only ASCII is drawn */
    struct cell *cells;
};

/* Part of one line. Drawing uses it up from the left, and drops what does not fit. */
struct strip {
    struct cell *cells;
    int width;
    bool is_unicode;
};

/* It goes by the locale's LC_CTYPE. */
void canvas_init(struct canvas *canvas, int width, int height);
void canvas_deinit(struct canvas *canvas);

/* Appends the lines, without their trailing spaces. */
void canvas_write(const struct canvas *canvas, struct buffer *out);

struct strip canvas_strip(const struct canvas *canvas, int line, int column, int width);

/* Each cuts a piece off one end. */
struct strip strip_take(struct strip *strip, int width);
struct strip strip_take_right(struct strip *strip, int width);

/* The text may be the target's: it is escaped. */
void strip_add(struct strip *strip, enum style style, const char *text);
/* If it does not fit, its start is left out. */
void strip_add_end(struct strip *strip, enum style style, const char *text);
void strip_printf(struct strip *strip, enum style style, const char *format, ...) PRINTF_LIKE(3, 4);
/* For ASCII text. */
void strip_add_right(struct strip *strip, enum style style, const char *text);

/* These fill what is left. A trend is drawn against `top`, or its own peak if that is higher. */
void strip_rule(struct strip strip);
void strip_trend(struct strip strip, const struct trend *trend, float top);
void strip_restyle(struct strip strip, enum style style);
