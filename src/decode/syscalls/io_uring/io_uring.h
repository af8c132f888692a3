/* io_uring: what its calls share. */
#pragma once

#include "decode/syscalls/shared.h"

extern const struct constants ring_setup_flags, ring_features, ring_enter_flags, ring_operations,
    ring_entry_flags;
extern const struct type submission_entry;
/* The arguments of io_uring_register that have a file of their own. */
extern const struct type receive_queue_registration, receive_queue_control, ring_query;

struct value *show_queries(struct decoder *decoder, const struct type *pointer, uint64_t address);

/* clang-format off */

#define RESERVED(name, type) {name, type, FIELD_IF_NONZERO}
#define OPERATION            ENUM_OF(1, ring_operations, .marks = MARK_RAW_UNSIGNED)

/* clang-format on */
