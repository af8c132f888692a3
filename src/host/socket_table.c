#include "host/socket_table.h"

#include "base/alloc.h"
#include "base/buffer.h"
#include "host/netlink.h"

#include <linux/inet_diag.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

static const struct protocol {
    const char *name;
    uint8_t family, number;
} protocols[] = {
    {"TCP", AF_INET, IPPROTO_TCP},    {"UDP", AF_INET, IPPROTO_UDP},
    {"TCPv6", AF_INET6, IPPROTO_TCP}, {"UDPv6", AF_INET6, IPPROTO_UDP},
    {"UNIX-STREAM", AF_UNIX},         {"UNIX", AF_UNIX},
};

static void keep(struct socket_table *table, uint32_t inode, struct socket_ends ends)
{
    if (!map_get(&table->by_inode, inode))
        map_put(&table->by_inode, inode, xmemdup(&ends, sizeof ends));
}

static bool read_internet(const struct nlmsghdr *reply, void *table)
{
    const struct inet_diag_msg *found = NLMSG_DATA(reply);
    const struct inet_diag_sockid *id = &found->id;
    struct socket_ends ends = {
        socket_address_internet(found->idiag_family, id->idiag_src, id->idiag_sport)};
    if (id->idiag_dport) {
        ends.peer = socket_address_internet(found->idiag_family, id->idiag_dst, id->idiag_dport);
        ends.peer.number = id->idiag_if;
    }
    keep(table, found->idiag_inode, ends);
    return false;
}

static bool read_unix(const struct nlmsghdr *reply, void *table)
{
    const struct unix_diag_msg *found = NLMSG_DATA(reply);
    const struct rtattr *name = netlink_attribute(reply, sizeof *found, UNIX_DIAG_NAME, 1);
    const struct rtattr *peer =
        netlink_attribute(reply, sizeof *found, UNIX_DIAG_PEER, sizeof(uint32_t));
    keep(table, found->udiag_ino,
         (struct socket_ends){
             socket_address_unix(name ? RTA_DATA(name) : NULL, name ? RTA_PAYLOAD(name) : 0,
                                 found->udiag_ino),
             socket_address_unix(NULL, 0, peer ? *(const uint32_t *)RTA_DATA(peer) : 0),
         });
    return false;
}

static void list(struct socket_table *table, const struct protocol *protocol)
{
    struct inet_diag_req_v2 internet = {protocol->family, protocol->number,
                                        .idiag_states = ~(1U << TCP_TIME_WAIT)};
    struct unix_diag_req local = {AF_UNIX, .udiag_states = UINT32_MAX,
                                  .udiag_show = UDIAG_SHOW_NAME | UDIAG_SHOW_PEER};
    bool is_unix = protocol->family == AF_UNIX;
    struct netlink_question question = {SOCK_DIAG_BY_FAMILY, NLM_F_DUMP,
                                        is_unix ? (void *)&local : &internet,
                                        is_unix ? sizeof local : sizeof internet};
    netlink_ask(table->diagnostics, question, is_unix ? read_unix : read_internet, table);
}

struct socket_ends socket_table_find(struct socket_table *table, const char *protocol,
                                     uint32_t inode)
{
    for (size_t i = 0; i < COUNT_OF(protocols); i++) {
        if (!(table->listed & 1U << i) && strcmp(protocols[i].name, protocol) == 0) {
            table->listed |= 1U << i;
            list(table, &protocols[i]);
        }
    }
    const struct socket_ends *found = map_get(&table->by_inode, inode);
    struct socket_ends ends = found ? *found : (struct socket_ends){0};
    /* A client's peer has the name that its server listens on. */
    if (ends.peer.family == AF_UNIX && (found = map_get(&table->by_inode, ends.peer.number)))
        ends.peer = found->local;
    return ends;
}

void socket_table_deinit(struct socket_table *table)
{
    map_deinit_and_free(&table->by_inode);
}

bool socket_table_find_internet(struct socket_table *table, pid_t tid, int fd,
                                struct socket_ends *ends)
{
    struct socket_identity socket;
    if (!socket_identify(tid, fd, &socket) || strstr(socket.protocol, "UNIX"))
        return false;
    *ends = socket_table_find(table, socket.protocol, socket.inode);
    return socket_address_is_internet(&ends->local);
}

bool socket_identify(pid_t tid, int fd, struct socket_identity *identity)
{
    static const char prefix[] = "socket:[";
    char link[48], target[32] = "";
    snprintf(link, sizeof link, "/proc/%d/fd/%d", tid, fd);
    /* Reading the link first keeps getxattr off file systems, which may block. */
    if (readlink(link, target, sizeof target - 1) < 0 ||
        strncmp(target, prefix, strlen(prefix)) != 0)
        return false;
    *identity = (struct socket_identity){(uint32_t)strtoul(target + strlen(prefix), NULL, 10)};
    return getxattr(link, "system.sockprotoname", identity->protocol,
                    sizeof identity->protocol - 1) > 0;
}

int socket_protocol(pid_t pid, int fd)
{
    int process = (int)syscall(SYS_pidfd_open, pid, 0);
    if (process < 0)
        return -1;
    int copy = (int)syscall(SYS_pidfd_getfd, process, fd, 0);
    close(process);
    if (copy < 0)
        return -1;
    int protocol;
    bool is_known =
        !getsockopt(copy, SOL_SOCKET, SO_PROTOCOL, &protocol, &(socklen_t){sizeof protocol});
    close(copy);
    return is_known ? protocol : -1;
}

uint64_t largest_control_size(void)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    bool is_read = buffer_add_file(&text, "/proc/sys/net/core/optmem_max");
    return is_read ? strtoull(buffer_text(&text), NULL, 10) : 0;
}
