/* Sends two messages, of 10 and 20 bytes, in one call, and receives them in another. */
#include "checkpoint.h"

#include <sys/socket.h>
#include <sys/syscall.h>

int main(void)
{
    static char bytes[20];
    struct iovec parts[] = {{bytes, 10}, {bytes, 20}};
    struct mmsghdr messages[] = {{{.msg_iov = &parts[0], .msg_iovlen = 1}},
                                 {{.msg_iov = &parts[1], .msg_iovlen = 1}}};
    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
    CHECK(syscall(SYS_sendmmsg, ends[0], messages, 2, 0) == 2);
    CHECK(syscall(SYS_recvmmsg, ends[1], messages, 2, 0, NULL) == 2);
    return 0;
}
