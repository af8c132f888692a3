/*
 * Reads the records of one block at a time, and trusts none of it. Whatever makes no sense sets
 * `failed`, after which nothing that was read may be used. A shared object is read when it is first
 * needed, and lasts as long as the block.
 */
#pragma once

#include "arch/abi.h"
#include "base/arena.h"
#include "base/map.h"
#include "base/varint.h"
#include "base/vec.h"
#include "sources/recording/fields.h"

struct callee;
struct thread;

struct block_string {
    const char *text;
    const char *interned, *printable; /* NULL until needed */
    unsigned meaning;                 /* for the player; 0 at first */
};

struct block_object {
    struct cursor bytes;
    const struct stored_type *type; /* NULL until it is read */
    const void *object;
};

/* All zeroes is ready for use, once the ABIs are filled in. */
struct unpacker {
    struct cursor block; /* the rest of it */
    bool failed;
    const struct abi *abis[ABI_MAX]; /* of the recording */
    bool lacks_sources;              /* the blocks that had them are lost */
    uint32_t string_limit;           /* to cut arguments to, if it `cuts_strings` */
    bool cuts_strings;
    /* Each may be NULL. The first is for STORED_THREAD. */
    const struct thread *(*thread_at)(struct unpacker *self, uint64_t index);
    void (*met_callee)(struct unpacker *self, struct callee *callee);

    VEC(struct block_string) strings;
    VEC(struct block_object) objects;
    struct arena for_block, for_record, *arena;
    size_t room_for_block, room_for_record; /* so that a small file cannot use up memory */
    unsigned depth;

    /* What outlasts a block, by the id that it was recorded with. */
    struct map callees, locations, devices, sources;
};

void unpacker_deinit(struct unpacker *unpacker);
void unpacker_begin_block(struct unpacker *unpacker, struct cursor block);

/* For a RECORD_SIZED, after its head. Gives its name, or NULL if it was a definition or damaged. */
struct block_string *unpacker_take_record(struct unpacker *unpacker, uint64_t number,
                                          struct cursor *body);

/* Into an object that is all zeroes. What they point to lasts until the next record is taken. */
bool unpacker_fill(struct unpacker *unpacker, struct cursor body, const struct stored_field *fields,
                   void *object);
/* NULL on failure. */
const void *unpacker_read(struct unpacker *unpacker, struct cursor body,
                          const struct stored_type *type);

const void *unpacker_read_shared(struct unpacker *unpacker, uint64_t number,
                                 const struct stored_type *type);

/* NULL on failure. */
static inline const void *unpacker_shared(struct unpacker *unpacker, uint64_t number,
                                          const struct stored_type *type)
{
    const struct block_object *objects = unpacker->objects.items;
    if (number - 1 < unpacker->objects.count && objects[number - 1].type == type)
        return objects[number - 1].object;
    return unpacker_read_shared(unpacker, number, type);
}

/* Interned, as a name with OWN_WORDS is read. */
const char *printable_name(const char *name);
