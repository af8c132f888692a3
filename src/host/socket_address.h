/* One end of an internet or unix socket, in a form that compares with memcmp. */
#pragma once

#include "base/buffer.h"

#include <sys/socket.h>

enum {
    UNIX_PATH_SIZE = 108
};

/* All zeroes is an end that is not known. An IPv4 address mapped into IPv6 is held as IPv4. */
struct socket_address {
    uint8_t family;
    uint8_t size; /* of `bytes` */
    uint16_t port;
    uint32_t number; /* the interface of a link-local address; the inode of a unix socket */
    uint8_t bytes[UNIX_PATH_SIZE];
};

/* From a struct sockaddr. It is unknown if that is cut short, unnamed, or of another family. */
struct socket_address socket_address_parse(const void *bytes, size_t size);
/* `port` is in network order. */
struct socket_address socket_address_internet(int family, const void *host, uint16_t port);
struct socket_address socket_address_unix(const void *path, size_t size, uint32_t inode);

static inline bool socket_address_is_internet(const struct socket_address *address)
{
    return address->family == AF_INET || address->family == AF_INET6;
}

/* False for the wildcard, too. */
bool socket_address_names_host(const struct socket_address *address);
bool socket_address_is_loopback(const struct socket_address *address);

/* "10.0.0.1:80", "[::1]:80", "/run/x.sock", "@abstract", or an unnamed unix socket's inode. */
void socket_address_add(struct buffer *out, const struct socket_address *address);
