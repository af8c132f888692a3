#include "watch/selection.h"

#include "session/selection.h"
#include "views/locks/lock_calls.h"
#include "views/memory/allocation_calls.h"

struct watch_selection {
    struct options options; /* only those that choose calls */
    struct view *preparer;
    struct selection *selection;
};

static bool select_function(struct options *options, const struct subject *function,
                            struct error *error)
{
    AUTO_FREE char *pattern =
        xasprintf("%s@%s", function->name, function->remark ? function->remark : "*");
    options->probes.is_default = false;
    return pattern_list_parse(&options->probes.functions, pattern, PATTERN_FUNCTIONS, error);
}

bool watch_select(struct options *options, const struct probe_request *request, struct error *error)
{
    const struct subject *subject = &request->subject;
    options->probes.is_default = true;
    options->engine.merge_by_time = true;
    switch (request->probes) {
    case PROBES_SYSCALLS:
    case PROBES_IO_STACKS:
        syscall_set_fill(&options->syscalls);
        return true;
    case PROBES_ALLOCATIONS:
        return syscall_set_parse(&options->syscalls, ALLOCATION_SYSCALLS, error) &&
               allocation_functions_select(&options->probes.functions, error);
    case PROBES_LOCKS:
        return syscall_set_parse(&options->syscalls, LOCK_SYSCALLS, error) &&
               lock_functions_select(&options->probes.functions, error);
    default:
        options->engine.merge_by_time = false;
    }
    switch (request->probes) {
    case PROBES_ALL_CALLS:
        syscall_set_fill(&options->syscalls);
        return pattern_list_parse(&options->probes.imports, "*", PATTERN_PLAIN, error);
    case PROBES_CALL_STACKS:
        return subject->id == CALL_SYSCALL
                   ? syscall_set_parse(&options->syscalls, subject->name, error)
                   : pattern_list_parse(&options->probes.imports, subject->name, PATTERN_PLAIN,
                                        error);
    case PROBES_FUNCTION:
        return select_function(options, subject, error);
    default:
        return true;
    }
}

struct watch_selection *watch_selection_arm(struct session *session,
                                            const struct probe_request *request,
                                            struct view *preparer)
{
    struct watch_selection *armed = NEW(struct watch_selection);
    struct error error;
    armed->preparer = preparer;
    if (!watch_select(&armed->options, request, &error))
        sink_notice(session->events, "%s", error.message);
    armed->selection = selection_create(&armed->options, session, &armed->preparer, 1);
    struct engine_config config = armed->options.engine;
    selection_configure(armed->selection, &config);
    if (!engine_reselect(session->engine, &config)) {
        watch_selection_destroy(armed);
        return NULL;
    }
    selection_report_unmatched(armed->selection);
    return armed;
}

void watch_selection_destroy(struct watch_selection *selection)
{
    if (!selection)
        return;
    selection_destroy(selection->selection);
    probe_selection_deinit(&selection->options.probes);
    free(selection);
}
