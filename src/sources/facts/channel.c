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
    buffer_deinit(&channel->label);
    free(channel->ends);
    free(channel->name);
    free(channel);
}

void channel_set_local(struct channel *socket, const struct socket_address *address)
{
    socket->ends->local = *address;
    socket->endpoint.id = 0;
}

void channel_set_peer(struct channel *socket, const struct socket_address *address)
{
    socket->ends->peer = *address;
    socket->endpoint.id = 0;
}

/* Until the kernel has picked a port, an address says little. */
static bool is_worth_showing(const struct socket_address *address)
{
    return socket_address_is_internet(address) ? address->port : address->family;
}

static void describe_socket(struct channel *channel, const struct socket_address *peer)
{
    struct socket_ends ends = {channel->ends->local, peer ? *peer : channel->ends->peer};
    struct buffer *label = &channel->label;
    size_t peer_at = label->length = 0;
    buffer_add(label, channel->name);
    if (is_worth_showing(&ends.local)) {
        buffer_add_char(label, ' ');
        socket_address_add(label, &ends.local);
    }
    if (ends.peer.family) {
        buffer_add(label, " -> ");
        peer_at = label->length;
        socket_address_add(label, &ends.peer);
    }
    channel->endpoint.name = buffer_text(label);
    channel->endpoint.peer = peer_at ? channel->endpoint.name + peer_at : NULL;
    if (channel->network)
        channel->endpoint.device = network_route(channel->network, &ends);
}

const struct endpoint *channel_describe(struct channel *channel, const struct socket_address *peer,
                                        uint64_t epoch)
{
    static uint64_t latest_id;
    uint64_t wanted =
        epoch + (peer ? hash_bytes(peer, offsetof(struct socket_address, bytes) + peer->size) : 0);
    if (channel->endpoint.id && (!channel->ends || channel->described_for == wanted))
        return &channel->endpoint;
    channel->described_for = wanted;
    channel->endpoint =
        (struct endpoint){++latest_id, channel->kind, channel->name, .device = channel->disk};
    if (channel->kind == CHANNEL_SOCKET)
        describe_socket(channel, peer);
    return &channel->endpoint;
}
