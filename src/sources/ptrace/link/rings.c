#include "sources/ptrace/link/rings.h"

#include "base/clock.h"
#include "sources/ptrace/calls/hook_cost.h"
#include "sources/ptrace/control/retreat.h"
#include "sources/ptrace/link/agent_slots.h"
#include "sources/ptrace/link/records.h"
#include "sources/ptrace/task.h"

#include <sys/mman.h>
#include <unistd.h>

/* A blocked call shows within this time. Sleeps shorter than the least are not worth taking. */
#define LONGEST_POLL (20 * NS_PER_MS)
#define SHORTEST_SLEEP (100 * NS_PER_US)

/* Each store to the tail takes a cache line from the thread. */
enum {
    TAIL_STEP = RING_SIZE / 8
};

/* With more threads than this, memory matters more than the page faults that saving it costs. */
enum {
    RESIDENT_RINGS = 64
};

void rings_init(struct rings *rings)
{
    *rings = (struct rings){0};
    if (abis[0]->agent)
        tick_clock_init(&rings->clock, abis[0]->agent->ticks);
}

void rings_deinit(struct rings *rings)
{
    vec_deinit(&rings->tasks);
    vec_deinit(&rings->callees);
    vec_deinit(&rings->tallied);
    vec_deinit(&rings->heap);
}

void rings_calibrate(struct rings *rings, const struct abi_agent *port, bool has_quick_hooks)
{
    if (!rings->hook_cost) {
        rings->hook_cost = hook_cost_measure(port, &rings->clock, REHEARSE_HOOKS);
        rings->dispatch_cost = hook_cost_of_dispatch(&rings->clock);
    }
    if (!rings->quick_hook_cost && has_quick_hooks)
        rings->quick_hook_cost = hook_cost_measure(port, &rings->clock, REHEARSE_QUICK_HOOKS);
    if (!rings->wrapper_cost && has_quick_hooks)
        rings->wrapper_cost = hook_cost_measure(port, &rings->clock, REHEARSE_WRAPPER);
}

void rings_expect_callee(struct engine *engine, const struct callee *callee)
{
    *vec_slot(&engine->rings.callees, callee->id) = (struct expected_callee){
        callee, callee_is_function(callee) && callee_copies_nothing(callee)};
    for (size_t i = 0; i < callee->plan_count; i++) {
        engine->returns_need_captures |= plan_needs_pending(&callee->plans[i]);
        engine->calls_need_stacks |= plan_needs_stack(&callee->plans[i]);
    }
}

/* Frees the pages that are read, before the thread may write there again. */
static void release_read_pages(struct agent_slot *slot)
{
    uint64_t page = (uint64_t)getpagesize();
    uint64_t from = align_up(slot->ring->tail, page), offset = from % RING_SIZE;
    uint64_t size = min_u64(excess(align_down(slot->tail, page), from), RING_SIZE - offset);
    madvise(slot->ring->data + offset, size, MADV_REMOVE);
}

void rings_publish_tail(struct agent_slot *slot)
{
    __atomic_store_n(&slot->ring->tail, slot->tail, __ATOMIC_RELEASE);
}

static void give_up_on(struct ring_cursor *cursor)
{
    struct task *task = cursor->task;
    task->slot->tail = cursor->head;
    task_notice(task,
                "it corrupted the memory that it shares with xtrace, and some calls are lost");
    retreat_begin(task, REACH_TRAPS, "the agent's records cannot be trusted");
}

static const struct record *next_record(const struct ring_cursor *cursor)
{
    const struct agent_slot *slot = cursor->task->slot;
    return (const void *)&slot->ring->data[slot->tail & (RING_SIZE - sizeof(uint64_t))];
}

/* Returns whether any record is left before the cursor's head. */
static bool open_cursor(struct task *task, struct ring_cursor *cursor)
{
    struct agent_slot *slot = task->slot;
    *cursor = (struct ring_cursor){task, __atomic_load_n(&slot->ring->head, __ATOMIC_ACQUIRE), 0};
    if (task->engine->rings.discard)
        slot->tail = cursor->head;
    if (cursor->head - slot->tail > RING_SIZE)
        give_up_on(cursor);
    if (cursor->head == slot->tail)
        return false;
    cursor->next_ticks = next_record(cursor)->ticks;
    return true;
}

/* Delivers one record, and then those stamped up to `limit`. Returns whether any is left. */
static bool advance(struct ring_cursor *cursor, uint64_t limit)
{
    struct agent_slot *slot = cursor->task->slot;
    do {
        size_t readable = cursor->head - slot->tail;
        size_t step = min_u64(readable, TAIL_STEP - slot->tail % TAIL_STEP);
        size_t size = records_deliver(cursor->task, next_record(cursor), step, readable, limit);
        if (!size)
            give_up_on(cursor);
        slot->tail += size;
        if (size >= step && cursor->task->engine->rings.tasks.count > RESIDENT_RINGS)
            release_read_pages(slot);
        path_counts_judge(cursor->task);
        hook_meter_look(cursor->task, cursor->task->calls.now);
        if (size >= step && slot->paths.mode != PATHS_ABOUT_TO_COUNT)
            rings_publish_tail(slot);
    } while (slot->tail != cursor->head &&
             (cursor->next_ticks = next_record(cursor)->ticks) <= limit);
    return slot->tail != cursor->head;
}

static void sift_down(struct ring_cursor *heap, size_t count, size_t at)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        if (child + 1 < count && heap[child + 1].next_ticks < heap[child].next_ticks)
            child++;
        if (heap[at].next_ticks <= heap[child].next_ticks)
            return;
        struct ring_cursor earlier = heap[child];
        heap[child] = heap[at];
        heap[at] = earlier;
    }
}

/* Records stamped after `horizon` wait, as another ring may yet get earlier ones. */
static void merge(struct rings *rings, uint64_t horizon)
{
    struct ring_cursor *heap = rings->heap.items;
    size_t count = rings->heap.count;
    for (size_t i = count / 2; i-- > 0;)
        sift_down(heap, count, i);
    while (count && heap[0].next_ticks <= horizon) {
        uint64_t limit = horizon;
        for (size_t child = 1; child <= 2 && child < count; child++)
            limit = min_u64(limit, heap[child].next_ticks);
        if (!advance(&heap[0], limit))
            heap[0] = heap[--count];
        sift_down(heap, count, 0);
    }
}

/* The clock must have an anchor later than every record, and the ring may have grown since. */
static void advance_to_head(struct rings *rings, struct ring_cursor *cursor)
{
    tick_clock_update(&rings->clock);
    advance(cursor, UINT64_MAX);
}

/* Returns how full the fullest ring was. */
static size_t drain(struct engine *engine)
{
    struct rings *rings = &engine->rings;
    rings->drained_at = clock_now();
    uint64_t horizon = tick_clock_update(&rings->clock);
    size_t fullest = 0;
    rings->heap.count = 0;
    vec_for_each (task, &rings->tasks) {
        struct ring_cursor cursor;
        if (!open_cursor(*task, &cursor)) {
            hook_meter_look(*task, rings->drained_at);
            continue;
        }
        fullest = max_u64(fullest, cursor.head - (*task)->slot->tail);
        if (engine->config.merge_by_time)
            vec_push(&rings->heap, cursor);
        else
            advance_to_head(rings, &cursor);
    }
    merge(rings, horizon);
    return fullest;
}

void rings_drain_all(struct engine *engine)
{
    if (engine->rings.tasks.count)
        drain(engine);
    vec_for_each (task, &engine->rings.tasks) {
        tallies_collect(*task);
        path_counts_collect(*task);
    }
}

void rings_drain_one(struct task *task)
{
    struct ring_cursor cursor;
    if (open_cursor(task, &cursor))
        advance_to_head(&task->engine->rings, &cursor);
}

bool rings_is_filling(struct task *task)
{
    struct ring_cursor cursor;
    return task->slot && open_cursor(task, &cursor) &&
           cursor.head - task->slot->tail > RING_SIZE / 2;
}

void rings_drain_before(struct task *task)
{
    struct rings *rings = &task->engine->rings;
    struct agent_slot *slot = task->slot;
    /* Polls would find the ring emptied by each such stop, and come ever more seldom. */
    if (rings_is_filling(task))
        rings->next_poll = 0;
    /* Looking at every ring is slow with many threads, and once will do for a batch of stops. */
    bool is_drained = task == task->engine->stop_in_hand && task->stop.time < rings->drained_at;
    if (task->engine->config.merge_by_time && !is_drained)
        rings_drain_all(task->engine);
    if (!slot)
        return;
    rings_drain_one(task);
    tallies_collect(task);
}

static uint64_t drain_if_due(struct engine *engine, uint64_t now)
{
    struct rings *rings = &engine->rings;
    if (now < rings->next_poll)
        return rings->next_poll;

    /* Come back when the busiest ring is a quarter full at this rate, but lengthen only slowly. */
    uint64_t period = rings->next_poll ? min_u64(now - rings->polled_at, LONGEST_POLL) : 0;
    size_t fullest = drain(engine);
    engine->stops.work += clock_now() - now;
    period = period * (RING_SIZE / 4) / max_u64(fullest, RING_SIZE / 8);
    rings->polled_at = now;
    rings->next_poll = now + min_u64(max_u64(period, SHORTEST_SLEEP / 4), LONGEST_POLL);
    return rings->next_poll;
}

uint64_t rings_poll(struct engine *engine)
{
    if (!engine->rings.tasks.count)
        return TIME_NEVER;
    uint64_t now = clock_now();
    uint64_t next_sample = path_counts_sample(engine, now);
    uint64_t next_poll = drain_if_due(engine, now);
    return min_u64(min_u64(next_sample, next_poll), tallies_beat(engine, now));
}
