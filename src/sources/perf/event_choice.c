#include "sources/perf/event_choice.h"

#include "base/intern.h"
#include "find/near_miss.h"
#include "sources/perf/perf_ring.h"

#include <errno.h>

struct chooser {
    event_choice *choice;
    struct pattern_list patterns;
    struct buffer lacking; /* counters that only a wildcard chose */
};

bool machine_has_counter(const struct kernel_event *counter)
{
    struct perf_event_attr attributes = kernel_event_attributes(counter);
    attributes.exclude_kernel = true;
    return perf_can_open(&attributes) || errno == EACCES || errno == EPERM;
}

/* A tracepoint goes by SYSTEM:NAME, and by NAME alone. */
static const char *short_name(const char *name)
{
    const char *colon = strchr(name, ':');
    return colon ? colon + 1 : name;
}

static bool is_named(const struct chooser *chooser, const char *name)
{
    vec_for_each (pattern, &chooser->patterns.patterns)
        if (strcmp(pattern->name, name) == 0 || strcmp(pattern->name, short_name(name)) == 0)
            return true;
    return false;
}

static void consider(void *context, const char *name)
{
    struct chooser *chooser = context;
    const char *names[] = {name, short_name(name)};
    if (pattern_list_choose(&chooser->patterns, names, COUNT_OF(names), NULL) < 0)
        return;
    struct chosen_event chosen = {intern(name), is_named(chooser, name)};
    const struct kernel_event *counter = kernel_counter_find(name);
    if (chosen.is_named || !counter || machine_has_counter(counter))
        vec_push(chooser->choice, chosen);
    else
        buffer_printf(&chooser->lacking, "%s%s", chooser->lacking.length ? ", " : "", name);
}

static void consider_near_miss(void *misses, const char *name)
{
    bool has_system = strchr(((struct near_misses *)misses)->glob, ':');
    near_misses_consider(misses, has_system ? name : short_name(name));
}

static void list_counters(void (*visit)(void *context, const char *name), void *context)
{
    for (size_t i = 0; i < kernel_counter_count; i++)
        visit(context, kernel_counters[i].name);
}

/* Counters need no tracefs. Most have a hyphen in their name, which no tracepoint has. */
static bool may_mean_tracepoints(const struct pattern *pattern)
{
    return !pattern->excludes &&
           (strchr(pattern->name, ':') ||
            (!strchr(pattern->name, '-') && !kernel_counter_find(pattern->name)));
}

static bool reaches_tracepoints(const struct pattern_list *list)
{
    vec_for_each (pattern, &list->patterns)
        if (may_mean_tracepoints(pattern))
            return true;
    return list->patterns.items[0].excludes;
}

static void explain_unmatched(const struct pattern *pattern, struct error *error)
{
    struct near_misses misses = {.glob = pattern->name};
    CLEANUP(buffer_deinit) struct buffer suggestion = {0};
    list_counters(consider_near_miss, &misses);
    if (may_mean_tracepoints(pattern))
        tracepoints_list(consider_near_miss, &misses, error);
    near_misses_suggest(&misses, &suggestion);
    error_set(error, 0, "--event '%s' matched no tracepoint or counter%s", pattern->text,
              misses.count ? buffer_text(&suggestion) : "; xtrace --list --event '*' shows them");
}

/* Returns whether the trace can go on. */
static bool tell(const struct chooser *chooser, struct sink *notices, const struct error *problem)
{
    if (chooser->choice->count)
        sink_notice(notices, "%s", problem->message);
    return chooser->choice->count > 0;
}

static bool tell_omissions(struct chooser *chooser, struct sink *notices, struct error *error)
{
    vec_for_each (pattern, &chooser->patterns.patterns) {
        if (pattern->matched || pattern->excludes)
            continue;
        explain_unmatched(pattern, error);
        if (!tell(chooser, notices, error))
            return false;
    }
    if (chooser->lacking.length) {
        error_set(error, 0, "this machine has no hardware counter for %s",
                  buffer_text(&chooser->lacking));
        return tell(chooser, notices, error);
    }
    return chooser->choice->count || fail(error, "--event excludes all that it matches");
}

bool choose_events(event_choice *choice, const struct pattern_list *patterns, struct sink *notices,
                   struct error *error)
{
    struct chooser chooser = {.choice = choice};
    vec_copy(&chooser.patterns.patterns, &patterns->patterns);
    list_counters(consider, &chooser);
    bool chose = (!reaches_tracepoints(patterns) || tracepoints_list(consider, &chooser, error)) &&
                 tell_omissions(&chooser, notices, error);
    pattern_list_deinit(&chooser.patterns);
    buffer_deinit(&chooser.lacking);
    return chose;
}

const struct kernel_event *chosen_event_find(const struct chosen_event *chosen, struct error *error)
{
    const struct kernel_event *counter = kernel_counter_find(chosen->name);
    return counter ? counter : tracepoint_find(chosen->name, error);
}
