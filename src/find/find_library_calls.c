/* -l and --from. */
#include "base/intern.h"
#include "find/finder_parts.h"
#include "symbols/demangle.h"
#include "symbols/elf/import_sites.h"
#include "symbols/object_parts.h"

static bool is_importer(const struct search *search)
{
    struct pattern_list *importers = &search->finder->selection->importers;
    return pattern_list_is_empty(importers)
               ? search->is_main
               : pattern_list_selects_object(importers, search->file->path);
}

/* The whole program runs inside this call, so it would head every table and indent every line. */
static bool is_left_out_of_wildcards(const struct pattern_list *list, const char *symbol)
{
    if (strcmp(symbol, "__libc_start_main") != 0)
        return false;
    vec_for_each (pattern, &list->patterns)
        if (strcmp(pattern->name, symbol) == 0)
            return false;
    return true;
}

/* With a NULL symbol: whether any of the file's imports could be. */
static bool is_selected_by_ltrace(const struct search *search, const char *symbol)
{
    const struct ltrace_selection *ltrace = &search->finder->selection->ltrace;
    if (ltrace_filter_selects(&ltrace->imports, symbol, search->file, search->is_main))
        return true;
    if (ltrace_filter_is_empty(&ltrace->definers) || !symbol)
        return !ltrace_filter_is_empty(&ltrace->definers);
    struct object_file *definer = finder_definer(search->finder, search->file, symbol);
    return definer && ltrace_filter_selects(&ltrace->definers, symbol, definer, false);
}

static bool is_selected(struct search *search, const char *symbol)
{
    if (!search->is_importer)
        return is_selected_by_ltrace(search, symbol);
    struct pattern_list *patterns = &search->finder->selection->imports;
    if (is_left_out_of_wildcards(patterns, symbol))
        return false;
    struct object_file *definer = pattern_list_names_objects(patterns)
                                      ? finder_definer(search->finder, search->file, symbol)
                                      : NULL;
    const char *names[] = {symbol, demangle(symbol, DEMANGLE_PLAIN),
                           demangle(symbol, DEMANGLE_FULL)};
    return pattern_list_choose(patterns, names, COUNT_OF(names), definer ? definer->path : NULL) >=
           0;
}

static void add_point(struct search *search, const struct import *import,
                      const struct import_site *site)
{
    struct callee_origin origin = {.file = search->file, .symbol = intern(import->symbol)};
    size_t finding = search_find_or_add(search, origin.symbol, CALL_LIBCALL,
                                        demangle(origin.symbol, DEMANGLE_FULL), &origin);
    search_add_point(search, finding,
                     (struct probe_point){
                         .address = site->address,
                         .form = site->is_call ? PROBE_AT_CALL : PROBE_AT_ENTRY,
                         .guard_slot = site->through_register == NO_REGISTER ? 0 : import->slot,
                         .guard_register = site->through_register,
                     });
}

void find_library_calls(struct search *search)
{
    search->is_importer =
        !pattern_list_is_empty(&search->finder->selection->imports) && is_importer(search);
    if (!search->is_importer && !is_selected_by_ltrace(search, NULL))
        return;
    size_t count;
    const struct import *imports = dynamic_imports(search->file, &count);
    AUTO_FREE bool *wanted = xcalloc(count + 1, sizeof *wanted);
    bool wants_any = false;
    for (size_t i = 0; i < count; i++)
        wants_any |= wanted[i] = is_selected(search, imports[i].symbol);
    if (!wants_any)
        return;
    import_site_list sites = {0};
    find_import_sites(search->file, wanted, &sites);
    vec_for_each (site, &sites)
        add_point(search, &imports[site->import], site);
    vec_deinit(&sites);
}

void suggest_library_calls(struct search *search, struct near_misses *misses)
{
    if (!search->is_importer)
        return;
    size_t count;
    const struct import *imports = dynamic_imports(search->file, &count);
    for (size_t i = 0; i < count; i++)
        near_misses_consider(misses, demangle(imports[i].symbol, DEMANGLE_PLAIN));
}
