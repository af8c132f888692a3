/* Ends as soon as it is let go: by the crash that its argument names, or after some messages. */
#include "checkpoint.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum {
    PAGES = 500,
    ROUNDS = 100
};

/* The same numbers are a pipe, a file and a socket in turn. */
static void pass_messages(void)
{
    int ends[2];
    char byte = 0;
    CHECK(pipe(ends) == 0 && write(ends[1], &byte, 1) == 1 && read(ends[0], &byte, 1) == 1);
    CHECK(close(ends[0]) == 0 && close(ends[1]) == 0);
    int file = open("/dev/zero", O_RDWR), copy = fcntl(file, F_DUPFD, 0);
    CHECK(read(file, &byte, 1) == 1 && write(copy, &byte, 1) == 1);
    CHECK(close(file) == 0 && close(copy) == 0);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && send(ends[1], &byte, 1, 0) == 1);
    CHECK(recv(ends[0], &byte, 1, MSG_PEEK) == 1 && read(ends[0], &byte, 1) == 1);
    CHECK(close(ends[0]) == 0 && close(ends[1]) == 0);
}

TRACED void finish(const char *how)
{
    volatile char *volatile nowhere = (char *)0x1230;
    if (strcmp(how, "abort") == 0)
        abort();
    else if (strcmp(how, "kill") == 0)
        kill(getpid(), SIGSEGV);
    else
        *nowhere = 1;
    __asm__ volatile("");
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    checkpoint("ready");
    if (strcmp(argv[1], "child") == 0 && fork() != 0)
        return wait(NULL) < 0;
    if (strcmp(argv[1], "messages") != 0)
        finish(argv[1]);
    for (int i = 0; i < ROUNDS; i++)
        pass_messages();
    for (int i = 0; i < PAGES; i++)
        *(char *)mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
    return 0;
}
