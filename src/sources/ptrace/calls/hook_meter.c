#include "sources/ptrace/calls/hook_meter.h"

#include "base/clock.h"
#include "sources/ptrace/link/agent_slots.h"
#include "sources/ptrace/task.h"

#define SAMPLE_PERIOD (400 * NS_PER_US)
#define LOOK_PERIOD (4 * NS_PER_MS)
/* Of time in hooks: how much it takes to tell their cost, and how much is remembered. */
#define LEAST_SAMPLED (32 * SAMPLE_PERIOD)
#define MOST_SAMPLED (256 * SAMPLE_PERIOD)

enum {
    /* With fewer, the rehearsed cost is out by a few milliseconds at most. */
    RECORDS_BEFORE_SAMPLING = 1 << 19,
    DENSE_RECORD_NS = 500,
    /* Beyond this many times the rehearsed cost, the samples are of something else. */
    LARGEST_FACTOR = 3,
};

static void learn(struct task *task, uint64_t records, uint64_t sampled)
{
    struct hook_meter *meter = &task->slot->meter;
    const struct rings *rings = &task->engine->rings;
    uint64_t rehearsed = rings->quick_hook_cost ? rings->quick_hook_cost : rings->hook_cost;
    meter->lately_records += records;
    meter->lately_sampled += sampled;
    if (meter->lately_sampled < LEAST_SAMPLED)
        return;
    meter->cost = min_u64((meter->lately_sampled << METER_FRACTION_BITS) / meter->lately_records,
                          LARGEST_FACTOR * rehearsed << METER_FRACTION_BITS);
    if (meter->lately_sampled > MOST_SAMPLED) {
        meter->lately_records -= meter->lately_records / 8;
        meter->lately_sampled -= meter->lately_sampled / 8;
    }
}

static struct meter_reading read_meter(const struct agent_slot *slot, uint64_t now)
{
    return (struct meter_reading){now, slot->meter.records, slot->meter.other_costs,
                                  slot->samples.in_hooks, slot->samples.in_all};
}

void hook_meter_look(struct task *task, uint64_t now)
{
    struct agent_slot *slot = task->slot;
    struct hook_meter *meter = &slot->meter;
    struct meter_reading before = meter->looked;
    if (meter->records < RECORDS_BEFORE_SAMPLING || now < before.time + LOOK_PERIOD)
        return;
    bool is_counting = slot->paths.mode >= PATHS_COUNTING;
    if (!is_counting)
        tallies_take_pc_samples(task, now);
    struct meter_reading after = meter->looked = read_meter(slot, now);
    uint64_t records = after.records - before.records;
    /* A wait for a processor must not make the records seem sparse. */
    bool has_samples = meter->is_sampling && pc_samples_are_on(task);
    uint64_t ran = has_samples ? after.in_all - before.in_all : now - before.time;
    bool is_dense = !is_counting && records >= ran / DENSE_RECORD_NS;
    if (is_dense && has_samples && records)
        learn(task, records,
              excess(after.in_hooks - before.in_hooks, after.other_costs - before.other_costs));
    if (meter->is_sampling && !is_dense && !is_counting && !slot->tallies.is_beating)
        pc_samples_stop(task);
    meter->is_sampling = is_dense && pc_samples_start(task, SAMPLE_PERIOD);
}

static bool read_samples(struct task *task, uint64_t until)
{
    if (!task->slot || !task->slot->meter.is_sampling || task->slot->paths.mode >= PATHS_COUNTING)
        return false;
    tallies_take_pc_samples(task, until);
    return pc_samples_are_on(task);
}

/* The usual cost of a stop is half waking, and half work in the kernel. Each side has half. */
static uint64_t beyond_usual(const struct task *task, uint64_t start, uint64_t end)
{
    return excess(pc_samples_pause(task, PAUSE_ASLEEP, start, end), task->engine->stop_cost / 4);
}

uint64_t hook_meter_delay_before_stop(struct task *task)
{
    return read_samples(task, task->stop.time) && pc_samples_show_sleep(task)
               ? beyond_usual(task, task->calls.now, task->stop.time)
               : 0;
}

uint64_t hook_meter_delay_after_resume(struct task *task, uint64_t time)
{
    /* A sleep that began later is the program's own. */
    uint64_t resumed = task->resumed_at;
    return read_samples(task, time) && pc_samples_pause(task, PAUSE_ASLEEP, resumed - 1, resumed)
               ? beyond_usual(task, resumed, time)
               : 0;
}
