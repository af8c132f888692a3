/*
 * An interpreter's frames lie on the heap, and their names may be gone before the engine looks. So
 * the agent sends only a fingerprint of the whole stack, and only one that the engine has met at a
 * stop, where it read the names. Both take fingerprints with the code here.
 */
#pragma once

#include "base/types.h"

enum {
    CHAIN_TEXTS = 3,
    FINGERPRINT_FRAME_LIMIT = 1024,
    FINGERPRINT_TEXT_WORDS = 8,
};

/* One thread's list of frames. Short members are offsets. All zeroes is an empty list. */
struct frame_chain {
    /* The thread's record may be freed, and given to another. Then this word is not `owner`. */
    target_addr owner_slot;
    uint64_t owner;
    target_addr head;       /* points to the innermost frame, or to something that holds it */
    uint64_t position_mask; /* of the word that tells how far a frame has run */
    bool has_holder;
    uint8_t first_marker; /* a frame whose `kind` byte is this or more has no code; 0 for none */
    uint16_t held_frame;
    uint16_t previous, kind, position, code;
    /* Code may be freed, and other code take its place. These members tell the two apart. */
    uint16_t first_line;
    struct chain_text {
        uint16_t pointer, length, bytes;
    } texts[CHAIN_TEXTS];
};

/* Reads a word of the target, which need not be aligned. */
typedef uint64_t word_reader(const void *context, target_addr address);

#define FINGERPRINT_INLINE static inline __attribute__((always_inline))

FINGERPRINT_INLINE uint64_t fingerprint_add(uint64_t print, uint64_t word)
{
    print = (print ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return print ^ print >> 32;
}

/* By its end, where paths and qualified names differ most. */
FINGERPRINT_INLINE uint64_t fingerprint_of_text(const struct chain_text *text, target_addr code,
                                                word_reader *read, const void *context)
{
    target_addr object = read(context, code + text->pointer);
    uint64_t length = read(context, object + text->length);
    uint64_t print = fingerprint_add(fingerprint_add(0, object), length);
    for (uint64_t i = 0; i < FINGERPRINT_TEXT_WORDS && i * 8 < length; i++)
        print = fingerprint_add(print, read(context, object + text->bytes + length - (i + 1) * 8));
    return print;
}

FINGERPRINT_INLINE uint64_t fingerprint_of_frame(const struct frame_chain *chain, target_addr frame,
                                                 word_reader *read, const void *context)
{
    if (chain->first_marker && (uint8_t)read(context, frame + chain->kind) >= chain->first_marker)
        return 1;
    target_addr code = align_down(read(context, frame + chain->code), 4); /* it may have tags */
    uint64_t print = fingerprint_add(0, code);
    print = fingerprint_add(print, read(context, frame + chain->position) & chain->position_mask);
    print = fingerprint_add(print, (uint32_t)read(context, code + chain->first_line));
    for (size_t i = 0; i < CHAIN_TEXTS; i++)
        print = fingerprint_add(print, fingerprint_of_text(&chain->texts[i], code, read, context));
    return print;
}

/* Completes `print`, which has the native frames. Gives 0 for a list that is too long. */
FINGERPRINT_INLINE uint64_t fingerprint_add_chain(uint64_t print, const struct frame_chain *chain,
                                                  word_reader *read, const void *context)
{
    bool is_own = chain->head && read(context, chain->owner_slot) == chain->owner;
    target_addr frame = is_own ? read(context, chain->head) : 0;
    if (frame && chain->has_holder)
        frame = read(context, frame + chain->held_frame);
    for (size_t count = 0; frame; frame = read(context, frame + chain->previous)) {
        if (++count > FINGERPRINT_FRAME_LIMIT)
            return 0;
        print = fingerprint_add(print, fingerprint_of_frame(chain, frame, read, context));
    }
    return print;
}

enum {
    FINGERPRINT_ROWS = 1 << 14,
    FINGERPRINT_WAYS = 4,
};

/* Those that the engine knows. A fingerprint may be anywhere in the row that its low bits give. */
struct fingerprint_table {
    uint64_t seed; /* of every fingerprint, so a new one empties the table; 0 until it is used */
    uint64_t rows[FINGERPRINT_ROWS][FINGERPRINT_WAYS];
};
