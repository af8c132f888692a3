/* The hooks at probe points and at the places that calls return to. */
#include "agent/agent.h"
#include "agent/go_convention.h"
#include "model/operand.h"

/* The return table's entry for `address`, or 0. */
static inline uint64_t look_up_return(const struct agent_tables *tables, target_addr address)
{
    const uint64_t *entry = IN_TARGET(const uint64_t, tables->returns.entries) +
                            address_table_home(address, tables->returns.mask);
    for (size_t i = 0; i < ADDRESS_TABLE_PROBES; i++)
        if ((entry[i] & ~RETURN_UNWATCHED) == address)
            return entry[i];
    return 0;
}

static uint64_t load_sized(target_addr address, unsigned size)
{
    switch (size) {
    case 1:
        return *IN_TARGET(const uint8_t, address);
    case 2:
        return *IN_TARGET(const uint16_t, address);
    case 4:
        return *IN_TARGET(const uint32_t, address);
    default:
        return *IN_TARGET(const uint64_t, address);
    }
}

static void read_operands(const struct hook_context *context, uint64_t *integers)
{
    const struct agent_hook *hook = context->hook;
    for (size_t i = 0; i < CALL_INTEGER_WORDS; i++) {
        integers[i] = 0;
        if (i >= hook->operand_count)
            continue;
        const struct probe_operand *operand = &hook->operands[i];
        uint64_t value = operand_locate(operand, context->frame->value, hook->bias);
        if (operand->in_memory)
            value = load_sized(value, operand->size);
        integers[i] = operand_extend(operand, value);
    }
}

static bool push_pending(struct pending_calls *pending, const struct capture_plan *plan,
                         const struct call_words *words)
{
    /* A call at the same depth was unwound or made a tail call, and the newer one takes over. */
    while (pending->count && pending->calls[pending->count - 1].frame <= words->stack_args)
        pending->count--;
    if (pending->count >= PENDING_LIMIT)
        return false;
    struct pending_call *call = &pending->calls[pending->count++];
    call->frame = words->stack_args;
    call->plan = (uintptr_t)plan;
    copy_words(call->integers, words->integers, CALL_INTEGER_WORDS);
    return true;
}

/* Returns where the record's next part goes. */
static inline uint64_t *add_goroutine(const struct hook_context *context, struct record *record)
{
    uint64_t *out = (uint64_t *)(record + 1);
    if (!context->hook->is_go)
        return out;
    record->parts |= PART_GOROUTINE;
    target_addr goroutine = *out++ = context->frame->value[GO_GOROUTINE_REGISTER];
    return copy_words(out, IN_TARGET(const uint64_t, goroutine), 2);
}

/* For a call whose plan asks for anything. */
static bool finish_with_plan(const struct hook_context *context, struct record *record,
                             bool is_call)
{
    struct call_words words;
    words.stack_args = record->frame;
    if (context->hook->is_go)
        go_arguments(context->frame->value, words.integers);
    else if (is_call)
        machine_call_arguments(context->frame, words.integers);
    else
        read_operands(context, words.integers);
    const struct capture_plan *plan = choose_plan(context, context->hook->plans, words.integers);
    if (!plan || !record_begin(context, room_for(plan)))
        return false;
    if (is_call && plan_needs_pending(plan) &&
        !push_pending(&context->block->pending, plan, &words))
        return false;

    record->parts |= PART_INTEGERS;
    uint64_t *out = copy_words(add_goroutine(context, record), words.integers, CALL_INTEGER_WORDS);
    if (is_call && (plan->flags & CAPTURE_FLOATS)) {
        record->parts |= PART_FLOATS;
        machine_floats(words.floats);
        out = copy_words(out, words.floats, CALL_FLOAT_WORDS);
    }
    return record_finish_entry(context, record, out, plan, &words);
}

static bool guard_matches(const struct agent_hook *hook, const struct agent_frame *frame)
{
    return frame->value[hook->guard_register] == *IN_TARGET(const uint64_t, hook->guard_slot);
}

static bool is_first_match(const struct hook_context *context)
{
    if (!guard_matches(context->hook, context->frame))
        return false;
    for (const struct agent_hook *hook = context->hook; hook->earlier_guarded;) {
        hook = (const void *)(context->tables->pool + hook->earlier_guarded);
        if (guard_matches(hook, context->frame))
            return false;
    }
    return true;
}

static inline __attribute__((always_inline)) bool hook_probe(const struct hook_context *context)
{
    const struct agent_hook *hook = context->hook;
    const struct agent_frame *frame = context->frame;
    if (hook->guard_slot && !is_first_match(context))
        return true;

    target_addr outer_sp = frame->value[MACHINE_SP];
    target_addr caller = hook->after;
    if (hook->form == PROBE_AT_ENTRY) {
        caller = machine_return_address(frame);
        outer_sp += MACHINE_CALL_PUSH_SIZE;
    }
    bool is_call = probe_form_is_call(hook->form);
    uint64_t known = !is_call              ? caller
                     : hook->is_entry_only ? RETURN_UNWATCHED
                                           : look_up_return(context->tables, caller);
    struct record *record = record_begin(context, RECORD_FIXED_ROOM);
    if (!known || !record)
        return false;

    *record = (struct record){
        .type = RECORD_ENTRY,
        .form = hook->form,
        .parts = known & RETURN_UNWATCHED ? PART_UNWATCHED : 0,
        .subject = hook->callee,
        .frame = outer_sp,
        .value = caller,
    };
    if (context->block->paths.is_counting)
        return is_call && !hook->is_go && hook->plans.offset == PLAN_COPIES_NOTHING &&
               path_count_entry(context, record);
    if (hook->plans.offset != PLAN_COPIES_NOTHING)
        return finish_with_plan(context, record, is_call);
    const uint64_t *end = add_goroutine(context, record);
    record->ticks = machine_fenced_ticks();
    record_commit(context, record, end);
    return true;
}

static bool finish_pending(const struct hook_context *context, struct record *record, uint64_t *out,
                           const struct pending_call *call)
{
    const struct capture_plan *plan = IN_TARGET(const struct capture_plan, call->plan);
    if (!record_begin(context, room_for(plan)))
        return false;
    struct call_words words;
    copy_words(words.integers, call->integers, CALL_INTEGER_WORDS);
    words.results[0] = record->value;
    words.results[1] = context->frame->value[MACHINE_SECOND_RESULT];
    words.stack_args = call->frame;
    if (plan->flags & CAPTURE_FLOATS) {
        record->parts |= PART_FLOATS;
        machine_floats(words.floats);
        out = copy_words(out, words.floats, CALL_FLOAT_RESULT_WORDS);
    }
    if (plan->flags & CAPTURE_ERRNO) {
        if (!__atomic_load_n(&context->tables->errno_known, __ATOMIC_ACQUIRE))
            return false;
        record->parts |= PART_ERRNO;
        int64_t offset = context->tables->errno_offset;
        *out++ = offset ? machine_thread_int(offset) : 0;
    }
    return record_finish_exit(context, record, out, plan, &words);
}

/* A goroutine may have made a new call on another thread since. */
static inline bool repeats_latest_return(const struct hook_context *context)
{
    const struct agent_ring *ring = IN_TARGET(struct agent_ring, context->block->ring);
    return ring->latest_return.frame == context->frame->value[MACHINE_SP] &&
           ring->latest_return.head == context->frame->head && !context->hook->is_go;
}

static inline bool hook_return(const struct hook_context *context)
{
    const struct agent_frame *frame = context->frame;
    if (!machine_just_returned(frame, context->hook->pc) || repeats_latest_return(context))
        return true;
    uint64_t ticks = machine_fenced_ticks();
    struct record *record = record_begin(context, RECORD_FIXED_ROOM);
    if (!record || context->block->paths.is_counting)
        return false;

    target_addr sp = frame->value[MACHINE_SP];
    *record = (struct record){
        .type = RECORD_RETURN,
        .parts = PART_INTEGERS,
        .subject = (uint32_t)context->hook->pc,
        .ticks = ticks,
        .frame = sp,
        .value = frame->value[MACHINE_RESULT],
    };
    uint64_t *out = add_goroutine(context, record);
    *out++ = frame->value[MACHINE_SECOND_RESULT];

    struct pending_calls *pending = &context->block->pending;
    if (pending->spilled_frame && sp >= pending->spilled_frame)
        return false;
    while (pending->count && pending->calls[pending->count - 1].frame < sp)
        pending->count--;
    if (pending->count && pending->calls[pending->count - 1].frame == sp) {
        if (!finish_pending(context, record, out, &pending->calls[--pending->count]))
            return false;
    } else {
        record_commit(context, record, out);
    }
    struct agent_ring *ring = IN_TARGET(struct agent_ring, context->block->ring);
    ring->latest_return = (struct latest_return){ring->head, sp};
    return true;
}

/* Inside another wrapped call, this one goes the usual way. */
static inline bool hook_wrapped_entry(const struct hook_context *context)
{
    struct wrap_state *wrap = &context->block->wrap;
    if (wrap->frame)
        return !context->block->paths.is_counting && hook_probe(context);
    struct record *record = record_begin(context, RECORD_FIXED_ROOM);
    if (!record)
        return false;
    target_addr sp = context->frame->value[MACHINE_SP];
    *record = (struct record){
        .type = RECORD_ENTRY,
        .subject = context->hook->callee,
        .frame = sp + MACHINE_CALL_PUSH_SIZE,
        .value = machine_return_address(context->frame),
    };
    wrap->frame = sp;
    /* The engine undoes both if it takes over, and finds the first by the frame. */
    __atomic_store_n(&wrap->is_timed, true, __ATOMIC_RELEASE);
    if (context->block->paths.is_counting)
        return path_count_entry(context, record);
    record->ticks = machine_fenced_ticks();
    record_commit(context, record, (const uint64_t *)(record + 1));
    return true;
}

/* At the end of a burst, lets a random number of calls go by untimed. Returns the record's end. */
static inline uint64_t *add_sample(struct tally_board *board, uint32_t function,
                                   struct record *record)
{
    uint64_t *out = (uint64_t *)(record + 1);
    if (++board->timed_calls[function] % TALLY_BURST)
        return out;
    struct tally *tally = &board->tallies[function];
    uint64_t random = record->ticks * AGENT_HASH_MULTIPLIER >> 32;
    tally->limit = tally->count + (random & board->stride_masks[function]);
    record->type = RECORD_SAMPLE;
    *out++ = function;
    *out++ = tally->count;
    return out;
}

static inline bool hook_wrapped_return(const struct hook_context *context)
{
    uint64_t ticks = machine_fenced_ticks();
    struct record *record = record_begin(context, RECORD_FIXED_ROOM);
    if (!record)
        return false;
    struct wrap_state *wrap = &context->block->wrap;
    struct tally_board *board = &IN_TARGET(struct agent_ring, context->block->ring)->board;
    const uint64_t *end = (const uint64_t *)(record + 1);
    if (wrap->is_timed) {
        *record = (struct record){
            .type = RECORD_WRAPPED_RETURN,
            .subject = (uint32_t)wrap->return_address,
            .ticks = ticks,
            .frame = context->frame->value[MACHINE_SP],
        };
        if (context->hook->is_tallied)
            end = add_sample(board, context->hook->callee, record);
    } else {
        bool has_beaten = __atomic_load_n(&board->beat, __ATOMIC_ACQUIRE) !=
                          (board->beat_at_entry & ~TALLY_MADE_SYSCALL);
        uint64_t since = has_beaten ? __atomic_load_n(&board->beat_ticks, __ATOMIC_ACQUIRE) : 0;
        *record = (struct record){
            .type = RECORD_SLOW_CALL,
            .subject = context->hook->callee,
            .ticks = ticks,
            .value = since ? since : ticks,
        };
    }
    wrap->is_timed = false;
    record_commit(context, record, end);
    return true;
}

bool agent_run_hook(const struct agent_frame *frame, struct agent_block *block)
{
    const struct agent_tables *tables = IN_TARGET(const struct agent_tables, block->tables);
    const struct agent_hook *hook = (const void *)(tables->pool + frame->descriptor);
    const struct hook_context context = {block, tables, hook, frame};
    if (tables->abandoned)
        return hook_abandoned(&context);
    switch (hook->kind) {
    case HOOK_PROBE:
        return hook_probe(&context);
    case HOOK_RETURN:
        return hook_return(&context);
    case HOOK_WRAPPED_ENTRY:
        return hook_wrapped_entry(&context);
    case HOOK_WRAPPED_RETURN:
        return hook_wrapped_return(&context);
    case HOOK_SYSCALL_ENTRY:
        return hook_syscall_entry(&context);
    default:
        return hook_syscall_exit(&context);
    }
}
