#include "sources/kfunc/kfunc_list.h"

#include "base/intern.h"
#include "find/near_miss.h"
#include "host/tracefs.h"
#include "sources/perf/trace_instance.h"

/* Stands for a hook that belongs to no function, so that the lines keep their numbers. */
static const char placeholder[] = "__ftrace_invalid_address";

/* Each line is "NAME" or "NAME [MODULE]". The names are left in `text`. */
static void parse(struct buffer *text, kfunc_list *all)
{
    unsigned number = 0;
    buffer_text(text);
    for (char *rest = text->data, *line; (line = strsep(&rest, "\n")) && *line;) {
        number++;
        char *name = strsep(&line, " ");
        const char *module = line && *line == '[' ? strsep(&line, "]") + 1 : NULL;
        if (strncmp(name, placeholder, sizeof placeholder - 1) != 0)
            vec_push(all, (struct kfunc){name, module, number});
    }
}

static void describe_miss(const struct pattern *pattern, const kfunc_list *all, struct error *miss)
{
    CLEANUP(buffer_deinit) struct buffer hint = {0};
    struct near_misses misses = {.glob = pattern->name};
    bool has_object = !pattern->object;
    vec_for_each (function, all) {
        if (pattern->object && !object_glob_matches(pattern->object, kfunc_object(function)))
            continue;
        has_object = true;
        near_misses_consider(&misses, function->name);
    }
    near_misses_suggest(&misses, &hint);
    if (!has_object)
        buffer_printf(&hint, ": no module called %s is loaded", pattern->object);
    error_set(miss, 0, "'%s' matched no kernel function%s", pattern->text,
              hint.length ? buffer_text(&hint) : "; xtrace --list --kfunc '*' shows them all");
}

static bool report_misses(const struct pattern_list *patterns, const kfunc_list *all, bool is_fatal,
                          struct sink *notices, struct error *error)
{
    vec_for_each (pattern, &patterns->patterns) {
        if (pattern->matched || pattern->excludes)
            continue;
        describe_miss(pattern, all, error);
        if (is_fatal)
            return false;
        sink_notice(notices, "%s", error->message);
    }
    return !is_fatal || fail(error, "the patterns exclude every kernel function that they match");
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const struct kfunc *)left)->name, ((const struct kfunc *)right)->name);
}

bool kfunc_select(const struct pattern_list *patterns, kfunc_list *functions, struct sink *notices,
                  struct error *error)
{
    const char *root = tracefs_locate(error);
    if (!root)
        return false;
    AUTO_FREE char *path = xasprintf("%s/available_filter_functions", root);
    CLEANUP(buffer_deinit) struct buffer text = {0};
    if (!buffer_add_file(&text, path))
        return ftrace_explain_refusal(path, error);

    kfunc_list all = {0};
    parse(&text, &all);
    CLEANUP(pattern_list_deinit) struct pattern_list tried;
    vec_copy(&tried.patterns, &patterns->patterns);
    vec_for_each (function, &all)
        if (pattern_list_selects(&tried, function->name, kfunc_object(function)))
            vec_push(functions, (struct kfunc){intern(function->name),
                                               function->module ? intern(function->module) : NULL,
                                               function->number});
    vec_sort(functions, compare_names);
    bool selected = report_misses(&tried, &all, !functions->count, notices, error);
    vec_deinit(&all);
    return selected;
}
