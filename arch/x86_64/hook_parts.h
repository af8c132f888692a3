/* What the files that write hooks share with each other, and with agent_entry.S. */
#pragma once

/* In a set of saved registers, whose other bits go by DWARF numbers. */
#define SAVES_FLAGS (1 << 15)
#define SAVES_FIRST(count) (SAVES_FLAGS | ((1 << (count)) - 1))

/* In a template, this constant stands for the descriptor: see inline_hooks.inc. */
#define INLINE_DESCRIPTOR 0x7e5c7e50
/* Of the code that runs the shared hook when a copy has failed. */
#define INLINE_EXIT_SIZE 40

#ifndef __ASSEMBLER__
#include "arch/agent.h"

/* What agent_entry.S puts in agent_header.port. */
enum {
    LABEL_REGISTERS_SAVED,
    LABEL_FRAME_COMPLETE,
    LABEL_QUICK_HOOKS,
    /* These two count from the start of a quick hook. */
    LABEL_QUICK_SAVED,
    LABEL_QUICK_COMPLETE,
    LABEL_COUNTING_LABELS,
    LABEL_INLINE_LABELS,
};

/* A counting hook or a template, by its offsets in the image. */
struct hook_labels {
    uint32_t start;
    uint32_t saved, complete;     /* from here on, the frame has the registers; and the flags */
    uint32_t finished, rest, end; /* it has done its work from `finished` up to `rest` */
    uint32_t saves;
};

/* One of the list at `label`. */
struct hook_labels x86_64_hook_labels(unsigned label, size_t index);

/* The set that the frame holds when a thread is at `offset`. */
static inline uint16_t hook_labels_saved_at(const struct hook_labels *labels, uint32_t offset)
{
    if (offset < labels->saved)
        return 0;
    return (uint16_t)(offset < labels->complete ? labels->saves & ~SAVES_FLAGS : labels->saves);
}

static inline struct code_point state_after_hook(struct code_point state, enum hook_kind kind)
{
    if (kind == HOOK_WRAPPED_RETURN)
        state.wrap = WRAP_FINISHED;
    else if (kind != HOOK_RETURN)
        state.probes_done++;
    return state;
}

void x86_64_mark_hook(struct code_writer *code, bool is_in_hook);
void x86_64_write_inline_hook(struct code_writer *code, enum hook_kind kind, uint32_t descriptor,
                              bool keeps_flags);
#endif
