#include "symbols/dwarf/variables.h"

#include "symbols/elf/code_steps.h"
#include "symbols/elf/symbol_table.h"
#include "symbols/object_parts.h"

#include <dwarf.h>

enum {
    MOST_NESTED_SCOPES = 64
};

struct namesakes {
    VEC(const struct symbol *) statics;
    const struct symbol *global; /* or NULL */
};

static void namesakes_deinit(struct namesakes *namesakes)
{
    vec_deinit(&namesakes->statics);
}

static const struct symbol *static_at(const struct namesakes *namesakes, target_addr address)
{
    vec_for_each (symbol, &namesakes->statics)
        if (address - (*symbol)->address < max_u64((*symbol)->size, 1))
            return *symbol;
    return NULL;
}

static const struct symbol *static_of_source(const struct namesakes *namesakes, uint32_t source)
{
    vec_for_each (symbol, &namesakes->statics)
        if ((*symbol)->source == source)
            return *symbol;
    return NULL;
}

/* 0 if the variable has no fixed address. */
static target_addr address_of(const struct object_file *file, Dwarf_Die *variable)
{
    Dwarf_Attribute location;
    Dwarf_Attribute indexed;
    Dwarf_Op *operations;
    size_t count;
    Dwarf_Addr address = 0;
    if (!dwarf_attr(variable, DW_AT_location, &location) ||
        dwarf_getlocation(&location, &operations, &count) != 0 || count != 1)
        return 0;
    if (operations->atom == DW_OP_addr)
        return operations->number;
    if (dwarf_getlocation_attr(&location, operations, &indexed) == 0)
        dwarf_formaddr(&indexed, &address);
    return file->image.word_size == 4 ? (uint32_t)address : address;
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by MOST_NESTED_SCOPES */
static const struct symbol *static_under(const struct object_file *file, Dwarf_Die *parent,
                                         const struct namesakes *namesakes, unsigned depth)
{
    Dwarf_Die die;
    if (depth > MOST_NESTED_SCOPES || dwarf_child(parent, &die) != 0)
        return NULL;
    const struct symbol *found;
    do
        found = dwarf_tag(&die) == DW_TAG_variable ? static_at(namesakes, address_of(file, &die))
                                                   : static_under(file, &die, namesakes, depth + 1);
    while (!found && dwarf_siblingof(&die, &die) == 0);
    return found;
}

/* With -g1, a unit has only functions and lines. */
static bool describes_variables(Dwarf_Die *unit)
{
    Dwarf_Die die;
    for (int end = dwarf_child(unit, &die); !end; end = dwarf_siblingof(&die, &die))
        if (dwarf_tag(&die) == DW_TAG_base_type)
            return true;
    return false;
}

/* A function that uses a static variable or function is from the same source file as that. */
static const struct symbol *variable_by_uses(struct object_file *file,
                                             const struct symbol *function,
                                             const struct namesakes *namesakes)
{
    const struct symbol_table *table = all_symbols(file);
    code_step_list steps = {0};
    code_steps_read(&steps, file, function->address, function->address + function->size);
    uint32_t source = function->source;
    for (size_t i = 0; i < steps.count && !source; i++) {
        const struct code_step *step = &steps.items[i];
        const struct symbol *used = NULL;
        if (step->kind == STEP_CALL)
            used = symbol_at(&table->code, step->target);
        else if (step->kind == STEP_LOAD_SLOT)
            used = symbol_at(&table->data, step->target);
        source = used ? used->source : 0;
    }
    vec_deinit(&steps);
    const struct symbol *found = static_of_source(namesakes, source);
    return found || !source ? found : namesakes->global;
}

const struct symbol *variable_seen_from(struct object_file *file, const char *name,
                                        target_addr code)
{
    const struct symbol_table *table = all_symbols(file);
    CLEANUP(namesakes_deinit) struct namesakes namesakes = {0};
    vec_for_each (symbol, &table->data) {
        if (strcmp(symbol->name, name) != 0)
            continue;
        if (symbol->source)
            vec_push(&namesakes.statics, symbol);
        else
            namesakes.global = symbol;
    }
    if (!namesakes.statics.count)
        return namesakes.global;
    if (namesakes.statics.count == 1 && !namesakes.global)
        return namesakes.statics.items[0];

    Dwarf_Die unit;
    bool has_unit = object_file_unit_at(file, code, &unit);
    if (has_unit)
        unit = object_file_whole_unit(file, &unit);
    const struct symbol *found = has_unit ? static_under(file, &unit, &namesakes, 0) : NULL;
    const struct symbol *function = symbol_at(&table->code, code);
    if (!found && function)
        found = variable_by_uses(file, function, &namesakes);
    if (found || !has_unit)
        return found;
    /* A unit that describes its variables would have listed a static of its own. */
    return describes_variables(&unit) ? namesakes.global : NULL;
}
