#include "symbols/runtimes/v8/scripts.h"

#include "base/intern.h"

#include <ctype.h>

enum {
    LONGEST_SOURCE = 64 << 20,
    CHUNK = 16 << 10,
    LINE_SEPARATOR = 0x2028,
    PARAGRAPH_SEPARATOR = 0x2029,
};

struct line_scan {
    const struct memory *memory;
    uint32_t position;
    bool is_after_return, is_too_long;
    VEC(uint32_t) ends;
};

static void scan_unit(struct line_scan *scan, uint16_t unit)
{
    if (unit == '\n' && scan->is_after_return)
        vec_last(&scan->ends) = scan->position;
    else if (unit == '\n' || unit == '\r' || unit == LINE_SEPARATOR || unit == PARAGRAPH_SEPARATOR)
        vec_push(&scan->ends, scan->position);
    scan->is_after_return = unit == '\r';
    scan->position++;
}

static bool scan_part(void *context, struct flat_string part)
{
    struct line_scan *scan = context;
    scan->is_too_long = scan->position + part.length > LONGEST_SOURCE;
    if (scan->is_too_long)
        return false;
    for (uint64_t done = 0; done < part.length; done += CHUNK) {
        union {
            uint8_t narrow[CHUNK];
            uint16_t wide[CHUNK];
        } units;
        size_t count = min_u64(part.length - done, CHUNK);
        if (!memory_read(scan->memory, part.units + done * part.unit_size, &units,
                         count * part.unit_size))
            return false;
        for (size_t i = 0; i < count; i++)
            scan_unit(scan, part.unit_size == 1 ? units.narrow[i] : units.wide[i]);
    }
    return true;
}

/* A module is named by a URL, and people know it by its path. */
static const char *file_of(const char *name)
{
    static const char scheme[] = "file://";
    if (!*name)
        return NULL;
    if (strncmp(name, scheme, strlen(scheme)) != 0)
        return name;
    CLEANUP(buffer_deinit) struct buffer path = {0};
    for (const char *at = name + strlen(scheme); *at; at++) {
        bool is_escape =
            *at == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);
        buffer_add_char(&path, is_escape ? (char)strtol((char[]){at[1], at[2], 0}, NULL, 16) : *at);
        at += is_escape ? 2 : 0;
    }
    return intern(buffer_text(&path));
}

static struct js_script *read_script(const struct js_heap *heap, const struct object *object)
{
    const char *name = optional_string(heap, object_word(object, SCRIPT_NAME));
    uint64_t source = object_word(object, SCRIPT_SOURCE);
    struct line_scan scan = {heap->memory};
    bool has_source = string_for_each_part(heap, source, scan_part, &scan);
    if (!name || (!has_source && !scan.is_too_long && !is_opaque(heap, source))) {
        vec_deinit(&scan.ends);
        return NULL;
    }
    size_t size = scan.ends.count * sizeof(uint32_t);
    struct js_script *script = xcalloc(1, sizeof *script + size);
    script->file = file_of(name);
    script->has_source = has_source;
    script->line_offset = small_integer(object_word(object, SCRIPT_LINE_OFFSET));
    script->line_count = scan.ends.count;
    if (size)
        memcpy(script->line_ends, scan.ends.items, size);
    vec_deinit(&scan.ends);
    return script;
}

const struct js_script *js_script_at(const struct js_heap *heap, uint64_t tagged)
{
    struct object object = object_at(heap, tagged);
    if (object.type != heap->layout->type.script)
        return NULL;
    uint64_t key = KEY_OF(object_word(&object, SCRIPT_SOURCE), object_word(&object, SCRIPT_NAME),
                          object_word(&object, SCRIPT_ID));
    struct js_script *script = map_get(&heap->v8->scripts, key);
    if (!script && (script = read_script(heap, &object))) {
        cache_make_room(&heap->v8->scripts);
        map_put(&heap->v8->scripts, key, script);
    }
    return script;
}

unsigned js_script_line(const struct js_script *script, uint32_t position)
{
    size_t low = 0, high = script->line_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (script->line_ends[middle] < position)
            low = middle + 1;
        else
            high = middle;
    }
    int64_t line = (int64_t)low + 1 + script->line_offset;
    return script->has_source && line > 0 ? (unsigned)line : 0;
}
