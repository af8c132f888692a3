/* Memory and futexes. */
#include "calls.h"

#include <linux/futex.h>
#include <sys/uio.h>
#include <time.h>

#ifdef SYS_mmap2
#define SYS_map SYS_mmap2
#else
#define SYS_map SYS_mmap
#endif

static void mapping(void)
{
    const long place = 0x20000000;
    CALL(map, place, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
         0);
    CALL(map, NULL, 0, PROT_NONE, MAP_SHARED | MAP_HUGETLB | 21 << MAP_HUGE_SHIFT, 9, 0x3000);
    CALL(map, NULL, 0, 0x100, 0x4 | MAP_FIXED, DIRTY(-1), 0);
    CALL(map, NULL, 0, PROT_READ, 0x200, -1, 0);
#ifdef SYS_mmap2
    CALL(mmap, PUT(long[6], 0, 0, PROT_READ, MAP_PRIVATE, 9, 0x2000));
    CALL(mmap, BAD);
#endif
    *(char *)place = 1;
    CALL(mincore, place, PAGE + 1, room(2));
    CALL(mprotect, place, PAGE, PROT_READ);
    CALL(pkey_mprotect, 1, PAGE, PROT_READ, -1);
    CALL(pkey_alloc, 1, 0);
    CALL(msync, place, PAGE, MS_ASYNC);
    CALL(madvise, place, PAGE, MADV_DONTNEED);
    CALL(madvise, 1, PAGE, 103);
    CALL(mremap, place, PAGE, PAGE, 0, 1);
    CALL(mremap, place, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, place + 0x10000);
    for (int flags = 2; flags < 7; flags++)
        CALL(mremap, 1, PAGE, PAGE, flags, 1);
    CALL(mlock2, NULL, 0, 3);
    CALL(mlockall, 8);
    CALL(munlockall);
    CALL(munmap, place, 2 * PAGE);
    CALL(memfd_create, BAD, MFD_HUGETLB | 30 << MAP_HUGE_SHIFT);
    CALL(memfd_create, BAD, 30 << MAP_HUGE_SHIFT);
    CALL(memfd_create, BAD, 0);
    CALL(userfaultfd, 2);
    CALL(membarrier, 0x80, 1, -5);
    CALL(membarrier, 3, 0, 1);
    CALL_NUMBER(462, 1, 1, 0);

    struct iovec *here = PUT(struct iovec, room(4), 4);
    struct iovec *there = PUT(struct iovec, text("abc"), 3);
    CALL(process_vm_readv, CALL(getpid), here, 1, there, 1, 0);
    CALL(process_vm_readv, 0, here, 1, there, 1, 1);
    CALL(process_vm_writev, 0, there, 1, here, 1, 1);
    CALL(process_madvise, -1, there, 1, 20, 0);
}

static void futexes(void)
{
    int *word = PUT(int, 5);
    struct timespec *time = PUT(struct timespec, 0, 1);
    CALL(futex, word, FUTEX_WAIT_PRIVATE, 5, time);
    CALL(futex, word, FUTEX_WAKE_PRIVATE, DIRTY(INT32_MAX));
    CALL(futex, word, FUTEX_WAIT_BITSET_PRIVATE | FUTEX_CLOCK_REALTIME, 4, NULL, 0, -1);
    /* The misaligned address makes each of these fail. */
    for (int command = 0; command < 15; command++) {
        CALL(futex, 1, command, 2, time, 4, 0x14003005);
        CALL(futex, 1, command | FUTEX_PRIVATE_FLAG | FUTEX_CLOCK_REALTIME, 2, time, 4, -1);
    }
    CALL(futex, 1, FUTEX_WAKE_BITSET, 1, 0, 0, 0);
#ifdef SYS_futex_time64
    CALL(futex_time64, word, FUTEX_WAIT, 4, PUT(int64_t[2], 1LL << 33, 2));
#endif
    struct futex_waitv *waiters =
        PUT(struct futex_waitv[2], {4, (uintptr_t)word, 0x82}, {1, 0, 0x100, 1});
    CALL(futex_waitv, waiters, 2, 0, PUT(int64_t[2], 1, 2), CLOCK_MONOTONIC);
    CALL_NUMBER(454, 1, 0xffffffff, 1, 2);
    CALL_NUMBER(455, 1, 7, 1, 0x82, NULL, CLOCK_REALTIME);
    CALL_NUMBER(456, waiters, 1, 1, 2);
    CALL(set_robust_list, word, 1);
    CALL(get_robust_list, -1, room(8), room(8));
    CALL(rseq, PUT(uint32_t[8], 1, -2, 0, 0, 1, 2, 3, 0x04030201), 32, 4, 0x53053053);
    CALL(rseq, PUT(uint64_t[8], 0, (uintptr_t)PUT(uint64_t[4], 1, 2, 3, 4), 0, 0, 9), 40, 4, 0);
    CALL(rseq, room(32), 20, 4, 0);
}

int main(void)
{
    begin_calls();
    mapping();
    futexes();
    return end_calls();
}
