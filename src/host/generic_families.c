#include "host/generic_families.h"

#include "base/intern.h"
#include "host/netlink.h"

#include <linux/genetlink.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static const char *names[GENL_MAX_ID + 1];

static bool read_family(const struct nlmsghdr *reply, UNUSED void *context)
{
    uint16_t number;
    const struct rtattr *id =
        netlink_attribute(reply, GENL_HDRLEN, CTRL_ATTR_FAMILY_ID, sizeof number);
    const struct rtattr *name = netlink_attribute(reply, GENL_HDRLEN, CTRL_ATTR_FAMILY_NAME, 1);
    if (id && name) {
        memcpy(&number, RTA_DATA(id), sizeof number);
        if (number < COUNT_OF(names))
            names[number] =
                intern_bytes(RTA_DATA(name), strnlen(RTA_DATA(name), RTA_PAYLOAD(name)));
    }
    return false;
}

/* It asks for them all, as a question about one family by name would load its module. */
static void ask(void)
{
    int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_GENERIC);
    if (fd < 0)
        return;
    struct genlmsghdr request = {CTRL_CMD_GETFAMILY, 1};
    netlink_ask(fd, (struct netlink_question){GENL_ID_CTRL, NLM_F_DUMP, &request, sizeof request},
                read_family, NULL);
    close(fd);
}

const char *generic_family_name(uint16_t number)
{
    /* A module may have been loaded since the last time, so each new number gets one question. */
    static bool was_asked[COUNT_OF(names)];
    if (number >= COUNT_OF(names))
        return NULL;
    if (!names[number] && !was_asked[number])
        ask();
    was_asked[number] = true;
    return names[number];
}
