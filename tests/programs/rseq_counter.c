/* Threads on one processor share a counter through restartable sequences, until the input ends. */
#include "checkpoint.h"

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <sys/rseq.h>

enum {
    THREADS = 2
};

static long counter;
static bool is_over;

/* Nearly all of the time passes between the load and the store. Returns 0 if it was aborted. */
__attribute__((noinline)) static long try_to_count(struct rseq *area)
{
    long done = 0;
    __asm__ volatile(".pushsection .data\n"
                     ".balign 32\n"
                     "0: .quad 0, 1f, 3f - 1f, 4f\n"
                     ".popsection\n"
                     "lea 0b(%%rip), %%rdx\n"
                     "mov %%rdx, %[sequence]\n"
                     "1: mov %[counter], %%rdx\n"
                     "mov $5000, %%ecx\n"
                     "2: loop 2b\n"
                     "inc %%rdx\n"
                     "mov %%rdx, %[counter]\n"
                     "3: inc %[done]\n"
                     "jmp 4f\n"
                     ".long %c[signature]\n"
                     "4:"
                     : [done] "+r"(done), [counter] "+m"(counter), [sequence] "=m"(area->rseq_cs)
                     : [signature] "i"(RSEQ_SIG)
                     : "rcx", "rdx", "cc");
    return done;
}

static void *count(void *total)
{
    struct rseq *area = (struct rseq *)((char *)__builtin_thread_pointer() + __rseq_offset);
    while (!__atomic_load_n(&is_over, __ATOMIC_RELAXED))
        *(long *)total += try_to_count(area);
    return NULL;
}

int main(void)
{
    checkpoint("ready");
    if (!__rseq_size)
        return checkpoint("no rseq") != EOF;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
    pthread_t threads[THREADS];
    long totals[THREADS] = {0};
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, count, &totals[i]) == 0);
    checkpoint("counting");
    __atomic_store_n(&is_over, true, __ATOMIC_RELAXED);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    printf("%ld updates lost\n", totals[0] + totals[1] - counter);
    return 0;
}
