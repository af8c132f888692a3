/* For --watch: each byte of input names a batch of work, whose amounts the tests know. */
#include "checkpoint.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <sys/wait.h>

enum {
    BLOCK = 1024
};

static volatile unsigned long result;
static void *volatile kept;
static pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER;

static bool has_input(void)
{
    return poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) != 0;
}

TRACED void churn(int steps)
{
    for (int i = 0; i < steps; i++)
        result = result * 31 + 7;
}

TRACED void often(int steps)
{
    for (int i = 0; i < 600; i++)
        churn(steps);
    result++;
}

TRACED void seldom(int steps)
{
    for (int i = 0; i < 250; i++)
        churn(steps);
    result++;
}

TRACED void ask_parent(void)
{
    for (int i = 0; i < 700; i++)
        result += (unsigned long)getppid();
}

TRACED void leak(void)
{
    for (int i = 0; i < 300; i++) {
        kept = memset(malloc(BLOCK), 1, BLOCK);
        void *volatile passing = malloc(BLOCK);
        free(passing);
    }
}

TRACED void write_journal(int fd)
{
    static const char block[BLOCK];
    for (int i = 0; i < 200; i++)
        CHECK(pwrite(fd, block, sizeof block, 0) == sizeof block);
}

TRACED void *post_entry(void *unused)
{
    pthread_mutex_lock(&ledger_lock);
    pthread_mutex_unlock(&ledger_lock);
    return unused;
}

/* Until the next input. Its thread's name would clear a terminal. */
TRACED void hold_ledger(void)
{
    pthread_t waiter;
    pthread_mutex_lock(&ledger_lock);
    CHECK(pthread_create(&waiter, NULL, post_entry, NULL) == 0);
    usleep(300000); /* so that it is named while it is blocked */
    pthread_setname_np(waiter, "clerk\033[2J");
    poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, -1);
    pthread_mutex_unlock(&ledger_lock);
    pthread_join(waiter, NULL);
}

/* Until the next input, the parent cannot be stopped. */
static void wait_in_vfork(void)
{
    pid_t child = vfork(); // NOLINT
    if (child == 0) {
        poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, -1); // NOLINT
        _exit(0);
    }
    CHECK(waitpid(child, NULL, 0) == child);
}

static void count_calls(int steps)
{
    often(steps);
    seldom(steps);
}

TRACED void send_message(void)
{
    static int ends[2];
    char byte = 0;
    CHECK(ends[1] || pipe(ends) == 0);
    CHECK(write(ends[1], &byte, 1) == 1 && read(ends[0], &byte, 1) == 1);
}

int main(void)
{
    int journal = open("journal", O_WRONLY | O_CREAT, 0600);
    for (int work = checkpoint("ready"); work != EOF; work = checkpoint("done")) {
        while (work == 'C' && !has_input())
            count_calls(5000);
        while (work == 'S' && !has_input())
            ask_parent();
        while (work == 'W' && !has_input())
            write_journal(journal);
        if (work == 'c')
            count_calls(1);
        if (work == 's')
            ask_parent();
        if (work == 'm')
            leak();
        if (work == 'w')
            write_journal(journal);
        if (work == 'p')
            send_message();
        if (work == 'V')
            wait_in_vfork();
        if (work == 'L')
            hold_ledger();
    }
    return 0;
}
