#include "sources/recording/call_shapes.h"

#include "base/map.h"
#include "base/vec.h"
#include "decode/signature.h"
#include "sources/recording/memory_tape.h"
#include "sources/recording/plain_calls.h"

enum {
    SLOT_BITS = 13,
    /* After so many new shapes in a row, a callee's are not kept for so many calls. */
    MISSES_BEFORE_REST = 512,
    CALLS_OF_REST = 16384,
};

/* What is kept of a callee's calls. */
struct habits {
    bool are_known;
    bool decodes;
    bool asks_machine; /* its decoding may depend on more than words and memory */
    bool has_places;
    uint8_t integer_count;
    uint8_t decoded_words; /* the argument registers that decoding may read */
    bool has_wide_result;
    const struct plain_function *plain; /* if so, it is not decoded */
    unsigned misses;                    /* in a row, and then the calls of its rest */
};

struct call_shapes {
    struct shape_config config;
    VEC(struct habits) habits; /* by callee id */
    struct call_shape *slots[1 << SLOT_BITS];
    struct call_shape *latest; /* if it has no slot */
    uint64_t serial;
    struct buffer values, operands, tape;
};

void shape_release(struct call_shape *shape)
{
    if (shape && !--shape->users)
        free(shape);
}

void shaped_call_deinit(struct shaped_call *call)
{
    shape_release(call->entry);
    decoded_call_deinit(&call->decoded);
}

struct call_shapes *call_shapes_create(struct shape_config config)
{
    struct call_shapes *shapes = NEW(struct call_shapes);
    shapes->config = config;
    return shapes;
}

void call_shapes_destroy(struct call_shapes *shapes)
{
    for (size_t i = 0; i < COUNT_OF(shapes->slots); i++)
        shape_release(shapes->slots[i]);
    shape_release(shapes->latest);
    vec_deinit(&shapes->habits);
    buffer_deinit(&shapes->values);
    buffer_deinit(&shapes->operands);
    buffer_deinit(&shapes->tape);
    free(shapes);
}

/* Registers that a call does not use change at random, and would make each call unlike the rest. */
static unsigned integers_that_count(const struct callee *callee)
{
    if (callee->kind == CALL_SYSCALL)
        return (unsigned)min_u64(syscall_argument_count(callee->abi, callee->number),
                                 SYSCALL_ARG_COUNT);
    bool has_words = !callee->plan_count || callee->plans->flags & CAPTURE_INTEGERS;
    return callee->purpose && has_words ? CALL_INTEGER_WORDS : 0;
}

/* A format, or a value that is split among registers, may be in any of them. */
static unsigned words_decoded(const struct callee *callee)
{
    const struct signature *signature = callee->signature;
    if (!signature || callee->is_go || signature->result_at.kind == SOURCE_ARG)
        return CALL_INTEGER_WORDS;
    unsigned next_register = 0;
    uint64_t words = 0, word_size = callee->abi->word_size;
    field_for_each (field, signature->call) {
        const struct type *type = field->type;
        struct source place = parameter_place(field, type, callee->abi, &next_register);
        if (type->capture || (type->kind == TYPE_SCALAR && type->show && type->target))
            return CALL_INTEGER_WORDS;
        if (place.kind == SOURCE_ARG)
            words = max_u64(words, place.index + align_up(type_size(type, callee->abi), word_size) /
                                                     word_size);
    }
    return (unsigned)min_u64(words, CALL_INTEGER_WORDS);
}

static bool has_wide_result(const struct callee *callee)
{
    const struct type *result = call_type(callee)->target;
    return callee->is_go || result->kind == TYPE_STRUCT ||
           (result->kind == TYPE_SCALAR && result->target) ||
           type_size(result, callee->abi) > callee->abi->word_size;
}

static struct habits learn_habits(const struct call_shapes *shapes, const struct callee *callee)
{
    const struct shape_config *config = &shapes->config;
    const struct decode_options *options = callee->signature ? &callee->signature->options : NULL;
    bool is_syscall = callee->kind == CALL_SYSCALL;
    struct habits habits = {
        .are_known = true,
        .has_places = config->keeps_callers || !is_syscall,
        .integer_count = (uint8_t)integers_that_count(callee),
        .plain = config->decodes && !callee->purpose ? plain_function_of(callee) : NULL,
    };
    if (habits.plain)
        return habits;
    habits.decodes = config->decodes && (options || (!is_syscall && !callee->purpose));
    habits.asks_machine =
        options && (options->fd_details || options->pid_comms || options->pid_namespaces ||
                    options->new_namespaces || options->contexts || options->guest_exits ||
                    options->resolves_descriptors);
    if (habits.decodes && !is_syscall) {
        habits.decoded_words = (uint8_t)words_decoded(callee);
        habits.has_wide_result = has_wide_result(callee);
    }
    return habits;
}

static inline struct habits *habits_of(struct call_shapes *shapes, const struct callee *callee)
{
    struct habits *habits = vec_slot(&shapes->habits, callee->id);
    if (!habits->are_known)
        *habits = learn_habits(shapes, callee);
    return habits;
}

static inline uint64_t mix(uint64_t hash, uint64_t word)
{
    return (hash ^ hash >> 29 ^ word) * UINT64_C(0x9e3779b97f4a7c15);
}

static inline uint64_t mix_all(uint64_t hash, const uint64_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hash = mix(hash, words[i]);
    return hash;
}

static inline bool is_same_key(const struct shape_key *a, const struct shape_key *b,
                               size_t integer_count)
{
    uint64_t unlike = (a->owner ^ b->owner) | (a->marks ^ b->marks) | (a->result ^ b->result) |
                      (a->digest ^ b->digest) | (a->space_version ^ b->space_version) |
                      (a->caller ^ b->caller) | (a->stack_args ^ b->stack_args);
    for (size_t i = 0; i < integer_count; i++)
        unlike |= a->integers[i] ^ b->integers[i];
    return !unlike;
}

static inline struct call_shape *kept_in(struct call_shape *const *slot,
                                         const struct shape_key *key, size_t integer_count,
                                         const struct memory *memory)
{
    struct call_shape *shape = *slot;
    return shape && is_same_key(&shape->key, key, integer_count) &&
                   (!shape->tape.left || tape_matches(shape->tape, memory))
               ? shape
               : NULL;
}

static struct cursor move_bytes(uint8_t **out, struct buffer *from)
{
    struct cursor moved = {*out, from->length};
    if (from->length)
        memcpy(*out, from->data, from->length);
    *out += from->length;
    from->length = 0;
    return moved;
}

/* Takes what is in the three buffers. With no slot, it is used only once. */
static struct call_shape *add_shape(struct call_shapes *shapes, struct call_shape **slot,
                                    const struct shape_key *key, struct packed_call *packed)
{
    size_t size = shapes->values.length + shapes->operands.length;
    if (!slot || size > TAPE_CHECK_LIMIT || shapes->tape.length > TAPE_CHECK_LIMIT) {
        slot = &shapes->latest;
        shapes->tape.length = 0;
    }
    struct call_shape *shape = xreallocarray(NULL, 1, sizeof *shape + size + shapes->tape.length);
    *shape = (struct call_shape){*key, ++shapes->serial, 1, .can_recur = slot != &shapes->latest};
    uint8_t *out = shape->bytes;
    packed->values = move_bytes(&out, &shapes->values);
    packed->operands = move_bytes(&out, &shapes->operands);
    shape->tape = move_bytes(&out, &shapes->tape);
    shape_release(*slot);
    return *slot = shape;
}

static struct call_shape *make_entry(struct call_shapes *shapes, struct call_shape **slot,
                                     const struct shape_key *key, struct shaped_call *shaped,
                                     const struct event *entry)
{
    const struct call *call = entry->call;
    const struct habits *habits = habits_of(shapes, call->callee);
    struct taping_memory taping = taping_memory_of(entry->memory, &shapes->tape);
    struct event taped = *entry;
    taped.memory = &taping.memory;
    if ((shaped->is_decoded = habits->decodes)) {
        decode_entry(&shaped->decoded, &taped);
        pack_call(&shapes->values, &shaped->decoded);
    }
    if (call->callee->signature)
        pack_operands(&shapes->operands, &taped, shapes->config.resolves_descriptors,
                      *shapes->config.namer);
    struct packed_call packed = {0};
    struct call_shape *shape = add_shape(shapes, slot, key, &packed);
    shape->entry = (struct stored_entry){
        .call = {.callee = call->callee,
                 .caller = call->caller,
                 .entered_at_stop = call->entered_at_stop,
                 .already_running = call->already_running,
                 .words.stack_args = key->stack_args},
        .integers = shape->key.integers,
        .integer_count = habits->integer_count,
        .packed = packed,
        .plain = habits->plain,
    };
    return shape;
}

/* At a stop, a decoder may look at the process in any way. */
static bool can_recur(const struct habits *habits, const struct call *call)
{
    return !habits->asks_machine && habits->misses < MISSES_BEFORE_REST &&
           !(habits->decodes && call->entered_at_stop);
}

struct call_shape *shape_of_entry(struct call_shapes *shapes, struct shaped_call *shaped,
                                  const struct event *entry)
{
    const struct call *call = entry->call;
    struct habits *habits = habits_of(shapes, call->callee);
    bool is_syscall = call->callee->kind == CALL_SYSCALL;
    struct shape_key key = {
        .owner = (uintptr_t)call->callee,
        .marks = call->entered_at_stop | call->already_running << 1,
        .caller = call->caller,
        .stack_args = shapes->config.keeps_callers && !is_syscall ? call->words.stack_args : 0,
    };
    if (habits->has_places && entry->thread->space)
        key.space_version = address_space_version(entry->thread->space);
    if (habits->decodes && !is_syscall)
        key.digest = mix_all(mix_all(call->words.stack_args, call->words.floats, CALL_FLOAT_WORDS),
                             call->words.integers, habits->decoded_words);
    uint64_t hash =
        mix(mix(key.owner + key.stack_args, key.caller + key.digest), key.space_version);
    for (size_t i = 0; i < habits->integer_count; i++)
        hash = mix(hash, key.integers[i] = call->words.integers[i]);

    struct call_shape **slot =
        can_recur(habits, call) ? &shapes->slots[hash >> (64 - SLOT_BITS)] : NULL;
    struct call_shape *shape =
        slot ? kept_in(slot, &key, habits->integer_count, entry->memory) : NULL;
    shaped->is_decoded = false;
    if (slot || habits->misses >= MISSES_BEFORE_REST)
        habits->misses = shape ? 0 : (habits->misses + 1) % (MISSES_BEFORE_REST + CALLS_OF_REST);
    struct descriptor_namer *namer = *shapes->config.namer;
    if (!shape || (namer && !packed_paths_hold(shape->entry.packed.operands, entry, namer)))
        shape = make_entry(shapes, slot, &key, shaped, entry);
    shape->users++;
    shape_release(shaped->entry);
    return shaped->entry = shape;
}

static void decode_whole(struct call_shapes *shapes, struct shaped_call *shaped,
                         const struct event *exit)
{
    struct event taped = *exit;
    if (!shaped->is_decoded) {
        struct taped_memory at_entry = taped_memory_of(shaped->entry->tape);
        taped.type = EVENT_CALL_ENTER;
        taped.memory = &at_entry.memory;
        decode_entry(&shaped->decoded, &taped);
    }
    struct taping_memory taping = taping_memory_of(exit->memory, &shapes->tape);
    taped.type = EVENT_CALL_EXIT;
    taped.memory = &taping.memory;
    decode_exit(&shaped->decoded, &taped);
    pack_call(&shapes->values, &shaped->decoded);
}

struct call_shape *shape_of_exit(struct call_shapes *shapes, struct shaped_call *shaped,
                                 const struct event *exit)
{
    const struct call *call = exit->call;
    const struct call_words *words = &call->words;
    const struct habits *habits = habits_of(shapes, call->callee);
    bool is_syscall = call->callee->kind == CALL_SYSCALL;
    bool decodes = habits->decodes && call->outcome == CALL_RETURNED;
    struct shape_key key = {
        .owner = decodes || habits->plain ? shaped->entry->serial : 0,
        .marks = (uint64_t)call->error << 32 | call->outcome << 16 | call->tampered << 8 | 1 << 7,
        .result = is_syscall || habits->integer_count || decodes ? words->results[0] : 0,
    };
    if (decodes && !is_syscall)
        key.digest = mix_all(habits->has_wide_result ? words->results[1] : 0, words->float_results,
                             CALL_FLOAT_RESULT_WORDS);
    uint64_t hash = mix(mix(key.owner, key.marks + key.digest), key.result);
    struct call_shape **slot =
        !decodes || shaped->entry->can_recur ? &shapes->slots[hash >> (64 - SLOT_BITS)] : NULL;
    struct call_shape *shape = slot ? kept_in(slot, &key, 0, exit->memory) : NULL;
    if (shape)
        return shape;
    if (decodes)
        decode_whole(shapes, shaped, exit);
    struct packed_call packed = {0};
    shape = add_shape(shapes, slot, &key, &packed);
    shape->exit =
        (struct stored_exit){call->outcome, call->error, call->tampered,
                             is_syscall || habits->integer_count ? key.result : 0, packed};
    return shape;
}
