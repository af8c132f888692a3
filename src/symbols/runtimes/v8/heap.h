/*
 * Objects on V8's heap. A word is a small integer or a *tagged* pointer, whose lowest bit is set.
 *
 * The collector moves objects and reuses their memory, perhaps since a stack was copied. So nothing
 * is kept by its address alone: each cache is keyed by what its objects held when they were read.
 */
#pragma once

#include "base/buffer.h"
#include "symbols/runtimes/generated_code.h"
#include "symbols/runtimes/v8/heap_layout.h"

enum {
    OBJECT_HEAD_SIZE = 96,
    MOST_CACHED = 1 << 16,
    NO_OBJECT = 0xffff + 1, /* a type */
};

/* All that is known of one process's V8. Worker threads have heaps of their own, and share this. */
struct v8 {
    struct runtime runtime;
    bool was_tried, is_known;
    struct heap_layout layout;
    struct map types;                                     /* by the address of a map */
    struct map functions, scripts, owners, places, sites; /* each is of the file that fills it */
    struct map interpreter_pcs;                           /* those seen in interpreted frames */
    bool has_sought_sizes;
    struct cursor sizes; /* of bytecodes; empty if the file is stripped of them */
    uint8_t size_table[1024];
};

struct js_heap {
    struct v8 *v8;
    const struct heap_layout *layout;
    const struct memory *memory;
};

/* The start of an object. */
struct object {
    target_addr address; /* untagged */
    uint32_t type;
    uint8_t head[OBJECT_HEAD_SIZE];
};

static inline bool is_tagged(uint64_t word)
{
    return word & 1;
}

static inline int32_t small_integer(uint64_t word)
{
    return (int32_t)(word >> 32);
}

/* Takes a weak pointer too, and follows one to an object that has just been moved. */
struct object object_at(const struct js_heap *heap, uint64_t tagged);

static inline uint64_t object_number(const struct object *object, uint64_t offset, size_t size)
{
    return number_at((struct cursor){object->head, sizeof object->head}, offset, size);
}

static inline uint64_t object_word(const struct object *object, uint64_t offset)
{
    return object_number(object, offset, WORD);
}

/* 0 if it has no such item. */
uint64_t array_item(const struct js_heap *heap, const struct object *array, uint64_t index);
/* Replaces `bytes` with those of an array of bytes. The result has failed if that is damaged. */
struct cursor array_bytes(const struct js_heap *heap, uint64_t tagged, struct buffer *bytes);

/* Where a string's characters lie, if they are all together. */
struct flat_string {
    target_addr units;
    uint64_t length;
    size_t unit_size;
};

/* Calls `take` for each part of a string in turn. False if it is no string, or is damaged. */
bool string_for_each_part(const struct js_heap *heap, uint64_t tagged,
                          bool (*take)(void *context, struct flat_string part), void *context);

/* Interned; NULL if it is no string. */
const char *short_string(const struct js_heap *heap, uint64_t tagged);
/* Whether it is sound, but has no characters to read: `undefined`, or a string kept by C++ alone.
 */
bool is_opaque(const struct js_heap *heap, uint64_t tagged);
/* As short_string, but empty for such an object. */
const char *optional_string(const struct js_heap *heap, uint64_t tagged);

/* Makes room for one more entry, by forgetting them all if there are too many. */
void cache_make_room(struct map *cache);
