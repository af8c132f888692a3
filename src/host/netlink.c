#include "host/netlink.h"

#include <sys/socket.h>

enum {
    REPLY_SIZE = 32768
};

void netlink_ask(int fd, struct netlink_question question, netlink_reader *read, void *context)
{
    struct nlmsghdr header = {NLMSG_LENGTH(question.size), question.type,
                              NLM_F_REQUEST | question.flags};
    struct iovec parts[] = {{&header, sizeof header}, {(void *)question.body, question.size}};
    if (sendmsg(fd, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, 0) < 0)
        return;
    uint32_t replies[REPLY_SIZE / sizeof(uint32_t)];
    for (ssize_t size; (size = recv(fd, replies, sizeof replies, MSG_DONTWAIT)) > 0;)
        for (const struct nlmsghdr *reply = (void *)replies; NLMSG_OK(reply, size);
             reply = NLMSG_NEXT(reply, size))
            if (reply->nlmsg_type < NLMSG_MIN_TYPE || read(reply, context))
                return;
}

const struct rtattr *netlink_attribute(const struct nlmsghdr *reply, size_t fixed_size,
                                       unsigned type, size_t least)
{
    int size = (int)NLMSG_PAYLOAD(reply, fixed_size);
    for (const struct rtattr *item = (const void *)((const char *)reply + NLMSG_SPACE(fixed_size));
         RTA_OK(item, size); item = RTA_NEXT(item, size))
        if (item->rta_type == type && RTA_PAYLOAD(item) >= least)
            return item;
    return NULL;
}
