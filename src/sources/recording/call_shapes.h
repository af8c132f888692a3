/*
 * A shape is all of a call's entry or exit but its times, with the arguments decoded. A program
 * makes the same calls over and over, so recent shapes are kept: a call whose words and memory are
 * those of a kept shape is neither decoded nor written again. The shape of a plain function's call
 * leaves its words and memory out: see plain_calls.h.
 */
#pragma once

#include "sources/recording/stored.h"

/* Its unused parts are zero. */
struct shape_key {
    uint64_t owner; /* an entry's callee, or the serial of an exit's entry */
    uint64_t marks;
    uint64_t result, digest;
    uint64_t space_version;
    target_addr caller, stack_args;
    uint64_t integers[CALL_INTEGER_WORDS];
};

struct call_shape {
    struct shape_key key;
    uint64_t serial;
    size_t users;
    bool can_recur;
    struct cursor tape; /* the memory that decoding it read */
    /* For the recorder: its number in that block. The number is 0 at first. */
    uint64_t block, number;
    union {
        struct stored_entry entry;
        struct stored_exit exit;
    };
    uint8_t bytes[];
};

void shape_release(struct call_shape *shape);

/* One call, from its entry to its exit. All zeroes is ready for use, and it can be reused. */
struct shaped_call {
    struct call_shape *entry;
    struct decoded_call decoded;
    bool is_decoded; /* its entry is */
};

void shaped_call_deinit(struct shaped_call *call);

struct shape_config {
    bool decodes;
    bool resolves_descriptors;
    bool keeps_callers;
    struct descriptor_namer *const *namer; /* which is NULL if there is none */
};

struct call_shapes *call_shapes_create(struct shape_config config);
void call_shapes_destroy(struct call_shapes *shapes);

/* Each result lasts until the next call, and an entry's as long as `shaped` has it. */
struct call_shape *shape_of_entry(struct call_shapes *shapes, struct shaped_call *shaped,
                                  const struct event *entry);
struct call_shape *shape_of_exit(struct call_shapes *shapes, struct shaped_call *shaped,
                                 const struct event *exit);
