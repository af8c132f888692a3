/* Usage: locks SCENE. In each, who waits for whom and for how long is fixed by sleeps. */
#include "checkpoint.h"

#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>

enum {
    ROUNDS = 3,
    HOLD_MS = 100,
    THREADS = 4,
    MANY = 200,
};

pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_mutex_t quiet_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
struct {
    char before[64];
    pthread_mutex_t lock;
} account = {.lock = PTHREAD_MUTEX_INITIALIZER};

static pthread_cond_t wakeup = PTHREAD_COND_INITIALIZER;
static sem_t taken, finished;
static long total;

static pthread_t start(void *(*function)(void *))
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, function, NULL) == 0);
    return thread;
}

static void hold_a_while(void)
{
    sem_post(&taken);
    usleep(HOLD_MS * 1000);
}

static struct timespec soon(void)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    time.tv_nsec += HOLD_MS * 1000000L;
    time.tv_sec += time.tv_nsec / 1000000000;
    time.tv_nsec %= 1000000000;
    return time;
}

TRACED void touch(pthread_mutex_t *mutex)
{
    CHECK(pthread_mutex_lock(mutex) == 0);
    total++;
    CHECK(pthread_mutex_unlock(mutex) == 0);
}

TRACED void *victim(void *unused)
{
    for (int round = 0; round < ROUNDS; round++) {
        sem_wait(&taken);
        touch(&queue_lock);
        sem_post(&finished);
    }
    return unused;
}

TRACED void hog(void)
{
    pthread_t thread = start(victim);
    for (int round = 0; round < ROUNDS; round++) {
        pthread_mutex_lock(&queue_lock);
        hold_a_while();
        pthread_mutex_unlock(&queue_lock);
        sem_wait(&finished);
        touch(&quiet_lock);
    }
    pthread_join(thread, NULL);
}

TRACED void *reader(void *unused)
{
    pthread_rwlock_rdlock(&table_lock);
    hold_a_while();
    usleep(HOLD_MS * 1000);
    CHECK(pthread_rwlock_unlock(&table_lock) == 0);
    return unused;
}

TRACED void writer(void)
{
    pthread_t readers[] = {start(reader), start(reader)};
    sem_wait(&taken);
    sem_wait(&taken);
    pthread_rwlock_wrlock(&table_lock);
    pthread_rwlock_unlock(&table_lock);
    pthread_join(readers[0], NULL);
    pthread_join(readers[1], NULL);
}

TRACED void condition(void)
{
    pthread_mutex_lock(&queue_lock);
    for (int round = 0; round < ROUNDS; round++) {
        struct timespec deadline = soon();
        CHECK(pthread_cond_timedwait(&wakeup, &queue_lock, &deadline) == ETIMEDOUT);
    }
    hold_a_while();
    CHECK(pthread_mutex_unlock(&queue_lock) == 0);
}

TRACED void *impatient(void *unused)
{
    struct timespec deadline = soon();
    CHECK(pthread_mutex_trylock(&queue_lock) == EBUSY);
    CHECK(pthread_mutex_timedlock(&queue_lock, &deadline) == ETIMEDOUT);
    return unused;
}

TRACED void refuse(void)
{
    pthread_mutex_lock(&queue_lock);
    pthread_join(start(impatient), NULL);
    CHECK(pthread_mutex_unlock(&queue_lock) == 0);
}

TRACED void kinds(void)
{
    pthread_mutex_t *recursive = malloc(sizeof(pthread_mutex_t));
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(recursive, &attributes);
    printf("%p\n", (void *)recursive);
    pthread_mutex_lock(recursive);
    touch(recursive);
    hold_a_while();
    pthread_mutex_unlock(recursive);
    free(recursive);
    touch(&account.lock);
}

TRACED void *hammer(void *unused)
{
    for (int i = 0; i < 1000; i++)
        touch(&queue_lock);
    return unused;
}

TRACED void crowd(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        threads[i] = start(hammer);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

TRACED void many(void)
{
    static pthread_mutex_t mutexes[MANY];
    for (int i = 0; i < MANY; i++)
        touch(&mutexes[i]);
}

TRACED void *latecomer(void *unused)
{
    sem_post(&taken);
    touch(&queue_lock);
    return unused;
}

/* The lock is taken before the attach, and waited for until the next checkpoint. */
TRACED void early(void)
{
    pthread_mutex_lock(&queue_lock);
    checkpoint("ready");
    pthread_t thread = start(latecomer);
    sem_wait(&taken);
    hold_a_while();
    checkpoint("done");
    pthread_mutex_unlock(&queue_lock);
    pthread_join(thread, NULL);
}

TRACED void family(void)
{
    touch(&queue_lock);
    if (fork() == 0) {
        touch(&queue_lock);
        touch(&queue_lock);
        execlp("true", "true", NULL);
    }
    wait(NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"hog", hog},       {"writer", writer}, {"condition", condition},
                  {"refuse", refuse}, {"kinds", kinds},   {"crowd", crowd},
                  {"many", many},     {"early", early},   {"family", family}};
    CHECK(argc == 2);
    sem_init(&taken, 0, 0);
    sem_init(&finished, 0, 0);
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0)
            scenes[i].play();
    return 0;
}
