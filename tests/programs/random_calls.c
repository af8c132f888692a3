/*
 * Usage: random_calls SEED STEPS
 *
 * Makes random calls, and prints a line for each. What it prints depends on the seed alone: it
 * shows no address, id or time, and wherever two threads run at once, one waits for the other's
 * result before it prints. A tracer must change none of it.
 */
#include "checkpoint.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <time.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define ONE_OF(array) ((array)[below(COUNT_OF(array))])
#define SAY(format, ...) \
    CHECK(dprintf(STDOUT_FILENO, "%*s" format "\n", depth, "", __VA_ARGS__) > 0)

enum {
    MOST_PAGES = 16,
    DEEPEST = 2,
    NESTED_STEPS = 8,
    LONGEST_TRANSFER = 400000, /* more than a pipe or a socket holds */
};

static void take_steps(unsigned count);

static char *program;
static size_t page_size;
static uint64_t random_state;
static int depth;

static unsigned below(size_t limit)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)((random_state >> 33) % limit);
}

static unsigned checksum(const unsigned char *bytes, size_t size)
{
    unsigned sum = 0;
    for (size_t i = 0; i < size; i++)
        sum = sum * 31 + bytes[i];
    return sum;
}

static const char *outcome(long result)
{
    return result < 0 ? strerrorname_np(errno) : "ok";
}

static void set_handler(int number, void (*handler)(int), int flags)
{
    CHECK(sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL) ==
          0);
}

static void mask_signal(int how, int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    CHECK(pthread_sigmask(how, &set, NULL) == 0);
}

/* Mappings. */

static struct block {
    unsigned char *start;
    size_t size;
} blocks[6];

static __thread sigjmp_buf after_fault;

static void leave_fault(int number)
{
    siglongjmp(after_fault, number);
}

static size_t some_size(void)
{
    return (1 + below(MOST_PAGES)) * page_size;
}

static struct block *some_block(void)
{
    struct block *block = &ONE_OF(blocks);
    if (!block->start) {
        block->size = some_size();
        block->start =
            mmap(NULL, block->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK(block->start != MAP_FAILED);
        memset(block->start, (int)below(256), block->size);
    }
    return block;
}

static void unmap(void)
{
    struct block *block = some_block();
    SAY("unmap %x", checksum(block->start, block->size));
    CHECK(munmap(block->start, block->size) == 0);
    block->start = NULL;
}

static void remap(void)
{
    struct block *block = some_block(), *other = some_block();
    size_t size = other == block ? some_size() : other->size;
    int flags = MREMAP_MAYMOVE | (other == block ? 0 : MREMAP_FIXED);
    unsigned char *moved = mremap(block->start, block->size, size, flags, other->start);
    CHECK(moved != MAP_FAILED);
    block->start = NULL;
    *other = (struct block){moved, size};
    SAY("remap %x", checksum(moved, size));
}

static void drop_or_lock(void)
{
    struct block *block = some_block();
    if (below(2))
        CHECK(madvise(block->start, page_size, MADV_DONTNEED) == 0);
    else if (mlock(block->start, block->size) == 0)
        CHECK(munlock(block->start, block->size) == 0);
    SAY("advise %x", checksum(block->start, block->size));
}

static void protect_and_touch(void)
{
    static const int protections[] = {PROT_NONE, PROT_READ, PROT_READ | PROT_WRITE};
    struct block *block = some_block();
    CHECK(mprotect(block->start, block->size, ONE_OF(protections)) == 0);
    int zeroes = open("/dev/zero", O_RDONLY);
    const char *by_kernel = outcome(read(zeroes, block->start, 1));
    CHECK(close(zeroes) == 0);
    int fault = 0;
    if (sigsetjmp(after_fault, 1) == 0)
        *(volatile unsigned char *)(block->start + 1) = 1;
    else
        fault = 1;
    CHECK(mprotect(block->start, block->size, PROT_READ | PROT_WRITE) == 0);
    SAY("protect %s %d", by_kernel, fault);
}

static void run_new_code(void)
{
    unsigned answer = below(65536);
#ifdef __aarch64__
    const uint32_t code[] = {0x52800000 | answer << 5, 0xd65f03c0}; /* mov w0, #answer; ret */
#else
    const unsigned char code[] = {0xb8, answer & 255, answer >> 8, 0, 0, 0xc3}; /* the same */
#endif
    struct block *block = some_block();
    memcpy(block->start, code, sizeof code);
    __builtin___clear_cache((char *)block->start, (char *)block->start + sizeof code);
    CHECK(mprotect(block->start, block->size, PROT_READ | PROT_EXEC) == 0);
    SAY("code %d", ((int (*)(void))block->start)());
    CHECK(mprotect(block->start, block->size, PROT_READ | PROT_WRITE) == 0);
}

/* Signals. Each is sent to the calling thread, so that no other can take it. */

static const int signals[] = {SIGTRAP, SIGSYS, SIGUSR1, SIGPIPE, SIGILL, 40};
static volatile unsigned deliveries;

/* Its calls run with whichever mask the action gives. */
static void note_signal(int number)
{
    sigset_t mask;
    CHECK(pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0);
    deliveries = deliveries * 7 + 2 * number + sigismember(&mask, number);
}

static unsigned as_bits(const sigset_t *set)
{
    unsigned bits = 0;
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        bits |= (unsigned)sigismember(set, signals[i]) << i;
    return bits;
}

static void say_signals(const char *step, int number)
{
    sigset_t mask, pending;
    struct sigaction action;
    CHECK(pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0 && sigpending(&pending) == 0);
    CHECK(sigaction(number, NULL, &action) == 0);
    const char *handler = action.sa_handler == note_signal ? "handled"
                          : action.sa_handler == SIG_IGN   ? "ignored"
                                                           : "other";
    SAY("%s %d: %s, flags %x, mask %x, pending %x, deliveries %x", step, number, handler,
        action.sa_flags, as_bits(&mask), as_bits(&pending), deliveries);
}

static void change_action(void)
{
    static const int flags[] = {0, SA_RESTART, SA_NODEFER, SA_ONSTACK};
    int number = ONE_OF(signals), flag = ONE_OF(flags);
    set_handler(number, below(4) ? note_signal : SIG_IGN, flag);
    say_signals("action", number);
}

static void change_mask(void)
{
    int number = ONE_OF(signals);
    mask_signal(below(2) ? SIG_BLOCK : SIG_UNBLOCK, number);
    say_signals("mask", number);
}

static void send_signal(void)
{
    int number = ONE_OF(signals);
    CHECK((below(2) ? raise(number)
                    : pthread_sigqueue(pthread_self(), number, (union sigval){0})) == 0);
    say_signals("send", number);
}

static void take_pending_signal(void)
{
    sigset_t set;
    siginfo_t info = {0};
    int number = ONE_OF(signals);
    sigemptyset(&set);
    sigaddset(&set, number);
    const char *result = outcome(sigtimedwait(&set, &info, &(struct timespec){0, 1000}));
    SAY("take %d: %s, code %d", number, result, info.si_code);
}

/* Threads and processes. */

static void *take_nested_steps(void *unused)
{
    depth++;
    take_steps(NESTED_STEPS);
    depth--;
    return unused;
}

static void step_in_a_thread(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, take_nested_steps, NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
    say_signals("thread", SIGTRAP);
}

static void *add_under_a_lock(void *total)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    for (int i = 0; i < 50; i++) {
        CHECK(pthread_mutex_lock(&lock) == 0);
        *(int *)total += getppid() > 0;
        CHECK(pthread_mutex_unlock(&lock) == 0);
    }
    return NULL;
}

static void contend(void)
{
    pthread_t threads[4];
    unsigned count = 1 + below(COUNT_OF(threads));
    int total = 0;
    for (unsigned i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, add_under_a_lock, &total) == 0);
    for (unsigned i = 0; i < count; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    SAY("contend %d", total);
}

static void say_ending(const char *step, pid_t child)
{
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    SAY("%s %x", step, status & ~WCOREFLAG);
}

static void step_in_a_fork(void)
{
    int fatal = below(3) ? 0 : ONE_OF(signals);
    pid_t child = fork();
    if (child == 0) {
        random_state = ~random_state; /* or its parent would take the same steps next */
        take_nested_steps(NULL);
        if (fatal) {
            prctl(PR_SET_DUMPABLE, 0); /* to leave no core file */
            mask_signal(SIG_BLOCK, fatal);
            set_handler(fatal, SIG_DFL, 0);
            raise(fatal);
            mask_signal(SIG_UNBLOCK, fatal);
        }
        _exit((int)below(90));
    }
    say_ending("fork", child);
}

static void step_in_a_new_image(void)
{
    char seed[16], steps[16], nesting[16];
    snprintf(seed, sizeof seed, "%u", below(1000000));
    snprintf(steps, sizeof steps, "%d", NESTED_STEPS);
    snprintf(nesting, sizeof nesting, "%d", depth + 1);
    char *command[] = {program, seed, steps, nesting, NULL};
    pid_t child;
    if (below(2)) {
        CHECK(posix_spawn(&child, program, NULL, NULL, command, environ) == 0);
    } else {
        child = fork();
        if (child == 0)
            CHECK(execv(program, command) == 0);
    }
    say_ending("exec", child);
}

/* Timers. SIGALRM is blocked but for the step that waits for it. */

static int alarm_pipe[2];
static volatile bool alarm_writes;
static volatile long alarm_us;

static void set_alarm(long us)
{
    struct itimerval timer = {.it_value = {us / 1000000, us % 1000000}};
    CHECK(setitimer(ITIMER_REAL, &timer, NULL) == 0);
}

/* An alarm may come before the call that it is meant to interrupt, so a later one follows. */
static void on_alarm(int number)
{
    (void)number;
    if (alarm_writes)
        CHECK(write(alarm_pipe[1], "", 1) == 1);
    else
        set_alarm(alarm_us *= 2);
}

static void interrupt_a_read(void)
{
    alarm_writes = below(2);
    alarm_us = 100 + below(1000);
    CHECK(pipe(alarm_pipe) == 0);
    set_handler(SIGALRM, on_alarm, alarm_writes ? SA_RESTART : 0);
    mask_signal(SIG_UNBLOCK, SIGALRM);
    set_alarm(alarm_us);
    const char *result = outcome(read(alarm_pipe[0], &(char){0}, 1));
    mask_signal(SIG_BLOCK, SIGALRM);
    set_alarm(0);
    set_handler(SIGALRM, SIG_IGN, 0); /* which drops one that is pending */
    CHECK(close(alarm_pipe[0]) == 0 && close(alarm_pipe[1]) == 0);
    SAY("interrupt %d %s", alarm_writes, result);
}

static int64_t now_ns(void)
{
    struct timespec now;
    CHECK(clock_gettime(CLOCK_MONOTONIC, &now) == 0);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static long wait_a_millisecond(unsigned way)
{
    const struct timespec span = {0, 1000000};
    if (way == 0)
        return nanosleep(&span, NULL);
    if (way == 1)
        return poll(NULL, 0, 1);
    if (way == 2)
        return pselect(0, NULL, NULL, NULL, &span, NULL);
    int descriptor = way == 3 ? epoll_create1(0) : timerfd_create(CLOCK_MONOTONIC, 0);
    long result;
    if (way == 3) {
        result = epoll_wait(descriptor, &(struct epoll_event){0}, 1, 1);
    } else {
        CHECK(timerfd_settime(descriptor, 0, &(struct itimerspec){.it_value = span}, NULL) == 0);
        result = read(descriptor, &(uint64_t){0}, sizeof(uint64_t));
    }
    CHECK(close(descriptor) == 0);
    return result;
}

static void time_out(void)
{
    unsigned way = below(5);
    int64_t start = now_ns();
    long result = wait_a_millisecond(way);
    SAY("wait %u: %ld, %s", way, result, now_ns() - start >= 1000000 ? "in full" : "cut short");
}

/* Blocking I/O. */

struct transfer {
    int ends[2];
    size_t size;
    ssize_t written;
    unsigned char sent[LONGEST_TRANSFER], received[LONGEST_TRANSFER];
};

static void *write_at_once(void *argument)
{
    struct transfer *transfer = argument;
    transfer->written = write(transfer->ends[1], transfer->sent, transfer->size);
    CHECK(close(transfer->ends[1]) == 0);
    return NULL;
}

static void transfer_between_threads(void)
{
    static struct transfer transfer;
    bool by_socket = below(2);
    CHECK((by_socket ? socketpair(AF_UNIX, SOCK_STREAM, 0, transfer.ends) : pipe(transfer.ends)) ==
          0);
    transfer.size = 1 + below(LONGEST_TRANSFER);
    for (size_t i = 0; i < transfer.size; i++)
        transfer.sent[i] = (unsigned char)below(256);
    pthread_t writer;
    CHECK(pthread_create(&writer, NULL, write_at_once, &transfer) == 0);
    ssize_t got = 0, more;
    if (by_socket)
        got = recv(transfer.ends[0], transfer.received, transfer.size, MSG_WAITALL);
    else
        while ((more = read(transfer.ends[0], transfer.received + got, transfer.size - got)) > 0)
            got += more;
    CHECK(got >= 0 && pthread_join(writer, NULL) == 0 && close(transfer.ends[0]) == 0);
    SAY("transfer %d: %zd, %zd, %x", by_socket, transfer.written, got,
        checksum(transfer.received, got));
}

static void take_steps(unsigned count)
{
    static void (*const plain[])(void) = {
        unmap,
        remap,
        drop_or_lock,
        protect_and_touch,
        run_new_code,
        change_action,
        change_mask,
        change_mask,
        send_signal,
        send_signal,
        take_pending_signal,
        contend,
        interrupt_a_read,
        time_out,
        transfer_between_threads,
    };
    static void (*const nesting[])(void) = {step_in_a_thread, step_in_a_fork, step_in_a_new_image};
    while (count--)
        (depth < DEEPEST && below(10) == 0 ? ONE_OF(nesting) : ONE_OF(plain))();
}

int main(int argc, char **argv)
{
    CHECK(argc >= 3);
    program = argv[0];
    page_size = (size_t)sysconf(_SC_PAGESIZE);
    random_state = strtoull(argv[1], NULL, 10);
    depth = argc > 3 ? atoi(argv[3]) : 0;
    mask_signal(SIG_BLOCK, SIGALRM);
    set_handler(SIGSEGV, leave_fault, 0);
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        if (depth)
            say_signals("inherited", signals[i]);
        set_handler(signals[i], note_signal, 0);
    }
    take_steps((unsigned)atoi(argv[2]));
    return 0;
}
