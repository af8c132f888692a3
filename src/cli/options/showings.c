/* Which view is written to which output, and in what format. */
#include "cli/personalities/personality.h"
#include "views/crash/view.h"
#include "views/live/view.h"
#include "views/message.h"
#include "views/messages/view.h"
#include "views/record/view.h"
#include "views/stack/view.h"

/* These hold one report, and no more. */
#define DOCUMENT_FORMATS (~TEXT_AND_JSON)

static enum output_format format_of_file(const char *path)
{
    static const struct keyword endings[] = {
        {".jsonl", FORMAT_JSON},       {".json", FORMAT_JSON},
        {".folded", FORMAT_FOLDED},    {".svg", FORMAT_SVG},
        {".pftrace", FORMAT_PERFETTO}, {".pb.gz", FORMAT_PPROF},
        {".pprof", FORMAT_PPROF},      {0}};
    if (!path || is_output_command(path))
        return FORMAT_UNSET;
    for (const char *dot = strchr(path, '.'); dot; dot = strchr(dot + 1, '.')) {
        const struct keyword *ending = keyword_find(endings, dot);
        if (ending)
            return ending->value;
    }
    return FORMAT_UNSET;
}

static const char *format_name(enum output_format format)
{
    const struct keyword *name = format_names;
    while (name->value != format)
        name++;
    return name->word;
}

static void warn_of_replacement(const struct options *options, const struct output *earlier,
                                const struct output *later)
{
    struct error warning;
    error_set(&warning, 0, "-o %s is not written: the later -o %s is %s too", earlier->path,
              later->path, format_name(later->format));
    show_error(options, &warning);
}

/* Of several outputs, --format is for those whose names do not say. */
void options_settle_formats(struct options *options)
{
    if (!options->outputs.count)
        vec_push(&options->outputs, (struct output){0});
    bool names_tell = !options->format ||
                      (options->outputs.count > 1 && options->personality == &xtrace_personality);
    size_t kept = 0;
    vec_for_each (given, &options->outputs) {
        struct output output = {given->path,
                                names_tell ? format_of_file(given->path) : FORMAT_UNSET};
        if (!output.format)
            output.format = options->format ? options->format : FORMAT_TEXT;
        /* As in strace, a later -o takes the place of an earlier one. */
        size_t at = 0;
        while (at < kept && options->outputs.items[at].format != output.format)
            at++;
        if (at < kept && options->personality == &xtrace_personality)
            warn_of_replacement(options, &options->outputs.items[at], &output);
        options->outputs.items[at] = output;
        kept += at == kept;
    }
    options->outputs.count = kept;
}

static void show(struct options *options, const struct view_type *view, size_t output)
{
    vec_push(&options->showings, (struct showing){view, output});
}

static bool check_company(const struct options *options, const struct view_type *view,
                          struct error *error)
{
    const struct view_type *first = options->views.items[0];
    if (view != first && (view->runs_by_itself || first->runs_by_itself))
        return fail(error, "%s cannot be used with %s", first->name, view->name);
    if (options->output_separately && view != &live_view)
        return fail(error, "-ff cannot be used with %s", view->name);
    return true;
}

static bool check_output(const struct options *options, const struct output *output,
                         struct error *error)
{
    const struct view_type *writer = NULL;
    vec_for_each (view, &options->views) {
        if (!((*view)->formats & FORMAT_BIT(output->format)))
            continue;
        if (writer && (FORMAT_BIT(output->format) & DOCUMENT_FORMATS))
            return fail(error, "%s and %s cannot both be written as %s, which holds one report",
                        writer->name, (*view)->name, format_name(output->format));
        writer = *view;
    }
    return writer || fail(error, "%s cannot be written as %s", options->views.items[0]->name,
                          format_name(output->format));
}

/* A view that can write none of the formats asked for writes text, as if there were no -o. */
static bool show_everywhere(struct options *options, const struct view_type *view,
                            struct error *error)
{
    size_t before = options->showings.count;
    for (size_t i = 0; i < options->outputs.count; i++)
        if (view->formats & FORMAT_BIT(options->outputs.items[i].format))
            show(options, view, i);
    if (options->showings.count > before)
        return true;
    const struct output *first = options->outputs.items;
    if (!first->path)
        return fail(error, "%s cannot be written as %s", view->name, format_name(first->format));
    vec_push(&options->outputs, (struct output){NULL, FORMAT_TEXT});
    show(options, view, options->outputs.count - 1);
    return true;
}

/* The views that come with any trace. */
static void show_standing_views(struct options *options, size_t output)
{
    show(options, &messages_view, output);
    if (options->personality == &xtrace_personality)
        show(options, &crash_view, output);
    show(options, &stack_on_request_view, output);
}

static bool settle_separate_files(struct options *options, struct error *error)
{
    const char *path = options->outputs.items[0].path;
    options->output_separately &= path != NULL;
    if (options->output_separately && options->outputs.count > 1)
        return fail(error, "-ff takes only one -o");
    return !options->output_separately || !is_output_command(path) ||
           fail(error, "-ff needs a file name after -o, not a command");
}

bool options_settle_showings(struct options *options, struct error *error)
{
    if (!settle_separate_files(options, error))
        return false;
    vec_for_each (view, &options->views)
        if (!check_company(options, *view, error))
            return false;
    if (options->views.items[0]->runs_by_itself && options->outputs.count > 1)
        return fail(error, "%s takes only one -o", options->views.items[0]->name);
    vec_for_each (output, &options->outputs)
        if (!check_output(options, output, error))
            return false;
    vec_for_each (view, &options->views)
        if (!show_everywhere(options, *view, error))
            return false;
    if (has_trigger(record_settings(options)))
        show(options, &trigger_view, 0);
    if (options->views.items[0]->shows_notices) {
        if (!options->system)
            show(options, &crash_view, 0);
        return true;
    }
    size_t chosen = options->showings.count;
    for (size_t i = 0; i < options->outputs.count; i++)
        if (FORMAT_BIT(options->outputs.items[i].format) & TEXT_AND_JSON)
            show_standing_views(options, i);
    if (options->showings.count == chosen)
        show_standing_views(options, 0);
    return true;
}
