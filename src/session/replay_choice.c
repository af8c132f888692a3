#include "session/replay_choice.h"

#include "sources/recording/player.h"
#include "symbols/demangle.h"
#include "views/live/view.h"
#include "views/record/view.h"

#include <fnmatch.h>

/* A file of version 1 has only the name of an object. */
static const char *path_to_match(struct object_names names, const char *otherwise)
{
    if (names.path && names.link)
        object_answers_to_link(names.path, names.link);
    return names.path ? names.path : otherwise;
}

/* A list only notes which of its patterns have matched. */
static bool list_selects(const struct pattern_list *list, const struct callee *callee,
                         const char *object)
{
    const char *symbol = callee->symbol ? callee->symbol : callee->name;
    AUTO_FREE char *with_provider =
        callee->provider ? xasprintf("%s:%s", callee->provider, symbol) : NULL;
    const char *names[] = {callee->name, symbol,
                           with_provider ? with_provider : demangle(symbol, DEMANGLE_PLAIN)};
    return pattern_list_choose((struct pattern_list *)list, names, COUNT_OF(names), object) >= 0;
}

/* A span's file and provider may be those of its end, so only its name tells. */
static bool is_span_of(const struct span_selection *span, const struct callee *callee)
{
    CLEANUP(pattern_list_deinit) struct pattern_list start = {0};
    struct error checked_before;
    if (callee->kind == CALL_SPAN)
        pattern_list_parse(&start, span->start, PATTERN_PLAIN, &checked_before);
    vec_for_each (pattern, &start.patterns) {
        const char *colon = strchr(pattern->name, ':');
        if (fnmatch(colon ? colon + 1 : pattern->name, callee->name, 0) == 0)
            return true;
    }
    return false;
}

static bool selects_span(const struct probe_selection *probes, const struct callee *callee)
{
    vec_for_each (span, &probes->spans)
        if (is_span_of(span, callee))
            return true;
    return false;
}

bool replay_selects(const struct options *options, const struct callee *callee)
{
    const struct probe_selection *probes = &options->probes;
    const char *home = path_to_match(callee->home, callee->object);
    if (callee->kind == CALL_LIBCALL && !pattern_list_is_empty(&probes->importers) &&
        !pattern_list_selects_object((struct pattern_list *)&probes->importers, home))
        return false;
    if (!record_settings(options)->narrows_probes)
        return true;
    switch (callee->kind) {
    case CALL_LIBCALL:
        return list_selects(&probes->imports, callee, path_to_match(callee->definer, NULL));
    case CALL_FUNCTION:
        return list_selects(&probes->functions, callee, home);
    case CALL_USDT:
        return list_selects(&probes->usdt, callee, home);
    case CALL_SPAN:
        return selects_span(probes, callee);
    case CALL_KFUNC:
        return list_selects(&options->kfuncs, callee, callee->object);
    default:
        return replay_selects_event(options, callee->name);
    }
}

bool replay_selects_event(const struct options *options, const char *name)
{
    const char *colon = strchr(name, ':'), *names[] = {name, colon ? colon + 1 : name};
    return !record_settings(options)->narrows_probes ||
           pattern_list_choose((struct pattern_list *)&options->events, names, COUNT_OF(names),
                               NULL) >= 0;
}

static void report_unmatched(const struct options *options, struct callee *const *callees,
                             size_t callee_count, struct sink *notices)
{
    const struct pattern_list *lists[] = {&options->probes.imports, &options->probes.functions,
                                          &options->probes.usdt, &options->kfuncs,
                                          &options->events};
    for (size_t i = 0; i < COUNT_OF(lists) && record_settings(options)->narrows_probes; i++)
        vec_for_each (pattern, &lists[i]->patterns)
            if (!pattern->matched && !pattern->excludes)
                sink_notice(notices, "nothing that was recorded matches '%s'", pattern->text);
    vec_for_each (span, &options->probes.spans) {
        size_t at = 0;
        while (at < callee_count && !is_span_of(span, callees[at]))
            at++;
        if (at == callee_count)
            sink_notice(notices, "no span that was recorded starts at '%s'", span->start);
    }
}

void replay_report_shortfalls(const struct options *options, struct callee *const *callees,
                              size_t callee_count, struct sink *notices)
{
    const struct recorded_run *run = player_run(options->player);
    const struct decode_options *wanted = &options->decode, *had = &run->decode;
    report_unmatched(options, callees, callee_count, notices);
    conditions_report_idle(&options->conditions, notices);
    bool has_met_cut_string = false;
    vec_for_each (condition, &options->conditions)
        has_met_cut_string |= condition->has_met_cut_string;
    if (has_met_cut_string && conditions_string_limit(&options->conditions) > had->string_limit)
        sink_notice(notices,
                    "--where saw only the first %u bytes of some strings; record with -s %u",
                    had->string_limit, wanted->string_limit);
    if (wanted->fd_details && wanted->fd_details != had->fd_details)
        sink_notice(notices, "descriptors are shown in the detail that they were recorded with");
    if (run->version == 1 && live_settings(options)->has_string_limit &&
        wanted->string_limit < had->string_limit)
        sink_notice(notices, "a recording of version 1 shows its strings as they were recorded");
}
