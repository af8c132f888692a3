/*
 * The code that wraps a library call at its PLT stub: see sources/ptrace/sites/wrapping.h. Any such
 * call may destroy r10, r11 and the flags, so these need no saving. Only a stub's index is put
 * back.
 */
#include "arch/agent.h"
#include "arch/x86_64/forms.h"
#include "arch/x86_64/hook_parts.h"
#include "arch/x86_64/x86_64.h"
#include "arch/x86_64/x86_cpu.h"

#define BOARD(member) offsetof(struct agent_ring, board.member)

static const struct form compare_block_with_zero = {5, {0x65, 0x48, 0x83, 0x3c, 0x25}, 1};
static const struct form compare_block_with_sp = {5, {0x65, 0x48, 0x39, 0x24, 0x25}};
static const struct form store_zero_in_block = {5, {0x65, 0x48, 0xc7, 0x04, 0x25}, 4};
static const struct form store_sp_in_block = {5, {0x65, 0x48, 0x89, 0x24, 0x25}};
static const struct form load_r11_from_block = {5, {0x65, 0x4c, 0x8b, 0x1c, 0x25}};
static const struct form pop_to_block = {4, {0x65, 0x8f, 0x04, 0x25}};
static const struct form push_from_block = {4, {0x65, 0xff, 0x34, 0x25}};
static const struct form set_r11 = {2, {0x41, 0xbb}};
/* These are relative to r11. */
static const struct form load_r10 = {3, {0x4d, 0x8b, 0x93}};
static const struct form store_r10 = {3, {0x4d, 0x89, 0x93}};
static const struct form compare_r10 = {3, {0x4d, 0x3b, 0x93}};
static const struct form increment = {3, {0x49, 0xff, 0x83}};
/* And these to the next instruction. */
static const struct form call_through = {2, {0xff, 0x15}};
static const struct form jump_through = {2, {0xff, 0x25}};
static const struct form branch_if_different = {2, {0x0f, 0x85}};
static const struct form branch_unless_below = {2, {0x0f, 0x83}};

/* Returns what `land` needs. */
static size_t add_branch_ahead(struct code_writer *code, struct form form)
{
    form_add(code, form, 0);
    return code->size;
}

static void land(struct code_writer *code, size_t branch_end)
{
    uint32_t distance = (uint32_t)(code->size - branch_end);
    if (!code->overflowed)
        memcpy(code->bytes + branch_end - sizeof distance, &distance, sizeof distance);
}

/* Only the hooks in C keep tallies. */
static void add_hook(struct code_writer *code, const struct wrapper *wrapper, enum hook_kind kind)
{
    uint32_t descriptor = kind == HOOK_WRAPPED_ENTRY ? wrapper->entry_hook : wrapper->return_hook;
    if (wrapper->is_hot) {
        x86_64_write_inline_hook(code, kind, descriptor, false);
        return;
    }
    x86_64_agent.open_hook(code);
    if (wrapper->is_tallied)
        x86_64_agent.call_hook(code, 0, descriptor, false);
    else
        x86_64_agent.call_quick_hook(code, kind, descriptor);
    code->state = state_after_hook(code->state, kind);
    x86_64_agent.close_hook(code);
}

static void add_through(struct code_writer *code, struct form form, const struct wrapper *wrapper)
{
    if (wrapper->stub_index != NO_STUB_INDEX)
        form_add(code, set_r11, (uint64_t)wrapper->stub_index);
    form_add(code, form, wrapper->slot - (code_here(code) + form.size + sizeof(uint32_t)));
}

/* The callee finds the stack as it would have, but for the address that it returns to. */
static void add_call(struct code_writer *code, const struct wrapper *wrapper)
{
    form_add(code, pop_to_block, BLOCK(wrap.return_address));
    code->state.is_hook = false;
    code->state.wrap = WRAP_POPPED;
    add_through(code, call_through, wrapper);
    code->state.wrap = WRAP_RETURNED;
    code->state.probes_done = 0;
}

/* The processor expects a return only if the program has made a call. */
static void add_return(struct code_writer *code, const struct wrapper *wrapper)
{
    if (wrapper->return_address) {
        /* As `ret` would leave it: hardened code checks. */
        form_add(code, load_r11_from_block, BLOCK(wrap.return_address));
        ADD_BYTES(code, 0x4c, 0x89, 0x5c, 0x24, 0xf8); /* mov %r11, -8(%rsp) */
        form_add(code, store_zero_in_block, BLOCK(wrap.frame));
        x86_write_jump(code, wrapper->return_address);
        return;
    }
    form_add(code, push_from_block, BLOCK(wrap.return_address));
    code->state.wrap = WRAP_PUSHED;
    form_add(code, store_zero_in_block, BLOCK(wrap.frame));
    ADD_BYTES(code, 0xc3); /* ret */
}

/* Returns the branch that is taken if the call turns out to be slow. */
static size_t add_watched_call(struct code_writer *code, const struct wrapper *wrapper,
                               size_t count)
{
    form_add(code, store_sp_in_block, BLOCK(wrap.frame));
    add_call(code, wrapper);
    form_add(code, load_r11_from_block, BLOCK(ring));
    form_add(code, load_r10, BOARD(beat));
    form_add(code, compare_r10, BOARD(beat_at_entry));
    size_t if_slow = add_branch_ahead(code, branch_if_different);
    form_add(code, increment, count);
    code->state.wrap = WRAP_FINISHED;
    add_return(code, wrapper);
    return if_slow;
}

static void add_instant_call(struct code_writer *code, const struct wrapper *wrapper, size_t count)
{
    form_add(code, increment, count);
    code->state.is_hook = false;
    code->state.probes_done = 1;
    add_through(code, jump_through, wrapper);
}

/* Returns as add_watched_call, or 0. */
static size_t add_counted_call(struct code_writer *code, const struct wrapper *wrapper)
{
    size_t tally = BOARD(tallies) + wrapper->function * sizeof(struct tally);
    size_t count = tally + offsetof(struct tally, count);
    begin_using_block(code);
    form_add(code, compare_block_with_zero, BLOCK(wrap.frame));
    size_t if_nested = add_branch_ahead(code, branch_if_different);
    form_add(code, load_r11_from_block, BLOCK(ring));
    form_add(code, load_r10, count);
    form_add(code, compare_r10, tally + offsetof(struct tally, limit));
    size_t if_due = add_branch_ahead(code, branch_unless_below);
    form_add(code, load_r10, BOARD(beat));
    form_add(code, store_r10, BOARD(beat_at_entry));
    size_t if_slow = 0;
    /* With no call made, the function's return would be mispredicted. */
    if (wrapper->is_instant && !wrapper->return_address)
        add_instant_call(code, wrapper, count);
    else
        if_slow = add_watched_call(code, wrapper, count);
    land(code, if_nested);
    land(code, if_due);
    return if_slow;
}

static void push_return_address(struct code_writer *code, target_addr address)
{
    uint8_t load[2 + sizeof address] = {0x49, 0xbb}; /* movabs $address, %r11 */
    memcpy(load + 2, &address, sizeof address);
    code_add(code, load, sizeof load);
    ADD_BYTES(code, 0x41, 0x53); /* push %r11 */
}

void x86_64_write_wrapper(struct code_writer *code, const struct wrapper *wrapper)
{
    struct code_point entering = code->state;
    entering.pushed_for_call = wrapper->return_address;
    if (wrapper->return_address)
        push_return_address(code, wrapper->return_address);
    entering.wrap = WRAP_ENTERING;
    entering.wrapped = wrapper->function;
    code->state = entering;
    size_t if_slow = wrapper->is_tallied ? add_counted_call(code, wrapper) : 0;

    code->state = entering;
    add_hook(code, wrapper, HOOK_WRAPPED_ENTRY);
    entering.probes_done = 1;
    form_add(code, compare_block_with_sp, BLOCK(wrap.frame));
    size_t if_not_wrapped = add_branch_ahead(code, branch_if_different);
    add_call(code, wrapper);

    if (if_slow)
        land(code, if_slow);
    add_hook(code, wrapper, HOOK_WRAPPED_RETURN);
    add_return(code, wrapper);
    land(code, if_not_wrapped);
    code->state = entering;
    add_through(code, jump_through, wrapper);
}

target_addr x86_64_slot_of_stub(const struct instruction *jump)
{
    enum {
        PREFIX_BND = 0xf2
    };
    const uint8_t *bytes = jump->bytes + (jump->bytes[0] == PREFIX_BND);
    if (memcmp(bytes, jump_through.bytes, jump_through.size) != 0 &&
        memcmp(bytes, call_through.bytes, call_through.size) != 0)
        return 0;
    int32_t distance;
    memcpy(&distance, bytes + jump_through.size, sizeof distance);
    return jump->address + jump->size + (uint64_t)distance;
}

int64_t x86_64_index_of_stub(const uint8_t lead[static STUB_LEAD_SIZE])
{
    uint32_t index;
    memcpy(&index, lead + set_r11.size, sizeof index);
    return memcmp(lead, set_r11.bytes, set_r11.size) == 0 ? (int64_t)index : NO_STUB_INDEX;
}
