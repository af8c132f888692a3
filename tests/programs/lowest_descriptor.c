/* One thread counts on getting the lowest free descriptor, while another starts many more. */
#include "checkpoint.h"

#include <pthread.h>
#include <sys/resource.h>

enum {
    THREADS = 24
};

static pthread_barrier_t all_started;
static volatile int is_done;

static void *wait_for_all(void *unused)
{
    pthread_barrier_wait(&all_started);
    return unused;
}

static void *keep_opening(void *unused)
{
    int lowest = dup(STDIN_FILENO);
    while (!is_done)
        CHECK(close(lowest) == 0 && dup(STDIN_FILENO) == lowest);
    return unused;
}

int main(void)
{
    /* With none to spare, a tracer that takes one is caught whatever the timing. */
    int lowest = dup(STDIN_FILENO);
    rlim_t limit = (rlim_t)lowest + 1;
    CHECK(close(lowest) == 0 && setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit, limit}) == 0);
    pthread_t opener, threads[THREADS];
    CHECK(pthread_barrier_init(&all_started, NULL, THREADS) == 0);
    CHECK(pthread_create(&opener, NULL, keep_opening, NULL) == 0);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, wait_for_all, NULL) == 0);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    is_done = 1;
    return pthread_join(opener, NULL);
}
