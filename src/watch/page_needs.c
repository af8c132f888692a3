#include "watch/page_needs.h"

#include "base/clock.h"
#include "views/locks/view.h"
#include "views/memory/view.h"

/* Between looks at the threads, on pages that show no sampled stack. */
#define GLANCE_PERIOD (50 * NS_PER_MS)

enum {
    DEFAULT_RATE = 99
};

struct sample_needs watch_samples(const struct options *options, bool needs_cpu_stacks)
{
    uint64_t rate = options->sample_rate ? options->sample_rate : DEFAULT_RATE;
    return (struct sample_needs){.period = needs_cpu_stacks ? NS_PER_SECOND / rate : GLANCE_PERIOD,
                                 .on_cpu = true,
                                 .off_cpu = true,
                                 .kernel_frames = true,
                                 .only_counts_cpu = !needs_cpu_stacks};
}

static bool need_function(struct call_needs *calls, const struct subject *function,
                          struct error *error)
{
    AUTO_FREE char *pattern =
        xasprintf("%s@%s", function->name, function->remark ? function->remark : "*");
    calls->probes.is_default = false;
    return pattern_list_parse(&calls->probes.functions, pattern, PATTERN_FUNCTIONS, error);
}

bool watch_needs(const struct options *options, const struct probe_request *request,
                 struct needs *needs, struct error *error)
{
    const struct subject *subject = &request->subject;
    struct call_needs *calls = &needs->calls;
    needs->samples = watch_samples(options, request->needs_cpu_stacks);
    needs->facts = FACT_DEVICES | FACT_USAGE | FACT_REGIONS | FACT_MAPPINGS | FACT_DEBUG_DATA;
    calls->probes.is_default = calls->results = calls->durations = calls->ignores_other_calls =
        true;
    switch (request->probes) {
    case PROBES_SYSCALLS:
    case PROBES_IO_STACKS:
        syscall_set_fill(&calls->syscalls);
        needs->facts |= FACT_TRANSFERS;
        return true;
    case PROBES_ALLOCATIONS:
        need_allocation_calls(needs);
        return true;
    case PROBES_LOCKS:
        need_lock_calls(needs);
        return true;
    case PROBES_ALL_CALLS:
        syscall_set_fill(&calls->syscalls);
        calls->selected_probes = options->player != NULL;
        return pattern_list_parse(&calls->probes.imports, "*", PATTERN_PLAIN, error);
    case PROBES_CALL_STACKS:
        return subject->id == CALL_SYSCALL
                   ? syscall_set_parse(&calls->syscalls, subject->name, error)
                   : pattern_list_parse(&calls->probes.imports, subject->name, PATTERN_PLAIN,
                                        error);
    case PROBES_FUNCTION:
        return need_function(calls, subject, error);
    default:
        return true;
    }
}
