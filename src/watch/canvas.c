#include "watch/canvas.h"

#include "report/escape.h"

#include <langinfo.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

void canvas_init(struct canvas *canvas, int width, int height)
{
    size_t count = (size_t)width * (size_t)height;
    *canvas = (struct canvas){
        .width = width,
        .height = height,
        .is_unicode = strcmp(nl_langinfo(CODESET), "UTF-8") == 0,
        .cells = xcalloc(count + 1, sizeof *canvas->cells),
    };
    for (size_t i = 0; i < count; i++)
        canvas->cells[i].character = L' ';
}

void canvas_deinit(struct canvas *canvas)
{
    free(canvas->cells);
}

void canvas_write(const struct canvas *canvas, struct buffer *out)
{
    for (int line = 0; line < canvas->height; line++) {
        struct strip strip = canvas_strip(canvas, line, 0, canvas->width);
        while (strip.width && strip.cells[strip.width - 1].character == L' ')
            strip.width--;
        for (int i = 0; i < strip.width; i++) {
            wchar_t character = strip.cells[i].character;
            int length = character ? wctomb(buffer_room(out, MB_LEN_MAX), character) : 0;
            out->length += length > 0 ? (size_t)length : 0;
        }
        buffer_add_char(out, '\n');
    }
}

static int within(int value, int most)
{
    return value < 0 ? 0 : value > most ? most : value;
}

struct strip canvas_strip(const struct canvas *canvas, int line, int column, int width)
{
    if (line < 0 || line >= canvas->height)
        return (struct strip){canvas->cells};
    struct strip whole = {canvas->cells + (ptrdiff_t)line * canvas->width, canvas->width,
                          canvas->is_unicode};
    strip_take(&whole, column);
    return strip_take(&whole, width);
}

struct strip strip_take(struct strip *strip, int width)
{
    struct strip piece = {strip->cells, within(width, strip->width), strip->is_unicode};
    strip->cells += piece.width;
    strip->width -= piece.width;
    return piece;
}

struct strip strip_take_right(struct strip *strip, int width)
{
    struct strip piece = *strip;
    *strip = strip_take(&piece, strip->width - width);
    return piece;
}

void strip_add(struct strip *strip, enum style style, const char *text)
{
    CLEANUP(buffer_deinit) struct buffer safe = {0};
    escape_text(&safe, text);
    struct cell *last = NULL;
    for (size_t at = 0; at < safe.length;) {
        uint32_t code = '?';
        at += max_u64(utf8_decode((const uint8_t *)safe.data + at, safe.length - at, &code), 1);
        int width = wcwidth((wchar_t)code);
        if (width <= 0 || (code > 0x7f && !strip->is_unicode)) {
            code = '?';
            width = 1;
        }
        if (width > strip->width) {
            if (last && wcwidth(last->character) == 1)
                last->character = strip->is_unicode ? L'…' : L'~';
            strip_take(strip, strip->width);
            return;
        }
        last = strip_take(strip, width).cells;
        last[width - 1] = (struct cell){0, style};
        last[0] = (struct cell){(wchar_t)code, style};
    }
}

void strip_add_end(struct strip *strip, enum style style, const char *text)
{
    size_t length = strlen(text);
    if (strip->width && length > (size_t)strip->width) {
        strip_add(strip, style, strip->is_unicode ? "…" : "~");
        for (text += length - (size_t)strip->width; (*text & 0xc0) == 0x80;)
            text++;
    }
    strip_add(strip, style, text);
}

void strip_printf(struct strip *strip, enum style style, const char *format, ...)
{
    char text[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    strip_add(strip, style, text);
}

void strip_add_right(struct strip *strip, enum style style, const char *text)
{
    struct strip end = strip_take_right(strip, (int)strlen(text));
    strip_add(&end, style, text);
}

void strip_rule(struct strip strip)
{
    for (int i = 0; i < strip.width; i++)
        strip.cells[i] = (struct cell){strip.is_unicode ? L'─' : L'-', STYLE_FAINT};
}

void strip_trend(struct strip strip, const struct trend *trend, float top)
{
    const wchar_t *levels = strip.is_unicode ? L"▁▂▃▄▅▆▇█" : L"_.:-=+*#";
    float steps = (float)wcslen(levels) - 1;
    int count = within((int)trend->count, strip.width);
    for (int age = 0; age < count; age++)
        top = trend->values[age] > top ? trend->values[age] : top;
    for (int age = 0; age < count; age++) {
        /* Only next to nothing gets the lowest. */
        float value = trend->values[age];
        size_t level = value > top / 2000 ? (size_t)(1.5F + value / top * (steps - 1)) : 0;
        strip.cells[strip.width - 1 - age] = (struct cell){levels[level], STYLE_TREND};
    }
}

void strip_restyle(struct strip strip, enum style style)
{
    for (int i = 0; i < strip.width; i++)
        strip.cells[i].style = style;
}
