/* A tape holds the reads that were made of some memory, and can then stand in for it. */
#pragma once

#include "base/memory.h"
#include "base/varint.h"
#include "model/event.h"

/* Reads through it are appended to the tape. */
struct taping_memory {
    struct memory memory;
    const struct memory *source;
    struct buffer *tape;
};

struct taping_memory taping_memory_of(const struct memory *source, struct buffer *tape);

/*
 * For a string of which only the length matters: what `copied` lacks comes from the process, and
 * every byte but a zero reads as the same letter.
 */
struct blanked_memory {
    struct memory memory;
    const struct memory *copied;
    struct address_space *space;
    const struct buffer *tape; /* it reads nothing more once that is very long */
};

struct blanked_memory blanked_memory_of(const struct event *event, const struct buffer *tape);

/* Whether each read would give the same now. It takes no tape of more than TAPE_CHECK_LIMIT. */
bool tape_matches(struct cursor tape, const struct memory *memory);

enum {
    TAPE_CHECK_LIMIT = 4096
};

/* It can read only what is on the tape. */
struct taped_memory {
    struct memory memory;
    struct cursor tape;
    struct cursor next; /* the read that is likely to come next */
};

struct taped_memory taped_memory_of(struct cursor tape);
