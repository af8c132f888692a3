#include "symbols/unwind/unwind.h"

#include "base/search.h"
#include "symbols/elf/code_steps.h"
#include "symbols/elf/dynamic.h"
#include "symbols/object_parts.h"
#include "symbols/runtimes/generated_code.h"
#include "symbols/runtimes/runtimes.h"
#include "symbols/space_parts.h"
#include "symbols/unwind/expression.h"
#include "symbols/unwind/frame_pointer.h"
#include "symbols/unwind/unwind_rule.h"

enum {
    WINDOW_SIZE = 2048,
    /* A frame's registers are fetched in no order, so a window opens a little below the first. */
    WINDOW_MARGIN = 128,
    LOWEST_CODE = 4096,
};

/* A read may cost a syscall, so the stack is fetched a window at a time. */
struct window {
    const struct memory *memory;
    target_addr start;
    size_t size;
    uint8_t bytes[WINDOW_SIZE];
};

struct walker {
    struct address_space *space;
    const struct abi *abi;
    struct frame_registers registers;
    bool at_return_address;
    bool sp_is_loose; /* it is only known to be no lower than `registers` says */
    enum unwind_end end;
    struct window window;
};

static bool window_holds(const struct window *window, target_addr address, size_t size)
{
    return address - window->start < window->size &&
           window->size - (address - window->start) >= size;
}

static bool window_move(struct window *window, target_addr start, target_addr address, size_t size)
{
    window->start = start;
    window->size = window->memory->read(window->memory, start, window->bytes, WINDOW_SIZE);
    return window_holds(window, address, size);
}

static target_addr stack_pointer(const struct walker *walker)
{
    return walker->registers.value[walker->abi->unwind->stack_pointer];
}

__attribute__((cold)) static bool fetch(struct walker *walker, target_addr address)
{
    size_t size = walker->abi->word_size;
    target_addr start = max_u64(excess(address, WINDOW_MARGIN), stack_pointer(walker));
    return window_move(&walker->window, start, address, size) ||
           window_move(&walker->window, address, address, size);
}

static inline bool read_word(struct walker *walker, target_addr address, uint64_t *value)
{
    struct window *window = &walker->window;
    size_t size = walker->abi->word_size;
    if (!window_holds(window, address, size) && !fetch(walker, address))
        return false;
    const uint8_t *bytes = window->bytes + (address - window->start);
    if (size == sizeof(uint64_t)) {
        memcpy(value, bytes, sizeof(uint64_t));
    } else {
        uint32_t narrow;
        memcpy(&narrow, bytes, sizeof narrow);
        *value = narrow;
    }
    return true;
}

static void set_register(struct frame_registers *registers, unsigned number, uint64_t value)
{
    registers->value[number] = value;
    registers->known |= 1U << number;
}

static bool stop(struct walker *walker, enum unwind_end end)
{
    walker->end = end;
    return false;
}

static bool is_executable(const struct address_space *space, target_addr address)
{
    size_t before = COUNT_UP_TO(space->executable.items, space->executable.count, address);
    return before && address < space->executable.items[before - 1].end;
}

/* Generated code is not read, and so is taken on trust. */
static bool could_be_return_address(struct walker *walker, target_addr address)
{
    const struct module *module = address_space_module_at(walker->space, address);
    return is_executable(walker->space, address) &&
           (!module || module->file->abi != walker->abi ||
            code_follows_call(module->file, address - module->bias));
}

/* A call through a null or wild pointer faults at once, with its return address just as it left it.
 */
__attribute__((cold)) static bool was_just_called(struct walker *walker)
{
    const struct abi_unwind *abi = walker->abi->unwind;
    uint64_t link = walker->registers.value[abi->return_address];
    bool is_known = abi->has_link_register ? walker->registers.known & 1U << abi->return_address
                                           : read_word(walker, stack_pointer(walker), &link);
    return is_known && could_be_return_address(walker, link & abi->code_address_mask);
}

static const struct unwind_rule *find_rule(struct walker *walker)
{
    struct address_space *space = walker->space;
    target_addr pc = walker->registers.pc;
    uint64_t key = pc_key(pc, walker->at_return_address);
    const struct unwind_rule *rule = map_get(&space->unwind_rules, key);
    if (rule)
        return rule;
    bool is_wild = !walker->at_return_address && !is_executable(space, pc);
    if (is_wild && was_just_called(walker))
        return entry_rule(walker->abi);
    const struct module *module = address_space_module_at(space, pc);
    if (!module || module->file->abi != walker->abi)
        return frame_pointer_rule(walker->abi);
    rule = unwind_rule_at(module->file, pc - module->bias, walker->at_return_address);
    if (!is_wild)
        map_put(&space->unwind_rules, key, (void *)rule);
    return rule;
}

static bool find_frame_height(struct walker *walker, uint64_t *height)
{
    target_addr pc = walker->registers.pc;
    const struct module *module = address_space_module_at(walker->space, pc);
    return module && module->file->abi == walker->abi &&
           frame_pointer_height(module->file, pc - module->bias, walker->at_return_address, height);
}

__attribute__((cold)) static bool recover_frame_pointer(struct walker *walker, unsigned number)
{
    uint64_t height;
    if (number != walker->abi->unwind->frame_pointer || !find_frame_height(walker, &height))
        return false;
    set_register(&walker->registers, number, stack_pointer(walker) + height);
    return true;
}

/* Finds the stack pointer that `rule` needs from the frame pointer, or else does without it. */
__attribute__((cold)) static const struct unwind_rule *
rule_for_loose_sp(struct walker *walker, const struct unwind_rule *rule)
{
    const struct abi_unwind *abi = walker->abi->unwind;
    if (rule->kind != RULE_OFFSETS || rule->cfa_register != abi->stack_pointer)
        return rule;
    /* A handler's frame record leads to another that the kernel made, above the signal's frame. */
    if (rule->is_signal_return)
        return frame_pointer_rule(walker->abi);
    uint64_t height;
    target_addr record = walker->registers.value[abi->frame_pointer];
    if (!find_frame_height(walker, &height) || excess(record, height) < stack_pointer(walker))
        return frame_pointer_rule(walker->abi);
    set_register(&walker->registers, abi->stack_pointer, record - height);
    return rule;
}

static bool apply_offsets(struct walker *walker, const struct unwind_rule *rule)
{
    struct frame_registers *registers = &walker->registers;
    if (!(registers->known & 1U << rule->cfa_register) &&
        !recover_frame_pointer(walker, rule->cfa_register))
        return stop(walker, UNWIND_NO_RULE);
    target_addr cfa = registers->value[rule->cfa_register] + (uint64_t)rule->cfa_offset;
    target_addr sp = stack_pointer(walker);
    uint32_t restored = 0;
    for (size_t i = 0; i < rule->saved_count; i++) {
        struct saved_register saved = rule->saved[i];
        target_addr slot = cfa + (uint64_t)saved.offset;
        /* An epilogue has popped what lies below the stack, and the thread may have reused it. */
        if (slot >= sp && read_word(walker, slot, &registers->value[saved.number]))
            restored |= 1U << saved.number;
    }
    const struct abi_unwind *abi = walker->abi->unwind;
    registers->known |= restored;
    if (!(restored & 1U << abi->stack_pointer))
        set_register(registers, abi->stack_pointer, cfa);
    if (rule->pc_offset)
        return read_word(walker, cfa + (uint64_t)rule->pc_offset, &registers->pc) ||
               stop(walker, UNWIND_UNREADABLE);
    /* Only this one is a must: late in an epilogue, the others' slots are below the stack. */
    return (restored & 1U << abi->return_address) || rule->returns_by_link ||
           stop(walker, UNWIND_UNREADABLE);
}

static bool apply_expressions(struct walker *walker, const struct unwind_rule *rule)
{
    const struct abi_unwind *abi = walker->abi->unwind;
    struct frame_registers before = walker->registers;
    struct expression_context context = {walker->abi, &before, walker->window.memory, 0};
    Dwarf_Op storage[3];
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_frame_cfa(rule->table_row, &ops, &count) != 0 ||
        !expression_value(&context, ops, count, &context.cfa))
        return stop(walker, UNWIND_UNREADABLE);
    set_register(&walker->registers, abi->stack_pointer, context.cfa);
    for (unsigned number = 0; number < abi->register_count; number++) {
        uint64_t value;
        if (dwarf_frame_register(rule->table_row, (int)number, storage, &ops, &count) != 0 ||
            !count)
            continue;
        if (expression_fetch(&context, ops, count, &value))
            set_register(&walker->registers, number, value);
        else if (number == abi->return_address)
            return stop(walker, UNWIND_UNREADABLE);
    }
    return true;
}

/* A guessed rule may have fetched anything. Generated code may be newer than the mappings read. */
static bool could_be_code(struct walker *walker, const struct frame *callee, target_addr pc)
{
    return is_executable(walker->space, pc) ||
           (pc >= LOWEST_CODE && !is_executable(walker->space, callee->pc));
}

/*
 * Some threads begin with a return address of 0, at the very top of their stack. With more calls
 * above it, it is one that has been wiped.
 */
__attribute__((cold)) static bool has_calls_above(struct walker *walker)
{
    uint64_t word;
    for (size_t offset = 0;
         offset < WINDOW_SIZE && read_word(walker, stack_pointer(walker) + offset, &word);
         offset += walker->abi->word_size) {
        word &= walker->abi->unwind->code_address_mask;
        if (could_be_return_address(walker, word) && address_space_module_at(walker->space, word))
            return true;
    }
    return false;
}

/* Turns the walker's registers into those of the caller of `frame`. */
static bool step_out(struct walker *walker, const struct unwind_rule *rule,
                     const struct frame *frame)
{
    const struct abi_unwind *abi = walker->abi->unwind;
    struct frame_registers *registers = &walker->registers;
    if (rule->kind == RULE_OUTERMOST)
        return stop(walker, UNWIND_COMPLETE);
    /* Only a frame that was interrupted can still have its own return address there. */
    if (rule->returns_by_link &&
        (walker->at_return_address || !(registers->known & 1U << abi->return_address)))
        return stop(walker, UNWIND_NO_RULE);
    bool stepped =
        rule->kind == RULE_OFFSETS ? apply_offsets(walker, rule) : apply_expressions(walker, rule);
    if (!stepped)
        return rule->is_guess ? stop(walker, UNWIND_NO_RULE) : false;
    if (!rule->pc_offset)
        registers->pc = registers->value[abi->return_address] & abi->code_address_mask;
    walker->sp_is_loose = rule->uses_frame_record && abi->frame_record_is_loose;
    walker->at_return_address = !rule->is_signal_return;
    /* A handler may run on another stack; and a signal may come of calling a null pointer. */
    if (rule->is_signal_return)
        return true;
    bool has_climbed = stack_pointer(walker) > frame->sp || rule->returns_by_link;
    if (rule->is_guess && (!has_climbed || !could_be_code(walker, frame, registers->pc)))
        return stop(walker, UNWIND_NO_RULE);
    if (!registers->pc)
        return stop(walker, has_calls_above(walker) ? UNWIND_CORRUPT : UNWIND_COMPLETE);
    if (stack_pointer(walker) < frame->sp ||
        (stack_pointer(walker) == frame->sp && registers->pc == frame->pc))
        return stop(walker, UNWIND_CORRUPT);
    return true;
}

/* The dynamic loader starts in a few instructions of assembly, which no table marks as the end. */
static bool is_start_code(struct address_space *space, target_addr pc)
{
    enum {
        START_CODE_SIZE = 64
    };
    const struct module *module = address_space_module_at(space, pc);
    target_addr entry = module ? module->file->image.header.e_entry : 0;
    return entry && pc - module->bias - entry < START_CODE_SIZE;
}

/*
 * Frame pointers are followed through addresses that are in no known code, which may be newer than
 * the mappings read. If they never lead back to known code, nothing says that they were frames.
 */
static size_t without_made_up_frames(const struct address_space *space, const struct frame *frames,
                                     size_t count)
{
    while (count > 1 && !frames[count - 1].location &&
           !is_executable(space, frames[count - 1].pc) &&
           !is_executable(space, frames[count - 2].pc))
        count--;
    return count;
}

static bool step_natively(struct walker *walker, struct stack *stack)
{
    const struct unwind_rule *rule = find_rule(walker);
    bool is_signal_return = rule->is_signal_return;
    if (walker->sp_is_loose)
        rule = rule_for_loose_sp(walker, rule);
    struct frame frame = {
        .pc = walker->registers.pc,
        .sp = stack_pointer(walker),
        .is_return_address = walker->at_return_address && !is_signal_return,
        .is_signal_return = is_signal_return,
    };
    vec_push(&stack->frames, frame);
    return step_out(walker, rule, &frame);
}

static enum runtime_step step_by_runtime(struct walker *walker, const struct runtimes *runtimes,
                                         const struct stack_origin *origin, struct stack *stack)
{
    struct runtime_walk walk = {origin, walker->registers, walker->at_return_address, stack};
    target_addr sp = stack_pointer(walker);
    enum runtime_step step = runtimes_step(runtimes, &walk);
    if (step == STEP_LAST)
        walker->end = stack->end;
    if (step != STEP_TAKEN)
        return step;
    bool is_same_pc = walk.registers.pc == walker->registers.pc;
    walker->registers = walk.registers;
    walker->at_return_address = walk.at_return_address;
    walker->sp_is_loose = walk.sp_is_loose;
    if (!is_same_pc || stack_pointer(walker) != sp)
        return STEP_TAKEN;
    walker->end = UNWIND_CORRUPT;
    return STEP_LAST;
}

/*
 * Beside a runtime, a return address is not taken on trust: a frame pointer could lead past a
 * damaged one to sound frames, and so drop a function of the language unnoticed.
 */
static bool returns_to_nowhere(const struct walker *walker, const struct stack_origin *origin)
{
    target_addr pc = walker->registers.pc;
    return walker->at_return_address && !is_executable(walker->space, pc) &&
           !generated_code_follows_call(origin, pc);
}

static bool take_step(struct walker *walker, const struct runtimes *runtimes,
                      const struct stack_origin *origin, struct stack *stack)
{
    if (!runtimes)
        return step_natively(walker, stack);
    enum runtime_step step = step_by_runtime(walker, runtimes, origin, stack);
    if (step != STEP_DECLINED)
        return step == STEP_TAKEN;
    if (returns_to_nowhere(walker, origin))
        return stop(walker, UNWIND_CORRUPT);
    if (step_natively(walker, stack))
        return true;
    /* Some coroutines end in a null return address, but no runtime's thread does. */
    return walker->end == UNWIND_COMPLETE && !walker->registers.pc && stop(walker, UNWIND_CORRUPT);
}

/* Field by field, as clearing the window would cost as much as a short stack. */
static void walker_init(struct walker *walker, const struct stack_origin *origin)
{
    const struct abi_unwind *abi = origin->abi->unwind;
    address_space_refresh(origin->space);
    walker->space = origin->space;
    walker->abi = origin->abi;
    walker->registers = *origin->registers;
    walker->at_return_address = walker->sp_is_loose = false;
    walker->end = UNWIND_TOO_DEEP;
    walker->window.memory = origin->memory;
    walker->window.start = walker->window.size = 0;
    if (!abi->has_link_register)
        set_register(&walker->registers, abi->return_address, walker->registers.pc);
}

void unwind_libraries(struct stack *stack, const struct stack_origin *origin, size_t limit)
{
    struct walker walker;
    walker_init(&walker, origin);
    stack->frames.count = 0;
    for (bool goes_on = true; goes_on && stack->frames.count < limit;) {
        const struct module *module = address_space_module_at(walker.space, walker.registers.pc);
        goes_on = module && !dynamic_of(module->file)->is_program;
        if (goes_on)
            goes_on = step_natively(&walker, stack);
        else
            vec_push(&stack->frames, (struct frame){.pc = walker.registers.pc,
                                                    .sp = stack_pointer(&walker),
                                                    .is_return_address = walker.at_return_address});
    }
    stack->end = walker.end;
}

void unwind(struct stack *stack, const struct stack_origin *origin, const struct runtimes *runtimes,
            size_t limit)
{
    struct address_space *space = origin->space;
    struct walker walker;
    walker_init(&walker, origin);
    stack->frames.count = 0;
    /* A runtime's step may add no frame, or several. */
    for (size_t steps = 0; steps < limit && stack->frames.count < limit; steps++)
        if (!take_step(&walker, runtimes, origin, stack))
            break;
    stack->end = walker.end;
    if (stack->end != UNWIND_NO_RULE || !stack->frames.count)
        return;
    stack->frames.count = without_made_up_frames(space, stack->frames.items, stack->frames.count);
    if (is_start_code(space, vec_last(&stack->frames).pc))
        stack->end = UNWIND_COMPLETE;
}
