/* The options for the kernel's side: --system and --event. */
#include "cli/option_table.h"
#include "cli/view.h"

static const struct option_row rows[] = {
    {0, "system", NULL, "watch the whole machine, and stop nothing", .flag = OPTION_FLAG(system)},
};

OPTION_GROUP(kernel_options, "The kernel and the whole machine", rows);

static bool selects_probes(const struct options *options)
{
    return !probe_selection_is_empty(&options->probes) ||
           !pattern_list_is_empty(&options->probes.importers);
}

/* The first option given that needs a process under the engine's control, or NULL. */
static const char *option_that_traces(const struct options *options)
{
    const struct engine_config *engine = &options->engine;
    const struct live_format *live = &options->live;
    const struct {
        bool is_given;
        const char *name;
    } candidates[] = {
        {selects_probes(options), "-l, -g, --usdt or --span"},
        {options->injections.count, "-e inject= or -e fault="},
        {options->paths.count, "-P"},
        {options->filters_fds, "-e trace-fds="},
        {options->syscall_limit, "--syscall-limit"},
        {options->output_separately, "-ff"},
        {options->by == BY_CALLER, "--by caller"},
        {engine->mode != ENGINE_AUTO, "--engine"},
        {engine->seccomp_filtered, "--seccomp-bpf"},
        {engine->kill_on_exit, "--kill-on-exit"},
        {engine->detach_at_exec, "-b"},
        {live->stacks, "-k"},
        {live->shows_addresses, "-i"},
        {!number_set_is_empty(&live->dumped_reads), "-e read="},
        {!number_set_is_empty(&live->dumped_writes), "-e write="},
    };
    for (size_t i = 0; i < COUNT_OF(candidates); i++)
        if (candidates[i].is_given)
            return candidates[i].name;
    return NULL;
}

static bool check_system(const struct options *options, struct error *error)
{
    if (options->pids.count)
        return fail(error, "--system watches every process, so it cannot be used with -p");
    const char *refused = option_that_traces(options);
    vec_for_each (view, &options->views)
        if (!(*view)->takes_system)
            refused = (*view)->name;
    return !refused || fail(error,
                            "--system stops and patches nothing, so it cannot be used with %s; "
                            "give a command or -p PID in its place",
                            refused);
}

bool options_settle_kernel(struct options *options, struct error *error)
{
    options->without_engine = options->system;
    return !options->system || check_system(options, error);
}
