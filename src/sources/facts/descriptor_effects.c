#include "sources/facts/descriptor_effects.h"

#include "sources/facts/message_headers.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/close_range.h>
#include <netinet/in.h>
#include <sched.h>

enum {
    SOCKET_TYPE_MASK = 0xf
};

static int argument(const struct descriptor_change *change, unsigned index)
{
    return (int)change->event->call->words.integers[index];
}

static int result(const struct descriptor_change *change)
{
    return (int)change->event->call->words.results[0];
}

void descriptor_scope_locate(struct descriptor_scope *scope, struct descriptor_lookup *lookup)
{
    struct network *network = network_of(&lookup->devices, scope->thread->tid);
    network_release(scope->network);
    scope->network = network;
    scope->root = file_root_of(scope->thread->tid);
}

void descriptor_apply_entry(const struct descriptor_change *change)
{
    struct descriptor_table **table = &change->scope->table;
    if (change->row->role == DESCRIPTOR_CLOSE && argument(change, 0) >= 0)
        descriptor_set(*table, argument(change, 0), NULL);
    if (change->row->role != DESCRIPTOR_CLOSE_RANGE)
        return;
    if (argument(change, 2) & CLOSE_RANGE_UNSHARE)
        descriptor_table_unshare(table);
    if (!(argument(change, 2) & CLOSE_RANGE_CLOEXEC))
        descriptor_close_range(*table, argument(change, 0), argument(change, 1));
}

/* NULL leaves the descriptor to be looked up in /proc when it is first used. */
static struct channel *open_path(const struct descriptor_change *change)
{
    const struct memory *memory = change->event->memory;
    unsigned at = change->row->argument;
    char name[PATH_MAX];
    size_t size = memory->read(memory, change->event->call->words.integers[at], name, sizeof name);
    if (!memchr(name, 0, size))
        return NULL;
    return descriptor_lookup_name(change->lookup, change->scope,
                                  at ? argument(change, 0) : AT_FDCWD, name);
}

static struct channel *open_socket(const struct descriptor_change *change)
{
    int family = argument(change, 0), type = argument(change, 1) & SOCKET_TYPE_MASK;
    int protocol = argument(change, 2);
    bool is_stream = type == SOCK_STREAM;
    if (family != AF_INET && family != AF_INET6)
        return channel_create_socket(family == AF_UNIX      ? "UNIX"
                                     : family == AF_NETLINK ? "NETLINK"
                                     : family == AF_PACKET  ? "PACKET"
                                                            : "socket",
                                     is_stream, NULL);
    const char *name = type == SOCK_RAW                       ? "RAW"
                       : protocol == IPPROTO_MPTCP            ? "MPTCP"
                       : protocol == IPPROTO_SCTP             ? "SCTP"
                       : is_stream                            ? "TCP"
                       : !protocol || protocol == IPPROTO_UDP ? "UDP"
                                                              : "IP";
    return channel_create_socket(name, is_stream, change->scope->network);
}

/* The socket that the first argument names, or NULL. */
static struct channel *socket_of(const struct descriptor_change *change)
{
    struct channel *channel = descriptor_get(change->scope->table, argument(change, 0));
    return channel && channel->ends ? channel : NULL;
}

static void set_end(const struct descriptor_change *change,
                    void (*set)(struct channel *socket, const struct socket_address *address))
{
    struct channel *socket = socket_of(change);
    struct socket_address address = socket_address_read(
        change->event->memory, change->event->call->words.integers[1], argument(change, 2));
    if (socket)
        set(socket, &address);
}

static void accept_connection(const struct descriptor_change *change)
{
    const struct channel *listener = socket_of(change);
    struct socket_address peer =
        socket_address_returned(change->event, change->row->argument, change->offered);
    struct channel *socket = NULL;
    if (change->event->call->entered_at_stop &&
        (!listener || (listener->network && !peer.family))) {
        socket = channel_share(descriptor_look_up(change->lookup, change->scope, result(change)));
    } else if (listener) {
        socket = channel_create_socket(listener->name, listener->is_stream, listener->network);
        channel_set_peer(socket, &peer);
    }
    if (listener && socket && socket->ends && !socket->ends->local.family)
        channel_set_local(socket, &listener->ends->local);
    descriptor_set(change->scope->table, result(change), socket);
}

/* The kernel may have picked its port. */
static void listen_on(const struct descriptor_change *change)
{
    struct channel *socket = socket_of(change);
    if (socket && socket->network && !socket->ends->local.port)
        descriptor_look_up(change->lookup, change->scope, argument(change, 0));
}

static void make_pair(const struct descriptor_change *change)
{
    const struct event *exit = change->event;
    int fds[2];
    if (memory_read(exit->memory, exit->call->words.integers[change->row->argument], fds,
                    sizeof fds))
        descriptor_look_up_pair(change->lookup, change->scope, fds);
}

static void move_house(const struct descriptor_change *change)
{
    descriptor_scope_locate(change->scope, change->lookup);
    descriptor_look_up(change->lookup, change->scope, AT_FDCWD);
}

static void duplicate(const struct descriptor_change *change, int to)
{
    struct descriptor_table *table = change->scope->table;
    descriptor_set(table, to, channel_share(descriptor_get(table, argument(change, 0))));
}

static void apply_success(const struct descriptor_change *change)
{
    struct descriptor_table *table = change->scope->table;
    switch (change->row->role) {
    case DESCRIPTOR_OPEN:
        descriptor_set(table, result(change), open_path(change));
        break;
    case DESCRIPTOR_CHDIR:
        descriptor_set(table, AT_FDCWD, open_path(change));
        break;
    case DESCRIPTOR_FCHDIR:
        duplicate(change, AT_FDCWD);
        break;
    case DESCRIPTOR_DUP:
        duplicate(change, result(change));
        break;
    case DESCRIPTOR_FCNTL:
        if (argument(change, 1) == F_DUPFD || argument(change, 1) == F_DUPFD_CLOEXEC)
            duplicate(change, result(change));
        break;
    case DESCRIPTOR_ANONYMOUS:
        descriptor_set(table, result(change),
                       channel_create(CHANNEL_FILE, change->row->made, NULL));
        break;
    case DESCRIPTOR_SOCKET:
        descriptor_set(table, result(change), open_socket(change));
        break;
    case DESCRIPTOR_BIND:
        set_end(change, channel_set_local);
        break;
    case DESCRIPTOR_CONNECT:
        set_end(change, channel_set_peer);
        break;
    case DESCRIPTOR_ACCEPT:
        accept_connection(change);
        break;
    case DESCRIPTOR_LISTEN:
        listen_on(change);
        break;
    case DESCRIPTOR_PAIR:
        make_pair(change);
        break;
    case DESCRIPTOR_ADOPT:
        descriptor_look_up(change->lookup, change->scope, result(change));
        break;
    case DESCRIPTOR_UNSHARE:
        if (argument(change, 0) & CLONE_FILES)
            descriptor_table_unshare(&change->scope->table);
        move_house(change);
        break;
    case DESCRIPTOR_MOVE_HOUSE:
        move_house(change);
        break;
    default:
        break;
    }
}

void descriptor_apply_exit(const struct descriptor_change *change)
{
    int error = change->event->call->error;
    bool is_connecting = change->row->role == DESCRIPTOR_CONNECT &&
                         (error == EINPROGRESS || error == EINTR || is_restart_code(error));
    if (!error || is_connecting)
        apply_success(change);
}
