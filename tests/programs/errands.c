/* Small, predictable errands for the tests of the command line. Each argument names one. */
#include "checkpoint.h"

#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>

enum {
    HOT = 300
};

TRACED void files(void)
{
    char text[64];
    struct stat status;
    int fd = open("one.txt", O_RDWR | O_CREAT | O_TRUNC, 0600);
    CHECK(fd >= 0 && dup2(fd, 20) == 20 && close(fd) == 0);
    CHECK(write(20, "a line of more than thirty-two bytes\n", 37) == 37);
    CHECK(writev(20, (struct iovec[]){{"tab\t", 4}, {"\x80\xff\033[31m", 7}}, 2) == 11);
    CHECK(lseek(20, 0, SEEK_SET) == 0 && read(20, text, sizeof text) == 48);
    CHECK(fchmod(20, 0640) == 0 && fstat(20, &status) == 0 && close(20) == 0);
    CHECK(chdir("missing") != 0 && rmdir("two.txt") != 0 && chdir(".") == 0);
}

TRACED void leaf(void)
{
    getppid();
    getuid();
}

TRACED void hot(void)
{
    for (int i = 0; i < HOT; i++)
        leaf();
    getppid();
    getgid();
}

/* A digit for each call: 1 if it failed. */
static void attempts(void)
{
    for (int i = 0; i < 8; i++)
        putchar(chdir(".") == 0 ? '0' : '1');
    putchar('\n');
}

static void ignore(int signal)
{
    (void)signal;
}

static void signals(void)
{
    signal(SIGUSR1, ignore);
    signal(SIGUSR2, ignore);
    kill(getpid(), SIGUSR1);
    kill(getpid(), SIGUSR2);
}

static void nap(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 200 * 1000 * 1000}, NULL);
}

static void *work(void *unused)
{
    prctl(PR_SET_NAME, "odd\033[1m\xff");
    hot();
    return unused;
}

static void thread(void)
{
    pthread_t worker;
    CHECK(pthread_create(&worker, NULL, work, NULL) == 0 && pthread_join(worker, NULL) == 0);
}

static void child(void)
{
    pid_t pid = fork();
    if (pid == 0)
        _exit(getppid() ? 7 : 8);
    CHECK(waitpid(pid, NULL, 0) == pid);
}

static jmp_buf landing;

static int jump_out(const void *left, const void *right)
{
    longjmp(landing, left != right);
}

static void jump(void)
{
    if (!setjmp(landing))
        qsort((int[]){2, 1}, 2, sizeof(int), jump_out);
    getgid();
}

static void pause_for_input(void)
{
    checkpoint("ready");
}

/* Makes far more lines than a pipe holds. */
static void flood(void)
{
    for (int i = 0; i < 100 * HOT; i++)
        getppid();
    checkpoint("done");
}

/* Says so each time that SIGINT comes. */
static void say_interrupted(int signal)
{
    CHECK(signal == SIGINT && write(STDOUT_FILENO, "interrupted\n", 12) == 12);
}

static void catch_interrupts(void)
{
    signal(SIGINT, say_interrupted);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } errands[] = {
        {"files", files},
        {"hot", hot},
        {"attempts", attempts},
        {"signals", signals},
        {"nap", nap},
        {"thread", thread},
        {"child", child},
        {"jump", jump},
        {"pause", pause_for_input},
        {"flood", flood},
        {"catch", catch_interrupts},
    };
    for (int word = 1; word < argc; word++)
        for (size_t i = 0; i < sizeof errands / sizeof *errands; i++)
            if (strcmp(argv[word], errands[i].name) == 0)
                errands[i].run();
    exit(0);
}
