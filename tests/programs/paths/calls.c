/* Usage: calls SCENE. Each has a call tree that is known. */
#include "checkpoint.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>

static volatile long total;
static jmp_buf landing;

TRACED void leaf(void)
{
    total++;
}

TRACED void middle(int leaves)
{
    for (int i = 0; i < leaves; i++)
        leaf();
    total += getppid();
}

TRACED void top(void)
{
    for (int i = 0; i < 100; i++)
        middle(30);
    leaf();
    total++;
}

TRACED void nap(int milliseconds)
{
    total += usleep(milliseconds * 1000);
}

TRACED void spin(void)
{
    for (long i = 0; i < 20000000; i++)
        total++;
}

TRACED void timed(void)
{
    nap(300);
    spin();
    total++;
}

TRACED void naps(void)
{
    for (int i = 0; i < 5; i++)
        nap(100);
    total++;
}

TRACED void jump_again(void)
{
    leaf();
}

TRACED void jump(void)
{
    jump_again();
}

TRACED void tail(void)
{
    for (int i = 0; i < 1000; i++) {
        jump();
        leaf();
    }
    total++;
}

TRACED void abandon(int depth)
{
    if (depth)
        abandon(depth - 1);
    if (total >= 0)
        longjmp(landing, 1);
    total++;
}

TRACED void escape(void)
{
    for (volatile int i = 0; i < 1000; i++) {
        if (!setjmp(landing))
            abandon(1);
        leaf();
    }
    total++;
}

TRACED void descend(int depth)
{
    if (depth > 1)
        descend(depth - 1);
    else
        leaf();
    total++;
}

TRACED void deep(void)
{
    descend(100000);
    total++;
}

TRACED void right(int depth);

TRACED void left(int depth)
{
    if (depth) {
        left(depth - 1);
        right(depth - 1);
    }
    total++;
}

TRACED void right(int depth)
{
    if (depth) {
        left(depth - 1);
        right(depth - 1);
    }
    total++;
}

TRACED void wide(void)
{
    left(9);
    total++;
}

TRACED void *worker(void *unused)
{
    middle(7);
    return unused;
}

TRACED void threads(void)
{
    pthread_t workers[3];
    for (int i = 0; i < 3; i++)
        CHECK(pthread_create(&workers[i], NULL, worker, NULL) == 0);
    for (int i = 0; i < 3; i++)
        pthread_join(workers[i], NULL);
    total++;
}

TRACED pid_t split(void)
{
    pid_t child = fork();
    if (child == 0)
        leaf();
    return child;
}

TRACED void family(void)
{
    if (split() == 0)
        middle(5);
    else
        wait(NULL);
    total++;
}

TRACED void crash(void)
{
    leaf();
    total += raise(SIGTERM);
}

TRACED void waiting(void)
{
    checkpoint("ready");
    middle(2);
    total++;
}

TRACED void session(void)
{
    waiting();
    middle(3);
    total++;
}

TRACED void attached(void)
{
    session();
    top();
    session();
    total++;
}

TRACED void stuck(void)
{
    checkpoint("ready");
    for (;;)
        total++;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"top", top},     {"timed", timed},       {"naps", naps},
                  {"tail", tail},   {"escape", escape},     {"deep", deep},
                  {"wide", wide},   {"threads", threads},   {"family", family},
                  {"crash", crash}, {"attached", attached}, {"stuck", stuck}};
    CHECK(argc == 2);
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0)
            scenes[i].play();
    return 0;
}
