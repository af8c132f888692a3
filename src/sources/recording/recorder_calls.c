#include "sources/recording/recorder_parts.h"

#include "sources/recording/memory_tape.h"

void recorded_call_destroy(struct recorded_call *call)
{
    if (!call)
        return;
    shaped_call_deinit(&call->shaped);
    stack_deinit(&call->stack);
    free(call);
}

static void record_places(struct recorder *recorder, struct recorded_thread *thread,
                          const struct stored_entry *entry)
{
    const struct thread *live = thread->live;
    const struct callee *callee = entry->call.callee;
    if (callee->kind == CALL_FUNCTION)
        record_program(recorder, thread);
    if (recorder->config.shapes.keeps_callers)
        record_code(recorder, live, entry->call.caller, true);
    for (size_t i = 0; callee->takes_variables && i < 2 && i < entry->integer_count; i++) {
        const struct location *variable = locate_data(live->space, entry->integers[i]);
        if (variable->function)
            record_place(recorder, live, (struct place){entry->integers[i], .location = variable});
    }
}

static inline bool is_defined(const struct recorder *recorder, const struct call_shape *shape)
{
    return shape->number && shape->block == recorder->packer.block_count;
}

static void define(struct recorder *recorder, struct call_shape *shape,
                   const struct stored_type *type)
{
    shape->number = packer_define(&recorder->packer, type, &shape->entry);
    shape->block = recorder->packer.block_count;
}

static inline void define_entry(struct recorder *recorder, struct recorded_thread *thread,
                                struct call_shape *shape)
{
    if (is_defined(recorder, shape))
        return;
    if (thread->live->space)
        record_places(recorder, thread, &shape->entry);
    define(recorder, shape, &stored_entry_type);
}

static void name_chain(struct stack *stack, const struct event *entry)
{
    const struct call_chain *chain = entry->callers;
    struct address_space *space = entry->thread->space;
    bool is_cut = chain->pcs[chain->count - 1] == CHAIN_TRUNCATED;
    stack->frames.count = 0;
    stack->end = is_cut ? UNWIND_TOO_DEEP : UNWIND_COMPLETE;
    for (size_t at = 0; at < chain->count - is_cut; at++) {
        target_addr pc = chain->pcs[at];
        vec_push(&stack->frames,
                 (struct frame){at ? locate_return(space, pc) : locate_code(space, pc), pc,
                                .is_return_address = at});
    }
}

static void take_stack(struct recorder *recorder, struct recorded_thread *thread,
                       struct recorded_call *call, const struct event *entry)
{
    call->has_stack = entry->callers || event_has_stack(entry);
    if (entry->callers)
        name_chain(&call->stack, entry);
    else
        stack_capture_at(&call->stack, entry, recorder->config.frame_limit);
    /* No view shows it, and it would make like stacks differ. */
    vec_for_each (frame, &call->stack.frames)
        frame->sp = 0;
    record_program(recorder, thread);
}

/* The views go first, so that the memory which they read can be written too. */
static inline void pass_on(struct recorder *recorder, const struct event *event,
                           const struct packed_call *packed, const struct stack *stack)
{
    recorder->tape.length = 0;
    if (recorder->passed_events & EVENT_BIT(event->type)) {
        struct taping_memory taping = taping_memory_of(event->memory, &recorder->tape);
        sink_send(recorder->config.views,
                  &(struct event){event->type, event->time, event->thread, &taping.memory,
                                  .stack = stack, .packed = packed, .call = event->call});
    }
    if (stack || recorder->tape.length)
        record_fields(recorder, "extras", recorder->time, NULL, stored_extras_type.fields,
                      &(struct stored_extras){
                          stack, {(const uint8_t *)recorder->tape.data, recorder->tape.length}});
}

/* Returns where the rest of the record goes. */
static inline char *begin_call_record(struct recorder *recorder, struct recorded_thread *thread,
                                      uint64_t head, uint64_t time)
{
    const struct thread *live = thread->live;
    char *out = buffer_room(&recorder->packer.block, (size_t)6 * VARINT_SIZE_LIMIT);
    if (recorder->current != live)
        out = varint_put(out, (uint64_t)live->index << RECORD_FORM_BITS | RECORD_SWITCH);
    recorder->current = live;
    out = varint_put(out, head);
    out = varint_put(out, fold_sign(time - recorder->time));
    out = varint_put(out, fold_sign(live->overhead - thread->told.thread.overhead));
    recorder->time = time;
    thread->told.thread.overhead = live->overhead;
    return out;
}

static inline void end_call_record(struct recorder *recorder, const char *end)
{
    recorder->packer.block.length = (size_t)(end - recorder->packer.block.data);
}

void record_entry(struct recorder *recorder, struct recorded_thread *thread,
                  const struct event *entry)
{
    struct recorded_call **slot = vec_slot(&thread->calls, thread->depth);
    struct recorded_call *call = *slot ? *slot : (*slot = NEW(struct recorded_call));
    struct call_shape *shape = shape_of_entry(recorder->shapes, &call->shaped, entry);
    thread->depth++;
    call->start = entry->call->start;
    call->overhead = entry->thread->overhead;
    call->has_stack = false;
    if (entry->call->callee->has_stacks)
        take_stack(recorder, thread, call, entry);
    define_entry(recorder, thread, shape);
    pass_on(recorder, entry, &shape->entry.packed, call->has_stack ? &call->stack : NULL);
    char *out = begin_call_record(recorder, thread,
                                  shape->number << RECORD_FORM_BITS | RECORD_ENTRY, entry->time);
    end_call_record(recorder, varint_put(out, fold_sign(call->start - entry->time)));
}

void record_exit(struct recorder *recorder, struct recorded_thread *thread,
                 const struct event *exit)
{
    if (!thread->depth)
        return;
    struct recorded_call *call = thread->calls.items[--thread->depth];
    struct call_shape *shape = shape_of_exit(recorder->shapes, &call->shaped, exit);
    if (!is_defined(recorder, shape))
        define(recorder, shape, &stored_exit_type);
    pass_on(recorder, exit, &shape->exit.packed, NULL);
    uint64_t expected = exit->time - exit->call->start - (exit->thread->overhead - call->overhead);
    char *out = begin_call_record(recorder, thread, shape->number << RECORD_FORM_BITS | RECORD_EXIT,
                                  exit->time);
    out = varint_put(out, fold_sign(exit->call->start - call->start));
    end_call_record(recorder, varint_put(out, fold_sign(exit->call->duration - expected)));
}

static void record_running(struct recorder *recorder, const char *name, uint64_t time,
                           struct recorded_thread *thread, size_t depth, uint64_t id)
{
    struct recorded_call *call = thread->calls.items[depth];
    define_entry(recorder, thread, call->shaped.entry);
    record_fields(recorder, name, time, thread, stored_running_type.fields,
                  &(struct stored_running){call->shaped.entry->number, call->start, call->overhead,
                                           call->has_stack ? &call->stack : NULL, depth, id});
}

void record_running_calls(struct recorder *recorder, struct recorded_thread *thread)
{
    for (size_t depth = 0; depth < thread->depth; depth++)
        record_running(recorder, "running", recorder->time, thread, depth, 0);
}

void record_move(struct recorder *recorder, struct recorded_thread *thread,
                 const struct event *event)
{
    uint64_t id = (uintptr_t)event->call;
    struct recorded_call *taken = map_remove(&recorder->aside, id);
    if (event->type == EVENT_CALL_TAKEN_UP && taken) {
        recorded_call_destroy(*vec_slot(&thread->calls, thread->depth));
        thread->calls.items[thread->depth] = taken;
        record_running(recorder, "taken_up", event->time, thread, thread->depth++, id);
    } else if (event->type == EVENT_CALL_SET_ASIDE && thread->depth) {
        recorded_call_destroy(taken);
        record_running(recorder, "set_aside", event->time, thread, --thread->depth, id);
        map_put(&recorder->aside, id, thread->calls.items[thread->depth]);
        thread->calls.items[thread->depth] = NULL;
    }
    sink_send(recorder->config.views, event);
}
