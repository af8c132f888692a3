#include "sources/recording/unpacker.h"

#include "base/intern.h"
#include "base/utf8.h"

enum {
    /* How much larger than its bytes what is read from a block may be. */
    GROWTH_LIMIT = 16,
    SPARE_ROOM = 1 << 20,
};

void unpacker_deinit(struct unpacker *unpacker)
{
    vec_deinit(&unpacker->strings);
    vec_deinit(&unpacker->objects);
    arena_deinit(&unpacker->for_block);
    arena_deinit(&unpacker->for_record);
    map_deinit(&unpacker->callees);
    map_deinit(&unpacker->locations);
    map_deinit_and_free(&unpacker->devices);
    map_deinit_and_free(&unpacker->sources);
}

void unpacker_begin_block(struct unpacker *unpacker, struct cursor block)
{
    unpacker->block = block;
    unpacker->failed = false;
    unpacker->strings.count = unpacker->objects.count = 0;
    arena_reset(&unpacker->for_block);
    unpacker->arena = &unpacker->for_record;
    unpacker->room_for_block = GROWTH_LIMIT * block.left + SPARE_ROOM;
}

static void *give_up(struct unpacker *unpacker)
{
    unpacker->failed = true;
    return NULL;
}

static struct block_string *string_at(struct unpacker *unpacker, uint64_t number)
{
    if (number > unpacker->strings.count)
        return give_up(unpacker);
    return number ? &unpacker->strings.items[number - 1] : NULL;
}

struct block_string *unpacker_take_record(struct unpacker *unpacker, uint64_t number,
                                          struct cursor *body)
{
    struct cursor *in = &unpacker->block;
    *body = number == DEFINES_STRING ? text_take(in) : cursor_take(in, varint_take(in));
    if (in->failed)
        return give_up(unpacker);
    if (number == DEFINES_STRING)
        vec_push(&unpacker->strings, (struct block_string){(const char *)body->at});
    else if (number == DEFINES_OBJECT)
        vec_push(&unpacker->objects, (struct block_object){*body});
    if (number <= DEFINES_OBJECT)
        return NULL;
    arena_reset(&unpacker->for_record);
    unpacker->room_for_record = GROWTH_LIMIT * body->left + SPARE_ROOM;
    return string_at(unpacker, number - 1);
}

/* Zeroed. */
static void *make_room(struct unpacker *unpacker, size_t size)
{
    size_t *room = unpacker->arena == &unpacker->for_block ? &unpacker->room_for_block
                                                           : &unpacker->room_for_record;
    if (size > *room)
        return give_up(unpacker);
    *room -= size;
    return memset(arena_alloc(unpacker->arena, size), 0, size);
}

const char *printable_name(const char *name)
{
    AUTO_FREE char *text = xstrdup(name);
    make_printable(text);
    return intern(text);
}

static const char *name_for(struct block_string *string, unsigned flags)
{
    if (!string)
        return flags & NEVER_ABSENT ? intern("") : NULL;
    if (!string->interned)
        string->interned = intern(string->text);
    if (flags & OWN_WORDS && !string->printable)
        string->printable = printable_name(string->text);
    return flags & OWN_WORDS ? string->printable : string->interned;
}

static const struct stored_word *find_word(const struct stored_word *words,
                                           const struct block_string *name)
{
    for (; name && words->name; words++)
        if (*words->name == *name->text && strcmp(words->name, name->text) == 0)
            return words;
    return NULL;
}

static const struct abi *find_abi(const struct unpacker *unpacker, const struct block_string *name)
{
    for (size_t i = 1; name && i < ABI_MAX; i++)
        if (unpacker->abis[i] && strcmp(unpacker->abis[i]->name, name->text) == 0)
            return unpacker->abis[i];
    return unpacker->abis[0];
}

static void store_number(char *at, size_t size, uint64_t number)
{
    if (size == sizeof number)
        memcpy(at, &number, sizeof number);
    else
        memcpy(at, &number, size);
}

static void store_pointer(char *at, const void *pointer)
{
    memcpy(at, &pointer, sizeof pointer);
}

static void fill_from_number(struct unpacker *unpacker, const struct stored_field *field, char *at,
                             uint64_t number)
{
    const struct stored_word *word;
    switch (field->kind) {
    case STORED_ENUM:
        word = find_word(field->words, string_at(unpacker, number));
        store_number(at, field->size, (word ? word : field->words)->value);
        break;
    case STORED_NAME:
        store_pointer(at, name_for(string_at(unpacker, number), field->flags));
        break;
    case STORED_ABI:
        store_pointer(at, find_abi(unpacker, string_at(unpacker, number)));
        break;
    case STORED_SHARED:
        store_pointer(at, unpacker_shared(unpacker, number, field->type));
        break;
    case STORED_THREAD:
        store_pointer(at, unpacker->thread_at ? unpacker->thread_at(unpacker, number - 1) : NULL);
        break;
    default:
        store_number(at, field->size,
                     field->kind == STORED_SIGNED ? unfold_sign(number)
                     : field->kind == STORED_BOOL ? number != 0
                                                  : number);
    }
}

/* One field of a body. `bytes` is set if its wire is WIRE_SIZED, and `number` if not. */
struct wire_field {
    struct block_string *name;
    enum wire wire;
    uint64_t number;
    struct cursor bytes;
};

static inline bool take_field(struct unpacker *unpacker, struct cursor *in, struct wire_field *next)
{
    if (!in->left || unpacker->failed)
        return false;
    uint64_t key = varint_take(in);
    next->name = string_at(unpacker, key >> WIRE_BITS);
    next->wire = key & ((1 << WIRE_BITS) - 1);
    next->number = varint_take(in);
    next->bytes = next->wire == WIRE_SIZED ? cursor_take(in, next->number) : (struct cursor){0};
    unpacker->failed |= in->failed;
    return !unpacker->failed;
}

static void fill_field(struct unpacker *unpacker, const struct stored_field *field, char *object,
                       const struct wire_field *from);

static void fill_list(struct unpacker *unpacker, const struct stored_field *field, char *object,
                      struct cursor in)
{
    struct wire_field next;
    size_t count = 0, size = field->item->size;
    for (struct cursor ahead = in; take_field(unpacker, &ahead, &next);)
        count++;
    char *items = make_room(unpacker, count * size);
    for (size_t i = 0; items && take_field(unpacker, &in, &next); i++)
        fill_field(unpacker, field->item, items + i * size, &next);
    store_pointer(object + field->offset, items);
    store_number(object + field->count_at, sizeof count, count);
}

static void fill_table(struct unpacker *unpacker, const struct stored_field *field, char *at,
                       struct cursor in)
{
    for (struct wire_field next; take_field(unpacker, &in, &next);) {
        const struct stored_word *word = find_word(field->words, next.name);
        if (word)
            fill_field(unpacker, field->item, at + word->value * field->item->size, &next);
    }
}

static uint64_t read_bits(struct unpacker *unpacker, const struct stored_word *words,
                          struct cursor in)
{
    uint64_t bits = 0;
    while (in.left) {
        const struct stored_word *word = find_word(words, string_at(unpacker, varint_take(&in)));
        bits |= word ? word->value : 0;
    }
    return bits;
}

static void fill_bytes(struct unpacker *unpacker, const struct stored_field *field, char *object,
                       struct cursor in)
{
    if (!in.left || in.at[--in.left]) {
        give_up(unpacker);
        return;
    }
    char *copy = NULL;
    if (field->kind == STORED_BLOB && (copy = make_room(unpacker, field->blob_size)))
        memcpy(copy, in.at, min_u64(in.left, field->blob_size));
    if (field->flags & OWN_WORDS && (copy = make_room(unpacker, in.left + 1)))
        make_printable(memcpy(copy, in.at, in.left));
    if (field->kind == STORED_BYTES)
        store_number(object + field->count_at, sizeof in.left, in.left);
    store_pointer(object + field->offset, copy ? copy : (const char *)in.at);
}

static void fill_field(struct unpacker *unpacker, const struct stored_field *field, char *object,
                       const struct wire_field *from)
{
    char *at = object + field->offset;
    if (from->wire != wire_of(field->kind))
        give_up(unpacker);
    else if (from->wire != WIRE_SIZED)
        fill_from_number(unpacker, field, at, from->number);
    else if (field->kind == STORED_BITS)
        store_number(at, field->size, read_bits(unpacker, field->words, from->bytes));
    else if (field->kind == STORED_STRUCT)
        unpacker_fill(unpacker, from->bytes, field->type->fields, at);
    else if (field->kind == STORED_POINTER)
        store_pointer(at, unpacker_read(unpacker, from->bytes, field->type));
    else if (field->kind == STORED_LIST)
        fill_list(unpacker, field, object, from->bytes);
    else if (field->kind == STORED_TABLE)
        fill_table(unpacker, field, at, from->bytes);
    else
        fill_bytes(unpacker, field, object, from->bytes);
}

/* Fields come in the order of the list, as a rule, so the search begins after the latest. */
static const struct stored_field *find_field(const struct stored_field *fields,
                                             const struct stored_field *next, const char *name)
{
    for (const struct stored_field *field = next; field->name; field++)
        if (*field->name == *name && strcmp(field->name, name) == 0)
            return field;
    return next == fields ? NULL : find_field(fields, fields, name);
}

static void fill_absent(struct unpacker *unpacker, const struct stored_field *field, char *object)
{
    char *at = object + field->offset;
    const void *pointer = NULL;
    if (field->kind == STORED_STRUCT)
        unpacker_fill(unpacker, (struct cursor){0}, field->type->fields, at);
    if (field->kind == STORED_ENUM)
        fill_from_number(unpacker, field, at, 0);
    if (!(field->flags & NEVER_ABSENT))
        return;
    if (field->kind == STORED_ABI)
        pointer = unpacker->abis[0];
    else if (field->kind == STORED_NAME || field->kind == STORED_STRING)
        pointer = intern("");
    store_pointer(at, pointer ? pointer : give_up(unpacker));
}

bool unpacker_fill(struct unpacker *unpacker, struct cursor body, const struct stored_field *fields,
                   void *object)
{
    if (!fields)
        return true;
    unpacker->failed |= ++unpacker->depth > STORED_NESTING_LIMIT;
    uint64_t seen = 0; /* no type has more than 64 fields */
    const struct stored_field *expected = fields;
    for (struct wire_field next; take_field(unpacker, &body, &next);) {
        const struct stored_field *field =
            next.name ? find_field(fields, expected, next.name->text) : NULL;
        if (!field)
            continue;
        fill_field(unpacker, field, object, &next);
        seen |= UINT64_C(1) << (field - fields);
        expected = field + 1;
    }
    for (const struct stored_field *field = fields; field->name; field++, seen >>= 1)
        if (!(seen & 1))
            fill_absent(unpacker, field, object);
    unpacker->depth--;
    return !unpacker->failed;
}

const void *unpacker_read(struct unpacker *unpacker, struct cursor body,
                          const struct stored_type *type)
{
    void *stored = make_room(unpacker, type->size);
    if (!stored || !unpacker_fill(unpacker, body, type->fields, stored))
        return NULL;
    const void *object = type->restore ? type->restore(unpacker, stored) : stored;
    return object ? object : give_up(unpacker);
}

const void *unpacker_read_shared(struct unpacker *unpacker, uint64_t number,
                                 const struct stored_type *type)
{
    if (number - 1 >= unpacker->objects.count || unpacker->objects.items[number - 1].type)
        return give_up(unpacker);
    struct block_object *shared = &unpacker->objects.items[number - 1];
    struct arena *outer = unpacker->arena;
    unpacker->arena = &unpacker->for_block;
    shared->object = unpacker_read(unpacker, shared->bytes, type);
    shared->type = shared->object ? type : NULL;
    unpacker->arena = outer;
    return shared->object;
}
