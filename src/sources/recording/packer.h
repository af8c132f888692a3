/* Writes the records of one block at a time, and defines strings and objects on first use. */
#pragma once

#include "base/map.h"
#include "base/varint.h"
#include "base/vec.h"
#include "sources/recording/fields.h"

struct thread;

/* All zeroes is ready for use. */
struct packer {
    struct buffer block;
    uint64_t block_count; /* how many came before it */
    /* For STORED_THREAD. May be NULL. */
    bool (*knows_thread)(struct packer *self, const struct thread *thread);
    /* Hears of each object that is defined. May be NULL. */
    void (*defined)(struct packer *self, const struct stored_type *type, const void *object);

    struct map string_numbers, object_numbers;
    VEC(size_t) string_offsets; /* in the block */
    uint64_t object_count;
    struct buffer bodies[STORED_NESTING_LIMIT]; /* of records that are being made */
    size_t depth;
};

void packer_deinit(struct packer *packer);
void packer_next_block(struct packer *packer);

/* A record is made aside, as it must follow the definitions that it needs. */
struct buffer *packer_begin_record(struct packer *packer);
void packer_add_fields(struct packer *packer, const struct stored_field *fields,
                       const void *object);
void packer_end_record(struct packer *packer, const char *name);

/* Those three in one. */
void packer_add_record(struct packer *packer, const char *name, const struct stored_type *type,
                       const void *object);

/* Returns the object's number in this block. It does not ask whether it has one already. */
uint64_t packer_define(struct packer *packer, const struct stored_type *type, const void *object);
