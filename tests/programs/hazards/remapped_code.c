/* One thread changes the mapping of patched code while another forks children that run it. */
#include "hazard.h"

static volatile bool forking;

static void *remap(void *unused)
{
    size_t page_size = (size_t)getpagesize();
    void *page = (void *)((uintptr_t)tick & ~(page_size - 1));
    do {
        CHECK(mprotect(page, page_size, PROT_READ | PROT_EXEC) == 0);
        CHECK(madvise(page, page_size, MADV_DONTNEED) == 0);
    } while (forking);
    return unused;
}

static void run(void)
{
    tick_times(HOT);
    forking = true;
    pthread_t remapper = start_thread(remap);
    for (int i = 0; i < 40; i++) {
        pid_t child = fork();
        tick_times(3);
        if (child == 0)
            _exit(0);
        expect_exit(child, 0);
    }
    forking = false;
    join_thread(remapper);
}
