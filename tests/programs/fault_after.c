/*
 * For LD_PRELOAD. Gives xtrace's engine a real fault, or a failed assertion if the number is odd,
 * in its FAULT_AFTER'th allocation from when it seizes a thread. The allocator stays broken
 * afterwards.
 */
#include <dlfcn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/ptrace.h>

void *__libc_calloc(size_t count, size_t size);

static long limit, made;

long ptrace(enum __ptrace_request request, ...)
{
    va_list args;
    va_start(args, request);
    int tid = va_arg(args, int);
    void *address = va_arg(args, void *);
    void *data = va_arg(args, void *);
    va_end(args);
    const char *text = getenv("FAULT_AFTER");
    if (request == PTRACE_SEIZE && text)
        limit = strtol(text, NULL, 10);
    return ((__typeof__(&ptrace))dlsym(RTLD_NEXT, "ptrace"))(request, tid, address, data);
}

void *calloc(size_t nmemb, size_t size)
{
    if (limit && ++made >= limit) {
        if (limit % 2)
            abort();
        __builtin_trap();
    }
    return __libc_calloc(nmemb, size);
}
