#include "base/intern.h"
#include "base/search.h"
#include "find/finder_parts.h"
#include "find/merged_points.h"
#include "model/event.h"
#include "symbols/address_space.h"
#include "symbols/elf/dynamic.h"
#include "symbols/elf/go_table.h"
#include "symbols/elf/needed.h"
#include "symbols/mappings.h"
#include "symbols/object_parts.h"

#include <errno.h>
#include <unistd.h>

bool probe_selection_add_span(struct probe_selection *selection, const char *text,
                              struct error *error)
{
    CLEANUP(pattern_list_deinit) struct pattern_list list = {0};
    if (!pattern_list_parse(&list, text, PATTERN_PLAIN, error) || list.patterns.count != 2 ||
        list.patterns.items[0].excludes || list.patterns.items[1].excludes)
        return fail(error, "'%s' is not a span; name two USDT probes, as START,END", text);
    vec_push(&selection->spans,
             (struct span_selection){list.patterns.items[0].text, list.patterns.items[1].text});
    return true;
}

bool probe_selection_is_empty(const struct probe_selection *selection)
{
    return pattern_list_is_empty(&selection->imports) &&
           pattern_list_is_empty(&selection->functions) &&
           pattern_list_is_empty(&selection->usdt) && !selection->spans.count &&
           ltrace_filter_is_empty(&selection->ltrace.imports) &&
           ltrace_filter_is_empty(&selection->ltrace.definers) &&
           ltrace_filter_is_empty(&selection->ltrace.functions) && !selection->main_functions;
}

void probe_selection_deinit(struct probe_selection *selection)
{
    pattern_list_deinit(&selection->imports);
    pattern_list_deinit(&selection->importers);
    pattern_list_deinit(&selection->functions);
    pattern_list_deinit(&selection->usdt);
    vec_deinit(&selection->spans);
    ltrace_filter_deinit(&selection->ltrace.imports);
    ltrace_filter_deinit(&selection->ltrace.definers);
    ltrace_filter_deinit(&selection->ltrace.functions);
}

size_t finder_add(struct finder *finder, enum call_kind kind, const char *name,
                  const struct callee_origin *origin)
{
    struct callee *callee = callee_create(kind, name, origin->file->name, origin->file->abi);
    callee->is_go = kind == CALL_FUNCTION && go_uses_registers_at(origin->file, origin->address);
    callee->symbol = origin->symbol ? intern(origin->symbol) : NULL;
    callee->provider = origin->provider;
    callee->home = (struct object_names){origin->file->path, origin->file->known_as};
    struct object_file *definer = kind == CALL_LIBCALL && finder->config.names_definers
                                      ? finder_definer(finder, origin->file, origin->symbol)
                                      : NULL;
    if (definer)
        callee->definer = (struct object_names){definer->path, definer->known_as};
    if (finder->config.describe)
        finder->config.describe(finder->config.context, callee, origin);
    vec_push(&finder->findings, (struct finding){.callee = callee, .origin = *origin});
    return finder->findings.count;
}

size_t search_find_or_add(struct search *search, const void *key, enum call_kind kind,
                          const char *name, const struct callee_origin *origin)
{
    uint64_t key_of_kind = (uintptr_t)key * CALL_KIND_COUNT + kind;
    size_t *finding = map_get(&search->findings, key_of_kind);
    if (!finding) {
        finding = NEW(size_t);
        *finding = finder_add(search->finder, kind, name, origin);
        map_put(&search->findings, key_of_kind, finding);
    }
    return *finding;
}

void search_add_point(struct search *search, size_t finding, struct probe_point point)
{
    struct finding *found = &search->finder->findings.items[finding - 1];
    found->point_count++;
    point.callee = found->callee;
    vec_push(&search->points, point);
}

static const struct search *search_module(struct finder *finder, const struct module *module)
{
    uint64_t key = module_search_key(module);
    struct search *search = map_get(&finder->searches_by_file, key);
    if (search)
        return search;
    search = NEW(struct search);
    *search = (struct search){.finder = finder,
                              .file = module->file,
                              .is_main = module->is_main,
                              .is_patchable = module->is_patchable,
                              .mapped_start = module->code_start - module->bias,
                              .mapped_end = module->code_end - module->bias};
    map_put(&finder->searches_by_file, key, search);
    vec_push(&finder->searches, search);

    object_answers_to_link(search->file->path, search->file->known_as);
    find_functions(search);
    if (search->is_patchable) {
        find_usdt_probes(search);
        find_library_calls(search);
    }
    vec_sort_by_address(&search->points, compare_probe_points);
    map_deinit_and_free(&search->findings);
    object_file_report(search->file, finder->config.sink);
    return search;
}

static const struct probe_point *points_in(struct probe_source *self, const struct module *module,
                                           size_t *count)
{
    const struct search *search = search_module(CONTAINER_OF(self, struct finder, source), module);
    *count = search->points.count;
    return search->points.items;
}

struct finder *finder_create(const struct finder_config *config)
{
    struct finder *finder = NEW(struct finder);
    finder->source.points_in = points_in;
    finder->config = *config;
    finder->selection = config->selection;
    size_t span_count = config->selection->spans.count;
    finder->spans = xcalloc(span_count + 1, sizeof *finder->spans);
    for (size_t i = 0; i < span_count; i++) {
        const struct span_selection *span = &config->selection->spans.items[i];
        struct error checked_before;
        pattern_list_parse(&finder->spans[i].start, span->start, PATTERN_PLAIN, &checked_before);
        pattern_list_parse(&finder->spans[i].end, span->end, PATTERN_PLAIN, &checked_before);
    }
    return finder;
}

void finder_destroy(struct finder *finder)
{
    if (!finder)
        return;
    for (size_t i = 0; i < finder->selection->spans.count; i++) {
        pattern_list_deinit(&finder->spans[i].start);
        pattern_list_deinit(&finder->spans[i].end);
    }
    vec_for_each (search, &finder->searches)
        vec_deinit(&(*search)->points);
    map_for_each (entry, &finder->load_orders)
        load_order_deinit(entry->value);
    map_deinit_and_free(&finder->load_orders);
    map_deinit_and_free(&finder->searches_by_file);
    vec_deinit(&finder->searches);
    vec_deinit(&finder->findings);
    free(finder->spans);
    free(finder);
}

struct probe_source *finder_source(struct finder *finder)
{
    return &finder->source;
}

static const struct load_order *load_order_of(struct finder *finder, struct object_file *file)
{
    struct load_order *order = map_get(&finder->load_orders, (uintptr_t)file);
    if (!order) {
        order = NEW(struct load_order);
        load_order_init(order, file);
        map_put(&finder->load_orders, (uintptr_t)file, order);
    }
    return order;
}

struct object_file *finder_definer(struct finder *finder, struct object_file *importer,
                                   const char *symbol)
{
    vec_for_each (file, &load_order_of(finder, importer)->files)
        if (dynamic_address_of(*file, symbol))
            return *file;
    /* A plug-in may use its host's functions without naming the host. */
    vec_for_each (search, &finder->searches)
        if ((*search)->is_patchable && (*search)->file->abi == importer->abi &&
            dynamic_address_of((*search)->file, symbol))
            return (*search)->file;
    return NULL;
}

bool finder_search_process(struct finder *finder, pid_t pid, struct error *error)
{
    CLEANUP(mapping_list_deinit) struct mapping_list readable;
    if (!mapping_list_init(&readable, pid)) {
        if (errno == ENOENT)
            errno = ESRCH;
        return fail_errno(error, "cannot read the mappings of process %d", pid);
    }
    struct address_space *space = address_space_create(pid);
    size_t count;
    const struct module *modules = address_space_modules(space, &count);
    for (size_t i = 0; i < count; i++)
        search_module(finder, &modules[i]);
    address_space_destroy(space);
    return true;
}

bool finder_search_program(struct finder *finder, const char *path, struct error *error)
{
    AUTO_FREE char *real = realpath(path, NULL);
    if (!real || access(real, R_OK) != 0)
        return fail_errno(error, "cannot read %s", path);
    struct object_file *program = object_file_open(real);
    if (!program->abi)
        return fail(error,
                    "cannot search %s: it is not an ELF program for this machine; for a "
                    "script, name its interpreter",
                    path);
    if (strcmp(basename(path), program->name) != 0)
        program = object_file_through_link(program, real, intern(path));
    const struct load_order *order = load_order_of(finder, program);
    vec_for_each (name, &order->missing)
        sink_notice(finder->config.sink, "cannot find %s, which %s needs", *name, path);
    vec_for_each (file, &order->files)
        search_module(
            finder,
            &(struct module){.file = *file, .is_main = *file == program, .is_patchable = true});
    return true;
}

const struct finding *finder_findings(const struct finder *finder, size_t *count)
{
    *count = finder->findings.count;
    return finder->findings.items;
}
