#include "sources/ptrace/calls/path_counts.h"

#include "base/clock.h"
#include "sources/ptrace/calls/calls.h"
#include "sources/ptrace/calls/path_ledger.h"
#include "sources/ptrace/control/position.h"
#include "sources/ptrace/link/agent_link.h"
#include "sources/ptrace/sites/hot_sites.h"

#define SAMPLE_PERIOD (250 * NS_PER_US)
#define IDLE_SAMPLE_PERIOD (20 * NS_PER_MS)
/* Samples say little of a thread that stops this often. */
#define SHORT_RUN (4 * SAMPLE_PERIOD)
/* After this long with no stop, one for the sake of hot sites is cheap. */
#define LONG_RUN (10 * NS_PER_MS)

enum {
    /* Timing this many calls costs some tens of milliseconds. A shorter trace is timed in full. */
    TIMED_BEFORE_COUNTING = 500000,
    /* A thread counts once this many calls in a row have come this close together. */
    STRETCH_CALLS = 1 << 16,
    DENSE_CALL_NS = 400,
    /* It records again when it seems to make few calls, or stops too often. */
    SAMPLES_OUTSIDE_HOOKS = 400,
    SHORT_RUNS = 8,
    DEEPEST_TO_COUNT = PATH_LEVEL_COUNT / 2,
};

static bool is_counting(const struct task *task)
{
    return task->slot && task->slot->paths.mode >= PATHS_COUNTING;
}

static uint64_t net_time(const struct task *task)
{
    return task->calls.now - task->thread.overhead;
}

static void begin_stretch(struct task *task)
{
    struct path_counts *counts = &task->slot->paths;
    counts->stretch_recorded = counts->recorded;
    counts->stretch_began = net_time(task);
}

void path_counts_judge(struct task *task)
{
    struct path_counts *counts = &task->slot->paths;
    uint64_t calls = counts->recorded - counts->stretch_recorded;
    if (counts->mode != PATHS_RECORDING || calls < STRETCH_CALLS)
        return;
    if (counts->recorded >= TIMED_BEFORE_COUNTING && task->space->agent->slots.have_path_boards &&
        net_time(task) - counts->stretch_began < calls * DENSE_CALL_NS)
        counts->mode = PATHS_ABOUT_TO_COUNT;
    begin_stretch(task);
}

/* No one knows yet which path the time since the last event belongs to, unless to a syscall. */
static void hold_time_back(struct task *task)
{
    struct path_ledger *ledger = task->slot->paths.ledger;
    uint64_t passed = task->syscall.open ? 0 : excess(net_time(task), ledger->settled);
    ledger->unsampled += passed;
    task->thread.overhead += passed;
    ledger->settled = net_time(task);
}

/* Gives it to the innermost open call. */
static void release_time(struct task *task)
{
    struct path_ledger *ledger = task->slot->paths.ledger;
    task->thread.overhead -= ledger->unsampled;
    ledger->unsampled = 0;
    ledger->settled = net_time(task);
}

/* Each gives its path some of the time that has been held back. No syscall may be open. */
static void place_pc_samples(struct task *task)
{
    struct pc_sample sample;
    while (pc_samples_next(task, task->calls.now, FRAMES_OF_ALL, &sample)) {
        path_ledger_follow(task, path_guide_find(task, sample.stack));
        uint64_t time = SAMPLE_PERIOD + crowding_usual_wait(task, SAMPLE_PERIOD);
        task->thread.overhead -= min_u64(time, task->thread.overhead);
    }
    task->slot->paths.ledger->settled = net_time(task);
}

void path_counts_on_syscall_entry(struct task *task, uint16_t path, target_addr sp)
{
    if (!is_counting(task))
        return;
    hold_time_back(task);
    if (task->syscall.open || !path_ledger_knows(task->slot->paths.ledger, path))
        return;
    place_pc_samples(task);
    path_ledger_follow(task, task->slot->paths.ledger->by_slot[path]);
    /* Their frames are those of an earlier call by this path, and must not look unwound. */
    for (size_t at = 0; at < task->calls.depth; at++)
        task->calls.storage.items[at]->frame = max_u64(task->calls.storage.items[at]->frame, sp);
}

void path_counts_on_syscall_exit(struct task *task)
{
    if (is_counting(task))
        hold_time_back(task);
}

bool path_counts_note_entry(struct task *task, const struct record *entry, uint64_t path,
                            uint64_t parent, bool is_new)
{
    const struct rings *rings = &task->engine->rings;
    if (!is_counting(task) || entry->subject >= rings->callees.count ||
        !rings->callees.items[entry->subject].is_bare || path == NO_PATH ||
        path >= PATH_SLOT_COUNT ||
        !path_ledger_knows(task->slot->paths.ledger, is_new ? parent : path))
        return false;
    if (!is_new) {
        path_ledger_count(task, (uint16_t)path);
        return true;
    }
    struct call call;
    call.callee = rings->callees.items[entry->subject].callee;
    call.caller = entry->value;
    call.words.stack_args = entry->frame;
    return path_ledger_add(task, (uint16_t)path, (uint16_t)parent, &call, 1);
}

void path_counts_on_stop(struct task *task)
{
    if (!is_counting(task))
        return;
    struct path_counts *counts = &task->slot->paths;
    struct path_ledger *ledger = counts->ledger;
    hold_time_back(task);
    if (pc_samples_are_on(task) && !task->syscall.open) {
        place_pc_samples(task);
        ledger->unsampled = 0;
    }
    struct path_state state;
    if (task->state != TASK_EXITING && stop_event(&task->stop) != PTRACE_EVENT_EXEC &&
        AGENT_BLOCK_READ(task, paths, &state))
        path_ledger_read_levels(task, path_state_depth(&state));
    ledger->short_runs =
        task->stop.time < task->resumed_at + SHORT_RUN ? ledger->short_runs + 1 : 0;
    if (ledger->short_runs >= SHORT_RUNS)
        counts->mode = PATHS_ABOUT_TO_RECORD;
    if ((counts->mode == PATHS_ABOUT_TO_RECORD || task->state == TASK_EXITING) &&
        !task->syscall.open)
        release_time(task);
}

/* The board has no way to show a signal stack, a goroutine, a span or an entry to be ignored. */
static bool suits_board(struct task *task, size_t depth)
{
    const struct open_calls *calls = &task->calls;
    if (!task->reported || task->space->repeats.count || calls->goroutine.id ||
        depth > DEEPEST_TO_COUNT ||
        task_sp(task) - calls->signal_stack_base < calls->signal_stack_size)
        return false;
    for (size_t at = 0; at < depth; at++) {
        const struct open_call *open = calls->storage.items[at];
        if (!callee_is_function(open->call.callee) || !callee_copies_nothing(open->call.callee) ||
            open->frame != open->call.words.stack_args)
            return false;
    }
    return true;
}

static bool prepare_board(struct task *task)
{
    struct path_counts *counts = &task->slot->paths;
    struct path_board *board = path_board_of(task);
    size_t depth =
        task->calls.depth - (task->syscall.open && task->syscall.open == task->calls.top);
    if (!suits_board(task, depth))
        return false;
    if (!counts->ledger)
        counts->ledger = NEW(struct path_ledger);
    if (max_u64(board->slots_in_use, counts->ledger->paths.count) + depth >= PATH_SLOTS_IN_USE)
        path_ledger_clear(task);
    uint16_t innermost;
    if (!path_ledger_write_levels(task, depth, &innermost))
        return false;
    struct path_state state = {
        .top = (uint32_t)(depth * sizeof *board->levels),
        .limit = (PATH_LEVEL_COUNT - 1) * sizeof *board->levels,
        .current = innermost,
        .is_counting = true,
        .pulse = PATH_PULSE_PERIOD,
    };
    return AGENT_BLOCK_WRITE(task, paths, &state);
}

static void switch_hooks(struct task *task, bool to_counting)
{
    const struct agent_link *link = task->space->agent;
    target_addr hooks[QUICK_HOOK_KINDS];
    for (enum hook_kind kind = 0; kind < QUICK_HOOK_KINDS; kind++)
        hooks[kind] = link->image + (to_counting ? link->port->counting_hook_offset(kind)
                                                 : link->port->quick_hook_offset(kind));
    AGENT_BLOCK_WRITE(task, quick_hooks, &hooks);
    if (!to_counting)
        AGENT_BLOCK_WRITE(task, paths, &(struct path_state){0});
}

void path_counts_on_resume(struct task *task)
{
    struct agent_slot *slot = task->slot;
    if (!slot || slot->paths.mode == PATHS_RECORDING)
        return;
    struct path_counts *counts = &slot->paths;
    bool was_counting = is_counting(task);
    /* A hook that has been interrupted must find the board as it left it. */
    if (!position_is_in_hook(task)) {
        bool will_count = counts->mode != PATHS_ABOUT_TO_RECORD && prepare_board(task);
        counts->mode = will_count ? PATHS_COUNTING : PATHS_RECORDING;
        if (will_count != was_counting) {
            switch_hooks(task, will_count);
            pc_samples_stop(task);
        }
        rings_publish_tail(slot);
        begin_stretch(task);
    }
    if (!is_counting(task))
        return;
    struct path_ledger *ledger = counts->ledger;
    if (!was_counting) {
        ledger->unsampled = ledger->samples_outside_hooks = ledger->short_runs = 0;
        task_notice(task, "it makes too many calls to time each: counts are exact, but times are "
                          "sampled, and one under a few milliseconds is rough");
    }
    ledger->settled = net_time(task);
    /* Any sooner, it would be found where it stopped. */
    ledger->sample_due = clock_now() + SAMPLE_PERIOD;
    struct rings *rings = &task->engine->rings;
    rings->next_sample = min_u64(rings->next_sample, ledger->sample_due);
}

static void take_sample(struct task *task, uint64_t now)
{
    struct path_counts *counts = &task->slot->paths;
    struct path_ledger *ledger = counts->ledger;
    struct path_state state;
    if (!AGENT_BLOCK_READ(task, paths, &state))
        return;
    rings_drain_one(task);
    uint32_t path = state.current;
    bool is_in_hook = state.is_in_hook;
    ledger->samples_outside_hooks = is_in_hook ? 0 : ledger->samples_outside_hooks + 1;
    bool has_thinned_out = ledger->samples_outside_hooks == SAMPLES_OUTSIDE_HOOKS;
    if (has_thinned_out)
        counts->mode = PATHS_ABOUT_TO_RECORD;
    /* Its next call will stop. */
    if (state.limit &&
        (has_thinned_out || (hot_sites_wait(task) && now > task->resumed_at + LONG_RUN)))
        AGENT_BLOCK_WRITE(task, paths.limit, &(uint32_t){0});
    if (task->syscall.open)
        return;
    calls_advance(task, now, 0);
    hold_time_back(task);
    bool is_in_path = !is_in_hook && path_ledger_knows(ledger, path);
    uint32_t number = is_in_path ? ledger->by_slot[path] : 0;
    if (is_in_path)
        path_guide_note_look(ledger, number, path_board_of(task)->slots[path].caller);
    place_pc_samples(task);
    if (is_in_path && (!pc_samples_are_on(task) || pc_samples_are_missing(task))) {
        path_ledger_follow(task, number);
        release_time(task);
    }
    ledger->unsampled = 0;
    if (counts->mode == PATHS_COUNTING && pc_samples_can_time_calls(task))
        pc_samples_start(task, SAMPLE_PERIOD);
    else
        pc_samples_stop(task);
}

uint64_t path_counts_sample(struct engine *engine, uint64_t now)
{
    struct rings *rings = &engine->rings;
    if (now < rings->next_sample)
        return rings->next_sample;
    rings->next_sample = TIME_NEVER;
    vec_for_each (member, &rings->tasks) {
        struct task *task = *member;
        if (!is_counting(task) || task->state != TASK_RUNNING)
            continue;
        struct path_counts *counts = &task->slot->paths;
        uint64_t *due = &counts->ledger->sample_due;
        /* Threads that are nearly due share a wake-up. */
        if (now + SAMPLE_PERIOD / 2 >= *due) {
            take_sample(task, now);
            *due = now + (counts->mode == PATHS_COUNTING ? SAMPLE_PERIOD : IDLE_SAMPLE_PERIOD);
        }
        rings->next_sample = min_u64(rings->next_sample, *due);
    }
    return rings->next_sample;
}

void path_counts_collect(struct task *task)
{
    if (task->slot && task->slot->paths.ledger)
        path_ledger_collect(task);
}

void path_counts_close(struct task *task)
{
    if (!task->slot || !task->slot->paths.ledger)
        return;
    path_ledger_clear(task);
    path_ledger_destroy(task->slot->paths.ledger);
    task->slot->paths = (struct path_counts){0};
}
