/* The views that name a cause, each given a fixed list of events. */
#include "showing.h"

#include "model/happening.h"
#include "model/process.h"
#include "symbols/unwind/stack.h"

#include <errno.h>
#include <sys/wait.h>

static void sample_in(struct showing_under_test *test, unsigned ms, const char *function,
                      struct sample sample)
{
    const struct location *frames[] = {function_named(function), function_named("main")};
    sample.comm = test->thread.comm;
    sample.frames = frames;
    sample.frame_count = COUNT_OF(frames);
    tell(test, ms, (struct event){EVENT_SAMPLE, .sample = &sample});
}

TEST(an_explanation_leaves_out_the_wait_for_work)
{
    struct showing_under_test test;
    BEGIN(&test, "--explain");
    sample_in(&test, 0, "serve",
              (struct sample){ACTIVITY_NETWORK, 600 * NS_PER_MS, .awaits_work = true});
    sample_in(&test, 600, "save", (struct sample){ACTIVITY_DISK, 300 * NS_PER_MS});
    sample_in(&test, 900, "parse", (struct sample){ACTIVITY_USER, 100 * NS_PER_MS});
    tell(&test, 1000, (struct event){EVENT_SAMPLED, .sampled_time = NS_PER_SECOND});
    end(&test, 1000,
        "It waits for the disk in save (shop) for 75% of its busy time.\n"
        "Where 1.00 s of wall-clock time went, but for 600 ms of waiting for work\n"
        "  75.0%    300 ms  disk\n"
        "         75.0%  main > save\n"
        "  25.0%    100 ms  user CPU\n"
        "         25.0%  main > parse\n"
        "To dig further:\n"
        "  xtrace --profile=io true\n"
        "  xtrace --profile -o cpu.svg true\n");
}

TEST(a_stall_is_the_gap_between_two_waits_less_the_probes_cost)
{
    struct showing_under_test test;
    const struct callee *wait = callee_create(CALL_SYSCALL, "epoll_wait", "kernel", abis[0]);
    BEGIN(&test, "--stalls");
    leave(&test, 10, enter(&test, 0, &(struct call){wait}));
    leave(&test, 100, enter(&test, 59, &(struct call){wait}));
    sample_in(&test, 150, "render", (struct sample){ACTIVITY_USER, 80 * NS_PER_MS});
    test.thread.overhead = 10 * NS_PER_MS;
    leave(&test, 200, enter(&test, 190, &(struct call){wait}));
    end(&test, 200,
        "The event loop stalled once, for 80.0 ms, most of all in render (shop).\n"
        "80.0 ms at 00:00:01.100 in thread 40 (shop)\n"
        "  100.0%  user CPU          main > render\n");
}

static void run_program(struct showing_under_test *test, unsigned ms, const char *name)
{
    const struct process_facts facts = {PROCESS_EXECUTED, test->speaker->pid, .arguments = name,
                                        .arguments_size = strlen(name) + 1};
    tell(test, ms, (struct event){EVENT_PROCESS, .process = &facts});
}

static void exit_with(struct showing_under_test *test, unsigned ms, const struct thread *thread,
                      int status)
{
    test->speaker = thread;
    tell(test, ms, (struct event){EVENT_THREAD_END, .end = {THREAD_EXITED, W_EXITCODE(status, 0)}});
}

TEST(the_chain_of_a_build_leaves_out_what_ran_beside_it)
{
    struct showing_under_test test;
    struct thread quick, slow, last;
    BEGIN(&test, "--processes");
    run_program(&test, 0, "make");
    spawn(&test, 10, &quick, 41, 41);
    run_program(&test, 10, "quick");
    spawn(&test, 20, &slow, 42, 42);
    run_program(&test, 20, "slow");
    exit_with(&test, 100, &quick, 0);
    exit_with(&test, 620, &slow, 0);
    spawn(&test, 630, &last, 43, 43);
    run_program(&test, 630, "link");
    exit_with(&test, 830, &last, 2);
    end(&test, 900,
        "4 processes took 900 ms, and used 0 ns of CPU time\n"
        "* marks the chain that set that time. Its longest link, at 600 ms: slow\n"
        "\n"
        "      pid     start      wall      user    system   peak RSS end      command\n"
        "*      40      0 ns    900 ms      0 ns      0 ns        0 B exit 0   make\n"
        "       41   10.0 ms   90.0 ms      0 ns      0 ns        0 B exit 0     quick\n"
        "*      42   20.0 ms    600 ms      0 ns      0 ns        0 B exit 0     slow\n"
        "*      43    630 ms    200 ms      0 ns      0 ns        0 B exit 2     link\n");
}

static const struct callee *lock_function(struct showing_under_test *test, const char *name)
{
    struct callee *callee = callee_create(CALL_FUNCTION, name, "libc.so.6", abis[0]);
    test->view->prepare(test->view, callee);
    return callee;
}

TEST(a_wait_for_a_lock_is_charged_to_its_holder)
{
    struct showing_under_test test;
    struct thread waiter;
    BEGIN(&test, "--locks");
    const struct call lock = {lock_function(&test, "pthread_mutex_lock"),
                              .words.integers = {0x5000}};
    const struct call unlock = {lock_function(&test, "pthread_mutex_unlock"),
                                .words.integers = {0x5000}};
    struct call taking = lock, waiting = lock, giving = unlock;
    struct frame hog = {function_named("hog")}, victim = {function_named("victim")};
    test.stack = &(struct stack){.frames = {&hog, 1}};
    leave(&test, 10, enter(&test, 10, &taking));
    test.stack = &(struct stack){.frames = {&victim, 1}};
    spawn(&test, 20, &waiter, 40, 41);
    enter(&test, 30, &waiting);
    test.speaker = &test.thread;
    leave(&test, 100, enter(&test, 100, &giving));
    test.speaker = &waiter;
    leave(&test, 100, &waiting);
    leave(&test, 105, enter(&test, 105, &giving));
    end(&test, 200,
        " acquisitions    contended       waited         held  lock\n"
        "            2            1      70.0 ms      95.0 ms  mutex@0x5000\n"
        "\n"
        "mutex@0x5000\n"
        "  waited 70.0 ms (acquisitions 1, contended 1)\n"
        "      victim in shop\n"
        "  held 90.0 ms, while others waited 70.0 ms (acquisitions 1, contended 0)\n"
        "      hog in shop\n");
}

TEST(a_refused_kill_names_its_target_and_error)
{
    struct showing_under_test test;
    BEGIN(&test, "--snoop=kill");
    const struct happening kill = {SNOOP_KILL, AT(5), &test.thread, EPERM,
                                   .kill = {SIGTERM, RECIPIENT_PROCESS, 77, "db\033"}};
    tell(&test, 5, (struct event){EVENT_HAPPENING, .happening = &kill});
    end(&test, 10,
        "     40 shop            kill   sent SIGTERM to 77 (db\\033) = -1 EPERM (Operation not "
        "permitted)\n");
}

RUN_TESTS(cmocka_unit_test(an_explanation_leaves_out_the_wait_for_work),
          cmocka_unit_test(a_stall_is_the_gap_between_two_waits_less_the_probes_cost),
          cmocka_unit_test(the_chain_of_a_build_leaves_out_what_ran_beside_it),
          cmocka_unit_test(a_wait_for_a_lock_is_charged_to_its_holder),
          cmocka_unit_test(a_refused_kill_names_its_target_and_error))
