#include "symbols/unwind/frame_size.h"

#include "symbols/elf/frame_index.h"
#include "symbols/object_parts.h"

enum {
    MOST_STEPS = 4000
};

/* One way through the code. Heights are above the stack pointer at the start. */
struct path {
    target_addr at;
    int64_t height;
    uint32_t pushed, popped;
    int32_t popped_from[FRAME_REGISTER_COUNT];
};

struct walk {
    struct object_file *file;
    struct code_range function; /* all zeroes if unknown */
    struct map visited;
    VEC(struct path) pending;
};

static bool leaves_function(const struct walk *walk, const struct code_step *step)
{
    if (step->kind == STEP_RETURN || step->kind == STEP_JUMP_SLOT)
        return true;
    if (step->kind == STEP_JUMP_REGISTER)
        return object_file_in_plt(walk->file, step->address);
    const struct code_range *function = &walk->function;
    return step->kind == STEP_BRANCH && function->end &&
           (step->target < function->start || step->target >= function->end);
}

static void note_pop(struct path *path, int8_t number, int64_t from)
{
    /* What is pushed on the way, as all that lies below the start is, is not there yet. */
    if (number != NO_REGISTER && from >= 0 && !(path->pushed & 1U << number)) {
        path->popped |= 1U << number;
        path->popped_from[number] = (int32_t)from;
    }
}

static void follow_stack(const struct abi *abi, struct path *path, const struct code_step *step)
{
    if (step->kind == STEP_POP) {
        note_pop(path, step->destination, path->height + step->offset);
        note_pop(path, step->second, path->height + step->offset + abi->word_size);
    }
    path->pushed |= step->pushed;
    path->height += step->stack_change;
}

/* Returns true if the path reaches a return. The branches that it passes are left pending. */
static bool follow(struct walk *walk, struct path *path)
{
    struct code_step step;
    while (walk->visited.count < MOST_STEPS && !map_get(&walk->visited, path->at)) {
        map_put(&walk->visited, path->at, walk);
        struct code code = object_file_code(walk->file, path->at,
                                            walk->function.end ? walk->function.end : UINT64_MAX);
        if (!walk->file->abi->linkage->step(&code, &step) || step.loses_stack)
            return false;
        if (leaves_function(walk, &step))
            return path->height >= 0 && path->height < INT32_MAX / 2;
        follow_stack(walk->file->abi, path, &step);
        if (step.kind == STEP_BRANCH) {
            path->at = step.target;
            vec_push(&walk->pending, *path);
        }
        if (step.ends_flow)
            return false;
        path->at = code.address;
    }
    return false;
}

static void make_rule(const struct abi *abi, const struct path *path, struct unwind_rule *rule)
{
    rule->is_guess = true;
    rule->cfa_register = abi->unwind->stack_pointer;
    rule->cfa_offset = (int32_t)path->height + pushed_by_call(abi);
    if (abi->unwind->has_link_register)
        rule->returns_by_link = !(path->popped & 1U << abi->unwind->return_address);
    else
        unwind_rule_save(rule, abi->unwind->return_address, path->height - rule->cfa_offset);
    for (unsigned number = 0; number < abi->unwind->register_count; number++)
        if (path->popped & 1U << number)
            unwind_rule_save(rule, number, path->popped_from[number] - rule->cfa_offset);
}

bool rule_from_code(struct object_file *file, target_addr pc, bool is_return_address,
                    struct unwind_rule *rule)
{
    struct walk walk = {.file = file};
    function_range(file, pc - is_return_address, &walk.function);
    vec_push(&walk.pending, (struct path){.at = pc});
    bool found = false;
    while (!found && walk.pending.count) {
        struct path path = walk.pending.items[--walk.pending.count];
        found = follow(&walk, &path);
        if (found)
            make_rule(file->abi, &path, rule);
    }
    map_deinit(&walk.visited);
    vec_deinit(&walk.pending);
    return found;
}
