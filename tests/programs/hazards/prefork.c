/* A server that forks its workers before any work. Each counts its own context switches. */
#include "hazard.h"

#include <sys/resource.h>

enum {
    WORKERS = 3,
    CALLS = 5000
};

static void run(void)
{
    pid_t workers[WORKERS];
    for (int i = 0; i < WORKERS; i++) {
        workers[i] = fork();
        if (workers[i] == 0) {
            tick_times(CALLS);
            struct rusage usage;
            getrusage(RUSAGE_SELF, &usage);
            printf("%ld switches\n", usage.ru_nvcsw);
            report_ticks();
            _exit(0);
        }
    }
    for (int i = 0; i < WORKERS; i++)
        expect_exit(workers[i], 0);
}
