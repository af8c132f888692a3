#include "base/descriptors.h"

#include "base/vec.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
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

static VEC(int) inherited;

void descriptors_note_inherited(void)
{
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd > STDERR_FILENO && fcntl(fd, F_GETFD) == 0)
            vec_push(&inherited, fd);
    }
    closedir(folder);
}

void descriptors_close_inherited(void)
{
    while (inherited.count)
        close(inherited.items[--inherited.count]);
}
