/*
 * Usage: habits HABIT...
 *
 * Works without a pause, and checks all that it does. It answers each byte of input with a line
 * once every busy thread has gone round again, and ends with its input. Its arguments are habits:
 *
 *     blocked   blocks every signal
 *     toggles   blocks and unblocks them all the time, and keeps setting a handler
 *     handlers  has its own for SIGTRAP, SIGSYS and SIGSEGV, and raises them
 *     timer     takes a stream of signals in a handler that blocks all others
 *     threads   has busy threads, idle ones, and ones that come and go
 *     starved   keeps to one processor, and has a busy thread that loses every contest for it
 *     forks     has children that work too, and spawns programs
 *     patched   has changed a page of its own code
 */
#include "checkpoint.h"

#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>

enum {
    BUSY_THREADS = 2,
    PAGE = 4096,
    FIRST_ANSWER = 0x51,
    PATCHED_ANSWER = 0x52,
};

static bool blocked, toggles, handlers, timer, threads, forks, patched;
static volatile bool timer_is_set;
static char **arguments;
static int idle_pipe[2];
static long rounds[BUSY_THREADS];
static __thread volatile int handled;
static __thread sigjmp_buf after_fault;

static bool has_habit(const char *word)
{
    for (char **argument = arguments + 1; *argument; argument++)
        if (strcmp(*argument, word) == 0)
            return true;
    return false;
}

/* Alone at the start of a page, so that its constant is easy to find. */
TRACED __attribute__((aligned(PAGE))) int answer(void)
{
    return FIRST_ANSWER;
}

static void patch_answer(void)
{
    uint8_t *code = (uint8_t *)(uintptr_t)answer;
    CHECK(mprotect(code, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
#ifdef __aarch64__
    *(uint32_t *)(void *)code += (PATCHED_ANSWER - FIRST_ANSWER) << 5;
#else
    *(uint8_t *)memchr(code, FIRST_ANSWER, PAGE) = PATCHED_ANSWER;
#endif
    __builtin___clear_cache((char *)code, (char *)code + PAGE);
    CHECK(mprotect(code, PAGE, PROT_READ | PROT_EXEC) == 0);
}

static int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

TRACED void compute(void)
{
    char text[32];
    int numbers[] = {3, 1, 2};
    pid_t parent = getppid();
    CHECK(snprintf(text, sizeof text, "%d", parent) == (int)strlen(text));
    CHECK(strtol(text, NULL, 10) == parent);
    qsort(numbers, 3, sizeof *numbers, compare);
    CHECK(numbers[0] == 1 && numbers[2] == 3);
    CHECK(answer() == (patched ? PATCHED_ANSWER : FIRST_ANSWER));
}

static void check_mask(bool is_blocked)
{
    sigset_t set;
    CHECK(pthread_sigmask(SIG_BLOCK, NULL, &set) == 0);
    if (is_blocked)
        CHECK(sigismember(&set, SIGTRAP) && sigismember(&set, SIGSYS));
    else
        CHECK(!sigismember(&set, SIGTRAP) && !sigismember(&set, SIGSYS));
}

static void block_all(sigset_t *old)
{
    sigset_t all;
    sigfillset(&all);
    CHECK(pthread_sigmask(SIG_SETMASK, &all, old) == 0);
}

static void on_signal(int number)
{
    int saved = errno;
    compute();
    errno = saved;
    if (number == SIGSEGV)
        siglongjmp(after_fault, 1);
    handled += number != SIGALRM;
    if (number == SIGALRM)
        timer_is_set = false;
}

static void handle(int number, bool is_again)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    struct sigaction old;
    sigfillset(&action.sa_mask);
    CHECK(sigaction(number, &action, &old) == 0);
    CHECK(old.sa_handler == (is_again ? on_signal : SIG_DFL));
    CHECK(action.sa_handler == on_signal && !(old.sa_flags & SA_SIGINFO));
}

static void raise_own_signals(void)
{
    handled = 0;
    CHECK(raise(SIGTRAP) == 0 && raise(SIGSYS) == 0);
    static volatile int *volatile nowhere;
    if (!sigsetjmp(after_fault, true))
        CHECK(*nowhere && false);
    CHECK(handled == 2);
}

static void expect_success(pid_t child)
{
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    CHECK(status == 0);
}

static void work_briefly(void)
{
    for (int i = 0; i < 5; i++)
        compute();
    check_mask(blocked);
}

static void make_children(void)
{
    pid_t child = fork();
    if (child == 0) {
        work_briefly();
        _exit(0);
    }
    expect_success(child);
    char *command[] = {arguments[0], (char[]){"child"}, blocked ? (char[]){"blocked"} : NULL, NULL};
    CHECK(posix_spawn(&child, arguments[0], NULL, NULL, command, environ) == 0);
    expect_success(child);
}

static void go_round(void)
{
    /* With a periodic timer, a slow machine would never get out of the handler. */
    if (timer && !timer_is_set) {
        timer_is_set = true;
        CHECK(setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 2000}}, NULL) == 0);
    }
    work_briefly();
    if (toggles) {
        sigset_t old;
        block_all(&old);
        compute();
        check_mask(true);
        CHECK(pthread_sigmask(SIG_SETMASK, &old, NULL) == 0);
        handle(SIGUSR1, true);
    }
    if (handlers)
        raise_own_signals();
}

static void *stay_busy(void *count)
{
    if (has_habit("starved"))
        CHECK(setpriority(PRIO_PROCESS, (id_t)gettid(), 19) == 0);
    for (;; __atomic_fetch_add((long *)count, 1, __ATOMIC_RELAXED))
        go_round();
    return NULL;
}

static void *come_and_go(void *unused)
{
    work_briefly();
    return unused;
}

static void *stay_idle(void *unused)
{
    for (char byte; read(idle_pipe[0], &byte, 1) == 1;)
        work_briefly();
    CHECK(false);
    return unused;
}

static void start_threads(void)
{
    pthread_t thread;
    CHECK(pipe(idle_pipe) == 0 && pthread_create(&thread, NULL, stay_idle, NULL) == 0);
    for (int i = 0; i < BUSY_THREADS; i++)
        CHECK(pthread_create(&thread, NULL, stay_busy, &rounds[i]) == 0);
}

static void await_threads(void)
{
    CHECK(write(idle_pipe[1], "", 1) == 1);
    for (int i = 0; i < BUSY_THREADS; i++)
        for (long seen = __atomic_load_n(&rounds[i], __ATOMIC_RELAXED);
             __atomic_load_n(&rounds[i], __ATOMIC_RELAXED) < seen + 2;)
            usleep(100);
}

static void take_up_habits(void)
{
    if (blocked)
        block_all(NULL);
    if (patched)
        patch_answer();
    if (toggles)
        handle(SIGUSR1, false);
    for (size_t i = 0; handlers && i < 3; i++)
        handle((const int[]){SIGTRAP, SIGSYS, SIGSEGV}[i], false);
    if (timer)
        handle(SIGALRM, false);
    if (has_habit("starved")) {
        cpu_set_t one;
        CPU_ZERO(&one);
        CPU_SET(sched_getcpu(), &one);
        pthread_t thread;
        CHECK(sched_setaffinity(0, sizeof one, &one) == 0 &&
              pthread_create(&thread, NULL, stay_busy, rounds) == 0);
    }
    if (threads)
        start_threads();
}

int main(__attribute__((unused)) int argc, char **argv)
{
    arguments = argv;
    blocked = has_habit("blocked");
    if (has_habit("child")) {
        work_briefly();
        return 0;
    }
    toggles = has_habit("toggles");
    handlers = has_habit("handlers");
    timer = has_habit("timer");
    threads = has_habit("threads");
    forks = has_habit("forks");
    patched = has_habit("patched");
    take_up_habits();
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0);
    for (char byte = 0;;) {
        pthread_t thread;
        go_round();
        if (threads)
            CHECK(pthread_create(&thread, NULL, come_and_go, NULL) == 0 &&
                  pthread_join(thread, NULL) == 0);
        if (forks)
            make_children();
        if (byte && poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) <= 0)
            continue;
        if (byte && read(STDIN_FILENO, &byte, 1) != 1)
            _exit(0);
        if (threads)
            await_threads();
        const char *line = byte ? "fine\n" : "ready\n";
        CHECK(write(STDOUT_FILENO, line, strlen(line)) == (ssize_t)strlen(line));
        byte = '+';
    }
}
