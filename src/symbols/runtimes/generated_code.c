#include "symbols/runtimes/generated_code.h"

#include "arch/unwind.h"
#include "base/intern.h"

enum {
    STEPS_AHEAD = 48,
    CODE_WINDOW = 256,
    LONGEST_INSTRUCTION = 15,
    LONGEST_CALL = 8,
    X86_PUSH_FRAME_POINTER = 0x55,
};

static uint64_t known_register(const struct runtime_walk *walk, unsigned number)
{
    return walk->registers.known & 1U << number ? walk->registers.value[number] : 0;
}

struct frame_place walk_place(const struct runtime_walk *walk)
{
    const struct abi_unwind *abi = walk->origin->abi->unwind;
    return (struct frame_place){walk->registers.pc, walk->registers.value[abi->stack_pointer],
                                known_register(walk, abi->frame_pointer)};
}

uint64_t walk_register(const struct runtime_walk *walk, unsigned number)
{
    return walk->at_return_address ? 0 : known_register(walk, number);
}

enum runtime_step walk_return_to(struct runtime_walk *walk, struct frame_place caller)
{
    const struct abi_unwind *abi = walk->origin->abi->unwind;
    struct frame_registers *registers = &walk->registers;
    /* An interrupted frame may have taken nothing from the stack, or have given some back. */
    if (walk->at_return_address && caller.sp <= registers->value[abi->stack_pointer])
        return walk_end(walk, UNWIND_TORN);
    registers->pc = caller.pc;
    registers->value[abi->stack_pointer] = caller.sp;
    registers->value[abi->frame_pointer] = caller.fp;
    registers->known = 1U << abi->stack_pointer | (caller.fp ? 1U << abi->frame_pointer : 0);
    walk->at_return_address = true;
    return STEP_TAKEN;
}

enum runtime_step walk_end(struct runtime_walk *walk, enum unwind_end end)
{
    walk->stack->end = end;
    return STEP_LAST;
}

bool caller_by_record(const struct stack_origin *origin, target_addr record,
                      struct frame_place *caller)
{
    uint64_t words[2];
    if (!memory_read(origin->memory, record, words, sizeof words))
        return false;
    *caller = (struct frame_place){words[1] & origin->abi->unwind->code_address_mask,
                                   record + sizeof words, words[0]};
    return true;
}

bool caller_at_entry(const struct runtime_walk *walk, struct frame_place *caller)
{
    const struct abi_unwind *abi = walk->origin->abi->unwind;
    *caller = walk_place(walk);
    if (abi->has_link_register) {
        caller->pc = walk_register(walk, abi->return_address) & abi->code_address_mask;
    } else {
        caller->pc = peek_word(walk->origin->memory, caller->sp);
        caller->sp += WORD;
    }
    return caller->pc != 0;
}

bool code_step_is_call(const struct code_step *step)
{
    return step->kind == STEP_CALL || step->kind == STEP_CALL_SLOT ||
           step->kind == STEP_CALL_REGISTER || step->kind == STEP_CALL_POINTER;
}

bool code_step_opens_frame(const struct abi *abi, const struct code_step *step)
{
    return (step->kind == STEP_COPY || step->kind == STEP_ADD) &&
           (uint8_t)step->destination == abi->unwind->frame_pointer &&
           (uint8_t)step->source == abi->unwind->stack_pointer;
}

/* The thread's state, as it will be after the instructions followed so far. */
struct rehearsal {
    const struct stack_origin *origin;
    target_addr real_sp; /* what lies below it has yet to be written */
    target_addr sp, fp;
    target_addr link;        /* the link register; without one, the first word popped */
    bool has_lost_sp;        /* it has dropped a varying number of arguments */
    bool has_pushed_record;  /* the last push was of the frame pointer */
    target_addr lowest_push; /* of those that wrote over the real stack; or 0 */
};

static uint64_t stack_word(const struct rehearsal *state, target_addr address)
{
    bool is_stale = state->has_lost_sp || address < state->real_sp || address == state->lowest_push;
    return is_stale ? 0 : peek_word(state->origin->memory, address);
}

static void rehearse_pop(struct rehearsal *state, int8_t number, target_addr slot)
{
    const struct abi_unwind *abi = state->origin->abi->unwind;
    if (number == NO_REGISTER || slot < state->real_sp)
        return;
    if ((uint8_t)number == abi->frame_pointer)
        state->fp = stack_word(state, slot);
    else if (abi->has_link_register ? (uint8_t)number == abi->return_address : !state->link)
        state->link = stack_word(state, slot);
}

/* False at an instruction that needs the frame, or that cannot be followed. */
static bool rehearse(struct rehearsal *state, const struct code_step *step, uint8_t first_byte)
{
    const struct abi_unwind *abi = state->origin->abi->unwind;
    uint32_t frame_bit = 1U << abi->frame_pointer;
    bool uses_frame = (step->loses_stack && (uint8_t)step->source == abi->frame_pointer) ||
                      (step->written & frame_bit && step->kind != STEP_POP);
    if (uses_frame || code_step_is_call(step) || (step->ends_flow && step->kind != STEP_BRANCH))
        return false;
    if (step->kind == STEP_POP) {
        rehearse_pop(state, step->destination, state->sp + (uint64_t)step->offset);
        rehearse_pop(state, step->second, state->sp + (uint64_t)step->offset + WORD);
    }
    state->has_lost_sp |= step->loses_stack;
    state->sp += (uint64_t)step->stack_change;
    if (step->stack_change < 0 && state->sp >= state->real_sp)
        state->lowest_push = state->sp;
    state->has_pushed_record |=
        abi->has_link_register ? step->pushed & frame_bit : first_byte == X86_PUSH_FRAME_POINTER;
    return true;
}

static struct frame_place caller_at_return(const struct rehearsal *state)
{
    const struct abi_unwind *abi = state->origin->abi->unwind;
    target_addr sp = state->has_lost_sp ? state->real_sp : state->sp;
    if (abi->has_link_register)
        return (struct frame_place){state->link & abi->code_address_mask, sp, state->fp};
    bool was_moved = state->has_lost_sp || state->sp == state->lowest_push;
    return (struct frame_place){was_moved ? state->link : stack_word(state, sp),
                                state->has_lost_sp ? sp : sp + WORD, state->fp};
}

static bool caller_at_new_frame(struct rehearsal *state, const struct code_step *step,
                                struct frame_place *caller)
{
    const struct abi_unwind *abi = state->origin->abi->unwind;
    target_addr record = state->sp + (step->kind == STEP_ADD ? (uint64_t)step->offset : 0);
    if (!state->has_pushed_record)
        return caller_by_record(state->origin, record, caller);
    state->sp = record + (abi->has_link_register ? FRAME_RECORD_SIZE : WORD);
    state->lowest_push = 0;
    *caller = caller_at_return(state);
    return true;
}

bool caller_by_code_ahead(const struct runtime_walk *walk, struct frame_place *caller)
{
    const struct stack_origin *origin = walk->origin;
    const struct abi *abi = origin->abi;
    struct frame_place place = walk_place(walk);
    struct rehearsal state = {origin, place.sp, place.sp, place.fp};
    if (abi->unwind->has_link_register)
        state.link = walk_register(walk, abi->unwind->return_address);
    uint8_t window[CODE_WINDOW];
    struct code code = {.address = place.pc};
    for (int count = 0; count < STEPS_AHEAD; count++) {
        if (code.bytes.left < LONGEST_INSTRUCTION)
            code.bytes = peek_bytes(origin->heap, code.address, window, sizeof window);
        uint8_t first_byte = (uint8_t)number_at(code.bytes, 0, 1);
        struct code_step step;
        if (!abi->linkage->step(&code, &step))
            return false;
        if (step.kind == STEP_RETURN) {
            *caller = caller_at_return(&state);
            return true;
        }
        if (code_step_opens_frame(abi, &step))
            return !state.has_lost_sp && caller_at_new_frame(&state, &step, caller);
        if (!rehearse(&state, &step, first_byte))
            return false;
        if (step.ends_flow)
            code = (struct code){.address = step.target};
    }
    return false;
}

bool generated_code_follows_call(const struct stack_origin *origin, target_addr pc)
{
    uint8_t before[LONGEST_CALL];
    if (!memory_read(origin->heap, pc - sizeof before, before, sizeof before))
        return false;
    for (size_t size = 2; size <= sizeof before; size++) {
        struct code code = {{before + sizeof before - size, size}, pc - size};
        struct code_step step;
        if (origin->abi->linkage->step(&code, &step) && step.length == size &&
            code_step_is_call(&step))
            return true;
    }
    return false;
}

void find_no_chain(struct runtime *self UNUSED, const struct stack_origin *origin UNUSED,
                   struct frame_chain *chain UNUSED)
{
}

void mark_machinery_under(struct stack *stack, enum language language,
                          const struct runtime *runtime,
                          bool (*is_own)(const struct location *location))
{
    bool is_under = false;
    vec_for_each (frame, &stack->frames) {
        is_under |= frame->location->language == language;
        frame->is_machinery |= is_under && frame->location->file == runtime->module.file &&
                               (!is_own || is_own(frame->location));
    }
}

const struct location *locate_stub(const char *name)
{
    AUTO_FREE char *label = xasprintf("[%s]", name);
    return locate_in_source(LANGUAGE_NATIVE, (struct source_frame){.function = intern(label)});
}
