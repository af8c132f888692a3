#include "sources/recording/plain_calls.h"

#include "base/intern.h"
#include "base/map.h"
#include "base/varint.h"
#include "decode/decoder.h"

enum {
    WORD_SIZE = sizeof(uint64_t),
    PLAIN_PARAMETER_LIMIT = 6, /* every port has this many argument registers */
    LONGEST_PLAIN_STRING = PATH_LIMIT,
};

static const enum value_kind integer_kinds[] = {
    [PLAIN_SIGNED] = VALUE_SIGNED, [PLAIN_UNSIGNED] = VALUE_UNSIGNED, [PLAIN_HEX] = VALUE_HEX,
    [PLAIN_OCTAL] = VALUE_OCTAL,   [PLAIN_ADDRESS] = VALUE_ADDRESS,   [PLAIN_CHAR] = VALUE_CHAR,
};

static const struct {
    enum plain_trait trait;
    enum type_flags flag;
} flags_of_traits[] = {{PLAIN_HAS_SIGN, TYPE_SIGNED},
                       {PLAIN_WHOLE, TYPE_WHOLE},
                       {PLAIN_TERMINATED, TYPE_TERMINATED},
                       {PLAIN_TRIMMED, TYPE_TRIMMED}};

static bool is_integer(enum plain_form form)
{
    return form >= PLAIN_SIGNED && form <= PLAIN_CHAR;
}

static bool has_piece(const struct plain_value *value)
{
    return value->form >= PLAIN_STRING && !(value->traits & PLAIN_HIDDEN);
}

static bool find_form(const struct type *type, enum plain_form *form)
{
    if (type->kind == TYPE_POINTER) {
        *form = type->shape == SHAPE_STRING  ? PLAIN_STRING
                : type->shape == SHAPE_BYTES ? PLAIN_BYTES
                                             : PLAIN_POINTER;
        return *form != PLAIN_POINTER || (type->shape == SHAPE_ONE && !type->target);
    }
    for (*form = PLAIN_CHAR; *form && type->kind == TYPE_SCALAR; --*form)
        if (integer_kinds[*form] == type->shown_as)
            return true;
    *form = PLAIN_VOID;
    return type->kind == TYPE_VOID;
}

static bool describe_value(struct plain_value *value, const struct type *type,
                           const struct abi *abi)
{
    unsigned other_flags = type->flags & ~(TYPE_PATH | TYPE_NEEDS_STOP);
    for (size_t i = 0; i < COUNT_OF(flags_of_traits); i++) {
        value->traits |= type->flags & flags_of_traits[i].flag ? flags_of_traits[i].trait : 0;
        other_flags &= ~flags_of_traits[i].flag;
    }
    if (other_flags || type->show || type->show_record || type->marks || type->most ||
        type->bound.kind != SOURCE_NONE || !find_form(type, &value->form))
        return false;
    value->traits |= type->direction == DIRECTION_OUT ? PLAIN_OUT : 0;
    value->size = is_integer(value->form) ? (unsigned)type_size(type, abi) : 0;
    value->count = (struct plain_count){type->count.kind, type->count.index};
    value->scale = (struct plain_count){type->scale.kind, type->scale.index};
    return type->direction == DIRECTION_IN || type->direction == DIRECTION_OUT;
}

const struct plain_function *plain_function_of(const struct callee *callee)
{
    static const struct signature undescribed = {.options.string_limit = DEFAULT_STRING_LIMIT};
    const struct signature *signature = callee->signature ? callee->signature : &undescribed;
    const struct decode_options *options = &signature->options;
    struct source result_at = signature->result_at;
    if (!callee_is_function(callee) || callee->abi->word_size != WORD_SIZE || options->contexts ||
        options->like_strace || result_at.index ||
        (result_at.kind != SOURCE_NONE && result_at.kind != SOURCE_RESULT))
        return NULL;
    const struct type *call = call_type(callee);
    struct plain_value parameters[PLAIN_PARAMETER_LIMIT] = {0};
    struct plain_prototype prototype = {parameters, .failure = signature->failure,
                                        .string_limit = options->string_limit};
    unsigned next_register = 0;
    field_for_each (field, call) {
        struct source place = parameter_place(field, field->type, callee->abi, &next_register);
        if (prototype.parameter_count == PLAIN_PARAMETER_LIMIT || place.kind != SOURCE_ARG ||
            field->flags & ~FIELD_HIDDEN)
            return NULL;
        struct plain_value *value = &parameters[prototype.parameter_count++];
        value->name = field->name ? intern(field->name) : NULL;
        value->traits = field->flags ? PLAIN_HIDDEN : 0;
        value->word = place.index;
        if (!describe_value(value, field->type, callee->abi))
            return NULL;
    }
    return !call->finish && describe_value(&prototype.result, call->target, callee->abi)
               ? plain_function_from(&prototype)
               : NULL;
}

/* The argument registers that a count depends on, or more than there are if it is not plain. */
static uint64_t words_for_count(struct plain_count count)
{
    if (count.kind == SOURCE_ARG || count.kind == SOURCE_INT_ARG)
        return count.index + UINT64_C(1);
    bool needs_none = count.kind == SOURCE_NONE || count.kind == SOURCE_CONSTANT ||
                      (count.kind == SOURCE_RESULT && !count.index);
    return needs_none ? 0 : UINT64_MAX;
}

/* Likewise. */
static uint64_t words_for_value(const struct plain_value *value)
{
    if (is_integer(value->form) && (!value->size || value->size > WORD_SIZE))
        return UINT64_MAX;
    return max_u64(words_for_count(value->count), words_for_count(value->scale));
}

static uint64_t words_for_prototype(const struct plain_prototype *prototype)
{
    uint64_t words = words_for_value(&prototype->result);
    for (size_t i = 0; i < prototype->parameter_count; i++) {
        const struct plain_value *value = &prototype->parameters[i];
        words = max_u64(words, max_u64(words_for_value(value), value->word + UINT64_C(1)));
    }
    return words;
}

static uint64_t hash_value(uint64_t hash, const struct plain_value *value)
{
    uint64_t parts[] = {hash,
                        (uintptr_t)value->name,
                        value->form,
                        value->traits,
                        value->size,
                        value->word,
                        (uint64_t)value->count.kind << 32 | value->count.index,
                        (uint64_t)value->scale.kind << 32 | value->scale.index};
    return hash_bytes(parts, sizeof parts);
}

static uint64_t hash_prototype(const struct plain_prototype *prototype)
{
    const struct failure *failure = &prototype->failure;
    uint64_t parts[] = {failure->kind, (uint64_t)failure->value, failure->size,
                        prototype->string_limit};
    uint64_t hash = hash_value(hash_bytes(parts, sizeof parts), &prototype->result);
    for (size_t i = 0; i < prototype->parameter_count; i++)
        hash = hash_value(hash, &prototype->parameters[i]);
    return hash;
}

static struct type type_of(const struct plain_value *value)
{
    if (value->form == PLAIN_VOID)
        return (struct type){TYPE_VOID};
    struct type type = {TYPE_SCALAR,
                        .direction = value->traits & PLAIN_OUT ? DIRECTION_OUT : DIRECTION_IN};
    for (size_t i = 0; i < COUNT_OF(flags_of_traits); i++)
        type.flags |= value->traits & flags_of_traits[i].trait ? flags_of_traits[i].flag : 0;
    if (is_integer(value->form)) {
        type.width = value->size;
        type.shown_as = integer_kinds[value->form];
        return type;
    }
    type.kind = TYPE_POINTER;
    type.shape = value->form == PLAIN_STRING  ? SHAPE_STRING
                 : value->form == PLAIN_BYTES ? SHAPE_BYTES
                                              : SHAPE_ONE;
    type.count = (struct source){value->count.kind, value->count.index};
    type.scale = (struct source){value->scale.kind, value->scale.index};
    return type;
}

/* A function with all that it points to. */
struct built_function {
    struct plain_function function;
    struct plain_value parameters[PLAIN_PARAMETER_LIMIT];
    struct field fields[PLAIN_PARAMETER_LIMIT + 1];
    struct type call, result, types[];
};

static struct built_function *build(const struct plain_prototype *prototype)
{
    unsigned count = (unsigned)prototype->parameter_count;
    struct built_function *built = xcalloc(1, sizeof *built + count * sizeof(struct type));
    struct plain_function *function = &built->function;
    *function = (struct plain_function){
        *prototype,
        {&built->call, .options.string_limit = prototype->string_limit,
         .failure = prototype->failure},
        (unsigned)words_for_prototype(prototype),
        .first_at_exit = count,
        .has_pieces_at_exit = has_piece(&prototype->result),
    };
    function->prototype.parameters = built->parameters;
    built->result = type_of(&prototype->result);
    built->call = (struct type){TYPE_CALL, .target = &built->result, .fields = built->fields};
    for (unsigned i = 0; i < count; i++) {
        const struct plain_value *value = &prototype->parameters[i];
        bool is_hidden = value->traits & PLAIN_HIDDEN;
        built->parameters[i] = *value;
        built->types[i] = type_of(value);
        built->fields[i] = (struct field){
            value->name, &built->types[i], is_hidden ? FIELD_HIDDEN : 0, {SOURCE_ARG, value->word}};
        if (built->types[i].direction == DIRECTION_OUT && !is_hidden)
            function->first_at_exit = (unsigned)min_u64(function->first_at_exit, i);
        *(i < function->first_at_exit ? &function->has_pieces_at_entry
                                      : &function->has_pieces_at_exit) |= has_piece(value);
    }
    return built;
}

const struct plain_function *plain_function_from(const struct plain_prototype *prototype)
{
    static struct map known; /* by a hash of the prototype */
    if (prototype->parameter_count > PLAIN_PARAMETER_LIMIT ||
        words_for_prototype(prototype) > PLAIN_PARAMETER_LIMIT ||
        prototype->string_limit > LONGEST_PLAIN_STRING || prototype->failure.size > WORD_SIZE)
        return NULL;
    uint64_t hash = hash_prototype(prototype);
    struct built_function *built = map_get(&known, hash);
    if (!built)
        map_put(&known, hash, built = build(prototype));
    return &built->function;
}

/* The values of one half of a call. The result comes after the parameters. */
struct half {
    unsigned first, end;
};

static struct half half_of(const struct plain_function *function, bool is_exit)
{
    return is_exit ? (struct half){function->first_at_exit,
                                   (unsigned)function->prototype.parameter_count + 1}
                   : (struct half){0, function->first_at_exit};
}

static const struct plain_value *value_at(const struct plain_function *function, unsigned index)
{
    const struct plain_prototype *prototype = &function->prototype;
    return index < prototype->parameter_count ? &prototype->parameters[index] : &prototype->result;
}

static target_addr address_in(const struct call *call, const struct plain_function *function,
                              const struct plain_value *value)
{
    return value == &function->prototype.result ? call->words.results[0]
                                                : call->words.integers[value->word];
}

/* As many bytes as the decoder may read. */
static size_t size_of_piece(const struct plain_function *function, unsigned index,
                            const struct event *event)
{
    const struct plain_value *value = value_at(function, index);
    size_t most = value->traits & PLAIN_WHOLE ? PATH_LIMIT : function->prototype.string_limit + 1;
    if (value->form == PLAIN_STRING && !value->count.kind && !(value->traits & PLAIN_OUT))
        return most;
    struct decoder decoder = decoder_for_call(event, NULL);
    const struct type *call = function->signature.call;
    bool is_result = value == &function->prototype.result;
    if (is_result)
        decoder.error = 0;
    if (value->traits & PLAIN_OUT && !succeeded(&decoder))
        return 0;
    if (value->form == PLAIN_STRING && !value->count.kind)
        return most;
    return min_u64(most,
                   pointer_count(&decoder, is_result ? call->target : call->fields[index].type));
}

void plain_add_pieces(struct buffer *out, const struct plain_function *function,
                      const struct event *event)
{
    const struct memory *memory = event->memory ? event->memory : &memory_nothing;
    struct half half = half_of(function, event->type == EVENT_CALL_EXIT);
    for (unsigned i = half.first; i < half.end; i++) {
        const struct plain_value *value = value_at(function, i);
        if (!has_piece(value))
            continue;
        target_addr address = address_in(event->call, function, value);
        size_t size = address ? size_of_piece(function, i, event) : 0;
        /* The bytes are read to where they belong if their size takes one byte, as most do. */
        char *head = buffer_room(out, size + VARINT_SIZE_LIMIT), *bytes = head + 1;
        size = size ? memory->read(memory, address, bytes, size) : 0;
        const char *end = value->form == PLAIN_STRING ? memchr(bytes, 0, size) : NULL;
        size = end ? (size_t)(end + 1 - bytes) : size;
        if (size > INT8_MAX)
            memmove(bytes + 1, bytes, size);
        out->length = (size_t)(varint_put(head, size) + size - out->data);
    }
}

struct cursor plain_take_pieces(struct cursor *in, const struct plain_function *function,
                                bool is_exit)
{
    struct cursor all = *in;
    struct half half = half_of(function, is_exit);
    for (unsigned i = half.first; i < half.end; i++)
        if (has_piece(value_at(function, i)))
            cursor_take(in, varint_take(in));
    return (struct cursor){all.at, in->failed ? 0 : all.left - in->left};
}

static size_t read_pieces(const struct memory *memory, target_addr address, void *out, size_t size)
{
    const struct plain_memory *plain = CONTAINER_OF(memory, struct plain_memory, memory);
    struct cursor in = plain->pieces, best = {0};
    struct half half = half_of(plain->function, plain->is_exit);
    for (unsigned i = half.first; i < half.end && in.left; i++) {
        const struct plain_value *value = value_at(plain->function, i);
        if (!has_piece(value))
            continue;
        struct cursor part = cursor_from(cursor_take(&in, varint_take(&in)),
                                         address - address_in(plain->call, plain->function, value));
        if (part.left > best.left)
            best = part;
    }
    size = min_u64(size, best.left);
    if (size)
        memcpy(out, best.at, size);
    return size;
}

struct plain_memory plain_memory_of(const struct plain_function *function, const struct call *call,
                                    bool is_exit, struct cursor pieces)
{
    return (struct plain_memory){{read_pieces}, function, call, is_exit, pieces};
}
