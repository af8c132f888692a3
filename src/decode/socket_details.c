#include "decode/socket_details.h"

#include "agent/inquiry.h"
#include "base/map.h"
#include "decode/syscalls/sockets.h"
#include "host/namespaces.h"
#include "host/netlink.h"
#include "host/socket_table.h"

#include <arpa/inet.h>
#include <linux/inet_diag.h>
#include <linux/netlink_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    REMEMBERED_LIMIT = 16384
};

struct socket_facts {
    uint32_t inode;
    char protocol[32]; /* as the kernel names it: "TCPv6", "UNIX-STREAM" */
    char ends[2 * INET6_ADDRSTRLEN + 24];
    bool is_connected;
    bool awaits_peer; /* it has one, which gets an inode once it is accepted */
    int netlink_protocol;
    size_t path_size;
    char path[sizeof(struct sockaddr_un)];
};

/* See sock_diag(7). It knows only the sockets of xtrace's own network namespace. */
static void ask(void *request, size_t size, uint16_t flags, netlink_reader *read,
                struct socket_facts *facts)
{
    int diagnostics = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (diagnostics < 0)
        return;
    netlink_ask(diagnostics, (struct netlink_question){SOCK_DIAG_BY_FAMILY, flags, request, size},
                read, facts);
    close(diagnostics);
}

static void add_end(struct socket_facts *facts, int family, const void *address, uint16_t port)
{
    char text[INET6_ADDRSTRLEN] = "";
    inet_ntop(family, address, text, sizeof text);
    size_t used = strlen(facts->ends);
    (void)snprintf(facts->ends + used, sizeof facts->ends - used,
                   family == AF_INET6 ? "%s[%s]:%u" : "%s%s:%u", used ? "->" : "", text,
                   ntohs(port));
}

static bool read_internet(const struct nlmsghdr *reply, void *context)
{
    struct socket_facts *facts = context;
    const struct inet_diag_msg *found = NLMSG_DATA(reply);
    if (found->idiag_inode != facts->inode)
        return false;
    add_end(facts, found->idiag_family, found->id.idiag_src, found->id.idiag_sport);
    facts->is_connected = found->id.idiag_dport;
    if (facts->is_connected)
        add_end(facts, found->idiag_family, found->id.idiag_dst, found->id.idiag_dport);
    return true;
}

static bool read_unix(const struct nlmsghdr *reply, void *context)
{
    struct socket_facts *facts = context;
    const struct unix_diag_msg *found = NLMSG_DATA(reply);
    size_t size = NLMSG_PAYLOAD(reply, sizeof *found);
    for (const struct rtattr *item = (const void *)(found + 1); RTA_OK(item, size);
         item = RTA_NEXT(item, size)) {
        unsigned peer = item->rta_type == UNIX_DIAG_PEER ? *(uint32_t *)RTA_DATA(item) : 0;
        if (peer) {
            (void)snprintf(facts->ends, sizeof facts->ends, "%u->%u", facts->inode, peer);
            facts->is_connected = true;
        } else if (item->rta_type == UNIX_DIAG_NAME) {
            facts->path_size = min_u64(RTA_PAYLOAD(item), sizeof facts->path);
            memcpy(facts->path, RTA_DATA(item), facts->path_size);
        }
    }
    facts->awaits_peer = found->udiag_state == TCP_ESTABLISHED && !facts->is_connected &&
                         found->udiag_type != SOCK_DGRAM;
    return true;
}

static bool read_netlink(const struct nlmsghdr *reply, void *context)
{
    struct socket_facts *facts = context;
    const struct netlink_diag_msg *found = NLMSG_DATA(reply);
    if (found->ndiag_ino != facts->inode)
        return false;
    facts->netlink_protocol = found->ndiag_protocol;
    const char *name = constant_name(&netlink_protocols, found->ndiag_protocol);
    if (name)
        (void)snprintf(facts->ends, sizeof facts->ends, "%s:%u", name + strlen("NETLINK_"),
                       found->ndiag_portid);
    return true;
}

static void find_ends(struct socket_facts *facts)
{
    static const struct {
        const char *name;
        uint8_t family, protocol;
    } internet[] = {
        {"TCP", AF_INET, IPPROTO_TCP},
        {"UDP", AF_INET, IPPROTO_UDP},
        {"TCPv6", AF_INET6, IPPROTO_TCP},
        {"UDPv6", AF_INET6, IPPROTO_UDP},
        /* Its first subflow has the same inode. */
        {"MPTCP", AF_INET, IPPROTO_TCP},
        {"MPTCPv6", AF_INET6, IPPROTO_TCP},
        {"UDP-Lite", AF_INET, IPPROTO_UDPLITE},
        {"UDPLITEv6", AF_INET6, IPPROTO_UDPLITE},
        {"RAW", AF_INET, IPPROTO_RAW},
        {"RAWv6", AF_INET6, IPPROTO_RAW},
        {"SCTP", AF_INET, IPPROTO_SCTP},
        {"SCTPv6", AF_INET6, IPPROTO_SCTP},
        {"DCCP", AF_INET, IPPROTO_DCCP},
        {"DCCPv6", AF_INET6, IPPROTO_DCCP},
    };
    for (size_t i = 0; i < COUNT_OF(internet); i++) {
        struct inet_diag_req_v2 request = {internet[i].family, internet[i].protocol,
                                           .idiag_states = UINT32_MAX};
        if (!strcmp(facts->protocol, internet[i].name))
            ask(&request, sizeof request, NLM_F_DUMP, read_internet, facts);
    }
    if (!strncmp(facts->protocol, "UNIX", strlen("UNIX"))) {
        struct unix_diag_req request = {AF_UNIX, .udiag_ino = facts->inode,
                                        .udiag_show = UDIAG_SHOW_NAME | UDIAG_SHOW_PEER,
                                        .udiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}};
        ask(&request, sizeof request, 0, read_unix, facts);
    } else if (!strcmp(facts->protocol, "NETLINK")) {
        struct netlink_diag_req request = {AF_NETLINK, NDIAG_PROTO_ALL};
        ask(&request, sizeof request, NLM_F_DUMP, read_netlink, facts);
    }
}

static bool identify(struct socket_facts *facts, pid_t tid, int fd)
{
    struct socket_identity identity;
    if (!socket_identify(tid, fd, &identity))
        return false;
    *facts = (struct socket_facts){identity.inode, .netlink_protocol = -1};
    memcpy(facts->protocol, identity.protocol, sizeof facts->protocol);
    return true;
}

/* What was last found of each socket, by inode. */
static struct map remembered;

static void remember(const struct socket_facts *facts)
{
    if (remembered.count == REMEMBERED_LIMIT)
        map_deinit_and_free(&remembered);
    struct socket_facts *known = map_get(&remembered, facts->inode);
    if (known)
        *known = *facts;
    else
        map_put(&remembered, facts->inode, xmemdup(facts, sizeof *facts));
}

/* A search goes through every socket of the protocol, and a stream's ends never change. */
static bool is_settled(const struct socket_facts *facts)
{
    bool is_stream =
        !strncmp(facts->protocol, "TCP", strlen("TCP")) || !strcmp(facts->protocol, "UNIX-STREAM");
    return (is_stream && facts->is_connected) || facts->netlink_protocol >= 0;
}

/* strace keeps to the first that it learns of a socket. */
static bool is_final(const struct decoder *decoder, const struct socket_facts *known)
{
    return known && (is_settled(known) ||
                     (decoder->options->like_strace && (known->ends[0] || known->path_size)));
}

static void recall_or_find_ends(const struct decoder *decoder, struct socket_facts *facts)
{
    const struct socket_facts *known = map_get(&remembered, facts->inode);
    if (is_final(decoder, known)) {
        *facts = *known;
        return;
    }
    find_ends(facts);
    remember(facts);
}

bool is_netlink_socket(const struct decoder *decoder, int fd, int *protocol)
{
    const struct thread *thread = decoder->event->thread;
    struct socket_facts facts;
    if (!identify(&facts, thread->tid, fd) || strcmp(facts.protocol, "NETLINK") != 0)
        return false;
    recall_or_find_ends(decoder, &facts);
    *protocol = facts.netlink_protocol;
    /* The kernel lists only those that are bound, and in xtrace's own namespace. */
    if (*protocol < 0 && !decoder->options->like_strace)
        *protocol = socket_protocol(thread->pid, fd);
    return true;
}

static bool is_known_to_strace(const char *protocol)
{
    static const char *const starts[] = {"UNIX", "TCP",  "UDP",  "NETLINK", "RAW",
                                         "PING", "SCTP", "DCCP", "L2TP"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (!strncmp(protocol, starts[i], strlen(starts[i])))
            return true;
    return false;
}

static struct value *show_facts(struct decoder *decoder, const struct socket_facts *facts)
{
    const char *protocol = facts->protocol;
    if (decoder->options->like_strace && facts->ends[0] &&
        !strncmp(protocol, "MPTCP", strlen("MPTCP")))
        protocol += strlen("MP");
    if (decoder->options->like_strace && !is_known_to_strace(protocol))
        return show_text(decoder, arena_printf(decoder->arena, "socket:[%u]", facts->inode));
    struct value *ends =
        show_text(decoder, facts->ends[0] ? arena_printf(decoder->arena, "%s", facts->ends)
                                          : arena_printf(decoder->arena, "%u", facts->inode));
    if (facts->path_size)
        ends =
            show_joined(decoder, ends, ",", show_unix_path(decoder, facts->path, facts->path_size));
    return show_joined(decoder, show_text(decoder, arena_printf(decoder->arena, "%s", protocol)),
                       ":", show_boxed(decoder, ends));
}

static uint32_t unaccepted;

uint32_t take_unaccepted_socket(void)
{
    uint32_t inode = unaccepted;
    unaccepted = 0;
    return inode;
}

struct value *describe_socket(struct decoder *decoder, pid_t tid, int fd)
{
    struct socket_facts facts;
    if (!identify(&facts, tid, fd))
        return NULL;
    recall_or_find_ends(decoder, &facts);
    if (facts.awaits_peer && !is_final(decoder, &facts))
        unaccepted = facts.inode;
    return show_facts(decoder, &facts);
}

static void add_internet_end(struct socket_facts *facts, const struct internet_end *end)
{
    add_end(facts, end->family, end->family == AF_INET6 ? end->address6 : end->address4, end->port);
}

/* strace asks sock_diag, and so has no ends for another namespace's connections. */
static bool may_show_ends(const struct decoder *decoder)
{
    static ino_t own, latest;
    if (!decoder->options->like_strace)
        return true;
    if (!own)
        own = latest = namespace_inode(getpid(), "net");
    /* A thread that has ended by now is taken to have been where the last one was. */
    latest = namespace_inode(decoder->event->thread->tid, "net") ?: latest;
    return latest == own;
}

struct value *describe_answered_socket(struct decoder *decoder, const char *link,
                                       const struct descriptor_details *details)
{
    const char *inode = strchr(link, '[');
    if (!details->protocol[0] || !inode)
        return NULL;
    struct socket_facts facts = {(uint32_t)strtoul(inode + 1, NULL, 10), .netlink_protocol = -1};
    memcpy(facts.protocol, details->protocol, sizeof facts.protocol - 1);
    const struct socket_facts *known = map_get(&remembered, facts.inode);
    /* One whose ends the agent does not give is as it was at its last stop. */
    if (known && (!details->has_ends || is_final(decoder, known)))
        return show_facts(decoder, known);
    if (!details->has_ends) {
        recall_or_find_ends(decoder, &facts);
    } else if (details->has_peer && may_show_ends(decoder)) {
        add_internet_end(&facts, &details->local);
        add_internet_end(&facts, &details->peer);
        if (decoder->options->like_strace)
            remember(&facts);
    }
    return show_facts(decoder, &facts);
}
