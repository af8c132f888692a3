/* Does a known amount of everything that --stats counts, and prints what getrusage says of it. */
#define _GNU_SOURCE
#include "checkpoint.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <time.h>

enum {
    ROUNDS = 300,
    NAPS = 40,
    THREADS = 3,
    PAGES = 2000,
};

static pthread_barrier_t all_started;
static char data[1 << 20];

static void *nap(void *unused)
{
    pthread_barrier_wait(&all_started);
    for (int i = 0; i < NAPS; i++)
        usleep(500);
    return unused;
}

static void run_threads(void)
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&all_started, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, nap, NULL) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

/* Each round sends three messages and receives two. Files and failures are no messages. */
static void exchange(void)
{
    int ends[2], pair[2], zero = open("/dev/zero", O_RDWR);
    CHECK(pipe2(ends, O_NONBLOCK) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    struct iovec byte = {data, 1};
    struct mmsghdr two[] = {{{.msg_iov = &byte, 1}}, {{.msg_iov = &byte, 1}}};
    for (int round = 0; round < ROUNDS; round++) {
        CHECK(write(ends[1], data, 5) == 5 && read(ends[0], data, 5) == 5);
        CHECK(read(ends[0], data, 5) < 0 && read(zero, data, 1) == 1 && write(zero, data, 1) == 1);
        CHECK(sendmmsg(pair[0], two, 2, 0) == 2 && recv(pair[1], data, 2, 0) == 2);
    }
}

static void use_disk(void)
{
    int fd = open("file", O_RDWR | O_CREAT, 0600);
    CHECK(write(fd, data, sizeof data) == sizeof data && fsync(fd) == 0);
    CHECK(posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED) == 0);
    CHECK(pread(fd, data, sizeof data, 0) == sizeof data);
}

static void touch_pages(void)
{
    size_t page = (size_t)getpagesize();
    char *pages = mmap(NULL, PAGES * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pages, PAGES * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < PAGES; i++)
        pages[i * page] = 1;
}

static void compute(void)
{
    for (clock_t until = clock() + CLOCKS_PER_SEC / 10; clock() < until;)
        for (volatile int i = 0; i < 1000000; i++)
            continue;
}

static long long nanoseconds(struct timeval time)
{
    return time.tv_sec * 1000000000LL + time.tv_usec * 1000LL;
}

int main(void)
{
    struct rusage before, after;
    checkpoint("ready");
    getrusage(RUSAGE_SELF, &before);
    run_threads();
    exchange();
    use_disk();
    touch_pages();
    compute();
    getrusage(RUSAGE_SELF, &after);
#define SHOW(name, field) printf(name " %ld\n", after.field - before.field)
    SHOW("inblk", ru_inblock);
    SHOW("oublk", ru_oublock);
    SHOW("vcsw", ru_nvcsw);
    SHOW("invcsw", ru_nivcsw);
    SHOW("minflt", ru_minflt);
    printf("user_ns %lld\n", nanoseconds(after.ru_utime) - nanoseconds(before.ru_utime));
    printf("system_ns %lld\n", nanoseconds(after.ru_stime) - nanoseconds(before.ru_stime));
    checkpoint("done");
    return 0;
}
