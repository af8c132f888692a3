#include "sources/ptrace/sites/wrapping.h"

#include "sources/ptrace/sites/jumps.h"
#include "sources/ptrace/sites/leaf_functions.h"
#include "sources/ptrace/sites/modules.h"
#include "sources/ptrace/sites/sites.h"
#include "sources/ptrace/task.h"
#include "symbols/elf/dynamic.h"
#include "symbols/object_file.h"

const struct leaf_function *wrapping_allows(const struct task *task, const struct site *site)
{
    if (task->engine->config.wrapping == WRAP_NO_CALLS || site->points.count != 1)
        return NULL;
    const struct probe_point *point = site->points.items[0];
    const struct callee *callee = point->callee;
    if (callee->kind != CALL_LIBCALL || point->guard_slot || callee->is_entry_only ||
        !callee_copies_nothing(callee))
        return NULL;
    const struct wrapping_bans *bans = &task->space->sites->bans;
    const struct leaf_function *function = leaf_function_named(callee->symbol);
    bool is_allowed = function && !(function->conditions & bans->conditions) &&
                      !bans->by_number[function->number];
    return is_allowed ? function : NULL;
}

int64_t wrapping_stub_index(struct task *task, target_addr address)
{
    uint8_t lead[STUB_LEAD_SIZE] = {0};
    code_pages_read(&task->space->sites->pages, task, address - sizeof lead, lead, sizeof lead);
    return task->thread.abi->agent->index_of_stub(lead);
}

static void ban_conditions(struct wrapping_bans *bans, uint8_t conditions)
{
    bans->are_new |= (conditions & ~bans->conditions) != 0;
    bans->conditions |= conditions;
}

static bool is_c_library(struct object_file *file)
{
    static const char *const prefixes[] = {"libc.so.",  "libm.so.",     "libpthread.so.",
                                           "librt.so.", "ld-linux",     "libc.musl",
                                           "ld-musl",   "libstdc++.so."};
    const char *soname = dynamic_of(file)->soname;
    const char *name = soname ? soname : object_file_name(file);
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return strcmp(name, "libc.so") == 0;
}

static const char new_handler_getter[] = "_ZSt15get_new_handlerv";
static const char length_error_thrower[] = "_ZSt20__throw_length_errorPKc";

static bool imports_symbol(struct object_file *file, const char *symbol)
{
    size_t count;
    const struct import *imports = dynamic_imports(file, &count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(imports[i].symbol, symbol) == 0)
            return true;
    return false;
}

/*
 * When operator new fails it asks for the new handler, and only then calls that or throws; and a
 * string that is too long calls its thrower. A breakpoint there is in time to put the return
 * address back. The import shows that the function has not been inlined.
 */
static bool watch_failure(struct task *task, const struct armed_module *module, const char *symbol)
{
    target_addr function = dynamic_address_of(module->file, symbol);
    target_addr address = module->bias + function;
    if (!function || !module->takes_sites || module->point_count ||
        !range_holds(module->code, address) ||
        foreign_breakpoints_cover(&module->foreign, address) ||
        !imports_symbol(module->file, symbol))
        return false;
    struct site *site = sites_add(task, address);
    if (site)
        site->unwraps = true;
    return site;
}

/* With these, the C library's streams and printers call the program. */
static bool hooks_into_streams(struct object_file *file)
{
    size_t count;
    const struct import *imports = dynamic_imports(file, &count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(imports[i].symbol, "fopencookie") == 0 ||
            strncmp(imports[i].symbol, "register_printf_", strlen("register_printf_")) == 0)
            return true;
    return false;
}

static struct wrapping_bans *bans_of_file(struct object_file *file)
{
    struct wrapping_bans *bans = NEW(struct wrapping_bans);
    if (is_c_library(file))
        return bans;
    size_t count;
    const struct leaf_function *functions = leaf_functions(&count);
    for (size_t i = 0; i < count; i++) {
        bans->by_number[i] = dynamic_address_of(file, functions[i].name);
        /* The members of this family call each other. */
        if (bans->by_number[i])
            bans->conditions |= functions[i].conditions & LEAF_IS_OF_STRING;
    }
    if (dynamic_address_of(file, "malloc") || dynamic_address_of(file, "free") ||
        hooks_into_streams(file))
        bans->conditions |= LEAF_ALLOCATES;
    if (dynamic_address_of(file, "_Znwm") || dynamic_address_of(file, "_Znam") ||
        dynamic_address_of(file, "_ZdlPv") || dynamic_address_of(file, "_ZdaPv") ||
        dynamic_address_of(file, "_ZdlPvm") || dynamic_address_of(file, new_handler_getter))
        bans->conditions |= LEAF_USES_NEW;
    if (dynamic_address_of(file, length_error_thrower) || dynamic_address_of(file, "memcpy"))
        bans->conditions |= LEAF_IS_OF_STRING;
    return bans;
}

void wrapping_note_module(struct task *task, const struct armed_module *module)
{
    static struct map by_file; /* files last until exit too */
    const struct engine_config *config = &task->engine->config;
    const struct abi_agent *port = task->thread.abi->agent;
    if (config->wrapping == WRAP_NO_CALLS || !config->probes || !module->is_file || !port ||
        !port->write_wrapper || task->space->reach != REACH_AGENT)
        return;
    struct wrapping_bans *own = map_get(&by_file, (uintptr_t)module->file);
    if (!own)
        map_put(&by_file, (uintptr_t)module->file, own = bans_of_file(module->file));

    /* A probe in the C library would take a wrapper for its caller. */
    bool bans_all = module->point_count && is_c_library(module->file);
    struct wrapping_bans *bans = &task->space->sites->bans;
    ban_conditions(bans, own->conditions);
    if (is_c_library(module->file) && dynamic_address_of(module->file, "_Znwm")) {
        if (!watch_failure(task, module, new_handler_getter))
            ban_conditions(bans, LEAF_USES_NEW);
        if (!watch_failure(task, module, length_error_thrower))
            ban_conditions(bans, LEAF_IS_OF_STRING);
    }
    for (size_t i = 0; i < TALLY_LIMIT; i++) {
        bool is_new = (bans_all || own->by_number[i]) && !bans->by_number[i];
        bans->by_number[i] |= is_new;
        bans->are_new |= is_new;
    }
}

void wrapping_note_threads(struct task *task)
{
    ban_conditions(&task->space->sites->bans, LEAF_CANCELS);
}

void wrapping_enforce_bans(struct task *task)
{
    struct sites *sites = task->space->sites;
    if (!sites->bans.are_new)
        return;
    sites->bans.are_new = false;
    map_for_each (entry, &sites->by_address) {
        struct site *site = entry->value;
        if (site->is_wrapped && !wrapping_allows(task, site))
            jumps_dissolve(task, site->address);
    }
    /* They get plain jumps in their place. */
    vec_for_each (module, &sites->modules)
        module->stubs_covered = false;
    sites->history_seen = SIZE_MAX;
}
