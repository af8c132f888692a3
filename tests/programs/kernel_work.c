/*
 * Does known amounts of what the kernel can count: kernel_work CALLS [held].
 *
 * The main thread calls getppid CALLS times, a thread named "worker" twice as often, and a child
 * named "child" three times as often. The main thread also touches PAGES new pages, and fails to
 * close descriptor 1234. If held, it does all that between two checkpoints.
 */
#include "checkpoint.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>

enum {
    PAGES = 500
};

static long calls;

static void work(const char *name, long count)
{
    if (name)
        prctl(PR_SET_NAME, name);
    for (long i = 0; i < count; i++)
        getppid();
}

static void *work_in_thread(void *unused)
{
    work("worker", 2 * calls);
    return unused;
}

static void touch_pages(void)
{
    size_t page = (size_t)getpagesize();
    volatile char *pages =
        mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    madvise((void *)pages, PAGES * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < PAGES; i++)
        pages[i * page] = 1;
    printf("pages %p\n", (void *)pages);
}

static void work_in_all(void)
{
    work(NULL, calls);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, work_in_thread, NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
    pid_t child = fork();
    if (child == 0) {
        work("child", 3 * calls);
        _exit(0);
    }
    CHECK(waitpid(child, NULL, 0) == child);
    touch_pages();
    CHECK(close(1234) != 0);
}

int main(int argc, char **argv)
{
    CHECK(argc > 1);
    calls = strtol(argv[1], NULL, 10);
    if (argc > 2)
        checkpoint("ready");
    work_in_all();
    if (argc > 2)
        checkpoint("done");
    return 0;
}
