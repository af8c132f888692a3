#include "sources/perf/closer.h"

#include "base/types.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static void keep_only_perf_events(int other)
{
    static const char perf_event[] = "anon_inode:[perf_event]";
    DIR *descriptors = opendir("/proc/self/fd");
    if (!descriptors)
        _exit(EXIT_FAILURE);
    for (struct dirent *entry; (entry = readdir(descriptors));) {
        char target[sizeof perf_event] = {0};
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd != other && fd != dirfd(descriptors) &&
            readlinkat(dirfd(descriptors), entry->d_name, target, sizeof target - 1) > 0 &&
            strcmp(target, perf_event) != 0)
            close(fd);
    }
    closedir(descriptors);
}

void closer_start(void)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    if (fork() != 0) {
        close(ends[0]); /* the other end stays open until exit */
        return;
    }
    prctl(PR_SET_NAME, "xt-closer");
    keep_only_perf_events(ends[0]);
    char nothing;
    _exit(chdir("/") == 0 && read(ends[0], &nothing, 1) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}
