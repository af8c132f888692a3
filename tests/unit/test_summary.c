#include "unit.h"

#include "arch/abi.h"
#include "views/summary/summary_report.h"

static const struct callee callee = {.kind = CALL_LIBCALL, .name = "strlen"};
static const struct thread thread;

static bool is_named_as_unresolved(struct event event)
{
    struct summary *summary = summary_create(&(struct summary_config){0});
    event.thread = &thread;
    sink_send(summary_sink(summary), &event);
    struct stream out = {.fd = -1};
    summary_write_text(&out, summary, &(struct summary_format){0}, event.time);
    bool is_named = strstr(buffer_text(&out.text), "their times are rough: ");
    buffer_deinit(&out.text);
    summary_destroy(summary);
    return is_named;
}

static bool timed_is_unresolved(const struct callee *of, uint64_t duration, uint64_t cost_of_probes)
{
    struct call call = {.callee = of, .duration = duration, .outcome = CALL_RETURNED};
    return is_named_as_unresolved(
        (struct event){.type = EVENT_CALL_EXIT, .time = duration + cost_of_probes, .call = &call});
}

static bool counted_are_unresolved(uint64_t running, uint64_t waiting)
{
    struct counted_calls calls = {&callee, 100, 100 * (running + waiting), 100 * waiting, true};
    return is_named_as_unresolved((struct event){.type = EVENT_COUNTED, .counted = calls});
}

static void a_call_is_judged_by_what_its_probes_cost(void **state UNUSED)
{
    const struct callee system_call = {.kind = CALL_SYSCALL, .name = "getppid", .abi = abis[0]};
    assert_true(timed_is_unresolved(&callee, 5, 30));
    assert_false(timed_is_unresolved(&callee, 50, 30));
    assert_true(timed_is_unresolved(&callee, 2000, 20000));
    /* A long stop is measured exactly, but a function's cost may be that of many inner probes. */
    assert_false(timed_is_unresolved(&system_call, 20000, 5000000));
    assert_true(timed_is_unresolved(&callee, 20000, 5000000));
}

static void waits_do_not_make_counted_calls_resolvable(void **state UNUSED)
{
    assert_true(counted_are_unresolved(3, 0));
    assert_true(counted_are_unresolved(3, 30));
    assert_false(counted_are_unresolved(30, 30));
}

RUN_TESTS(cmocka_unit_test(a_call_is_judged_by_what_its_probes_cost),
          cmocka_unit_test(waits_do_not_make_counted_calls_resolvable))
