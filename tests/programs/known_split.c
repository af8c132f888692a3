/*
 * Spends its time in known ways. Each argument is KIND=MILLISECONDS, or `idle=THREADS`, `rounds=N`
 * or `wait`. At the end it prints what it measured: for each kind, the nanoseconds that it spent on
 * a processor, queued for one, and blocked.
 */
#include "checkpoint.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>

#define MS INT64_C(1000000)

static int64_t now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (int64_t)time.tv_sec * 1000 * MS + time.tv_nsec;
}

static inline __attribute__((always_inline)) void spin(int ms)
{
    for (int64_t end = now(CLOCK_THREAD_CPUTIME_ID) + ms * MS; now(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

TRACED void compute(int ms)
{
    spin(ms);
}

TRACED void compute_more(int ms)
{
    spin(ms);
}

TRACED void work_in_kernel(int ms)
{
    static char block[1 << 16];
    int random = open("/dev/urandom", O_RDONLY);
    for (int64_t end = now(CLOCK_THREAD_CPUTIME_ID) + ms * MS; now(CLOCK_THREAD_CPUTIME_ID) < end;)
        CHECK(read(random, block, sizeof block) > 0);
    close(random);
}

TRACED void use_plugin(int ms)
{
    double (*cosine)(double) = dlsym(dlopen("libm.so.6", RTLD_NOW), "cos");
    for (int64_t end = now(CLOCK_THREAD_CPUTIME_ID) + ms * MS; now(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (int i = 0; i < 10000; i++)
            cosine(i * 1e10);
}

TRACED void nap(int ms)
{
    CHECK(usleep(ms * 1000) == 0);
}

/* Only its frame pointer leads out of this frame. */
TRACED void nap_under_array(int ms)
{
    volatile char array[ms];
    array[0] = 0;
    nap(ms + array[0]);
    array[0] = 1;
}

TRACED void wait_for_network(int ms)
{
    int ends[2], set = epoll_create1(0);
    struct epoll_event event = {EPOLLIN};
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    CHECK(epoll_ctl(set, EPOLL_CTL_ADD, ends[0], &event) == 0);
    CHECK(epoll_wait(set, &event, 1, ms) == 0);
    close(ends[0]), close(ends[1]), close(set);
}

TRACED void wait_for_pipe(int ms)
{
    int ends[2];
    CHECK(pipe(ends) == 0);
    CHECK(poll(&(struct pollfd){ends[0], POLLIN}, 1, ms) == 0);
    close(ends[0]), close(ends[1]);
}

/* One write, which a stop would cut short, in a frame that only a stop could get out of. */
TRACED void fill_pipe(int ms)
{
    static char block[1 << 18];
    int ends[2 + ms];
    CHECK(pipe(ends) == 0);
    if (fork() == 0) {
        close(ends[1]);
        nap(ms);
        while (read(ends[0], block, sizeof block) > 0)
            continue;
        _exit(0);
    }
    CHECK(write(ends[1], block, sizeof block) == sizeof block);
    close(ends[0]), close(ends[1]);
    wait(NULL);
}

TRACED void wait_for_lock(int ms)
{
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    int64_t end = now(CLOCK_REALTIME) + ms * MS;
    struct timespec deadline = {(time_t)(end / (1000 * MS)), (long)(end % (1000 * MS))};
    pthread_mutex_lock(&mutex);
    CHECK(pthread_mutex_timedlock(&mutex, &deadline) == ETIMEDOUT);
}

TRACED void wait_for_child(int ms)
{
    if (fork() == 0) {
        compute_more(ms);
        _exit(0);
    }
    CHECK(wait(NULL) > 0);
}

TRACED void flush_to_disk(int ms)
{
    static const char block[1 << 12];
    int file = open("flushed", O_WRONLY | O_CREAT, 0600);
    for (int64_t end = now(CLOCK_MONOTONIC) + ms * MS; now(CLOCK_MONOTONIC) < end;)
        CHECK(write(file, block, sizeof block) > 0 && fsync(file) == 0);
    close(file);
}

TRACED void *cruncher(void *ms)
{
    prctl(PR_SET_NAME, "cruncher");
    compute_more(*(int *)ms);
    return NULL;
}

TRACED void wait_for_thread(int ms)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, cruncher, &ms) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
}

TRACED void *idle_worker(void *unused)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t work = PTHREAD_COND_INITIALIZER;
    pthread_mutex_lock(&mutex);
    for (;;)
        pthread_cond_wait(&work, &mutex);
    return unused;
}

static struct kind {
    const char *name;
    void (*spend)(int ms);
    int ms;
    int64_t on_cpu, queued, wall;
} kinds[] = {
    {"compute", compute},
    {"compute_more", compute_more},
    {"kernel", work_in_kernel},
    {"plugin", use_plugin},
    {"sleep", nap},
    {"network", wait_for_network},
    {"pipe", wait_for_pipe},
    {"fill", fill_pipe},
    {"lock", wait_for_lock},
    {"child", wait_for_child},
    {"disk", flush_to_disk},
    {"thread", wait_for_thread},
    {"array", nap_under_array},
    {NULL},
};

static void add_clocks(struct kind *kind, int sign)
{
    char text[80] = {0};
    int file = open("/proc/thread-self/schedstat", O_RDONLY);
    CHECK(read(file, text, sizeof text - 1) > 0);
    close(file);
    kind->queued += sign * strtoll(strchr(text, ' '), NULL, 10);
    kind->on_cpu += sign * now(CLOCK_THREAD_CPUTIME_ID);
    kind->wall += sign * now(CLOCK_MONOTONIC);
}

TRACED void run_round(void)
{
    for (struct kind *kind = kinds; kind->name; kind++) {
        if (kind->ms) {
            add_clocks(kind, -1);
            kind->spend(kind->ms);
            add_clocks(kind, 1);
        }
    }
}

int main(int argc, char **argv)
{
    int rounds = 1, waits = 0;
    for (int i = 1; i < argc; i++) {
        char *rest = argv[i], *name = strsep(&rest, "=");
        int number = rest ? (int)strtol(rest, NULL, 10) : 0;
        for (struct kind *kind = kinds; kind->name; kind++)
            kind->ms = strcmp(name, kind->name) == 0 ? number : kind->ms;
        for (pthread_t thread; strcmp(name, "idle") == 0 && number--;)
            CHECK(pthread_create(&thread, NULL, idle_worker, NULL) == 0);
        if (strcmp(name, "rounds") == 0)
            rounds = number;
        waits |= strcmp(name, "wait") == 0;
    }
    if (waits)
        checkpoint("ready");
    while (rounds--)
        run_round();
    if (waits)
        checkpoint("done");
    for (struct kind *kind = kinds; kind->name; kind++)
        if (kind->ms)
            printf("%s %lld %lld %lld\n", kind->name, (long long)kind->on_cpu,
                   (long long)kind->queued, (long long)(kind->wall - kind->on_cpu - kind->queued));
    return 0;
}
