#include "symbols/runtimes/hotspot/interrupted.h"

#include "arch/unwind.h"
#include "symbols/runtimes/hotspot/java_frames.h"

enum {
    LONGEST_PROLOGUE = 256,
    WORDS_SEARCHED = 512,
};

/* What the interpreter keeps where, by DWARF number. */
struct interpreter_registers {
    uint8_t bytecode;
    /* These three hold only as a method is entered. */
    uint8_t method, caller_sp, return_address;
};

static struct interpreter_registers registers_of(const struct vm *vm, const struct abi *abi)
{
    if (abi->unwind->has_link_register)
        return (struct interpreter_registers){22, 12, vm->layout.version <= 17 ? 13 : 19, 30};
    return (struct interpreter_registers){13, 3, 13, 0}; /* r13, rbx, r13, rax */
}

struct search {
    struct vm *vm;
    struct runtime_walk *walk;
    struct frame_place place;
    struct frame_place caller; /* the last that was tried */
};

static bool try_caller(struct search *search, struct frame_place caller)
{
    /* On aarch64, the interpreter's callee takes over the unused end of its frame. */
    if (search->walk->origin->abi->unwind->has_link_register &&
        range_holds(search->vm->code.interpreter, caller.pc))
        caller.sp = max_u64(caller.sp, search->place.sp);
    search->caller = caller;
    return caller.sp >= search->place.sp &&
           java_frames_begin_at(search->vm, search->walk->origin, caller);
}

static bool try_record(struct search *search, target_addr record)
{
    struct frame_place caller;
    return caller_by_record(search->walk->origin, record, &caller) && try_caller(search, caller);
}

static bool try_no_frame(struct search *search)
{
    struct frame_place caller;
    return caller_at_entry(search->walk, &caller) && try_caller(search, caller);
}

static bool try_code_ahead(struct search *search)
{
    struct frame_place caller;
    return caller_by_code_ahead(search->walk, &caller) && try_caller(search, caller);
}

/* On the way into the interpreter, the return address moves while room is made for the locals. */
static bool try_entering_interpreter(struct search *search)
{
    const struct stack_origin *origin = search->walk->origin;
    struct interpreter_registers registers = registers_of(search->vm, origin->abi);
    target_addr sp = walk_register(search->walk, registers.caller_sp);
    target_addr pcs[] = {
        walk_register(search->walk, registers.return_address) &
            origin->abi->unwind->code_address_mask,
        peek_word(origin->memory, search->place.sp),
        peek_word(origin->memory, search->place.sp + WORD),
    };
    for (size_t i = 0; i < COUNT_OF(pcs); i++)
        if (try_caller(search, (struct frame_place){pcs[i], sp, search->place.fp}))
            return true;
    return false;
}

/* Takes the nearest return address on the stack that has sound frames above it. */
static bool try_each_word(struct search *search)
{
    const struct stack_origin *origin = search->walk->origin;
    uint64_t words[WORDS_SEARCHED];
    size_t count = peek_bytes(origin->memory, search->place.sp, words, sizeof words).left / WORD;
    for (size_t i = 0; i < count; i++) {
        target_addr slot = search->place.sp + i * WORD;
        struct frame_place caller = {words[i] & origin->abi->unwind->code_address_mask, slot + WORD,
                                     search->place.fp};
        if (range_holds(search->vm->code.range, caller.pc) &&
            ((i && try_record(search, slot - WORD)) || try_caller(search, caller)))
            return true;
    }
    return false;
}

/* Counts what a prologue has taken from the stack so far. */
static bool try_prologue(struct search *search, const struct blob *blob)
{
    const struct stack_origin *origin = search->walk->origin;
    const struct abi *abi = origin->abi;
    uint8_t storage[LONGEST_PROLOGUE];
    size_t size = min_u64(excess(search->place.pc, blob->entry), sizeof storage);
    struct code code = {peek_bytes(origin->heap, blob->entry, storage, size), blob->entry};
    struct frame_place caller = search->place;
    bool has_changed_registers = false;
    for (struct code_step step; abi->linkage->step(&code, &step);) {
        caller.sp -= (uint64_t)step.stack_change;
        has_changed_registers |= code_step_opens_frame(abi, &step) || code_step_is_call(&step);
    }
    if (abi->unwind->has_link_register) {
        caller.pc = walk_register(search->walk, abi->unwind->return_address) &
                    abi->unwind->code_address_mask;
    } else {
        caller.pc = peek_word(origin->memory, caller.sp);
        caller.sp += WORD;
    }
    return has_changed_registers ? try_record(search, caller.sp - FRAME_RECORD_SIZE)
                                 : try_caller(search, caller);
}

static bool try_whole_frame(struct search *search, const struct blob *blob)
{
    return blob->frame_size >= FRAME_RECORD_SIZE && search->place.pc >= blob->frame_complete &&
           try_record(search, search->place.sp + blob->frame_size - FRAME_RECORD_SIZE);
}

static bool leave_compiled(struct search *search, const struct blob *blob)
{
    target_addr pc = search->place.pc;
    if (pc < blob->frame_complete && try_prologue(search, blob))
        return true;
    return (pc >= blob->stubs && try_no_frame(search)) || try_code_ahead(search) ||
           try_whole_frame(search, blob) || try_no_frame(search) || try_each_word(search);
}

static bool is_native_return(const struct search *search, struct frame_place caller)
{
    const struct stack_origin *origin = search->walk->origin;
    return caller.sp >= search->place.sp && address_space_module_at(origin->space, caller.pc) &&
           generated_code_follows_call(origin, caller.pc);
}

/* The VM's own code calls some stubs, as to copy an array. */
static bool try_native_caller(struct search *search)
{
    struct frame_place *caller = &search->caller;
    if (caller_by_code_ahead(search->walk, caller))
        return is_native_return(search, *caller);
    return caller_by_record(search->walk->origin, search->place.fp, caller) &&
           is_native_return(search, *caller);
}

static bool leave_stub(struct search *search, const struct blob *blob)
{
    bool is_adapter = strstr(blob->name, "adapters") != NULL;
    return try_code_ahead(search) || try_whole_frame(search, blob) || try_no_frame(search) ||
           (is_adapter && try_entering_interpreter(search)) ||
           try_record(search, search->place.fp) || try_native_caller(search) ||
           try_each_word(search);
}

/* On x86-64 a method's last three instructions come after its frame is gone. */
static bool is_leaving_interpreter(struct search *search)
{
    /* pop r13; mov rsp, rbx; jmp r13 */
    static const uint8_t ending[] = {0x41, 0x5d, 0x48, 0x8b, 0xe3, 0x41, 0xff, 0xe5};
    enum {
        AFTER_POP = 2,
        AFTER_MOVE = 5,
        RBX = 3,
        R13 = 13,
    };
    const struct stack_origin *origin = search->walk->origin;
    uint8_t code[AFTER_MOVE + sizeof ending];
    if (origin->abi->unwind->has_link_register ||
        !memory_read(origin->heap, search->place.pc - AFTER_MOVE, code, sizeof code))
        return false;
    const uint8_t *start = memmem(code, sizeof code, ending, sizeof ending);
    if (!start)
        return false;
    bool has_popped = start + AFTER_POP <= code + AFTER_MOVE;
    search->caller = (struct frame_place){has_popped ? walk_register(search->walk, R13)
                                                     : peek_word(origin->memory, search->place.sp),
                                          walk_register(search->walk, RBX), search->place.fp};
    return true;
}

static void add_entered_method(struct search *search)
{
    struct vm *vm = search->vm;
    const struct stack_origin *origin = search->walk->origin;
    target_addr address = walk_register(search->walk, registers_of(vm, origin->abi).method);
    const struct java_method *method =
        java_method_at(&vm->methods, &vm->layout, origin->heap, address);
    runtime_walk_add(search->walk, method ? java_method_location(method, &vm->layout, -1, false)
                                          : locate_stub("Interpreter"));
}

/* The frame pointer is set, but the slots below it are still being filled. */
static bool try_new_interpreted_frame(struct search *search)
{
    const struct stack_origin *origin = search->walk->origin;
    struct frame_place caller;
    if (!caller_by_record(origin, search->place.fp, &caller))
        return false;
    caller.sp = walk_register(search->walk, registers_of(search->vm, origin->abi).caller_sp);
    if (try_caller(search, caller))
        return true;
    caller.sp = peek_word(origin->memory, search->place.fp - SLOT_CALLER_SP * WORD);
    return try_caller(search, caller);
}

static bool leave_interpreted(struct search *search)
{
    struct runtime_walk *walk = search->walk;
    if (code_cache_is_method_entry(&search->vm->code, search->place.pc)) {
        add_entered_method(search);
        return try_entering_interpreter(search) || try_no_frame(search);
    }
    if (is_leaving_interpreter(search)) {
        runtime_walk_add(walk, locate_stub("Interpreter"));
        return try_caller(search, search->caller);
    }
    struct java_frame frame;
    target_addr bytecode =
        walk_register(walk, registers_of(search->vm, walk->origin->abi).bytecode);
    enum unwind_end end =
        java_frame_read(search->vm, walk->origin, search->place, bytecode, &frame);
    search->caller = frame.caller;
    if (frame.interpreted) {
        runtime_walk_add(walk, frame.interpreted);
        return end == UNWIND_COMPLETE;
    }
    if (search->place.fp - search->place.sp < interpreter_slot_count(walk->origin->abi) * WORD) {
        add_entered_method(search);
        return try_new_interpreted_frame(search);
    }
    runtime_walk_add(walk, locate_stub("Interpreter"));
    return try_code_ahead(search) || try_new_interpreted_frame(search);
}

static bool leave_blob(struct search *search)
{
    struct vm *vm = search->vm;
    const struct stack_origin *origin = search->walk->origin;
    struct blob blob;
    if (!code_cache_find(&vm->code, &vm->layout, origin->heap, search->place.pc, &blob)) {
        runtime_walk_add(search->walk, NULL);
        return false;
    }
    if (!blob.method) {
        runtime_walk_add(search->walk, locate_stub(blob.name));
        return leave_stub(search, &blob);
    }
    const struct compiled_site *site = compiled_site_at(vm, origin, &blob, search->place.pc);
    if (!site) {
        runtime_walk_add(search->walk, NULL);
        return false;
    }
    for (size_t i = 0; i < site->count; i++)
        runtime_walk_add(search->walk, site->locations[i]);
    return leave_compiled(search, &blob);
}

enum runtime_step step_from_interrupted(struct vm *vm, struct runtime_walk *walk)
{
    struct search search = {vm, walk, walk_place(walk)};
    bool is_found = range_holds(vm->code.interpreter, search.place.pc) ? leave_interpreted(&search)
                                                                       : leave_blob(&search);
    return is_found ? walk_return_to(walk, search.caller) : walk_end(walk, UNWIND_TORN);
}
