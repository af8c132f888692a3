/* Waits with a known stack. The argument says which. */
#include "checkpoint.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

static volatile int sink;

static inline __attribute__((always_inline)) void inlined_wait(void)
{
    sink += checkpoint("ready"); /* line: inlined_wait */
}

TRACED void inner(void)
{
    inlined_wait(); /* line: inner */
    sink++;
}

TRACED void outer(void)
{
    inner(); /* line: outer */
    sink++;
}

TRACED void handler(int number)
{
    outer();
    sink += number;
}

TRACED void in_handler(int flags)
{
    static char other_stack[1 << 16];
    CHECK(sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, NULL) == 0);
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK | flags};
    CHECK(sigaction(SIGUSR2, &action, NULL) == 0);
    raise(SIGUSR2);
    sink++;
}

/* NOLINTNEXTLINE(misc-no-recursion): it makes a deep stack */
TRACED void recurse(int depth, void (*bottom)(void))
{
    if (depth)
        recurse(depth - 1, bottom);
    else
        bottom();
    sink++;
}

static pthread_barrier_t all_started;
static pthread_mutex_t locks[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};

static void idle(void)
{
    pthread_barrier_wait(&all_started);
    for (;;)
        pause();
}

static void *worker(void *unused)
{
    pthread_setname_np(pthread_self(), "idle\033[31m");
    recurse(3, idle);
    return unused;
}

static void *lock_both(void *first)
{
    pthread_mutex_lock(first);
    pthread_barrier_wait(&all_started);
    pthread_mutex_lock(first == &locks[0] ? &locks[1] : &locks[0]);
    return NULL;
}

static void *lock_first(void *unused)
{
    outer();
    pthread_mutex_lock(&locks[0]);
    return unused;
}

static void join_while_locked(void)
{
    pthread_t thread;
    pthread_mutex_lock(&locks[0]);
    CHECK(pthread_create(&thread, NULL, lock_first, NULL) == 0);
    pthread_join(thread, NULL);
}

static void with_threads(unsigned count, void *(*body)(void *))
{
    pthread_barrier_init(&all_started, NULL, count + 1);
    for (unsigned i = 0; i < count; i++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, body, &locks[i % 2]) == 0);
    }
    pthread_barrier_wait(&all_started);
    outer();
}

TRACED void through_generated_code(void)
{
#ifdef __aarch64__
    /* stp x29, x30, [sp, #-32]!; mov x29, sp; blr x0; ldp x29, x30, [sp], #32; ret */
    static const unsigned code[] = {0xa9be7bfd, 0x910003fd, 0xd63f0000, 0xa8c27bfd, 0xd65f03c0};
#else
    /* push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret */
    static const unsigned char code[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
#endif
    void *page =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(page != MAP_FAILED);
    memcpy(page, code, sizeof code);
    __builtin___clear_cache(page, (char *)page + sizeof code);
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    CHECK(map);
    fprintf(map, "%lx %zx JS:*compiled script.js:1\n", (unsigned long)page, sizeof code);
    fclose(map);
    ((void (*)(void (*)(void)))page)(outer);
    unlink(path);
}

TRACED void read_clock(void)
{
    checkpoint("ready");
    for (struct timespec now;;)
        clock_gettime(CLOCK_MONOTONIC, &now);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    if (strcmp(mode, "signal") == 0)
        in_handler(0);
    else if (strcmp(mode, "siginfo") == 0)
        in_handler(SA_SIGINFO);
    else if (strcmp(mode, "deep") == 0)
        recurse(2000, outer);
    else if (strcmp(mode, "threads") == 0)
        with_threads(5, worker);
    else if (strcmp(mode, "deadlock") == 0)
        with_threads(2, lock_both);
    else if (strcmp(mode, "join") == 0)
        join_while_locked();
    else if (strcmp(mode, "generated") == 0)
        through_generated_code();
    else if (strcmp(mode, "clock") == 0)
        read_clock();
    else
        outer(); /* line: main */
    return sink == -12345;
}
