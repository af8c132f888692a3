#include "symbols/elf/code_steps.h"

#include "base/search.h"
#include "model/point.h"
#include "symbols/object_parts.h"

/* Registers that hold the base when control reaches a step. */
struct arrival {
    size_t index;
    uint32_t holders;
};

/* Follows one base forward, for as long as any register holds it. */
struct spread {
    code_step_list *steps;
    target_addr base;
    bool is_used;
    bool guesses;     /* whether to go where only a jump table or an exception leads */
    uint32_t guessed; /* the holders that have been sent there */
    uint32_t *seen;   /* by step */
    VEC(struct arrival) arrivals;
};

static void arrive(struct spread *spread, size_t index, uint32_t holders)
{
    if (index >= spread->steps->count || !(holders &= ~spread->seen[index]))
        return;
    spread->seen[index] |= holders;
    vec_push(&spread->arrivals, (struct arrival){index, holders});
}

static void arrive_at_address(struct spread *spread, target_addr address, uint32_t holders)
{
    size_t before = COUNT_UP_TO(spread->steps->items, spread->steps->count, address);
    if (before && spread->steps->items[before - 1].address == address)
        arrive(spread, before - 1, holders);
}

static void arrive_anywhere(struct spread *spread, uint32_t holders)
{
    if (!spread->guesses || !(holders & ~spread->guessed))
        return;
    spread->guessed |= holders;
    for (size_t i = 0; i < spread->steps->count; i++)
        if (spread->steps->items[i].ends_flow)
            arrive(spread, i + 1, holders);
}

static void visit(struct spread *spread, struct arrival arrival)
{
    struct code_step *step = &spread->steps->items[arrival.index];
    bool uses_base = step->source != NO_REGISTER && (arrival.holders >> step->source & 1);
    uint32_t holders = arrival.holders & ~step->written;
    if (uses_base && step->kind == STEP_COPY) {
        holders |= 1U << step->destination;
    } else if (uses_base && (step->kind == STEP_ADD || step->kind == STEP_LOAD_POINTER)) {
        step->kind = step->kind == STEP_ADD ? STEP_ADDRESS : STEP_LOAD_SLOT;
        step->target = spread->base + (uint64_t)step->offset;
        spread->is_used = true;
    }
    if (step->kind == STEP_BRANCH)
        arrive_at_address(spread, step->target, holders);
    if (step->kind == STEP_JUMP_REGISTER || step->kind == STEP_CALL ||
        step->kind == STEP_CALL_REGISTER)
        arrive_anywhere(spread, holders);
    if (!step->ends_flow)
        arrive(spread, arrival.index + 1, holders);
}

static void spread_bases(code_step_list *steps, bool guesses)
{
    struct spread spread = {.steps = steps, .guesses = guesses};
    for (size_t i = 0; i < steps->count; i++) {
        if (!steps->items[i].is_base)
            continue;
        if (!spread.seen)
            spread.seen = xcalloc(steps->count, sizeof *spread.seen);
        spread.base = steps->items[i].target;
        spread.guessed = 0;
        spread.is_used = false;
        arrive(&spread, i + 1, 1U << steps->items[i].destination);
        for (size_t next = 0; next < spread.arrivals.count; next++)
            visit(&spread, spread.arrivals.items[next]);
        vec_for_each (arrival, &spread.arrivals)
            spread.seen[arrival->index] = 0;
        spread.arrivals.count = 0;
        /* A function may happen to start at a base, but the code does not mean that function. */
        if (spread.is_used)
            steps->items[i].kind = STEP_OTHER;
    }
    free(spread.seen);
    vec_deinit(&spread.arrivals);
}

/* Linkers fill the space between sections with zeroes, which may not be whole instructions. */
static void skip_padding(const struct abi_linkage *linkage, struct code *code)
{
    for (struct cursor ahead = code->bytes;
         cursor_unsigned(&ahead, linkage->instruction_alignment) == 0 && !ahead.failed;) {
        code->bytes = ahead;
        code->address += linkage->instruction_alignment;
    }
}

void code_steps_read(code_step_list *steps, struct object_file *file, target_addr start,
                     target_addr end)
{
    const struct abi_linkage *linkage = file->abi->linkage;
    struct code code = object_file_code(file, start, end);
    bool has_bases = false;
    steps->count = 0;
    skip_padding(linkage, &code);
    for (struct code_step step; linkage->step(&code, &step);) {
        vec_push(steps, step);
        has_bases |= step.is_base;
        if (step.ends_flow)
            skip_padding(linkage, &code);
    }
    if (!has_bases)
        return;
    /* The first base to reach a step settles it, so the sure ways go first. */
    spread_bases(steps, false);
    spread_bases(steps, true);
}

bool code_follows_call(struct object_file *file, target_addr address)
{
    enum {
        LONGEST_CALL = 8
    };
    const struct abi_linkage *linkage = file->abi->linkage;
    unsigned unit = linkage->instruction_alignment;
    for (unsigned length = unit; length <= LONGEST_CALL; length += unit) {
        struct code code = object_file_code(file, address - length, address);
        struct code_step step;
        if (linkage->step(&code, &step) && step.length == length &&
            (step.kind == STEP_CALL || step.kind == STEP_CALL_SLOT ||
             step.kind == STEP_CALL_REGISTER || step.kind == STEP_CALL_POINTER))
            return true;
    }
    return false;
}
