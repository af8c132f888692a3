/* Walking a call's parameters, in two halves. */
#include "decode/packed_values.h"
#include "decode/rows.h"

#include <string.h>

static const struct decode_options default_options = {.string_limit = DEFAULT_STRING_LIMIT};

static int function_error(const struct call *call, const struct abi *abi)
{
    const struct failure *failure = &call->callee->signature->failure;
    if (failure->kind == FAILS_NEVER)
        return 0;
    uint64_t number = call->words.results[0];
    if (failure->size > abi->word_size)
        number = (uint32_t)number | call->words.results[1] << 32;
    int64_t result = sign_extend(number, failure->size);
    if (failure->kind == FAILS_WITH_CODE)
        return result > 0 ? (int)result : 0;
    if (result != failure->value)
        return 0;
    return failure->kind == FAILS_WITH_ERRNO && call->error > 0 ? call->error : UNKNOWN_ERROR;
}

static int error_at_exit(const struct call *call, const struct abi *abi)
{
    if (call->callee->kind == CALL_SYSCALL)
        return call->error;
    return call->callee->signature ? function_error(call, abi) : 0;
}

struct decoder decoder_for_call(const struct event *event, struct decoded_call *decoded)
{
    const struct call *call = event->call;
    const struct callee *callee = call->callee;
    const struct abi *abi = callee->abi ? callee->abi : event->thread->abi;
    if (callee->signature && callee->signature->layout)
        abi = callee->signature->layout;
    bool exiting = event->type == EVENT_CALL_EXIT;
    return (struct decoder){
        .arena = decoded ? &decoded->arena : NULL,
        .abi = abi,
        .memory = event->memory,
        .options = callee->signature ? &callee->signature->options : &default_options,
        .event = event,
        .decoded = decoded,
        .words = &call->words,
        .arguments = call->words.integers,
        .exiting = exiting,
        .error = exiting ? error_at_exit(call, abi) : 0,
    };
}

void decoded_call_deinit(struct decoded_call *decoded)
{
    arena_deinit(&decoded->arena);
    *decoded = (struct decoded_call){0};
}

static const struct type *const raw_function =
    CALL(HEX_LONG, {NULL, HEX_LONG}, {NULL, HEX_LONG}, {NULL, HEX_LONG}, {NULL, HEX_LONG});

const struct type *call_type(const struct callee *callee)
{
    if (callee->signature)
        return callee->signature->call;
    return callee->kind == CALL_SYSCALL ? raw_syscall(SYSCALL_ARG_COUNT) : raw_function;
}

/* A value that is passed in memory, or in registers. */
static struct value *show_placed(struct decoder *decoder, const struct type *type,
                                 struct source place)
{
    bool is_number = type->kind == TYPE_SCALAR || type->kind == TYPE_POINTER;
    if (is_number && place.kind == SOURCE_ARG && decoder->abi->word_size == 8)
        return show_as(decoder, type, argument(decoder, place.index));

    size_t size = type_size(type, decoder->abi);
    if (place.kind == SOURCE_STACK) {
        uint8_t *bytes = arena_alloc(decoder->arena, size);
        if (!memory_read(decoder->memory, decoder->words->stack_args + place.index, bytes, size))
            return show_text(decoder, "?");
        return show_copied(decoder, type, bytes, size);
    }
    bool is_float = place.kind == SOURCE_FLOAT || place.kind == SOURCE_FLOAT_RESULT;
    size_t word = is_float ? sizeof(double) : decoder->abi->word_size;
    uint8_t bytes[sizeof decoder->words->integers];
    size_t words =
        place.kind == SOURCE_ARG ? max_u64(excess(CALL_INTEGER_WORDS, place.index), 2) : 2;
    size = min_u64(size, words * word);
    for (size_t done = 0; done < size; done += word, place.index++) {
        uint64_t number = source_number(decoder, place);
        memcpy(bytes + done, &number, word);
    }
    return show_copied(decoder, type, bytes, size);
}

static void save_in_out(struct decoder *decoder, const struct type *type, struct source place)
{
    struct decode_progress *progress = &decoder->decoded->progress;
    if (type->direction == DIRECTION_COMPLETED)
        progress->begun = show_placed(decoder, type, place);
    if (type->direction == DIRECTION_INOUT && place.kind == SOURCE_ARG &&
        place.index < CALL_INTEGER_WORDS &&
        fetch_number(decoder, argument(decoder, place.index), type_size(type->target, decoder->abi),
                     &progress->saved[place.index]))
        progress->saved_mask |= 1U << place.index;
}

static struct value *show_in_out(struct decoder *decoder, const struct type *type, unsigned index)
{
    const struct decode_progress *progress = &decoder->decoded->progress;
    target_addr address = argument(decoder, index);
    if (!(progress->saved_mask >> index & 1))
        return show_address(decoder, address);
    struct value *value = show_as(decoder, type->target, progress->saved[index]);
    uint64_t after;
    if (fetch_number(decoder, address, type_size(type->target, decoder->abi), &after) &&
        (after != progress->saved[index] ||
         (type->flags & TYPE_ADVANCED && call_result(decoder) && argument(decoder, index + 1))))
        value = show_change(decoder, value, show_as(decoder, type->target, after));
    return show_boxed(decoder, value);
}

static bool is_same_number(const struct value *a, const struct value *b)
{
    bool is_number = a->kind < VALUE_STRING || a->kind == VALUE_JOIN;
    return is_number && a->kind == b->kind && a->number == b->number;
}

/* A member that amends another goes next to it, unless it says the same. */
static void add_written(struct value *parent, struct value *member)
{
    struct value *earlier = member->marks & MARK_AMENDS ? parent->first : NULL;
    while (earlier && !(earlier->name && !strcmp(earlier->name, member->name)))
        earlier = earlier->next;
    if (earlier && is_same_number(earlier, member))
        return;
    if (!earlier)
        member->marks &= ~MARK_AMENDS;
    member->next = earlier ? earlier->next : NULL;
    if (member->next)
        earlier->next = member;
    else
        value_add(parent, NULL, member);
}

static struct value *show_completed(struct decoder *decoder, const struct type *type,
                                    struct source place)
{
    struct value *begun = decoder->decoded->progress.begun;
    if (!begun || begun->kind != VALUE_STRUCT)
        return begun;
    decoder->completes = true;
    struct value *written = show_placed(decoder, type, place);
    decoder->completes = false;
    struct value *member = written && written->kind == VALUE_STRUCT ? written->first : NULL;
    for (struct value *next; member; member = next) {
        next = member->next;
        add_written(begun, member);
    }
    return begun;
}

static void add_parameter(struct decoder *decoder, const struct field *parameter,
                          const struct type *type, struct source place)
{
    struct value *value;
    if (type->direction == DIRECTION_COMPLETED)
        value = show_completed(decoder, type, place);
    else if (type->direction == DIRECTION_INOUT && place.kind == SOURCE_ARG)
        value = show_in_out(decoder, type, place.index);
    else
        value = show_placed(decoder, type, place);
    add_argument(decoder, parameter->name,
                 marked(value, parameter->flags & FIELD_LABELLED ? MARK_LABELLED : 0));
}

static void add_amendment(struct decoder *decoder, const struct field *parameter,
                          const struct type *type, struct source place)
{
    bool is_due = succeeded(decoder) || type->flags & TYPE_AMENDED_ANYWAY;
    struct value *value = is_due ? show_placed(decoder, type, place) : NULL;
    if (value && value->kind != VALUE_ADDRESS && (value->kind != VALUE_STRUCT || value->first))
        add_argument(decoder, parameter->name, marked(value, MARK_AMENDS));
}

/* What is shown of a block of arguments that cannot be read. */
static const struct type unread_block = {CALL_OF(NULL, {"args", ADDR})};

static bool load_block(struct decoder *decoder, const struct type *call)
{
    size_t word = decoder->abi->word_size;
    uint8_t bytes[sizeof decoder->block];
    if (!fetch_anyway(decoder, to_word(decoder, decoder->words->integers[0]), bytes,
                      call->count.index * word))
        return false;
    for (size_t i = 0; i < call->count.index; i++)
        decoder->block[i] = load_number(bytes + i * word, word);
    decoder->arguments = decoder->block;
    return true;
}

const struct type *next_parameter(struct decoder *decoder, struct decode_progress *progress)
{
    while (progress->next && progress->next->type) {
        const struct type *type = resolve_type(decoder, progress->next->type);
        if (type->kind != TYPE_CALL)
            return type;
        if (type->count.index)
            type = load_block(decoder, type) ? progress->block = type : &unread_block;
        progress->next = type->fields;
        progress->heralds |= type->flags & TYPE_HERALDS;
        if (type->target)
            progress->result = type->target;
        if (type->finish)
            progress->finish = type->finish;
    }
    return NULL;
}

struct source pass_parameter(const struct decoder *decoder, struct decode_progress *progress,
                             const struct type *type)
{
    return parameter_place(progress->next++, type, decoder->abi, &progress->next_register);
}

struct decode_progress first_parameter(const struct type *call)
{
    return (struct decode_progress){.next = call->fields,
                                    .result = call->target,
                                    .finish = call->finish,
                                    .heralds = call->flags & TYPE_HERALDS};
}

static void save_remaining(struct decoder *decoder)
{
    const struct decode_progress *progress = &decoder->decoded->progress;
    struct decode_progress ahead = {.next = progress->next,
                                    .next_register = progress->next_register};
    for (const struct type *type; (type = next_parameter(decoder, &ahead));)
        save_in_out(decoder, type, pass_parameter(decoder, &ahead, type));
}

/*
 * At entry, for the first parameter that the call writes. Returns false if it turns out to point to
 * nothing, and so has been shown for good.
 */
static bool begin_written(struct decoder *decoder, const struct type *type)
{
    struct decoded_call *decoded = decoder->decoded;
    struct decode_progress *progress = &decoded->progress;
    bool is_heralded = progress->heralds || type->flags & TYPE_HERALDS;
    if (type->direction == DIRECTION_OUT && !is_heralded) { /* as most are */
        save_remaining(decoder);
        return true;
    }
    const struct field *parameter = progress->next;
    unsigned next_register = progress->next_register;
    struct source place = parameter_place(parameter, type, decoder->abi, &next_register);
    struct opening opening = {is_heralded, parameter->name};
    if (type->direction == DIRECTION_AMENDED) {
        add_parameter(decoder, parameter, type, place);
        const struct value *given = decoded->arguments.last;
        if (given && given->kind == VALUE_ADDRESS)
            return false;
        opening.keeps_brace = type->flags & TYPE_LEFT_OPEN && given && given->kind == VALUE_STRUCT;
    }
    save_remaining(decoder);
    if (type->direction == DIRECTION_COMPLETED) {
        if (!progress->begun || progress->begun->kind != VALUE_STRUCT) {
            add_parameter(decoder, parameter, type, place);
            return false;
        }
        opening.has_comma = true;
        opening.begun = type->flags & TYPE_HERALDS ? NULL : progress->begun;
    } else if (type->direction == DIRECTION_INOUT && type->flags & TYPE_GIVES_UP &&
               !(progress->saved_mask >> place.index & 1)) {
        add_parameter(decoder, parameter, type, place);
        return false;
    }
    /* A parameter that comes twice may have been shown already. */
    const struct value *last = decoded->arguments.last;
    if (opening.has_comma && last && last->name && parameter->name)
        opening.has_comma = strcmp(last->name, parameter->name) != 0;
    decoded->opening = opening;
    return true;
}

static void decode_parameters(struct decoder *decoder)
{
    struct decode_progress *progress = &decoder->decoded->progress;
    for (const struct type *type; (type = next_parameter(decoder, progress));) {
        const struct field *parameter = progress->next;
        if (parameter->flags & FIELD_HIDDEN) {
            pass_parameter(decoder, progress, type);
        } else if (!decoder->exiting && type->direction != DIRECTION_IN) {
            if (begin_written(decoder, type))
                break;
            pass_parameter(decoder, progress, type);
        } else if (type->direction == DIRECTION_AMENDED) {
            add_amendment(decoder, parameter, type, pass_parameter(decoder, progress, type));
        } else {
            add_parameter(decoder, parameter, type, pass_parameter(decoder, progress, type));
        }
    }
}

void decode_entry(struct decoded_call *decoded, const struct event *entry)
{
    arena_reset(&decoded->arena);
    decoded->arguments = (struct value){.kind = VALUE_STRUCT};
    decoded->notes = (struct value){.kind = VALUE_STRUCT};
    decoded->result = NULL;
    decoded->error = 0;
    decoded->is_void = false;
    decoded->opening = (struct opening){0};
    decoded->short_reads = NULL;
    decoded->progress = first_parameter(call_type(entry->call->callee));
    if (entry->packed) {
        unpack_call(decoded, entry->packed);
        return;
    }

    struct decoder decoder = decoder_for_call(entry, decoded);
    decode_parameters(&decoder);
    if (decoded->progress.finish)
        decoded->progress.finish(&decoder);
    decoded->last_at_entry = decoded->arguments.last;
    decoded->awaits_arguments = decoded->progress.next && decoded->progress.next->type;
}

static void decode_result(struct decoder *decoder, const struct signature *signature)
{
    struct decoded_call *decoded = decoder->decoded;
    const struct type *type = resolve_type(decoder, decoded->progress.result);
    struct source place = {SOURCE_RESULT};
    if (signature && signature->result_at.kind != SOURCE_NONE)
        place = signature->result_at;
    decoded->is_void = type->kind == TYPE_VOID;
    /* Only an injected result can be too large for a descriptor. */
    if (type->flags & TYPE_DESCRIPTOR && call_result(decoder) > INT32_MAX &&
        decoder->event->call->callee->kind == CALL_SYSCALL)
        type = LONG;
    if (type->kind == TYPE_SCALAR && type->width == WIDTH_WORD && place.kind == SOURCE_RESULT)
        decoded->result = show_as(decoder, type, decoder->words->results[place.index]);
    else if (!decoded->is_void)
        decoded->result = show_placed(decoder, type, place);
}

void decode_exit(struct decoded_call *decoded, const struct event *exit)
{
    const struct call *call = exit->call;
    decoded->short_reads = NULL;
    if (call->outcome != CALL_RETURNED)
        return;
    if (exit->packed) {
        unpack_call(decoded, exit->packed);
        return;
    }
    struct decoder decoder = decoder_for_call(exit, decoded);
    decoded->error = decoder.error == UNKNOWN_ERROR ? 0 : decoder.error;
    if (decoded->progress.block)
        load_block(&decoder, decoded->progress.block);
    decode_parameters(&decoder);
    /* A function that fails still has a result. */
    if (call->callee->kind != CALL_SYSCALL)
        decoder.error = 0;
    if (!decoder.error)
        decode_result(&decoder, call->callee->signature);
    if (decoded->progress.finish)
        decoded->progress.finish(&decoder);
}
