/* What capabilities and filter programs lend to other families. */
#pragma once

#include "decode/rows.h"

extern const struct constants capability_names;

/* struct sock_fprog. The two differ in what they make of an instruction's constant. */
extern const struct type seccomp_filter_program, socket_filter_program;
extern const struct type socket_filter_instruction, seccomp_instruction;
extern const struct constants seccomp_actions, seccomp_filter_flags;

/* The operation of a classic or an extended BPF instruction: BPF_LD|BPF_W|BPF_ABS. */
struct value *show_filter_code(struct decoder *decoder, uint16_t code, bool is_extended);
