#include "model/call.h"

#include "base/intern.h"
#include "base/vec.h"

static VEC(struct callee *) callees;

struct callee *callee_create(enum call_kind kind, const char *name, const char *object,
                             const struct abi *abi)
{
    static const struct capture_plan copy_nothing;
    struct callee *callee = NEW(struct callee);
    *callee = (struct callee){
        .id = (uint32_t)callees.count,
        .kind = kind,
        .name = intern(name),
        .object = intern(object),
        .abi = abi,
        .plans = &copy_nothing,
        .plan_count = 1,
    };
    vec_push(&callees, callee);
    return callee;
}

/* Plans may be shared or constant, so a change is made in a copy. Both last until exit. */
static struct capture_plan *edit_plans(struct callee *callee, size_t added_in_front)
{
    static VEC(const struct capture_plan *) replaced;
    vec_push(&replaced, callee->plans);
    struct capture_plan *plans = xcalloc(added_in_front + callee->plan_count, sizeof *plans);
    memcpy(plans + added_in_front, callee->plans, callee->plan_count * sizeof *plans);
    callee->plans = plans;
    callee->plan_count += added_in_front;
    return plans;
}

void callee_capture_also(struct callee *callee, unsigned flags)
{
    callee->has_stacks |= (flags & (CAPTURE_STACK | CAPTURE_CALLERS)) != 0;
    if (!callee->plan_count)
        return;
    struct capture_plan *plans = edit_plans(callee, 0);
    for (size_t i = 0; i < callee->plan_count; i++)
        plans[i].flags |= flags;
}

void callee_capture_step(struct callee *callee, struct capture_step step)
{
    if (!callee->plan_count)
        return;
    struct capture_plan *plans = edit_plans(callee, 0);
    for (size_t i = 0; i < callee->plan_count; i++) {
        if (plans[i].step_count < CAPTURE_MAX_STEPS)
            plans[i].steps[plans[i].step_count++] = step;
        else
            callee->plan_count = 0;
    }
}

void callee_capture_cpu_time(struct callee *callee)
{
    callee_capture_step(callee, (struct capture_step){CAPTURE_CPU_TIME, CAPTURE_AT_ENTRY});
    callee_capture_step(callee, (struct capture_step){CAPTURE_CPU_TIME, CAPTURE_AT_EXIT});
    struct capture_plan *plans = callee->plan_count ? edit_plans(callee, 0) : NULL;
    for (size_t i = 0; i < callee->plan_count; i++) {
        /* At the exit it comes before any copying. */
        struct capture_step *steps = plans[i].steps, at_exit = steps[plans[i].step_count - 1];
        memmove(steps + 1, steps, (plans[i].step_count - 1U) * sizeof *steps);
        steps[0] = at_exit;
    }
}

void callee_stop_if(struct callee *callee, struct capture_match match)
{
    const struct capture_step stop = {CAPTURE_STOP, CAPTURE_AT_ENTRY, .address.offset = 1};
    if (callee->plan_count)
        *edit_plans(callee, 1) = (struct capture_plan){{match}, .step_count = 1, .steps = {stop}};
}

const char *call_kind_name(enum call_kind kind)
{
    static const char *const names[CALL_KIND_COUNT] = {
        [CALL_SYSCALL] = "syscall", [CALL_LIBCALL] = "libcall", [CALL_FUNCTION] = "function",
        [CALL_USDT] = "usdt",       [CALL_SPAN] = "span",       [CALL_KFUNC] = "kfunc",
        [CALL_EVENT] = "event",
    };
    return names[kind];
}
