/* Cancels threads that are blocked at a hot syscall. Their cleanup handlers must run. */
#include "hazard.h"

#include <semaphore.h>

static int ends[2];
static sem_t about_to_block;
static int cleaned;

static void clean_up(void *unused)
{
    (void)unused;
    tick();
    cleaned++;
}

static void *block(void *unused)
{
    char byte;
    pthread_cleanup_push(clean_up, NULL);
    for (int i = 0; i < 30; i++) {
        CHECK(read(ends[0], &byte, 0) == 0);
        tick();
    }
    sem_post(&about_to_block);
    CHECK(read(ends[0], &byte, 1) == 1);
    pthread_cleanup_pop(false);
    return unused;
}

static void run(void)
{
    CHECK(pipe(ends) == 0 && sem_init(&about_to_block, false, 0) == 0);
    cleaned = 0;
    for (int i = 0; i < 10; i++) {
        pthread_t thread = start_thread(block);
        sem_wait(&about_to_block);
        usleep(i % 2 * 1000); /* half are cancelled on their way in */
        CHECK(pthread_cancel(thread) == 0 && join_thread(thread) == PTHREAD_CANCELED);
    }
    printf("%d cleaned\n", cleaned);
    close(ends[0]);
    close(ends[1]);
}
