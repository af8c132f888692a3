/*
 * Makes millions of short library calls in each of two threads. One call of memset in the middle is
 * slow: the program prints how many nanoseconds that took.
 */
#include "checkpoint.h"

#include <pthread.h>
#include <string.h>
#include <time.h>

enum {
    CALLS = 2000000,
    LARGE = 64 << 20
};

/* Under its own name, the compiler would call it once. */
int *errno_location(void) __asm__("__errno_location");

static long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static void *work(void *large)
{
    char small[16];
    for (int i = 0; i < CALLS; i++) {
        if (large && i == CALLS / 2) {
            long start = now();
            memset(large, 1, LARGE);
            printf("%ld\n", now() - start);
        }
        memset(small, 0, sizeof small);
        CHECK(strlen(small) == 0 && errno_location());
    }
    return NULL;
}

int main(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, work, NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
    work(malloc(LARGE));
    return 0;
}
