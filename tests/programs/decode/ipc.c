/* System V IPC and POSIX message queues. No object is made: results come from injection. */
#include "calls.h"

#include <linux/ipc.h>
#include <linux/mqueue.h>
#include <linux/msg.h>
#include <linux/sem.h>
#include <linux/shm.h>
#include <signal.h>
#include <time.h>

enum {
    NO_ID = -1,
    NEW_LAYOUT = IS_32_BIT ? IPC_64 : 0
};

static void keys(void)
{
    CALL(shmget, DIRTY(0x7fface01), -1, 0);
    CALL(shmget, IPC_PRIVATE, 0, DIRTY(IPC_CREAT | SHM_HUGETLB | 21 << 26 | 0600));
    CALL(semget, 0x7fface01, -1, IPC_CREAT | IPC_EXCL | 0x10000);
    CALL(msgget, 0x7fface01, 0x10000 | 0644);
    CALL(shmat, NO_ID, NULL, SHM_RDONLY);
    CALL(shmdt, BAD);
}

static void controls(void)
{
    static const int commands[] = {IPC_RMID, IPC_SET, IPC_STAT, 99};
    for (size_t i = 0; i < sizeof commands / sizeof commands[0]; i++) {
        int command = commands[i] | NEW_LAYOUT;
        CALL(shmctl, NO_ID, DIRTY(command), counting(sizeof(struct shmid64_ds)));
        CALL(msgctl, NO_ID, command, counting(sizeof(struct msqid64_ds)));
        CALL(semctl, NO_ID, 1, command, counting(sizeof(struct semid64_ds)));
    }
    for (int command = 11; command <= 20; command++) {
        CALL(shmctl, NO_ID, command | NEW_LAYOUT, counting(120));
        CALL(msgctl, NO_ID, command | NEW_LAYOUT, counting(120));
        CALL(semctl, NO_ID, 0, command | NEW_LAYOUT, counting(120));
    }
    CALL(shmctl, NO_ID, IPC_INFO | NEW_LAYOUT, counting(120));
    CALL(msgctl, NO_ID, IPC_INFO | NEW_LAYOUT, counting(120));
    CALL(semctl, NO_ID, 0, IPC_INFO | NEW_LAYOUT, counting(120));
    CALL(shmctl, NO_ID, IPC_SET | IPC_64, BAD);
    CALL(semctl, NO_ID, 0, SETVAL, 0);
}

static void operations(void)
{
    struct sembuf *two = PUT(struct sembuf[2], {0, -1, SEM_UNDO | IPC_NOWAIT}, {65535, 1, 0});
#ifdef SYS_semop
    CALL(semop, NO_ID, two, DIRTY(2));
    CALL(semop, NO_ID, two, 0);
    CALL(semtimedop, NO_ID, two, 3, PUT(struct timespec, 1, 2));
#else
    CALL(semtimedop_time64, NO_ID, two, 3, PUT(int64_t[2], 1, 2));
#endif
    struct message {
        long type;
        char text[8];
    };
    CALL(msgsnd, NO_ID, PUT(struct message, -7, "hello"), 8, IPC_NOWAIT);
    CALL(msgsnd, NO_ID, PUT(struct message, 7, "hello"), 9, 0);
    CALL(msgsnd, NO_ID, BAD, 0, 0);
    CALL(msgrcv, NO_ID, PUT(struct message, 7, "hello"), 8, -3, MSG_NOERROR);
}

static void queues(void)
{
    struct mq_attr *attributes = PUT(struct mq_attr, O_NONBLOCK, 10, 8192, 3);
    CALL(mq_open, text("no/such"), O_RDONLY, 0600, attributes);
    CALL(mq_open, text("no/such"), O_RDWR | O_CREAT, DIRTY(0600), attributes);
    CALL(mq_unlink, text("no/such"));
    CALL(mq_timedsend, -1, text("hello"), 5, DIRTY(3), PUT(struct timespec, 1, 2));
    CALL(mq_timedreceive, -1, text("hello"), 5, PUT(int, 3), NULL);
    CALL(mq_timedreceive, -1, text("hello"), 5, NULL, PUT(struct timespec, 1, 2));
    CALL(mq_notify, -1, PUT(struct sigevent, .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1));
    CALL(mq_getsetattr, -1, attributes, PUT(struct mq_attr, 0, -1, -2, -3));
    CALL(mq_getsetattr, -1, NULL, BAD);
}

#ifdef SYS_ipc
static void subcalls(void)
{
    struct sembuf *one = PUT(struct sembuf, 1, 2, 0);
    long *message = PUT(long[2], 7, 0x636261);
    CALL(ipc, SEMOP, NO_ID, 1, 0, one);
    CALL(ipc, SEMTIMEDOP, NO_ID, 1, 0, one, PUT(struct timespec, 1, 2));
    CALL(ipc, SEMGET, 0x7fface01, -1, 0600);
    CALL(ipc, SEMCTL, NO_ID, 2, SETVAL | IPC_64, PUT(long, 5));
    CALL(ipc, MSGSND, NO_ID, 3, IPC_NOWAIT, message);
    CALL(ipc, MSGRCV, NO_ID, 3, IPC_NOWAIT, PUT(long[2], (long)message, 9));
    CALL(ipc, 1 << 16 | MSGRCV, NO_ID, 3, IPC_NOWAIT, message, 9);
    CALL(ipc, MSGGET, 0x7fface01, 0600);
    CALL(ipc, MSGCTL, NO_ID, IPC_RMID, 0, BAD);
    CALL(ipc, SHMAT, NO_ID, SHM_RND, PUT(long, 4), BAD);
    CALL(ipc, SHMDT, 0, 0, 0, BAD);
    CALL(ipc, SHMGET, 0x7fface01, 4096, 0600);
    CALL(ipc, SHMCTL, NO_ID, IPC_RMID, 0, BAD);
    CALL(ipc, 99, 1, 2, 3, 4, 5);
}
#endif

int main(void)
{
    begin_calls();
    keys();
    controls();
    operations();
    queues();
#ifdef SYS_ipc
    subcalls();
#endif
    return end_calls();
}
