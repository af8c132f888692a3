#include "symbols/runtimes/python/objects.h"

#include "base/buffer.h"
#include "base/intern.h"

enum {
    WORD = 8,
    LONGEST_STRING = 4096,
    LONGEST_TYPE_NAME = 40,
    MOST_ITEMS = 1 << 22,

    TYPE_HAS_INLINE_VALUES = 1 << 2,
    TYPE_HAS_MANAGED_DICT = 1 << 4,
    TYPE_IS_ON_HEAP = 1 << 9,
    TYPE_IS_STRING = 1 << 28,

    /* A dict's keys begin with these, which no installed header of 3.9 or 3.10 describes. */
    KEYS_SIZE = 8,
    OLD_KEYS_COUNT = 32,
    OLD_KEYS_INDEX = 40,
    KEYS_LOG2_INDEX_SIZE = 9,
    KEYS_KIND = 10,
    KEYS_COUNT = 24,
    KEYS_INDEX = 32,
};

struct static_type {
    uint64_t flags;
    char name[LONGEST_TYPE_NAME + 1];
};

void python_heap_deinit(struct python_heap *heap)
{
    block_copy_deinit(&heap->copy);
    map_deinit_and_free(&heap->static_types);
}

uint64_t python_word(struct python_heap *heap, target_addr address)
{
    enum {
        NEVER_MAPPED = 4096
    };
    uint64_t word;
    return address >= NEVER_MAPPED && memory_read(&heap->copy.memory, address, &word, sizeof word)
               ? word
               : 0;
}

int32_t python_signed(struct python_heap *heap, target_addr address, size_t size)
{
    int32_t value = 0;
    heap->copy.memory.read(&heap->copy.memory, address, &value, size);
    return size == 1 ? (int8_t)value : value;
}

target_addr python_reference(struct python_heap *heap, target_addr address)
{
    return align_down(python_word(heap, address), 4);
}

uint64_t python_first_member(struct python_heap *heap, target_addr object)
{
    return python_word(heap, object + heap->layout.object.size);
}

static target_addr type_of(struct python_heap *heap, target_addr object)
{
    return python_word(heap, object + heap->layout.object.type);
}

/* NULL for a class, which may be freed and so cannot be remembered. */
static const struct static_type *static_type_at(struct python_heap *heap, target_addr type)
{
    struct static_type *known = map_get(&heap->static_types, type);
    if (known || !type)
        return known;
    struct static_type found = {python_word(heap, type + heap->layout.type.flags)};
    target_addr name = python_word(heap, type + heap->layout.type.name);
    if (found.flags & TYPE_IS_ON_HEAP || !name ||
        !heap->copy.memory.read(&heap->copy.memory, name, found.name, LONGEST_TYPE_NAME))
        return NULL;
    known = xmemdup(&found, sizeof found);
    map_put(&heap->static_types, type, known);
    return known;
}

static uint64_t flags_of(struct python_heap *heap, target_addr type)
{
    const struct static_type *known = static_type_at(heap, type);
    return known ? known->flags : python_word(heap, type + heap->layout.type.flags);
}

bool python_is(struct python_heap *heap, target_addr object, const char *type_name)
{
    const struct static_type *type = static_type_at(heap, type_of(heap, object));
    return type && strcmp(type->name, type_name) == 0;
}

static void add_character(struct buffer *text, uint32_t code)
{
    /* Python keeps each byte of a file name that is not UTF-8 as one of these surrogates. */
    if (code < 0x80 || (code >= 0xdc80 && code <= 0xdcff)) {
        buffer_add_char(text, (char)code);
        return;
    }
    unsigned more = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    buffer_add_char(text, (char)(0xff80U >> more | code >> 6 * more));
    while (more--)
        buffer_add_char(text, (char)(0x80 | (code >> 6 * more & 0x3f)));
}

const char *python_string(struct python_heap *heap, target_addr object)
{
    const struct python_layout *layout = &heap->layout;
    if (!(flags_of(heap, type_of(heap, object)) & TYPE_IS_STRING))
        return NULL;
    uint32_t state = (uint32_t)python_signed(heap, object + layout->string.state, 4) >>
                     layout->string.kind_shift;
    size_t width = state & 7;
    bool is_compact = state & 8, is_ascii = state & 16;
    target_addr data = !is_compact ? python_word(heap, object + layout->string.compact_size)
                       : is_ascii  ? object + layout->string.ascii_size
                                   : object + layout->string.compact_size;
    uint64_t length;
    if (!memory_read(&heap->copy.memory, object + layout->object.size, &length, sizeof length))
        return NULL;
    length = min_u64(length, LONGEST_STRING);
    char bytes[LONGEST_STRING * 4];
    if ((width != 1 && width != 2 && width != 4) ||
        !memory_read(&heap->copy.memory, data, bytes, length * width))
        return NULL;
    if (is_ascii)
        return memchr(bytes, 0, length) ? NULL : intern_bytes(bytes, length);
    CLEANUP(buffer_deinit) struct buffer text = {0};
    for (size_t i = 0; i < length; i++) {
        uint32_t code = 0;
        memcpy(&code, bytes + i * width, width);
        add_character(&text, code);
    }
    return intern(buffer_text(&text));
}

struct dict_entries {
    target_addr first;
    uint64_t count;
    bool have_hashes;
};

/* They follow an index, whose slots are as wide as their number requires. */
static struct dict_entries entries_of(struct python_heap *heap, target_addr keys)
{
    if (heap->layout.minor >= 11) {
        unsigned log2_size = (unsigned)python_signed(heap, keys + KEYS_LOG2_INDEX_SIZE, 1) % 64;
        return (struct dict_entries){keys + KEYS_INDEX + (UINT64_C(1) << log2_size),
                                     python_word(heap, keys + KEYS_COUNT),
                                     python_signed(heap, keys + KEYS_KIND, 1) == 0};
    }
    uint64_t slots = python_word(heap, keys + KEYS_SIZE);
    uint64_t width = slots <= UINT8_MAX ? 1 : slots <= UINT16_MAX ? 2 : 4;
    return (struct dict_entries){keys + OLD_KEYS_INDEX + slots * width,
                                 python_word(heap, keys + OLD_KEYS_COUNT), true};
}

/* `values` is 0 unless they are kept apart, as when instances share their keys. */
static void read_items(struct python_heap *heap, target_addr keys, target_addr values,
                       python_item_list *items)
{
    struct dict_entries entries = entries_of(heap, keys);
    if (values && heap->layout.minor >= 13)
        values += WORD;
    target_addr at = entries.first;
    size_t size = (entries.have_hashes ? 3 : 2) * (size_t)WORD;
    for (uint64_t i = 0; entries.count <= MOST_ITEMS && i < entries.count; i++, at += size) {
        uint64_t words[3] = {0};
        if (!memory_read(&heap->copy.memory, at, words + !entries.have_hashes, size))
            return;
        struct python_item item = {words[0], words[1],
                                   values ? python_word(heap, values + i * WORD) : words[2]};
        if (item.key && item.value)
            vec_push(items, item);
    }
}

void python_dict_items(struct python_heap *heap, target_addr dict, python_item_list *items)
{
    if (python_is(heap, dict, "dict"))
        read_items(heap, python_word(heap, dict + heap->layout.dict.keys),
                   python_word(heap, dict + heap->layout.dict.values), items);
}

void python_set_items(struct python_heap *heap, target_addr set, python_item_list *items)
{
    uint64_t mask = python_word(heap, set + heap->layout.set.mask);
    target_addr table = python_word(heap, set + heap->layout.set.table);
    if (!python_is(heap, set, "set") || mask > MOST_ITEMS)
        return;
    for (uint64_t i = 0; i <= mask; i++) {
        uint64_t slot[2];
        if (!memory_read(&heap->copy.memory, table + i * sizeof slot, slot, sizeof slot))
            return;
        /* No hash is -1 but that of a slot which has been emptied. */
        if (slot[0] && slot[1] != UINT64_MAX)
            vec_push(items, (struct python_item){.hash = slot[1], .key = slot[0]});
    }
}

/* Empties the list. */
static target_addr take_value(struct python_heap *heap, python_item_list *items, const char *key)
{
    target_addr value = 0;
    size_t length = strlen(key);
    key = intern(key);
    for (size_t i = 0; i < items->count && !value; i++)
        if (python_first_member(heap, items->items[i].key) == length &&
            python_string(heap, items->items[i].key) == key)
            value = items->items[i].value;
    vec_deinit(items);
    return value;
}

target_addr python_dict_get(struct python_heap *heap, target_addr dict, const char *key)
{
    python_item_list items = {0};
    python_dict_items(heap, dict, &items);
    return take_value(heap, &items, key);
}

/* An instance has no dict until something asks for it: only values, for keys that its class has. */
static target_addr bare_values(struct python_heap *heap, target_addr object, target_addr type)
{
    const struct python_layout *layout = &heap->layout;
    target_addr dict_slot = object - layout->object.managed_dict;
    uint64_t dict = python_word(heap, dict_slot);
    if (layout->minor == 12)
        return dict & 1 ? dict + 1 : 0;
    if (dict)
        return 0;
    if (layout->minor == 11)
        return python_word(heap, dict_slot - WORD);
    return flags_of(heap, type) & TYPE_HAS_INLINE_VALUES
               ? object + python_word(heap, type + layout->type.instance_size)
               : 0;
}

target_addr python_attribute(struct python_heap *heap, target_addr object, const char *name)
{
    const struct python_layout *layout = &heap->layout;
    target_addr type = type_of(heap, object);
    if (layout->minor < 11 || !(flags_of(heap, type) & TYPE_HAS_MANAGED_DICT)) {
        int64_t offset = (int64_t)python_word(heap, type + layout->type.dict_offset);
        return offset > 0
                   ? python_dict_get(heap, python_word(heap, object + (uint64_t)offset), name)
                   : 0;
    }
    target_addr values = bare_values(heap, object, type);
    if (!values)
        return python_dict_get(heap, python_word(heap, object - layout->object.managed_dict), name);
    python_item_list items = {0};
    read_items(heap, python_word(heap, type + layout->type.shared_keys), values, &items);
    return take_value(heap, &items, name);
}
