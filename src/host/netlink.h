/* Questions to the kernel over netlink(7). It answers at once, so nothing here waits. */
#pragma once

#include "base/types.h"

#include <linux/netlink.h>
#include <linux/rtnetlink.h>

struct netlink_question {
    uint16_t type, flags;
    const void *body;
    size_t size;
};

/* Returns true to hear no more; the socket is then of no further use. */
typedef bool netlink_reader(const struct nlmsghdr *reply, void *context);

/* Errors, and the end of a dump, are not passed on. */
void netlink_ask(int fd, struct netlink_question question, netlink_reader *read, void *context);

/* The attribute after a reply's fixed part, or NULL if there is none of at least `least` bytes. */
const struct rtattr *netlink_attribute(const struct nlmsghdr *reply, size_t fixed_size,
                                       unsigned type, size_t least);
