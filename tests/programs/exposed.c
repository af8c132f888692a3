/*
 * Usage: exposed WAY FILE. Gets into a state in which a trap with no engine would kill it.
 *
 *     pending   has SIGTRAP blocked and pending
 *     taken     had, until sigwait took it
 *     refusal   has a seccomp filter that leaves madvise to a tracer, and so fails it
 *     dispatch  uses Syscall User Dispatch itself, and then blocks every signal
 *
 * It then makes no syscall until the first byte of FILE is set, and calls `cold`. The other ways
 * make one call, while a second thread keeps calling `busy`:
 *
 *     filter    installs a harmless seccomp filter
 *     exec      ignores SIGTRAP, and tries to run a program that is not there
 */
#include "filters.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

static const char *way;
static volatile long rounds;

static int is(const char *name)
{
    return strcmp(way, name) == 0;
}

TRACED long cold(long value)
{
    return value * 3 + rounds;
}

TRACED void busy(void)
{
    rounds++;
}

static void *stay_busy(void *unused)
{
    for (;;)
        busy();
    return unused;
}

static void await_rounds(void)
{
    for (long seen = rounds; rounds < seen + 100;)
        continue;
}

static void call_beside_thread(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, stay_busy, NULL) == 0);
    await_rounds();
    struct sock_filter allow = BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW);
    if (is("filter"))
        CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &(struct sock_fprog){1, &allow}) ==
              0);
    else
        CHECK(execl("/dev/null/nothing", "nothing", NULL) < 0 && errno == ENOTDIR);
    await_rounds();
}

#ifdef __x86_64__
static volatile char selector;

static void emulate(int signal __attribute__((unused)), siginfo_t *info __attribute__((unused)),
                    void *context)
{
    selector = SYSCALL_DISPATCH_FILTER_ALLOW;
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_RAX] = 1234;
}

static void set_up_dispatch(void)
{
    struct sigaction action = {.sa_sigaction = emulate, .sa_flags = SA_SIGINFO};
    CHECK(sigaction(SIGSYS, &action, NULL) == 0);
    CHECK(prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, 0, 0, &selector) == 0);
}

static void check_dispatch(void)
{
    selector = SYSCALL_DISPATCH_FILTER_BLOCK;
    CHECK(syscall(SYS_getegid) == 1234);
}
#else
#define set_up_dispatch() abort()
#define check_dispatch() abort()
#endif

static void wait_unseen(const char *path)
{
    volatile const char *flag = mmap(NULL, 1, PROT_READ, MAP_SHARED, open(path, O_RDONLY), 0);
    sigset_t all;
    sigfillset(&all);
    int sends = is("pending") || is("taken");
    if (sends)
        CHECK(sigprocmask(SIG_SETMASK, &all, NULL) == 0 && raise(SIGTRAP) == 0);
    if (is("taken"))
        CHECK(sigwait(&all, &(int){0}) == 0);
    if (is("refusal"))
        answer_syscall(SYS_madvise, SECCOMP_RET_TRACE);
    if (is("dispatch"))
        check_dispatch();
    CHECK(write(STDOUT_FILENO, "waiting\n", 8) == 8);
    while (!*flag)
        continue;
    if (!sends)
        CHECK(sigprocmask(SIG_SETMASK, &all, NULL) == 0);
    CHECK(cold(2) == 6);
    sigset_t pending;
    CHECK(sigpending(&pending) == 0 && sigismember(&pending, SIGTRAP) == is("pending"));
    CHECK(sigprocmask(SIG_BLOCK, NULL, &all) == 0 && sigismember(&all, SIGTRAP));
}

int main(int argc, char **argv)
{
    CHECK(argc == 3 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    way = argv[1];
    if (is("dispatch"))
        set_up_dispatch();
    if (is("exec"))
        signal(SIGTRAP, SIG_IGN);
    checkpoint("ready");
    if (is("filter") || is("exec"))
        call_beside_thread();
    else
        wait_unseen(argv[2]);
    return 0;
}
