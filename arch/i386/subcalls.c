/* The selectors are those of linux/net.h and linux/ipc.h. */
#include "arch/subcalls.h"

#include "arch/i386/i386.h"

/* clang-format off */

#define WORDS_2 {1, 1}, {1, 2}
#define WORDS_3 WORDS_2, {1, 3}
#define WORDS_4 WORDS_3, {1, 4}
#define WORDS_5 WORDS_4, {1, 5}
#define WORDS_6 WORDS_5, {1, 6}
#define SOCKET(selector, number, count) {102, number, selector, UINT32_MAX, {WORDS_##count}}
/* The high half of ipc's first argument is a version, which matters only to msgrcv. */
#define IPC(selector, number, ...)      {117, number, selector, UINT16_MAX, {__VA_ARGS__}}

static const struct subcall subcalls[] = {
    SOCKET(1, 359, 3),  /* socket */
    SOCKET(2, 361, 3),  /* bind */
    SOCKET(3, 362, 3),  /* connect */
    SOCKET(4, 363, 2),  /* listen */
    SOCKET(5, 507, 3),  /* accept */
    SOCKET(6, 367, 3),  /* getsockname */
    SOCKET(7, 368, 3),  /* getpeername */
    SOCKET(8, 360, 4),  /* socketpair */
    SOCKET(9, 508, 4),  /* send */
    SOCKET(10, 509, 4), /* recv */
    SOCKET(11, 369, 6), /* sendto */
    SOCKET(12, 371, 6), /* recvfrom */
    SOCKET(13, 373, 2), /* shutdown */
    SOCKET(14, 366, 5), /* setsockopt */
    SOCKET(15, 365, 5), /* getsockopt */
    SOCKET(16, 370, 3), /* sendmsg */
    SOCKET(17, 372, 3), /* recvmsg */
    SOCKET(18, 364, 4), /* accept4 */
    SOCKET(19, 337, 5), /* recvmmsg */
    SOCKET(20, 345, 4), /* sendmmsg */

    IPC(1, 510, {1}, {4}, {2}),                                  /* semop */
    IPC(2, 393, {1}, {2}, {3}),                                  /* semget */
    IPC(3, 394, {1}, {2}, {3}, {4, 1}, {4}),                     /* semctl */
    IPC(3, 394, {1}, {2}, {3}, {4}),                             /* semctl, with a bad pointer */
    IPC(4, 511, {1}, {4}, {2}, {5}),                             /* semtimedop */
    IPC(11, 400, {1}, {4}, {2}, {3}),                            /* msgsnd */
    {117, 401, 12, UINT32_MAX, {{1}, {4, 1}, {2}, {4, 2}, {3}}}, /* msgrcv, version 0 */
    IPC(12, 401, {1}, {4}, {2}, {5}, {3}),                       /* msgrcv */
    IPC(13, 399, {1}, {2}),                                      /* msgget */
    IPC(14, 402, {1}, {2}, {4}),                                 /* msgctl */
    IPC(21, 397, {1}, {4}, {2}, {3}),                            /* shmat */
    IPC(22, 398, {4}),                                           /* shmdt */
    IPC(23, 395, {1}, {2}, {3}),                                 /* shmget */
    IPC(24, 396, {1}, {2}, {4}),                                 /* shmctl */
};

/* clang-format on */

const struct abi_subcalls i386_subcalls = {subcalls, COUNT_OF(subcalls), 507};
