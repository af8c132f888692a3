/* Says which patterns matched nothing, and what might have been meant. */
#include "find/finder_parts.h"
#include "model/event.h"
#include "symbols/elf/dynamic.h"
#include "symbols/elf/symbol_table.h"
#include "symbols/object_parts.h"

struct selector {
    const char *option, *noun;
    void (*suggest)(struct search *search, struct near_misses *misses);
    /* What about the main executable may explain it, or NULL. */
    const char *(*explain)(const struct search *main);
};

static void suggest_objects(struct search *search, struct near_misses *misses)
{
    AUTO_FREE char *stem = xstrndup(search->file->name, strcspn(search->file->name, "."));
    near_misses_consider(misses, strchr(misses->glob, '.') ? search->file->name : stem);
}

static const char *explain_imports(const struct search *main)
{
    if (main->is_importer && !dynamic_of(main->file)->needed.count)
        return "is statically linked: use -g";
    return NULL;
}

static const char *explain_functions(const struct search *main)
{
    if (!all_symbols(main->file)->is_complete &&
        !elf_image_section(&main->file->image, ".gopclntab"))
        return "is stripped, so only its exported functions have names";
    return NULL;
}

static const struct selector imports = {"-l", "imported function", suggest_library_calls,
                                        explain_imports};
static const struct selector importers = {"--from", "loaded object", suggest_objects, NULL};
static const struct selector functions = {"-g", "function", suggest_functions, explain_functions};
static const struct selector probes = {"--usdt", "probe", suggest_usdt_probes, NULL};
static const struct selector spans = {"--span", "probe", suggest_usdt_probes, NULL};

static bool is_loaded(const struct finder *finder, const char *object)
{
    vec_for_each (search, &finder->searches)
        if (object_glob_matches(object, (*search)->file->path))
            return true;
    return false;
}

static void report(struct finder *finder, const struct selector *selector,
                   const struct pattern *pattern)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    buffer_printf(&text, "%s '%s' matched no %s", selector->option, pattern->text, selector->noun);
    struct near_misses misses = {.glob = pattern->name};
    if (pattern->object && !is_loaded(finder, pattern->object)) {
        buffer_printf(&text, ": no object called %s was loaded", pattern->object);
        selector = &importers;
        misses.glob = pattern->object;
    }
    const struct search *main = NULL;
    vec_for_each (search, &finder->searches) {
        selector->suggest(*search, &misses);
        if ((*search)->is_main)
            main = *search;
    }
    const char *explanation = main && selector->explain ? selector->explain(main) : NULL;
    if (misses.count && pattern->object && strcmp(misses.best[0].name, pattern->name) == 0)
        buffer_printf(&text, ": %s is not defined in %s", pattern->name, pattern->object);
    else if (misses.count)
        near_misses_suggest(&misses, &text);
    else if (explanation)
        buffer_printf(&text, "; %s %s", main->file->name, explanation);
    sink_notice(finder->config.sink, "%s", buffer_text(&text));
}

static void report_list(struct finder *finder, const struct selector *selector,
                        const struct pattern_list *list)
{
    vec_for_each (pattern, &list->patterns)
        if (!pattern->matched && !pattern->excludes)
            report(finder, selector, pattern);
}

void finder_report_unmatched(struct finder *finder)
{
    const struct probe_selection *selection = finder->selection;
    if (selection->is_default || !finder->searches.count)
        return;
    report_list(finder, &imports, &selection->imports);
    report_list(finder, &importers, &selection->importers);
    report_list(finder, &functions, &selection->functions);
    report_list(finder, &probes, &selection->usdt);
    for (size_t i = 0; i < selection->spans.count; i++) {
        report_list(finder, &spans, &finder->spans[i].start);
        report_list(finder, &spans, &finder->spans[i].end);
    }
}
