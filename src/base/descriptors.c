#include "base/descriptors.h"

#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    KEPT_FREE = 6
};

int descriptor_keep(int fd)
{
    struct rlimit limit;
    if (fd < 0 || getrlimit(RLIMIT_NOFILE, &limit) != 0 || (rlim_t)fd + KEPT_FREE < limit.rlim_cur)
        return fd;
    close(fd);
    errno = EMFILE;
    return -1;
}
