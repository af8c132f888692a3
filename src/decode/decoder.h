/*
 * The decoder: what turns types and bytes into values, and all that a hook has to work with. One
 * lasts for one half of one call. Every value it makes lives in that call's arena.
 */
#pragma once

#include "decode/operands.h"
#include "decode/signature.h"

enum {
    PATH_LIMIT = 4096,         /* with the terminator */
    SIZED_STRUCT_LIMIT = 4096, /* the kernel takes none that is larger */
    UNKNOWN_ERROR = -1,
    IOVEC_LIMIT = 1024,
    ITEM_LIMIT = 1 << 18, /* even under -v, so that a wild count cannot use up memory */
    POINTER_DEPTH_LIMIT = 8
};

/* A struct that has been copied out of the target. */
struct record {
    const struct type *type;
    const uint8_t *bytes;
    size_t size;                /* may be less than the type's: members past it are absent */
    target_addr address;        /* where it was copied from, or 0 if that is not known */
    const struct record *outer; /* the struct that holds it or points to it, or NULL */
    bool is_zero_filled; /* zeroes follow `size`, so a member that only starts within it is whole */
};

struct decoder {
    struct arena *arena;
    const struct abi *abi;
    const struct memory *memory;
    const struct decode_options *options;
    const struct event *event;
    struct decoded_call *decoded; /* NULL for a signal */
    const struct call_words *words;
    const uint64_t *arguments; /* words->integers, unless they came from a block */
    bool exiting;
    bool completes;              /* the outermost struct shows only what the call wrote */
    int error;                   /* of a failed call, at its exit; it may be UNKNOWN_ERROR */
    const struct record *record; /* the innermost struct being decoded, or NULL */
    uint64_t block[CALL_INTEGER_WORDS];
    unsigned depth; /* how many pointers have been followed to get here */
};

/* A decoder for the call of an event. `decoded` may be NULL if no value will be made. */
struct decoder decoder_for_call(const struct event *event, struct decoded_call *decoded);

/* The call's words. Each is cut to the ABI's word size. */

static inline uint64_t to_word(const struct decoder *decoder, uint64_t number)
{
    return decoder->abi->word_size == 8 ? number : (uint32_t)number;
}

static inline uint64_t argument(const struct decoder *decoder, unsigned index)
{
    return index < CALL_INTEGER_WORDS ? to_word(decoder, decoder->arguments[index]) : 0;
}

static inline bool succeeded(const struct decoder *decoder)
{
    return decoder->exiting && !decoder->error;
}

static inline uint64_t call_result(const struct decoder *decoder)
{
    return succeeded(decoder) ? to_word(decoder, decoder->words->results[0]) : 0;
}

uint64_t source_number(const struct decoder *decoder, struct source source);
/* A pointer's count, cut to its bound. */
uint64_t pointer_count(const struct decoder *decoder, const struct type *pointer);
/* What a choice comes to for this call. Any other type is itself. */
static inline const struct type *resolve_type(const struct decoder *decoder,
                                              const struct type *type)
{
    while (type->kind == TYPE_CHOICE)
        type = choice_pick(type, source_number(decoder, type->selector));
    return type;
}

/* Reading the target. Each fails for NULL, for memory that cannot be read, and if `terse`. */

bool fetch(const struct decoder *decoder, target_addr address, void *out, size_t size);
bool fetch_number(const struct decoder *decoder, target_addr address, size_t size, uint64_t *out);
bool fetch_record(struct decoder *decoder, const struct type *type, target_addr address,
                  struct record *record);

/* For whoever reads the memory itself. It does nothing unless some bytes came, but not all. */
void note_short_read(const struct decoder *decoder, struct short_read read);

/* As `fetch`, even if `terse`. */
static inline bool fetch_anyway(const struct decoder *decoder, target_addr address, void *out,
                                size_t size)
{
    if (!address)
        return false;
    size_t got = decoder->memory->read(decoder->memory, address, out, size);
    if (got < size)
        note_short_read(decoder, (struct short_read){NULL, address, got, size});
    return got == size;
}

/* A struct of which the target has `size` bytes, and the rest is taken as zeroes. */
bool fetch_zero_filled(struct decoder *decoder, const struct type *type, target_addr address,
                       uint64_t size, struct record *record);

/* An unsigned integer of up to 8 bytes. */
uint64_t load_number(const void *bytes, size_t size);
int64_t sign_extend(uint64_t number, size_t size);

/* A member by name. One that is absent is 0. */
uint64_t record_number(const struct decoder *decoder, const struct record *record,
                       const char *name);
/* Adds such a member's value to `parent`. */
struct value *add_member(struct decoder *decoder, struct value *parent, const struct record *record,
                         const char *name);

/* Decoding by type. */

/* A scalar or a pointer, from its number. */
struct value *show_as(struct decoder *decoder, const struct type *type, uint64_t number);
/* Any type, from `size` bytes that are already copied. */
struct value *show_copied(struct decoder *decoder, const struct type *type, const void *bytes,
                          size_t size);
struct value *show_fetched(struct decoder *decoder, const struct record *record);
/* A struct as it would be shown if it had no hook. */
struct value *show_members(struct decoder *decoder, const struct record *record);
/* A pointer as it would be shown if it had no hook. */
struct value *show_pointer(struct decoder *decoder, const struct type *pointer,
                           target_addr address);

/* What lies at an address. Each shows the address itself if that cannot be read. */

struct value *show_at(struct decoder *decoder, const struct type *type, target_addr address);
struct value *show_array_at(struct decoder *decoder, const struct type *item, target_addr address,
                            uint64_t count);
struct value *show_bytes_at(struct decoder *decoder, target_addr address, uint64_t size);
struct value *show_string_at(struct decoder *decoder, target_addr address, uint64_t limit);

typedef struct value *data_shower(struct decoder *decoder, target_addr address, uint64_t size);
/* Shows at most `total` bytes of data, each buffer through `show_data`, such as show_bytes_at. */
struct value *show_iovecs_at(struct decoder *decoder, target_addr address, uint64_t count,
                             uint64_t total, data_shower *show_data);

/* How many items of an array are shown. */
static inline uint64_t item_limit(const struct decoder *decoder)
{
    const struct decode_options *options = decoder->options;
    if (options->unabbreviated)
        return ITEM_LIMIT;
    return options->array_limit ? options->array_limit : options->string_limit;
}

/* Marks an array that shows at most item_limit items, so that a replay can show fewer. */
static inline struct value *limited(const struct decoder *decoder, struct value *array)
{
    if (!decoder->options->unabbreviated && !decoder->options->array_limit)
        array->marks |= MARK_LIMITED;
    return array;
}

/* Ends an array that runs into memory which cannot be read. */
void add_fault(struct decoder *decoder, struct value *array, target_addr address);
/* Adds the bytes from `known` to `size` of a struct, unless they are all zero. */
void add_unknown_tail(struct decoder *decoder, struct value *parent, target_addr address,
                      size_t known, uint64_t size);

/* Walking a call's parameters, through whichever tails its choices come to. */

struct decode_progress first_parameter(const struct type *call);
/* The type of `progress->next`, or NULL at the end. */
const struct type *next_parameter(struct decoder *decoder, struct decode_progress *progress);
/* Moves past that parameter, and returns where it is. */
struct source pass_parameter(const struct decoder *decoder, struct decode_progress *progress,
                             const struct type *type);

/* For a `visit_data` hook: one decode_each_buffer in progress. */
struct buffer_visit {
    int fd;
    bool written;
    void (*visit)(void *context, const struct data_buffer *buffer);
    void *context;
    unsigned message; /* for data_buffer.message */
};

void visit_iovecs(const struct decoder *decoder, const struct buffer_visit *visit,
                  target_addr address, uint64_t count, uint64_t total);

/* For a call's `finish` hook. */

static inline struct value *add_argument(struct decoder *decoder, const char *name,
                                         struct value *value)
{
    return value_add(&decoder->decoded->arguments, name, value);
}

/* Adds to what follows the result in parentheses. */
static inline struct value *add_note(struct decoder *decoder, const char *name, struct value *value)
{
    return value_add(&decoder->decoded->notes, name, value);
}
