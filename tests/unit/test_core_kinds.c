/* Hardware counters on a processor with two kinds of core, against a model of its kernel. */
#include "unit.h"

#include "sources/perf/counters.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LITTLE = 10, /* all but processor 0; an event that names no kind is of the other */
    ENABLED = 1000,
};

/* It stands in for the C library's. The thread ran for 300 ns on one kind, and 700 on the other. */
long model_kernel(long number, ...) __asm__("syscall");
long model_kernel(long number, ...)
{
    va_list arguments;
    va_start(arguments, number);
    const struct perf_event_attr *attributes = va_arg(arguments, const struct perf_event_attr *);
    (void)va_arg(arguments, pid_t);
    int processor = va_arg(arguments, int), ends[2];
    va_end(arguments);
    assert_int_equal(number, SYS_perf_event_open);
    bool is_little = attributes->config >> PERF_PMU_TYPE_SHIFT == LITTLE;
    if (processor >= 0 && is_little != (processor > 0)) {
        errno = ENOENT;
        return -1;
    }
    const uint64_t reading[] = {is_little ? 70 : 900, ENABLED,
                                processor >= 0 ? ENABLED
                                : is_little    ? 700
                                               : 300};
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], reading, sizeof reading), sizeof reading);
    close(ends[1]);
    return ends[0];
}

static void find_kinds(struct perf_scope *scope)
{
    static const char *const files[][3] = {{"cpu_core", "cpus", "0"},
                                           {"cpu_core", "type", "4"},
                                           {"cpu_atom", "cpus", "1-"},
                                           {"cpu_atom", "type", "10"},
                                           {"software", "type", "1"}};
    char folder[] = "/tmp/xtrace-sources-XXXXXX", path[100];
    assert_non_null(mkdtemp(folder));
    assert_int_equal(chdir(folder), 0);
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        mkdir(files[i][0], 0700);
        snprintf(path, sizeof path, "%s/%s", files[i][0], files[i][1]);
        FILE *file = fopen(path, "w");
        fprintf(file, "%s\n", files[i][2]);
        fclose(file);
    }
    perf_scope_find_core_kinds(scope, folder);
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        snprintf(path, sizeof path, "%s/%s", files[i][0], files[i][1]);
        unlink(path);
        rmdir(files[i][0]);
    }
    assert_int_equal(rmdir(folder), 0);
}

struct total {
    struct sink sink;
    uint64_t amount;
};

static void take(struct sink *sink, const struct event *event)
{
    if (event->type == EVENT_NOTICE)
        fail_msg("a notice: %s", event->notice);
    CONTAINER_OF(sink, struct total, sink)->amount += event->counted.amount;
}

static uint64_t count_instructions(struct perf_scope scope)
{
    struct total total = {{take}};
    struct error error;
    find_kinds(&scope);
    struct counters *counters = counters_create(&(struct counters_config){&total.sink, &scope});
    counters_add(counters, &(struct watch){kernel_counter_find("instructions")}, true);
    assert_true(counters_start(counters, &error));
    counters_send(counters);
    counters_destroy(counters);
    return total.amount;
}

TEST(a_thread_is_counted_on_both_and_not_scaled)
{
    assert_int_equal(count_instructions((struct perf_scope){.command = 1}), 900 + 70);
}

TEST(each_processor_is_counted_by_its_own_kind)
{
    assert_int_equal(count_instructions((struct perf_scope){.is_machine = true}),
                     900 + 70 * (sysconf(_SC_NPROCESSORS_CONF) - 1));
}

RUN_TESTS(cmocka_unit_test(a_thread_is_counted_on_both_and_not_scaled),
          cmocka_unit_test(each_processor_is_counted_by_its_own_kind))
