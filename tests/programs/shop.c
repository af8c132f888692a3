/* The program that docs/cookbook.md examines. Its argument picks what is wrong with it. */
#include "checkpoint.h"

#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <sys/epoll.h>

enum {
    MOST_ORDERS = 100000,
    RECEIPT_SIZE = 4096,
    ENTRY_SIZE = 64 * 1024,
    ENTRIES = 16,
    LIFETIME_SECONDS = 600,
};

static pthread_mutex_t stock_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t till_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both_ready;
static int orders;
static char customers[MOST_ORDERS][24];
static char *volatile last_receipt;
static int ready[2];

static bool is_asleep(pid_t process)
{
    char pattern[64], state = 'S';
    glob_t threads;
    snprintf(pattern, sizeof pattern, "/proc/%d/task/*/stat", process);
    CHECK(glob(pattern, 0, NULL, &threads) == 0);
    for (size_t i = 0; i < threads.gl_pathc && state == 'S'; i++) {
        FILE *stat = fopen(threads.gl_pathv[i], "r");
        CHECK(stat && fscanf(stat, "%*d %*s %c", &state) == 1 && state != 'Z' && !fclose(stat));
    }
    globfree(&threads);
    return state == 'S';
}

/*
 * Carries on in a child, for ten minutes at most. Its pid is printed once it has called `say_ready`
 * and then gone to sleep, so that the next command finds it in its trouble.
 */
static void go_to_background(void)
{
    CHECK(pipe(ready) == 0);
    pid_t child = fork();
    CHECK(child >= 0);
    if (child) {
        CHECK(read(ready[0], &(char){0}, 1) == 1);
        while (!is_asleep(child))
            usleep(1000);
        printf("%d\n", child);
        exit(0);
    }
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0);
    alarm(LIFETIME_SECONDS);
    CHECK(freopen("/dev/null", "w", stdout));
}

static void say_ready(void)
{
    CHECK(write(ready[1], "", 1) == 1);
    close(ready[0]);
    close(ready[1]);
}

TRACED int find_customer(const char *name, int known)
{
    for (int i = 0; i < known; i++)
        if (strcmp(customers[i], name) == 0)
            return i;
    return -1;
}

TRACED void import_orders(void)
{
    for (int order = 0; order < orders; order++) {
        snprintf(customers[order], sizeof *customers, "customer %d", order);
        CHECK(find_customer(customers[order], order) < 0);
    }
}

TRACED void check_quota(void)
{
    CHECK(usleep(200 * 1000) == 0);
}

TRACED void serve(void)
{
    go_to_background();
    say_ready();
    for (;;)
        check_quota();
}

TRACED void *refund(void *unused)
{
    pthread_mutex_lock(&till_lock);
    pthread_barrier_wait(&both_ready);
    pthread_mutex_lock(&stock_lock);
    return unused;
}

TRACED void sell(void)
{
    go_to_background();
    pthread_t clerk;
    pthread_mutex_lock(&stock_lock);
    CHECK(pthread_create(&clerk, NULL, refund, NULL) == 0);
    pthread_barrier_wait(&both_ready);
    say_ready();
    CHECK(pthread_mutex_lock(&till_lock) == 0);
}

TRACED void read_settings(void)
{
    CHECK(open("/etc/shop.conf", O_RDONLY) < 0 && open("shop.conf", O_RDONLY) < 0);
}

TRACED void print_receipt(int order)
{
    last_receipt = malloc(RECEIPT_SIZE);
    snprintf(last_receipt, RECEIPT_SIZE, "order %d", order);
    if (order % 4)
        free(last_receipt);
}

TRACED void print_receipts(void)
{
    for (int order = 0; order < orders; order++)
        print_receipt(order);
}

TRACED void *reserve_item(void *unused)
{
    pthread_barrier_wait(&both_ready);
    pthread_mutex_lock(&stock_lock);
    pthread_mutex_unlock(&stock_lock);
    return unused;
}

TRACED void count_stock(void)
{
    pthread_t clerk;
    CHECK(pthread_create(&clerk, NULL, reserve_item, NULL) == 0);
    pthread_mutex_lock(&stock_lock);
    pthread_barrier_wait(&both_ready);
    sleep(1);
    pthread_mutex_unlock(&stock_lock);
    CHECK(pthread_join(clerk, NULL) == 0);
}

TRACED void write_journal(void)
{
    static const char entry[ENTRY_SIZE];
    int journal = open("journal", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    for (int i = 0; i < ENTRIES; i++)
        CHECK(write(journal, entry, sizeof entry) == sizeof entry);
    CHECK(fsync(journal) == 0 && close(journal) == 0);
}

TRACED void run_loop(void)
{
    int set = epoll_create1(0);
    for (int turn = 0; turn < 3; turn++) {
        epoll_wait(set, &(struct epoll_event){0}, 1, 10);
        if (turn == 1)
            check_quota();
    }
}

TRACED void close_till(void)
{
    *last_receipt = 0;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } troubles[] = {
        {"import", import_orders},
        {"serve", serve},
        {"sell", sell},
        {"settings", read_settings},
        {"receipts", print_receipts},
        {"stock", count_stock},
        {"journal", write_journal},
        {"loop", run_loop},
        {"close", close_till},
    };
    pthread_barrier_init(&both_ready, NULL, 2);
    orders = argc > 2 ? (int)(strtoul(argv[2], NULL, 10) % (MOST_ORDERS + 1)) : 0;
    for (size_t i = 0; argc > 1 && i < sizeof troubles / sizeof *troubles; i++) {
        if (strcmp(argv[1], troubles[i].name) == 0) {
            troubles[i].run();
            return 0;
        }
    }
    fputs("usage: shop import|receipts ORDERS, or shop "
          "serve|sell|settings|stock|journal|loop|close\n",
          stderr);
    return 2;
}
