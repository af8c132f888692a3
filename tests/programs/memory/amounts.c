/*
 * Allocates known amounts, each in a function of its own. `amounts SCENE` runs one scene; with
 * "wait" after it, between two checkpoints.
 */
#include "../checkpoint.h"

#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/wait.h>

#define KIB ((size_t)1024)
#define MIB (KIB * KIB)

enum {
    ROUNDS = 300, /* enough to move the probes into the process */
    THREADS = 4,
};

static void *volatile seen;
static volatile size_t too_much = SIZE_MAX - MIB;
static const char *program;
static char *older_block, *older_mapping;

/* Keeps the compiler from dropping a call, or making it a jump. */
static void *keep(void *memory)
{
    CHECK(memory && memory != MAP_FAILED);
    seen = memory;
    return memory;
}

static void *touch(void *memory, size_t size)
{
    return keep(memset(keep(memory), 1, size));
}

#define MAP(size, protection, flags) \
    keep(mmap(NULL, size, protection, MAP_ANONYMOUS | (flags), -1, 0))
#define MAP_PRIVATELY(size) MAP(size, PROT_READ | PROT_WRITE, MAP_PRIVATE)

TRACED void churn(void)
{
    for (int i = 0; i < ROUNDS; i++)
        free(keep(malloc(100)));
}

TRACED void leak(void)
{
    for (int i = 0; i < ROUNDS; i++)
        keep(malloc(1001));
}

TRACED void zeroed(void)
{
    keep(calloc(7, 11));
}

/* The allocator maps the first, and remaps it. */
TRACED void large(void)
{
    free(keep(realloc(keep(malloc(5 * MIB + 1)), 9 * MIB + 1)));
}

TRACED void grow(void)
{
    void *block = NULL;
    for (size_t size = 1; size <= ROUNDS; size++)
        block = keep(realloc(block, size));
    CHECK(!realloc(block, too_much));
}

TRACED void refused(void)
{
    void *block = &block;
    CHECK(!malloc(too_much) && !calloc(too_much, too_much) && posix_memalign(&block, 3, 8));
}

TRACED void aligned(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        void *block;
        CHECK(posix_memalign(&block, 64, 10) == 0);
        if (i)
            free(block);
    }
    keep(aligned_alloc(64, 128));
    keep(memalign(256, 2000));
    keep(valloc(30000));
}

TRACED void arrays(void)
{
    keep(reallocarray(keep(reallocarray(NULL, 3, 5)), 7, 5));
}

static void heap(void)
{
    churn();
    leak();
    zeroed();
    large();
    grow();
    refused();
    aligned();
    arrays();
}

TRACED void punched(void)
{
    char *pages = MAP_PRIVATELY(MIB);
    CHECK(munmap(pages + 256 * KIB, 128 * KIB) == 0 && munmap(pages + 960 * KIB, 64 * KIB) == 0);
    CHECK(munmap(pages + 1, MIB) != 0);
}

TRACED void map_often(void)
{
    for (int i = 0; i < ROUNDS; i++)
        CHECK(munmap(MAP_PRIVATELY(64 * KIB), 64 * KIB) == 0);
}

TRACED void *first_mapped(void)
{
    return MAP_PRIVATELY(128 * KIB);
}

TRACED void remapped(void *pages)
{
    pages = keep(mremap(pages, 128 * KIB, 2 * MIB, MREMAP_MAYMOVE));
    CHECK(mremap(pages, 2 * MIB, too_much, MREMAP_MAYMOVE) == MAP_FAILED);
}

TRACED void *reserved(void)
{
    return MAP(256 * MIB, PROT_NONE, MAP_PRIVATE);
}

TRACED void sparse(void)
{
    char *pages = MAP(256 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE);
    CHECK(mremap(pages, 256 * MIB, 300 * MIB, MREMAP_MAYMOVE) != MAP_FAILED);
}

TRACED void closed(void)
{
    char *pages = MAP(MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE);
    CHECK(mprotect(pages, MIB - 64 * KIB, PROT_NONE) == 0);
}

TRACED void committed(char *pages)
{
    CHECK(mprotect(pages, 64 * KIB, PROT_READ) == 0);
    CHECK(mprotect(pages, 192 * KIB, PROT_READ | PROT_WRITE) == 0);
}

TRACED void overlaid(char *pages)
{
    keep(mmap(pages, 64 * KIB, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
}

TRACED void moved_break(void)
{
    keep(sbrk(5000));
    keep(sbrk(-1000));
}

TRACED void system_v(void)
{
    int id = shmget(IPC_PRIVATE, 320 * KIB, 0600);
    touch(shmat(id, NULL, 0), 64 * KIB);
    CHECK(shmctl(id, IPC_RMID, NULL) == 0 && shmdt(keep(shmat(id, NULL, 0))) == 0);
}

TRACED void posix_shared(void)
{
    char name[32];
    snprintf(name, sizeof name, "/amounts-%d", getpid());
    int fd = shm_open(name, O_CREAT | O_RDWR, 0600);
    CHECK(fd >= 0 && shm_unlink(name) == 0 && ftruncate(fd, 448 * KIB) == 0);
    touch(mmap(NULL, 448 * KIB, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0), 128 * KIB);
}

static void mappings(void)
{
    moved_break();
    punched();
    map_often();
    remapped(first_mapped());
    char *pages = reserved();
    sparse();
    closed();
    committed(pages);
    overlaid(pages);
    system_v();
    posix_shared();
}

TRACED void *early_hill(void)
{
    return keep(malloc(3 * MIB));
}

TRACED void *summit(void)
{
    return keep(malloc(4 * MIB));
}

TRACED void *foothill(void)
{
    return keep(malloc(MIB));
}

TRACED void *late_hill(void)
{
    return keep(malloc(2 * MIB));
}

static void peak(void)
{
    free(early_hill());
    void *base = foothill();
    free(summit());
    late_hill();
    free(base);
}

TRACED void variable_frame(size_t size)
{
    char bytes[size];
    keep(bytes);
    churn();
    keep(bytes);
}

TRACED void recurse(int depth)
{
    char bytes[4 * KIB];
    keep(bytes);
    if (depth)
        recurse(depth - 1);
    else
        variable_frame(100);
    keep(bytes);
}

static void handle(int signal)
{
    variable_frame((size_t)signal);
    seen = NULL;
}

static void stacks(void)
{
    for (int depth = 0; depth < 30; depth += 14)
        recurse(depth);
    signal(SIGUSR1, handle);
    raise(SIGUSR1);
}

/* Each thread frees what another has left. */
TRACED void *trade(void *unused)
{
    static void *left;
    for (int i = 0; i < 3 * ROUNDS; i++)
        free(__atomic_exchange_n(&left, keep(malloc(48)), __ATOMIC_SEQ_CST));
    return unused;
}

static void threads(void)
{
    pthread_t all[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&all[i], NULL, trade, NULL) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(all[i], NULL);
}

TRACED void before_exec(void)
{
    keep(malloc(7777));
}

static void family(void)
{
    void *inherited = foothill();
    for (int child = 0; child < 2; child++) {
        if (fork() == 0) {
            free(inherited);
            zeroed();
            if (child)
                _exit(0);
            before_exec();
            execl(program, program, "peak", NULL);
        }
        wait(NULL);
    }
}

static pthread_barrier_t idling;

static void *idle(void *unused)
{
    char deep[256 * KIB];
    touch(deep, sizeof deep);
    pthread_barrier_wait(&idling);
    pause();
    return unused;
}

static void start_idlers(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, MIB);
    pthread_barrier_init(&idling, NULL, 3);
    for (int i = 0; i < 2; i++)
        CHECK(pthread_create(&(pthread_t){0}, &attributes, idle, NULL) == 0);
    pthread_barrier_wait(&idling);
}

/* The kernel joins the block's mapping and the next into one. */
static void regions(void)
{
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    start_idlers();
    touch(malloc(16 * MIB), 6 * MIB);
    touch(MAP_PRIVATELY(8 * MIB), 3 * MIB);
    system_v();
    posix_shared();
}

static void crash(void)
{
    regions();
    abort();
}

static void older(void)
{
    free(older_block);
    CHECK(munmap(older_mapping, 8 * MIB) == 0);
    leak();
    moved_break();
}

static void *only_frees(void *block)
{
    free(block);
    return seen;
}

static void consumer(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, only_frees, keep(malloc(1))) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = {{"heap", heap},        {"mappings", mappings}, {"peak", peak},
                  {"threads", threads},  {"family", family},     {"regions", regions},
                  {"crash", crash},      {"older", older},       {"stacks", stacks},
                  {"consumer", consumer}};
    program = argv[0];
    if (argc > 2) {
        older_block = keep(malloc(1000));
        older_mapping = MAP_PRIVATELY(40 * MIB);
        keep(sbrk(123));
        start_idlers();
        checkpoint("ready");
    }
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0)
            scenes[i].run();
    if (argc > 2)
        checkpoint("done");
    return 0;
}
