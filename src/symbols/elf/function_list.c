#include "symbols/elf/function_list.h"

#include "base/search.h"
#include "symbols/demangle.h"
#include "symbols/elf/code_steps.h"
#include "symbols/elf/frame_index.h"
#include "symbols/elf/go_table.h"
#include "symbols/elf/symbol_table.h"
#include "symbols/elf/thunks.h"
#include "symbols/object_parts.h"
#include "symbols/unwind/unwind_rule.h"

enum {
    LONGEST_GO_STACK_CHECK = 8, /* instructions */
    LONGEST_GO_SPILL = 32,
    LONGEST_CFI_JUMP = 16, /* bytes */
};

static bool starts_function(struct object_file *file, target_addr address)
{
    const struct code_range *range = frame_index_find(file, address);
    if (range && range->start == address)
        return true;
    const struct symbol *symbol = symbol_at(&all_symbols(file)->code, address);
    return symbol && symbol->address == address && symbol->kind == SYMBOL_FUNCTION;
}

/* The address is then taken only to make the call. */
static bool is_lost_to_call(const struct code_step *step, const struct code_step *next)
{
    return (next->kind == STEP_CALL || next->kind == STEP_CALL_REGISTER) &&
           next->written >> step->destination & 1;
}

/* A resolver takes the address of each function that it may return. */
static void add_implementations(struct function_list *list, struct object_file *file,
                                const struct symbol *resolver)
{
    size_t count_before = list->names.count;
    code_step_list steps = {0};
    code_steps_read(&steps, file, resolver->address, resolver->address + resolver->size);
    vec_for_each (step, &steps)
        if (step->kind == STEP_ADDRESS && starts_function(file, step->target) &&
            (step == &vec_last(&steps) || !is_lost_to_call(step, step + 1)))
            vec_push(&list->names, (struct function_name){.address = step->target,
                                                          .symbol = resolver->name,
                                                          .obscurity = resolver->obscurity,
                                                          .is_indirect = true});
    vec_deinit(&steps);
    if (list->names.count == count_before)
        vec_push(&list->unresolved, resolver->name);
}

static void add_unnamed(struct function_list *list, struct object_file *file)
{
    size_t count;
    const struct code_range *ranges = frame_index_ranges(file, &count);
    for (size_t i = 0; i < count; i++) {
        const struct symbol *symbol = symbol_at(&all_symbols(file)->code, ranges[i].start);
        if (!symbol || (symbol->kind == SYMBOL_RESOLVER && symbol->address == ranges[i].start))
            vec_push(&list->names,
                     (struct function_name){.address = ranges[i].start, .obscurity = UINT32_MAX});
    }
}

static int compare_names(const void *left, const void *right)
{
    const struct function_name *a = left;
    const struct function_name *b = right;
    if (a->address != b->address)
        return compare_u64(a->address, b->address);
    if (a->obscurity != b->obscurity || !a->symbol || !b->symbol)
        return compare_u64(a->obscurity, b->obscurity);
    return strcmp(a->symbol, b->symbol);
}

void function_list_init(struct function_list *list, struct object_file *file)
{
    *list = (struct function_list){0};
    if (!file->abi)
        return;
    vec_for_each (symbol, &all_symbols(file)->code) {
        if (symbol->kind == SYMBOL_RESOLVER)
            add_implementations(list, file, symbol);
        else
            vec_push(&list->names,
                     (struct function_name){.address = symbol->address,
                                            .symbol = symbol->name,
                                            .obscurity = symbol->obscurity,
                                            .is_label = symbol->kind == SYMBOL_LABEL});
    }
    add_unnamed(list, file);
    vec_sort_by_address(&list->names, compare_names);
}

void function_list_deinit(struct function_list *list)
{
    vec_deinit(&list->names);
    vec_deinit(&list->unresolved);
}

static bool grows_go_stack(struct object_file *file, target_addr address, target_addr end)
{
    static const char grower[] = "runtime.morestack";
    struct code code = object_file_code(file, address, end);
    struct code_step step;
    struct go_function callee;
    for (int i = 0; i < LONGEST_GO_SPILL && file->abi->linkage->step(&code, &step); i++)
        if (step.kind == STEP_CALL || step.ends_flow)
            return step.kind == STEP_CALL && go_function_at(file, step.target, &callee) &&
                   strncmp(callee.name, grower, strlen(grower)) == 0;
    return false;
}

/* A Go function starts over after its stack has grown, so it is entered once past that check. */
static target_addr past_go_stack_check(struct object_file *file, const struct go_function *function)
{
    target_addr entry = function->start;
    struct code code = object_file_code(file, function->start, function->end);
    struct code_step step;
    for (int i = 0; i < LONGEST_GO_STACK_CHECK && file->abi->linkage->step(&code, &step) &&
                    !step.stack_change && !step.ends_flow;
         i++)
        if (step.kind == STEP_BRANCH && grows_go_stack(file, step.target, function->end))
            entry = code.address;
    return entry;
}

static bool is_cold_part(const char *symbol)
{
    const char *suffix = strstr(symbol, ".cold");
    /* With a section for each block, clang names all but the first so. */
    return (suffix && (suffix[5] == '\0' || suffix[5] == '.')) || strstr(symbol, ".__part.");
}

/* Under clang's control-flow integrity, a pointer to a function leads to a jump to its body. */
static bool is_cfi_jump(struct object_file *file, const struct function_name *name)
{
    const symbol_list *symbols = &all_symbols(file)->code;
    const struct symbol *own = symbol_at(symbols, name->address);
    if (!own || own->size > LONGEST_CFI_JUMP)
        return false;
    code_step_list steps = {0};
    code_steps_read(&steps, file, name->address, name->address + own->size);
    size_t length = strlen(name->symbol);
    bool is_jump = strstr(name->symbol, ".cfi_jt");
    vec_for_each (step, &steps) {
        const struct symbol *body =
            step->kind == STEP_BRANCH ? symbol_at(symbols, step->target) : NULL;
        is_jump |= body && strncmp(body->name, name->symbol, length) == 0 &&
                   strcmp(body->name + length, CFI_BODY_SUFFIX) == 0;
    }
    vec_deinit(&steps);
    return is_jump;
}

/* With no unwind table to go by: it must at least be code, and not a signal trampoline. */
static bool looks_called(struct object_file *file, target_addr address)
{
    struct code code = object_file_code(file, address, UINT64_MAX);
    struct code_step step;
    return file->abi->linkage->step(&code, &step) && !signal_trampoline_at(file, address);
}

enum function_entry function_entry_of(struct object_file *file, const struct function_name *name,
                                      target_addr *entry)
{
    *entry = name->address;
    if (name->address == file->image.header.e_entry || object_file_in_plt(file, name->address))
        return FUNCTION_NOT_ONE;
    struct go_function go;
    if (go_function_at(file, name->address, &go) && go.start == name->address) {
        *entry = past_go_stack_check(file, &go);
        return go.is_outermost || go.switches_stack ? FUNCTION_NOT_CALLED : FUNCTION_CALLED;
    }
    if ((name->symbol && (is_cold_part(name->symbol) || is_cfi_jump(file, name))) ||
        is_retpoline_at(file, name->address))
        return FUNCTION_NOT_ONE;
    enum entry_verdict verdict = unwind_entry_verdict(file, name->address);
    if (!name->symbol || name->is_label)
        return verdict == ENTRY_CALLED && starts_function(file, name->address) ? FUNCTION_CALLED
                                                                               : FUNCTION_NOT_ONE;
    bool is_called =
        verdict == ENTRY_UNKNOWN ? looks_called(file, name->address) : verdict == ENTRY_CALLED;
    return is_called ? FUNCTION_CALLED : FUNCTION_NOT_CALLED;
}
