#include "decode/packed_values.h"

#include "base/utf8.h"
#include "base/varint.h"

#include <limits.h>

/* A place in these two lists is a number in the file. Add to their ends, and never reorder them. */
#define T enum value_kind
static const T kinds[] = {
    VALUE_MORE,   VALUE_SIGNED, VALUE_UNSIGNED, VALUE_HEX,    VALUE_OCTAL,  VALUE_ADDRESS,
    VALUE_CHAR,   VALUE_FLOAT,  VALUE_SYMBOL,   VALUE_FLAGS,  VALUE_STRING, VALUE_TEXT,
    VALUE_STRUCT, VALUE_ARRAY,  VALUE_SET,      VALUE_CHANGE, VALUE_MACRO,  VALUE_JOIN,
};
#undef T

/* Only the strace link, which records nothing, has MARK_MAY_GROW and MARK_MAY_GO. */
#define T enum value_marks
static const T marks[] = {
    MARK_TRUNCATED, MARK_HEX_BYTES, MARK_UNQUOTED,   MARK_ABSTRACT,     MARK_INVERTED,
    MARK_LABELLED,  MARK_AMENDS,    MARK_RAW_SIGNED, MARK_RAW_UNSIGNED, MARK_RAW_OCTAL,
    MARK_DELETED,   MARK_INDEXED,   MARK_UNLABELLED, MARK_BARE,         MARK_ONE_WORD,
    MARK_POINTER,   MARK_BOXED,     MARK_NAMED,      MARK_TRIMMED,      MARK_BY_STYLE,
    MARK_UNSTYLED,  MARK_OWN_LINE,  MARK_LIMITED,
};
#undef T

/* What follows a value's kind. */
enum part {
    PART_NAME = 1 << 0,
    PART_NUMBER = 1 << 1,
    PART_TEXT = 1 << 2,
    PART_MARKS = 1 << 3,
    PART_MEMBERS = 1 << 4,
    PART_COMMENT = 1 << 5,
    PART_RAW = 1 << 6,
};

enum call_part {
    CALL_HAS_RESULT = 1 << 0,
    CALL_IS_VOID = 1 << 1,
    CALL_AWAITS_ARGUMENTS = 1 << 2,
};

enum {
    NESTING_LIMIT = 200,
    FLAG_LIMIT = 256, /* names in one word */
};

static void add_string(struct buffer *out, const char *text)
{
    text_add(out, text ? text : "", text ? strlen(text) : 0);
}

/* Only the names that the word has. A walk through those alone finds each of them again. */
static void pack_flags(struct buffer *out, const struct value *value)
{
    add_string(out, value->constants->unknown);
    for (struct flag_walk walk = {value->constants, value->number}; flag_walk_next(&walk);) {
        const struct constant *flag = &value->constants->items[walk.index - 1];
        add_string(out, flag->name);
        varint_add(out, flag->value);
        varint_add(out, flag->mask);
    }
    add_string(out, NULL);
}

static unsigned parts_of(const struct value *value)
{
    return (value->name ? PART_NAME : 0) |
           (value->number && value->kind != VALUE_STRING ? PART_NUMBER : 0) |
           (value->text ? PART_TEXT : 0) | (value->marks ? PART_MARKS : 0) |
           (value->first ? PART_MEMBERS : 0) | (value->comment ? PART_COMMENT : 0) |
           (value->raw ? PART_RAW : 0);
}

static unsigned number_of_kind(enum value_kind kind)
{
    static uint8_t numbers[COUNT_OF(kinds)];
    for (size_t i = numbers[kind] ? COUNT_OF(kinds) : 0; i < COUNT_OF(kinds); i++)
        numbers[kinds[i]] = (uint8_t)(i + 1);
    return numbers[kind];
}

static void pack_marks(struct buffer *out, unsigned own)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        bits |= (uint64_t)((own & marks[i]) != 0) << i;
    varint_add(out, bits);
}

static void pack_text(struct buffer *out, const struct value *value)
{
    if (value->kind == VALUE_FLAGS)
        pack_flags(out, value);
    else if (value->kind == VALUE_STRING)
        text_add(out, value->text, value->number);
    else
        add_string(out, value->text);
}

#define T struct value /* `next` and `last` follow from the order, and `constants` is its text */
static void pack_within(struct buffer *out, const T *value, unsigned depth)
{
    static const T more = {VALUE_MORE};
    if (depth == NESTING_LIMIT)
        value = &more;
    unsigned parts = parts_of(value);
    char *head = buffer_room(out, 2);
    head[0] = (char)number_of_kind(value->kind);
    head[1] = (char)parts;
    out->length += 2;
    if (parts & PART_NAME)
        add_string(out, value->name);
    if (parts & PART_NUMBER)
        varint_add(out, value->kind == VALUE_SIGNED ? fold_sign(value->number) : value->number);
    if (parts & PART_TEXT)
        pack_text(out, value);
    if (parts & PART_MARKS)
        pack_marks(out, value->marks);
    for (const T *member = value->first; member; member = member->next)
        pack_within(out, member, depth + 1);
    if (parts & PART_MEMBERS)
        varint_add(out, 0);
    if (parts & PART_COMMENT)
        add_string(out, value->comment);
    if (parts & PART_RAW)
        pack_within(out, value->raw, depth + 1);
}
#undef T

void pack_value(struct buffer *out, const struct value *value)
{
    pack_within(out, value, 0);
}

/* Its bytes are a copy in the arena, which the values point into. */
struct unpacking {
    struct arena *arena;
    struct cursor in;
    const uint32_t *string_limit; /* or NULL */
};

static struct unpacking begin_unpacking(struct arena *arena, struct cursor bytes)
{
    return (struct unpacking){
        arena, {bytes.left ? arena_copy(arena, bytes.at, bytes.left) : NULL, bytes.left}};
}

/* Renderers take these for xtrace's own words, and write them as they are. */
static const char *take_words(struct unpacking *from)
{
    char *text = (char *)text_take(&from->in).at;
    make_printable(text);
    return text;
}

static const struct constants *unpack_flags(struct unpacking *from)
{
    struct constant items[FLAG_LIMIT];
    const char *unknown = take_words(from);
    size_t count = 0;
    for (const char *name; *(name = take_words(from)) && count < FLAG_LIMIT; count++) {
        items[count] = (struct constant){name, varint_take(&from->in)};
        items[count].mask = varint_take(&from->in);
    }
    struct constants constants = {*unknown ? unknown : NULL,
                                  arena_copy(from->arena, items, count * sizeof *items), count};
    return arena_copy(from->arena, &constants, sizeof constants);
}

static void unpack_text(struct unpacking *from, struct value *value)
{
    if (value->kind == VALUE_FLAGS) {
        value->constants = unpack_flags(from);
    } else if (value->kind == VALUE_STRING) {
        struct cursor bytes = text_take(&from->in);
        value->text = (const char *)bytes.at;
        value->number = bytes.left;
    } else {
        value->text = take_words(from);
    }
}

/* Gives it whatever a renderer takes for granted in a value of its kind. */
static void complete(struct value *value)
{
    static const struct constants no_constants;
    enum value_kind kind = value->kind;
    if (kind == VALUE_FLAGS) {
        value->constants = value->constants ? value->constants : &no_constants;
        value->raw = NULL;
    }
    if (kind == VALUE_STRING) {
        value->number = value->text ? value->number : 0;
        value->raw = NULL;
    }
    if (!value->text && (kind == VALUE_STRING || kind == VALUE_TEXT || kind == VALUE_MACRO ||
                         kind == VALUE_JOIN || value->raw))
        value->text = "";
    if (!value->first || !value->first->next || !value->first->next->next)
        value->marks &= ~MARK_BY_STYLE;
    /* A macro's name is a key in JSON. */
    if (kind == VALUE_MACRO && strpbrk(value->text, "\"\\"))
        value->text = "";
}

static void cut_to(struct value *value, uint32_t limit)
{
    if (value->kind == VALUE_STRING && value->number + !!(value->marks & MARK_TRIMMED) > limit) {
        value->number = limit;
        value->marks = (value->marks | MARK_TRUNCATED) & ~MARK_TRIMMED;
    }
    struct value *item = value->kind == VALUE_ARRAY ? value->first : NULL;
    for (; item && limit; limit--)
        item = item->next;
    if (item)
        *(value->last = item) = (struct value){VALUE_MORE};
}

/* NULL at the end of a list. */
static struct value *unpack_within(struct unpacking *from, unsigned depth)
{
    uint64_t kind = varint_take(&from->in);
    if (!kind)
        return NULL;
    uint64_t parts = varint_take(&from->in);
    struct value *value = value_create(from->arena, VALUE_MORE, 0);
    if (kind > COUNT_OF(kinds) || depth > NESTING_LIMIT) {
        from->in = (struct cursor){.failed = true};
        return value;
    }
    value->kind = kinds[kind - 1];
    value->name = parts & PART_NAME ? take_words(from) : NULL;
    value->number = parts & PART_NUMBER ? varint_take(&from->in) : 0;
    if (value->kind == VALUE_SIGNED)
        value->number = unfold_sign(value->number);
    if (parts & PART_TEXT)
        unpack_text(from, value);
    uint64_t bits = parts & PART_MARKS ? varint_take(&from->in) : 0;
    for (size_t i = 0; bits && i < COUNT_OF(marks); i++, bits >>= 1)
        value->marks |= bits & 1 ? marks[i] : 0;
    while (parts & PART_MEMBERS && value_add(value, NULL, unpack_within(from, depth + 1)))
        ;
    value->comment = parts & PART_COMMENT ? take_words(from) : NULL;
    value->raw = parts & PART_RAW ? unpack_within(from, depth + 1) : NULL;
    complete(value);
    if (from->string_limit && value->marks & MARK_LIMITED)
        cut_to(value, *from->string_limit);
    return value;
}

static struct value *unpack_or_more(struct unpacking *from)
{
    struct value *value = unpack_within(from, 0);
    return value ? value : value_create(from->arena, VALUE_MORE, 0);
}

struct value *unpack_value(struct arena *arena, struct cursor bytes)
{
    struct unpacking from = begin_unpacking(arena, bytes);
    return unpack_or_more(&from);
}

static void unpack_members(struct unpacking *from, struct value *parent)
{
    const struct value *whole = unpack_or_more(from);
    *parent = (struct value){VALUE_STRUCT, .first = whole->first, .last = whole->last};
}

#define T struct decoded_call /* but for `arena`, `progress`, `opening` and `short_reads` */
void pack_call(struct buffer *out, const T *decoded)
{
    uint64_t at_entry = 0;
    for (const struct value *argument = decoded->last_at_entry ? decoded->arguments.first : NULL;
         argument; argument = argument == decoded->last_at_entry ? NULL : argument->next)
        at_entry++;
    varint_add(out, (decoded->result ? CALL_HAS_RESULT : 0) |
                        (decoded->is_void ? CALL_IS_VOID : 0) |
                        (decoded->awaits_arguments ? CALL_AWAITS_ARGUMENTS : 0));
    varint_add(out, at_entry);
    varint_add(out, (uint32_t)decoded->error);
    pack_value(out, &decoded->arguments);
    pack_value(out, &decoded->notes);
    if (decoded->result)
        pack_value(out, decoded->result);
}
#undef T

void unpack_call(struct decoded_call *decoded, const struct packed_call *packed)
{
    struct unpacking from = begin_unpacking(&decoded->arena, packed->values);
    from.string_limit = packed->string_limit;
    uint64_t parts = varint_take(&from.in), at_entry = varint_take(&from.in);
    decoded->error = (int)(varint_take(&from.in) & INT_MAX);
    decoded->is_void = parts & CALL_IS_VOID;
    decoded->awaits_arguments = parts & CALL_AWAITS_ARGUMENTS;
    unpack_members(&from, &decoded->arguments);
    unpack_members(&from, &decoded->notes);
    decoded->result = parts & CALL_HAS_RESULT ? unpack_or_more(&from) : NULL;
    decoded->last_at_entry = NULL;
    for (const struct value *argument = decoded->arguments.first; argument && at_entry;
         argument = argument->next, at_entry--)
        decoded->last_at_entry = argument;
}

/* Each operand is a descriptor plus 1, or 0 for a path; and then a path, which may be empty. */
struct operand_packer {
    struct operand_filter filter;
    struct buffer *out;
    bool resolves;
    struct descriptor_namer *namer;
};

static bool pack_path(const struct operand_filter *filter, const char *path)
{
    struct buffer *out = CONTAINER_OF(filter, struct operand_packer, filter)->out;
    varint_add(out, 0);
    add_string(out, path);
    return false;
}

static bool pack_descriptor(const struct operand_filter *filter, const struct event *entry, int fd)
{
    const struct operand_packer *packer = CONTAINER_OF(filter, struct operand_packer, filter);
    char path[PATH_MAX];
    bool is_known = packer->resolves && descriptor_path_in_call(entry, fd, path, sizeof path);
    varint_add(packer->out, (uint64_t)fd + 1);
    add_string(packer->out, is_known        ? path
                            : packer->namer ? packer->namer->path_of(packer->namer, entry, fd)
                                            : NULL);
    return false;
}

void pack_operands(struct buffer *out, const struct event *entry, bool resolves,
                   struct descriptor_namer *namer)
{
    struct operand_packer packer = {{pack_path, pack_descriptor}, out, resolves, namer};
    decode_any_operand(entry, &packer.filter);
}

bool packed_paths_hold(struct cursor operands, const struct event *entry,
                       struct descriptor_namer *namer)
{
    while (operands.left) {
        uint64_t fd = varint_take(&operands);
        const char *packed = (const char *)text_take(&operands).at;
        const char *path = fd ? namer->path_of(namer, entry, (int)(fd - 1)) : packed;
        if (strcmp(path ? path : "", packed) != 0)
            return false;
    }
    return true;
}

/* The filter is given an event with that one operand, so that asking for its path is no search. */
bool packed_any_operand(const struct event *entry, const struct operand_filter *filter)
{
    struct packed_call one = {0};
    struct event narrowed = *entry;
    narrowed.packed = &one;
    for (struct cursor in = entry->packed->operands; in.left;) {
        one.operands = in;
        uint64_t fd = varint_take(&in);
        const char *path = (const char *)text_take(&in).at;
        if (fd ? filter->descriptor && filter->descriptor(filter, &narrowed, (int)(fd - 1))
               : filter->path && filter->path(filter, path))
            return true;
    }
    return false;
}

bool packed_descriptor_path(const struct packed_call *packed, int fd, char *path, size_t size)
{
    for (struct cursor in = packed->operands; in.left;) {
        bool is_wanted = (int)(varint_take(&in) - 1) == fd;
        struct cursor text = text_take(&in);
        if (is_wanted)
            return text.left && text.left < size && memcpy(path, text.at, text.left + 1);
    }
    return false;
}
