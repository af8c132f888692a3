#include "views/path_output.h"

#include <unistd.h>

bool path_output_check(const struct options *options, const struct output *output,
                       struct error *error)
{
    enum output_format format = output->format;
    if (options->interval && format != FORMAT_TEXT && format != FORMAT_JSON &&
        format != FORMAT_FOLDED)
        return fail(error, "--interval needs a format that can repeat: text, json or folded");
    if ((format == FORMAT_PPROF || format == FORMAT_PERFETTO) && !output->path &&
        isatty(STDERR_FILENO))
        return fail(error, "that format is binary, and not for a terminal: add -o FILE");
    return true;
}

struct path_shape path_output_shape(const struct session *session, double default_threshold)
{
    const struct options *options = session->options;
    struct path_shape shape = options->shape;
    if (session->format == FORMAT_TEXT && !options->threshold_chosen)
        shape.threshold = default_threshold;
    shape.top = options->top;
    shape.by_callers |= options->by == BY_CALLER;
    return shape;
}

static void describe_targets(struct buffer *out, const struct options *options)
{
    if (options->system)
        buffer_add(out, options->command ? "the whole machine, during" : "the whole machine");
    for (char **word = options->command; word && *word; word++)
        buffer_printf(out, "%s%s", out->length ? " " : "", *word);
    if (options->attached_command)
        buffer_printf(out, "%s%s", out->length ? ", " : "", options->attached_command);
    vec_for_each (pid, &options->pids)
        buffer_printf(out, "%spid %d", out->length ? ", " : "", *pid);
}

void path_output_notices(struct session *session, const struct path_tree *tree)
{
    if (tree->has_merged)
        sink_notice(session->notices,
                    "there were more distinct paths than the limit of %zu allows, so the later "
                    "ones are under [merged paths]; --max-paths raises it",
                    tree->limit);
}

/* The top of a profile is its hot functions, unless other options ask about paths. */
static bool is_flat(const struct session *session, const struct path_report *report)
{
    const struct path_shape *shape = &report->shape;
    return session->format == FORMAT_TEXT && strcmp(report->type, "profile") == 0 && shape->top &&
           !shape->depth && !shape->by_callers && !session->options->by;
}

void path_output_write(struct session *session, const struct path_report *report,
                       const struct period *period)
{
    static path_writer *const writers[] = {
        [FORMAT_TEXT] = path_write_text,     [FORMAT_JSON] = path_write_json,
        [FORMAT_FOLDED] = path_write_folded, [FORMAT_SVG] = path_write_svg,
        [FORMAT_PPROF] = path_write_pprof,   [FORMAT_CALLGRIND] = path_write_callgrind,
    };
    const struct options *options = session->options;
    CLEANUP(buffer_deinit) struct buffer subject = {0};
    describe_targets(&subject, options);
    struct path_report full = *report;
    full.subject = buffer_text(&subject);
    full.host = options->host;
    full.start = period->start;
    full.end = period->end;
    full.elapsed = period->end - session->start_time;

    if (session->path_taker) {
        session->path_taker->take(session->path_taker, &full);
        return;
    }
    if (session->format == FORMAT_TEXT)
        period_write_heading(session, period);
    if (!(is_flat(session, report) ? path_write_flat : writers[session->format])(session->out,
                                                                                 &full))
        sink_notice(session->notices, "some paths are too long for this report, which merges "
                                      "their far ends");
    path_output_notices(session, report->tree);
    vec_for_each (pattern, &options->shape.callees.patterns)
        if (period->is_last && !pattern->matched)
            sink_notice(session->notices, "--callers: no function in the report matches '%s'",
                        pattern->text);
}
