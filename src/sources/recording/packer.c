#include "sources/recording/packer.h"

#include "model/event.h"

/* A map holds pointers, and these are numbers from 1. */
static void put_number(struct map *map, uint64_t key, uint64_t number)
{
    map_put(map, key, (void *)(uintptr_t)number); /* NOLINT(performance-no-int-to-ptr) */
}

void packer_next_block(struct packer *packer)
{
    map_deinit(&packer->string_numbers);
    map_deinit(&packer->object_numbers);
    packer->block.length = packer->string_offsets.count = packer->object_count = 0;
    packer->block_count++;
}

void packer_deinit(struct packer *packer)
{
    packer_next_block(packer);
    buffer_deinit(&packer->block);
    vec_deinit(&packer->string_offsets);
    for (size_t i = 0; i < COUNT_OF(packer->bodies); i++)
        buffer_deinit(&packer->bodies[i]);
}

static void add_sized_head(struct packer *packer, uint64_t number)
{
    varint_add(&packer->block, number << RECORD_FORM_BITS | RECORD_SIZED);
}

/* It is found by its address, and compared in case that has been used again. */
static uint64_t string_number(struct packer *packer, const char *text)
{
    if (!text)
        return 0;
    uint64_t number = (uintptr_t)map_get(&packer->string_numbers, (uintptr_t)text);
    if (number && strcmp(packer->block.data + packer->string_offsets.items[number - 1], text) == 0)
        return number;
    size_t size = strlen(text);
    add_sized_head(packer, DEFINES_STRING);
    text_add(&packer->block, text, size);
    vec_push(&packer->string_offsets, packer->block.length - size - 1);
    put_number(&packer->string_numbers, (uintptr_t)text, packer->string_offsets.count);
    return packer->string_offsets.count;
}

struct buffer *packer_begin_record(struct packer *packer)
{
    struct buffer *body = &packer->bodies[packer->depth++];
    body->length = 0;
    return body;
}

static void end_record(struct packer *packer, uint64_t number)
{
    const struct buffer *body = &packer->bodies[--packer->depth];
    add_sized_head(packer, number);
    varint_add(&packer->block, body->length);
    buffer_add_bytes(&packer->block, body->data, body->length);
}

void packer_end_record(struct packer *packer, const char *name)
{
    end_record(packer, string_number(packer, name) + 1);
}

static void add_object(struct packer *packer, const struct stored_type *type, const void *object)
{
    _Alignas(max_align_t) char stored[STORED_SIZE_LIMIT];
    if (type->store)
        type->store(object, stored);
    packer_add_fields(packer, type->fields, type->store ? stored : object);
}

void packer_add_record(struct packer *packer, const char *name, const struct stored_type *type,
                       const void *object)
{
    packer_begin_record(packer);
    add_object(packer, type, object);
    packer_end_record(packer, name);
}

uint64_t packer_define(struct packer *packer, const struct stored_type *type, const void *object)
{
    packer_begin_record(packer);
    add_object(packer, type, object);
    end_record(packer, DEFINES_OBJECT);
    if (packer->defined)
        packer->defined(packer, type, object);
    return ++packer->object_count;
}

static uint64_t object_number(struct packer *packer, const struct stored_type *type,
                              const void *object)
{
    if (!object)
        return 0;
    uint64_t key = type->identity(object) * UINT64_C(0x9e3779b97f4a7c15) + (uintptr_t)type;
    uint64_t number = (uintptr_t)map_get(&packer->object_numbers, key);
    if (!number)
        put_number(&packer->object_numbers, key, number = packer_define(packer, type, object));
    return number;
}

static uint64_t load(const char *at, size_t size)
{
    uint64_t number = 0;
    if (size == sizeof number)
        memcpy(&number, at, sizeof number);
    else if (size == sizeof(uint32_t))
        memcpy(&number, at, sizeof(uint32_t));
    else
        memcpy(&number, at, size);
    return number;
}

static const void *load_pointer(const char *at)
{
    const void *pointer;
    memcpy(&pointer, at, sizeof pointer);
    return pointer;
}

static const char *word_for(const struct stored_word *words, uint64_t value)
{
    while (words->name && words->value != value)
        words++;
    return words->name;
}

/* For a field whose wire is not WIRE_SIZED. */
static uint64_t number_for(struct packer *packer, const struct stored_field *field, const char *at)
{
    uint64_t number = load(at, field->size), sign = UINT64_C(1) << (8 * field->size - 1);
    const void *pointer = field->size == sizeof pointer ? load_pointer(at) : NULL;
    const struct thread *thread = pointer;
    const struct abi *abi = pointer;
    switch (field->kind) {
    case STORED_SIGNED:
        return fold_sign((number ^ sign) - sign);
    case STORED_ENUM:
        return string_number(packer, word_for(field->words, number));
    case STORED_NAME:
        return string_number(packer, pointer);
    case STORED_ABI:
        return string_number(packer, abi ? abi->name : NULL);
    case STORED_SHARED:
        return object_number(packer, field->type, pointer);
    case STORED_THREAD:
        return thread && packer->knows_thread(packer, thread) ? (uint64_t)thread->index + 1 : 0;
    default:
        return number;
    }
}

static void add_field(struct packer *packer, const char *name, const struct stored_field *field,
                      const char *object);

static void add_contents(struct packer *packer, struct buffer *out,
                         const struct stored_field *field, const char *object)
{
    const char *at = object + field->offset;
    const char *pointer = field->size == sizeof pointer ? load_pointer(at) : NULL;
    const struct stored_word *word = field->words;
    switch (field->kind) {
    case STORED_BITS:
        for (; word->name; word++)
            if (load(at, field->size) & word->value)
                varint_add(out, string_number(packer, word->name));
        break;
    case STORED_STRUCT:
        packer_add_fields(packer, field->type->fields, at);
        break;
    case STORED_POINTER:
        add_object(packer, field->type, pointer);
        break;
    case STORED_LIST:
        for (size_t i = 0, count = load(object + field->count_at, sizeof count); i < count; i++)
            add_field(packer, NULL, field->item, pointer + i * field->item->size);
        break;
    case STORED_TABLE:
        for (; word->name; word++)
            add_field(packer, word->name, field->item, at + word->value * field->item->size);
        break;
    default:
        buffer_add_bytes(out, pointer,
                         field->kind == STORED_STRING ? (pointer ? strlen(pointer) : 0)
                         : field->kind == STORED_BYTES
                             ? load(object + field->count_at, sizeof(size_t))
                             : field->blob_size);
        buffer_add_char(out, '\0');
    }
}

/* The byte before `start` was kept for the size of what follows it. */
static void put_size_before(struct buffer *out, size_t start)
{
    char prefix[VARINT_SIZE_LIMIT];
    size_t size = out->length - start, extra = (size_t)(varint_put(prefix, size) - prefix) - 1;
    if (extra) {
        buffer_room(out, extra);
        memmove(out->data + start + extra, out->data + start, size);
        out->length += extra;
    }
    memcpy(out->data + start - 1, prefix, extra + 1);
}

static bool holds_nothing(const struct stored_field *field, const char *object)
{
    if (field->kind == STORED_LIST || field->kind == STORED_BYTES)
        return !load(object + field->count_at, sizeof(size_t));
    return field->kind != STORED_STRUCT && field->kind != STORED_TABLE &&
           field->kind != STORED_ENUM && !load(object + field->offset, field->size);
}

/* An item of a list has no name, and is never left out. */
static void add_field(struct packer *packer, const char *name, const struct stored_field *field,
                      const char *object)
{
    if (name && holds_nothing(field, object))
        return;
    struct buffer *out = &packer->bodies[packer->depth - 1];
    enum wire wire = wire_of(field->kind);
    size_t key_at = out->length;
    varint_add(out, string_number(packer, name) << WIRE_BITS | wire);
    if (wire != WIRE_SIZED) {
        varint_add(out, number_for(packer, field, object + field->offset));
        return;
    }
    buffer_add_char(out, '\0');
    size_t start = out->length;
    add_contents(packer, out, field, object);
    if (name && field->kind == STORED_STRUCT && out->length == start)
        out->length = key_at;
    else
        put_size_before(out, start);
}

void packer_add_fields(struct packer *packer, const struct stored_field *fields, const void *object)
{
    for (; fields && fields->name; fields++)
        add_field(packer, fields->name, fields, object);
}
