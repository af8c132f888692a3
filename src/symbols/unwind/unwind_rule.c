#include "symbols/unwind/unwind_rule.h"

#include "symbols/elf/go_table.h"
#include "symbols/object_parts.h"
#include "symbols/unwind/frame_size.h"

#include <dwarf.h>

struct unwind_tables {
    Dwarf_CFI *eh_frame;
    struct map rules; /* by pc_key */
};

static struct unwind_tables *tables_of(struct object_file *file)
{
    if (!file->unwind_tables) {
        file->unwind_tables = NEW(struct unwind_tables);
        file->unwind_tables->eh_frame = dwarf_getcfi_elf(file->image.elf);
    }
    return file->unwind_tables;
}

static Dwarf_Frame *row_at(Dwarf_CFI *table, target_addr address)
{
    Dwarf_Frame *row;
    return table && dwarf_cfi_addrframe(table, address, &row) == 0 ? row : NULL;
}

/* Returns false if the register takes an expression. */
static bool take_register(Dwarf_Frame *row, const struct abi_unwind *unwind, unsigned number,
                          struct unwind_rule *rule)
{
    Dwarf_Op storage[3];
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_frame_register(row, (int)number, storage, &ops, &count) != 0 || count == 0)
        return true;
    if (ops[0].atom != DW_OP_call_frame_cfa || count > 2)
        return false;
    /* That the stack pointer becomes the CFA goes without saying. */
    if (count == 2 && ops[1].atom != DW_OP_plus_uconst)
        return ops[1].atom == DW_OP_stack_value && number == unwind->stack_pointer;
    unwind_rule_save(rule, number, count == 2 ? (int64_t)ops[1].number : 0);
    return true;
}

/* Returns false if there is none. */
static bool find_return_address(Dwarf_Frame *row, const struct abi_unwind *unwind,
                                struct unwind_rule *rule)
{
    Dwarf_Op storage[3];
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_frame_register(row, unwind->return_address, storage, &ops, &count) != 0)
        return false;
    /* That is how libdw says "same value", as against "undefined". */
    rule->returns_by_link = unwind->has_link_register && !count && !ops;
    return count || rule->returns_by_link;
}

static enum rule_kind take_row(Dwarf_Frame *row, const struct abi_unwind *unwind,
                               struct unwind_rule *rule)
{
    dwarf_frame_info(row, NULL, NULL, &rule->is_signal_return);
    if (!find_return_address(row, unwind, rule))
        return RULE_OUTERMOST;
    Dwarf_Op *cfa;
    size_t count;
    if (dwarf_frame_cfa(row, &cfa, &count) != 0 || count != 1 || cfa->atom != DW_OP_bregx ||
        cfa->number >= unwind->register_count)
        return RULE_EXPRESSIONS;
    rule->cfa_register = (uint8_t)cfa->number;
    rule->cfa_offset = (int32_t)cfa->number2;
    for (unsigned number = 0; number < unwind->register_count; number++)
        if (!take_register(row, unwind, number, rule))
            return RULE_EXPRESSIONS;
    return RULE_OFFSETS;
}

static bool rule_from_table(Dwarf_CFI *table, const struct abi *abi, target_addr address,
                            struct unwind_rule *rule)
{
    Dwarf_Frame *row = row_at(table, address);
    if (!row)
        return false;
    rule->kind = take_row(row, abi->unwind, rule);
    if (rule->kind == RULE_EXPRESSIONS)
        rule->table_row = row;
    else
        free(row);
    return true;
}

static bool rule_from_debug_frame(struct object_file *file, target_addr address,
                                  struct unwind_rule *rule)
{
    Dwarf *dwarf = object_file_dwarf(file);
    return dwarf && rule_from_table(dwarf_getcfi(dwarf), file->abi, address, rule);
}

const struct signal_trampoline *signal_trampoline_at(struct object_file *file, target_addr pc)
{
    const struct abi_unwind *unwind = file->abi->unwind;
    struct cursor code = elf_image_at(&file->image, pc);
    for (size_t i = 0; i < unwind->trampoline_count; i++) {
        const struct signal_trampoline *known = &unwind->trampolines[i];
        if (code.left >= known->code_size && memcmp(code.at, known->code, known->code_size) == 0)
            return known;
    }
    return NULL;
}

static bool rule_from_trampoline(struct object_file *file, target_addr pc, struct unwind_rule *rule)
{
    const struct signal_trampoline *trampoline = signal_trampoline_at(file, pc);
    if (!trampoline)
        return false;
    rule->is_signal_return = true;
    rule->cfa_register = file->abi->unwind->stack_pointer;
    for (size_t slot = 0; slot < trampoline->register_count; slot++)
        if (trampoline->registers[slot] != NOT_A_REGISTER)
            unwind_rule_save(rule, trampoline->registers[slot],
                             (int64_t)(trampoline->offset + slot * file->abi->word_size));
    return true;
}

static bool rule_from_go_table(struct object_file *file, target_addr address,
                               struct unwind_rule *rule)
{
    const struct abi *abi = file->abi;
    int32_t word = (int32_t)abi->word_size;
    struct go_function function;
    int32_t size;
    if (!go_function_at(file, address, &function) ||
        !go_frame_size(file, &function, address, &size) || size > INT32_MAX - word)
        return false;
    if (function.is_outermost) {
        rule->kind = RULE_OUTERMOST;
    } else if (function.switches_stack) {
        *rule = *frame_pointer_rule(abi);
    } else if (abi->unwind->has_link_register) {
        /* Go keeps the link at the bottom of a frame, and the frame pointer just below that. */
        rule->cfa_register = abi->unwind->stack_pointer;
        rule->cfa_offset = size;
        rule->returns_by_link = size == 0;
        if (size) {
            unwind_rule_save(rule, abi->unwind->return_address, -size);
            unwind_rule_save(rule, abi->unwind->frame_pointer, -size - word);
        }
    } else {
        rule->cfa_register = abi->unwind->stack_pointer;
        rule->cfa_offset = size + word;
        unwind_rule_save(rule, abi->unwind->return_address, -word);
        if (size && word == sizeof(uint64_t))
            unwind_rule_save(rule, abi->unwind->frame_pointer, -2 * (int64_t)word);
    }
    return true;
}

const struct unwind_rule *frame_pointer_rule(const struct abi *abi)
{
    static struct unwind_rule rules[ABI_MAX];
    struct unwind_rule *rule = &rules[abi->index];
    if (!rule->is_guess) {
        int64_t word = abi->word_size;
        rule->is_guess = rule->uses_frame_record = true;
        rule->cfa_register = abi->unwind->frame_pointer;
        rule->cfa_offset = (int32_t)(2 * word);
        unwind_rule_save(rule, abi->unwind->frame_pointer, -2 * word);
        unwind_rule_save(rule, abi->unwind->return_address, -word);
    }
    return rule;
}

const struct unwind_rule *entry_rule(const struct abi *abi)
{
    static struct unwind_rule rules[ABI_MAX];
    struct unwind_rule *rule = &rules[abi->index];
    *rule = (struct unwind_rule){
        .returns_by_link = abi->unwind->has_link_register,
        .cfa_register = abi->unwind->stack_pointer,
        .cfa_offset = pushed_by_call(abi),
    };
    if (!rule->returns_by_link)
        unwind_rule_save(rule, abi->unwind->return_address, -rule->cfa_offset);
    return rule;
}

const struct unwind_rule *unwind_rule_at(struct object_file *file, target_addr pc,
                                         bool is_return_address)
{
    struct unwind_tables *tables = tables_of(file);
    struct unwind_rule *rule = map_get(&tables->rules, pc_key(pc, is_return_address));
    if (rule)
        return rule;
    rule = NEW(struct unwind_rule);
    map_put(&tables->rules, pc_key(pc, is_return_address), rule);
    /* A call that never returns may be the last instruction of its function. */
    target_addr address = pc - is_return_address;
    if (!rule_from_trampoline(file, pc, rule) &&
        !rule_from_table(tables->eh_frame, file->abi, address, rule) &&
        !rule_from_go_table(file, address, rule) && !rule_from_debug_frame(file, address, rule) &&
        !rule_from_code(file, pc, is_return_address, rule))
        *rule = *frame_pointer_rule(file->abi);
    return rule;
}

enum entry_verdict unwind_entry_verdict(struct object_file *file, target_addr address)
{
    const struct abi *abi = file->abi;
    AUTO_FREE Dwarf_Frame *row = row_at(tables_of(file)->eh_frame, address);
    if (!row)
        return ENTRY_UNKNOWN;
    struct unwind_rule rule = {0};
    bool is_called = take_row(row, abi->unwind, &rule) == RULE_OFFSETS && !rule.is_signal_return &&
                     rule.cfa_register == abi->unwind->stack_pointer &&
                     rule.cfa_offset == pushed_by_call(abi);
    return is_called ? ENTRY_CALLED : ENTRY_NOT_CALLED;
}
