/* A little of everything that ltrace has a line for. Its argument is "fork" or "abort". */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct pair {
    int number;
    double real;
};

__attribute__((noipa)) static int own(const struct pair *pair, const int *one, const int *many,
                                      char letter, const void *nothing)
{
    return (int)strlen("x\033\n\200") + pair->number + *one + *many + (letter && nothing);
}

static void ignore(int number)
{
    (void)number;
}

int main(int argc, char **argv)
{
    own(&(struct pair){1, 2}, &(int){3}, (int[]){1, 2, 3, 4, 5, 6, 7}, '\n', NULL);
    if (getenv("NO_SUCH_VARIABLE") || fopen("/nonexistent", "r"))
        return 1;
    signal(SIGUSR1, ignore);
    raise(SIGUSR1);
    if (argc > 1 && *argv[1] == 'a')
        abort();
    if (argc > 1 && fork() == 0)
        execl("/bin/true", "true", NULL);
    if (argc > 1)
        wait(NULL);
    exit(3);
}
