#include "sources/sampler/socket_roles.h"

#include "base/clock.h"
#include "base/intern.h"
#include "host/network.h"

enum {
    LISTING_SPACING = 50, /* listing takes one part in this many of the time */
    MOST_KNOWN = 1 << 16,
};

/* So that a process's first few sockets are all looked up at once. */
#define LISTING_CREDIT NS_PER_SECOND

struct known_socket {
    uint32_t inode;
    struct socket_role role;
};

static bool has_listener_on(const struct socket_table *table, uint16_t port)
{
    map_for_each (entry, &table->by_inode) {
        const struct socket_ends *ends = entry->value;
        if (socket_address_is_internet(&ends->local) && ends->local.port == port &&
            !ends->peer.family)
            return true;
    }
    return false;
}

static struct socket_role look_up(struct socket_table *table, const struct socket_identity *socket)
{
    struct socket_ends ends = socket_table_find(table, socket->protocol, socket->inode);
    bool is_internet = socket_address_is_internet(&ends.local);
    if (is_internet ? has_listener_on(table, ends.local.port) : ends.local.size)
        return (struct socket_role){.brings_work = true};
    if (!is_internet && !ends.peer.size)
        return (struct socket_role){0};
    CLEANUP(buffer_deinit) struct buffer peer = {0};
    socket_address_add(&peer, &ends.peer);
    return (struct socket_role){.peer = intern(buffer_text(&peer))};
}

static struct socket_role list_and_look_up(struct socket_roles *roles, pid_t tid,
                                           const struct socket_identity *socket)
{
    uint64_t start = clock_now();
    struct network *network = network_of(&roles->devices, tid);
    struct socket_table table = network_sockets(network);
    struct socket_role role = look_up(&table, socket);
    socket_table_deinit(&table);
    network_release(network);
    roles->lists_from = max_u64(roles->lists_from, excess(start, LISTING_CREDIT)) +
                        LISTING_SPACING * (clock_now() - start);
    return role;
}

struct socket_role socket_role_of(struct socket_roles *roles, const struct thread *thread, int fd)
{
    struct socket_identity socket;
    if (!socket_identify(thread->tid, fd, &socket))
        return (struct socket_role){0};
    if (roles->known.count >= MOST_KNOWN)
        map_deinit_and_free(&roles->known);
    uint64_t key = (uint64_t)thread->pid << 32 | (uint32_t)fd;
    struct known_socket *known = map_get(&roles->known, key);
    if (!known)
        map_put(&roles->known, key, known = NEW(struct known_socket));
    if (known->inode != socket.inode && clock_now() >= roles->lists_from)
        *known = (struct known_socket){socket.inode, list_and_look_up(roles, thread->tid, &socket)};
    return known->role;
}

void socket_roles_deinit(struct socket_roles *roles)
{
    map_deinit_and_free(&roles->known);
    devices_deinit(&roles->devices);
}
