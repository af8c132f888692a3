#include "sources/recording/recorder_parts.h"

#include "sources/recording/memory_tape.h"
#include "sources/recording/plain_calls.h"
#include "sources/recording/stored_facts.h"

void recorded_call_destroy(struct recorded_call *call)
{
    if (!call)
        return;
    shaped_call_deinit(&call->shaped);
    stack_deinit(&call->stack);
    buffer_deinit(&call->pieces);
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
    if (shape->entry.plain)
        memset(shape->entry.call.words.integers, 0, sizeof shape->entry.call.words.integers);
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

static inline struct cursor bytes_of(const struct buffer *buffer)
{
    return (struct cursor){(const uint8_t *)buffer->data, buffer->length};
}

static inline void send_call(struct recorder *recorder, const struct event *event,
                             const struct memory *memory, const struct packed_call *packed,
                             const struct stack *stack)
{
    struct event sent;
    call_event_init(&sent, event->type, event->time, event->thread, event->call);
    sent.memory = memory;
    sent.stack = stack;
    sent.packed = packed;
    sink_send(recorder->config.views, &sent);
}

static void record_extras(struct recorder *recorder, const struct stack *stack, struct cursor tape)
{
    record_fields(recorder, "extras", recorder->time, NULL, stored_extras_type.fields,
                  &(struct stored_extras){stack, tape});
}

/* The views go first, so that the memory which they read can be written too. */
static inline void pass_on(struct recorder *recorder, const struct event *event,
                           const struct packed_call *packed, const struct stack *stack)
{
    recorder->tape.length = 0;
    if (recorder->passed_events & EVENT_BIT(event->type)) {
        struct taping_memory taping = taping_memory_of(event->memory, &recorder->tape);
        struct blanked_memory blanked;
        if (event->call->callee->measures_result) {
            blanked = blanked_memory_of(event, &recorder->tape);
            taping.source = &blanked.memory;
        }
        send_call(recorder, event, &taping.memory, packed, stack);
    }
    if (stack || recorder->tape.length)
        record_extras(recorder, stack, bytes_of(&recorder->tape));
}

/* It fills in `pieces`, and the views can read no more than those. */
static inline void pass_on_plain(struct recorder *recorder, const struct event *event,
                                 const struct plain_function *plain, struct buffer *pieces,
                                 const struct stack *stack)
{
    bool is_exit = event->type == EVENT_CALL_EXIT;
    pieces->length = 0;
    if (is_exit ? plain->has_pieces_at_exit : plain->has_pieces_at_entry)
        plain_add_pieces(pieces, plain, event);
    if (recorder->passed_events & EVENT_BIT(event->type)) {
        struct plain_memory memory = plain_memory_of(plain, event->call, is_exit, bytes_of(pieces));
        send_call(recorder, event, &memory.memory, NULL, stack);
    }
    if (stack)
        record_extras(recorder, stack, (struct cursor){0});
}

/* Returns where the rest of the record goes. There is room for any words, and `piece_size` more. */
static inline char *begin_call_record(struct recorder *recorder, struct recorded_thread *thread,
                                      uint64_t head, uint64_t time, size_t piece_size)
{
    const struct thread *live = thread->live;
    char *out = buffer_room(&recorder->packer.block,
                            (size_t)(6 + CALL_INTEGER_WORDS) * VARINT_SIZE_LIMIT + piece_size);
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

/* Each word is written less the last in its place, which it then replaces. */
static inline char *put_plain(char *out, const uint64_t *words, uint64_t *last, size_t count,
                              const struct buffer *pieces)
{
    for (size_t i = 0; i < count; i++) {
        out = varint_put(out, fold_sign(words[i] - last[i]));
        last[i] = words[i];
    }
    return pieces->length ? mempcpy(out, pieces->data, pieces->length) : out;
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
    const struct plain_function *plain = shape->entry.plain;
    const struct stack *stack = call->has_stack ? &call->stack : NULL;
    if (plain) {
        memcpy(call->integers, entry->call->words.integers, sizeof call->integers);
        pass_on_plain(recorder, entry, plain, &call->pieces, stack);
    } else {
        call->pieces.length = 0;
        pass_on(recorder, entry, &shape->entry.packed, stack);
    }
    char *out =
        begin_call_record(recorder, thread, shape->number << RECORD_FORM_BITS | RECORD_ENTRY,
                          entry->time, call->pieces.length);
    out = varint_put(out, fold_sign(call->start - entry->time));
    if (plain)
        out = put_plain(out, call->integers, shape->entry.call.words.integers, plain->word_count,
                        &call->pieces);
    end_call_record(recorder, out);
}

void record_exit(struct recorder *recorder, struct recorded_thread *thread,
                 const struct event *exit)
{
    if (!thread->depth)
        return;
    struct recorded_call *call = thread->calls.items[--thread->depth];
    struct call_shape *shape = shape_of_exit(recorder->shapes, &call->shaped, exit);
    const struct plain_function *plain =
        exit->call->outcome == CALL_RETURNED ? call->shaped.entry->entry.plain : NULL;
    if (!is_defined(recorder, shape))
        define(recorder, shape, &stored_exit_type);
    if (plain)
        pass_on_plain(recorder, exit, plain, &recorder->pieces, NULL);
    else
        pass_on(recorder, exit, &shape->exit.packed, NULL);
    uint64_t expected = exit->time - exit->call->start - (exit->thread->overhead - call->overhead);
    char *out = begin_call_record(recorder, thread, shape->number << RECORD_FORM_BITS | RECORD_EXIT,
                                  exit->time, plain ? recorder->pieces.length : 0);
    out = varint_put(out, fold_sign(exit->call->start - call->start));
    out = varint_put(out, fold_sign(exit->call->duration - expected));
    if (plain)
        out = put_plain(out, exit->call->words.results, &shape->exit.result,
                        plain->prototype.result.form != PLAIN_VOID, &recorder->pieces);
    end_call_record(recorder, out);
}

static void record_running(struct recorder *recorder, const char *name, uint64_t time,
                           struct recorded_thread *thread, size_t depth, uint64_t id)
{
    struct recorded_call *call = thread->calls.items[depth];
    const struct plain_function *plain = call->shaped.entry->entry.plain;
    define_entry(recorder, thread, call->shaped.entry);
    record_fields(recorder, name, time, thread, stored_running_type.fields,
                  &(struct stored_running){call->shaped.entry->number, call->start, call->overhead,
                                           call->has_stack ? &call->stack : NULL, depth, id,
                                           call->integers, plain ? plain->word_count : 0,
                                           bytes_of(&call->pieces)});
}

void record_running_calls(struct recorder *recorder, struct recorded_thread *thread)
{
    for (size_t depth = 0; depth < thread->depth; depth++)
        record_running(recorder, "running", recorder->time, thread, depth, 0);
}

void record_paths(struct recorder *recorder, struct recorded_thread *thread,
                  const struct counted_calls *counted)
{
    const struct counted_place *place = counted->place;
    uint32_t number = place->number;
    if (place->is_new) {
        *vec_slot(&thread->paths, number - 1) = (struct recorded_path){counted->callee, *place};
        thread->paths.items[number - 1].place.is_new = false;
        record_code(recorder, thread->live, place->caller, true);
        number = place->parent;
    }
    while (number && number <= thread->paths.count) {
        struct recorded_path *path = &thread->paths.items[number - 1];
        if (!path->callee || path->next_block > recorder->packer.block_count)
            return;
        path->next_block = recorder->packer.block_count + 1;
        record_code(recorder, thread->live, path->place.caller, true);
        record_fields(recorder, "path", recorder->time, thread, counted_type.fields,
                      &(struct counted_calls){path->callee, .place = &path->place});
        number = path->place.parent;
    }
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
