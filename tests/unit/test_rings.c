#include "unit.h"

#include "base/clock.h"
#include "sources/ptrace/link/agent_slots.h"
#include "sources/ptrace/task.h"

enum {
    THREADS = 2,
    CALL_NANOSECONDS = NS_PER_MS,
    FRAME = 0x7000,
    CALLER = 0x1000,
};

static struct agent_ring rings[THREADS];
static const struct callee *function;
static uint64_t durations[THREADS];
static size_t calls_ended;

static void record(struct agent_ring *ring, struct record written)
{
    written.words = sizeof written / sizeof(uint64_t);
    written.ticks = clock_now();
    written.frame = FRAME;
    memcpy(ring->data + ring->head, &written, sizeof written);
    ring->head += sizeof written;
}

static void make_call(struct agent_ring *ring)
{
    record(ring, (struct record){.type = RECORD_ENTRY, .subject = function->id, .value = CALLER});
    for (uint64_t end = clock_now() + CALL_NANOSECONDS; clock_now() < end;)
        continue;
    record(ring, (struct record){.type = RECORD_RETURN, .subject = CALLER});
}

/* The second thread makes its call while the engine is busy with the first's. */
static void on_event(struct sink *sink UNUSED, const struct event *event)
{
    if (event->type != EVENT_CALL_EXIT || calls_ended == THREADS)
        return;
    durations[calls_ended++] = event->call->duration;
    if (calls_ended < THREADS)
        make_call(&rings[calls_ended]);
}

TEST(a_call_made_while_another_ring_is_read_keeps_its_duration)
{
    static struct engine engine;
    static struct sink sink = {on_event};
    static struct agent_slot slots[THREADS];
    engine.config.sink = &sink;
    tick_clock_init(&engine.rings.clock, clock_now);
    function = callee_create(CALL_FUNCTION, "work", "program", abis[0]);
    rings_expect_callee(&engine, function);
    for (size_t i = 0; i < THREADS; i++) {
        pid_t tid = INT32_MAX - (pid_t)i;
        struct task *task = task_create(&engine, tid, tid, NULL, NULL);
        task->reported = true;
        slots[i].ring = &rings[i];
        task->slot = &slots[i];
        vec_push(&engine.rings.tasks, task);
    }

    make_call(&rings[0]);
    rings_drain_all(&engine);
    assert_int_equal(calls_ended, THREADS);
    for (size_t i = 0; i < THREADS; i++)
        assert_true(durations[i] > CALL_NANOSECONDS / 2);
}

RUN_TESTS(cmocka_unit_test(a_call_made_while_another_ring_is_read_keeps_its_duration))
