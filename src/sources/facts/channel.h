/* What a descriptor leads to. Descriptors made by dup or fork share one. */
#pragma once

#include "host/network.h"
#include "model/transfer.h"

struct channel {
    size_t users;
    enum channel_kind kind;
    bool is_read_only;
    char *name;                /* a path, "pipe:[1234]", or a socket's protocol */
    const struct device *disk; /* or NULL */
    uint64_t link_hash;        /* of its link in /proc, if that is where it was found */

    struct network *network;  /* of an internet socket; it holds a reference */
    struct socket_ends *ends; /* of any socket */
    bool is_stream;

    /* As it was last described. Its id is 0 until then, and once it is out of date. */
    struct endpoint endpoint;
    uint64_t described_for;
    struct buffer label; /* of a socket */
};

/* Each has one reference. `network` is NULL unless it is an internet socket. */
struct channel *channel_create(enum channel_kind kind, const char *name, const struct device *disk);
struct channel *channel_create_socket(const char *protocol, bool is_stream,
                                      struct network *network);

/* Both take NULL too. */
struct channel *channel_share(struct channel *channel);
void channel_release(struct channel *channel);

void channel_set_local(struct channel *socket, const struct socket_address *address);
void channel_set_peer(struct channel *socket, const struct socket_address *address);

/*
 * `peer`, unless NULL, replaces a socket's own. Routes change, so the answer is worked out again
 * for each new `epoch`. It is valid until the next call for the channel.
 */
const struct endpoint *channel_describe(struct channel *channel, const struct socket_address *peer,
                                        uint64_t epoch);
