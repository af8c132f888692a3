/*
 * V8 runs three kinds of code. *Builtins*, the interpreter among them, are in Node's own file, but
 * have no unwind tables. Compiled JavaScript is on the heap. WebAssembly is elsewhere, and unnamed.
 */
#include "symbols/runtimes/v8/v8.h"

#include "arch/unwind.h"
#include "symbols/elf/dynamic.h"
#include "symbols/elf/frame_index.h"
#include "symbols/runtimes/v8/compiled.h"
#include "symbols/runtimes/v8/functions.h"
#include "symbols/runtimes/v8/js_frames.h"

/* One step of a walk. */
struct js_step {
    struct js_heap heap;
    struct runtime_walk *walk;
    struct frame_place place;
    struct js_frame frame;
    enum unwind_end frame_end; /* UNWIND_COMPLETE if `frame` was read */
};

static bool is_in(struct object_file *file)
{
    return dynamic_address_of(file, "v8dbg_HeapObjectTag") != 0;
}

static void deinit(struct runtime *self)
{
    struct v8 *v8 = CONTAINER_OF(self, struct v8, runtime);
    map_deinit_and_free(&v8->types);
    map_deinit_and_free(&v8->functions);
    map_deinit_and_free(&v8->scripts);
    map_deinit_and_free(&v8->owners);
    map_deinit_and_free(&v8->sites);
    map_deinit(&v8->places);
    map_deinit(&v8->interpreter_pcs);
}

/* V8 may map a second copy of them near its heap, which is a module of the same file. */
static bool is_builtin(const struct v8 *v8, const struct module *module, target_addr pc)
{
    return module && module->file == v8->runtime.module.file &&
           !frame_index_find(module->file, pc - module->bias);
}

static void add_machinery(const struct js_step *step)
{
    runtime_walk_add(step->walk, NULL)->is_machinery = true;
}

static enum runtime_step leave_frame(const struct js_step *step)
{
    struct frame_place caller;
    if (step->frame_end != UNWIND_COMPLETE)
        return walk_end(step->walk, step->frame_end);
    if (!caller_by_record(step->walk->origin, step->place.fp, &caller))
        return walk_end(step->walk, UNWIND_UNREADABLE);
    /* The frame by which C++ calls JavaScript may keep more above its record. */
    step->walk->sp_is_loose = step->walk->origin->abi->unwind->frame_record_is_loose;
    return walk_return_to(step->walk, caller);
}

static enum runtime_step leave_as(const struct js_step *step, const struct location *location)
{
    if (!location)
        return walk_end(step->walk,
                        step->frame_end == UNWIND_COMPLETE ? UNWIND_TORN : step->frame_end);
    runtime_walk_add(step->walk, location);
    return leave_frame(step);
}

static bool could_be_returned_to(const struct js_step *step, target_addr pc)
{
    return pc && generated_code_follows_call(step->walk->origin, pc);
}

static target_addr register_as_pc(const struct js_step *step, unsigned number)
{
    return walk_register(step->walk, number) & step->walk->origin->abi->unwind->code_address_mask;
}

/* For a frame that is interrupted before it is built, or after it is gone. */
static bool find_caller_without_frame(const struct js_step *step, struct frame_place *caller)
{
    enum {
        X86_SCRATCH = 10 /* r10, where an epilogue holds the return address as it drops arguments */
    };
    if (step->walk->at_return_address || !caller_by_code_ahead(step->walk, caller))
        return false;
    if (!caller->pc)
        caller->pc = register_as_pc(step, X86_SCRATCH);
    /* The builtin that fills a baseline frame returns with more on the stack than is there yet. */
    caller->sp = max_u64(caller->sp, step->place.sp);
    return could_be_returned_to(step, caller->pc);
}

static const struct code_site *compiled_return(const struct js_step *step, target_addr pc)
{
    bool is_likely =
        !address_space_module_at(step->walk->origin->space, pc) && could_be_returned_to(step, pc);
    return is_likely ? code_site_at(&step->heap, pc, true) : NULL;
}

static bool is_site_of_frame(const struct js_step *step, const struct code_site *site)
{
    const uint64_t *slots = step->frame.slots;
    return site && (site->kind == CODE_BASELINE
                        ? site->bytecode == slots[SLOT_BYTECODE]
                        : site->kind == CODE_OPTIMISED &&
                              site->function ==
                                  function_of_closure(&step->heap, slots[SLOT_CLOSURE]).address);
}

/* Most builtins make no frame. One that moves arguments has its return address in a register. */
static bool find_compiled_caller(const struct js_step *step, struct frame_place *caller)
{
    const struct abi_unwind *abi = step->walk->origin->abi->unwind;
    if (caller_at_entry(step->walk, caller)) {
        const struct code_site *site = compiled_return(step, caller->pc);
        /* A link register may still hold what an earlier call left there. */
        if (abi->has_link_register ? is_site_of_frame(step, site) : site != NULL)
            return true;
    }
    *caller = step->place;
    for (unsigned number = 0; number < abi->register_count; number++) {
        caller->pc = register_as_pc(step, number);
        if (is_site_of_frame(step, compiled_return(step, caller->pc)))
            return true;
    }
    return false;
}

/* The same in each copy of the builtins. 0 for what is not in one. */
static uint64_t builtin_key(const struct js_step *step, target_addr pc)
{
    const struct module *module = address_space_module_at(step->walk->origin->space, pc);
    return module && module->file == step->heap.v8->runtime.module.file ? pc - module->bias : 0;
}

/*
 * The interpreter calls the handler of a function's first bytecode, and each jumps to the next. So
 * nearly all its frames have one return address, which is learned from the first that is certain.
 */
static bool is_interpreting(const struct js_step *step)
{
    struct frame_place place = step->place;
    return (step->walk->at_return_address || caller_at_entry(step->walk, &place)) &&
           map_get(&step->heap.v8->interpreter_pcs, builtin_key(step, place.pc));
}

static bool has_bytecode_offset(const struct js_frame *frame)
{
    return frame->slots[SLOT_OFFSET] && !(uint32_t)frame->slots[SLOT_OFFSET];
}

static const struct location *unoptimised_location(const struct js_step *step)
{
    const struct heap_layout *layout = step->heap.layout;
    const uint64_t *slots = step->frame.slots;
    struct object bytecode = object_at(&step->heap, slots[SLOT_BYTECODE]);
    int32_t offset = FUNCTION_START;
    /* The slot is written only before a call. */
    if (walk_register(step->walk, layout->bytecode_register) == slots[SLOT_BYTECODE])
        offset = bytecode_offset_of(&step->heap, &bytecode,
                                    (int64_t)walk_register(step->walk, layout->offset_register));
    if (offset < 0 && has_bytecode_offset(&step->frame))
        offset = bytecode_offset_of(&step->heap, &bytecode, small_integer(slots[SLOT_OFFSET]));
    return js_frame_location(&step->heap, &step->frame, &bytecode, offset);
}

/* Nothing but a closure may lead to a function that has hardly run, and that may have moved. */
static enum runtime_step leave_unoptimised(const struct js_step *step,
                                           const struct location *location)
{
    if (!location && step->walk->origin->is_late && step->frame_end == UNWIND_COMPLETE)
        location = locate_in_source(LANGUAGE_JAVASCRIPT, (struct source_frame){0});
    return leave_as(step, location);
}

/* Such as Array.prototype.map. Those with no name only pass calls on. */
static enum runtime_step leave_builtin_function(const struct js_step *step,
                                                const struct object *function)
{
    const struct location *location =
        function_location(&step->heap, function, FUNCTION_START, false);
    return location && *location->function == '<' ? leave_frame(step) : leave_as(step, location);
}

/*
 * A function's frame, where the pc is in a builtin and so does not say which function. The slots
 * of the interpreter prove nothing alone: in other frames they may be left from an earlier call.
 */
static enum runtime_step step_by_slots(const struct js_step *step)
{
    struct runtime_walk *walk = step->walk;
    struct map *interpreter_pcs = &step->heap.v8->interpreter_pcs;
    struct object function = function_of_closure(&step->heap, step->frame.slots[SLOT_CLOSURE]);
    if (function_is_builtin(&step->heap, &function))
        return leave_builtin_function(step, &function);
    struct frame_place caller;
    if (!walk->at_return_address && find_compiled_caller(step, &caller))
        return walk_return_to(walk, caller);
    if (function_bytecode(&step->heap, &function) + 1 == step->frame.slots[SLOT_BYTECODE]) {
        uint64_t key = builtin_key(step, step->place.pc);
        if (key && walk->at_return_address && has_bytecode_offset(&step->frame))
            map_put(interpreter_pcs, key, interpreter_pcs);
        return leave_as(step, unoptimised_location(step));
    }
    if (!walk->origin->is_late)
        return leave_as(step, function_location(&step->heap, &function, FUNCTION_START, false));
    /* The closure has moved. Those of builtins often do, as each `await` makes new ones. */
    bool could_be_interpreted = !interpreter_pcs->count && has_bytecode_offset(&step->frame);
    return could_be_interpreted ? walk_end(walk, UNWIND_TORN) : leave_frame(step);
}

/* Node has other assembly with no unwind tables, whose frames are not of V8's shape. */
static bool was_called_natively(const struct js_step *step)
{
    const struct stack_origin *origin = step->walk->origin;
    struct frame_place caller;
    const struct module *module = caller_by_record(origin, step->place.fp, &caller)
                                      ? address_space_module_at(origin->space, caller.pc)
                                      : NULL;
    return module && !is_builtin(step->heap.v8, module, caller.pc);
}

static enum runtime_step step_in_builtin(const struct js_step *step)
{
    add_machinery(step);
    bool is_of_function = js_frame_is_of_function(&step->frame);
    if (is_of_function && step->frame.count > SLOT_OFFSET && is_interpreting(step))
        return leave_unoptimised(step, unoptimised_location(step));
    struct frame_place caller;
    if (find_caller_without_frame(step, &caller))
        return walk_return_to(step->walk, caller);
    if (is_of_function)
        return step_by_slots(step);
    bool is_damaged = step->walk->at_return_address && !js_frame_has_type(&step->frame) &&
                      !was_called_natively(step);
    return is_damaged ? leave_as(step, NULL) : leave_frame(step);
}

static enum runtime_step leave_compiled(const struct js_step *step)
{
    struct frame_place caller;
    return find_caller_without_frame(step, &caller) ? walk_return_to(step->walk, caller)
                                                    : leave_frame(step);
}

/* Baseline code begins by calling a builtin that makes its frame. */
static bool has_called_for_frame(const struct js_step *step, const struct code_site *site)
{
    const struct stack_origin *origin = step->walk->origin;
    target_addr start = site->stream + step->heap.layout->stream_header;
    uint8_t storage[128];
    size_t size = min_u64(step->place.pc - start, sizeof storage);
    struct code code = {peek_bytes(origin->heap, start, storage, size), start};
    for (struct code_step next; origin->abi->linkage->step(&code, &next);)
        if (code_step_is_call(&next))
            return true;
    return false;
}

static enum runtime_step step_in_baseline(const struct js_step *step, const struct code_site *site)
{
    struct runtime_walk *walk = step->walk;
    bool has_frame = !site->is_in_prologue || (site->bytecode == step->frame.slots[SLOT_BYTECODE] &&
                                               has_called_for_frame(step, site));
    if (has_frame) {
        struct object bytecode = object_at(&step->heap, site->bytecode);
        return leave_unoptimised(
            step, js_frame_location(&step->heap, &step->frame, &bytecode, site->bytecode_offset));
    }
    add_machinery(step);
    /* That call would overwrite a link register, so there the frame's record is made first. */
    if (walk->origin->abi->unwind->has_link_register)
        return leave_compiled(step);
    struct frame_place caller;
    return caller_at_entry(walk, &caller) ? walk_return_to(walk, caller)
                                          : walk_end(walk, UNWIND_TORN);
}

static enum runtime_step step_in_heap(const struct js_step *step)
{
    struct runtime_walk *walk = step->walk;
    uint64_t type = step->frame.slots[SLOT_TYPE];
    if (type == step->heap.layout->wasm_frame << 1) {
        runtime_walk_add(walk, locate_stub("WebAssembly"));
        return leave_compiled(step);
    }
    const struct code_site *site =
        code_site_at(&step->heap, step->place.pc, walk->at_return_address);
    if (!site && is_tagged(type)) {
        runtime_walk_add(walk, NULL);
        return walk_end(walk, UNWIND_TORN);
    }
    if (!site || site->kind == CODE_STUB)
        return step_in_builtin(step);
    if (site->kind == CODE_BASELINE)
        return step_in_baseline(step, site);
    if (site->kind == CODE_REGULAR_EXPRESSION)
        runtime_walk_add(walk, locate_stub("regular expression"));
    for (size_t i = 0; i < site->count; i++)
        runtime_walk_add(walk, site->locations[i]);
    return leave_compiled(step);
}

static bool is_known(struct v8 *v8, const struct stack_origin *origin)
{
    if (!v8->was_tried) {
        v8->was_tried = true;
        v8->is_known = heap_layout_read(&v8->layout, &v8->runtime.module, origin->heap);
    }
    return v8->is_known;
}

static void prepare(struct runtime *self, const struct stack_origin *origin)
{
    is_known(CONTAINER_OF(self, struct v8, runtime), origin);
}

static void read_ahead(struct runtime *self, const struct stack_origin *origin)
{
    struct v8 *v8 = CONTAINER_OF(self, struct v8, runtime);
    if (v8->is_known)
        js_frames_read_ahead(&(struct js_heap){v8, &v8->layout, origin->heap}, origin);
}

static enum runtime_step step(struct runtime *self, struct runtime_walk *walk)
{
    struct v8 *v8 = CONTAINER_OF(self, struct v8, runtime);
    const struct stack_origin *origin = walk->origin;
    const struct module *module = address_space_module_at(origin->space, walk->registers.pc);
    if ((module && !is_builtin(v8, module, walk->registers.pc)) || !is_known(v8, origin))
        return STEP_DECLINED;
    struct js_step js = {{v8, &v8->layout, origin->heap}, walk, walk_place(walk)};
    js.frame_end = js_frame_read(&js.frame, origin, js.place);
    return module ? step_in_builtin(&js) : step_in_heap(&js);
}

/* The rest of the file is Node's own. A stripped one names only what it exports. */
static bool is_of_v8(const struct location *location)
{
    return !location->function || strncmp(location->label, "v8::", strlen("v8::")) == 0;
}

static void finish(struct runtime *self, const struct stack_origin *origin UNUSED,
                   struct stack *stack)
{
    mark_machinery_under(stack, LANGUAGE_JAVASCRIPT, self, is_of_v8);
}

const struct runtime_type v8_runtime = {
    .size = sizeof(struct v8),
    .is_in = is_in,
    .deinit = deinit,
    .step = step,
    .finish = finish,
    .prepare = prepare,
    .read_ahead = read_ahead,
    .calls_need_stop = true, /* V8 unmaps its heap before it exits */
    .find_chain = find_no_chain,
};
