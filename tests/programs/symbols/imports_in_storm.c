/* Calls two imports while signals keep coming, and prints how often. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>

static volatile sig_atomic_t has_signal;

static void note_signal(int number)
{
    has_signal = number;
}

int main(void)
{
    signal(SIGALRM, note_signal);
    long rounds = 0;
    for (int i = 0; i < 5000; i++) {
        has_signal = 0;
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 20 + i % 20}}, NULL);
        for (; !has_signal; rounds++)
            if (strlen("some text") != 9 || strspn("some text", "mose") != 4)
                return 1;
    }
    printf("%ld\n", rounds);
    return 0;
}
