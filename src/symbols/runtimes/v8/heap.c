#include "symbols/runtimes/v8/heap.h"

#include "base/intern.h"
#include "symbols/runtimes/utf16.h"

enum {
    TAG_BITS = 3,
    FIRST_NON_STRING = 0x80,
    FIRST_JAVASCRIPT_TYPE = 0x400,
    LARGEST_BYTE_ARRAY = 4 << 20,
    LONGEST_SHORT_STRING = 1024,
    MOST_STRING_PARTS = 4096,
};

/* The bits of a string's type. */
enum {
    SHAPE_BITS = 7,
    SHAPE_SEQUENTIAL = 0,
    SHAPE_JOINED = 1,
    SHAPE_EXTERNAL = 2,
    SHAPE_SLICE = 3,
    SHAPE_ALIAS = 5,
    IS_ONE_BYTE = 8,
    LACKS_DATA_POINTER = 0x10,
};

void cache_make_room(struct map *cache)
{
    if (cache->count >= MOST_CACHED)
        map_deinit_and_free(cache);
}

static uint32_t type_in_map(const struct js_heap *heap, uint64_t map)
{
    uint16_t type; /* 0 is that of a string */
    return memory_read(heap->memory, map - 1 + MAP_TYPE, &type, sizeof type) ? type : NO_OBJECT;
}

/* An object's first word is its map, which is an object too. */
static uint32_t type_of(const struct js_heap *heap, uint64_t map)
{
    const uint32_t *known = map_get(&heap->v8->types, map);
    if (known)
        return *known;
    if (map % WORD != 1 ||
        type_in_map(heap, peek_word(heap->memory, map - 1)) != heap->layout->type.map)
        return NO_OBJECT;
    uint32_t type = type_in_map(heap, map);
    /* The maps of V8's own kinds of object never move. */
    if (type < FIRST_JAVASCRIPT_TYPE) {
        cache_make_room(&heap->v8->types);
        map_put(&heap->v8->types, map, xmemdup(&type, sizeof type));
    }
    return type;
}

static uint64_t read_head(const struct js_heap *heap, target_addr address, struct object *object)
{
    *object = (struct object){address, NO_OBJECT};
    return word_at(peek_record(heap->memory, address, object->head, sizeof object->head), 0);
}

struct object object_at(const struct js_heap *heap, uint64_t tagged)
{
    struct object object = {.type = NO_OBJECT};
    if (!is_tagged(tagged) || tagged % WORD > TAG_BITS)
        return object;
    uint64_t map = read_head(heap, tagged & ~(uint64_t)TAG_BITS, &object);
    if (map && map % WORD == 0)
        map = read_head(heap, map, &object);
    object.type = type_of(heap, map);
    return object;
}

static uint64_t array_length(const struct object *array)
{
    uint64_t length = object_word(array, ARRAY_LENGTH);
    bool is_sound =
        array->type != NO_OBJECT && array->type >= FIRST_NON_STRING && !(uint32_t)length;
    return is_sound ? (uint32_t)small_integer(length) : 0;
}

uint64_t array_item(const struct js_heap *heap, const struct object *array, uint64_t index)
{
    if (index >= array_length(array))
        return 0;
    return peek_word(heap->memory, array->address + ARRAY_ITEMS + index * WORD);
}

struct cursor array_bytes(const struct js_heap *heap, uint64_t tagged, struct buffer *bytes)
{
    struct object array = object_at(heap, tagged);
    uint64_t size = array_length(&array);
    if (array.type == NO_OBJECT || size > LARGEST_BYTE_ARRAY)
        return (struct cursor){.failed = true};
    bytes->length = 0;
    void *room = buffer_room(bytes, size);
    bool is_whole = !size || memory_read(heap->memory, array.address + ARRAY_ITEMS, room, size);
    return is_whole ? (struct cursor){room, size} : (struct cursor){.failed = true};
}

static bool flatten(const struct js_heap *heap, struct object string, struct flat_string *flat)
{
    *flat = (struct flat_string){.length = object_number(&string, STRING_LENGTH, sizeof(uint32_t))};
    uint64_t skipped = 0;
    if ((string.type & SHAPE_BITS) == SHAPE_SLICE) {
        skipped = (uint32_t)small_integer(object_word(&string, STRING_CONTENT + WORD));
        string = object_at(heap, object_word(&string, STRING_CONTENT));
    }
    if ((string.type & SHAPE_BITS) == SHAPE_ALIAS)
        string = object_at(heap, object_word(&string, STRING_CONTENT));
    unsigned shape = string.type & SHAPE_BITS;
    if (shape == SHAPE_SEQUENTIAL)
        flat->units = string.address + STRING_CONTENT;
    else if (shape == SHAPE_EXTERNAL && !(string.type & LACKS_DATA_POINTER))
        flat->units = object_word(&string, STRING_CONTENT + WORD);
    else
        return false;
    flat->unit_size = string.type & IS_ONE_BYTE ? 1 : 2;
    flat->units += skipped * flat->unit_size;
    return string.type < FIRST_NON_STRING;
}

bool string_for_each_part(const struct js_heap *heap, uint64_t tagged,
                          bool (*take)(void *context, struct flat_string part), void *context)
{
    VEC(uint64_t) pending = {0};
    vec_push(&pending, tagged);
    bool is_sound = true;
    for (int count = 0; is_sound && pending.count; count++) {
        struct object string = object_at(heap, pending.items[--pending.count]);
        struct flat_string part;
        if (string.type >= FIRST_NON_STRING || count == MOST_STRING_PARTS) {
            is_sound = false;
        } else if ((string.type & SHAPE_BITS) == SHAPE_JOINED) {
            vec_push(&pending, object_word(&string, STRING_CONTENT + WORD));
            vec_push(&pending, object_word(&string, STRING_CONTENT));
        } else {
            is_sound = flatten(heap, string, &part) && take(context, part);
        }
    }
    vec_deinit(&pending);
    return is_sound;
}

struct short_text {
    const struct memory *memory;
    struct buffer text;
    uint64_t room; /* in units */
};

static bool add_part(void *context, struct flat_string part)
{
    struct short_text *result = context;
    uint16_t storage[LONGEST_SHORT_STRING];
    uint64_t length = min_u64(part.length, result->room);
    result->room -= length;
    struct cursor units = peek_bytes(result->memory, part.units, storage, length * part.unit_size);
    buffer_add_code_units(&result->text, units, part.unit_size);
    return units.left == length * part.unit_size;
}

const char *short_string(const struct js_heap *heap, uint64_t tagged)
{
    struct short_text result = {heap->memory, .room = LONGEST_SHORT_STRING};
    bool is_sound = string_for_each_part(heap, tagged, add_part, &result);
    const char *text = is_sound ? intern(buffer_text(&result.text)) : NULL;
    buffer_deinit(&result.text);
    return text;
}

bool is_opaque(const struct js_heap *heap, uint64_t tagged)
{
    uint32_t type = object_at(heap, tagged).type;
    if (type >= FIRST_NON_STRING)
        return type != NO_OBJECT;
    return (type & SHAPE_BITS) == SHAPE_EXTERNAL && type & LACKS_DATA_POINTER;
}

const char *optional_string(const struct js_heap *heap, uint64_t tagged)
{
    return is_opaque(heap, tagged) ? "" : short_string(heap, tagged);
}
