#include "symbols/elf/import_sites.h"

#include "base/search.h"
#include "model/point.h"
#include "symbols/elf/code_steps.h"
#include "symbols/elf/frame_index.h"
#include "symbols/elf/thunks.h"
#include "symbols/object_parts.h"

enum {
    NO_IMPORT = -1,
    LONGEST_CALL = 7,
};

/* An import that some registers of the function hold at some time. */
struct held_import {
    size_t import;
    uint32_t registers;
    bool is_spilled; /* so any register that is loaded from the stack may hold it */
};

struct site_search {
    struct object_file *file;
    const struct import *imports;
    size_t import_count;
    const bool *wanted;
    import_site_list *sites;
    bool *is_named; /* by import: some code seems to use its slot */

    /* Of the function being searched. */
    code_step_list steps;
    struct map branch_targets;
    VEC(struct held_import) held;
};

static ptrdiff_t import_at(const struct import *imports, size_t count, target_addr slot)
{
    size_t before = COUNT_UP_TO(imports, count, slot);
    return before && imports[before - 1].slot == slot ? (ptrdiff_t)before - 1 : NO_IMPORT;
}

static ptrdiff_t wanted_import_at(const struct site_search *search, target_addr slot)
{
    ptrdiff_t import = import_at(search->imports, search->import_count, slot);
    return import != NO_IMPORT && search->wanted[import] ? import : NO_IMPORT;
}

/* Returns one of these imports that is wanted. */
static ptrdiff_t note_named(struct site_search *search, struct address_range slots)
{
    ptrdiff_t wanted = NO_IMPORT;
    size_t i =
        slots.start ? COUNT_UP_TO(search->imports, search->import_count, slots.start - 1) : 0;
    for (; i < search->import_count && search->imports[i].slot < slots.end; i++) {
        search->is_named[i] = true;
        if (search->wanted[i] && wanted == NO_IMPORT)
            wanted = (ptrdiff_t)i;
    }
    return wanted;
}

/* The step that surely last wrote register `number` before step `index`; NULL if paths join. */
static const struct code_step *last_write(const struct site_search *search, size_t index,
                                          int8_t number)
{
    const struct code_step *steps = search->steps.items;
    while (index > 0 && !map_get(&search->branch_targets, steps[index].address) &&
           !steps[index - 1].ends_flow) {
        const struct code_step *step = &steps[--index];
        if (step->written & 1U << number)
            return step->is_conditional ? NULL : step;
    }
    return NULL;
}

static size_t index_of(const struct site_search *search, const struct code_step *step)
{
    return (size_t)(step - search->steps.items);
}

/* The wanted import whose slot the step uses. */
static ptrdiff_t import_used_by(const struct site_search *search, const struct code_step *step)
{
    if (step->kind != STEP_JUMP_SLOT && step->kind != STEP_CALL_SLOT &&
        step->kind != STEP_LOAD_SLOT)
        return NO_IMPORT;
    ptrdiff_t import = wanted_import_at(search, step->target);
    if (import == NO_IMPORT)
        return NO_IMPORT;
    /* Where the GOT is reached through a register, a call through a large vtable looks the same. */
    if (search->imports[import].is_for_plt && search->file->image.sections.count &&
        !object_file_in_plt(search->file, step->address))
        return NO_IMPORT;
    if (step->got_register != NO_REGISTER) {
        const struct code_step *write =
            last_write(search, index_of(search, step), step->got_register);
        if (write && (write->kind == STEP_LOAD_POINTER || write->kind == STEP_LOAD_SLOT))
            return NO_IMPORT;
    }
    return import;
}

static void decode(struct site_search *search, struct code_range range)
{
    search->held.count = 0;
    map_deinit(&search->branch_targets);
    code_steps_read(&search->steps, search->file, range.start, range.end);
    vec_for_each (step, &search->steps)
        if (step->kind == STEP_BRANCH)
            map_put(&search->branch_targets, step->target, search);
}

static void note_held(struct site_search *search, size_t import, int8_t number)
{
    vec_for_each (held, &search->held) {
        if (held->import == import) {
            held->registers |= 1U << number;
            return;
        }
    }
    vec_push(&search->held, (struct held_import){import, 1U << number});
}

/* Follows copies back. Returns the write that made the value, or NULL and where it last was. */
static const struct code_step *origin_of(const struct site_search *search, size_t index,
                                         int8_t *number)
{
    const struct code_step *write = last_write(search, index, *number);
    while (write && write->kind == STEP_COPY) {
        *number = write->source;
        write = last_write(search, index_of(search, write), *number);
    }
    return write;
}

static bool is_reload(const struct code_step *step)
{
    return step->kind == STEP_RELOAD || step->kind == STEP_POP;
}

/* What is known of a register's value as a step begins. */
struct provenance {
    ptrdiff_t import; /* that it surely holds */
    bool is_reloaded;
    int8_t last_register; /* where it was as paths joined, if the trail ends so */
};

static struct provenance provenance_of(const struct site_search *search,
                                       const struct code_step *step, int8_t number)
{
    const struct code_step *origin = origin_of(search, index_of(search, step), &number);
    if (!origin)
        return (struct provenance){NO_IMPORT, false, number};
    ptrdiff_t import = origin->kind == STEP_LOAD_SLOT ? import_used_by(search, origin) : NO_IMPORT;
    return (struct provenance){import, is_reload(origin), NO_REGISTER};
}

static bool may_be(struct provenance value, const struct held_import *held)
{
    if (value.last_register != NO_REGISTER)
        return held->registers & 1U << value.last_register;
    return value.is_reloaded ? held->is_spilled : value.import == (ptrdiff_t)held->import;
}

/* Only a store soon after the load counts: a function's start saves registers that hold nothing. */
static void note_spills(struct site_search *search, const struct code_step *step)
{
    uint32_t stored = step->kind == STEP_SPILL ? 1U << step->source : step->pushed;
    for (; stored; stored &= stored - 1) {
        ptrdiff_t loaded = provenance_of(search, step, (int8_t)__builtin_ctz(stored)).import;
        vec_for_each (held, &search->held)
            held->is_spilled |= (ptrdiff_t)held->import == loaded;
    }
}

static void note_copy(struct site_search *search, const struct code_step *copy, int8_t source)
{
    struct provenance value = provenance_of(search, copy, source);
    vec_for_each (held, &search->held)
        if (may_be(value, held))
            held->registers |= 1U << copy->destination;
}

static void note_move(struct site_search *search, const struct code_step *step)
{
    if (is_reload(step)) {
        vec_for_each (held, &search->held)
            held->registers |= held->is_spilled ? step->written : 0;
    } else if (step->kind == STEP_COPY) {
        note_copy(search, step, step->source);
        if (step->second != NO_REGISTER)
            note_copy(search, step, step->second);
    }
}

static void find_held_imports(struct site_search *search)
{
    vec_for_each (step, &search->steps) {
        ptrdiff_t import = step->kind == STEP_LOAD_SLOT ? import_used_by(search, step) : NO_IMPORT;
        if (import != NO_IMPORT && !search->imports[import].is_for_plt)
            note_held(search, (size_t)import, step->destination);
    }
    if (!search->held.count)
        return;
    vec_for_each (step, &search->steps)
        note_spills(search, step);
    vec_for_each (step, &search->steps)
        note_move(search, step);
}

static void add_site(struct site_search *search, const struct code_step *step, size_t import,
                     int8_t through_register)
{
    bool is_call = step->kind == STEP_CALL_SLOT || step->kind == STEP_CALL_REGISTER ||
                   step->kind == STEP_CALL_POINTER;
    vec_push(search->sites, (struct import_site){step->address, import, is_call, through_register});
}

/* Switch statements and virtual calls get no site, as their register was just computed. */
static void add_register_sites(struct site_search *search, const struct code_step *step)
{
    struct provenance value = provenance_of(search, step, step->source);
    vec_for_each (held, &search->held)
        if (may_be(value, held))
            add_site(search, step, held->import, step->source);
}

/* No guard can read the stack, so the import must be all that the function puts in that word. */
static void add_stack_site(struct site_search *search, const struct code_step *call)
{
    ptrdiff_t import = NO_IMPORT;
    bool has_others = false;
    vec_for_each (step, &search->steps) {
        if (step->kind != STEP_SPILL || step->stack_base != call->stack_base ||
            step->offset != call->offset)
            continue;
        ptrdiff_t spilled = provenance_of(search, step, step->source).import;
        import = import == NO_IMPORT ? spilled : import;
        has_others |= spilled == NO_IMPORT || spilled != import;
    }
    if (import != NO_IMPORT && has_others)
        object_file_complain(search->file,
                             "some calls of %s from %s may be missed: they go through the stack",
                             search->imports[import].symbol, search->file->path);
    else if (import != NO_IMPORT)
        add_site(search, call, (size_t)import, NO_REGISTER);
}

static bool is_plain_and_local(const struct site_search *search, target_addr thunk)
{
    return thunk >= search->steps.items[0].address && thunk <= vec_last(&search->steps).address &&
           !is_retpoline_at(search->file, thunk);
}

/* Turns each step that leads into a thunk into the call or jump that it stands for. */
static void see_through_thunks(struct site_search *search)
{
    bool is_fallen_into = true;
    vec_for_each (step, &search->steps) {
        /* The thunk of a tail call may be written in its place. */
        bool is_inline = is_fallen_into && step->kind == STEP_CALL &&
                         is_retpoline_at(search->file, step->address);
        is_fallen_into = !step->ends_flow;
        if (step->kind != STEP_CALL && step->kind != STEP_BRANCH)
            continue;
        target_addr thunk = is_inline ? step->address : step->target;
        int8_t source = thunk_register_at(search->file, thunk);
        /* One that lies in this function, and ends in a plain jump, gets its site there. */
        if (source == NO_REGISTER || step->is_conditional || is_plain_and_local(search, thunk))
            continue;
        step->kind =
            step->kind == STEP_CALL && !is_inline ? STEP_CALL_REGISTER : STEP_JUMP_REGISTER;
        step->source = source;
    }
}

static void search_function(struct site_search *search, struct code_range range)
{
    decode(search, range);
    find_held_imports(search);
    if (search->held.count)
        see_through_thunks(search);
    vec_for_each (step, &search->steps) {
        ptrdiff_t import = import_used_by(search, step);
        /* A PLT stub may load its slot, and jump by way of a register or a retpoline thunk. */
        if (import != NO_IMPORT &&
            (step->kind != STEP_LOAD_SLOT || search->imports[import].is_for_plt))
            add_site(search, step, (size_t)import, NO_REGISTER);
        else if (search->held.count &&
                 (step->kind == STEP_CALL_REGISTER || step->kind == STEP_JUMP_REGISTER))
            add_register_sites(search, step);
        else if (search->held.count && step->kind == STEP_CALL_POINTER &&
                 step->stack_base != NO_REGISTER)
            add_stack_site(search, step);
    }
}

static bool decoded_as_far_as(const struct site_search *search, target_addr address)
{
    return search->steps.count &&
           vec_last(&search->steps).address + vec_last(&search->steps).length > address;
}

static void search_segment(struct site_search *search, const GElf_Phdr *segment)
{
    struct object_file *file = search->file;
    target_addr low = search->imports[0].slot;
    target_addr high = search->imports[search->import_count - 1].slot + 1;
    struct code code =
        object_file_code(file, segment->p_vaddr, segment->p_vaddr + segment->p_filesz);
    target_addr searched_to = 0;
    for (struct address_range slots; file->abi->linkage->scan_for_slot(&code, low, high, &slots);) {
        ptrdiff_t import = note_named(search, slots);
        /* Without -z separate-code, the segment holds constants too. */
        if (import == NO_IMPORT || (file->image.sections.count && !file->image.is_damaged &&
                                    !elf_image_code_section_at(&file->image, code.address)))
            continue;
        if (code.address >= searched_to) {
            struct code_range range = decodable_range(file, code.address);
            search_function(search,
                            (struct code_range){max_u64(range.start, searched_to), range.end});
            searched_to = range.end;
        }
        if (!decoded_as_far_as(search, code.address))
            object_file_complain(file,
                                 "some calls of %s from %s may be missed: code near them "
                                 "does not decode",
                                 search->imports[import].symbol, file->path);
    }
}

/* A few go unnamed in any program: those whose address it only compares, or copies in bulk. */
static void complain_of_unnamed(const struct site_search *search)
{
    size_t unnamed = 0;
    const char *example = NULL;
    for (size_t i = 0; i < search->import_count; i++) {
        unnamed += !search->is_named[i];
        if (!search->is_named[i] && search->wanted[i])
            example = search->imports[i].symbol;
    }
    if (example && unnamed * 3 > search->import_count)
        object_file_complain(search->file,
                             "calls of %s and other imports from %s are missed: it reaches them in "
                             "an unusual way, as under -mcmodel=large; use -g",
                             example, search->file->path);
}

void find_import_sites(struct object_file *file, const bool *wanted, import_site_list *sites)
{
    struct site_search search = {.file = file, .wanted = wanted, .sites = sites};
    search.imports = dynamic_imports(file, &search.import_count);
    search.is_named = xcalloc(search.import_count + 1, sizeof *search.is_named);
    vec_for_each (segment, &file->image.segments)
        if (segment_is_code(segment) && search.import_count)
            search_segment(&search, segment);
    complain_of_unnamed(&search);
    free(search.is_named);
    vec_deinit(&search.steps);
    map_deinit(&search.branch_targets);
    vec_deinit(&search.held);
}

/* The import whose slot a jump or call goes through, be it by way of a register just loaded. */
static const char *import_reached_by(struct object_file *file, const struct code_step *transfer)
{
    target_addr slot = 0;
    if (transfer->kind == STEP_JUMP_SLOT || transfer->kind == STEP_CALL_SLOT) {
        slot = transfer->target;
    } else if (transfer->kind == STEP_JUMP_REGISTER || transfer->kind == STEP_CALL_REGISTER) {
        target_addr start = transfer->address + transfer->length;
        start = excess(start, file->abi->linkage->longest_slot_jump);
        code_step_list steps = {0};
        code_steps_read(&steps, file, start, transfer->address);
        vec_for_each (step, &steps)
            if (step->ends_flow || (step->written & 1U << transfer->source))
                slot = step->kind == STEP_LOAD_SLOT ? step->target : 0;
        vec_deinit(&steps);
    }
    size_t count;
    const struct import *imports = dynamic_imports(file, &count);
    ptrdiff_t import = import_at(imports, count, slot);
    return import == NO_IMPORT ? NULL : imports[import].symbol;
}

const char *plt_stub_import(struct object_file *file, target_addr address)
{
    if (!file->abi || !object_file_in_plt(file, address))
        return NULL;
    struct code code = object_file_code(file, address, UINT64_MAX);
    struct code_step step;
    while (file->abi->linkage->step(&code, &step) && !step.ends_flow)
        continue;
    return import_reached_by(file, &step);
}

const char *import_called_before(struct object_file *file, target_addr address)
{
    for (target_addr length = 1; file->abi && length <= LONGEST_CALL; length++) {
        struct code code = object_file_code(file, address - length, address);
        struct code_step step;
        if (!file->abi->linkage->step(&code, &step) || step.length != length || step.ends_flow)
            continue;
        const char *name = step.kind == STEP_CALL ? plt_stub_import(file, step.target)
                                                  : import_reached_by(file, &step);
        if (name)
            return name;
    }
    return NULL;
}
