/*
 * known_io MODE: moves known amounts of data, in the working directory. Each mode repeats its calls
 * often enough for them to move into the agent. test_io.py has the amounts.
 */
#define _GNU_SOURCE
#include "checkpoint.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/io_uring.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/wait.h>

enum {
    ROUNDS = 200,
    MEBIBYTE = 1 << 20,
    LARGE = 4 * MEBIBYTE,
};

static char data[MEBIBYTE];
static char **arguments;

static void start(void)
{
    checkpoint("ready");
}

static int create(const char *name)
{
    int fd = open(name, O_RDWR | O_CREAT | O_APPEND, 0600);
    CHECK(fd >= 0);
    return fd;
}

static void put(int fd, ssize_t size)
{
    CHECK(write(fd, data, size) == size);
}

static void get(int fd, ssize_t size)
{
    CHECK(read(fd, data, size) == size);
}

static void put_and_close(int fd, ssize_t size)
{
    put(fd, size);
    CHECK(close(fd) == 0);
}

static struct iovec *part(size_t size)
{
    static struct iovec parts[2];
    parts[0] = (struct iovec){data, 1};
    parts[1] = (struct iovec){data, size - 1};
    return parts;
}

static void every_call(void)
{
    start();
    int file = create("file"), copy = open("copy", O_WRONLY | O_CREAT, 0600), first[2], second[2];
    CHECK(pipe(first) == 0 && pipe(second) == 0);
    for (int round = 0; round < ROUNDS; round++) {
        put(file, 1);
        CHECK(pwrite(file, data, 2, 0) == 2 && writev(file, part(4), 2) == 4);
        CHECK(pwritev(file, part(8), 2, 0) == 8 &&
              pwritev2(file, part(16), 2, 0, RWF_APPEND) == 16);
        CHECK(lseek(file, 0, SEEK_SET) == 0);
        get(file, 1);
        CHECK(pread(file, data, 2, 0) == 2 && readv(file, part(3), 2) == 3);
        CHECK(preadv(file, part(4), 2, 0) == 4 && preadv2(file, part(5), 2, 0, RWF_HIPRI) == 5);
        CHECK(sendfile(copy, file, NULL, 6) == 6);
        CHECK(copy_file_range(file, NULL, copy, NULL, 7, 0) == 7);
        CHECK(splice(file, NULL, first[1], NULL, 8, 0) == 8);
        CHECK(vmsplice(first[1], part(9), 2, 0) == 9);
        CHECK(tee(first[0], second[1], 17, 0) == 17);
        CHECK(splice(first[0], NULL, copy, NULL, 17, 0) == 17);
        CHECK(vmsplice(second[0], part(17), 2, 0) == 17);
        CHECK(read(copy, data, 1) < 0 && write(999, data, 1) < 0);
    }
}

static void descriptors(void)
{
    int old = create("old");
    CHECK(mkdir("real", 0700) == 0 && symlink("real", "link") == 0 && mkfifo("fifo", 0600) == 0);
    start();
    int home = open(".", O_RDONLY), inside = open("link", O_RDONLY);
    for (int round = 0; round < ROUNDS; round++) {
        put_and_close(create("first"), 1);
        put_and_close(create("second"), 2);
        put_and_close(dup(old), 1);
        put_and_close(fcntl(old, F_DUPFD_CLOEXEC, 50), 2);
        int replaced = create("never");
        put_and_close(dup2(old, replaced), 4);
        char name[32];
        snprintf(name, sizeof name, "/dev/fd/%d", old);
        put_and_close(open(name, O_WRONLY | O_APPEND), 8);

        put_and_close(create("link/../link/./deep"), 1);
        put_and_close(openat(inside, "deep", O_WRONLY), 2);
        CHECK(chdir("link") == 0);
        put_and_close(create("deep"), 4);
        CHECK(fchdir(home) == 0);

        int brief = create("brief");
        CHECK(unlink("brief") == 0);
        put_and_close(brief, 5);
        put_and_close(open("fifo", O_RDWR), 6);
    }
}

static void *churn(void *name)
{
    for (int round = 0; round < 10 * ROUNDS; round++)
        put_and_close(create(name), (ssize_t)strlen(name));
    return NULL;
}

/* They take turns at the same few descriptors. */
static void threads(void)
{
    static char names[][8] = {"a", "bb", "ccc", "dddd"};
    pthread_t workers[4];
    start();
    for (int i = 0; i < 4; i++)
        CHECK(pthread_create(&workers[i], NULL, churn, names[i]) == 0);
    for (int i = 0; i < 4; i++)
        pthread_join(workers[i], NULL);
}

static void put_often(int fd, ssize_t size)
{
    for (int round = 0; round < ROUNDS; round++)
        put(fd, size);
}

static void family(void)
{
    start();
    CHECK(dup2(create("kept"), 20) == 20 && dup3(create("closed"), 21, O_CLOEXEC) == 21);
    int shared = create("parent");
    pid_t child = fork();
    if (!child) {
        put_often(shared, 1);
        put_often(dup2(create("child"), shared), 2);
        put_often(21, 3);
        execv(arguments[0], (char *[]){arguments[0], (char[]){"after_exec"}, NULL});
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    put_often(shared, 4);
}

static void after_exec(void)
{
    put_often(20, 5);
    CHECK(write(21, data, 1) < 0);
    _exit(0);
}

static void pass_descriptor(const int pair[2], const char *name, ssize_t size)
{
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof(int))];
    } control = {{CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
    struct msghdr message = {.msg_iov = part(2),
                             .msg_iovlen = 2,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    int fd = create(name);
    memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
    CHECK(sendmsg(pair[0], &message, 0) == 2 && close(fd) == 0);
    CHECK(recvmsg(pair[1], &message, 0) == 2);
    memcpy(&fd, CMSG_DATA(&control.header), sizeof fd);
    put_and_close(fd, size);
}

static void rights(void)
{
    int pair[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    start();
    for (int round = 0; round < ROUNDS; round++) {
        pass_descriptor(pair, "first", 1);
        pass_descriptor(pair, "second", 2);
    }
}

/* Prints its port. */
static int bound(int type, const char *label, struct sockaddr_in *address)
{
    int fd = socket(AF_INET, type, 0);
    socklen_t size = sizeof *address;
    *address = (struct sockaddr_in){AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    CHECK(bind(fd, (void *)address, size) == 0 && getsockname(fd, (void *)address, &size) == 0);
    printf("%s %d\n", label, ntohs(address->sin_port));
    return fd;
}

static void converse(int client, int server, ssize_t size)
{
    for (int round = 0; round < ROUNDS; round++) {
        CHECK(send(client, data, size, 0) == size);
        CHECK(recv(server, data, size, MSG_PEEK | MSG_WAITALL) == size);
        get(server, size);
    }
    CHECK(close(client) == 0 && close(server) == 0);
}

static int connected(int client, const void *address, socklen_t size)
{
    CHECK(connect(client, address, size) == 0);
    return client;
}

static void streams(void)
{
    struct sockaddr_in server, peer;
    socklen_t size = sizeof server;
    int listener = bound(SOCK_STREAM, "server", &server);
    CHECK(listen(listener, 4) == 0);
    int old = connected(bound(SOCK_STREAM, "old", &peer), &server, size);
    int old_server = accept(listener, NULL, NULL);
    start();
    converse(old, old_server, 1);
    int client = connected(bound(SOCK_STREAM, "asked", &peer), &server, size);
    converse(client, accept(listener, (void *)&peer, &size), 2);
    client = connected(bound(SOCK_STREAM, "unasked", &peer), &server, size);
    converse(client, accept(listener, NULL, NULL), 3);

    struct sockaddr_un path = {AF_UNIX, "door"};
    listener = socket(AF_UNIX, SOCK_STREAM, 0);
    CHECK(bind(listener, (void *)&path, sizeof path) == 0 && listen(listener, 4) == 0);
    client = connected(socket(AF_UNIX, SOCK_STREAM, 0), &path, sizeof path);
    converse(client, accept(listener, NULL, NULL), 4);
}

static void datagrams(void)
{
    struct sockaddr_in to[2], from[2];
    int one = bound(SOCK_DGRAM, "one", &to[0]), two = bound(SOCK_DGRAM, "two", &to[1]);
    int sender = bound(SOCK_DGRAM, "sender", from);
    struct iovec sizes[] = {{data, 10}, {data, 20}};
    start();
    for (int round = 0; round < ROUNDS; round++) {
        socklen_t size = sizeof *to;
        struct mmsghdr out[] = {{{&to[0], size, &sizes[0], 1}}, {{&to[1], size, &sizes[1], 1}}};
        struct mmsghdr in[] = {{{&from[0], size, &sizes[1], 1}}, {{&from[1], size, &sizes[1], 1}}};
        CHECK(sendmmsg(sender, out, 2, 0) == 2);
        CHECK(sendto(sender, data, 3, 0, (void *)&to[0], size) == 3);
        CHECK(sendmsg(sender, &out[1].msg_hdr, 0) == 20);
        CHECK(recvmmsg(one, in, 2, 0, NULL) == 2);
        CHECK(recvfrom(two, data, 99, 0, (void *)from, &size) == 20);
        CHECK(recvmsg(two, &in[0].msg_hdr, 0) == 20);
    }
}

static int large_file(const char *name, int advice)
{
    int fd = create(name);
    for (int done = 0; done < LARGE; done += MEBIBYTE)
        put(fd, MEBIBYTE);
    CHECK(fsync(fd) == 0 && posix_fadvise(fd, 0, 0, advice) == 0 && lseek(fd, 0, SEEK_SET) == 0);
    return fd;
}

static void read_large(const char *name, int advice)
{
    int fd = large_file(name, advice);
    start();
    for (int done = 0; done < LARGE; done += 16384)
        get(fd, 16384);
}

static void cold(void)
{
    read_large("large", POSIX_FADV_DONTNEED);
}

static void warm(void)
{
    read_large("large", POSIX_FADV_NORMAL);
}

static void mapped(void)
{
    int fd = large_file("large", POSIX_FADV_DONTNEED);
    start();
    volatile char *bytes = mmap(NULL, LARGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    CHECK(bytes != MAP_FAILED);
    for (int at = 0; at < LARGE; at += 4096)
        bytes[at]++;
}

/* One of the kernel's workers does the write. */
static void ring(void)
{
    struct io_uring_params setup = {0};
    int fd = create("large"), queue = (int)syscall(SYS_io_uring_setup, 1, &setup);
    if (queue < 0) {
        checkpoint("unsupported\nready");
        return;
    }
    const int access = PROT_READ | PROT_WRITE;
    unsigned *words = mmap(NULL, 4096, access, MAP_SHARED, queue, IORING_OFF_SQ_RING);
    struct io_uring_sqe *request = mmap(NULL, 4096, access, MAP_SHARED, queue, IORING_OFF_SQES);
    CHECK(words != MAP_FAILED && request != MAP_FAILED);
    *request = (struct io_uring_sqe){IORING_OP_WRITE, IOSQE_ASYNC, .fd = fd,
                                     .addr = (unsigned long)data, .len = MEBIBYTE};
    words[setup.sq_off.tail / sizeof *words] = 1;
    start();
    CHECK(syscall(SYS_io_uring_enter, queue, 1, 0, 0, NULL, 0) == 1);
    while (syscall(SYS_io_uring_enter, queue, 0, 1, IORING_ENTER_GETEVENTS, NULL, 0) < 0)
        CHECK(errno == EINTR);
}

/* crowd COUNT: so many files and connections, each of one byte, beside one busy file. */
static void crowd(void)
{
    struct sockaddr_in address;
    int busy = create("busy"), sink = bound(SOCK_DGRAM, "sink", &address);
    start();
    for (long i = 0, count = strtol(arguments[2], NULL, 10); i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "brief-%ld", i);
        put_and_close(create(name), 1);
        CHECK(unlink(name) == 0);
        put(busy, 2);

        int client = socket(AF_INET, SOCK_DGRAM, 0);
        struct sockaddr_in own = {AF_INET, address.sin_port, {htonl(INADDR_LOOPBACK + 1 + i)}};
        CHECK(bind(client, (void *)&own, sizeof own) == 0);
        put_and_close(connected(client, &address, sizeof address), 1);
        get(sink, 1);
    }
}

int main(int argc, char **argv)
{
#define MODE(name)  \
    {               \
#name, name \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {MODE(every_call), MODE(descriptors), MODE(threads), MODE(family),
                 MODE(after_exec), MODE(rights),      MODE(streams), MODE(datagrams),
                 MODE(cold),       MODE(warm),        MODE(mapped),  MODE(ring),
                 MODE(crowd)};
    arguments = argv;
    for (size_t i = 0; argc > 1 && i < sizeof modes / sizeof *modes; i++) {
        if (strcmp(argv[1], modes[i].name) == 0) {
            modes[i].run();
            checkpoint("done");
            return 0;
        }
    }
    return 2;
}
