/*
 * Deriving capture plans from a signature. A plan must copy at least what the decoder will read,
 * at the time that it will read it; wherever that cannot be said, it asks for a stop.
 *
 * A call that chooses by an argument is planned once for each entry of the choice's table, with
 * that entry's value assumed.
 */
#include "base/vec.h"
#include "decode/decoder.h"

typedef VEC(struct capture_plan) plan_list;

struct planner {
    const struct signature *signature;
    const struct decode_options *options;
    const struct abi *abi;
    bool is_syscall;
    /* The choices that are decided, outermost first, and what each came to. */
    struct decision {
        const struct type *choice, *type;
    } decisions[CAPTURE_MAX_MATCHES];
    size_t decision_count;

    struct capture_plan plan;
    const struct type *undecided; /* the first choice met that the plan should be split on */
    bool must_stop;
    bool is_hidden; /* the parameter is copied for a hook, which describes no descriptor */
};

/* A struct that a step copies, for the sake of the pointers in it. */
struct enclosure {
    const struct type *type;
    struct capture_operand address;
};

static const struct capture_operand always = {CAPTURE_ZERO, 0, 1};

static void add_step(struct planner *planner, struct capture_step step)
{
    if (planner->plan.step_count == CAPTURE_MAX_STEPS)
        planner->must_stop = true;
    else
        planner->plan.steps[planner->plan.step_count++] = step;
}

static void stop_unless_null(struct planner *planner, struct capture_operand address,
                             enum capture_time time)
{
    /* Stopping at entry is simplest for the engine, and an argument is known by then. */
    bool is_known = !address.load && address.base != CAPTURE_RESULT;
    add_step(planner,
             (struct capture_step){CAPTURE_STOP, is_known ? CAPTURE_AT_ENTRY : time, 0, address});
}

static bool is_argument(struct source source)
{
    return (source.kind == SOURCE_ARG || source.kind == SOURCE_INT_ARG ||
            source.kind == SOURCE_REQUEST) &&
           source.index < CALL_INTEGER_WORDS;
}

static bool is_same_choice(const struct type *a, const struct type *b)
{
    return a->constants == b->constants && a->selector.index == b->selector.index &&
           a->mask == b->mask && a->target == b->target;
}

/* Returns a choice only if it cannot be decided. */
static const struct type *decide(struct planner *planner, const struct type *type)
{
    if (type->kind != TYPE_CHOICE)
        return type;
    if (type->selector.kind == SOURCE_VERBOSE)
        return decide(planner, choice_pick(type, planner->options->unabbreviated));
    if (type->selector.kind == SOURCE_LIKE_STRACE)
        return decide(planner, choice_pick(type, planner->options->like_strace));
    if (type->selector.kind == SOURCE_WORD_SIZE)
        return decide(planner, choice_pick(type, planner->abi->word_size));
    for (size_t i = 0; i < planner->decision_count; i++)
        if (is_same_choice(planner->decisions[i].choice, type))
            return decide(planner, planner->decisions[i].type);
    return type;
}

static bool describes_descriptors(const struct planner *planner)
{
    const struct decode_options *options = planner->options;
    return !planner->is_hidden && (options->fd_details || options->resolves_descriptors);
}

/* True if copying the type's own bytes is enough to decode it. */
static bool is_flat(const struct planner *planner, const struct type *type)
{
    if (type->kind == TYPE_POINTER || type->kind == TYPE_CALL || type->flags & TYPE_NEEDS_STOP ||
        type->direction != DIRECTION_IN)
        return false;
    if (type->flags & (TYPE_DESCRIPTOR | TYPE_HIDES_DESCRIPTOR) && describes_descriptors(planner))
        return false;
    if (type->kind == TYPE_CHOICE)
        for (size_t i = 0; i < type->constants->count; i++)
            if (type->constants->items[i].type && !is_flat(planner, type->constants->items[i].type))
                return false;
    field_for_each (field, type)
        if (!is_flat(planner, field->type))
            return false;
    return !type->target || is_flat(planner, type->target);
}

static bool member_operand(const struct enclosure *enclosure, size_t offset, size_t size,
                           struct capture_operand *operand)
{
    offset += enclosure->address.offset;
    *operand = (struct capture_operand){enclosure->address.base, (uint8_t)size, (uint16_t)offset};
    return !enclosure->address.load && offset <= UINT16_MAX && size && size <= 8;
}

static bool source_operand(const struct planner *planner, struct source source,
                           const struct enclosure *enclosure, struct capture_operand *operand)
{
    size_t offset;
    const struct field *field;
    *operand = (struct capture_operand){(uint8_t)(CAPTURE_ARG0 + source.index)};
    switch (source.kind) {
    case SOURCE_CONSTANT:
        *operand = (struct capture_operand){CAPTURE_ZERO, 0, (uint16_t)source.index};
        return source.index <= UINT16_MAX;
    case SOURCE_ARG:
    case SOURCE_INT_ARG:
        return is_argument(source);
    case SOURCE_POINTED:
        operand->load = sizeof(uint32_t);
        return true;
    case SOURCE_RESULT:
        operand->base = CAPTURE_RESULT;
        return source.index == 0;
    case SOURCE_STACK:
        *operand = (struct capture_operand){CAPTURE_STACK_ARGS, (uint8_t)planner->abi->word_size,
                                            (uint16_t)source.index};
        return source.index <= UINT16_MAX;
    case SOURCE_FIELD:
        field = enclosure ? type_field(enclosure->type, source.field, planner->abi, &offset) : NULL;
        return field &&
               member_operand(enclosure, offset, type_size(field->type, planner->abi), operand);
    default:
        return false;
    }
}

static uint32_t to_limit(uint64_t size)
{
    return (uint32_t)min_u64(size, UINT32_MAX);
}

/* A descriptor, or a struct whose first member is its only one, as in poll's array. */
static bool leads_with_descriptor(const struct planner *planner, const struct type *type)
{
    if (type->kind != TYPE_STRUCT || !type->fields || type->flags & TYPE_NEEDS_STOP)
        return type->kind == TYPE_SCALAR && type->flags & TYPE_DESCRIPTOR &&
               type_size(type, planner->abi) == sizeof(int);
    field_for_each (field, type)
        if (field == type->fields ? !leads_with_descriptor(planner, field->type)
                                  : !is_flat(planner, field->type))
            return false;
    return true;
}

/* Adds the inquiry about the descriptors among what `step` copies. False if there is none. */
static bool plan_descriptors(struct planner *planner, const struct type *pointer,
                             const struct type *target, struct capture_step step)
{
    bool has_items = target && !pointer->capture &&
                     (pointer->shape == SHAPE_ONE || pointer->shape == SHAPE_ARRAY);
    if (!describes_descriptors(planner))
        return false;
    if (pointer->flags & TYPE_CONTROL) {
        step.kind = CAPTURE_DESCRIPTORS_PASSED;
    } else if (pointer->shape == SHAPE_BITS && pointer->flags & TYPE_DESCRIPTOR) {
        step.kind = CAPTURE_DESCRIPTOR_BITS;
    } else if (has_items && leads_with_descriptor(planner, target)) {
        step.kind = CAPTURE_DESCRIPTOR_ITEMS;
    } else if (has_items && pointer->shape == SHAPE_ONE && target->kind == TYPE_ARRAY &&
               leads_with_descriptor(planner, target->target)) {
        step.kind = CAPTURE_DESCRIPTOR_ITEMS;
        step.unit = (uint16_t)type_size(target->target, planner->abi);
        step.count = (struct capture_operand){CAPTURE_ZERO, 0, (uint16_t)target->count.index};
    } else {
        return false;
    }
    add_step(planner, step);
    return true;
}

/* Fills in how much to copy, mirroring pointers.c. False if a step cannot say. */
static bool size_step(const struct planner *planner, const struct type *pointer,
                      const struct type *target, struct capture_step *step)
{
    const struct decode_options *options = planner->options;
    bool is_whole = pointer->flags & TYPE_WHOLE ||
                    (options->reads_operands && target && leads_with_descriptor(planner, target));
    uint64_t bytes = is_whole ? PATH_LIMIT : options->string_limit + UINT64_C(1);
    uint64_t items = is_whole || options->unabbreviated
                         ? UINT32_MAX
                         : max_u64(bytes, options->array_limit + UINT64_C(1));
    size_t size = target ? type_size(target, planner->abi) : 0;
    step->unit = 1;
    step->limit = pointer->flags & TYPE_UNLIMITED ? UINT32_MAX : to_limit(bytes);
    switch (pointer->shape) {
    case SHAPE_ONE:
    case SHAPE_ARRAY:
        step->unit = (uint16_t)size;
        step->limit = to_limit(max_u64(items, 1) * size);
        return size && size <= UINT16_MAX;
    case SHAPE_SIZED:
        step->limit = to_limit(pointer->flags & TYPE_TRIMMED ? size : SIZED_STRUCT_LIMIT + size);
        return true;
    case SHAPE_STRING:
        step->kind = CAPTURE_STRING;
        if (pointer->count.kind == SOURCE_NONE)
            step->count.offset = step->unit = UINT16_MAX;
        return true;
    case SHAPE_BITS:
        step->kind = CAPTURE_BITS;
        step->limit = pointer->flags & TYPE_DESCRIPTOR ? DESCRIPTOR_LIMIT / 8 : UINT32_MAX;
        return true;
    case SHAPE_IOVEC:
        step->kind = pointer->flags & TYPE_MAY_BE_FRAMED ? CAPTURE_PAYLOAD_IOVEC : CAPTURE_IOVEC;
        step->unit = (uint16_t)min_u64(items, UINT16_MAX);
        return true;
    default:
        if (pointer->flags & TYPE_MAY_BE_FRAMED)
            step->kind = CAPTURE_PAYLOAD;
        return true;
    }
}

static void plan_pointer(struct planner *planner, const struct type *pointer,
                         struct capture_operand address, const struct enclosure *enclosure,
                         enum capture_time time);

/* Plans for what the members of a struct point to. False if one is out of a step's reach. */
static bool plan_members(struct planner *planner, const struct enclosure *enclosure,
                         enum capture_time time)
{
    const struct type *parent = enclosure->type;
    struct type holder = {.kind = TYPE_STRUCT, .fields = (struct field[]){{NULL, parent}, {0}}};
    if (parent->kind == TYPE_POINTER)
        parent = &holder;
    if (parent->kind != TYPE_STRUCT || parent->flags & TYPE_NEEDS_STOP)
        return false;
    size_t end = 0;
    field_for_each (field, parent) {
        size_t offset = field_offset(parent, field, end, planner->abi);
        size_t size = type_size(field->type, planner->abi);
        end = offset + size;
        const struct type *type = decide(planner, field->type);
        struct capture_operand address;
        if (is_flat(planner, type))
            continue;
        if (type->kind != TYPE_POINTER || !member_operand(enclosure, offset, size, &address))
            return false;
        if (type->direction != DIRECTION_OUT || time != CAPTURE_AT_ENTRY)
            plan_pointer(planner, type, address, enclosure, time);
    }
    return true;
}

static void split_on(struct planner *planner, const struct type *choice)
{
    /* A plan's matches hold the port's own numbers. */
    bool is_foreign = choice->selector.kind == SOURCE_REQUEST && planner->abi->word_size < 8;
    if (!is_argument(choice->selector) || planner->decision_count == CAPTURE_MAX_MATCHES ||
        choice->flags & TYPE_NEEDS_STOP || is_foreign)
        planner->must_stop = true;
    else if (!planner->undecided)
        planner->undecided = choice;
}

static void plan_pointer(struct planner *planner, const struct type *pointer,
                         struct capture_operand address, const struct enclosure *enclosure,
                         enum capture_time time)
{
    const struct type *target = pointer->target ? decide(planner, pointer->target) : NULL;
    if (target && target->kind == TYPE_CHOICE && is_argument(target->selector)) {
        split_on(planner, target);
        return;
    }
    if (pointer->direction == DIRECTION_OUT && planner->is_syscall && pointer->shape != SHAPE_IOVEC)
        time = CAPTURE_AT_SUCCESS;
    struct capture_step step = {CAPTURE_BYTES, time, 1, address, always};
    if (pointer->shape == SHAPE_ONE && !target && !pointer->show)
        return;
    bool is_counted = pointer->count.kind != SOURCE_NONE;
    bool can_copy =
        !(pointer->flags & TYPE_NEEDS_STOP) &&
        !(pointer->flags & TYPE_HIDES_DESCRIPTOR && describes_descriptors(planner)) &&
        size_step(planner, pointer, target, &step) &&
        (!is_counted || source_operand(planner, pointer->count, enclosure, &step.count));
    /* A step cannot multiply, so it copies as much as could be shown. */
    if (pointer->scale.kind != SOURCE_NONE) {
        step.count = (struct capture_operand){CAPTURE_ZERO, 0, UINT16_MAX};
        step.unit = UINT16_MAX;
    }
    if (pointer->capture) {
        step = *pointer->capture;
        step.address = address;
        step.time = time;
    }
    if (can_copy)
        add_step(planner, step);
    /* strace takes whatever is on such a socket for netlink, however it starts. */
    if (pointer->flags & TYPE_MAY_BE_FRAMED && planner->options->like_strace)
        add_step(planner, (struct capture_step){CAPTURE_NO_NETLINK, CAPTURE_AT_ENTRY,
                                                .address = always, .count = {CAPTURE_ARG0}});
    if (can_copy && !plan_descriptors(planner, pointer, target, step) && target &&
        !is_flat(planner, target))
        can_copy = pointer->shape != SHAPE_ARRAY &&
                   plan_members(planner, &(struct enclosure){target, address}, time);
    if (!can_copy)
        stop_unless_null(planner, address, time);
}

/* The same for a struct that a function takes or returns by value. */
static bool plan_passed_struct(struct planner *planner, const struct type *type,
                               struct source place, enum capture_time time)
{
    size_t word = planner->abi->word_size;
    size_t end = 0;
    field_for_each (field, type) {
        size_t offset = field_offset(type, field, end, planner->abi);
        end = offset + type_size(field->type, planner->abi);
        if (is_flat(planner, field->type))
            continue;
        struct source member = place;
        member.index += (uint32_t)(place.kind == SOURCE_STACK ? offset : offset / word);
        struct capture_operand address;
        if (field->type->kind != TYPE_POINTER || !source_operand(planner, member, NULL, &address))
            return false;
        plan_pointer(planner, field->type, address, NULL, time);
    }
    return !(type->flags & TYPE_NEEDS_STOP);
}

static void plan_descriptor(struct planner *planner, struct source place, enum capture_time time)
{
    struct capture_step step = {CAPTURE_DESCRIPTOR, time, .address = always};
    planner->must_stop |= !source_operand(planner, place, NULL, &step.count);
    bool is_result = place.kind == SOURCE_RESULT;
    if (is_result)
        step.time = CAPTURE_AT_SUCCESS;
    if (planner->options->fd_details)
        add_step(planner, step);
    /* A filter looks at the entry, wherever the descriptor is shown. */
    step.time = CAPTURE_AT_ENTRY;
    if (planner->options->resolves_descriptors && !is_result &&
        !(planner->options->fd_details && time == CAPTURE_AT_ENTRY))
        add_step(planner, step);
}

static void plan_value(struct planner *planner, const struct type *type, struct source place,
                       enum capture_time time)
{
    struct capture_operand operand;
    if (place.kind == SOURCE_STACK) {
        uint32_t size = (uint32_t)type_size(type, planner->abi);
        planner->must_stop |= place.index > UINT16_MAX || size > UINT16_MAX;
        operand = (struct capture_operand){CAPTURE_STACK_ARGS, 0, (uint16_t)place.index};
        add_step(planner,
                 (struct capture_step){CAPTURE_BYTES, time, (uint16_t)size, operand, always, size});
    }
    planner->must_stop |= type->flags & TYPE_DATA && planner->options->dumps_buffers;
    if (type->kind == TYPE_STRUCT) {
        planner->must_stop |= !plan_passed_struct(planner, type, place, time);
    } else if (type->kind == TYPE_SCALAR && type->flags & TYPE_DESCRIPTOR &&
               describes_descriptors(planner)) {
        plan_descriptor(planner, place, time);
    } else if (type->kind != TYPE_POINTER) {
        struct type shown = *type;
        shown.direction = DIRECTION_IN;
        planner->must_stop |= !is_flat(planner, &shown);
    } else if (!source_operand(planner, place, NULL, &operand)) {
        planner->must_stop = true;
    } else {
        bool is_late_path = planner->options->reads_operands && type->flags & TYPE_PATH &&
                            type->direction == DIRECTION_IN && time != CAPTURE_AT_ENTRY;
        if (type->direction == DIRECTION_INOUT || type->direction == DIRECTION_AMENDED ||
            type->direction == DIRECTION_COMPLETED || is_late_path)
            plan_pointer(planner, type, operand, NULL, CAPTURE_AT_ENTRY);
        plan_pointer(planner, type, operand, NULL, time);
    }
}

/* A choice that makes no difference to what is copied needs no plan of its own. */
static const struct type *decide_parameter(struct planner *planner, const struct type *type)
{
    type = decide(planner, type);
    if (type->kind != TYPE_CHOICE)
        return type;
    if (is_flat(planner, type))
        return decide_parameter(planner, type->target);
    split_on(planner, type);
    return NULL;
}

static void plan_call(struct planner *planner)
{
    const struct signature *signature = planner->signature;
    const struct type *call = signature->planned_call ? signature->planned_call : signature->call;
    const struct type *result = call->target;
    enum capture_time time = CAPTURE_AT_ENTRY;
    unsigned next_register = 0;
    planner->must_stop = call->flags & TYPE_NEEDS_STOP;
    for (const struct field *parameter = call->fields; parameter && parameter->type;) {
        const struct type *type = decide_parameter(planner, parameter->type);
        if (!type)
            return;
        if (type->kind == TYPE_CALL) {
            planner->must_stop |= type->flags & TYPE_NEEDS_STOP ||
                                  (type->flags & TYPE_RUNS_GUEST && planner->options->guest_exits);
            result = type->target ? type->target : result;
            parameter = type->fields;
            continue;
        }
        bool is_late = type->direction != DIRECTION_IN;
        planner->is_hidden = parameter->flags & FIELD_HIDDEN;
        if (is_late && !planner->is_hidden)
            time = CAPTURE_AT_EXIT;
        plan_value(planner, type, parameter_place(parameter, type, planner->abi, &next_register),
                   is_late ? CAPTURE_AT_EXIT : time);
        planner->is_hidden = false;
        parameter++;
    }
    struct source place = signature->result_at;
    if ((result = decide_parameter(planner, result)))
        plan_value(planner, result, place.kind ? place : (struct source){SOURCE_RESULT},
                   CAPTURE_AT_EXIT);
}

static bool have_same_steps(const struct capture_plan *a, const struct capture_plan *b)
{
    return a->step_count == b->step_count &&
           !memcmp(a->steps, b->steps, a->step_count * sizeof a->steps[0]);
}

static void add_plans(const struct planner *assumed, plan_list *plans);

static void add_plans_assuming(const struct planner *assumed, const struct type *choice,
                               const struct constant *entry, plan_list *plans)
{
    struct planner planner = *assumed;
    size_t depth = planner.decision_count++;
    planner.decisions[depth] = (struct decision){choice, entry ? entry->type : choice->target};
    if (entry)
        planner.plan.matches[depth] = (struct capture_match){
            choice_mask(choice, entry), (uint32_t)entry->value, (uint8_t)choice->selector.index};
    add_plans(&planner, plans);
}

/* The agent tries plans in turn, so those that only repeat the fallback's are left out. */
static void add_split_plans(const struct planner *assumed, const struct type *choice,
                            plan_list *plans)
{
    const struct constants *entries = choice->constants;
    plan_list fallback = {0};
    add_plans_assuming(assumed, choice, NULL, &fallback);
    bool may_omit = fallback.count == 1;
    for (size_t i = 0; i < entries->count; i++)
        may_omit &= !entries->items[i].mask;
    for (size_t i = 0; i < entries->count; i++) {
        size_t before = plans->count;
        if (entries->items[i].type)
            add_plans_assuming(assumed, choice, &entries->items[i], plans);
        if (may_omit && plans->count == before + 1 &&
            have_same_steps(&vec_last(plans), &fallback.items[0]))
            plans->count--;
    }
    vec_for_each (plan, &fallback)
        vec_push(plans, *plan);
    vec_deinit(&fallback);
}

static void add_plans(const struct planner *assumed, plan_list *plans)
{
    struct planner planner = *assumed;
    plan_call(&planner);
    if (planner.undecided) {
        add_split_plans(assumed, planner.undecided, plans);
        return;
    }
    if (planner.must_stop) {
        planner.plan.step_count = 0;
        stop_unless_null(&planner, always, CAPTURE_AT_ENTRY);
    }
    vec_push(plans, planner.plan);
}

static bool always_stops(const struct capture_plan *plan)
{
    return plan->step_count && plan->steps[0].kind == CAPTURE_STOP &&
           plan->steps[0].address.base == CAPTURE_ZERO;
}

void signature_attach(struct callee *callee, const struct signature *signature,
                      unsigned capture_flags)
{
    callee->signature = signature = xmemdup(signature, sizeof *signature);
    struct planner planner = {
        .signature = signature,
        .options = &signature->options,
        .abi = callee->abi,
        .is_syscall = callee->kind == CALL_SYSCALL,
        .plan.flags = (uint8_t)capture_flags,
        .plan.fd_details = (uint8_t)signature->options.fd_details,
    };
    plan_list plans = {0};
    add_plans(&planner, &plans);
    /* A call that no plan applies to takes a stop anyway. */
    while (plans.count && always_stops(&vec_last(&plans)))
        plans.count--;
    callee->plans = plans.items;
    callee->plan_count = plans.count;
}
