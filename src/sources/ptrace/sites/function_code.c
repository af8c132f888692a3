#include "sources/ptrace/sites/function_code.h"

#include "base/search.h"
#include "sources/ptrace/sites/sites.h"
#include "sources/ptrace/task.h"
#include "symbols/address_space.h"

enum {
    FUNCTION_SIZE_LIMIT = 4 << 20
};

void function_code_deinit(struct function_code *function)
{
    vec_deinit(&function->instructions);
    free(function->is_branch_target);
    *function = (struct function_code){0};
}

static void decode(struct function_code *function, struct task *task)
{
    struct address_range range = function->range;
    AUTO_FREE uint8_t *bytes = xcalloc(range_size(range), 1);
    size_t size =
        code_pages_read(&task->space->sites->pages, task, range.start, bytes, range_size(range));
    function->is_branch_target = xcalloc(range_size(range), 1);
    struct instruction next;
    for (size_t at = 0; task_cpu(task)->decode(bytes + at, size - at, range.start + at, &next);
         at += next.size) {
        vec_push(&function->instructions, next);
        if (next.flow != FLOW_CALL && range_holds(range, next.target))
            function->is_branch_target[next.target - range.start] = true;
    }
}

struct address_range function_code_bounds(struct task *task, target_addr address)
{
    const struct module *module = address_space_module_at(task->space->symbols, address);
    struct address_range range;
    if (module && module_function_bounds(module, address, &range.start, &range.end) &&
        range_size(range) <= FUNCTION_SIZE_LIMIT)
        return range;
    return (struct address_range){0};
}

const struct function_code *function_code_at(struct task *task, target_addr address)
{
    struct function_code *function = &task->space->sites->function;
    if (range_holds(function->range, address))
        return function;
    free(function->is_branch_target);
    function->is_branch_target = NULL;
    function->instructions.count = 0;
    function->range = function_code_bounds(task, address);
    if (function->range.end)
        decode(function, task);
    return function;
}

const struct instruction *function_code_find(const struct function_code *function,
                                             target_addr address)
{
    const struct instruction *all = function->instructions.items;
    size_t after = COUNT_UP_TO(all, function->instructions.count, address);
    return after && all[after - 1].address == address ? &all[after - 1] : NULL;
}
