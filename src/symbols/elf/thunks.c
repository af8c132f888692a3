#include "symbols/elf/thunks.h"

#include "arch/linkage.h"
#include "model/point.h"
#include "symbols/object_parts.h"

enum {
    LONGEST_THUNK = 32
};

static bool read_two_steps(struct object_file *file, target_addr address,
                           struct code_step steps[static 2])
{
    struct code code = object_file_code(file, address, address + LONGEST_THUNK);
    return file->abi->linkage->step(&code, &steps[0]) && file->abi->linkage->step(&code, &steps[1]);
}

/* It calls past an endless loop, to a step that replaces or drops that call's return address. */
static bool read_retpoline(struct object_file *file, target_addr address, struct code_step *change)
{
    struct code code = object_file_code(file, address, address + LONGEST_THUNK);
    struct code_step call, called[2];
    if (!file->abi->linkage->step(&code, &call) || call.kind != STEP_CALL ||
        call.target - address >= LONGEST_THUNK || !read_two_steps(file, call.target, called))
        return false;
    *change = called[0];
    return called[1].kind == STEP_RETURN &&
           ((change->kind == STEP_SPILL && !change->offset) || change->loses_stack);
}

bool is_retpoline_at(struct object_file *file, target_addr address)
{
    struct code_step change;
    return read_retpoline(file, address, &change);
}

int8_t thunk_register_at(struct object_file *file, target_addr address)
{
    struct code_step steps[2];
    if (read_retpoline(file, address, steps) && steps[0].kind == STEP_SPILL)
        return steps[0].source;
    /* The others have a barrier before the jump, or move its address to a register set aside. */
    if (!read_two_steps(file, address, steps) || steps[1].kind != STEP_JUMP_REGISTER)
        return NO_REGISTER;
    if (steps[0].kind == STEP_COPY && steps[0].destination == steps[1].source)
        return steps[0].source;
    if (steps[0].kind == STEP_OTHER && !steps[0].written && !steps[0].ends_flow)
        return steps[1].source;
    return NO_REGISTER;
}
