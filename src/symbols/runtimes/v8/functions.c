#include "symbols/runtimes/v8/functions.h"

#include "base/intern.h"
#include "symbols/runtimes/v8/scripts.h"

/* A scope begins with its flags and counts. What follows is there only if the flags say so. */
enum {
    SCOPE_FLAGS = 8,
    SCOPE_VARIABLE_COUNT = 24,
    SCOPE_FIXED_START = 32,
    SCOPE_TYPE_BITS = 0xf,
    HAS_CLASS_VARIABLE = 1 << 10,
    HAS_NAME = 3 << 12,
    HAS_INFERRED_NAME = 1 << 14,
    MOST_LISTED_VARIABLES = 74, /* more are named in a hash table */
};

struct js_function {
    const char *name; /* interned; empty if it has none */
    int32_t start;
};

struct source_position source_position_of(uint64_t packed)
{
    enum {
        OFFSET_BITS = 30,
        INLINING_BITS = 16,
    };
    /* The lowest bit marks a place in V8's own source. Both numbers are stored one higher. */
    int32_t offset = (int32_t)(packed >> 1 & ((1U << OFFSET_BITS) - 1)) - 1;
    int32_t inlining = (int32_t)(packed >> (OFFSET_BITS + 1) & ((1U << INLINING_BITS) - 1)) - 1;
    return (struct source_position){packed & 1 ? FUNCTION_START : offset, inlining};
}

static uint64_t next_signed(struct cursor *table)
{
    uint64_t folded = cursor_uleb128(table);
    return folded >> 1 ^ -(folded & 1);
}

/* Each entry is two differences from the last. The sign of the first is a flag, of no use here. */
struct source_position source_position_at(struct cursor entries, int64_t code_offset)
{
    uint64_t past_start = 0, packed = 0; /* the table counts from -1 */
    while (entries.left) {
        past_start += cursor_uleb128(&entries) >> 1;
        uint64_t change = next_signed(&entries);
        if (entries.failed || past_start > (uint64_t)(code_offset + 1))
            break;
        packed += change;
    }
    return source_position_of(packed);
}

/* The closure may have moved, so its map is not looked at. What it held is often still there. */
struct object function_of_closure(const struct js_heap *heap, uint64_t closure)
{
    target_addr field = closure - 1 + heap->layout->closure_function;
    return object_at(heap, is_tagged(closure) ? peek_word(heap->memory, field) : 0);
}

bool function_is_builtin(const struct js_heap *heap, const struct object *function)
{
    return function->type == heap->layout->type.function &&
           !is_tagged(object_word(function, FUNCTION_DATA));
}

target_addr function_bytecode(const struct js_heap *heap, const struct object *function)
{
    if (function->type != heap->layout->type.function)
        return 0;
    struct object data = object_at(heap, object_word(function, FUNCTION_DATA));
    if (data.type == heap->layout->type.code)
        data = object_at(heap, object_word(&data, heap->layout->code_data));
    /* For a profiler that wants its own copy of the interpreter, there is a pair of the two. */
    if (data.type != heap->layout->type.bytecode)
        data = object_at(heap, object_word(&data, FUNCTION_DATA));
    return data.type == heap->layout->type.bytecode ? data.address : 0;
}

static struct js_function describe_by_scope(const struct js_heap *heap, const struct object *scope)
{
    const struct heap_layout *layout = heap->layout;
    uint64_t word = object_word(scope, SCOPE_FLAGS);
    uint32_t flags = (uint32_t)(layout->scope_has_fixed_start ? word : word >> 32);
    struct js_function function = {""};
    if ((flags & SCOPE_TYPE_BITS) != layout->function_scope_type)
        return function;
    uint64_t variables = (uint32_t)small_integer(object_word(scope, SCOPE_VARIABLE_COUNT));
    uint64_t words = variables + (variables <= MOST_LISTED_VARIABLES ? variables : 1) +
                     !!(flags & HAS_CLASS_VARIABLE);
    target_addr next = scope->address + layout->scope_variables + words * WORD;
    if (flags & HAS_NAME) {
        uint64_t name;
        if (!memory_read(heap->memory, next, &name, sizeof name))
            return (struct js_function){0};
        function.name = name ? short_string(heap, name) : "";
        next += 2 * WORD;
    }
    if (flags & HAS_INFERRED_NAME) {
        if (function.name && !*function.name)
            function.name = optional_string(heap, peek_word(heap->memory, next));
        next += WORD;
    }
    if (layout->scope_has_fixed_start)
        next = scope->address + SCOPE_FIXED_START;
    if (!memory_read(heap->memory, next, &word, sizeof word))
        return (struct js_function){0};
    function.start = small_integer(word);
    return function;
}

/* The number after the flags tells the functions of one script apart. */
static uint64_t key_of_function(const struct js_heap *heap, const struct object *function)
{
    const struct heap_layout *layout = heap->layout;
    return KEY_OF(function->address, object_word(function, layout->function_name),
                  object_word(function, layout->function_script),
                  object_number(function, layout->function_flags + 4, sizeof(uint32_t)));
}

static const struct js_function *describe(const struct js_heap *heap, const struct object *function)
{
    uint64_t key = key_of_function(heap, function);
    struct js_function *known = map_get(&heap->v8->functions, key);
    if (known)
        return known;
    uint64_t name = object_word(function, heap->layout->function_name);
    struct object scope = object_at(heap, name);
    struct js_function found = {0};
    if (scope.type == heap->layout->type.scope)
        found = describe_by_scope(heap, &scope);
    else if (!function_bytecode(heap, function)) /* whatever has been compiled has a scope */
        found.name = name || function_is_builtin(heap, function) ? short_string(heap, name) : "";
    if (!found.name)
        return NULL;
    cache_make_room(&heap->v8->functions);
    known = xmemdup(&found, sizeof found);
    map_put(&heap->v8->functions, key, known);
    return known;
}

/* Reports add up by label, so each function that has no name gets one of its own. */
static const char *anonymous_label(const struct js_script *script, int32_t start)
{
    if (!script->file)
        return NULL;
    const char *slash = strrchr(script->file, '/');
    AUTO_FREE char *label = xasprintf("<anonymous %s:%u>", slash ? slash + 1 : script->file,
                                      js_script_line(script, (uint32_t)start));
    return intern(label);
}

const struct location *function_location(const struct js_heap *heap, const struct object *function,
                                         int32_t position, bool is_inlined)
{
    const struct js_function *known =
        function->type == heap->layout->type.function ? describe(heap, function) : NULL;
    if (!known)
        return NULL;
    struct source_frame source = {
        .function = intern(*known->name ? known->name : "<anonymous>"),
        .is_inlined = is_inlined,
    };
    const struct js_script *script =
        js_script_at(heap, object_word(function, heap->layout->function_script));
    if (!script && function_bytecode(heap, function))
        return NULL;
    if (script) {
        source.file = script->file;
        source.line = js_script_line(script, (uint32_t)(position < 0 ? known->start : position));
        source.label = *known->name ? NULL : anonymous_label(script, known->start);
    }
    if (source.label)
        source.function = source.label;
    return locate_in_source(LANGUAGE_JAVASCRIPT, source);
}

const struct location *bytecode_location(const struct js_heap *heap, const struct object *function,
                                         const struct object *bytecode, int32_t offset)
{
    uint64_t table = object_word(bytecode, heap->layout->bytecode_positions);
    uint64_t key = KEY_OF(key_of_function(heap, function), table, (uint64_t)offset);
    const struct location *location = map_get(&heap->v8->places, key);
    if (location)
        return location;
    CLEANUP(buffer_deinit) struct buffer storage = {0};
    int32_t position = offset < 0
                           ? FUNCTION_START
                           : source_position_at(array_bytes(heap, table, &storage), offset).offset;
    location = function_location(heap, function, position, false);
    if (heap->v8->places.count >= MOST_CACHED)
        map_deinit(&heap->v8->places);
    if (location)
        map_put(&heap->v8->places, key, (void *)location);
    return location;
}
