/* Small happenings that tracers word differently. Each ends with chdir("end") and status 3. */
#define _GNU_SOURCE
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

static char *program;

static void *run_again(void *unused)
{
    execve(program, (char *[]){"again", "nothing", NULL}, (char *[]){NULL});
    return unused;
}

static void ignore(int signal)
{
    (void)signal;
}

static void make_child(unsigned long flags)
{
    int pidfd;
    if (syscall(SYS_clone, flags | CLONE_PIDFD, NULL, &pidfd, NULL, NULL) == 0)
        _exit(0);
    poll(&(struct pollfd){pidfd, POLLIN, 0}, 1, -1);
}

/* The client's peer has no inode until it is accepted, and none again once it is closed. */
static void converse(void)
{
    struct sockaddr_un address = {AF_UNIX, "socket"};
    int listener = socket(AF_UNIX, SOCK_SEQPACKET, 0), client = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    if (bind(listener, (void *)&address, sizeof address) || listen(listener, 1) ||
        connect(client, (void *)&address, sizeof address))
        exit(1);
    int server = accept(listener, NULL, NULL);
    shutdown(client, SHUT_RD);
    close(server);
    shutdown(client, SHUT_WR);
}

int main(int argc, char **argv)
{
    const char *scene = argv[1];
    long number = argc > 2 ? strtol(argv[2], NULL, 0) : 0;
    program = argv[0];
    if (strcmp(scene, "exec") == 0) {
        run_again(NULL);
    } else if (strcmp(scene, "thread-exec") == 0) {
        pthread_t thread;
        pthread_create(&thread, NULL, run_again, NULL);
        pause();
    } else if (strcmp(scene, "syscall") == 0) {
        syscall(number, -1L, 2L, 3L, 4L, 5L, 6L);
    } else if (strcmp(scene, "clone") == 0) {
        make_child((unsigned long)number);
    } else if (strcmp(scene, "signal") == 0) {
        signal(SIGUSR1, ignore);
        kill(getpid(), SIGUSR1);
    } else if (strcmp(scene, "converse") == 0) {
        converse();
    }
    return chdir("end") ? 3 : 0;
}
