/* Usage: perf_probe TYPE CONFIG user|kernel. Succeeds if the kernel lets it open that event. */
#include "checkpoint.h"

#include <linux/perf_event.h>
#include <string.h>
#include <sys/syscall.h>

int main(int argc, char **argv)
{
    CHECK(argc == 4);
    struct perf_event_attr event = {
        .size = sizeof event,
        .type = atoi(argv[1]),
        .config = atoi(argv[2]),
        .exclude_kernel = strcmp(argv[3], "user") == 0,
        .exclude_hv = 1,
    };
    return syscall(SYS_perf_event_open, &event, 0, -1, -1, 0) < 0;
}
