/*
 * Usage: survivor threads|forks|execs|blocked|handlers
 *
 * Works without a pause, and checks every result, so that a tracer may be killed at any moment. A
 * byte of input starts a spell of work, and the next byte ends it. The program then runs code that
 * the spell did not, has new children do the same, and waits at checkpoint("done").
 */
#include "checkpoint.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <sys/wait.h>

enum {
    WORKERS = 2,
    NUMBERS = 8,
    CHILD_STATUS = 7,
};

/* The second argument of an image that this program starts. */
#define IN_A_SPELL "in-a-spell"
#define AS_A_CHILD "as-a-child"

static const int tracers_signals[] = {SIGTRAP, SIGSYS};
static char *program;
static char *mode;
static bool spell_is_over;
static __thread volatile int signals_handled;

static bool mode_is(const char *name)
{
    return strcmp(mode, name) == 0;
}

static bool has_handlers(void)
{
    return mode_is("handlers") || mode_is("blocked");
}

static void count_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    CHECK(info->si_signo == number && info->si_code == SI_TKILL);
    signals_handled++;
}

static void set_up_signals(void)
{
    sigset_t mask;
    CHECK((mode_is("blocked") ? sigfillset(&mask) : sigemptyset(&mask)) == 0);
    CHECK(pthread_sigmask(SIG_SETMASK, &mask, NULL) == 0);
    struct sigaction action = {.sa_sigaction = count_signal, .sa_flags = SA_SIGINFO};
    for (int i = 0; has_handlers() && i < 2; i++)
        CHECK(sigaction(tracers_signals[i], &action, NULL) == 0);
}

static void check_signals(void)
{
    sigset_t mask, pending;
    CHECK(pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0 && sigpending(&pending) == 0);
    CHECK(sigismember(&mask, SIGUSR1) == mode_is("blocked"));
    for (int i = 0; i < 2; i++) {
        int number = tracers_signals[i];
        struct sigaction action;
        CHECK(sigismember(&mask, number) == mode_is("blocked") && !sigismember(&pending, number));
        CHECK(sigaction(number, NULL, &action) == 0);
        CHECK(has_handlers() ? action.sa_sigaction == count_signal : action.sa_handler == SIG_DFL);
        if (mode_is("handlers")) {
            CHECK(signals_handled == 0 && raise(number) == 0 && signals_handled == 1);
            signals_handled = 0;
        }
    }
    CHECK(signals_handled == 0);
}

TRACED int compare_numbers(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

TRACED void check_library_calls(int round)
{
    char *text = malloc(32);
    CHECK(text && snprintf(text, 32, "%d.5", round) > 2 && strtod(text, NULL) == round + 0.5);
    free(text);
    int numbers[NUMBERS];
    for (int i = 0; i < NUMBERS; i++)
        numbers[i] = (round + 3 * i) % NUMBERS;
    qsort(numbers, NUMBERS, sizeof *numbers, compare_numbers);
    for (int i = 0; i < NUMBERS; i++)
        CHECK(numbers[i] == i);
}

/* The sum shows a call that was made twice, or not at all. */
TRACED void check_syscalls(int round)
{
    int counter = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    uint64_t sum = 0;
    for (uint64_t term = round + 1; term <= round + 3U; term++)
        CHECK(write(counter, &term, sizeof term) == sizeof term);
    CHECK(read(counter, &sum, sizeof sum) == sizeof sum && sum == 3U * round + 6);
    CHECK(read(counter, &sum, sizeof sum) == -1 && errno == EAGAIN);
    CHECK(close(counter) == 0 && getppid() > 0);
}

static void work(void)
{
    static __thread int round;
    round = (round + 1) % 1000000;
    check_library_calls(round);
    check_syscalls(round);
    check_signals();
}

/* A tracer has not seen these sites run, so they are as it first armed them. */
TRACED void work_rarely_done(void)
{
    struct utsname system;
    CHECK(uname(&system) == 0 && strcasecmp(system.sysname, "LINUX") == 0);
    char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(page != MAP_FAILED && !*page && munmap(page, 1) == 0);
    CHECK(strspn(mode, "abcdefghijklmnopqrstuvwxyz") == strlen(mode));
}

static void expect_exit(pid_t child)
{
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    if (status != W_EXITCODE(CHILD_STATUS, 0)) {
        fprintf(stderr, "a child ended with wait status %#x\n", status);
        _exit(98);
    }
}

static _Noreturn void be_child(void)
{
    work();
    work_rarely_done();
    _exit(CHILD_STATUS);
}

static void fork_and_spawn(void)
{
    pid_t forked = fork(), spawned;
    if (forked == 0)
        be_child();
    char *command[] = {program, mode, AS_A_CHILD, NULL};
    CHECK(posix_spawn(&spawned, program, NULL, NULL, command, environ) == 0);
    expect_exit(forked);
    expect_exit(spawned);
}

static void *work_once(void *result)
{
    work();
    return result;
}

static void *work_for_the_spell(void *result)
{
    do
        work();
    while (!__atomic_load_n(&spell_is_over, __ATOMIC_RELAXED));
    return result;
}

static pthread_t start_thread(void *(*function)(void *))
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, function, mode) == 0);
    return thread;
}

static void join_thread(pthread_t thread)
{
    void *result;
    CHECK(pthread_join(thread, &result) == 0 && result == mode);
}

static bool has_input(void)
{
    int ready = poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 0);
    CHECK(ready >= 0);
    return ready;
}

static void run_spell(void)
{
    int count = mode_is("forks") || mode_is("execs") ? 0 : WORKERS;
    pthread_t workers[WORKERS];
    spell_is_over = false;
    for (int i = 0; i < count; i++)
        workers[i] = start_thread(work_for_the_spell);
    for (work(); !has_input(); work()) {
        if (mode_is("threads"))
            join_thread(start_thread(work_once));
        if (mode_is("forks"))
            fork_and_spawn();
        if (mode_is("execs"))
            CHECK(execl(program, program, mode, IN_A_SPELL, NULL) == 0);
    }
    CHECK(read(STDIN_FILENO, &(char){0}, 1) >= 0);
    __atomic_store_n(&spell_is_over, true, __ATOMIC_RELAXED);
    for (int i = 0; i < count; i++)
        join_thread(workers[i]);

    fork_and_spawn();
    join_thread(start_thread(work_once));
    work_rarely_done();
}

int main(int argc, char **argv)
{
    CHECK(argc >= 2);
    program = argv[0];
    mode = argv[1];
    if (argc > 2) { /* the mask is inherited, and must be as the last image had it */
        sigset_t mask;
        CHECK(sigprocmask(SIG_BLOCK, NULL, &mask) == 0);
        CHECK(mode_is("blocked") ? sigismember(&mask, SIGTRAP) : sigisemptyset(&mask));
    }
    set_up_signals();
    if (argc > 2 && strcmp(argv[2], AS_A_CHILD) == 0)
        be_child();
    if (argc == 2 && checkpoint("ready") == EOF)
        return 0;
    do
        run_spell();
    while (checkpoint("done") != EOF);
    return 0;
}
