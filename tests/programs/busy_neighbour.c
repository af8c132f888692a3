/*
 * One thread makes large writes to a pipe, and waits for a socket with a timeout. The main thread
 * keeps making children meanwhile, so their ignored SIGCHLD wakes one thread and is taken by
 * another.
 */
#include "checkpoint.h"

#include <pthread.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>

static char data[1 << 18];
static int ends[2];
static volatile int is_over;

static void *write_much(void *unused __attribute__((unused)))
{
    int quiet[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, quiet) == 0);
    CHECK(setsockopt(quiet[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 1000},
                     sizeof(struct timeval)) == 0);
    for (int i = 0; i < 20; i++) {
        CHECK(write(ends[1], data, sizeof data) == sizeof data);
        CHECK(writev(ends[1], &(struct iovec){data, sizeof data}, 1) == sizeof data);
        CHECK(recv(quiet[0], data, 1, 0) < 0 && errno == EAGAIN);
    }
    is_over = 1;
    return NULL;
}

int main(void)
{
    CHECK(pipe(ends) == 0);
    if (fork() == 0) {
        close(ends[1]);
        while (read(ends[0], data, sizeof data) > 0)
            usleep(2000);
        _exit(0);
    }
    pthread_t writer;
    CHECK(pthread_create(&writer, NULL, write_much, NULL) == 0);
    while (!is_over) {
        if (fork() == 0)
            _exit(0);
        while (waitpid(-1, NULL, WNOHANG) > 0)
            continue;
    }
    return pthread_join(writer, NULL);
}
