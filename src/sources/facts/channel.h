/* What a descriptor leads to. Descriptors made by dup or fork share one. */
#pragma once

#include "host/network.h"

enum channel_kind {
    CHANNEL_FILE,
    CHANNEL_PIPE,
    CHANNEL_SOCKET,
};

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

    /* The listener's to use. It is zeroed when the channel's name changes. */
    struct channel_memo {
        void *row;
        uint64_t valid_for;
    } memo;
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

/* All zeroes is ready for use, and it can be reused. */
struct channel_label {
    struct buffer name;          /* "/etc/passwd", "TCP 10.0.0.1:80 -> 10.0.0.7:51234" */
    size_t peer_at;              /* where the peer starts in it, or 0 */
    const struct device *device; /* or NULL */
};

/* `peer`, unless NULL, replaces a socket's own. */
void channel_describe(const struct channel *channel, const struct socket_address *peer,
                      struct channel_label *label);
