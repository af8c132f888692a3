/* The views that count and sum, each given a fixed list of events. */
#include "showing.h"

#include "model/transfer.h"
#include "model/usage.h"

/* `walk` runs for 60 ms and calls itself for 20 of them, and `save` is called from both levels. */
static void play_recursion(struct showing_under_test *test)
{
    const struct callee *walk = callee_create(CALL_FUNCTION, "walk", "shop", abis[0]);
    const struct callee *save = callee_create(CALL_FUNCTION, "save", "shop", abis[0]);
    struct call *outer = enter(test, 10, &(struct call){walk});
    struct call *inner = enter(test, 20, &(struct call){walk, outer});
    leave(test, 30, enter(test, 25, &(struct call){save, inner}));
    leave(test, 40, inner);
    leave(test, 65, enter(test, 50, &(struct call){save, outer}));
    leave(test, 70, outer);
}

TEST(a_summary_counts_each_moment_of_a_recursion_once)
{
    struct showing_under_test test;
    BEGIN(&test, "-c");
    play_recursion(&test);
    end(&test, 100,
        "% time     seconds  usecs/call     calls    errors function\n"
        "------ ----------- ----------- --------- --------- ----------------\n"
        " 75.00    0.060000   40000.000         2           walk\n"
        " 25.00    0.020000   10000.000         2           save\n"
        "------ ----------- ----------- --------- --------- ----------------\n"
        "100.00    0.080000   25000.000         4           total\n"
        "\n"
        "Times are wall-clock, less the measured cost of the probes.\n"
        "40.0 ms of 100 ms elapsed (40.0%) lay in none of the calls shown.\n");
}

TEST(a_tree_splits_total_and_self_time)
{
    struct showing_under_test test;
    BEGIN(&test, "--tree");
    play_recursion(&test);
    end(&test, 100,
        "Call tree: 60.0 ms in all\n"
        "      %        calls        total         self  function\n"
        " 100.0%            1      60.0 ms      25.0 ms  walk\n"
        "  33.3%            1      20.0 ms      15.0 ms    walk\n"
        "   8.3%            1      5.00 ms      5.00 ms      save\n"
        "  25.0%            1      15.0 ms      15.0 ms    save\n");
}

static void play_samples(struct showing_under_test *test)
{
    const struct location *outermost = function_named("main");
    const struct location *parsing[] = {function_named("parse"), outermost};
    const struct location *fetching[] = {function_named("fetch"), outermost};
    const struct sample samples[] = {
        {ACTIVITY_USER, 10 * NS_PER_MS, test->thread.comm, parsing, 2},
        {ACTIVITY_NETWORK, 70 * NS_PER_MS, test->thread.comm, fetching, 2},
        {ACTIVITY_USER, 20 * NS_PER_MS, test->thread.comm, parsing, 2},
    };
    for (unsigned i = 0; i < COUNT_OF(samples); i++)
        tell(test, 10 * i, (struct event){EVENT_SAMPLE, .sample = &samples[i]});
}

TEST(a_profile_adds_samples_up_by_stack)
{
    struct showing_under_test test;
    BEGIN(&test, "--profile=wall", "--format=folded");
    play_samples(&test);
    end(&test, 100,
        "main;fetch;[network] 70000\n"
        "main;parse 30000\n");
}

TEST(a_flat_profile_gives_a_wait_to_its_function)
{
    struct showing_under_test test;
    BEGIN(&test, "--profile=wall", "--top=2");
    play_samples(&test);
    end(&test, 100,
        "Wall-clock time: 100 ms in all\n"
        "      %         self       %        total  function\n"
        "  70.0%      70.0 ms   70.0%      70.0 ms  fetch\n"
        "  30.0%      30.0 ms   30.0%      30.0 ms  parse\n"
        "\n"
        "By reason\n"
        "  70.0%   70.0 ms  network\n"
        "  30.0%   30.0 ms  user CPU\n");
}

/* Each takes the middle of a histogram bucket, so that percentiles are exact. */
static void play_transfers(struct showing_under_test *test)
{
    static const struct endpoint pipe = {1, CHANNEL_PIPE, "pipe:[\033]"};
    const struct callee *write = callee_create(CALL_SYSCALL, "write", "kernel", abis[0]);
    for (unsigned ms = 0; ms < 4; ms++) {
        const struct call call = {write, .outcome = CALL_RETURNED, .duration = 7936};
        const struct moved_bytes moved = {&pipe, 512, TRANSFER_WRITE, &call};
        tell(test, ms, (struct event){EVENT_TRANSFER, .moved = &moved});
    }
}

TEST(io_has_the_same_figures_in_text_and_json)
{
    struct showing_under_test test;
    BEGIN(&test, "--io");
    play_transfers(&test);
    end(&test, 500,
        "     read   written    read/s written/s from disk     calls       p50   "
        "    p99  file, pipe or socket\n"
        "      0 B  2.00 KiB       0 B  4.00 KiB         -         4   7.94 us   "
        "7.94 us  pipe:[\\033]\n");
    BEGIN(&test, "--io", "--format=json");
    play_transfers(&test);
    end(&test, 500,
        "{\"type\":\"io\",\"scope\":\"pipe\",\"name\":\"pipe:[\\u001b]\",\"ts_ns\":500000000,"
        "\"elapsed_ns\":500000000,\"read_bytes\":0,\"write_bytes\":2048,\"read_bytes_per_s\":0,"
        "\"write_bytes_per_s\":4096,\"read_calls\":0,\"write_calls\":4,\"write_ns\":31744,"
        "\"write_p50_ns\":7936,\"write_p99_ns\":7936,\"write_max_ns\":7936,\"errors\":0}\n");
}

TEST(stats_are_rates_of_the_period)
{
    struct showing_under_test test;
    const struct usage usage = {
        {[USAGE_USER_TIME] = 100 * NS_PER_MS, [USAGE_MINOR_FAULTS] = 30, [USAGE_THREADS] = 2}};
    BEGIN(&test, "--stats", "--interval=1");
    tell(&test, 200, (struct event){EVENT_USAGE, .usage = &usage});
    tell(&test, 400, (struct event){EVENT_USAGE, .usage = &usage});
    end(&test, 500,
        " %user  %sys %wait syscall/s minflt/s majflt/s inblk/s oublk/s vcsw/s in"
        "vcsw/s msgrcv/s msgsnd/s threads   fds       RSS\n"
        "  40.0   0.0   0.0         0      120        0       0       0      0   "
        "     0        0        0       2     0       0 B\n");
}

RUN_TESTS(cmocka_unit_test(a_summary_counts_each_moment_of_a_recursion_once),
          cmocka_unit_test(a_tree_splits_total_and_self_time),
          cmocka_unit_test(a_profile_adds_samples_up_by_stack),
          cmocka_unit_test(a_flat_profile_gives_a_wait_to_its_function),
          cmocka_unit_test(io_has_the_same_figures_in_text_and_json),
          cmocka_unit_test(stats_are_rates_of_the_period))
