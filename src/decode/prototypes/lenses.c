#include "decode/prototypes/lenses.h"

#include "base/buffer.h"
#include "decode/prototypes/prototype.h"

enum {
    LINK_LIMIT = 32,        /* links followed for one call, however the structs branch */
    ZERO_ENDED_LIMIT = 4096 /* items, under -v */
};

const struct type *enum_over(const struct type *base, enum value_kind kind,
                             const struct constant *constants, size_t count)
{
    struct constants names = {NULL, keep_bytes(constants, count * sizeof *constants), count};
    unsigned decimal = base->flags & TYPE_SIGNED ? MARK_RAW_SIGNED : MARK_RAW_UNSIGNED;
    return keep_type((struct type){.width = base->width,
                                   .flags = base->flags & TYPE_SIGNED,
                                   .shown_as = kind,
                                   .marks = kind == VALUE_SYMBOL ? decimal : 0,
                                   .constants = keep_bytes(&names, sizeof names)});
}

struct value *show_bool(struct decoder *decoder, const struct type *type UNUSED, uint64_t number)
{
    return marked(show_symbol(decoder, number, number ? "true" : "false"), MARK_RAW_UNSIGNED);
}

struct value *show_hex_float(struct decoder *decoder, const struct type *type, uint64_t number)
{
    const struct value *value =
        show_as(decoder, type->width == sizeof(float) ? &type_float : &type_double, number);
    double real;
    memcpy(&real, &value->number, sizeof real);
    return show_text(decoder, arena_printf(decoder->arena, "%a", real));
}

static bool bit_at(const uint8_t *bytes, size_t bit)
{
    return bytes[bit / 8] >> bit % 8 & 1;
}

/* <3-5,7>, or ~<0> if most are set. */
static struct value *show_bits(struct decoder *decoder, const uint8_t *bytes, size_t size)
{
    size_t bits = 8 * size;
    size_t set = 0;
    for (size_t i = 0; i < size; i++)
        set += (size_t)__builtin_popcount(bytes[i]);
    bool listed = set <= bits / 2;
    CLEANUP(buffer_deinit) struct buffer text = {0};
    for (size_t bit = 0; bit < bits; bit++) {
        if (bit_at(bytes, bit) != listed)
            continue;
        size_t first = bit;
        while (bit + 1 < bits && bit_at(bytes, bit + 1) == listed)
            bit++;
        buffer_printf(&text, "%s%zu", text.length ? "," : "", first);
        if (bit > first)
            buffer_printf(&text, "-%zu", bit);
    }
    return show_text(decoder,
                     arena_printf(decoder->arena, "%s<%s>", listed ? "" : "~", buffer_text(&text)));
}

struct value *show_bits_of_number(struct decoder *decoder, const struct type *type, uint64_t number)
{
    return show_bits(decoder, (const uint8_t *)&number, type_size(type, decoder->abi));
}

struct value *show_bits_of_record(struct decoder *decoder, const struct record *record)
{
    return show_bits(decoder, record->bytes, record->size);
}

static bool is_all_zero(const uint8_t *bytes, size_t size)
{
    while (size && !bytes[size - 1])
        size--;
    return !size;
}

struct value *show_zero_ended(struct decoder *decoder, const struct record *record)
{
    struct type array = *record->type;
    size_t unit = type_size(array.target, decoder->abi);
    array.show_record = NULL;
    array.count.index = 0;
    for (size_t at = 0; at + unit <= record->size && !is_all_zero(record->bytes + at, unit);
         at += unit)
        array.count.index++;
    return show_copied(decoder, &array, record->bytes, record->size);
}

struct value *show_zero_ended_at(struct decoder *decoder, const struct type *type, uint64_t address)
{
    size_t unit = type_size(type->target, decoder->abi);
    uint8_t *item = arena_alloc(decoder->arena, unit);
    uint64_t most = min_u64(item_limit(decoder), ZERO_ENDED_LIMIT) + 1;
    if (type->count.kind != SOURCE_NONE)
        most = min_u64(most, pointer_count(decoder, type));
    struct type array = *type;
    array.count = (struct source){SOURCE_CONSTANT};
    /* An item that cannot be read is counted, so that the array shows where it broke off. */
    for (bool readable = true; readable && array.count.index < most; array.count.index++) {
        readable = fetch(decoder, address + array.count.index * unit, item, unit);
        if (readable && is_all_zero(item, unit))
            break;
    }
    /* Past item_limit an array marks itself as cut, but this limit may be the lower. */
    bool is_cut = array.count.index > ZERO_ENDED_LIMIT && item_limit(decoder) > ZERO_ENDED_LIMIT;
    array.count.index -= is_cut;
    struct value *value = show_pointer(decoder, &array, address);
    if (is_cut && value->kind == VALUE_ARRAY)
        value_add(value, NULL, show_empty(decoder, VALUE_MORE));
    return value;
}

struct value *show_char_array(struct decoder *decoder, const struct record *record)
{
    size_t length = record->size;
    if (record->type->flags & TYPE_TERMINATED)
        length = strnlen((const char *)record->bytes, length);
    size_t shown = min_u64(length, decoder->options->string_limit);
    return marked(show_string(decoder, record->bytes, shown),
                  MARK_LIMITED | (shown < length ? MARK_TRUNCATED : 0));
}

/* The links that lead to the struct being shown. It is a call's `hook_data`. */
struct link_trail {
    unsigned followed, depth;
    target_addr addresses[POINTER_DEPTH_LIMIT + 1];
};

struct value *show_link(struct decoder *decoder, const struct type *type, uint64_t address)
{
    void **slot = &decoder->decoded->progress.hook_data;
    if (!*slot)
        *slot = arena_copy(decoder->arena, &(struct link_trail){0}, sizeof(struct link_trail));
    struct link_trail *trail = *slot;
    if (!address || !type->target->fields)
        return show_address(decoder, address);
    for (unsigned up = 0; up < trail->depth; up++)
        if (trail->addresses[trail->depth - 1 - up] == address)
            return show_text(decoder,
                             arena_printf(decoder->arena, "recurse%.*s", (int)up, "^^^^^^^^"));
    if (decoder->depth >= min_u64(item_limit(decoder), POINTER_DEPTH_LIMIT) ||
        (trail->depth && trail->followed++ >= LINK_LIMIT))
        return show_text(decoder, "...");
    trail->addresses[trail->depth++] = address;
    struct value *value = show_pointer(decoder, type, address);
    trail->depth--;
    return value;
}

struct value *show_flexible_struct_at(struct decoder *decoder, const struct type *type,
                                      uint64_t address)
{
    struct record record;
    if (!fetch_record(decoder, type->target, address, &record))
        return show_address(decoder, address);
    const struct field *last = NULL;
    size_t end = 0;
    field_for_each (field, record.type) {
        end = field_offset(record.type, field, end, decoder->abi) +
              type_size(field->type, decoder->abi);
        last = field;
    }
    struct value *members = show_members(decoder, &record);
    if (!last)
        return members;
    const struct type *array = last->type->target;
    size_t offset = align_up(end, array->target ? type_alignment(array->target, decoder->abi) : 1);
    const struct record *outer = decoder->record;
    decoder->record = &record;
    value_add(members, last->name,
              marked(show_as(decoder, array, address + offset),
                     last->flags & FIELD_UNLABELLED ? MARK_UNLABELLED : 0));
    decoder->record = outer;
    return members;
}
