/*
 * Usage: unfinished CALL. Blocks in a call that a stop would cut short or start over, and says how
 * it ended: "whole", "short", or "expired" with the milliseconds that it took. A child lets a
 * transfer complete once it reads a byte of input. SIGUSR1 has a handler, with SA_RESTART.
 */
#include "checkpoint.h"
#include "filters.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <linux/io_uring.h>
#include <netinet/in.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>

enum {
    SIZE = 600000,
    HEAD = 1000,
    TIMEOUT_MS = 2000,
    LEAST = 20,
};

static unsigned char data[SIZE], received[SIZE];
static int ends[2];
static const char *call;

static int is(const char *name)
{
    return strcmp(call, name) == 0;
}

static void do_nothing(int signal __attribute__((unused)))
{
}

static void await_input(void)
{
    char byte;
    CHECK(read(STDIN_FILENO, &byte, 1) >= 0);
}

static void drain(void)
{
    size_t total = 0;
    for (ssize_t got; total < SIZE && (got = read(ends[1], received + total, SIZE - total)) > 0;)
        total += got;
    CHECK(memcmp(received, data, total) == 0);
}

static void feed(void)
{
    CHECK(write(ends[1], data + HEAD, SIZE - HEAD) == SIZE - HEAD || errno == EPIPE);
}

static void start_peer(void (*serve)(void))
{
    if (fork() == 0) {
        close(ends[0]);
        await_input();
        serve();
        _exit(0);
    }
    close(ends[1]);
}

static void connect_over_loopback(void)
{
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    ends[0] = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(setsockopt(listener, SOL_SOCKET, SO_RCVBUF, &(int){1 << 16}, sizeof(int)) == 0 &&
          setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &(int){1 << 16}, sizeof(int)) == 0);
    CHECK(bind(listener, (void *)&address, size) == 0 && listen(listener, 1) == 0 &&
          getsockname(listener, (void *)&address, &size) == 0 &&
          connect(ends[0], (void *)&address, size) == 0);
    ends[1] = accept(listener, NULL, NULL);
}

static void open_ends(void)
{
    struct termios raw = {0};
    cfmakeraw(&raw);
    raw.c_cc[VMIN] = strstr(call, "timed") ? 0 : LEAST;
    raw.c_cc[VTIME] = strstr(call, "timed") ? TIMEOUT_MS / 100 : 0;
    int reversed[2];
    if (strstr(call, "terminal")) {
        CHECK(openpty(&ends[1], &ends[0], NULL, &raw, NULL) == 0);
    } else if (strstr(call, "tcp")) {
        connect_over_loopback();
    } else if (strstr(call, "pipe")) {
        CHECK(pipe(reversed) == 0);
        ends[0] = reversed[1];
        ends[1] = reversed[0];
    } else {
        CHECK(socketpair(AF_UNIX, is("recvmmsg") ? SOCK_DGRAM : SOCK_STREAM, 0, ends) == 0);
    }
}

static void send_second_message(void)
{
    CHECK(write(ends[1], data + HEAD, HEAD) == HEAD || errno == ECONNREFUSED);
}

static int receive_two_messages(void)
{
    struct iovec parts[] = {{received, HEAD}, {received + HEAD, HEAD}};
    struct mmsghdr messages[] = {{.msg_hdr = {.msg_iov = parts, .msg_iovlen = 1}},
                                 {.msg_hdr = {.msg_iov = parts + 1, .msg_iovlen = 1}}};
    CHECK(write(ends[1], data, HEAD) == HEAD);
    start_peer(send_second_message);
    puts("calling");
    return recvmmsg(ends[0], messages, 2, 0, NULL) == 2 && memcmp(received, data, 2 * HEAD) == 0;
}

/* It then stays, as a hang-up would discard a terminal's input. */
static void send_rest_of_least(void)
{
    /* TCP wakes a reader only for the whole amount, whatever it has already taken. */
    if (write(ends[1], data + LEAST / 2, is("least-tcp") ? LEAST : LEAST / 2) > 0)
        CHECK(read(ends[1], received, 1) <= 0);
}

static int receive_least(void)
{
    if (!is("least-terminal"))
        CHECK(setsockopt(ends[0], SOL_SOCKET, SO_RCVLOWAT, &(int){LEAST}, sizeof(int)) == 0);
    CHECK(write(ends[1], data, LEAST / 2) == LEAST / 2);
    /* Both deliver in the background. */
    for (int waiting = 0; !waiting;)
        CHECK(ioctl(ends[0], FIONREAD, &waiting) == 0);
    start_peer(send_rest_of_least);
    puts("calling");
    ssize_t got = read(ends[0], received, SIZE);
    CHECK(got > 0 && memcmp(received, data, got) == 0);
    return got >= LEAST;
}

static int fill_pipe(void)
{
    int pipe_ends[2];
    CHECK(pipe(pipe_ends) == 0 && fcntl(pipe_ends[1], F_SETPIPE_SZ, SIZE) >= SIZE &&
          write(pipe_ends[1], data, SIZE) == SIZE);
    return pipe_ends[0];
}

static int transfer_is_whole(void)
{
    if (is("recvmmsg"))
        return receive_two_messages();
    if (strstr(call, "least"))
        return receive_least();
    int receives = strncmp(call, "recv", 4) == 0;
    unsigned char *bytes = receives ? received : data;
    struct iovec parts[] = {
        {bytes, 10}, {bytes, 0}, {bytes + 10, SIZE - 110}, {bytes + SIZE - 100, 100}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 4};
    int file = is("splice") ? fill_pipe() : memfd_create("data", 0);
    CHECK(is("splice") || pwrite(file, data, SIZE, 0) == SIZE);
    if (receives)
        CHECK(write(ends[1], data, HEAD) == HEAD);
    start_peer(receives ? feed : drain);
    puts("calling");
    if (is("write-pipe-sandboxed"))
        CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}) == 0);
    ssize_t moved = is("recv")          ? recv(ends[0], bytes, SIZE, MSG_WAITALL)
                    : is("recvmsg")     ? recvmsg(ends[0], &message, MSG_WAITALL)
                    : is("sendmsg")     ? sendmsg(ends[0], &message, 0)
                    : is("sendfile")    ? sendfile(ends[0], file, NULL, SIZE)
                    : is("splice")      ? splice(file, NULL, ends[0], NULL, SIZE, 0)
                    : is("writev-pipe") ? writev(ends[0], parts, 4)
                                        : write(ends[0], bytes, SIZE);
    CHECK(moved > 0 && memcmp(bytes, data, moved) == 0);
    return moved == SIZE;
}

static void wait_for_ring(void)
{
    struct io_uring_params params = {0};
    int ring = syscall(SYS_io_uring_setup, 4, &params);
    struct __kernel_timespec span = {TIMEOUT_MS / 1000};
    struct io_uring_getevents_arg extension = {.ts = (uintptr_t)&span};
    /* Where io_uring is forbidden, another wait stands in for it. */
    if (ring < 0)
        CHECK(usleep(TIMEOUT_MS * 1000) == 0);
    else
        CHECK(syscall(SYS_io_uring_enter, ring, 0, 1, IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG,
                      &extension, sizeof extension) < 0 &&
              errno == ETIME);
}

/* The listener has room for one, which another socket takes. */
static void connect_in_vain(struct timeval limit)
{
    struct sockaddr_un address = {AF_UNIX};
    socklen_t size = sizeof address;
    int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    int late = socket(AF_UNIX, SOCK_STREAM, 0);
    CHECK(bind(listener, (void *)&address, sizeof(sa_family_t)) == 0 && listen(listener, 0) == 0 &&
          getsockname(listener, (void *)&address, &size) == 0 &&
          connect(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&address, size) == 0 &&
          setsockopt(late, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit) == 0);
    CHECK(connect(late, (void *)&address, size) < 0 && errno == EAGAIN);
    struct timeval now;
    CHECK(getsockopt(late, SOL_SOCKET, SO_SNDTIMEO, &now, &(socklen_t){sizeof now}) == 0 &&
          now.tv_sec == limit.tv_sec && now.tv_usec == limit.tv_usec);
}

/* The kernel would go on with each of these by restart_syscall. */
static void sleep_confined(int seconds)
{
    struct timespec span = {seconds};
    if (is("timed-confined-poll"))
        CHECK(poll(NULL, 0, seconds * 1000) == 0);
    else if (is("timed-confined-futex"))
        CHECK(syscall(SYS_futex, &(int){0}, FUTEX_WAIT, 0, &span) < 0 && errno == ETIMEDOUT);
    else
        CHECK(nanosleep(&span, is("timed-confined-rest") ? &span : NULL) == 0);
}

/* Nothing tells when its peer has room, and ignored signals keep coming. */
static void send_datagram_in_vain(struct timeval limit)
{
    struct sockaddr_un address = {AF_UNIX};
    socklen_t size = sizeof address;
    int receiver = socket(AF_UNIX, SOCK_DGRAM, 0);
    CHECK(bind(receiver, (void *)&address, sizeof(sa_family_t)) == 0 &&
          getsockname(receiver, (void *)&address, &size) == 0);
    /* Until it is the receiver that is full, and not the sender's buffer. */
    int sender;
    for (int sent = 1; sent;) {
        sender = socket(AF_UNIX, SOCK_DGRAM, 0);
        for (sent = 0; sendto(sender, data, 1, MSG_DONTWAIT, (void *)&address, size) == 1;)
            sent++;
    }
    signal(SIGALRM, SIG_IGN);
    CHECK(setsockopt(sender, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit) == 0 &&
          setitimer(ITIMER_REAL, &(struct itimerval){{0, 100000}, {0, 100000}}, NULL) == 0);
    CHECK(sendto(sender, data, 1, 0, (void *)&address, size) < 0 && errno == EAGAIN);
}

/* The kernel cannot leave the time that remains in these timeouts, and so fails the calls. */
static void select_in_vain(struct timeval limit)
{
    static const struct timespec constant = {TIMEOUT_MS / 1000};
    if (is("timed-constant")) {
        CHECK(syscall(SYS_ppoll, NULL, 0, &constant, NULL, 0) == 0);
        return;
    }
    CHECK(personality(STICKY_TIMEOUTS) >= 0);
#ifdef __x86_64__
    CHECK(syscall(SYS_select, 0, NULL, NULL, NULL, &limit) == 0);
#else
    CHECK(select(0, NULL, NULL, NULL, &limit) == 0);
#endif
}

static long long now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

static void wait_in_vain(void)
{
    struct timeval limit = {TIMEOUT_MS / 1000};
    sigset_t none;
    sigemptyset(&none);
    int socket_end = is("timed-accept") ? socket(AF_UNIX, SOCK_STREAM, 0) : ends[0];
    if (is("timed-terminal-interruptible"))
        CHECK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = do_nothing}, NULL) == 0);
    if (!strstr(call, "terminal"))
        CHECK(setsockopt(socket_end, SOL_SOCKET, is("timed-send") ? SO_SNDTIMEO : SO_RCVTIMEO,
                         &limit, sizeof limit) == 0);
    while (is("timed-send") && send(socket_end, data, SIZE, MSG_DONTWAIT) > 0)
        continue;
    if (is("timed-accept"))
        CHECK(bind(socket_end, &(struct sockaddr){AF_UNIX}, sizeof(sa_family_t)) == 0 &&
              listen(socket_end, 1) == 0);
    if (is("timed-waitall"))
        CHECK(write(ends[1], data, HEAD) == HEAD);
    if (strstr(call, "confined"))
        answer_syscall(SYS_restart_syscall, SECCOMP_RET_KILL_PROCESS);
    /* Only the first calls at a site take stops, which would show xtrace when each began. */
    for (int i = 0; strstr(call, "confined") && i < 100; i++)
        sleep_confined(0);
    int poller = epoll_create1(0);
    int spare[2];
    puts("calling");
    long long start = now_ms();
    if (is("timed-read"))
        CHECK(read(socket_end, received, 1) < 0 && errno == EAGAIN);
    else if (strstr(call, "terminal"))
        CHECK(read(ends[0], received, 1) == 0);
    else if (is("timed-connect"))
        connect_in_vain(limit);
    else if (is("timed-datagram"))
        send_datagram_in_vain(limit);
    else if (is("timed-sticky") || is("timed-constant"))
        select_in_vain(limit);
    else if (is("timed-splice"))
        CHECK(pipe(spare) == 0 && splice(socket_end, NULL, spare[1], NULL, 1, 0) < 0 &&
              errno == EAGAIN);
    else if (strstr(call, "confined"))
        sleep_confined(TIMEOUT_MS / 1000);
    else if (is("timed-send"))
        CHECK(send(socket_end, data, 1, 0) < 0 && errno == EAGAIN);
    else if (is("timed-accept"))
        CHECK(accept(socket_end, NULL, NULL) < 0 && errno == EAGAIN);
    else if (is("timed-waitall"))
        CHECK(recv(socket_end, received, SIZE, MSG_WAITALL) == HEAD);
    else if (is("timed-epoll"))
        CHECK(epoll_wait(poller, &(struct epoll_event){0}, 1, TIMEOUT_MS) == 0);
    else if (is("timed-signal"))
        CHECK(sigtimedwait(&none, NULL, &(struct timespec){limit.tv_sec}) < 0 && errno == EAGAIN);
    else
        wait_for_ring();
    printf("expired %lld\n", now_ms() - start);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    call = argv[1];
    setvbuf(stdout, NULL, _IOLBF, 0);
    signal(SIGUSR1, do_nothing);
    signal(SIGPIPE, SIG_IGN);
    for (size_t i = 0; i < SIZE; i++)
        data[i] = i % 251;
    open_ends();
    checkpoint("ready");
    /* Enough to bring in the agent, and to make these calls its own. */
    for (int i = 0; i < 100; i++)
        CHECK(read(-1, received, 0) < 0 && write(-1, data, 0) < 0 && recv(-1, data, 0, 0) < 0);

    if (strncmp(call, "timed", 5) == 0) {
        wait_in_vain();
        return 0;
    }
    puts(transfer_is_whole() ? "whole" : "short");
    close(ends[0]);
    int status;
    CHECK(wait(&status) > 0 && status == 0);
    return 0;
}
