#include "session/recording.h"

#include "base/clock.h"
#include "base/intern.h"
#include "host/procfs.h"
#include "session/operand_choice.h"
#include "sources/recording/recorder.h"
#include "views/live/view.h"
#include "views/record/view.h"

#include <libdeflate.h>
#include <limits.h>
#include <time.h>
#include <unistd.h>

/* So that a file which is cut short has lost less than a second. */
#define FLUSH_PERIOD (500 * NS_PER_MS)

enum {
    LEAST_FRAME_LIMIT = 1024
};

static void give_up(void *context, const struct error *error)
{
    struct runner *runner = context;
    runner->context.give_up(&runner->context, error);
}

static bool resolves_descriptors(const struct options *options)
{
    return options->paths.count || options->decode.fd_details & FD_DETAIL_PATH;
}

bool recording_create(struct runner *runner, struct error *error)
{
    struct stage *stage = &runner->stage;
    const struct options *options = stage->options;
    const struct record_settings *settings = record_settings(options);
    if (!settings->path)
        return true;
    /* Whatever is shown now, a replay may show times. */
    stage->acts.items[0]->needs.calls.durations = true;
    struct needs needs = {0};
    stage_add_needs(stage, &needs);
    struct recorder_config config = {
        .path = settings->path,
        .start_time = stage->start_time,
        .window = settings->last,
        .shapes = {needs.calls.arguments, resolves_descriptors(options), needs.calls.callers,
                   &runner->context.descriptor_namer},
        .decode = &options->decode,
        .frame_limit = max_u64(live_settings(options)->frame_limit, LEAST_FRAME_LIMIT),
        .views = &stage->behind_recorder.sink,
        .failed = give_up,
        .context = runner,
    };
    struct recorder *recorder = recorder_create(&config, error);
    if (recorder)
        stage_add_recorder(stage, recorder);
    return recorder != NULL;
}

static void add_variable(struct recorded_run *run, const char *entry, bool keeps_value)
{
    size_t length = strcspn(entry, "=");
    const char *name = intern_bytes(entry, length);
    if (entry[length])
        vec_push(&run->environment,
                 (struct variable){name, libdeflate_crc32(0, entry, strlen(entry)),
                                   keeps_value ? intern(entry + length + 1) : NULL});
}

static bool is_overridden(const char *entry, const char *const *changes, size_t count)
{
    size_t length = strcspn(entry, "=");
    for (size_t i = 0; i < count; i++)
        if (strcspn(changes[i], "=") == length && strncmp(changes[i], entry, length) == 0)
            return true;
    return false;
}

/* That of the command, or else of the first process. */
static void describe_environment(struct recorded_run *run, const struct options *options)
{
    const string_list *changes = &options->environment;
    bool keeps = record_settings(options)->keeps_environment;
    CLEANUP(buffer_deinit) struct buffer entries = {0};
    if (options->command) {
        for (char **entry = environ; *entry; entry++)
            if (!is_overridden(*entry, changes->items, changes->count))
                add_variable(run, *entry, keeps);
        for (size_t i = 0; i < changes->count; i++)
            if (!is_overridden(changes->items[i], changes->items + i + 1, changes->count - i - 1))
                add_variable(run, changes->items[i], keeps);
    } else if (options->pids.count && procfs_read(options->pids.items[0], "environ", &entries)) {
        const char *text = buffer_text(&entries);
        for (size_t at = 0; at < entries.length; at += strlen(text + at) + 1)
            add_variable(run, text + at, keeps);
    }
}

static void describe_targets(struct recorded_run *run, const struct runner *runner)
{
    const struct options *options = runner->stage.options;
    for (char **word = options->command; word && *word; word++)
        vec_push(&run->command, *word);
    vec_for_each (pid, &options->pids)
        vec_push(&run->pids, *pid);
    run->attached_command = options->attached_command;
    run->command_pid = runner->scope.command;
    AUTO_FREE char *link =
        xasprintf("/proc/%d/cwd", run->pids.count ? *run->pids.items : run->command_pid);
    char directory[PATH_MAX];
    ssize_t length = readlink(link, directory, sizeof directory);
    run->directory = length > 0 ? intern_bytes(directory, (size_t)length) : NULL;
    describe_environment(run, options);
}

/* The last of each row is for all larger numbers. */
typedef uint8_t syscall_uses[ABI_MAX][SYSCALL_NUMBER_LIMIT + 1];

static void add_use(syscall_uses uses, const struct syscall_set *set, enum syscall_use use)
{
    for (size_t i = 0; i < abi_count; i++)
        for (size_t number = 0; number <= SYSCALL_NUMBER_LIMIT; number++)
            uses[i][number] |= syscall_set_has(set, abis[i], number) ? use : 0;
}

static void describe_needs(struct recorded_run *run, syscall_uses uses, const struct runner *runner)
{
    const struct options *options = runner->stage.options;
    stage_add_needs(&runner->stage, &run->needs);
    run->needs.calls.paths_will_do = plan_counts_paths(runner->plan);
    add_use(uses, &run->needs.calls.syscalls, SYSCALL_TRACED);
    vec_for_each (running, &runner->sources)
        add_use(uses, &running->needs.calls.syscalls, SYSCALL_TRACED);
    add_use(uses, &options->syscalls, SYSCALL_SELECTED);
    add_use(uses, &options->unabbreviated, SYSCALL_UNABBREVIATED);
    add_use(uses, &options->terse, SYSCALL_TERSE);
    add_use(uses, &options->raw, SYSCALL_RAW);
    vec_for_each (act, &runner->stage.acts)
        if ((*act)->needs.calls.stacks)
            add_use(uses, &(*act)->needs.calls.syscalls, SYSCALL_WITH_STACKS);
    for (size_t i = 0; plan_purpose(runner->plan, i); i++)
        vec_push(&run->purposes, plan_purpose(runner->plan, i));
    for (size_t i = 0; i < abi_count; i++)
        vec_push(&run->abis,
                 (struct recorded_abi){abis[i]->name, abis[i]->word_size, abis[i]->syscall_names,
                                       abis[i]->syscall_count, uses[i], sizeof uses[i]});
}

static int utc_offset(void)
{
    time_t now = time(NULL);
    struct tm local;
    return localtime_r(&now, &local) ? (int)local.tm_gmtoff : 0;
}

void recording_begin(struct runner *runner, uint64_t now)
{
    struct stage *stage = &runner->stage;
    const struct options *options = stage->options;
    if (!stage->recorder)
        return;
    syscall_uses uses = {0};
    struct recorded_run run = {
        .release = PACKAGE_VERSION,
        .host = options->host,
        .machine = *traced_machine(),
        .utc_offset = utc_offset(),
        .start_time = stage->start_time,
        .trace_start = stage->period_start,
        .is_machine = options->system,
        .follows_forks = options->engine.follow_forks,
        .ends_with_command = options->ends_with_command,
        .has_selector = options->has_selector,
        .has_kernel_selector = options->has_kernel_selector,
        .filters_operands = options_choose_operands(options),
        .probe_kinds = options_probe_kinds(options),
        .duration = options->duration,
        .interval = options->interval,
        .decode = options->decode,
    };
    run.decode.resolves_descriptors =
        resolves_descriptors(options) || runner->context.descriptor_namer;
    describe_targets(&run, runner);
    describe_needs(&run, uses, runner);
    recorder_begin(stage->recorder, &run, options->command && runner->context.engine);
    vec_deinit(&run.abis);
    vec_deinit(&run.command);
    vec_deinit(&run.pids);
    vec_deinit(&run.environment);
    vec_deinit(&run.purposes);
    recording_cue(runner, CUE_START, now);
    runner->next_flush = now + FLUSH_PERIOD;
}

void recording_cue(struct runner *runner, enum cue cue, uint64_t time)
{
    if (!runner->stage.recorder)
        return;
    /* The screen of a replay ends here, and its last moments may be the ones that matter. */
    if (cue == CUE_STOP)
        live_requests.measure(&runner->stage.acts.items[0]->session);
    recorder_cue(runner->stage.recorder, cue, time);
}

void recording_flush(struct runner *runner)
{
    collector_flush(runner->context.collector);
    live_requests.measure(&runner->stage.acts.items[0]->session);
    uint64_t now = clock_now();
    recording_cue(runner, CUE_MEASURED, now);
    recorder_flush(runner->stage.recorder, now);
    runner->next_flush += (1 + (now - runner->next_flush) / FLUSH_PERIOD) * FLUSH_PERIOD;
}

void recording_finish(struct runner *runner)
{
    if (runner->stage.recorder)
        recorder_finish(runner->stage.recorder, clock_now());
}
