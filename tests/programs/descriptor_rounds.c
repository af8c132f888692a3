/*
 * Repeats one kind of work on descriptors, none of which blocks. It prints how often it left the
 * processor of its own accord in the later rounds, which is how often it stopped.
 */
#include "checkpoint.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sched.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>

enum {
    ROUNDS = 100,
    POLLED = 50,
    REFUSED = 77
};

static int log_fd, listener, pair[2];

static void put(int fd, const char *text)
{
    CHECK(write(fd, text, strlen(text)) > 0);
}

/* Every name is gone long before xtrace reads the round's records. */
static void files(void)
{
    CHECK(!symlink("old/data", "link"));
    int fd = open("link", O_WRONLY | O_CREAT, 0600);
    CHECK(!unlink("link"));
    put(fd, "first");
    CHECK(!rename("old", "new") && !chdir("new"));
    int copy = dup(fd);
    put(copy, "moved");
    CHECK(!unlinkat(AT_FDCWD, "data", 0));
    put(copy, "deleted");
    CHECK(!chdir("..") && !rename("new", "old") && !close(fd) && !close(copy));
    CHECK(close(fd) < 0);
    CHECK(!close(open("/dev/null", O_RDONLY)));
}

static void sets(void)
{
    struct pollfd polled[POLLED];
    for (int i = 0; i < POLLED; i++)
        polled[i] = (struct pollfd){i + 1 < POLLED ? STDOUT_FILENO : log_fd, POLLOUT};
    CHECK(poll(polled, POLLED, 0) > 0);
    fd_set set;
    FD_ZERO(&set);
    FD_SET(log_fd, &set);
    CHECK(select(log_fd + 1, NULL, &set, NULL, NULL) == 1);
    int ends[2];
    CHECK(!pipe(ends) && !close(ends[0]) && !close(ends[1]));
}

static void passing(void)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {0};
    char byte = 'x';
    struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    *header = (struct cmsghdr){CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &log_fd, sizeof log_fd);
    CHECK(sendmsg(pair[0], &message, 0) == 1 && recvmsg(pair[1], &message, 0) == 1);
    int received;
    memcpy(&received, CMSG_DATA(header), sizeof received);
    put(received, "passed");
    close(received);
}

static void connections(void)
{
    struct sockaddr_in address;
    socklen_t size = sizeof address;
    CHECK(!getsockname(listener, (struct sockaddr *)&address, &size));
    int client = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(!connect(client, (struct sockaddr *)&address, size));
    int server = accept(listener, NULL, NULL);
    put(client, "hello");
    CHECK(!close(client) && !close(server));
}

static void logging(void)
{
    put(log_fd, "line");
}

/* A call that works, and one that waits. */
static void work_and_sleep(void)
{
    static char buffer[1 << 20];
    int zero = open("/dev/zero", O_RDONLY);
    CHECK(read(zero, buffer, sizeof buffer) > 0 && !close(zero));
    nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
}

static void huge_select(void)
{
    static fd_set *set;
    if (!set)
        set = mmap(NULL, 1 << 28, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(set != MAP_FAILED);
    FD_SET(log_fd, set);
    CHECK(select(INT32_MAX, NULL, set, NULL, NULL) == 1);
}

static void forbid_readlink(void)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_readlinkat, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof code / sizeof *code, code};
    CHECK(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    CHECK(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter));
}

static void enter_jail(void)
{
    CHECK(!mkdir("proc", 0700));
    if (unshare(CLONE_NEWUSER | CLONE_NEWNS) ||
        mount("/proc", "proc", NULL, MS_BIND | MS_REC, NULL) || chroot("."))
        exit(REFUSED);
}

static void wait_for_test(void)
{
    checkpoint("ready");
}

static long stops(void)
{
    struct rusage usage;
    CHECK(!getrusage(RUSAGE_THREAD, &usage));
    return usage.ru_nvcsw;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*round)(void), (*halfway)(void);
    } kinds[] = {
        {"files", files},
        {"sets", sets},
        {"passing", passing},
        {"connections", connections},
        {"work-and-sleep", work_and_sleep},
        {"huge-select", huge_select},
        {"rotated", logging, wait_for_test},
        {"filtered", logging, forbid_readlink},
        {"jailed", logging, enter_jail},
    };
    size_t kind = 0;
    while (argc != 2 || strcmp(kinds[kind].name, argv[1]) != 0)
        CHECK(++kind < sizeof kinds / sizeof *kinds);

    log_fd = dup2(open("log", O_WRONLY | O_CREAT, 0600), 20);
    CHECK(!mkdir("old", 0700) || errno == EEXIST);
    listener = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in loopback = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    CHECK(!bind(listener, (struct sockaddr *)&loopback, sizeof loopback) && !listen(listener, 1));
    CHECK(!socketpair(AF_UNIX, SOCK_STREAM, 0, pair));

    long before = 0;
    for (int round = 0; round < 2 * ROUNDS; round++) {
        if (round == ROUNDS && kinds[kind].halfway)
            kinds[kind].halfway();
        if (round <= ROUNDS)
            before = stops();
        kinds[kind].round();
    }
    printf("%ld\n", stops() - before);
    return 0;
}
