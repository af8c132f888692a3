#include "decode/type.h"

#include "arch/layouts.h"

#include <string.h>

static size_t scalar_size(const struct type *type, const struct abi *abi)
{
    if (type->width == WIDTH_WORD)
        return abi->word_size;
    return type->width == WIDTH_OLD_ID ? abi->layouts->old_id_size : type->width;
}

/* The type that gives a choice its size. */
static const struct type *sizing_type(const struct type *choice, const struct abi *abi)
{
    return choice->selector.kind == SOURCE_WORD_SIZE ? choice_pick(choice, abi->word_size)
                                                     : choice->target;
}

static size_t struct_size(const struct type *type, const struct abi *abi)
{
    if (type->size_for)
        return type->size_for(abi);
    if (type->width)
        return type->width;
    size_t end = 0;
    size_t size = 0;
    field_for_each (field, type) {
        end = field_offset(type, field, end, abi) + type_size(field->type, abi);
        size = max_u64(size, end);
    }
    return size % sizeof(uint64_t) ? align_up(size, type_alignment(type, abi)) : size;
}

size_t computed_type_size(const struct type *type, const struct abi *abi)
{
    switch (type->kind) {
    case TYPE_SCALAR:
        return scalar_size(type, abi);
    case TYPE_POINTER:
        return type->width ? type->width : abi->word_size;
    case TYPE_STRUCT:
        return struct_size(type, abi);
    case TYPE_ARRAY:
        return type->count.index * type_size(type->target, abi);
    case TYPE_CHARS:
        return type->count.index;
    case TYPE_CHOICE:
        return type_size(sizing_type(type, abi), abi);
    default:
        return 0;
    }
}

size_t type_alignment(const struct type *type, const struct abi *abi)
{
    size_t alignment = 1;
    switch (type->kind) {
    case TYPE_SCALAR:
    case TYPE_POINTER:
        alignment = max_u64(type_size(type, abi), 1);
        return alignment >= 8 ? abi->layouts->int64_alignment : alignment;
    case TYPE_STRUCT:
        if (!(type->flags & TYPE_PACKED))
            field_for_each (field, type)
                alignment = max_u64(alignment, type_alignment(field->type, abi));
        return alignment;
    case TYPE_ARRAY:
        return type_alignment(type->target, abi);
    case TYPE_TRAILING:
        return type->target->target ? type_alignment(type->target->target, abi) : 1;
    case TYPE_CHOICE:
        return type_alignment(sizing_type(type, abi), abi);
    default:
        return 1;
    }
}

/* Nothing is aligned to more than 8, which spares most members the question. */
size_t field_offset(const struct type *parent, const struct field *field, size_t previous_end,
                    const struct abi *abi)
{
    if (field->at.kind == SOURCE_CONSTANT)
        return field->at.index;
    if (parent->flags & TYPE_PACKED || previous_end % sizeof(uint64_t) == 0)
        return previous_end;
    return align_up(previous_end, type_alignment(field->type, abi));
}

const struct field *type_field(const struct type *type, const char *name, const struct abi *abi,
                               size_t *offset)
{
    size_t end = 0;
    field_for_each (field, type) {
        *offset = field_offset(type, field, end, abi);
        if (field->name && (field->name == name || !strcmp(field->name, name)))
            return field;
        end = *offset + type_size(field->type, abi);
    }
    return NULL;
}

uint32_t choice_mask(const struct type *choice, const struct constant *entry)
{
    if (entry->mask)
        return (uint32_t)entry->mask;
    return choice->mask ? choice->mask : UINT32_MAX;
}

const struct type *choice_pick(const struct type *choice, uint64_t selector)
{
    if (choice->flags & TYPE_WHOLE && selector > UINT32_MAX)
        return choice->target;
    for (size_t i = 0; i < choice->constants->count; i++) {
        const struct constant *entry = &choice->constants->items[i];
        if (entry->type && (selector & choice_mask(choice, entry)) == (uint32_t)entry->value)
            return entry->type;
    }
    return choice->target;
}
