#include "sources/facts/channel.h"

struct channel *channel_create(enum channel_kind kind, const char *name, const struct device *disk)
{
    struct channel *channel = NEW(struct channel);
    *channel = (struct channel){.users = 1, .kind = kind, .name = xstrdup(name), .disk = disk};
    return channel;
}

struct channel *channel_create_socket(const char *protocol, bool is_stream, struct network *network)
{
    struct channel *channel = channel_create(CHANNEL_SOCKET, protocol, NULL);
    channel->network = network ? network_share(network) : NULL;
    channel->ends = NEW(struct socket_ends);
    channel->is_stream = is_stream;
    return channel;
}

struct channel *channel_share(struct channel *channel)
{
    if (channel)
        channel->users++;
    return channel;
}

void channel_release(struct channel *channel)
{
    if (!channel || --channel->users)
        return;
    network_release(channel->network);
    free(channel->ends);
    free(channel->name);
    free(channel);
}

void channel_set_local(struct channel *socket, const struct socket_address *address)
{
    socket->ends->local = *address;
    socket->memo = (struct channel_memo){0};
}

void channel_set_peer(struct channel *socket, const struct socket_address *address)
{
    socket->ends->peer = *address;
    socket->memo = (struct channel_memo){0};
}

/* Until the kernel has picked a port, an address says little. */
static bool is_worth_showing(const struct socket_address *address)
{
    return socket_address_is_internet(address) ? address->port : address->family;
}

void channel_describe(const struct channel *channel, const struct socket_address *peer,
                      struct channel_label *label)
{
    struct buffer *name = &label->name;
    name->length = label->peer_at = 0;
    label->device = channel->disk;
    buffer_add(name, channel->name);
    if (channel->kind != CHANNEL_SOCKET)
        return;

    struct socket_ends ends = {channel->ends->local, peer ? *peer : channel->ends->peer};
    if (is_worth_showing(&ends.local)) {
        buffer_add_char(name, ' ');
        socket_address_add(name, &ends.local);
    }
    if (ends.peer.family) {
        buffer_add(name, " -> ");
        label->peer_at = name->length;
        socket_address_add(name, &ends.peer);
    }
    if (channel->network)
        label->device = network_route(channel->network, &ends);
}
