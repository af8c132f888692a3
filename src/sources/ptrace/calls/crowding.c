#include "sources/ptrace/calls/crowding.h"

#include "sources/ptrace/calls/hook_meter.h"
#include "sources/ptrace/calls/tallies.h"
#include "sources/ptrace/task.h"

#define LONG_RUN (3 * NS_PER_MS)
#define MOST_OWED (20 * NS_PER_MS)
#define LOOK_PERIOD (20 * NS_PER_MS)
#define NOT_READ UINT64_MAX /* so that no wait seems new */

enum {
    MEMORY = 8, /* of looks at the scheduler's figures */
    /* With less overhead than one part in this many, the charge would not be noticed. */
    LEAST_SHARE = 50
};

/* The part of the gap that the thread spent in line for a processor. */
static uint64_t take_wait(struct task *task, uint64_t gap, uint64_t end)
{
    struct crowding *crowding = &task->crowding;
    uint64_t queued = stop_delay_figures(task).queued;
    /* Some of it may lie in later gaps, whose records are still to be read. No more can. */
    uint64_t later = excess(clock_now(), end);
    uint64_t unplaced = min_u64(excess(queued, crowding->queued), gap + later);
    /* A gap in a syscall may be a sleep, so it gets only what cannot lie later. */
    uint64_t wait = min_u64(task->syscall.open ? excess(unplaced, later) : unplaced, gap);
    crowding->queued = queued - unplaced + wait;
    return wait;
}

uint64_t crowding_charge(struct task *task, uint64_t end)
{
    /* It is an estimate, and strace never shortens a sleep. */
    if (task->engine->config.like_strace)
        return 0;
    struct crowding *crowding = &task->crowding;
    uint64_t gap = excess(end, task->calls.now);
    /* Since the gap before, it has run without a break. */
    uint64_t ran = excess(task->calls.now, crowding->time);
    uint64_t overhead = min_u64(excess(task->thread.overhead, crowding->overhead), ran);
    uint64_t charge = 0;
    if (task->calls.now == task->resumed_at) {
        bool is_unexplained = gap > CROWDING_GAP && !task->syscall.open;
        uint64_t wait = is_unexplained ? min_u64(stop_delay_after_resume(task), gap) : 0;
        crowding->queued += crowding->queued == NOT_READ ? 0 : wait;
        charge = crowding_less_owed(task, max_u64(wait, hook_meter_delay_after_resume(task, end)));
    } else if (overhead * LEAST_SHARE > max_u64(ran, CROWDING_GAP)) {
        uint64_t wait = take_wait(task, gap, end);
        charge = (uint64_t)((unsigned __int128)wait * overhead / (ran + gap - wait));
    }
    charge = max_u64(charge, tallies_wait_in_timed_call(task, end));
    crowding->charged_since_resume += charge;
    crowding->time = end;
    crowding->overhead = task->thread.overhead + charge;
    return charge;
}

static void look_at_schedule(struct task *task)
{
    struct crowding *crowding = &task->crowding;
    struct schedule now = stop_delay_figures(task);
    /* The wait that follows a stop is not one of the program's. */
    uint64_t turns = max_u64(excess(now.turns, crowding->looked.turns), 1);
    uint64_t own_turns = excess(turns, task->thread.stops - crowding->stops);
    uint64_t ran = excess(now.on_cpu, crowding->looked.on_cpu);
    uint64_t waited = excess(now.queued, crowding->looked.queued) / turns * own_turns;
    /* Its life before the trace must not outweigh what follows. */
    for (; ran > MEMORY * LOOK_PERIOD; ran /= 2)
        waited /= 2;
    crowding->lately_ran += ran - crowding->lately_ran / MEMORY;
    crowding->lately_waited += waited - crowding->lately_waited / MEMORY;
    crowding->looked = now;
    crowding->stops = task->thread.stops;
    crowding->next_look = task->calls.now + LOOK_PERIOD;
}

uint64_t crowding_usual_wait(struct task *task, uint64_t running)
{
    const struct crowding *crowding = &task->crowding;
    if (task->calls.now >= crowding->next_look)
        look_at_schedule(task);
    return (uint64_t)((unsigned __int128)running * crowding->lately_waited /
                      max_u64(crowding->lately_ran, NS_PER_MS));
}

void crowding_on_stop(struct task *task, bool had_filled_ring)
{
    struct crowding *crowding = &task->crowding;
    struct schedule before = task->delay.at_resume;
    if (!had_filled_ring)
        crowding->owed_waits = 0;
    if (!before.turns || !(had_filled_ring || task->stop.time > task->resumed_at + LONG_RUN))
        return;
    struct schedule now = stop_delay_figures(task);
    uint64_t ran = excess(now.on_cpu, before.on_cpu);
    if (ran >= LONG_RUN) {
        crowding->long_runs += ran - crowding->long_runs / MEMORY;
        crowding->waits_in_long_runs +=
            excess(now.queued, before.queued) - crowding->waits_in_long_runs / MEMORY;
    }
    if (!had_filled_ring || !crowding->long_runs)
        return;
    uint64_t overhead = excess(task->thread.overhead, crowding->overhead_at_resume);
    uint64_t own = excess(ran, excess(overhead, crowding->charged_since_resume));
    uint64_t waited = excess(excess(task->calls.now, task->resumed_at + overhead), own);
    uint64_t due =
        (uint64_t)((unsigned __int128)own * crowding->waits_in_long_runs / crowding->long_runs);
    crowding->owed_waits = min_u64(
        excess(crowding->owed_waits + due, excess(waited, crowding->paid_since_resume)), MOST_OWED);
}

uint64_t crowding_less_owed(struct task *task, uint64_t cost)
{
    struct crowding *crowding = &task->crowding;
    uint64_t paid = min_u64(cost, crowding->owed_waits);
    crowding->owed_waits -= paid;
    crowding->paid_since_resume += paid;
    return cost - paid;
}

uint64_t crowding_on_resume(struct task *task, uint64_t now)
{
    struct crowding *crowding = &task->crowding;
    uint64_t cost = crowding_less_owed(task, excess(now, task->calls.now));
    /* The stop and the waits before it are paid for, and must not count against the next gap. */
    crowding->queued = task->delay.at_resume.turns ? task->delay.at_resume.queued : NOT_READ;
    crowding->time = now;
    crowding->overhead = crowding->overhead_at_resume = task->thread.overhead + cost;
    crowding->charged_since_resume = crowding->paid_since_resume = 0;
    return cost;
}
