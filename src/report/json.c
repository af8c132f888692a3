#include "report/json.h"

#include "report/escape.h"

#include <math.h>

#define LARGEST_EXACT_INTEGER (UINT64_C(1) << 53)

void json_key(struct buffer *out, const char *key)
{
    int last = out->length ? out->data[out->length - 1] : '\n';
    if (last != '{' && last != '[' && last != ':' && last != ',' && last != '\n')
        buffer_add_char(out, ',');
    if (key) {
        buffer_add_char(out, '"');
        buffer_add(out, key);
        buffer_add(out, "\":");
    }
}

void json_begin_record(struct buffer *out, const char *type)
{
    buffer_add(out, "{\"type\":\"");
    buffer_add(out, type);
    buffer_add_char(out, '"');
}

void json_end_record(struct buffer *out)
{
    buffer_add(out, "}\n");
}

void json_begin_object(struct buffer *out, const char *key)
{
    json_key(out, key);
    buffer_add_char(out, '{');
}

void json_end_object(struct buffer *out)
{
    buffer_add_char(out, '}');
}

void json_begin_array(struct buffer *out, const char *key)
{
    json_key(out, key);
    buffer_add_char(out, '[');
}

void json_end_array(struct buffer *out)
{
    buffer_add_char(out, ']');
}

static void add_character(struct buffer *out, uint32_t code, const uint8_t *bytes, size_t length)
{
    static const char letters[] = {
        ['"'] = '"', ['\\'] = '\\', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
    if (code < sizeof letters && letters[code]) {
        buffer_add_char(out, '\\');
        buffer_add_char(out, letters[code]);
    } else if (is_control_character(code)) {
        buffer_add(out, "\\u");
        buffer_add_hex_padded(out, code, 4);
    } else {
        buffer_add_bytes(out, bytes, length);
    }
}

static bool is_plain(uint8_t byte)
{
    return byte >= ' ' && byte < 0x7f && byte != '"' && byte != '\\';
}

/* False if the bytes are not UTF-8. */
static bool add_text(struct buffer *out, const uint8_t *text, size_t size)
{
    buffer_add_char(out, '"');
    for (size_t at = 0; at < size;) {
        size_t start = at;
        while (at < size && is_plain(text[at]))
            at++;
        buffer_add_bytes(out, text + start, at - start);
        if (at == size)
            break;
        uint32_t code;
        size_t length = utf8_decode(text + at, size - at, &code);
        if (!length)
            return false;
        add_character(out, code, text + at, length);
        at += length;
    }
    buffer_add_char(out, '"');
    return true;
}

void json_bytes(struct buffer *out, const char *key, const void *bytes, size_t size)
{
    json_key(out, key);
    size_t start = out->length;
    if (add_text(out, bytes, size))
        return;
    out->length = start;
    buffer_add(out, "{\"hex\":\"");
    for (size_t i = 0; i < size; i++)
        buffer_add_hex_padded(out, ((const uint8_t *)bytes)[i], 2);
    buffer_add(out, "\"}");
}

void json_string(struct buffer *out, const char *key, const char *text)
{
    if (text) {
        json_bytes(out, key, text, strlen(text));
    } else {
        json_key(out, key);
        buffer_add(out, "null");
    }
}

static void add_integer(struct buffer *out, const char *key, bool negative, uint64_t magnitude)
{
    bool quoted = magnitude > LARGEST_EXACT_INTEGER;
    json_key(out, key);
    if (quoted)
        buffer_add_char(out, '"');
    if (negative)
        buffer_add_char(out, '-');
    buffer_add_unsigned(out, magnitude);
    if (quoted)
        buffer_add_char(out, '"');
}

void json_unsigned(struct buffer *out, const char *key, uint64_t value)
{
    add_integer(out, key, false, value);
}

void json_signed(struct buffer *out, const char *key, int64_t value)
{
    add_integer(out, key, value < 0, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

void json_double(struct buffer *out, const char *key, double value)
{
    json_key(out, key);
    buffer_printf(out, isfinite(value) ? "%.17g" : "\"%g\"", value);
}

void json_bool(struct buffer *out, const char *key, bool value)
{
    json_key(out, key);
    buffer_add(out, value ? "true" : "false");
}

void json_address(struct buffer *out, const char *key, target_addr address)
{
    json_key(out, key);
    buffer_add(out, "\"0x");
    buffer_add_hex(out, address);
    buffer_add_char(out, '"');
}
