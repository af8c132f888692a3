/* Arguments that a tracer cannot read, or can read only in part. */
#include "hazard.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>

#define FAILS(call, code) CHECK((call) == -1 && errno == (code))

/* Hidden from the compiler, which would warn. */
static char *volatile wild[] = {NULL, (char *)1, (char *)-1, (char *)(UINT64_C(1) << 55)};
static volatile size_t enormous = SIZE_MAX / 2;

static void pass_wild_pointer(char *pointer)
{
    FAILS(access(pointer, F_OK), EFAULT);
    FAILS(stat("/", (struct stat *)pointer), EFAULT);
    FAILS(writev(STDOUT_FILENO, (struct iovec *)pointer, 2), EFAULT);
    FAILS(write(-1, pointer, enormous), EBADF);
}

static void pass_strings_at_edge(char *edge, char *untouched)
{
    edge[-2] = '/';
    edge[-1] = '\0';
    CHECK(access(edge - 2, F_OK) == 0 && strlen(edge - 2) == 1);
    edge[-1] = '/';
    FAILS(access(edge - 2, F_OK), EFAULT);
    FAILS(write(-1, edge - 2, enormous), EBADF);
    CHECK(strncmp(edge - 2, "/x", 100) != 0 && strnlen(edge - 2, 2) == 2);

    madvise(untouched, PAGE, MADV_DONTNEED);
    FAILS(access(untouched, F_OK), ENOENT);
}

static void run(void)
{
    char *pages = map_pages(3, PROT_READ | PROT_WRITE);
    CHECK(mprotect(pages + PAGE, PAGE, PROT_NONE) == 0);
    /* Reading past the end of a mapped file raises SIGBUS, not SIGSEGV. */
    int empty = memfd_create("empty", 0);
    char *past_end = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, empty, 0);
    for (int i = 0; i < HOT / 2; i++) {
        pass_wild_pointer(i % 5 == 4 ? past_end : wild[i % 5]);
        pass_strings_at_edge(pages + PAGE, pages + 2 * PAGE);
        tick_times(2);
    }
    munmap(pages, 3 * PAGE);
    munmap(past_end, PAGE);
    close(empty);
}
