#include "host/network.h"

#include "base/clock.h"
#include "host/netlink.h"

#include <fcntl.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define ROUTE_LIFETIME NS_PER_SECOND

enum {
    REMEMBERED_ROUTES = 256,
    LOOPBACK_INDEX = 1,
    BYTES_PER_MEGABIT = 125000,
};

struct network {
    struct devices *devices;
    size_t users;
    uint64_t inode;
    bool is_own;
    int routing, diagnostics; /* netlink sockets inside it, or -1 */
    struct map interfaces;    /* by index */
    struct route {
        uint64_t key, good_until;
        const struct device *interface;
    } routes[REMEMBERED_ROUTES];
};

static int open_netlink(int protocol)
{
    return socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, protocol);
}

static bool enter(pid_t tid, const char *kind)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/ns/%s", tid, kind);
    int namespace = open(path, O_RDONLY | O_CLOEXEC);
    bool entered = setns(namespace, 0) == 0;
    close(namespace);
    return entered;
}

static bool reopen_netlink(int fd, int protocol)
{
    int inside = open_netlink(protocol);
    bool replaced = dup3(inside, fd, O_CLOEXEC) >= 0;
    close(inside);
    return replaced;
}

/*
 * An ordinary user enters through the user namespace, and there is no way back from that. So a
 * child, which shares xtrace's descriptors, goes in and replaces the two sockets.
 */
static bool move_sockets_inside(const struct network *network, pid_t tid)
{
    pid_t child = (pid_t)syscall(SYS_clone, CLONE_FILES | SIGCHLD, 0, 0, 0, 0);
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        bool moved = (enter(tid, "net") || (enter(tid, "user") && enter(tid, "net"))) &&
                     reopen_netlink(network->routing, NETLINK_ROUTE) &&
                     reopen_netlink(network->diagnostics, NETLINK_SOCK_DIAG);
        syscall(SYS_exit, moved ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static void close_sockets(struct network *network)
{
    close(network->routing);
    close(network->diagnostics);
    network->routing = network->diagnostics = -1;
}

static uint64_t namespace_inode(pid_t tid)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/ns/net", tid);
    struct stat status;
    return stat(path, &status) == 0 ? status.st_ino : 0;
}

static struct network *network_at(struct devices *devices, pid_t tid, uint64_t inode)
{
    vec_for_each (known, &devices->networks)
        if ((*known)->inode == inode)
            return network_share(*known);

    struct network *network = NEW(struct network);
    network->devices = devices;
    network->inode = inode;
    network->is_own = inode == namespace_inode(getpid());
    network->routing = open_netlink(NETLINK_ROUTE);
    network->diagnostics = open_netlink(NETLINK_SOCK_DIAG);
    if (!network->is_own && !move_sockets_inside(network, tid))
        close_sockets(network);
    vec_push(&devices->networks, network);
    network_sample(network);
    return network_share(network);
}

struct network *network_of(struct devices *devices, pid_t tid)
{
    return network_at(devices, tid, namespace_inode(tid));
}

struct network *network_if_alive(struct devices *devices, pid_t tid)
{
    uint64_t inode = namespace_inode(tid);
    return inode ? network_at(devices, tid, inode) : NULL;
}

struct network *network_share(struct network *network)
{
    network->users++;
    return network;
}

void network_release(struct network *network)
{
    if (!network || --network->users)
        return;
    network_sample(network);
    vec_remove_value(&network->devices->networks, network);
    close_sockets(network);
    map_deinit(&network->interfaces);
    free(network);
}

static bool read_interface(const struct nlmsghdr *reply, void *context)
{
    struct network *network = context;
    const struct ifinfomsg *link = NLMSG_DATA(reply);
    struct rtnl_link_stats64 counters = {0};
    const size_t needed = offsetof(struct rtnl_link_stats64, rx_errors);
    const struct rtattr *name = netlink_attribute(reply, sizeof *link, IFLA_IFNAME, 1);
    const struct rtattr *totals = netlink_attribute(reply, sizeof *link, IFLA_STATS64, needed);
    if (!name || !totals)
        return false;
    struct device *interface = devices_named(network->devices, DEVICE_INTERFACE,
                                             network->is_own ? 0 : network->inode, RTA_DATA(name));
    memcpy(&counters, RTA_DATA(totals), needed);
    device_note_counters(interface, (struct device_counters){counters.rx_bytes, counters.tx_bytes});
    map_put(&network->interfaces, (uint32_t)link->ifi_index, interface);
    return false;
}

void network_sample(struct network *network)
{
    struct ifinfomsg all = {0};
    map_deinit(&network->interfaces);
    netlink_ask(network->routing,
                (struct netlink_question){RTM_GETLINK, NLM_F_DUMP, &all, sizeof all},
                read_interface, network);
}

static uint64_t link_speed(const struct network *network, const char *name)
{
    struct ethtool_cmd settings = {ETHTOOL_GSET};
    struct ifreq request = {.ifr_data = (void *)&settings};
    snprintf(request.ifr_name, sizeof request.ifr_name, "%s", name);
    if (ioctl(network->routing, SIOCETHTOOL, &request) != 0)
        return 0;
    uint32_t megabits = (uint32_t)settings.speed_hi << 16 | settings.speed;
    bool is_unknown = megabits == (uint32_t)SPEED_UNKNOWN || megabits == UINT16_MAX;
    return is_unknown ? 0 : (uint64_t)megabits * BYTES_PER_MEGABIT;
}

static const struct device *network_interface(struct network *network, uint32_t index)
{
    if (index && !map_get(&network->interfaces, index))
        network_sample(network);
    struct device *interface = map_get(&network->interfaces, index);
    if (!interface)
        return devices_named(network->devices, DEVICE_INTERFACE, 0, "[unknown]");
    /* Asking may wake the hardware, so only the interfaces in use are asked, once a period. */
    if (!interface->was_asked_speed)
        interface->speed = link_speed(network, interface->name);
    interface->was_asked_speed = true;
    return interface;
}

static void add_attribute(struct buffer *request, uint16_t type, const void *value, size_t size)
{
    buffer_add_bytes(request, &(struct rtattr){RTA_LENGTH(size), type}, sizeof(struct rtattr));
    buffer_add_bytes(request, value, size);
}

static bool read_route(const struct nlmsghdr *reply, void *index)
{
    const struct rtmsg *route = NLMSG_DATA(reply);
    const struct rtattr *out = netlink_attribute(reply, sizeof *route, RTA_OIF, sizeof(uint32_t));
    if (route->rtm_type == RTN_LOCAL)
        *(uint32_t *)index = LOOPBACK_INDEX;
    else if (out)
        memcpy(index, RTA_DATA(out), sizeof(uint32_t));
    return false;
}

static void add_route_request(struct buffer *request, const struct socket_ends *ends)
{
    const struct socket_address *from = &ends->local, *to = &ends->peer;
    bool has_source = from->family == to->family && socket_address_names_host(from);
    struct rtmsg header = {to->family, to->size * 8, has_source ? from->size * 8 : 0};
    buffer_add_bytes(request, &header, sizeof header);
    add_attribute(request, RTA_DST, to->bytes, to->size);
    add_attribute(request, RTA_OIF, &to->number, sizeof to->number);
    if (has_source)
        add_attribute(request, RTA_SRC, from->bytes, from->size);
}

const struct device *network_route(struct network *network, const struct socket_ends *ends)
{
    if (!socket_address_is_internet(&ends->peer))
        return network_interface(network,
                                 socket_address_is_loopback(&ends->local) ? LOOPBACK_INDEX : 0);
    CLEANUP(buffer_deinit) struct buffer request = {0};
    add_route_request(&request, ends);
    uint64_t key = hash_bytes(request.data, request.length), now = clock_now();
    struct route *route = &network->routes[key % REMEMBERED_ROUTES];
    if (route->key != key || now >= route->good_until) {
        uint32_t index = 0;
        netlink_ask(network->routing,
                    (struct netlink_question){RTM_GETROUTE, 0, request.data, request.length},
                    read_route, &index);
        *route = (struct route){key, now + ROUTE_LIFETIME, network_interface(network, index)};
    }
    return route->interface;
}

struct socket_table network_sockets(const struct network *network)
{
    return (struct socket_table){network->diagnostics};
}
