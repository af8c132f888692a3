/* A server with idle threads, and the one fault that its argument names. It runs until killed. */
#include "checkpoint.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <time.h>

static pthread_mutex_t accounts = PTHREAD_MUTEX_INITIALIZER, ledger = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both;
static struct sockaddr_in silent_server;
static int listener, own_lock;

static pthread_t start(void *(*run)(void *))
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, run, NULL) == 0);
    return thread;
}

static int listen_at(struct sockaddr_in *address)
{
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    *address = (struct sockaddr_in){AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    CHECK(bind(fd, (void *)address, sizeof *address) == 0 && listen(fd, 8) == 0);
    CHECK(getsockname(fd, (void *)address, &(socklen_t){sizeof *address}) == 0);
    return fd;
}

TRACED void *await_job(void *unused)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t has_job = PTHREAD_COND_INITIALIZER;
    pthread_mutex_lock(&lock);
    while (!unused)
        pthread_cond_wait(&has_job, &lock);
    return unused;
}

TRACED void *await_client(void *unused)
{
    CHECK(accept(listener, NULL, NULL) >= 0);
    return unused;
}

TRACED void *await_request(void *unused)
{
    struct sockaddr_in address;
    int own = listen_at(&address), client = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(connect(client, (void *)&address, sizeof address) == 0);
    CHECK(read(accept(own, NULL, NULL), &(char){0}, 1) == 1);
    return unused;
}

static long cpu_milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

TRACED void checksum(long milliseconds)
{
    for (long end = cpu_milliseconds() + milliseconds; cpu_milliseconds() < end;)
        for (volatile int i = 0; i < 200000; i++)
            continue;
}

TRACED void *compute(void *unused)
{
    while (!unused)
        checksum(1000);
    return unused;
}

TRACED void *read_zeroes(void *unused)
{
    static char zeroes[1 << 22];
    for (int fd = open("/dev/zero", O_RDONLY); !unused;)
        CHECK(read(fd, zeroes, sizeof zeroes) > 0);
    return unused;
}

TRACED void *retry_later(void *unused)
{
    while (!unused)
        usleep(20000);
    return unused;
}

TRACED void *ask_database(void *unused)
{
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(connect(fd, (void *)&silent_server, sizeof silent_server) == 0);
    CHECK(recv(fd, &(char){0}, 1, 0) == 1);
    return unused;
}

TRACED void *write_log(void *unused)
{
    int ends[2];
    CHECK(pipe(ends) == 0);
    while (!unused)
        CHECK(write(ends[1], (char[4096]){0}, 4096) > 0);
    return unused;
}

TRACED void *deposit(void *unused)
{
    pthread_mutex_lock(&accounts);
    pthread_barrier_wait(&both);
    pthread_mutex_lock(&ledger);
    return unused;
}

TRACED void *audit(void *unused)
{
    pthread_mutex_lock(&ledger);
    start(deposit);
    pthread_barrier_wait(&both);
    pthread_mutex_lock(&accounts);
    return unused;
}

TRACED void *look_up(void *unused)
{
    pthread_mutex_lock(&accounts);
    return unused;
}

TRACED void *shut_down(void *unused)
{
    pthread_mutex_lock(&accounts);
    pthread_join(start(look_up), NULL);
    return unused;
}

TRACED void *reload(void *unused)
{
    pthread_mutex_lock(&accounts);
    for (int i = 0; i < 3; i++)
        start(look_up);
    sleep(600);
    return unused;
}

TRACED void *take_own_lock(void *unused)
{
    while (!unused) {
        while (__atomic_exchange_n(&own_lock, 2, __ATOMIC_ACQUIRE))
            syscall(SYS_futex, &own_lock, FUTEX_WAIT_PRIVATE, 2, NULL);
        usleep(5000);
        __atomic_store_n(&own_lock, 0, __ATOMIC_RELEASE);
        syscall(SYS_futex, &own_lock, FUTEX_WAKE_PRIVATE, 1);
        usleep(100);
    }
    return unused;
}

TRACED void resolve_name(void)
{
    int ends[2];
    CHECK(pipe(ends) == 0 && poll(&(struct pollfd){ends[0], POLLIN}, 1, 120) == 0);
    close(ends[0]);
    close(ends[1]);
}

static void run_loop(int pause, void (*handle)(void))
{
    struct epoll_event event = {EPOLLIN};
    int set = epoll_create1(0);
    CHECK(epoll_ctl(set, EPOLL_CTL_ADD, listener, &event) == 0);
    while (epoll_wait(set, &event, 1, pause) <= 0)
        handle();
}

TRACED void *swap_tables(void *unused)
{
    static pthread_rwlock_t tables[] = {PTHREAD_RWLOCK_INITIALIZER, PTHREAD_RWLOCK_INITIALIZER};
    static _Atomic int arrivals;
    int first = arrivals++;
    pthread_rwlock_wrlock(&tables[first]);
    pthread_barrier_wait(&both);
    pthread_rwlock_rdlock(&tables[!first]);
    return unused;
}

TRACED void render(void)
{
    checksum(20);
    __asm__ volatile("");
}

TRACED void *one_request(void *unused)
{
    checksum(2);
    __asm__ volatile("");
    return unused;
}

TRACED void *thread_per_request(void *unused)
{
    while (pthread_join(start(one_request), NULL) == 0)
        usleep(1000);
    return unused;
}

TRACED void *busy_loop(void *unused)
{
    run_loop(80, render);
    return unused;
}

TRACED void *blocking_loop(void *unused)
{
    run_loop(10, resolve_name);
    return unused;
}

TRACED void *idle_loop(void *unused)
{
    run_loop(-1, render);
    return unused;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void *(*run)(void *);
        int threads;
    } faults[] = {
        {"compute", compute, 1},        {"kernel", read_zeroes, 1},
        {"sleep", retry_later, 1},      {"backend", ask_database, 1},
        {"pipe", write_log, 1},         {"deadlock", audit, 1},
        {"join", shut_down, 1},         {"holder", reload, 1},
        {"futex", take_own_lock, 5},    {"loop", busy_loop, 1},
        {"blocking", blocking_loop, 1}, {"idle", idle_loop, 1},
        {"rwlock", swap_tables, 2},     {"threads", thread_per_request, 1},
    };
    listener = listen_at(&(struct sockaddr_in){0});
    listen_at(&silent_server);
    pthread_barrier_init(&both, NULL, 2);
    for (int i = 0; i < 4; i++)
        start(await_job);
    start(await_request);
    for (size_t i = 0; argc > 1 && i < sizeof faults / sizeof *faults; i++)
        for (int thread = 0; thread < faults[i].threads && !strcmp(argv[1], faults[i].name);
             thread++)
            start(faults[i].run);
    checkpoint("ready");
    await_client(NULL);
}
