#include "views/options.h"

#include "sources/recording/player.h"

const struct keyword format_names[] = {
    {"text", FORMAT_TEXT},         {"json", FORMAT_JSON},
    {"folded", FORMAT_FOLDED},     {"svg", FORMAT_SVG},
    {"perfetto", FORMAT_PERFETTO}, {"callgrind", FORMAT_CALLGRIND},
    {"pprof", FORMAT_PPROF},       {0}};

void options_deinit(struct options *options)
{
    player_close(options->player);
    vec_deinit(&options->replayed_command);
    vec_deinit(&options->given);
    vec_deinit(&options->remarks);
    vec_deinit(&options->conditions);
    vec_deinit(&options->pids);
    vec_deinit(&options->environment);
    vec_deinit(&options->paths);
    vec_deinit(&options->outputs);
    vec_deinit(&options->showings);
    vec_deinit(&options->views);
    probe_selection_deinit(&options->probes);
    pattern_list_deinit(&options->events);
    pattern_list_deinit(&options->kfuncs);
    pattern_list_deinit(&options->shape.callees);
    prototype_library_deinit(&options->prototypes);
    injections_deinit(&options->injections);
    number_set_deinit(&options->trace_fds);
    vec_for_each (settings, &options->settings) {
        if (settings->type->deinit)
            settings->type->deinit(settings->values);
        free(settings->values);
    }
    vec_deinit(&options->settings);
}

bool options_have_view(const struct options *options, const struct view_type *view)
{
    vec_for_each (chosen, &options->views)
        if (*chosen == view)
            return true;
    return false;
}

void options_add_view(struct options *options, const struct view_type *view)
{
    if (!options_have_view(options, view))
        vec_push(&options->views, view);
}

const void *options_settings(const struct options *options, const struct settings_type *type)
{
    vec_for_each (settings, &options->settings)
        if (settings->type == type)
            return settings->values;
    return type->defaults;
}

void *options_edit_settings(struct options *options, const struct settings_type *type)
{
    vec_for_each (settings, &options->settings)
        if (settings->type == type)
            return settings->values;
    vec_push(&options->settings, (struct settings){type, xmemdup(type->defaults, type->size)});
    return vec_last(&options->settings).values;
}

unsigned options_probe_kinds(const struct options *options)
{
    const struct probe_selection *probes = &options->probes;
    return !pattern_list_is_empty(&probes->imports) << CALL_LIBCALL |
           !pattern_list_is_empty(&probes->functions) << CALL_FUNCTION |
           !pattern_list_is_empty(&probes->usdt) << CALL_USDT | !!probes->spans.count << CALL_SPAN |
           !pattern_list_is_empty(&options->kfuncs) << CALL_KFUNC |
           !pattern_list_is_empty(&options->events) << CALL_EVENT;
}
