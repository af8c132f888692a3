#include "session/replay_needs.h"

#include "session/operand_choice.h"
#include "sources/recording/player.h"
#include "views/live/view.h"
#include "views/record/view.h"

static const char functions_of_tree[] = "functions";

static bool is_subset(const struct syscall_set *part, const struct syscall_set *whole)
{
    struct syscall_set rest = *whole;
    syscall_set_invert(&rest);
    syscall_set_intersect(&rest, part);
    return syscall_set_is_empty(&rest);
}

static bool has_syscalls(const struct recorded_run *run, enum syscall_use use,
                         const struct syscall_set *wanted)
{
    struct syscall_set recorded = recorded_syscalls(run, use);
    return is_subset(wanted, &recorded);
}

bool replay_lends_purpose(const struct options *options, const struct call_needs *calls,
                          const char *purpose)
{
    return record_settings(options)->narrows_probes && calls->selected_probes &&
           !calls->arguments && strcmp(purpose, functions_of_tree) == 0;
}

bool replay_needs_all_calls(const struct options *options, const struct call_needs *calls)
{
    const struct recorded_run *run = player_run(options->player);
    struct syscall_set traced = recorded_syscalls(run, SYSCALL_TRACED);
    vec_for_each (purpose, &run->purposes)
        if (probe_selection_is_empty(&calls->probes) || strcmp(*purpose, calls->purpose) != 0)
            return false;
    return is_subset(&traced, &calls->syscalls) &&
           (!run->needs.calls.selected_probes ||
            (calls->selected_probes && !record_settings(options)->narrows_probes &&
             pattern_list_is_empty(&options->probes.importers)));
}

static const char *lacking_decoding(const struct options *options, const struct recorded_run *run,
                                    const struct syscall_set *shown)
{
    const struct decode_options *wanted = &options->decode, *had = &run->decode;
    struct syscall_set unabbreviated = options->unabbreviated, raw = options->raw,
                       terse = options->terse;
    syscall_set_intersect(&terse, shown);
    syscall_set_intersect(&unabbreviated, shown);
    syscall_set_intersect(&raw, shown);
    if (wanted->fd_details & ~had->fd_details)
        return "what descriptors lead to";
    if (wanted->string_limit > had->string_limit && live_settings(options)->has_string_limit &&
        wanted->string_limit > conditions_string_limit(&options->conditions))
        return "strings that long";
    if (!has_syscalls(run, SYSCALL_UNABBREVIATED, &unabbreviated))
        return "whole structs";
    if (!has_syscalls(run, SYSCALL_RAW, &raw) || !has_syscalls(run, SYSCALL_TERSE, &terse))
        return "undecoded arguments";
    if (wanted->pid_comms > had->pid_comms || wanted->pid_namespaces > had->pid_namespaces)
        return "the names of processes in arguments";
    if (wanted->contexts > had->contexts || wanted->new_namespaces > had->new_namespaces)
        return "security contexts or namespaces";
    return wanted->dumps_buffers > had->dumps_buffers ? "the data that was read or written" : NULL;
}

static unsigned kinds_wanted(const struct options *options)
{
    return record_settings(options)->narrows_probes ? options_probe_kinds(options) : 0;
}

static const char *lacking_calls(const struct options *options, const struct recorded_run *run,
                                 const struct call_needs *calls)
{
    const struct call_needs *had = &run->needs.calls;
    bool has_probes = had->selected_probes || run->purposes.count;
    bool filters = calls->selected_operands && options_choose_operands(options);
    if (!probe_selection_is_empty(&calls->probes) && !recorded_purpose(run, calls->purpose))
        return "the calls that it follows";
    if (!has_syscalls(run, SYSCALL_TRACED, &calls->syscalls))
        return "all of those syscalls";
    bool has_functions = recorded_purpose(run, functions_of_tree) &&
                         replay_lends_purpose(options, calls, functions_of_tree);
    if (calls->selected_operands &&
        kinds_wanted(options) & ~(run->probe_kinds | has_functions << CALL_FUNCTION))
        return "calls of that kind";
    if (calls->selected_operands && run->version == 1 &&
        pattern_list_names_objects(&options->probes.imports))
        return "the libraries that define its library calls";
    if (calls->selected_operands && call_needs_are_empty(calls) && !run->has_kernel_selector)
        return "calls";
    if (call_needs_are_empty(calls))
        return NULL;
    if ((calls->arguments || (filters && !run->filters_operands)) &&
        !(had->arguments && has_syscalls(run, SYSCALL_SELECTED, &calls->syscalls)))
        return "arguments";
    if (filters && options->paths.count && !run->decode.resolves_descriptors)
        return "the paths of descriptors";
    if (calls->stacks && !(had->stacks && has_syscalls(run, SYSCALL_WITH_STACKS, &calls->syscalls)))
        return "the stacks of calls";
    if (calls->callers > had->callers && options->by == BY_CALLER)
        return "callers";
    bool is_counted =
        !had->results && !run->needs.samples.period && (!had->each_call || had->paths_will_do);
    bool counts_will_do = had->each_call ? calls->paths_will_do : !calls->each_call;
    if (has_probes && is_counted && (calls->results || !counts_will_do))
        return "each call, but only counts";
    if (calls->durations > had->durations || calls->system_time > had->system_time)
        return "the times of calls";
    return calls->arguments ? lacking_decoding(options, run, &calls->syscalls) : NULL;
}

static bool has_samples(const struct options *options, const struct sample_needs *had,
                        const struct sample_needs *wanted)
{
    return !wanted->period ||
           (had->period && (!options->sample_rate || had->period == wanted->period) &&
            had->on_cpu >= wanted->on_cpu && had->off_cpu >= wanted->off_cpu &&
            had->pauses >= wanted->pauses && had->causes >= wanted->causes &&
            had->only_counts_cpu <= wanted->only_counts_cpu);
}

/* The first thing that is lacking, as a phrase; or NULL. */
static const char *lack_of(const struct options *options, const struct recorded_run *run,
                           const struct needs *needs)
{
    unsigned of_kernel = FACT_KERNEL_COUNTS | FACT_KERNEL_HITS;
    unsigned facts = needs->facts & ~FACT_DEBUG_DATA & ~(run->has_kernel_selector ? 0 : of_kernel);
    const char *calls = lacking_calls(options, run, &needs->calls);
    if (calls)
        return calls;
    if (!has_samples(options, &run->needs.samples, &needs->samples))
        return run->needs.samples.period ? "samples of that kind or rate" : "samples";
    if (facts & ~run->needs.facts || needs->happenings & ~run->needs.happenings)
        return "what it shows";
    return NULL;
}

static void add_word(struct buffer *out, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_";
    bool needs_quotes = !*word || word[strspn(word, plain)];
    buffer_add(out, needs_quotes ? " '" : " ");
    for (; *word; word++)
        buffer_add(out, *word == '\'' ? "'\\''" : (char[]){*word, 0});
    buffer_add(out, needs_quotes ? "'" : "");
}

/* How many words an option of the replay itself takes up, from this one on. */
static size_t words_of_replay(char *const *word)
{
    static const char *const names[] = {"--replay", "--since", "--until", "--diff"};
    if (strcmp(*word, "--diff") == 0)
        return 3;
    size_t length = strcspn(*word, "=");
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (length > strlen("--re") && strncmp(names[i], *word, length) == 0)
            return (*word)[length] || !word[1] ? 1 : 2;
    return 0;
}

/* --record alone prints nothing, and so takes no filter. */
static bool needs_an_output(const struct options *options)
{
    unsigned uses = 0;
    vec_for_each (row, &options->given)
        uses |= (*row)->use;
    return uses & (USE_STATUS | USE_FILTERS) && options->views.count == 1 &&
           options->views.items[0] == &live_view && !options->outputs.items[0].path;
}

static void add_recording_command(struct buffer *out, const struct options *options,
                                  const struct player *player)
{
    const struct recorded_run *run = player_run(player);
    buffer_add(out, "xtrace --record");
    add_word(out, player_path(player));
    for (char *const *word = options->words; word < options->words_end;) {
        size_t skipped = words_of_replay(word);
        if (!skipped)
            add_word(out, *word);
        word += skipped ? skipped : 1;
    }
    buffer_add(out, needs_an_output(options) ? " -o /dev/null" : "");
    buffer_add(out, record_settings(options)->inherits_forks ? " -f" : "");
    buffer_add(out, run->is_machine ? " --system" : "");
    vec_for_each (pid, &run->pids)
        buffer_printf(out, " -p %d", *pid);
    buffer_add(out, run->command.count ? " --" : "");
    vec_for_each (word, &run->command)
        add_word(out, *word);
}

bool replay_check_needs(const struct options *options, const struct player *player,
                        struct error *error)
{
    const struct recorded_run *run = player_run(player);
    vec_for_each (showing, &options->showings) {
        const struct view_type *view = showing->view;
        CLEANUP(needs_deinit) struct needs needs = {0};
        view_find_needs(view, options, options->outputs.items[showing->output].format, &needs);
        const char *lack = view->steers ? NULL : lack_of(options, run, &needs);
        if (!lack && options->engine.follow_forks && !run->follows_forks && !run->is_machine)
            lack = "child processes";
        if (!lack)
            continue;
        CLEANUP(buffer_deinit) struct buffer command = {0};
        add_recording_command(&command, options, player);
        return fail(error, "%s: %s does not hold %s; this would record it: %s", view->name,
                    player_path(player), lack, buffer_text(&command));
    }
    return true;
}
