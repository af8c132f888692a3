#include "symbols/runtimes/hotspot/objects.h"

#include "arch/unwind.h"
#include "base/intern.h"
#include "symbols/runtimes/utf16.h"

enum {
    MOST_SUPERCLASSES = 16,
    LARGEST_FIELD_TABLE = 8192,
    LONGEST_STRING = 1024,
    ACCESS_STATIC = 8,
    MARK_CLASS_SHIFT = 42,
};

static bool is_on(const struct map *flags, const char *name)
{
    return map_get(flags, (uintptr_t)intern(name));
}

static struct object_format read_format(const struct vm_layout *layout, const struct memory *memory)
{
    CLEANUP(map_deinit) struct map flags = {0};
    vm_flags_read(&flags, layout, memory);
    return (struct object_format){
        .is_read = true,
        .has_narrow_references = is_on(&flags, "UseCompressedOops"),
        .has_narrow_classes = is_on(&flags, "UseCompressedClassPointers"),
        .has_class_in_mark = is_on(&flags, "UseCompactObjectHeaders"),
        .has_coloured_references =
            is_on(&flags, "UseZGC") && (layout->version >= 25 || is_on(&flags, "ZGenerational")),
        .base = peek_word(memory, layout->narrow.base_at),
        .shift = peek_number(memory, layout->narrow.shift_at, 1) % 32,
        .class_base = peek_word(memory, layout->narrow.class_base_at),
        .class_shift = peek_number(memory, layout->narrow.class_shift_at, 1) % 32,
    };
}

struct java_heap java_heap_of(struct vm *vm, const struct stack_origin *origin)
{
    if (!vm->objects.is_read)
        vm->objects = read_format(&vm->layout, origin->heap);
    return (struct java_heap){vm, origin->heap, origin->abi};
}

/* Generational ZGC keeps 16 bits of its own below the address. On x86-64, the two overlap. */
static target_addr wide_reference(const struct java_heap *heap, target_addr slot)
{
    enum {
        COLOUR_BITS = 16,
        REMAP_BITS = 0xf000,
    };
    uint64_t word = peek_word(heap->memory, slot);
    if (!heap->vm->objects.has_coloured_references)
        return word;
    if (heap->abi->unwind->has_link_register)
        return word >> COLOUR_BITS;
    return word & REMAP_BITS ? word >> (__builtin_ctzll(word & REMAP_BITS) + 1) : 0;
}

target_addr object_by_handle(const struct java_heap *heap, target_addr address)
{
    return wide_reference(heap, peek_word(heap->memory, address));
}

static target_addr class_of(const struct java_heap *heap, target_addr object)
{
    const struct object_format *format = &heap->vm->objects;
    if (!format->has_narrow_classes)
        return peek_word(heap->memory, object + WORD);
    uint64_t narrow = format->has_class_in_mark
                          ? peek_word(heap->memory, object) >> MARK_CLASS_SHIFT
                          : peek_number(heap->memory, object + WORD, sizeof(uint32_t));
    return narrow ? format->class_base + (narrow << format->class_shift) : 0;
}

const char *object_class_name(const struct java_heap *heap, target_addr object)
{
    return java_class_name(&heap->vm->layout, heap->memory, class_of(heap, object));
}

const char *mirrored_class_name(const struct java_heap *heap, target_addr object)
{
    const struct vm_layout *layout = &heap->vm->layout;
    if (object_class_name(heap, object) != intern("java.lang.Class"))
        return NULL;
    uint64_t offset = peek_number(heap->memory, layout->class.in_mirror_at, sizeof(int32_t));
    return java_class_name(layout, heap->memory, peek_word(heap->memory, object + offset));
}

target_addr object_end(const struct java_heap *heap, target_addr object)
{
    target_addr size_at = class_of(heap, object) + heap->vm->layout.class.layout;
    /* The lowest bit is a flag. */
    return object + align_down(peek_number(heap->memory, size_at, sizeof(int32_t)), WORD);
}

struct field {
    uint64_t name_index, offset;
    bool is_static, is_injected; /* by the VM, which keeps its name elsewhere */
};

/* Six 16-bit numbers. */
static struct field next_fixed_field(struct cursor *table)
{
    enum {
        INJECTED = 0x400,
        OFFSET_TAG_BITS = 2,
    };
    struct cursor entry = cursor_take(table, 6 * sizeof(uint16_t));
    uint64_t flags = number_at(entry, 0, 2);
    return (struct field){number_at(entry, 2, 2), number_at(entry, 8, 4) >> OFFSET_TAG_BITS,
                          flags & ACCESS_STATIC, flags & INJECTED};
}

static struct field next_packed_field(const struct vm_layout *layout, struct cursor *table)
{
    enum {
        INJECTED = 2,
        /* Each of these flags is followed by a number: a value, a signature and a group. */
        HAVE_NUMBERS = 1 | 4 | 16,
    };
    struct field field = {.name_index = vm_unpack(layout, table)};
    vm_unpack(layout, table); /* its type */
    field.offset = vm_unpack(layout, table);
    field.is_static = vm_unpack(layout, table) & ACCESS_STATIC;
    uint32_t flags = vm_unpack(layout, table);
    field.is_injected = flags & INJECTED;
    for (int count = __builtin_popcount(flags & HAVE_NUMBERS); count > 0; count--)
        vm_unpack(layout, table);
    return field;
}

static uint64_t own_field_offset(const struct java_heap *heap, target_addr class, const char *name)
{
    const struct vm_layout *layout = &heap->vm->layout;
    bool is_packed = layout->version > 17;
    target_addr pool = peek_word(heap->memory, class + layout->class.pool);
    target_addr array = peek_word(heap->memory, class + layout->class.fields);
    uint64_t size = peek_number(heap->memory, array, sizeof(int32_t)) * (is_packed ? 1 : 2);
    uint8_t storage[LARGEST_FIELD_TABLE];
    struct cursor table =
        peek_bytes(heap->memory, array + sizeof(int32_t), storage, min_u64(size, sizeof storage));
    for (int counts = 0; is_packed && counts < 2; counts++)
        vm_unpack(layout, &table);
    for (;;) {
        struct field field =
            is_packed ? next_packed_field(layout, &table) : next_fixed_field(&table);
        if (table.failed)
            return 0;
        if (!field.is_static && !field.is_injected &&
            pool_text(layout, heap->memory, pool, field.name_index) == name)
            return field.offset;
    }
}

/* A subclass may have a field of the same name, so the one furthest up is taken. */
static target_addr field_address(const struct java_heap *heap, target_addr object, const char *name)
{
    target_addr class = object ? class_of(heap, object) : 0;
    name = intern(name);
    uint64_t key = KEY_OF(class, (uintptr_t)name);
    uint64_t *offset = map_get(&heap->vm->field_offsets, key);
    if (!offset) {
        offset = NEW(uint64_t);
        map_put(&heap->vm->field_offsets, key, offset);
        for (int count = 0; class && count < MOST_SUPERCLASSES; count++) {
            uint64_t found = own_field_offset(heap, class, name);
            *offset = found ? found : *offset;
            class = peek_word(heap->memory, class + heap->vm->layout.class.super);
        }
    }
    return *offset ? object + *offset : 0;
}

uint64_t number_field(const struct java_heap *heap, target_addr object, const char *name,
                      size_t size)
{
    return peek_number(heap->memory, field_address(heap, object, name), size);
}

target_addr object_field(const struct java_heap *heap, target_addr object, const char *name)
{
    const struct object_format *format = &heap->vm->objects;
    target_addr slot = field_address(heap, object, name);
    if (!format->has_narrow_references)
        return wide_reference(heap, slot);
    uint64_t narrow = peek_number(heap->memory, slot, sizeof(uint32_t));
    return narrow ? format->base + (narrow << format->shift) : 0;
}

const char *string_text(const struct java_heap *heap, target_addr string)
{
    const struct object_format *format = &heap->vm->objects;
    target_addr array = object_field(heap, string, "value");
    if (object_class_name(heap, array) != intern("[B"))
        return NULL;
    size_t class_size = format->has_class_in_mark ? 0 : format->has_narrow_classes ? 4 : WORD;
    target_addr length_at = array + WORD + class_size;
    target_addr bytes_at = length_at + sizeof(int32_t);
    if (heap->vm->layout.version <= 21)
        bytes_at = align_up(bytes_at, WORD);
    uint8_t bytes[LONGEST_STRING];
    size_t size = min_u64(peek_number(heap->memory, length_at, sizeof(int32_t)), sizeof bytes);
    if (!size || !memory_read(heap->memory, bytes_at, bytes, size))
        return NULL;
    CLEANUP(buffer_deinit) struct buffer text = {0};
    buffer_add_code_units(&text, (struct cursor){bytes, size},
                          number_field(heap, string, "coder", 1) ? 2 : 1);
    return intern(buffer_text(&text));
}
