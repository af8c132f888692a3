/* Hooks for the words that prctl takes on other processors. */
#pragma once

#include "decode/syscalls/shared.h"

/* The `constants` of show_vector_length. */
extern const struct constants sve_flags, sme_flags;

struct value *show_vector_length(struct decoder *decoder, const struct type *type, uint64_t word);
struct value *show_tagging(struct decoder *decoder, const struct type *type, uint64_t word);
struct value *show_vector_control(struct decoder *decoder, const struct type *type, uint64_t word);

/* A result in hexadecimal, followed by what it means as the given type. */
#define DESCRIBED(...) SHOWN_BY(WORD, show_described_result, .target = __VA_ARGS__)
struct value *show_described_result(struct decoder *decoder, const struct type *type,
                                    uint64_t result);
