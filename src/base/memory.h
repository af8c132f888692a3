/*
 * A target's memory as it was at an event. Behind it is a stopped thread, or the bytes that the
 * agent copied, so whoever reads through it works alike under every engine.
 */
#pragma once

#include "base/types.h"

struct memory {
    /* Copies the readable prefix of the range, and returns its size. */
    size_t (*read)(const struct memory *self, target_addr address, void *out, size_t size);
};

/* Nothing in it can be read. */
extern const struct memory memory_nothing;

static inline bool memory_read(const struct memory *memory, target_addr address, void *out,
                               size_t size)
{
    return memory->read(memory, address, out, size) == size;
}
