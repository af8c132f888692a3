/*
 * Usage: scaled threads|convoy|depth|select SIZE. Work that grows in proportion to SIZE: threads
 * that live at once, or levels of a recursion, each of which allocates and locks; or the bits of a
 * set. It prints how often its first thread left the processor of its own accord.
 */
#include "checkpoint.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/select.h>

enum {
    STEPS_PER_THREAD = 200,
    SELECTS = 100
};

static pthread_barrier_t all_started;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void *volatile block;
static int is_convoy; /* the holder gives way, so that the other threads queue for the lock */

TRACED void step(void)
{
    pthread_mutex_lock(&mutex);
    free(block);
    block = malloc(64);
    if (is_convoy)
        sched_yield();
    pthread_mutex_unlock(&mutex);
}

static void *work(void *unused)
{
    for (int i = 0; i < STEPS_PER_THREAD; i++)
        step();
    pthread_barrier_wait(&all_started);
    return unused;
}

static void run_threads(int count)
{
    pthread_t *threads = calloc(count, sizeof *threads);
    pthread_barrier_init(&all_started, NULL, count);
    for (int i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, work, NULL) == 0);
    for (int i = 0; i < count; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    free(threads);
}

TRACED void descend(int depth)
{
    step();
    if (depth > 1)
        descend(depth - 1);
    __asm__ volatile(""); /* or the recursion becomes a loop */
}

static void run_selects(int bits)
{
    fd_set *set = calloc(bits / 8 + sizeof *set, 1);
    for (int i = 0; i < SELECTS; i++)
        CHECK(select(bits, set, NULL, NULL, &(struct timeval){0}) == 0);
    free(set);
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    int size = atoi(argv[2]);
    is_convoy = strcmp(argv[1], "convoy") == 0;
    if (is_convoy || strcmp(argv[1], "threads") == 0)
        run_threads(size);
    else if (strcmp(argv[1], "depth") == 0)
        descend(size);
    else
        run_selects(size);
    struct rusage usage;
    CHECK(getrusage(RUSAGE_THREAD, &usage) == 0);
    printf("%ld\n", usage.ru_nvcsw);
    return 0;
}
