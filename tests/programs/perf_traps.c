/* Has a perf event send it SIGTRAP, which it blocks or ignores for a while. */
#include "checkpoint.h"

#include <linux/perf_event.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

static volatile int handled;

static void count(int signal __attribute__((unused)))
{
    handled++;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    int blocks = strcmp(argv[1], "blocked") == 0;
    sigset_t trap;
    sigemptyset(&trap);
    sigaddset(&trap, SIGTRAP);
    signal(SIGTRAP, blocks ? count : SIG_IGN);
    CHECK(sigprocmask(blocks ? SIG_BLOCK : SIG_UNBLOCK, &trap, NULL) == 0);
    volatile char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof attributes,
        .config = PERF_COUNT_SW_PAGE_FAULTS_MIN,
        .sample_period = 1,
        .exclude_kernel = 1,
        .remove_on_exec = 1,
        .sigtrap = 1,
    };
    int event = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0);
    if (event < 0)
        return 77;
    *page = 1;
    CHECK(close(event) == 0 && handled == 0);
    CHECK(sigprocmask(SIG_UNBLOCK, &trap, NULL) == 0 && handled == blocks);
    return 0;
}
