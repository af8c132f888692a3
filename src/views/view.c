#include "views/view.h"

#include "base/clock.h"
#include "decode/names.h"

void period_write_heading(const struct session *session, const struct period *period)
{
    const struct options *options = session->options;
    struct buffer *out = &session->out->text;
    struct timestamp_writer stamps = {.style = options->time_style,
                                      .precision = options->time_precision};
    if (!options->interval)
        return;
    buffer_add_char(out, '\n');
    if (stamps.style != TIME_NONE) {
        timestamp_add(out, &stamps, period->end);
        buffer_add_char(out, '\n');
    }
}

/* Children are sent SIGTERM and SIGPIPE in the ordinary course of things. */
bool death_is_news(const struct session *session, pid_t pid, int signal)
{
    vec_for_each (target, &session->options->pids)
        if (*target == pid)
            return true;
    return pid == session->command || signal_dumps_core(signal) || signal == SIGKILL;
}

void view_find_needs(const struct view_type *view, const struct options *options,
                     enum output_format format, struct needs *needs)
{
    if (view->needs)
        view->needs(options, format, needs);
    if (!needs->calls.purpose)
        needs->calls.purpose = view->name;
}

void need_filtered_calls(const struct options *options, struct needs *needs)
{
    needs->calls.selected_operands = true;
    if (options->conditions.count)
        needs->calls.arguments = needs->calls.results = true;
}

void need_selected_calls(const struct options *options, struct needs *needs)
{
    needs->calls.syscalls = options->syscalls;
    needs->calls.selected_probes = !probe_selection_is_empty(&options->probes);
    need_filtered_calls(options, needs);
    /* Syscalls and library calls are named and decoded without it. */
    if (!options->probes.is_default && !pattern_list_is_empty(&options->probes.functions))
        needs->facts |= FACT_DEBUG_DATA;
}

void need_samples(const struct options *options, unsigned default_rate, struct sample_needs samples,
                  struct needs *needs)
{
    needs->samples = samples;
    needs->samples.period =
        NS_PER_SECOND / (options->sample_rate ? options->sample_rate : default_rate);
    needs->facts |= FACT_DEBUG_DATA;
}
