/* -g. */
#include "base/intern.h"
#include "find/finder_parts.h"
#include "model/event.h"
#include "symbols/demangle.h"
#include "symbols/elf/boundaries.h"
#include "symbols/elf/dynamic.h"
#include "symbols/elf/frame_index.h"
#include "symbols/elf/function_list.h"
#include "symbols/elf/symbol_table.h"
#include "symbols/object_parts.h"

#include <inttypes.h>

enum {
    SPELLINGS = 3, /* of a symbol: as in the file, plain, and in full */
    MOST_LISTED = 8,
};

/* Functions that were selected and cannot be traced, all for one reason. */
struct omissions {
    size_t count;
    struct buffer names;
};

struct function_search {
    struct search *search;
    struct pattern_list *patterns;
    bool takes_all;
    VEC(const char *) spellings;
    VEC(struct buffer) scratch; /* one for each spelling */
    struct omissions not_called, unresolved, unpatchable, misplaced;
};

static void omit(struct omissions *omissions, const char *symbol)
{
    if (omissions->count++ < MOST_LISTED)
        buffer_printf(&omissions->names, "%s%s", omissions->names.length ? ", " : "",
                      demangle(symbol, DEMANGLE_PLAIN));
}

static void report(const struct search *search, struct omissions *omissions, const char *reason)
{
    if (omissions->count > MOST_LISTED)
        buffer_printf(&omissions->names, " and %zu more", omissions->count - MOST_LISTED);
    if (omissions->count)
        sink_notice(search->finder->config.sink, "not tracing %s in %s: %s",
                    buffer_text(&omissions->names), search->file->name, reason);
    buffer_deinit(&omissions->names);
}

static void spell(struct function_search *functions, const struct function_name *name)
{
    size_t at = functions->spellings.count;
    struct buffer *scratch = vec_slot(&functions->scratch, at + SPELLINGS - 1) - (SPELLINGS - 1);
    const char *symbol = name->symbol;
    if (!symbol) {
        scratch[0].length = 0;
        buffer_printf(&scratch[0], "%s+0x%" PRIx64, functions->search->file->name, name->address);
        symbol = buffer_text(&scratch[0]);
        /* A program that was started through a link answers to its file's name too. */
        scratch[2].length = 0;
        buffer_printf(&scratch[2], "%s+0x%" PRIx64, basename(functions->search->file->path),
                      name->address);
    }
    vec_push(&functions->spellings, symbol);
    vec_push(&functions->spellings, demangle_into(&scratch[1], symbol, DEMANGLE_PLAIN));
    vec_push(&functions->spellings, name->symbol ? demangle_into(&scratch[2], symbol, DEMANGLE_FULL)
                                                 : buffer_text(&scratch[2]));
}

/* With a NULL symbol: whether any of the file's functions could be. */
static bool is_selected_by_ltrace(const struct search *search, const char *symbol)
{
    return ltrace_filter_selects(&search->finder->selection->ltrace.functions, symbol, search->file,
                                 search->is_main);
}

/* The name under which the function with these names is selected, or NULL. */
static const struct function_name *choose(struct function_search *functions,
                                          const struct function_name *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (names[i].symbol && is_selected_by_ltrace(functions->search, names[i].symbol))
            return &names[i];
    if (pattern_list_is_empty(functions->patterns))
        return functions->takes_all ? names : NULL;
    functions->spellings.count = 0;
    for (size_t i = 0; i < count; i++)
        spell(functions, &names[i]);
    int chosen = pattern_list_choose(functions->patterns, functions->spellings.items,
                                     functions->spellings.count, functions->search->file->path);
    if (chosen >= 0)
        return &names[chosen / SPELLINGS];
    return functions->takes_all ? names : NULL;
}

static void add_point(struct search *search, const struct function_name *name, target_addr entry)
{
    struct callee_origin origin = {
        .file = search->file,
        .address = name->address,
        .symbol = name->symbol ? intern(name->symbol) : NULL,
    };
    const char *title = name->symbol ? demangle(name->symbol, DEMANGLE_FULL)
                                     : unnamed_function_label(search->file, name->address);
    size_t finding = name->is_indirect
                         ? search_find_or_add(search, origin.symbol, CALL_FUNCTION, title, &origin)
                         : finder_add(search->finder, CALL_FUNCTION, title, &origin);
    search_add_point(search, finding, (struct probe_point){.address = entry});
}

static void consider(struct function_search *functions, const struct function_name *names,
                     size_t count)
{
    struct search *search = functions->search;
    const struct function_name *name = choose(functions, names, count);
    if (!name)
        return;
    target_addr entry;
    enum function_entry kind = function_entry_of(search->file, name, &entry);
    if (kind == FUNCTION_NOT_CALLED)
        omit(&functions->not_called, name->symbol);
    else if (kind == FUNCTION_CALLED && name->symbol && boundary_is_refuted(search->file, entry))
        omit(&functions->misplaced, name->symbol);
    else if (kind == FUNCTION_CALLED && search->is_patchable)
        add_point(search, name, entry);
    else if (kind == FUNCTION_CALLED && name->symbol && entry >= search->mapped_start &&
             entry < search->mapped_end)
        omit(&functions->unpatchable, name->symbol);
}

static void consider_all(struct function_search *functions)
{
    CLEANUP(function_list_deinit) struct function_list list;
    function_list_init(&list, functions->search->file);
    const struct function_name *names = list.names.items;
    for (size_t first = 0, end = 0; first < list.names.count; first = end) {
        while (end < list.names.count && names[end].address == names[first].address)
            end++;
        consider(functions, &names[first], end - first);
    }
    vec_for_each (symbol, &list.unresolved)
        if (choose(functions, &(struct function_name){.symbol = *symbol}, 1))
            omit(&functions->unresolved, *symbol);
}

/* glibc 2.34 moved these libraries' functions into libc, and left them empty. */
static void follow_move_to_libc(struct search *search)
{
    static const char *const emptied[] = {"libpthread.so.0", "libdl.so.2", "librt.so.1"};
    struct object_file *libc = search->file;
    if (strcmp(libc->name, "libc.so.6") != 0 || !dynamic_address_of(libc, "pthread_create"))
        return;
    vec_for_each (pattern, &search->finder->selection->functions.patterns) {
        for (size_t i = 0; i < COUNT_OF(emptied) && pattern->object; i++) {
            if (object_glob_matches(pattern->object, libc->path) ||
                !object_glob_matches(pattern->object, emptied[i]))
                continue;
            /* All of libc is not what "everything in libpthread" asks for. */
            bool follows = strcmp(pattern->name, "*") != 0;
            sink_notice(search->finder->config.sink,
                        "the functions of %s now live in libc.so.6; %s '%s'", emptied[i],
                        follows ? "looking there for" : "name them there instead of",
                        pattern->text);
            if (follows)
                pattern->object = libc->name;
            break;
        }
    }
}

void find_functions(struct search *search)
{
    struct probe_selection *selection = search->finder->selection;
    struct function_search functions = {
        .search = search,
        .patterns = &selection->functions,
        .takes_all = selection->main_functions && search->is_main,
    };
    if (!pattern_list_is_empty(functions.patterns))
        follow_move_to_libc(search);
    if (!functions.takes_all && !pattern_list_reaches(functions.patterns, search->file->path) &&
        !is_selected_by_ltrace(search, NULL))
        return;
    consider_all(&functions);
    report(search, &functions.not_called, "not entered and left as a function is");
    report(search, &functions.misplaced, "the symbol points inside an instruction");
    report(search, &functions.unresolved, "the code that an IFUNC chooses is unknown; try -l");
    report(search, &functions.unpatchable, "that code cannot be patched; try -l");
    vec_for_each (scratch, &functions.scratch)
        buffer_deinit(scratch);
    vec_deinit(&functions.scratch);
    vec_deinit(&functions.spellings);
}

void suggest_functions(struct search *search, struct near_misses *misses)
{
    CLEANUP(buffer_deinit) struct buffer scratch = {0};
    vec_for_each (symbol, &all_symbols(search->file)->code)
        near_misses_consider(misses, demangle_into(&scratch, symbol->name, DEMANGLE_PLAIN));
}
