/*
 * How to get from a frame to its caller's, at one pc.
 *
 * Reading unwind tables takes microseconds, but nearly every answer has one shape: the frame's base
 * (the CFA) is a register plus a constant, and a few registers lie at constants from it. A rule
 * keeps that shape, so that using it again takes nanoseconds. Rules last until exit.
 */
#pragma once

#include "arch/abi.h"
#include "arch/unwind.h"

#include <elfutils/libdw.h>

struct object_file;

enum rule_kind {
    RULE_OFFSETS,
    RULE_EXPRESSIONS, /* it does not have that shape: `table_row` must be evaluated */
    RULE_OUTERMOST,
};

struct saved_register {
    int32_t offset; /* from the CFA */
    uint8_t number;
};

struct unwind_rule {
    enum rule_kind kind;
    bool is_signal_return;
    bool is_guess;        /* no table vouches for it */
    bool returns_by_link; /* the return address is still in the link register */
    bool uses_frame_record;
    uint8_t cfa_register;
    uint8_t saved_count;
    int32_t cfa_offset;
    int32_t pc_offset; /* if not 0, where a signal frame keeps the pc apart from the registers */
    Dwarf_Frame *table_row;
    struct saved_register saved[FRAME_REGISTER_COUNT];
};

static inline void unwind_rule_save(struct unwind_rule *rule, unsigned number, int64_t offset)
{
    if (number == PROGRAM_COUNTER)
        rule->pc_offset = (int32_t)offset;
    else if (rule->saved_count < COUNT_OF(rule->saved))
        rule->saved[rule->saved_count++] =
            (struct saved_register){(int32_t)offset, (uint8_t)number};
}

static inline int32_t pushed_by_call(const struct abi *abi)
{
    return abi->unwind->has_link_register ? 0 : (int32_t)abi->word_size;
}

/* From the file's tables, or else from its code. `file` must have an ABI. */
const struct unwind_rule *unwind_rule_at(struct object_file *file, target_addr pc,
                                         bool is_return_address);

/* For code of which nothing is known. */
const struct unwind_rule *frame_pointer_rule(const struct abi *abi);

/* For the first instruction of any function. */
const struct unwind_rule *entry_rule(const struct abi *abi);

/* NULL if the code at `pc` is none that the ABI knows. */
const struct signal_trampoline *signal_trampoline_at(struct object_file *file, target_addr pc);

enum entry_verdict {
    ENTRY_UNKNOWN,
    ENTRY_CALLED,     /* the return address is where a call leaves it */
    ENTRY_NOT_CALLED, /* the middle of a function, a trampoline, or where a thread begins */
};

/* What .eh_frame says of how `address` is reached. */
enum entry_verdict unwind_entry_verdict(struct object_file *file, target_addr address);
