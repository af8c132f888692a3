/* The code that reaches the agent on x86-64, where %gs points to each thread's block. */
#include "arch/agent.h"
#include "arch/x86_64/forms.h"
#include "arch/x86_64/hook_parts.h"
#include "arch/x86_64/x86_64.h"
#include "arch/x86_64/x86_cpu.h"

#include <asm/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

extern const uint8_t agent_image[], agent_image_end[];

enum {
    PRIVILEGED_OUTS = 0x6f
};

/* With four levels of page tables. The kernel refuses a base for %gs from here on. */
#define HIGHEST_USER_ADDRESS UINT64_C(0x7ffffffff000)

/* Each takes an offset from %gs. */
static const uint8_t store_sp[] = {0x65, 0x48, 0x89, 0x24, 0x25};
static const uint8_t load_sp[] = {0x65, 0x48, 0x8b, 0x24, 0x25};
static const uint8_t call_indirect[] = {0x65, 0xff, 0x14, 0x25};

void x86_64_mark_hook(struct code_writer *code, bool is_in_hook)
{
    if (code->marks_hooks)
        form_add(code, (struct form){4, {0x65, 0xc6, 0x04, 0x25}, 1, is_in_hook}, /* movb */
                 BLOCK(paths.is_in_hook));
}

static void open_hook(struct code_writer *code)
{
    begin_using_block(code);
    x86_64_mark_hook(code, true);
    if (code->state.stack != STACK_SAVED)
        x86_add_with_operand(code, store_sp, sizeof store_sp, BLOCK(saved_sp));
    x86_add_with_operand(code, load_sp, sizeof load_sp, BLOCK(stack_top));
    code->state.stack = STACK_SAVED;
}

static void call_hook(struct code_writer *code, target_addr image UNUSED, uint32_t descriptor,
                      bool through_gate)
{
    x86_add_with_operand(code, (const uint8_t[]){0x68}, 1, descriptor); /* push */
    x86_add_with_operand(code, call_indirect, sizeof call_indirect,
                         through_gate ? BLOCK(gate) : BLOCK(hook));
}

static void call_quick_hook(struct code_writer *code, enum hook_kind kind, uint32_t descriptor)
{
    x86_add_with_operand(code, (const uint8_t[]){0x68}, 1, descriptor); /* push */
    x86_add_with_operand(code, call_indirect, sizeof call_indirect,
                         BLOCK(quick_hooks) + kind * sizeof(target_addr));
}

static uint32_t quick_hook_offset(enum hook_kind kind)
{
    return agent_image_header(&x86_64_agent)->port[LABEL_QUICK_HOOKS] + kind * QUICK_HOOK_SIZE;
}

struct hook_labels x86_64_hook_labels(unsigned label, size_t index)
{
    struct hook_labels labels;
    memcpy(&labels,
           agent_image + agent_image_header(&x86_64_agent)->port[label] + index * sizeof labels,
           sizeof labels);
    return labels;
}

static uint32_t counting_hook_offset(enum hook_kind kind)
{
    return x86_64_hook_labels(LABEL_COUNTING_LABELS, kind).start;
}

static void close_hook(struct code_writer *code)
{
    x86_add_with_operand(code, load_sp, sizeof load_sp, BLOCK(saved_sp));
    code->state.stack = STACK_INTACT;
    x86_64_mark_hook(code, false);
    code->state.is_hook = false;
}

/* Undoes lahf, which put five flags in ah, and seto. */
static uint64_t flags_from_frame(uint64_t flags, uint64_t saved)
{
    const uint64_t lahf_flags = 0xd5;
    const uint64_t overflow = 0x800;
    return (flags & ~(lahf_flags | overflow)) | (saved >> 8 & lahf_flags) |
           (saved & 1 ? overflow : 0);
}

static void reload_saved(uint16_t saved, const struct agent_frame *frame,
                         struct registers *registers)
{
    for (size_t i = 0; i < AGENT_FRAME_REGISTERS; i++)
        if ((saved & ~SAVES_FLAGS) >> i & 1)
            registers->word[x86_64_cpu.by_dwarf_number[i]] = frame->value[i];
    if (saved & SAVES_FLAGS)
        registers->word[EFLAGS] = flags_from_frame(registers->word[EFLAGS], frame->flags);
}

/* `offset` counts from the start of the hook. */
static enum agent_progress recover_quick(uint32_t offset, const struct agent_frame *frame,
                                         struct registers *registers)
{
    const uint32_t *port = agent_image_header(&x86_64_agent)->port;
    const struct hook_labels labels = {.saved = port[LABEL_QUICK_SAVED],
                                       .complete = port[LABEL_QUICK_COMPLETE],
                                       .saves = SAVES_FIRST(3)};
    reload_saved(hook_labels_saved_at(&labels, offset), frame, registers);
    return offset < labels.complete ? AGENT_IN_HOOK : AGENT_MAYBE_RECORDED;
}

static enum agent_progress recover(uint32_t offset, struct agent_frame *frame,
                                   struct registers *registers)
{
    const struct agent_header *header = agent_image_header(&x86_64_agent);
    if (offset >= quick_hook_offset(0) && offset < quick_hook_offset(QUICK_HOOK_KINDS))
        return recover_quick((offset - quick_hook_offset(0)) % QUICK_HOOK_SIZE, frame, registers);
    for (enum hook_kind kind = 0; kind < QUICK_HOOK_KINDS; kind++) {
        struct hook_labels labels = x86_64_hook_labels(LABEL_COUNTING_LABELS, kind);
        if (offset < labels.start || offset >= labels.end)
            continue;
        reload_saved(hook_labels_saved_at(&labels, offset), frame, registers);
        return offset >= labels.finished && offset < labels.rest ? AGENT_FINISHED : AGENT_IN_HOOK;
    }
    if (offset <= header->syscall)
        return AGENT_BEFORE_SYSCALL;
    if (offset < header->hook)
        return AGENT_AFTER_SYSCALL;
    if (offset < header->port[LABEL_REGISTERS_SAVED])
        return AGENT_IN_HOOK;
    for (size_t i = 0; i < AGENT_FRAME_REGISTERS; i++)
        registers->word[x86_64_cpu.by_dwarf_number[i]] = frame->value[i];
    if (offset < header->port[LABEL_FRAME_COMPLETE])
        return AGENT_IN_HOOK;
    reload_saved(SAVES_FLAGS, frame, registers);
    return AGENT_MAYBE_RECORDED;
}

static void fix_jump_byte(struct placement *placement, unsigned form, size_t at, uint8_t value)
{
    size_t shift = 8 * (at - form - 1);
    placement->mask |= 0xffU << shift;
    placement->value = (placement->value & ~(0xffU << shift)) | (uint32_t)value << shift;
}

/*
 * Form n is `jmp rel32` behind n prefixes that do nothing. They move the displacement, the only
 * part that can be made to hold breakpoints, over later bytes.
 */
static bool place_jump(target_addr from, unsigned form, uint32_t boundaries,
                       struct placement *placement)
{
    *placement = (struct placement){.origin = from + X86_JUMP_SIZE + form, .reach = 0x7f000000};
    for (size_t at = form + 1; at < X86_JUMP_SIZE + form; at++)
        if (boundaries >> at & 1)
            fix_jump_byte(placement, form, at, X86_BREAKPOINT);
    /*
     * A breakpoint as the top byte leads 850 MB down, which is below zero for a program that is not
     * position-independent. `outs` leads up instead, and stops a thread as surely, with SIGSEGV.
     */
    const uint32_t top = UINT32_C(0xff) << 24;
    if ((placement->mask & top) && from < (uint32_t) - (placement->value & top))
        placement->value = (placement->value & ~top) | (uint32_t)PRIVILEGED_OUTS << 24;
    return (boundaries & ((2U << form) - 1)) == 0;
}

static void encode_jump(target_addr from, unsigned form, target_addr to, uint8_t *bytes)
{
    enum {
        IGNORED_SEGMENT_PREFIX = 0x2e
    };
    memset(bytes, IGNORED_SEGMENT_PREFIX, form);
    bytes[form] = X86_JUMP;
    uint32_t distance = (uint32_t)(to - (from + X86_JUMP_SIZE + form));
    memcpy(bytes + form + 1, &distance, sizeof distance);
}

static void add_hook_and_return(struct code_writer *code, enum hook_kind kind, uint32_t descriptor,
                                bool is_quick)
{
    open_hook(code);
    if (is_quick)
        call_quick_hook(code, kind, descriptor);
    else
        call_hook(code, 0, descriptor, false);
    close_hook(code);
    code_add(code, (const uint8_t[]){0xc3}, 1);
}

static target_addr write_rehearsal(struct code_writer *code, target_addr image UNUSED,
                                   uint32_t entry_hook, uint32_t return_hook, bool is_quick)
{
    x86_add_with_operand(code, (const uint8_t[]){0xe8}, 1, 0); /* call, aimed below */
    size_t after_call = code->size;
    target_addr return_site = code_here(code);
    x86_write_jump(code, code_here(code) + X86_JUMP_SIZE); /* as a site would */
    add_hook_and_return(code, HOOK_RETURN, return_hook, is_quick);
    uint32_t distance = (uint32_t)(code->size - after_call);
    memcpy(code->bytes + after_call - sizeof distance, &distance, sizeof distance);
    add_hook_and_return(code, HOOK_PROBE, entry_hook, is_quick);
    return return_site;
}

static bool use_block(struct agent_block *block)
{
    return syscall(SYS_arch_prctl, ARCH_SET_GS,
                   block ? (uintptr_t)block + BLOCK_REGISTER_BIAS : 0) == 0;
}

static uint64_t ticks(void)
{
    return __builtin_ia32_rdtsc();
}

const struct abi_agent x86_64_agent = {
    .image = agent_image,
    .image_end = agent_image_end,
    .block_register = GS_BASE,
    .block_bias = BLOCK_REGISTER_BIAS,
    .highest_block = HIGHEST_USER_ADDRESS - BLOCK_REGISTER_BIAS,
    .has_coherent_code = true,
    .ticks = ticks,
    .open_hook = open_hook,
    .call_hook = call_hook,
    .call_quick_hook = call_quick_hook,
    .quick_hook_offset = quick_hook_offset,
    .counting_hook_offset = counting_hook_offset,
    .write_inline_hook = x86_64_write_inline_hook,
    .flags_are_dead = x86_64_flags_are_dead,
    .reload_saved = reload_saved,
    .close_hook = close_hook,
    .hook_call_size = sizeof call_indirect + sizeof(uint32_t),
    .write_bypass = x86_64_write_bypass,
    .slot_of_stub = x86_64_slot_of_stub,
    .write_wrapper = x86_64_write_wrapper,
    .index_of_stub = x86_64_index_of_stub,
    .stub_index_register = 11,
    .recover = recover,
    .jump_size = X86_JUMP_SIZE,
    .jump_forms = 4,
    .place_jump = place_jump,
    .fix_jump_byte = fix_jump_byte,
    .encode_jump = encode_jump,
    .write_rehearsal = write_rehearsal,
    .use_block = use_block,
};
