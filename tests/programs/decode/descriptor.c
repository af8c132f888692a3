/* Descriptors, fcntl, and waiting for descriptors. */
#include "calls.h"

#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <time.h>

static void controlling(long file)
{
    CALL(fcntl, file, F_GETFD);
    CALL(fcntl, file, DIRTY(F_SETFD), FD_CLOEXEC);
    CALL(fcntl, file, F_GETFD);
    CALL(fcntl, 3, F_GETFL);
    CALL(fcntl, 3, F_SETFL, O_NONBLOCK);
    CALL(fcntl, file, F_DUPFD_CLOEXEC, 20);
    CALL(fcntl, file, F_SETLK, PUT(struct flock, F_WRLCK, SEEK_SET, 1, 2, 3));
    CALL(fcntl, file, F_GETLK, PUT(struct flock, F_RDLCK, SEEK_CUR, 1, 2));
    CALL(fcntl, -1, F_GETLK, PUT(struct flock, 9));
    CALL(fcntl, -1, F_OFD_SETLKW, PUT(struct flock64, 9, 9, -1, 1LL << 40));
#ifdef SYS_fcntl64
    CALL(fcntl64, file, F_GETLK64, PUT(struct flock64, F_RDLCK, SEEK_SET, 1LL << 33, 2));
#endif
    CALL(fcntl, file, F_SETSIG, SIGUSR1);
    CALL(fcntl, file, F_GETSIG);
    CALL(fcntl, file, F_SETOWN_EX, PUT(struct f_owner_ex, F_OWNER_PID, 0));
    CALL(fcntl, file, F_GETOWN_EX, room(8));
    CALL(fcntl, file, F_GETOWN);
    CALL(fcntl, file, F_GETLEASE);
    for (int command = 0; command < 19; command++)
        CALL(fcntl, -1, command, 2);
    for (int command = 1024; command < 1042; command++)
        CALL(fcntl, -1, command, 2);
    CALL(fcntl, -1, F_SET_RW_HINT, PUT(uint64_t, 2));
    CALL(fcntl, -1, 1040, PUT(uint32_t[2], 1, 1));
    CALL(flock, file, LOCK_EX | LOCK_NB);
}

static void polling(void)
{
    struct pollfd *three = PUT(struct pollfd[3], {3, POLLIN | POLLPRI}, {-1, POLLIN}, {4, POLLOUT});
    sigset_t *mask = PUT(uint64_t, 1 << (SIGINT - 1));
    CALL(poll, three, 2, 0);
    CALL(poll, three, 3, -1);
    CALL(poll, three, 4, 0);
    CALL(poll, NULL, 0, 0);
    CALL(poll, PUT(struct pollfd[2], {99, 0}, {98, 0x4000}), 2, 0);
    CALL(ppoll, three, 3, PUT(struct timespec, 0, 0), mask, 8);
    CALL(ppoll, three, 1, PUT(struct timespec, 0, 1), mask, 7);

    CALL(write, 4, text("x"), 1);
#ifdef SYS__newselect
    CALL(select, PUT(long[5], 5, (long)PUT(long, 8), 0, 0, (long)PUT(long[2], 0, 0)));
    CALL(select, BAD);
#define SYS_plain_select SYS__newselect
#else
#define SYS_plain_select SYS_select
#endif
    CALL(plain_select, 5, PUT(long, 0x18), PUT(long, 0x10), PUT(long, 0x38), PUT(long[2], 0, 0));
    CALL(plain_select, 5, NULL, NULL, PUT(long, 8), PUT(long[2], 0, 1));
    CALL(plain_select, 0, PUT(long, 8), NULL, NULL, PUT(long[2], 0, 0));
    CALL(plain_select, -1, PUT(long, 8), BAD, NULL, BAD);
    CALL(pselect6, 4, PUT(long, 8), NULL, NULL, NULL, PUT(long[2], (long)mask, 8));

    long epoll = CALL(epoll_create1, EPOLL_CLOEXEC);
    struct epoll_event *events = room(2 * sizeof *events);
    CALL(epoll_wait, epoll, events, 2, 0);
    CALL(epoll_ctl, epoll, EPOLL_CTL_ADD, 3, PUT(struct epoll_event, EPOLLIN, {.u64 = 3}));
    CALL(epoll_ctl, epoll, EPOLL_CTL_ADD, 4,
         PUT(struct epoll_event, EPOLLOUT | EPOLLET, {.u64 = -2}));
    CALL(epoll_wait, epoll, events, 2, -1);
    CALL(epoll_pwait, epoll, events, 1, 10, mask, 8);
    CALL(epoll_pwait2, -1, events, 1, PUT(int64_t[2], 1, 2), mask, 8);
    CALL(epoll_ctl, epoll, EPOLL_CTL_DEL, 4, events);
    CALL(epoll_ctl, epoll, 9, 4, room(12));
}

int main(void)
{
    begin_calls();
    CALL(pipe2, room(8), O_CLOEXEC);
    CALL(pipe2, room(8), 1);
    long file = CALL(open, text("a <file>"), O_RDWR | O_CREAT, 0600);
    controlling(file);
    polling();
    CALL(unlink, text("a <file>"));
    CALL(dup, file);
    CALL(dup2, 0, 30);
    CALL(dup3, 0, 30, O_CLOEXEC);
    CALL(close, CALL(eventfd2, 5, 1));
    CALL(close, CALL(signalfd4, -1, PUT(uint64_t, 6), 8, 0));
    CALL(close, CALL(pidfd_open, CALL(getpid), 0));
    CALL(fcntl, CALL(memfd_create, text("name"), MFD_CLOEXEC), F_GET_SEALS);
    CALL(close_range, 20, -1, 0);
    return end_calls();
}
