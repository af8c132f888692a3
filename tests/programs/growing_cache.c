/* Three threads renew a cache and check it, from "ready" until the input ends. */
#include "checkpoint.h"

#include <pthread.h>
#include <signal.h>

enum {
    THREADS = 3,
    SLOTS = 100000,
};

static volatile sig_atomic_t is_running, is_over;
static pthread_barrier_t filled;

static void *renew(void *unused __attribute__((unused)))
{
    unsigned **cache = calloc(SLOTS, sizeof *cache);
    for (unsigned i = 0; i < SLOTS; i++)
        *(cache[i] = malloc(sizeof i)) = i;
    pthread_barrier_wait(&filled);
    for (unsigned i = 0; !is_over; i++) {
        CHECK(*cache[i % SLOTS] == i);
        free(cache[i % SLOTS]);
        *(cache[i % SLOTS] = malloc(sizeof i)) = i + SLOTS;
        if (!is_running || i % 500 == 0)
            usleep(1000);
    }
    for (unsigned i = 0; i < SLOTS; i++)
        free(cache[i]);
    free(cache);
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&filled, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, renew, NULL) == 0);
    pthread_barrier_wait(&filled);
    checkpoint("ready");
    is_running = 1;
    checkpoint("running");
    is_over = 1;
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    return 0;
}
