#include "views/live/ltrace_notation.h"

#include "report/escape.h"
#include "report/value_text.h"

static void add_byte(struct buffer *out, uint8_t byte, uint8_t quote)
{
    if (byte == '\\' || byte == quote)
        buffer_add_char(out, '\\');
    if (byte >= ' ' && byte <= '~')
        buffer_add_char(out, (char)byte);
    else if (byte >= '\a' && byte <= '\r')
        buffer_printf(out, "\\%c", "abtnvfr"[byte - '\a']);
    else
        buffer_printf(out, byte ? "\\%03o" : "\\%o", byte);
}

static void add_quoted(struct buffer *out, const uint8_t *bytes, size_t size, uint8_t quote)
{
    buffer_add_char(out, quote);
    for (size_t i = 0; i < size; i++)
        add_byte(out, bytes[i], quote);
    buffer_add_char(out, quote);
}

static void add_members(struct buffer *out, const struct value *parent, const char *open,
                        const char *close)
{
    buffer_add(out, open);
    value_for_each (member, parent) {
        if (member != parent->first && member->kind != VALUE_MORE)
            buffer_add(out, ", ");
        ltrace_value(out, member);
    }
    buffer_add(out, close);
}

void ltrace_value(struct buffer *out, const struct value *value)
{
    if (value->kind == VALUE_ADDRESS && !value->number) {
        buffer_add(out, value->marks & MARK_POINTER ? "nil" : "0");
    } else if (value->kind == VALUE_CHAR) {
        add_quoted(out, &(uint8_t){(uint8_t)value->number}, 1, '\'');
    } else if (value->kind == VALUE_STRING) {
        add_quoted(out, (const uint8_t *)value->text, value->number, '"');
        buffer_add(out, value->marks & MARK_TRUNCATED ? "..." : "");
    } else if (value->kind == VALUE_STRUCT) {
        add_members(out, value, "{ ", " }");
    } else if (value->kind == VALUE_ARRAY) {
        bool is_bare = value->marks & MARK_BOXED;
        add_members(out, value, is_bare ? "" : "[ ", is_bare ? "" : " ]");
    } else {
        value_text(out, value, &(struct text_style){0});
    }
}

void ltrace_name(struct buffer *out, const struct callee *callee, bool demangles)
{
    if (callee->kind == CALL_SYSCALL)
        buffer_add(out, "SYS_");
    escape_text(out, callee->symbol && !demangles ? callee->symbol : callee->name);
}
