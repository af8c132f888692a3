/* Usage: crowd threads|children COUNT. The threads all live at once; the children, in turn. */
#include "hazard.h"

static pthread_barrier_t all_started;

static void *work(void *unused)
{
    tick();
    pthread_barrier_wait(&all_started);
    return unused;
}

static void run_threads(int count)
{
    pthread_t *threads = calloc(count, sizeof *threads);
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 16);
    pthread_barrier_init(&all_started, NULL, count + 1);
    for (int i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], &small, work, NULL) == 0);
    checkpoint("all started");
    pthread_barrier_wait(&all_started);
    for (int i = 0; i < count; i++)
        join_thread(threads[i]);
    free(threads);
}

static void run_children(int count)
{
    for (int i = 0; i < count; i++) {
        pid_t child = fork();
        if (child == 0) {
            tick();
            _exit(0);
        }
        expect_exit(child, 0);
    }
}

static void run(void)
{
    (has_argument("threads") ? run_threads : run_children)(atoi(arguments[2]));
}
