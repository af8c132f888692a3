#include "views/list/view.h"

#include "sources/kfunc/kfunc_list.h"
#include "sources/perf/event_choice.h"
#include "views/list/listing.h"

static void list_syscalls(struct session *session, bool as_json)
{
    const struct abi *abi = abis[0];
    for (size_t number = 0; number < abi->syscall_count; number++) {
        const char *name = abi_syscall_name(abi, number);
        if (name && syscall_set_has(&session->options->syscalls, abi, number))
            listing_write_name(session->out, CALL_SYSCALL, name, as_json);
    }
}

static bool search_targets(struct finder *finder, const struct options *options,
                           struct error *error)
{
    vec_for_each (pid, &options->pids)
        if (!finder_search_process(finder, *pid, error))
            return false;
    return !options->command || finder_search_program(finder, options->program, error);
}

static bool list_probes(struct session *session, bool as_json, struct error *error)
{
    struct finder *finder = finder_create(&(struct finder_config){
        /* The finder only notes in it which patterns have matched. */
        .selection = (struct probe_selection *)&session->options->probes,
        .sink = session->notices,
    });
    bool searched = search_targets(finder, session->options, error);
    if (searched) {
        size_t count;
        const struct finding *findings = finder_findings(finder, &count);
        listing_write_findings(session->out, findings, count, as_json);
        finder_report_unmatched(finder);
    }
    finder_destroy(finder);
    return searched;
}

/* The counters are listed even if tracefs cannot be read. */
static bool list_events(struct session *session, bool as_json, struct error *error)
{
    event_choice choice = {0};
    bool listed = choose_events(&choice, &session->options->events, session->notices, error);
    vec_for_each (chosen, &choice) {
        const struct kernel_event *counter = kernel_counter_find(chosen->name);
        if (!counter || machine_has_counter(counter))
            listing_write_name(session->out, CALL_EVENT, chosen->name, as_json);
        else
            listed = fail(error, "this machine has no hardware counter for %s", chosen->name);
    }
    vec_deinit(&choice);
    return listed;
}

static bool list_kfuncs(struct session *session, bool as_json, struct error *error)
{
    kfunc_list functions = {0};
    bool listed = kfunc_select(&session->options->kfuncs, &functions, session->notices, error);
    vec_for_each (function, &functions)
        listing_write_member(session->out, CALL_KFUNC, function->name, function->module, as_json);
    vec_deinit(&functions);
    return listed;
}

static bool run(struct session *session, struct error *error)
{
    bool as_json = session->format == FORMAT_JSON;
    list_syscalls(session, as_json);
    if (!pattern_list_is_empty(&session->options->kfuncs) && !list_kfuncs(session, as_json, error))
        return false;
    if (!pattern_list_is_empty(&session->options->events) && !list_events(session, as_json, error))
        return false;
    return probe_selection_is_empty(&session->options->probes) ||
           list_probes(session, as_json, error);
}

static bool check(const struct options *options, const struct output *output UNUSED,
                  struct error *error)
{
    if (!options->command && !options->pids.count && !probe_selection_is_empty(&options->probes))
        return fail(error, "--list needs somewhere to look: give a command, or -p PID");
    return true;
}

static void needs(const struct options *options, enum output_format format UNUSED,
                  struct needs *needs)
{
    need_selected_calls(options, needs);
}

const struct view_type list_view = {
    .name = "--list",
    .examples = "  xtrace --list -g 'parse_*' ./program\n      the functions that match\n"
                "  xtrace --list --usdt '*' -p PID\n      its USDT probes\n",
    .formats = TEXT_AND_JSON,
    .honours = USE_CALLS,
    .refusals =
        REFUSALS({USE_TOP | USE_BY | USE_HISTOGRAM, "--list takes no --top, --by or --histogram"}),
    .shows_calls = true,
    .runs_by_itself = true,
    .to_stdout = true,
    .takes_pid = true,
    .takes_system = true,
    .ignores_commands = true,
    .check = check,
    .needs = needs,
    .run_alone = run,
};

static const struct option_row rows[] = {
    {0, "list", NULL, "print what the selectors match, and trace nothing", .view = &list_view},
};

OPTION_GROUP(list_options, "How to show it", rows);
