/*
 * After a checkpoint, closes descriptors 1000, 1001 and so on, one every 10 ms. Its first thread
 * meanwhile waits at a second checkpoint, after which it sleeps for a long second.
 */
#include "checkpoint.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <time.h>

static void *step(void *unused)
{
    for (int number = 1000;; number++) {
        close(number);
        clock_nanosleep(CLOCK_MONOTONIC, 0, &(struct timespec){.tv_nsec = 10000000}, NULL);
    }
    return unused;
}

int main(void)
{
    pthread_t stepper;
    checkpoint("ready");
    CHECK(pthread_create(&stepper, NULL, step, NULL) == 0);
    checkpoint("stepping");
    syscall(SYS_nanosleep, &(struct timespec){1, 100000000}, NULL);
    checkpoint("slept");
    return 0;
}
