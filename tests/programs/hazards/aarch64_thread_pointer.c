/*
 * Two threads run with one thread pointer, which is "inherited" through a bare clone, or else
 * "borrowed" with no syscall once both are hot. Or one thread keeps "changing" it.
 */
#include "hazard.h"

#include <linux/futex.h>

static void *main_pointer;
static pthread_barrier_t all_hot;

static void set_thread_pointer(void *pointer)
{
    __asm__ volatile("msr tpidr_el0, %0" : : "r"(pointer) : "memory");
}

/* Long, and with no syscall, so that two threads meet in the hooks. */
TRACED int busy(int value)
{
    return value + 1;
}

static int work(void *unused)
{
    (void)unused;
    for (int i = 0; i < 2 * HOT; i++)
        CHECK(busy(i) == i + 1);
    return 0;
}

static void *borrow(void *unused)
{
    void *own = __builtin_thread_pointer();
    tick_times(HOT);
    pthread_barrier_wait(&all_hot);
    set_thread_pointer(main_pointer);
    work(NULL);
    set_thread_pointer(own);
    return unused;
}

static void work_with_borrower(void)
{
    CHECK(pthread_barrier_init(&all_hot, NULL, 2) == 0);
    pthread_t borrower = start_thread(borrow);
    work(NULL);
    pthread_barrier_wait(&all_hot);
    work(NULL);
    join_thread(borrower);
}

static void work_with_heir(void)
{
    static char stack[1 << 16] __attribute__((aligned(16)));
    static pid_t heir;
    int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD |
                CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID;
    work(NULL);
    CHECK(clone(work, stack + sizeof stack, flags, NULL, &heir, NULL, &heir) > 0);
    work(NULL);
    for (pid_t tid; (tid = __atomic_load_n(&heir, __ATOMIC_ACQUIRE));)
        syscall(SYS_futex, &heir, FUTEX_WAIT, tid, NULL);
}

static void work_under_other_pointers(void)
{
    static char others[3][16];
    for (int i = 0; i < 3; i++) {
        set_thread_pointer(others[i]);
        work(NULL);
    }
    set_thread_pointer(main_pointer);
}

static void run(void)
{
    main_pointer = __builtin_thread_pointer();
    tick_times(HOT);
    if (has_argument("inherited"))
        work_with_heir();
    else if (has_argument("borrowed"))
        work_with_borrower();
    else
        work_under_other_pointers();
}
