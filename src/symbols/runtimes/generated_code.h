/*
 * Walking through code that a runtime compiled as it ran, and that so has no unwind tables.
 *
 * At a call, such a frame has the shape that its runtime gives it. But a sample may fall where the
 * frame is half built or half gone, and there only the instructions tell where the caller is.
 */
#pragma once

#include "arch/linkage.h"
#include "base/map.h"
#include "symbols/runtimes/runtime.h"

enum {
    WORD = 8, /* these runtimes are read only on 64-bit machines */
    FRAME_RECORD_SIZE = 2 * WORD,
    SMALLEST_PAGE = 4096,
};

/* All that is needed to go on from a frame of generated code. `fp` is 0 if it is unknown. */
struct frame_place {
    target_addr pc, sp, fp;
};

struct frame_place walk_place(const struct runtime_walk *walk);
/* 0 unless the frame was interrupted: a call leaves little in the registers. */
uint64_t walk_register(const struct runtime_walk *walk, unsigned number);
enum runtime_step walk_return_to(struct runtime_walk *walk, struct frame_place caller);
enum runtime_step walk_end(struct runtime_walk *walk, enum unwind_end end);

/* From the frame pointer and return address that lie at `record`, the top of a frame. */
bool caller_by_record(const struct stack_origin *origin, target_addr record,
                      struct frame_place *caller);
/* For an interrupted function that has left the stack as it found it. */
bool caller_at_entry(const struct runtime_walk *walk, struct frame_place *caller);
/*
 * Follows the code of an interrupted frame a little way. True if it returns, or begins to build its
 * frame, with no need of the frame pointer. Then `caller->pc` is 0 if the code has moved the return
 * address to some register.
 */
bool caller_by_code_ahead(const struct runtime_walk *walk, struct frame_place *caller);

/* Whether a call instruction ends at `pc`. */
bool generated_code_follows_call(const struct stack_origin *origin, target_addr pc);
bool code_step_is_call(const struct code_step *step);
/* Whether it points the frame pointer at a new frame. */
bool code_step_opens_frame(const struct abi *abi, const struct code_step *step);

/* For `find_chain`. With no list of frames, only stacks of native code alone become known. */
void find_no_chain(struct runtime *self, const struct stack_origin *origin,
                   struct frame_chain *chain);

/*
 * For `finish`. What a runtime does for the innermost frame of its language says why that is slow.
 * How it calls the language does not: its frames there are machinery, or those that `is_own`
 * accepts.
 */
void mark_machinery_under(struct stack *stack, enum language language,
                          const struct runtime *runtime,
                          bool (*is_own)(const struct location *location));

/* A native frame that is in no file, shown as "[name]". */
const struct location *locate_stub(const char *name);

/* The readable part of `size` bytes, in `storage`. */
static inline struct cursor peek_bytes(const struct memory *memory, target_addr address,
                                       void *storage, size_t size)
{
    return (struct cursor){storage, memory->read(memory, address, storage, size)};
}

/* For a record of unknown size, which may end where a mapping does. Empty if it has a hole. */
static inline struct cursor peek_record(const struct memory *memory, target_addr address,
                                        void *storage, size_t size)
{
    struct cursor bytes = peek_bytes(memory, address, storage, size);
    bool is_whole = bytes.left == size || (address + bytes.left) % SMALLEST_PAGE == 0;
    return is_whole ? bytes : (struct cursor){0};
}

/* These give 0 for what cannot be read, which no later read or check then accepts. */
static inline uint64_t peek_number(const struct memory *memory, target_addr address, size_t size)
{
    uint64_t value = 0;
    /* A field of a null pointer is not worth a syscall. */
    return address >= SMALLEST_PAGE && memory_read(memory, address, &value, size) ? value : 0;
}

static inline uint64_t peek_word(const struct memory *memory, target_addr address)
{
    return peek_number(memory, address, WORD);
}

static inline uint64_t number_at(struct cursor bytes, uint64_t offset, size_t size)
{
    bytes = cursor_from(bytes, offset);
    return cursor_unsigned(&bytes, size);
}

static inline uint64_t word_at(struct cursor bytes, uint64_t offset)
{
    return number_at(bytes, offset, WORD);
}

/* A key for a cache, from several numbers. */
#define KEY_OF(...) hash_bytes((uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}))
