/* A ring that the target has filled with anything, read for a task that has no process. */
#include "fuzz.h"

#include "base/intern.h"
#include "decode/prototypes/bind.h"
#include "decode/prototypes/library.h"
#include "sources/ptrace/calls/calls.h"
#include "sources/ptrace/link/agent_slots.h"
#include "sources/ptrace/link/records.h"

static const struct callee *select_syscall(UNUSED struct syscall_source *self,
                                           const struct abi *abi, uint64_t number)
{
    /* Some are left out, as -e would leave them. */
    return number % 16 == 15 ? NULL : syscall_callee(abi, (unsigned)number, 0);
}

static void expect(struct engine *engine, enum call_kind kind, const char *name, unsigned flags)
{
    struct callee *callee = callee_create(kind, name, "libc.so.6", abis[0]);
    const struct prototype *prototype = shipped_prototype(intern(name));
    if (prototype)
        prototype_bind(prototype, callee, option_sets);
    callee_capture_also(callee, flags);
    rings_expect_callee(engine, callee);
}

static void set_up(struct engine *engine)
{
    static struct syscall_source syscalls = {select_syscall};
    engine->rules.source = &syscalls;
    engine->rings.clock =
        (struct tick_clock){.latest = {1 << 30, 1 << 30}, .ns_per_tick = UINT64_C(1) << 32};
    engine->rings.hook_cost = 20;
    expect(engine, CALL_FUNCTION, "bare", 0);
    expect(engine, CALL_FUNCTION, "with_stack", CAPTURE_INTEGERS | CAPTURE_STACK);
    expect(engine, CALL_USDT, "probe", CAPTURE_INTEGERS);
    expect(engine, CALL_SPAN, "span", 0);
    static const char *const imports[] = {"fopen", "snprintf", "strtod", "pow", "getaddrinfo"};
    for (size_t i = 0; i < COUNT_OF(imports); i++)
        expect(engine, CALL_LIBCALL, imports[i], 0);
    tallies_expect(engine, 0, callee_create(CALL_LIBCALL, "strlen", "libc.so.6", abis[0]));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct engine engine;
    if (!engine.rules.source)
        set_up(&engine);
    struct cursor input = {data, size};
    CLEANUP(viewer_deinit) struct viewer viewer;
    viewer_init(&viewer, (uint8_t)cursor_unsigned(&input, 1));
    engine.config = (struct engine_config){.sink = &viewer.sink,
                                           .merge_by_time = cursor_unsigned(&input, 1) & 1};
    engine.latest_time = 0;

    struct task *task = task_create(&engine, NO_PROCESS, NO_PROCESS, NULL, NULL);
    task->thread.comm = "";
    task->memory = memory_nothing;
    task->reported = true;
    static struct agent_ring board;
    task->slot = &(struct agent_slot){.ring = &board};
    task_emit(task, &(struct event){EVENT_THREAD_BEGIN});

    /* A real ring has room for a header past its last record, too. */
    AUTO_FREE uint8_t *ring = xcalloc(input.left + sizeof(struct record), 1);
    if (input.left)
        memcpy(ring, input.at, input.left);
    REQUIRE(records_deliver(task, ring, input.left, input.left, UINT64_MAX) <= input.left);

    calls_abandon(task, 0, CALL_DIED);
    task_emit(task, &(struct event){EVENT_THREAD_END});
    tallies_close(task);
    task->slot = NULL;
    task_destroy(task);
    return 0;
}
