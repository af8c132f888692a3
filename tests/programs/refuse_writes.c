/*
 * For LD_PRELOAD. Once the file named by REFUSE_WRITES_AFTER exists, xtrace's engine can no longer
 * write to a target's code, in either of the two ways.
 */
#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <unistd.h>

#define NEXT(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static bool refuses(void)
{
    const char *cue = getenv("REFUSE_WRITES_AFTER");
    if (!cue || access(cue, F_OK) != 0)
        return false;
    errno = EIO;
    return true;
}

long ptrace(enum __ptrace_request request, ...)
{
    va_list args;
    va_start(args, request);
    pid_t tid = va_arg(args, pid_t);
    void *address = va_arg(args, void *);
    void *data = va_arg(args, void *);
    va_end(args);
    return request == PTRACE_POKETEXT && refuses() ? -1 : NEXT(ptrace)(request, tid, address, data);
}

ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset)
{
    return refuses() ? -1 : NEXT(pwrite)(fd, buf, n, offset);
}
