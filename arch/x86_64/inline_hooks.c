/* Copying a template of inline_hooks.inc into a detour. */
#include "arch/x86_64/forms.h"
#include "arch/x86_64/hook_parts.h"
#include "arch/x86_64/x86_64.h"
#include "arch/x86_64/x86_cpu.h"
#include "base/invariant.h"

static void fill_in_descriptor(struct instruction *instruction, uint32_t descriptor)
{
    uint32_t constant;
    if (instruction->size <= sizeof constant)
        return;
    uint8_t *place = instruction->bytes + instruction->size - sizeof constant;
    memcpy(&constant, place, sizeof constant);
    /* The key of a tail call is one more. */
    if (constant - INLINE_DESCRIPTOR > 1)
        return;
    constant += descriptor - INLINE_DESCRIPTOR;
    memcpy(place, &constant, sizeof constant);
}

static void copy_template(struct code_writer *code, const struct hook_labels *labels,
                          enum hook_kind kind, uint32_t descriptor)
{
    struct code_point before = code->state;
    struct instruction instruction;
    for (uint32_t at = labels->start; at < labels->end; at += instruction.size) {
        bool is_valid = x86_64_decode(x86_64_agent.image + at, labels->end - at, at, &instruction);
        INVARIANT(is_valid, "a template is all instructions");
        fill_in_descriptor(&instruction, descriptor);
        bool is_finished = at >= labels->finished && at < labels->rest;
        code->state = is_finished ? state_after_hook(before, kind) : before;
        code->state.is_inline = true;
        code->state.saved = hook_labels_saved_at(labels, at);
        code_add(code, instruction.bytes, instruction.size);
    }
    code->state = before;
}

void x86_64_write_inline_hook(struct code_writer *code, enum hook_kind kind, uint32_t descriptor,
                              bool keeps_flags)
{
    struct hook_labels labels =
        x86_64_hook_labels(LABEL_INLINE_LABELS, kind + (keeps_flags ? QUICK_HOOK_KINDS : 0));
    begin_using_block(code);
    x86_64_mark_hook(code, true);
    copy_template(code, &labels, kind, descriptor);

    bool marks_hooks = code->marks_hooks;
    size_t exit = code->size;
    code->marks_hooks = false;
    x86_64_agent.open_hook(code);
    x86_64_agent.call_quick_hook(code, kind, descriptor);
    code->state = state_after_hook(code->state, kind);
    x86_64_agent.close_hook(code);
    INVARIANT(code->overflowed || code->size - exit == INLINE_EXIT_SIZE, "a template ends there");

    code->marks_hooks = marks_hooks;
    code->state.is_hook = true;
    x86_64_mark_hook(code, false);
    code->state.is_hook = false;
}
