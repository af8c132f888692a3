#include "symbols/unwind/frame_pointer.h"

#include "arch/unwind.h"
#include "symbols/elf/frame_index.h"
#include "symbols/object_parts.h"

enum {
    MOST_STEPS = 50000,
    /* Heights that are not numbers. */
    NO_FRAME_YET = -1,
    VARIES = -2,
};

struct point {
    target_addr at;
    int64_t height;
};

/* Follows every branch from the function's start, until the height at each instruction settles. */
struct flow {
    struct object_file *file;
    struct code_range function;
    struct map heights;
    VEC(struct point) pending;
};

static void reach(struct flow *flow, target_addr at, int64_t height)
{
    if (at < flow->function.start || at > flow->function.end)
        return;
    int64_t *known = map_get(&flow->heights, at);
    if (known && (*known == height || *known == VARIES))
        return;
    if (known)
        *known = height = VARIES;
    else
        map_put(&flow->heights, at, xmemdup(&height, sizeof height));
    vec_push(&flow->pending, (struct point){at, height});
}

static int64_t height_after(const struct abi_unwind *abi, const struct code_step *step,
                            int64_t height)
{
    if (height == NO_FRAME_YET) {
        bool sets_frame = (step->kind == STEP_COPY || step->kind == STEP_ADD) &&
                          (uint8_t)step->destination == abi->frame_pointer &&
                          (uint8_t)step->source == abi->stack_pointer;
        return !sets_frame ? NO_FRAME_YET : step->offset < 0 ? VARIES : step->offset;
    }
    bool varies = height == VARIES || step->loses_stack || step->stack_change > height;
    return varies ? VARIES : height - step->stack_change;
}

static void follow(struct flow *flow, struct point point)
{
    const struct abi *abi = flow->file->abi;
    struct code code = object_file_code(flow->file, point.at, flow->function.end);
    struct code_step step;
    if (!abi->linkage->step(&code, &step))
        return;
    int64_t height = height_after(abi->unwind, &step, point.height);
    if (step.kind == STEP_BRANCH)
        reach(flow, step.target, height);
    if (!step.ends_flow)
        reach(flow, code.address, height);
}

static int64_t height_at(struct object_file *file, target_addr pc, bool is_return_address)
{
    struct flow flow = {.file = file};
    if (function_range(file, pc - is_return_address, &flow.function))
        reach(&flow, flow.function.start, NO_FRAME_YET);
    while (flow.pending.count && flow.heights.count < MOST_STEPS)
        follow(&flow, flow.pending.items[--flow.pending.count]);
    const int64_t *known = flow.pending.count ? NULL : map_get(&flow.heights, pc);
    int64_t height = known ? *known : VARIES;
    map_deinit_and_free(&flow.heights);
    vec_deinit(&flow.pending);
    return height;
}

bool frame_pointer_height(struct object_file *file, target_addr pc, bool is_return_address,
                          uint64_t *height)
{
    int64_t *known = map_get(&file->frame_heights, pc_key(pc, is_return_address));
    if (!known) {
        known = NEW(int64_t);
        *known = height_at(file, pc, is_return_address);
        map_put(&file->frame_heights, pc_key(pc, is_return_address), known);
    }
    *height = (uint64_t)*known;
    return *known >= 0;
}
