#include "decode/prototypes/format_type.h"

#include "decode/prototypes/lenses.h"

#include <string.h>

struct format_type {
    struct type type;
    struct argument_cursor cursor;
    struct capture_step step;
};

/* `bytes` has room for a long double. */
static bool read_argument(const struct decoder *decoder, const struct format_argument *argument,
                          uint64_t bytes[2])
{
    const struct call_words *words = decoder->words;
    bytes[0] = 0;
    if (argument->is_on_stack)
        return memory_read(decoder->memory, words->stack_args + argument->index, bytes,
                           argument->size);
    const uint64_t *registers = argument->class >= FORMAT_DOUBLE ? words->floats : words->integers;
    memcpy(bytes, &registers[argument->index], argument->size);
    return true;
}

static struct value *show_string_argument(struct decoder *decoder,
                                          const struct format_arguments *arguments,
                                          const struct format_argument *string, target_addr address)
{
    uint64_t given[2] = {0};
    if (string->precision_from)
        read_argument(decoder, &arguments->items[string->precision_from - 1], given);
    struct type bounded = type_string;
    bounded.count = (struct source){
        SOURCE_CONSTANT, (uint32_t)min_u64(format_string_bound(string, given[0]), UINT32_MAX)};
    return show_pointer(decoder, &bounded, address);
}

static struct value *show_argument(struct decoder *decoder,
                                   const struct format_arguments *arguments,
                                   const struct format_argument *argument)
{
    static const enum value_kind kinds[] = {
        [FORMAT_UNSIGNED] = VALUE_UNSIGNED, [FORMAT_HEX] = VALUE_HEX,
        [FORMAT_OCTAL] = VALUE_OCTAL,       [FORMAT_CHAR] = VALUE_CHAR,
        [FORMAT_ADDRESS] = VALUE_ADDRESS,   [FORMAT_DOUBLE] = VALUE_FLOAT,
    };
    uint64_t bytes[2];
    if (!read_argument(decoder, argument, bytes))
        return show_text(decoder, "?");
    uint64_t number = load_number(bytes, argument->class == FORMAT_CHAR ? 1 : argument->size);
    switch (argument->class) {
    case FORMAT_SIGNED:
        return show_signed(decoder, sign_extend(number, argument->size));
    case FORMAT_STRING:
        return show_string_argument(decoder, arguments, argument, number);
    case FORMAT_LONG_DOUBLE:
        return show_copied(decoder, &type_long_double, bytes, argument->size);
    default:
        return value_create(decoder->arena, kinds[argument->class], number);
    }
}

/* It adds the format to the call itself, as the arguments must follow it. */
static struct value *show_format(struct decoder *decoder, const struct type *type, uint64_t address)
{
    const struct value *shown =
        add_argument(decoder, type->label, show_pointer(decoder, &type_string, address));
    if (shown->kind != VALUE_STRING)
        return NULL;
    char text[FORMAT_LIMIT];
    size_t size = decoder->memory->read(decoder->memory, address, text, sizeof text);
    struct format_arguments arguments;
    format_read(text, min_u64(strnlen(text, size) + 1, size),
                CONTAINER_OF(type, struct format_type, type)->cursor, &arguments);
    for (unsigned i = 0; i < arguments.count; i++)
        add_argument(decoder, NULL, show_argument(decoder, &arguments, &arguments.items[i]));
    return arguments.is_partial ? show_empty(decoder, VALUE_MORE) : NULL;
}

const struct type *format_type_create(const char *name, struct argument_cursor cursor,
                                      const struct decode_options *options)
{
    uint32_t limit = (uint32_t)min_u64(options->string_limit + UINT64_C(1), UINT32_MAX);
    struct format_type *format = keep_bytes(
        &(struct format_type){type_string, cursor, format_step(cursor, limit)}, sizeof *format);
    format->type.label = name;
    format->type.show = show_format;
    format->type.capture = &format->step;
    if (cursor.stack > UINT16_MAX)
        format->type.flags |= TYPE_NEEDS_STOP;
    return &format->type;
}
