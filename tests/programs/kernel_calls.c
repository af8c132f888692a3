/*
 * Usage: kernel_calls N [THREADS]. Calls the kernel's vfs_fallocate, which nothing else in a guest
 * does, N times in each of: an older thread, THREADS new ones (1), a child and the main thread.
 */
#include "checkpoint.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/wait.h>

static long calls;
static pthread_barrier_t start;

static void *call(void *name)
{
    prctl(PR_SET_NAME, name);
    for (long i = 0; i < calls; i++)
        CHECK(fallocate(STDIN_FILENO, 0, 0, 0) < 0 && errno == EINVAL);
    return NULL;
}

static void *call_later(void *name)
{
    pthread_barrier_wait(&start);
    return call(name);
}

int main(int argc, char **argv)
{
    CHECK(argc >= 2);
    calls = strtol(argv[1], NULL, 10);
    pthread_t older, newer;
    pthread_barrier_init(&start, NULL, 2);
    CHECK(pthread_create(&older, NULL, call_later, "older") == 0);
    checkpoint("ready");
    pthread_barrier_wait(&start);
    for (long left = argc > 2 ? strtol(argv[2], NULL, 10) : 1; left; left--) {
        CHECK(pthread_create(&newer, NULL, call, "newer") == 0);
        pthread_join(newer, NULL);
    }
    pthread_join(older, NULL);
    if (fork() == 0) {
        call("child");
        _exit(0);
    }
    int status;
    CHECK(wait(&status) > 0 && status == 0);
    call("main");
    checkpoint("done");
}
