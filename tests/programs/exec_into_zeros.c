/*
 * With an argument, a thread executes that program. With none, it checks that nothing has written
 * to its data, which as a static PIE covers the addresses where the program before it had
 * libraries.
 */
#include "checkpoint.h"

#include <pthread.h>

static volatile long zeros[(1 << 20) / sizeof(long)];

static void *execute(void *program)
{
    execl(program, program, NULL);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    if (argc > 1) {
        CHECK(pthread_create(&thread, NULL, execute, argv[1]) == 0);
        pthread_join(thread, NULL);
        return 1;
    }
    for (size_t i = 0; i < sizeof zeros / sizeof *zeros; i++)
        CHECK(zeros[i] == 0);
    return 0;
}
