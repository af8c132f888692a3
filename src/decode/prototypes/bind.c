#include "decode/prototypes/bind.h"

#include "decode/prototypes/format_type.h"
#include "decode/prototypes/lenses.h"

#include <string.h>

struct binder {
    const struct prototype *prototype;
    const struct abi *abi;
    struct field fields[PARAMETER_LIMIT + 2];
    unsigned capture_flags;
};

static size_t natural_alignment(const struct type *type, const struct abi *abi)
{
    bool is_wide = type == &type_long_double || type == &type_int128 || type == &type_uint128;
    if (is_wide)
        return type_size(type, abi) == 16 ? 16 : abi->word_size;
    if (type->kind == TYPE_ARRAY)
        return natural_alignment(type->target, abi);
    size_t alignment = type->kind == TYPE_STRUCT ? 1 : type_alignment(type, abi);
    if (type->kind == TYPE_STRUCT)
        field_for_each (field, type)
            alignment = max_u64(alignment, natural_alignment(field->type, abi));
    return alignment;
}

static void classify(struct passed_value *value, const struct type *type, size_t offset,
                     const struct abi *abi)
{
    size_t size = type_size(type, abi);
    if (!size || offset + size > CLASSIFIED_BYTES)
        return;
    if (type->kind == TYPE_ARRAY) {
        for (size_t at = 0; at < size; at += type_size(type->target, abi))
            classify(value, type->target, offset + at, abi);
    } else if (type->kind == TYPE_STRUCT && type->fields) {
        size_t end = 0;
        field_for_each (field, type) {
            size_t at = field_offset(type, field, end, abi);
            classify(value, field->type, offset + at, abi);
            end = at + type_size(field->type, abi);
        }
    } else {
        uint16_t *bytes = type == &type_long_double       ? &value->long_double_bytes
                          : type->shown_as == VALUE_FLOAT ? &value->float_bytes
                                                          : &value->integer_bytes;
        *bytes |= (uint16_t)(((1U << size) - 1) << offset);
        value->is_misaligned |= offset % natural_alignment(type, abi) != 0;
    }
}

/* Returns 0 if it has any other member, or padding. */
static size_t uniform_float_size(const struct type *type, const struct abi *abi)
{
    if (type == &type_long_double || (type->kind == TYPE_SCALAR && type->shown_as == VALUE_FLOAT))
        return type_size(type, abi);
    if (type->kind == TYPE_ARRAY)
        return uniform_float_size(type->target, abi);
    if (type->kind != TYPE_STRUCT || !type->fields)
        return 0;
    size_t common = 0;
    size_t end = 0;
    size_t filled = 0;
    field_for_each (field, type) {
        size_t size = uniform_float_size(field->type, abi);
        size_t at = field_offset(type, field, end, abi);
        if (!size || (common && size != common) || at > filled)
            return 0;
        common = size;
        end = at + type_size(field->type, abi);
        filled = max_u64(filled, end);
    }
    return filled == type_size(type, abi) ? common : 0;
}

static struct passed_value digest(const struct parameter *parameter, const struct abi *abi)
{
    const struct type *type = parameter->is_by_reference ? ADDR : parameter->type;
    struct passed_value value = {
        .kind = PASSED_AGGREGATE,
        .size = type_size(type, abi),
        .alignment = max_u64(natural_alignment(type, abi), parameter->alignment),
        .uniform_float_size = (uint8_t)uniform_float_size(type, abi),
    };
    if (type == &type_long_double)
        value.kind = PASSED_LONG_DOUBLE;
    else if (type->kind == TYPE_SCALAR || type->kind == TYPE_POINTER)
        value.kind = type->shown_as == VALUE_FLOAT ? PASSED_FLOAT : PASSED_INTEGER;
    if (value.size <= CLASSIFIED_BYTES)
        classify(&value, type, 0, abi);
    return value;
}

static struct source source_of(struct piece piece, bool is_result)
{
    switch (piece.kind) {
    case PIECE_INTEGER:
        return (struct source){is_result ? SOURCE_RESULT : SOURCE_ARG, piece.index};
    case PIECE_ENTRY_INTEGER:
        return (struct source){SOURCE_ARG, piece.index};
    case PIECE_FLOAT:
        return (struct source){is_result ? SOURCE_FLOAT_RESULT : SOURCE_FLOAT, piece.index};
    case PIECE_STACK:
        return (struct source){SOURCE_STACK, piece.index};
    default:
        return (struct source){SOURCE_CONSTANT};
    }
}

/* A value whose halves travel in registers of different kinds. The type's target is the whole. */
struct split_type {
    struct type type;
    struct source second;
};

static struct value *show_split(struct decoder *decoder, const struct type *type, uint64_t first)
{
    uint64_t halves[] = {
        first, source_number(decoder, CONTAINER_OF(type, struct split_type, type)->second)};
    return show_copied(decoder, type->target, halves,
                       min_u64(type_size(type->target, decoder->abi), sizeof halves));
}

static const struct type *split(const struct type *whole, struct source second)
{
    return keep_bytes(
        &(struct split_type){{.width = 8, .target = whole, .show = show_split}, second},
        sizeof(struct split_type));
}

/* A value whose members travel in a vector register each. The type's target is the whole. */
struct scattered_type {
    struct type type;
    struct source first;
    size_t member_size;
};

static struct value *show_scattered(struct decoder *decoder, const struct type *type,
                                    uint64_t first UNUSED)
{
    const struct scattered_type *scattered = CONTAINER_OF(type, struct scattered_type, type);
    const struct call_words *words = decoder->words;
    const uint64_t *member =
        (scattered->first.kind == SOURCE_FLOAT ? words->floats : words->float_results) +
        scattered->first.index;
    size_t size = type_size(type->target, decoder->abi);
    uint8_t *bytes = arena_alloc(decoder->arena, size);
    for (size_t at = 0; at < size; at += scattered->member_size, member += FLOAT_REGISTER_WORDS)
        memcpy(bytes + at, member, scattered->member_size);
    return show_copied(decoder, type->target, bytes, size);
}

static const struct type *scattered(const struct type *whole, struct source first,
                                    size_t member_size)
{
    struct type type = {.width = 8, .target = whole, .show = show_scattered};
    return keep_bytes(&(struct scattered_type){type, first, member_size},
                      sizeof(struct scattered_type));
}

static const struct type *widened(const struct type *type)
{
    struct type wide = type == &type_long_double ? type_double : *type;
    wide.width = sizeof(double);
    return keep_type(wide);
}

static struct field place_field(struct binder *binder, const struct parameter *parameter,
                                struct value_place place, bool is_result)
{
    struct field field = {parameter->name, parameter->type, parameter->is_hidden ? FIELD_HIDDEN : 0,
                          source_of(place.first, is_result)};
    bool runs_on =
        place.second.kind == PIECE_UNKNOWN ||
        (place.second.kind == place.first.kind && place.second.index == place.first.index + 1);
    if (place.first.kind == PIECE_UNKNOWN)
        field.type = &type_unknown;
    else if (place.is_indirect || parameter->is_by_reference)
        field.type = keep_type((struct type){.kind = TYPE_POINTER, .target = field.type});
    else if (place.is_widened)
        field.type = widened(field.type);
    else if (place.member_size)
        field.type = scattered(field.type, field.at, place.member_size);
    else if (!runs_on)
        field.type = split(field.type, source_of(place.second, is_result));
    if (place.first.kind == PIECE_FLOAT || place.second.kind == PIECE_FLOAT)
        binder->capture_flags |= CAPTURE_FLOATS;
    return field;
}

/* Turns a count that names a parameter into the place of that parameter. */
static void relocate_count(const struct binder *binder, struct type *type, struct source *count)
{
    if (count->kind != SOURCE_ARG)
        return;
    if (count->index >= binder->prototype->parameter_count) {
        *count = (struct source){SOURCE_CONSTANT};
        return;
    }
    const struct type *given = binder->prototype->parameters[count->index].type;
    *count = binder->fields[count->index].at;
    /* The agent copies an argument in memory only when it is shown, which may be earlier. */
    if (count->kind != SOURCE_ARG)
        type->flags |= TYPE_NEEDS_STOP;
    else if (given->kind == TYPE_POINTER)
        count->kind = SOURCE_POINTED;
    else if (type_size(given, binder->abi) <= sizeof(int))
        count->kind = SOURCE_INT_ARG;
}

static const struct type *relocate(const struct binder *binder, const struct type *type);

static const struct field *relocate_fields(const struct binder *binder, const struct type *type)
{
    size_t count = 0;
    field_for_each (field, type)
        count++;
    struct field *copy = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct type *moved = relocate(binder, type->fields[i].type);
        if (moved == type->fields[i].type)
            continue;
        if (!copy)
            copy = keep_bytes(type->fields, (count + 1) * sizeof *copy);
        copy[i].type = moved;
    }
    return copy ? copy : type->fields;
}

/* Types are shared, so those that name a parameter are copied. */
static const struct type *relocate(const struct binder *binder, const struct type *type)
{
    if (!type || type->show == show_link || type->show == show_scattered)
        return type;
    struct type copy = *type;
    copy.target = relocate(binder, type->target);
    copy.fields = relocate_fields(binder, type);
    if (type->count.kind != SOURCE_ARG && type->scale.kind != SOURCE_ARG &&
        copy.target == type->target && copy.fields == type->fields)
        return type;
    relocate_count(binder, &copy, &copy.count);
    relocate_count(binder, &copy, &copy.scale);
    if (type->show == show_split)
        return split(copy.target, CONTAINER_OF(type, struct split_type, type)->second);
    return keep_type(copy);
}

static struct field place_result(struct binder *binder, struct argument_cursor *cursor)
{
    struct parameter result = binder->prototype->result;
    if (result.type->kind == TYPE_VOID || result.type == &type_unknown)
        return (struct field){.type = result.type};
    struct passed_value value = {PASSED_AGGREGATE, CLASSIFIED_BYTES + 1, 1};
    if (!result.is_by_reference)
        value = digest(&result, binder->abi);
    return place_field(binder, &result, binder->abi->calling->place_result(&value, cursor), true);
}

static void place_parameters(struct binder *binder, struct argument_cursor *cursor)
{
    const struct prototype *prototype = binder->prototype;
    for (size_t i = 0; i < prototype->parameter_count; i++) {
        const struct parameter *parameter = &prototype->parameters[i];
        struct value_place place = parameter->place;
        if (!prototype->is_placed) {
            struct passed_value value = digest(parameter, binder->abi);
            place = binder->abi->calling->place_argument(&value, cursor);
        }
        binder->fields[i] = place_field(binder, parameter, place, false);
    }
}

void prototype_bind(const struct prototype *prototype, struct callee *callee,
                    const struct decode_options *options)
{
    struct binder binder = {prototype, callee->abi, .capture_flags = CAPTURE_INTEGERS};
    struct argument_cursor cursor = callee->abi->calling->start;
    struct field result = place_result(&binder, &cursor);
    place_parameters(&binder, &cursor);

    size_t count = prototype->parameter_count;
    for (size_t i = 0; i < count; i++)
        binder.fields[i].type = relocate(&binder, binder.fields[i].type);
    if (prototype->ending == ENDS_FORMAT) {
        struct field *format = &binder.fields[count - 1];
        format->type = format_type_create(format->name, cursor, options);
        binder.capture_flags |= CAPTURE_FLOATS;
    } else if (prototype->ending == ENDS_OPEN) {
        binder.fields[count++] = (struct field){NULL, &type_more, 0, {SOURCE_CONSTANT}};
    }
    if (prototype->failure.kind == FAILS_WITH_ERRNO)
        binder.capture_flags |= CAPTURE_ERRNO;

    struct signature signature = {
        .call = keep_type((struct type){
            .kind = TYPE_CALL,
            .target = relocate(&binder, result.type),
            .fields = keep_bytes(binder.fields, (count + 1) * sizeof binder.fields[0]),
        }),
        .options = *options,
        .result_at = result.at,
        .failure = prototype->failure,
    };
    signature.failure.size = (uint8_t)min_u64(type_size(result.type, callee->abi), 8);
    signature_attach(callee, &signature, binder.capture_flags);
}
