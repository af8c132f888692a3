/* Types, lenses and the lengths of arrays. */
#include "decode/prototypes/parser.h"

#include "base/intern.h"
#include "decode/prototypes/lenses.h"

#include <ctype.h>

enum {
    NESTING_LIMIT = 32,
    WEIGHT_LIMIT = 16384, /* values that one argument may come to */
    SIZE_LIMIT = 1 << 20,
};

/* Typedefs can double a type on each line, so the walk itself must be bounded. */
static bool fits(const struct type *type, uint64_t copies, unsigned depth, uint64_t *weight)
{
    *weight += copies;
    if (depth > NESTING_LIMIT || *weight > WEIGHT_LIMIT)
        return false;
    if (type->show == show_link)
        return true;
    field_for_each (field, type)
        if (!fits(field->type, copies, depth + 1, weight))
            return false;
    if (type->kind == TYPE_ARRAY || type->shape == SHAPE_ARRAY) {
        bool is_fixed = type->count.kind == SOURCE_CONSTANT;
        copies *=
            max_u64(min_u64(is_fixed ? type->count.index : UINT32_MAX, DEFAULT_STRING_LIMIT), 1);
    }
    return !type->target || fits(type->target, copies, depth + 1, weight);
}

/* Refuses a type that would take too long to size or to show. */
static bool check_weight(struct parser *parser, const struct type *type)
{
    uint64_t weight = 0;
    if (!fits(type, 1, 0, &weight))
        return weight > WEIGHT_LIMIT
                   ? fail(parser->error, "the type has more than %d parts", WEIGHT_LIMIT)
                   : fail(parser->error, "types nest more than %d deep", NESTING_LIMIT);
    return type_size(type, abis[0]) <= SIZE_LIMIT ||
           fail(parser->error, "the type is larger than %d bytes", SIZE_LIMIT);
}

static const struct type *refuse(struct parser *parser, const char *message)
{
    error_set(parser->error, 0, "%s", message);
    return NULL;
}

static const struct type *parse_shown_type(struct parser *parser)
{
    bool is_hidden = false;
    const struct type *type = parse_type(parser, &is_hidden);
    return type && is_hidden ? refuse(parser, "hide() is for a whole parameter or member") : type;
}

static const struct type *parse_enclosed(struct parser *parser, const char *open, const char *close)
{
    const struct type *type = parser_expect(parser, open) ? parse_shown_type(parser) : NULL;
    return type && parser_expect(parser, close) ? type : NULL;
}

struct length {
    struct source count; /* SOURCE_NONE if only a zero ends it */
    bool ends_at_zero;
};

/* The N of a word such as arg2, or -1. */
static int suffix_of(const char *word, const char *stem)
{
    size_t length = strlen(stem);
    if (strncmp(word, stem, length) != 0)
        return -1;
    size_t digits = strspn(word + length, "0123456789");
    return digits && digits < 5 && !word[length + digits] ? (int)strtol(word + length, NULL, 10)
                                                          : -1;
}

static struct source argument_source(struct parser *parser, int number)
{
    if (!number)
        return (struct source){SOURCE_RESULT};
    parser->last_argument = (unsigned)max_u64(parser->last_argument, (unsigned)number);
    return (struct source){SOURCE_ARG, (uint32_t)number - 1};
}

static bool parse_count(struct parser *parser, struct source *count)
{
    int64_t number = 0;
    if (isdigit((unsigned char)parser_peek(parser))) {
        if (!parser_number(parser, &number))
            return false;
        *count = (struct source){SOURCE_CONSTANT, (uint32_t)number};
        return (uint64_t)number <= SIZE_LIMIT ||
               fail(parser->error, "a length may be at most %d", SIZE_LIMIT);
    }
    const char *start = parser->next;
    const char *word = parser_word(parser);
    int element = word ? suffix_of(word, "elt") : -1;
    if (word && (suffix_of(word, "arg") >= 0 || strcmp(word, "retval") == 0)) {
        *count = argument_source(parser, *word == 'r' ? 0 : suffix_of(word, "arg"));
    } else if (element > 0) {
        const field_list *members = parser->members;
        bool is_known = members && (size_t)element <= members->count;
        *count =
            (struct source){SOURCE_FIELD, 0, is_known ? members->items[element - 1].name : word};
    } else {
        parser->next = start;
        return parser_expected(parser, "a length: a number, argN, eltN, retval or zero");
    }
    return true;
}

static bool parse_length(struct parser *parser, struct length *length)
{
    *length = (struct length){.ends_at_zero = parser_accept_word(parser, "zero")};
    if (!length->ends_at_zero)
        return parse_count(parser, &length->count);
    return !parser_accept(parser, "(") ||
           (parse_count(parser, &length->count) && parser_expect(parser, ")"));
}

static const struct type *array_pointer(const struct type *item, struct length length)
{
    return keep_type((struct type){
        .kind = TYPE_POINTER,
        .shape = SHAPE_ARRAY,
        .flags = length.ends_at_zero ? TYPE_NEEDS_STOP : 0,
        .target = item,
        .count = length.count,
        .show = length.ends_at_zero ? show_zero_ended_at : NULL,
    });
}

static struct type *string_pointer(struct length length)
{
    return keep_type((struct type){.kind = TYPE_POINTER,
                                   .shape = length.ends_at_zero ? SHAPE_STRING : SHAPE_BYTES,
                                   .count = length.count});
}

static const struct type *unsized_array(const struct type *pointer)
{
    return keep_type((struct type){.kind = TYPE_VOID, .target = pointer});
}

static bool ends_unsized(const struct type *type)
{
    bool is_unsized = false;
    field_for_each (field, type)
        is_unsized = is_unsized_array(field->type);
    return is_unsized;
}

const struct type *pointer_to(const struct type *target)
{
    if (is_unsized_array(target))
        return target->target;
    if (target->kind == TYPE_VOID)
        return ADDR;
    if (target->kind == TYPE_ARRAY && target->show_record != show_bits_of_record)
        return array_pointer(target->target, (struct length){target->count, target->show_record});
    if (target->kind == TYPE_CHARS)
        return string_pointer((struct length){target->count, target->flags & TYPE_TERMINATED});
    struct type pointer = {.kind = TYPE_POINTER, .target = target};
    if (ends_unsized(target))
        pointer.show = show_flexible_struct_at;
    else if (is_declared_struct(target))
        pointer.show = show_link;
    pointer.flags = pointer.show ? TYPE_NEEDS_STOP : 0;
    return keep_type(pointer);
}

/* True if the type can be an array's item, or a struct's member. */
static bool check_member(struct parser *parser, const struct type *type)
{
    if (type == &type_long_double)
        return fail(parser->error, "ldouble cannot be part of a struct or an array");
    if (type->kind == TYPE_VOID || ends_unsized(type) ||
        (is_declared_struct(type) && !type->fields))
        return fail(parser->error, "a part of a struct or an array needs a fixed size");
    return true;
}

static const struct type *parse_array(struct parser *parser)
{
    struct length length;
    const struct type *item = parse_enclosed(parser, "(", ",");
    if (!item || !check_member(parser, item) || !parse_length(parser, &length) ||
        !parser_expect(parser, ")"))
        return NULL;
    if (length.count.kind != SOURCE_CONSTANT)
        return unsized_array(array_pointer(item, length));
    return keep_type((struct type){.kind = TYPE_ARRAY,
                                   .target = item,
                                   .count = length.count,
                                   .show_record = length.ends_at_zero ? show_zero_ended : NULL});
}

static bool parse_member(struct parser *parser, field_list *members)
{
    bool is_hidden = false;
    if (members->count && !check_member(parser, vec_last(members).type))
        return false;
    struct field member = {.type = parse_type(parser, &is_hidden)};
    if (!member.type || (!is_unsized_array(member.type) && !check_member(parser, member.type)))
        return false;
    member.flags = is_hidden ? FIELD_HIDDEN : 0;
    if (!(member.name = parser_word(parser))) {
        AUTO_FREE char *position = xasprintf("elt%zu", members->count + 1);
        member.name = intern(position);
        member.flags |= FIELD_UNLABELLED;
    }
    vec_push(members, member);
    return true;
}

static const struct type *parse_struct(struct parser *parser)
{
    const field_list *outer = parser->members;
    field_list members = {0};
    parser->members = &members;
    bool parsed = parser_expect(parser, "(");
    if (parsed && parser_peek(parser) != ')')
        while ((parsed = parse_member(parser, &members)) && parser_accept(parser, ","))
            continue;
    parser->members = outer;
    vec_push(&members, (struct field){0});
    const struct field *fields = keep_bytes(members.items, members.count * sizeof *fields);
    vec_deinit(&members);
    if (!parsed || !parser_expect(parser, ")"))
        return NULL;
    return keep_type((struct type){.kind = TYPE_STRUCT, .fields = fields});
}

static bool is_byte(const struct type *type)
{
    return type && is_integer(type) && type->width == 1;
}

static const struct type *as_string(struct parser *parser, const struct type *type)
{
    if (is_unsized_array(type) && is_byte(type->target->target))
        return unsized_array(as_string(parser, type->target));
    if (type->kind == TYPE_POINTER && is_byte(type->target))
        return string_pointer(
            (struct length){type->count, type->shape == SHAPE_ONE || type->show != NULL});
    if (type->kind == TYPE_ARRAY && is_byte(type->target))
        return keep_type((struct type){.kind = TYPE_CHARS,
                                       .flags = type->show_record ? TYPE_TERMINATED : 0,
                                       .count = type->count,
                                       .show_record = show_char_array});
    if (type == ADDR || type->shape == SHAPE_STRING)
        return type == ADDR ? STRING : type;
    return refuse(parser, "string() needs char*, an array of char, or a pointer to one");
}

static const struct type *parse_counted_text(struct parser *parser, bool ends_at_zero)
{
    struct length length;
    struct source scale = {SOURCE_NONE};
    if (!parser_expect(parser, "[") || !parse_length(parser, &length) ||
        (parser_accept(parser, "*") && !parse_count(parser, &scale)) || !parser_expect(parser, "]"))
        return NULL;
    length.ends_at_zero |= ends_at_zero;
    struct type *text = string_pointer(length);
    text->scale = scale;
    return text;
}

static const struct type *parse_bytes(struct parser *parser)
{
    return parse_counted_text(parser, false);
}

static const struct type *parse_string(struct parser *parser)
{
    if (parser_peek(parser) == '[')
        return parse_counted_text(parser, true);
    if (parser_peek(parser) != '(')
        return STRING;
    const struct type *type = parse_enclosed(parser, "(", ")");
    return type ? as_string(parser, type) : NULL;
}

static bool parse_constant(struct parser *parser, struct constant *constant)
{
    int64_t value = (int64_t)constant->value;
    int64_t mask = 0;
    if (!(constant->name = parser_word(parser)))
        return parser_expected(parser, "a name");
    if (parser_accept(parser, "=") &&
        (!parser_number(parser, &value) ||
         (parser_accept(parser, "/") && !parser_number(parser, &mask))))
        return false;
    constant->value = (uint64_t)value;
    constant->mask = (uint64_t)mask;
    return true;
}

static const struct type *parse_named(struct parser *parser, enum value_kind kind)
{
    const struct type *base = kind == VALUE_FLAGS ? UINT : INT;
    if (parser_peek(parser) == '[' && !(base = parse_enclosed(parser, "[", "]")))
        return NULL;
    if (!is_integer(base))
        return refuse(parser, "only an integer can have named values");
    VEC(struct constant) list = {0};
    struct constant constant = {.value = kind == VALUE_FLAGS};
    bool parsed = parser_expect(parser, "(");
    while (parsed && parser_peek(parser) != ')' && (parsed = parse_constant(parser, &constant))) {
        vec_push(&list, constant);
        constant.value = kind == VALUE_FLAGS ? constant.value << 1 : constant.value + 1;
        if (!parser_accept(parser, ","))
            break;
    }
    const struct type *type = enum_over(base, kind, list.items, list.count);
    vec_deinit(&list);
    return parsed && parser_expect(parser, ")") ? type : NULL;
}

static const struct type *parse_enum(struct parser *parser)
{
    return parse_named(parser, VALUE_SYMBOL);
}

static const struct type *parse_flags(struct parser *parser)
{
    return parse_named(parser, VALUE_FLAGS);
}

/* A lens for numbers reaches through pointers and arrays to the numbers. */
static const struct type *through_lens(struct parser *parser, const struct type *type,
                                       enum value_kind kind, number_lens *lens)
{
    if (!type)
        return NULL;
    struct type changed = {.width = type->width, .shown_as = kind, .show = lens};
    if (type->target && type->show != show_link) {
        changed = *type;
        changed.target = through_lens(parser, type->target, kind, lens);
        return changed.target ? keep_type(changed) : NULL;
    }
    if (type->shown_as == VALUE_FLOAT && kind == VALUE_HEX && !lens) {
        changed.shown_as = VALUE_FLOAT;
        changed.show = show_hex_float;
    } else if (!is_integer(type)) {
        return refuse(parser, "that lens needs an integer");
    }
    return keep_type(changed);
}

static const struct type *parse_hex(struct parser *parser)
{
    return through_lens(parser, parse_enclosed(parser, "(", ")"), VALUE_HEX, NULL);
}

static const struct type *parse_oct(struct parser *parser)
{
    return through_lens(parser, parse_enclosed(parser, "(", ")"), VALUE_OCTAL, NULL);
}

static const struct type *parse_bool(struct parser *parser)
{
    return through_lens(parser, parse_enclosed(parser, "(", ")"), VALUE_UNSIGNED, show_bool);
}

static const struct type *as_bits(struct parser *parser, const struct type *type)
{
    struct type bits = *type;
    if (is_integer(type))
        return through_lens(parser, type, VALUE_HEX, show_bits_of_number);
    if (type->kind == TYPE_STRUCT || type->kind == TYPE_ARRAY) {
        bits.show_record = show_bits_of_record;
        return keep_type(bits);
    }
    bool is_array = type->shape == SHAPE_ARRAY;
    if (type->kind != TYPE_POINTER || !type->target || type->show ||
        (is_array && type->count.kind != SOURCE_CONSTANT))
        return refuse(parser, "bitvec() needs an integer, or a type of a fixed size");
    bits = (struct type){.kind = TYPE_ARRAY, .target = type->target, .count = type->count};
    const struct type *target = as_bits(parser, is_array ? &bits : type->target);
    return target ? pointer_to(target) : NULL;
}

static const struct type *parse_bitvec(struct parser *parser)
{
    const struct type *type = parse_enclosed(parser, "(", ")");
    return type ? as_bits(parser, type) : NULL;
}

static const struct {
    const char *word;
    const char *followers; /* without one of these after it, the word is an ordinary name */
    const struct type *(*parse)(struct parser *parser);
} constructors[] = {
    {"array", NULL, parse_array},  {"struct", NULL, parse_struct}, {"string", NULL, parse_string},
    {"enum", NULL, parse_enum},    {"hex", "(", parse_hex},        {"oct", "(", parse_oct},
    {"bitvec", "(", parse_bitvec}, {"bool", "(", parse_bool},      {"bytes", "[", parse_bytes},
    {"flags", "([", parse_flags},
};

static const struct type *parse_base(struct parser *parser)
{
    parser_accept_word(parser, "const");
    const char *word = parser_word(parser);
    if (!word) {
        parser_expected(parser, "a type");
        return NULL;
    }
    char follower = parser_peek(parser);
    for (size_t i = 0; i < COUNT_OF(constructors); i++) {
        const char *followers = constructors[i].followers;
        if (strcmp(word, constructors[i].word) == 0 &&
            (!followers || (follower && strchr(followers, follower))))
            return constructors[i].parse(parser);
    }
    if (suffix_of(word, "string") >= 0)
        return string_pointer(
            (struct length){argument_source(parser, suffix_of(word, "string")), true});
    const struct type *type = parser->find_typedef(parser->context, word);
    if (!type && !(type = builtin_type(word)))
        error_set(parser->error, 0, "unknown type '%s'", word);
    return type;
}

static const struct type *parse_hidden(struct parser *parser, bool *is_hidden)
{
    const struct type *type = parser_expect(parser, "(") ? parse_type(parser, is_hidden) : NULL;
    *is_hidden = true;
    return type && parser_expect(parser, ")") ? type : NULL;
}

const struct type *parse_type(struct parser *parser, bool *is_hidden)
{
    if (parser->depth == NESTING_LIMIT) {
        error_set(parser->error, 0, "types nest more than %d deep", NESTING_LIMIT);
        return NULL;
    }
    parser->depth++;
    const struct type *type =
        parser_accept_word(parser, "hide") ? parse_hidden(parser, is_hidden) : parse_base(parser);
    parser->depth--;
    while (type && check_weight(parser, type)) {
        if (!parser_accept(parser, "*"))
            return type;
        type = pointer_to(type);
    }
    return NULL;
}
