/* Numbers and structs. pointers.c follows pointers, and call.c walks a call's parameters. */
#include "decode/requests.h"
#include "decode/show.h"

#include <string.h>

uint64_t load_number(const void *bytes, size_t size)
{
    uint64_t number = 0;
    if (size == 8)
        memcpy(&number, bytes, 8);
    else if (size == 4)
        memcpy(&number, bytes, 4);
    else
        memcpy(&number, bytes, min_u64(size, 8));
    return number;
}

int64_t sign_extend(uint64_t number, size_t size)
{
    if (!size || size >= 8)
        return (int64_t)number;
    unsigned shift = 64 - 8 * (unsigned)size;
    return (int64_t)(number << shift) >> shift;
}

static uint64_t fit(const struct decoder *decoder, const struct type *type, uint64_t number)
{
    size_t size = type_size(type, decoder->abi);
    if (type->flags & TYPE_SIGNED)
        return (uint64_t)sign_extend(number, size);
    return size >= 8 ? number : number & ((UINT64_C(1) << 8 * size) - 1);
}

void note_short_read(const struct decoder *decoder, struct short_read read)
{
    if (!read.got || read.got >= read.wanted || !decoder->options->like_strace || !decoder->decoded)
        return;
    struct short_read **last = &decoder->decoded->short_reads;
    for (; *last; last = &(*last)->next)
        if ((*last)->address == read.address)
            return;
    *last = arena_copy(decoder->arena, &read, sizeof read);
}

bool fetch(const struct decoder *decoder, target_addr address, void *out, size_t size)
{
    return !decoder->options->terse && fetch_anyway(decoder, address, out, size);
}

bool fetch_number(const struct decoder *decoder, target_addr address, size_t size, uint64_t *out)
{
    *out = 0;
    return fetch(decoder, address, out, min_u64(size, sizeof *out));
}

bool fetch_record(struct decoder *decoder, const struct type *type, target_addr address,
                  struct record *record)
{
    type = resolve_type(decoder, type);
    size_t size = type_size(type, decoder->abi);
    uint8_t *bytes = arena_alloc(decoder->arena, size);
    *record = (struct record){type, bytes, size, address, decoder->record};
    if (type->flags & TYPE_ALWAYS_READ && decoder->options->like_strace)
        return fetch_anyway(decoder, address, bytes, size);
    return fetch(decoder, address, bytes, size);
}

bool fetch_zero_filled(struct decoder *decoder, const struct type *type, target_addr address,
                       uint64_t size, struct record *record)
{
    size_t whole = type_size(type, decoder->abi);
    uint8_t *bytes = memset(arena_alloc(decoder->arena, whole), 0, whole);
    *record = (struct record){type, bytes, min_u64(size, whole), address, decoder->record, true};
    return size && fetch(decoder, address, bytes, record->size);
}

static uint64_t pointed_number(const struct decoder *decoder, unsigned index)
{
    uint64_t number;
    if (!fetch_number(decoder, argument(decoder, index), sizeof(uint32_t), &number))
        return 0;
    const struct decode_progress *progress = decoder->decoded ? &decoder->decoded->progress : NULL;
    if (!progress || !(progress->saved_mask >> index & 1))
        return number;
    /* The kernel takes a length for an int, and refuses a negative one. */
    return (int)(number | progress->saved[index]) < 0 ? 0 : min_u64(number, progress->saved[index]);
}

static uint64_t stack_word(const struct decoder *decoder, uint32_t offset)
{
    uint64_t word = 0;
    target_addr address = decoder->words->stack_args + offset;
    return memory_read(decoder->memory, address, &word, decoder->abi->word_size) ? word : 0;
}

static uint64_t field_number(const struct decoder *decoder, const char *name)
{
    size_t offset;
    const struct record *record = decoder->record;
    while (record && record->outer && !type_field(record->type, name, decoder->abi, &offset))
        record = record->outer;
    return record ? record_number(decoder, record, name) : 0;
}

uint64_t source_number(const struct decoder *decoder, struct source source)
{
    switch (source.kind) {
    case SOURCE_NONE:
        return 0;
    case SOURCE_CONSTANT:
        return source.index;
    case SOURCE_ARG:
        return argument(decoder, source.index);
    case SOURCE_INT_ARG:
        return (uint32_t)argument(decoder, source.index);
    case SOURCE_RESULT:
        return succeeded(decoder) ? to_word(decoder, decoder->words->results[source.index]) : 0;
    case SOURCE_POINTED:
        return pointed_number(decoder, source.index);
    case SOURCE_FIELD:
        return field_number(decoder, source.field);
    case SOURCE_STACK:
        return stack_word(decoder, source.index);
    case SOURCE_FLOAT:
        return decoder->words->floats[source.index];
    case SOURCE_FLOAT_RESULT:
        return decoder->words->float_results[source.index];
    case SOURCE_VERBOSE:
        return decoder->options->unabbreviated;
    case SOURCE_LIKE_STRACE:
        return decoder->options->like_strace;
    case SOURCE_WORD_SIZE:
        return decoder->abi->word_size;
    case SOURCE_REQUEST:
        return native_request(decoder->abi, (uint32_t)argument(decoder, source.index));
    case SOURCE_REQUEST_SIZE:
        return request_size((uint32_t)argument(decoder, source.index));
    }
    return 0;
}

static uint64_t widen_float(uint64_t bits)
{
    float narrow;
    memcpy(&narrow, &bits, sizeof narrow);
    double wide = narrow;
    memcpy(&bits, &wide, sizeof bits);
    return bits;
}

static struct value *show_scalar(struct decoder *decoder, const struct type *type, uint64_t number)
{
    if (type->shown_as == VALUE_SYMBOL)
        return show_enum(decoder, type->constants, number);
    if (type->shown_as == VALUE_FLAGS)
        return show_flags(decoder, type->constants, number);
    if (type->shown_as == VALUE_FLOAT && type->width == sizeof(float))
        number = widen_float(number);
    return value_create(decoder->arena, type->shown_as, number);
}

/* What the call has not written yet, or failed to write, is not worth reading. */
static bool is_unwritten(const struct decoder *decoder, const struct type *type)
{
    if (type->kind != TYPE_POINTER || type->direction != DIRECTION_OUT || succeeded(decoder))
        return false;
    bool is_empty = type->shape == SHAPE_ARRAY && type->count.kind == SOURCE_ARG &&
                    !argument(decoder, type->count.index);
    return !is_empty && (type->shape != SHAPE_IOVEC || type->show);
}

struct value *show_as(struct decoder *decoder, const struct type *type, uint64_t number)
{
    type = resolve_type(decoder, type);
    if (type->kind == TYPE_VOID)
        return NULL;
    number = fit(decoder, type, number);
    if (is_unwritten(decoder, type))
        return marked(show_address(decoder, number), type->marks & MARK_AMENDS);
    if (type->show)
        return marked(type->show(decoder, type, number), type->marks);
    if (type->kind == TYPE_POINTER)
        return marked(show_pointer(decoder, type, number), type->marks);
    return marked(show_scalar(decoder, type, number), type->marks);
}

static struct value *show_inline_array(struct decoder *decoder, const struct type *type,
                                       const uint8_t *bytes, size_t size)
{
    struct value *array = show_empty(decoder, VALUE_ARRAY);
    size_t unit = type_size(type->target, decoder->abi);
    uint64_t count = min_u64(pointer_count(decoder, type), unit ? size / unit : 0);
    uint64_t limit = type->flags & TYPE_WHOLE ? count : item_limit(decoder);
    for (uint64_t i = 0; i < min_u64(count, limit); i++)
        value_add(array, NULL, show_copied(decoder, type->target, bytes + i * unit, unit));
    if (count > limit)
        value_add(array, NULL, show_empty(decoder, VALUE_MORE));
    return type->flags & TYPE_WHOLE ? array : limited(decoder, array);
}

static struct value *show_chars(struct decoder *decoder, const struct type *type,
                                const uint8_t *bytes, size_t size)
{
    size = min_u64(size, pointer_count(decoder, type));
    if (type->flags & TYPE_TERMINATED)
        return show_terminated(decoder, bytes, size);
    return show_string(decoder, bytes, size);
}

struct value *show_fetched(struct decoder *decoder, const struct record *record)
{
    const struct type *type = record->type;
    if (type->show_record)
        return type->show_record(decoder, record);
    switch (type->kind) {
    case TYPE_STRUCT:
        return show_members(decoder, record);
    case TYPE_ARRAY:
        return show_inline_array(decoder, type, record->bytes, record->size);
    case TYPE_CHARS:
        return marked(show_chars(decoder, type, record->bytes, record->size), type->marks);
    case TYPE_TRAILING:
        return show_as(decoder, type->target, record->address);
    default:
        return show_as(decoder, type, load_number(record->bytes, record->size));
    }
}

struct value *show_copied(struct decoder *decoder, const struct type *type, const void *bytes,
                          size_t size)
{
    struct record record = {resolve_type(decoder, type), bytes, size, 0, decoder->record};
    return show_fetched(decoder, &record);
}

static bool is_zero(const uint8_t *bytes, size_t size)
{
    return !size || (!bytes[0] && !memcmp(bytes, bytes + 1, size - 1));
}

static struct value *show_member(struct decoder *decoder, const struct record *record,
                                 const struct field *field, size_t offset, size_t size)
{
    const struct type *type = field->type;
    bool is_divisible =
        record->is_zero_filled || (type->kind != TYPE_SCALAR && type->kind != TYPE_POINTER);
    if (offset + (is_divisible ? size != 0 : size) > record->size)
        return NULL;
    if (!record->is_zero_filled || type->kind == TYPE_STRUCT || type->kind == TYPE_CHOICE)
        size = min_u64(size, record->size - offset);
    if (field->flags & FIELD_IF_NONZERO && is_zero(record->bytes + offset, size))
        return NULL;
    const struct record *outer = decoder->record;
    decoder->record = record;
    struct record member = {resolve_type(decoder, type),
                            record->bytes + offset,
                            size,
                            record->address ? record->address + offset : 0,
                            record,
                            record->is_zero_filled};
    struct value *value = show_fetched(decoder, &member);
    decoder->record = outer;
    if (field->flags & FIELD_CHANGES && decoder->exiting)
        marked(value, MARK_AMENDS);
    else if (field->flags & FIELD_CHANGES && decoder->options->like_strace)
        marked(value, field->flags & FIELD_REPLACED ? MARK_MAY_GO : MARK_MAY_GROW);
    return marked(value, field->flags & FIELD_UNLABELLED ? MARK_UNLABELLED : 0);
}

static void add_or_merge(struct value *parent, const char *name, struct value *member)
{
    if (member && !name && member->kind == VALUE_STRUCT)
        add_members(parent, member);
    else
        value_add(parent, name, member);
}

/* Whether a member belongs to this half of the call. */
static bool is_due(const struct decoder *decoder, const struct field *field)
{
    if (field->flags & FIELD_ON_SUCCESS)
        return succeeded(decoder);
    if (field->flags & (FIELD_AT_ENTRY | FIELD_AT_EXIT))
        return decoder->exiting == !(field->flags & FIELD_AT_ENTRY);
    if (decoder->completes && !decoder->record)
        return field->flags & FIELD_CHANGES && succeeded(decoder);
    return true;
}

/* The same record, long enough for the members that come with its last. */
static struct record with_joined_members(const struct decoder *decoder, const struct record *record)
{
    struct record longer = *record;
    size_t end = 0;
    field_for_each (field, record->type) {
        size_t offset = field_offset(record->type, field, end, decoder->abi);
        if (offset >= longer.size && !(field->flags & FIELD_JOINED))
            break;
        end = offset + type_size(field->type, decoder->abi);
        if (field->flags & FIELD_JOINED)
            longer.size = max_u64(longer.size, end);
    }
    return longer;
}

struct value *show_members(struct decoder *decoder, const struct record *record)
{
    struct record longer;
    if (record->is_zero_filled) {
        longer = with_joined_members(decoder, record);
        record = &longer;
    }
    struct value *members = show_empty(decoder, VALUE_STRUCT);
    bool is_abbreviated = false;
    size_t end = 0;
    field_for_each (field, record->type) {
        size_t offset = field_offset(record->type, field, end, decoder->abi);
        size_t size = type_size(field->type, decoder->abi);
        end = offset + size;
        if (!is_due(decoder, field))
            continue;
        if (field->flags & FIELD_VERBOSE && !decoder->options->unabbreviated)
            is_abbreviated = true;
        else if (!(field->flags & FIELD_HIDDEN))
            add_or_merge(members, field->name, show_member(decoder, record, field, offset, size));
    }
    if (is_abbreviated)
        value_add(members, NULL, show_empty(decoder, VALUE_MORE));
    return members;
}

uint64_t record_number(const struct decoder *decoder, const struct record *record, const char *name)
{
    size_t offset;
    const struct field *field = type_field(record->type, name, decoder->abi, &offset);
    size_t size = field ? type_size(field->type, decoder->abi) : 0;
    if (!field || (offset + size > record->size && !record->is_zero_filled))
        return 0;
    return fit(decoder, field->type, load_number(record->bytes + offset, size));
}

static struct value *record_value(struct decoder *decoder, const struct record *record,
                                  const char *name)
{
    size_t offset;
    const struct field *field = type_field(record->type, name, decoder->abi, &offset);
    if (!field || !is_due(decoder, field))
        return NULL;
    return show_member(decoder, record, field, offset, type_size(field->type, decoder->abi));
}

struct value *add_member(struct decoder *decoder, struct value *parent, const struct record *record,
                         const char *name)
{
    return value_add(parent, name, record_value(decoder, record, name));
}

void add_unknown_tail(struct decoder *decoder, struct value *parent, target_addr address,
                      size_t known, uint64_t size)
{
    uint8_t bytes[SIZED_STRUCT_LIMIT];
    size = min_u64(size, sizeof bytes);
    if (size <= known)
        return;
    size_t length = size - known;
    if (!fetch(decoder, address + known, bytes, length)) {
        value_add(parent, NULL, show_text(decoder, "???"));
        return;
    }
    if (is_zero(bytes, length))
        return;
    size_t shown = min_u64(length, decoder->options->string_limit);
    struct value *tail = marked(show_string(decoder, bytes, shown),
                                MARK_HEX_BYTES | (shown < length ? MARK_TRUNCATED : 0));
    const char *range =
        arena_printf(decoder->arena, "/* bytes %zu..%zu */", known, (size_t)size - 1);
    value_add(parent, "unknown_bytes",
              marked(show_joined(decoder, show_text(decoder, range), " ", tail), MARK_UNLABELLED));
}
