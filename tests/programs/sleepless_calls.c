/* Makes calls that hardly sleep, most of them while a signal comes that it ignores. */
#include "filters.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>

enum {
    SIZE = 4 << 20,
    PAGE = 4096,
};

static char bytes[SIZE];

/* One for each call, or a slow tracer would leave it no time to run. */
static void signal_soon(void)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGWINCH};
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0 &&
          timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, 500000}}, NULL) == 0);
}

int main(void)
{
    int from = memfd_create("from", 0);
    int random = open("/dev/urandom", O_RDONLY);
    CHECK(pwrite(from, "last", 4, SIZE - 4) == 4);
    for (int way = 0; way < 2; way++) {
        int to = memfd_create("to", 0);
        off64_t offset = 0;
        signal_soon();
        CHECK((way ? sendfile64(to, from, &offset, SIZE)
                   : copy_file_range(from, &offset, to, NULL, SIZE, 0)) == SIZE);
        CHECK(offset == SIZE && pread(to, bytes, 8, SIZE - 4) == 4 && bytes[0] == 'l');
    }
    signal_soon();
    CHECK(pread(random, bytes, SIZE, 0) == SIZE);
    signal_soon();
    CHECK(preadv(random, (struct iovec[]){{bytes, PAGE}, {bytes + PAGE, SIZE - PAGE}}, 2, 0) ==
          SIZE);
    /* The kernel restarts this only if it can write down the time that is left. */
    static const struct timespec constant = {0, 5000000};
    signal_soon();
    CHECK(syscall(SYS_ppoll, NULL, 0, &constant, NULL, 0) == 0);

    /* No signal is behind this one, and no number of tries would get past it. */
    answer_syscall(SYS_writev, SECCOMP_RET_ERRNO | EINTR);
    CHECK(writev(from, NULL, 0) < 0 && errno == EINTR);
    return 0;
}
