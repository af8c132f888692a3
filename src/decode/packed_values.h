/*
 * Values as bytes, for recordings. They hold every name that they show, so they mean the same to a
 * release with other tables, or for another architecture. docs/recording-format.md gives the
 * layout.
 *
 * Unpacking trusts nothing: what makes no sense ends the value there, as "...".
 */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "decode/decode.h"
#include "decode/operands.h"
#include "model/descriptor_namer.h"

/* One half of a call, or a siginfo. */
struct packed_call {
    struct cursor values;
    struct cursor operands;       /* of an entry */
    const uint32_t *string_limit; /* to cut the values to; or NULL */
};

void pack_value(struct buffer *out, const struct value *value);
struct value *unpack_value(struct arena *arena, struct cursor bytes);

void pack_call(struct buffer *out, const struct decoded_call *decoded);
/* Replaces all that `decoded` shows. */
void unpack_call(struct decoded_call *decoded, const struct packed_call *packed);

/*
 * What decode_any_operand would offer, and where each descriptor leads: as the call's event says if
 * it `resolves`, or else as `namer` does, which may be NULL.
 */
void pack_operands(struct buffer *out, const struct event *entry, bool resolves,
                   struct descriptor_namer *namer);
/* Whether the namer gives those paths for this entry too. */
bool packed_paths_hold(struct cursor operands, const struct event *entry,
                       struct descriptor_namer *namer);
bool packed_any_operand(const struct event *entry, const struct operand_filter *filter);
bool packed_descriptor_path(const struct packed_call *packed, int fd, char *path, size_t size);
