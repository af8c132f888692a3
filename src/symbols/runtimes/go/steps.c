/* Frames that Go's tables do not lead out of: those that change stacks, or were not called. */
#include "arch/unwind.h"
#include "symbols/elf/go_table.h"
#include "symbols/object_parts.h"
#include "symbols/runtimes/go/parts.h"

enum {
    /* On aarch64. */
    INJECTED_FRAME_SIZE = 16,
    CROSSCALL_FRAME_SIZE = 24 * WORD,
    CALLBACK_SAVED_SP = 3 * WORD,
};

static const struct abi_unwind *abi_of(const struct runtime_walk *walk)
{
    return walk->origin->abi->unwind;
}

static target_addr sp_of(const struct runtime_walk *walk)
{
    return walk->registers.value[abi_of(walk)->stack_pointer];
}

static void set_register(struct runtime_walk *walk, unsigned number, uint64_t value)
{
    walk->registers.value[number] = value;
    walk->registers.known |= 1U << number;
}

static enum runtime_step go_to(struct runtime_walk *walk, struct go_place place)
{
    walk->registers.pc = place.pc;
    set_register(walk, abi_of(walk)->stack_pointer, place.sp);
    walk->at_return_address = true;
    return STEP_TAKEN;
}

static bool function_at(const struct go *go, target_addr pc, struct go_function *function)
{
    const struct module *module = &go->runtime.module;
    return pc >= module->code_start && pc < module->code_end &&
           go_function_at(module->file, pc - module->bias, function);
}

/* Steps out of the frame at `place`, which is an ordinary one. */
static bool leave(const struct go *go, struct runtime_walk *walk, struct go_place place)
{
    const struct module *module = &go->runtime.module;
    const struct abi_unwind *abi = abi_of(walk);
    const struct memory *memory = walk->origin->memory;
    struct go_function function;
    int32_t size;
    if (!function_at(go, place.pc, &function) ||
        !go_frame_size(module->file, &function, place.pc - module->bias, &size))
        return false;
    target_addr top = place.sp + (uint64_t)size;
    if (size)
        set_register(walk, abi->frame_pointer,
                     peek_word(memory, (abi->has_link_register ? place.sp : top) - WORD));
    if (!abi->has_link_register)
        go_to(walk, (struct go_place){peek_word(memory, top), top + WORD});
    else if (size)
        go_to(walk, (struct go_place){peek_word(memory, place.sp), top});
    else
        go_to(walk, (struct go_place){walk->registers.value[abi->return_address], top});
    return walk->registers.pc;
}

static enum runtime_step leave_or_end(const struct go *go, struct runtime_walk *walk,
                                      struct go_place place)
{
    return leave(go, walk, place) ? STEP_TAKEN : walk_end(walk, UNWIND_UNREADABLE);
}

static struct go_place here(const struct runtime_walk *walk)
{
    return (struct go_place){walk->registers.pc, sp_of(walk)};
}

/* A signal handler makes it look as if the interrupted instruction had called this function. */
static enum runtime_step leave_injected(const struct go *go, struct runtime_walk *walk)
{
    const struct abi_unwind *abi = abi_of(walk);
    runtime_walk_add(walk, NULL);
    if (!leave(go, walk, here(walk)))
        return walk_end(walk, UNWIND_UNREADABLE);
    walk->at_return_address = false;
    if (abi->has_link_register) {
        set_register(walk, abi->return_address, peek_word(walk->origin->memory, sp_of(walk)));
        set_register(walk, abi->stack_pointer, sp_of(walk) + INJECTED_FRAME_SIZE);
    }
    return STEP_TAKEN;
}

/* C calls it, so on aarch64 its frame is laid out as C's are. */
static enum runtime_step leave_crosscall(struct runtime_walk *walk)
{
    const struct memory *memory = walk->origin->memory;
    target_addr top = sp_of(walk) + CROSSCALL_FRAME_SIZE;
    runtime_walk_add(walk, NULL);
    set_register(walk, abi_of(walk)->frame_pointer, peek_word(memory, top - 2 * (uint64_t)WORD));
    return go_to(walk, (struct go_place){peek_word(memory, top - WORD), top});
}

static bool frame_pointer_is_readable(const struct runtime_walk *walk)
{
    unsigned number = abi_of(walk)->frame_pointer;
    return walk->registers.known & 1U << number &&
           peek_word(walk->origin->memory, walk->registers.value[number] + WORD);
}

/* How many of the chain's return addresses the kernel found in the part that it also copied. */
static size_t copied_links(const struct stack_origin *origin)
{
    target_addr record = origin->registers->value[origin->abi->unwind->frame_pointer];
    size_t count = 0;
    for (; count < origin->chain.left / WORD && peek_word(origin->memory, record + WORD); count++)
        record = peek_word(origin->memory, record);
    return count;
}

/* The goroutine's stack was not copied, but the kernel followed Go's frame pointers. */
static enum runtime_step follow_chain(const struct go *go, struct runtime_walk *walk)
{
    struct cursor chain = cursor_from(walk->origin->chain, copied_links(walk->origin) * WORD);
    size_t known = walk->stack->frames.count;
    struct go_function function;
    while (chain.left) {
        go_to(walk, (struct go_place){.pc = cursor_unsigned(&chain, WORD)});
        if (!function_at(go, walk->registers.pc - 1, &function) || function.switches_stack)
            break;
        runtime_walk_add(walk, NULL);
        if (function.is_outermost)
            return walk_end(walk, UNWIND_COMPLETE);
    }
    walk->stack->frames.count = known;
    return walk_end(walk, UNWIND_UNREADABLE);
}

static bool is_named(const struct go_function *function, const char *name)
{
    return strcmp(function->name, name) == 0;
}

static enum runtime_step switch_in_copy(struct go *go, struct runtime_walk *walk,
                                        const struct go_function *function)
{
    bool is_callback = is_named(function, "runtime.cgocallback");
    bool is_growth = is_named(function, "runtime.morestack");
    if (!is_callback && !is_growth && frame_pointer_is_readable(walk))
        return STEP_DECLINED;
    runtime_walk_add(walk, NULL);
    /* It leaves no frame pointer, and is where the thread's own stack does begin. */
    if (is_growth)
        return walk_end(walk, UNWIND_COMPLETE);
    /* C need not keep frame pointers. */
    if (is_callback || is_named(function, "runtime.asmcgocall")) {
        go->runtime.samples_need_stop = true;
        return walk_end(walk, UNWIND_UNREADABLE);
    }
    return follow_chain(go, walk);
}

static struct go_place saved_place(const struct go *go, const struct memory *heap, target_addr g)
{
    return (struct go_place){peek_word(heap, g + go->layout.g.pc),
                             peek_word(heap, g + go->layout.g.sp)};
}

/*
 * Its frame is on both stacks. On the goroutine's, it leads to where Go last called C. On the
 * thread's, it leads to the C that called back, and keeps the place of the callback before.
 */
static enum runtime_step leave_callback(struct go *go, struct runtime_walk *walk, target_addr m)
{
    const struct stack_origin *origin = walk->origin;
    target_addr pc = walk->registers.pc, sp = go->outer_c_sp;
    if (!sp)
        sp = saved_place(go, origin->heap, peek_word(origin->heap, m + go->layout.m.g0)).sp;
    if (!leave(go, walk, here(walk)))
        return walk_end(walk, UNWIND_UNREADABLE);
    go->outer_go = here(walk);
    go->outer_c_sp =
        peek_word(origin->memory, sp + (abi_of(walk)->has_link_register ? CALLBACK_SAVED_SP : 0));
    return leave_or_end(go, walk, (struct go_place){pc, sp});
}

/* Once it has called the scheduler, the thread's goroutine is not the one that it came from. */
static bool has_scheduled(const struct go *go, const struct runtime_walk *walk)
{
    struct go_function function;
    vec_for_each (frame, &walk->stack->frames)
        if (function_at(go, frame->pc, &function) && is_named(&function, "runtime.schedule"))
            return true;
    return false;
}

/* The goroutine resumes in the prologue that found its stack too small, before it has a frame. */
static enum runtime_step leave_growth(const struct go *go, struct runtime_walk *walk, target_addr g)
{
    const struct memory *heap = walk->origin->heap;
    runtime_walk_add(walk, NULL);
    if (!g || has_scheduled(go, walk))
        return walk_end(walk, UNWIND_COMPLETE);
    go_to(walk, saved_place(go, heap, g));
    walk->at_return_address = false;
    if (abi_of(walk)->has_link_register)
        set_register(walk, abi_of(walk)->return_address, peek_word(heap, g + go->layout.g.lr));
    return STEP_TAKEN;
}

/* Called on the thread's own stack, it stays there, and so does its frame pointer. */
static bool came_from(const struct runtime_walk *walk, struct address_range stack)
{
    unsigned number = abi_of(walk)->frame_pointer;
    uint64_t distance = walk->registers.value[number] - sp_of(walk);
    enum {
        NEARBY = 512
    };
    return !(walk->registers.known & 1U << number) ||
           range_holds(stack, walk->registers.value[number]) || distance > NEARBY;
}

static enum runtime_step switch_stacks(struct go *go, struct runtime_walk *walk,
                                       const struct go_function *function)
{
    bool is_callback = is_named(function, "runtime.cgocallback");
    bool is_growth = is_named(function, "runtime.morestack");
    bool calls_c = is_named(function, "runtime.asmcgocall");
    if (!is_callback && !is_growth && !calls_c && !is_named(function, "runtime.systemstack"))
        return STEP_DECLINED;
    const struct memory *heap = walk->origin->heap;
    target_addr m = go_find_thread(go, walk->origin);
    if (!m)
        return STEP_DECLINED;
    target_addr g = peek_word(heap, m + go->layout.m.goroutine);
    struct address_range stack = go_stack_of(heap, g);
    bool is_on_goroutine = range_holds(stack, sp_of(walk));
    if (is_growth && !is_on_goroutine)
        return leave_growth(go, walk, g);
    if (!g || (calls_c && !is_on_goroutine && !came_from(walk, stack)))
        return STEP_DECLINED;
    runtime_walk_add(walk, NULL);
    if (is_callback && is_on_goroutine)
        return leave_callback(go, walk, m);
    if (is_callback || is_on_goroutine)
        return leave_or_end(go, walk, here(walk));
    /* What it saved is a stand-in for this frame, of the same size. */
    struct go_place place = go->outer_go.pc ? go->outer_go : saved_place(go, heap, g);
    return range_holds(stack, place.sp) ? leave_or_end(go, walk, place)
                                        : walk_end(walk, UNWIND_TORN);
}

/* With no thread there is only the goroutine's stack, where a callback leads to Go's last call. */
static enum runtime_step stay_on_goroutine(const struct go *go, struct runtime_walk *walk)
{
    runtime_walk_add(walk, NULL);
    return leave_or_end(go, walk, here(walk));
}

enum runtime_step go_step(struct go *go, struct runtime_walk *walk)
{
    if (!walk->stack->frames.count) {
        go->outer_go = (struct go_place){0};
        go->outer_c_sp = 0;
    }
    struct go_function function;
    if (walk->origin->abi->word_size != WORD ||
        !function_at(go, walk->registers.pc - walk->at_return_address, &function))
        return STEP_DECLINED;
    if (is_named(&function, "runtime.asyncPreempt") || is_named(&function, "runtime.sigpanic"))
        return leave_injected(go, walk);
    if (abi_of(walk)->has_link_register && walk->at_return_address &&
        is_named(&function, "crosscall2"))
        return leave_crosscall(walk);
    if (!function.switches_stack || function.is_outermost)
        return STEP_DECLINED;
    if (!walk->origin->tid)
        return stay_on_goroutine(go, walk);
    /* The goroutine that called it has been given up, and may be running elsewhere. */
    if (is_named(&function, "runtime.mcall")) {
        runtime_walk_add(walk, NULL);
        return walk_end(walk, UNWIND_COMPLETE);
    }
    return walk->origin->is_late ? switch_in_copy(go, walk, &function)
                                 : switch_stacks(go, walk, &function);
}
