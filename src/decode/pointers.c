/* Following pointers into the target, whose lengths and contents are not to be trusted. */
#include "decode/contexts.h"
#include "decode/show.h"

#include <inttypes.h>
#include <string.h>

enum {
    FIRST_STRING_READ = 256,
    ARRAY_READ_SIZE = 4096
};

uint64_t pointer_count(const struct decoder *decoder, const struct type *pointer)
{
    uint64_t count = source_number(decoder, pointer->count);
    if (pointer->scale.kind != SOURCE_NONE &&
        __builtin_mul_overflow(count, source_number(decoder, pointer->scale), &count))
        count = UINT64_MAX;
    if (pointer->bound.kind == SOURCE_NONE)
        return count;
    return min_u64(count, source_number(decoder, pointer->bound));
}

static struct value *string_value(struct decoder *decoder, const char *bytes, size_t size,
                                  bool is_truncated)
{
    struct value *string = value_create(decoder->arena, VALUE_STRING, size);
    string->text = bytes;
    return marked(string, is_truncated ? MARK_TRUNCATED : 0);
}

/* Like strace, this reads one byte past the limit, and fails if that byte cannot be read. */
static struct value *show_limited_bytes(struct decoder *decoder, target_addr address, uint64_t size,
                                        uint64_t limit, unsigned flags)
{
    size_t wanted = min_u64(size, limit + 1);
    char *bytes = arena_alloc(decoder->arena, wanted);
    if (!address || (wanted && !fetch_anyway(decoder, address, bytes, wanted)))
        return show_address(decoder, address);
    if (flags & TYPE_TERMINATED && memchr(bytes, 0, wanted))
        size = strlen(bytes);
    size_t shown = min_u64(size, limit);
    bool ends_in_nul = flags & TYPE_TRIMMED && shown && !bytes[shown - 1];
    return marked(string_value(decoder, bytes, shown - ends_in_nul, size > limit),
                  ends_in_nul ? MARK_TRIMMED : 0);
}

struct value *show_bytes_at(struct decoder *decoder, target_addr address, uint64_t size)
{
    return marked(show_limited_bytes(decoder, address, size, decoder->options->string_limit, 0),
                  MARK_LIMITED);
}

/* Most strings are short, so it reads a little and then more, up to `size` bytes in all. */
static struct value *show_bounded_string(struct decoder *decoder, target_addr address,
                                         uint64_t size, uint64_t limit)
{
    size = min_u64(size, limit + 1);
    for (size_t wanted = FIRST_STRING_READ; address; wanted *= 16) {
        wanted = min_u64(wanted, size);
        char *bytes = arena_alloc(decoder->arena, wanted);
        size_t got = wanted ? decoder->memory->read(decoder->memory, address, bytes, wanted) : 0;
        size_t length = strnlen(bytes, got);
        if (length < got || got == size)
            return string_value(decoder, bytes, min_u64(length, limit), length > limit);
        if (got < wanted) {
            note_short_read(decoder, (struct short_read){NULL, address, got, size, true});
            break;
        }
    }
    return show_address(decoder, address);
}

struct value *show_string_at(struct decoder *decoder, target_addr address, uint64_t limit)
{
    return show_bounded_string(decoder, address, UINT64_MAX, limit);
}

struct value *show_at(struct decoder *decoder, const struct type *type, target_addr address)
{
    struct record record;
    if (!fetch_record(decoder, type, address, &record))
        return show_address(decoder, address);
    struct value *value = show_fetched(decoder, &record);
    bool is_number = record.type->kind == TYPE_SCALAR || record.type->kind == TYPE_POINTER;
    return is_number ? marked(show_boxed(decoder, value), MARK_BOXED) : value;
}

void add_fault(struct decoder *decoder, struct value *array, target_addr address)
{
    value_add(array, NULL,
              commented(show_empty(decoder, VALUE_MORE),
                        arena_printf(decoder->arena, "%#" PRIx64, address)));
}

struct array_walk {
    target_addr address;
    uint64_t count, limit;
    size_t unit;
    struct value *(*show_item)(struct decoder *decoder, struct array_walk *walk,
                               const uint8_t *bytes);
    const struct type *item;
    uint64_t data_left;
    data_shower *show_data;
};

static struct value *walk_array(struct decoder *decoder, struct array_walk *walk)
{
    uint64_t size;
    if (walk->address && !walk->count)
        return show_empty(decoder, VALUE_ARRAY);
    if (!walk->address || !walk->unit || decoder->options->terse ||
        __builtin_mul_overflow(walk->count, walk->unit, &size) ||
        walk->address + size <= walk->address)
        return show_address(decoder, walk->address);

    /* The first item past the limit is read too, as strace reads it. */
    uint64_t wanted = walk->count > walk->limit ? walk->limit + 1 : walk->count;
    size_t batch = min_u64(wanted, max_u64(ARRAY_READ_SIZE / walk->unit, 1));
    uint8_t *bytes = arena_alloc(decoder->arena, batch * walk->unit);
    struct value *array = show_empty(decoder, VALUE_ARRAY);
    if (walk->limit == item_limit(decoder))
        limited(decoder, array);
    for (uint64_t done = 0; done < wanted;) {
        target_addr next = walk->address + done * walk->unit;
        size = min_u64(batch, wanted - done) * walk->unit;
        size = decoder->memory->read(decoder->memory, next, bytes, size);
        size_t got = size / walk->unit;
        if (!got)
            note_short_read(decoder, (struct short_read){NULL, next, size, walk->unit});
        if (!got && !done)
            return show_address(decoder, next);
        if (!got) {
            add_fault(decoder, array, next);
            break;
        }
        for (size_t i = 0; i < got; i++, done++)
            value_add(array, NULL,
                      done < walk->limit ? walk->show_item(decoder, walk, bytes + i * walk->unit)
                                         : show_empty(decoder, VALUE_MORE));
    }
    return array;
}

static struct value *show_typed_item(struct decoder *decoder, struct array_walk *walk,
                                     const uint8_t *bytes)
{
    return show_copied(decoder, walk->item, bytes, walk->unit);
}

static struct value *show_limited_array(struct decoder *decoder, const struct type *item,
                                        target_addr address, uint64_t count, uint64_t limit)
{
    item = resolve_type(decoder, item);
    struct array_walk walk = {address,         count, limit, type_size(item, decoder->abi),
                              show_typed_item, item};
    return walk_array(decoder, &walk);
}

struct value *show_array_at(struct decoder *decoder, const struct type *item, target_addr address,
                            uint64_t count)
{
    return show_limited_array(decoder, item, address, count, item_limit(decoder));
}

static struct value *show_iovec(struct decoder *decoder, struct array_walk *walk,
                                const uint8_t *bytes)
{
    size_t word = decoder->abi->word_size;
    uint64_t length = load_number(bytes + word, word);
    uint64_t shown = min_u64(length, walk->data_left);
    if (walk->data_left != UINT64_MAX)
        walk->data_left -= shown;
    struct value *iovec = show_empty(decoder, VALUE_STRUCT);
    value_add(iovec, "iov_base", walk->show_data(decoder, load_number(bytes, word), shown));
    value_add(iovec, "iov_len", show_unsigned(decoder, length));
    return iovec;
}

struct value *show_iovecs_at(struct decoder *decoder, target_addr address, uint64_t count,
                             uint64_t total, data_shower *show_data)
{
    struct array_walk walk = {address,
                              count,
                              item_limit(decoder),
                              2 * (size_t)decoder->abi->word_size,
                              show_iovec,
                              NULL,
                              total,
                              show_data};
    return walk_array(decoder, &walk);
}

static struct value *show_sized(struct decoder *decoder, const struct type *pointer,
                                target_addr address)
{
    const struct type *type = resolve_type(decoder, pointer->target);
    uint64_t size = pointer_count(decoder, pointer);
    struct record record;
    if (size < pointer->least || !fetch_zero_filled(decoder, type, address, size, &record))
        return show_address(decoder, address);
    record.is_zero_filled = pointer->flags & TYPE_ZERO_FILLED;
    struct value *value = show_fetched(decoder, &record);
    if (value && value->kind == VALUE_STRUCT && !(pointer->flags & TYPE_TRIMMED))
        add_unknown_tail(decoder, value, address, record.size, size);
    return value;
}

static struct value *show_unread(struct decoder *decoder, target_addr address, UNUSED uint64_t size)
{
    return show_address(decoder, address);
}

static struct value *show_target(struct decoder *decoder, const struct type *pointer,
                                 target_addr address)
{
    if (pointer->most && pointer_count(decoder, pointer) > pointer->most)
        return show_address(decoder, address);
    bool is_whole = pointer->flags & TYPE_WHOLE;
    uint64_t limit = is_whole ? PATH_LIMIT - 1 : decoder->options->string_limit;
    switch (pointer->shape) {
    case SHAPE_ONE:
        return pointer->target ? show_at(decoder, pointer->target, address)
                               : show_address(decoder, address);
    case SHAPE_ARRAY:
        return show_limited_array(decoder, pointer->target, address,
                                  pointer_count(decoder, pointer),
                                  is_whole ? ITEM_LIMIT : item_limit(decoder));
    case SHAPE_SIZED:
        return show_sized(decoder, pointer, address);
    case SHAPE_BYTES:
        return show_limited_bytes(decoder, address, pointer_count(decoder, pointer), limit,
                                  pointer->flags);
    case SHAPE_STRING:
        return show_bounded_string(
            decoder, address, pointer->count.kind ? pointer_count(decoder, pointer) : UINT64_MAX,
            limit);
    case SHAPE_BITS:
        return show_address(decoder, address);
    case SHAPE_IOVEC:
        if (pointer->direction == DIRECTION_OUT && !succeeded(decoder))
            return show_iovecs_at(decoder, address, source_number(decoder, pointer->count), 0,
                                  show_unread);
        return show_iovecs_at(decoder, address, source_number(decoder, pointer->count),
                              pointer->bound.kind ? source_number(decoder, pointer->bound)
                                                  : UINT64_MAX,
                              show_bytes_at);
    }
    return NULL;
}

struct value *show_pointer(struct decoder *decoder, const struct type *pointer, target_addr address)
{
    if (decoder->depth >= POINTER_DEPTH_LIMIT)
        return show_address(decoder, address);
    decoder->depth++;
    struct value *value = show_target(decoder, pointer, address);
    decoder->depth--;
    if (decoder->options->contexts && pointer->flags & TYPE_PATH)
        value = with_context_of_path(decoder, value);
    bool is_text = pointer->shape == SHAPE_BYTES || pointer->shape == SHAPE_STRING;
    return marked(value,
                  MARK_POINTER | (is_text && !(pointer->flags & TYPE_WHOLE) ? MARK_LIMITED : 0));
}
