#include "host/socket_address.h"

#include <arpa/inet.h>
#include <sys/un.h>

struct socket_address socket_address_internet(int family, const void *host, uint16_t port)
{
    struct socket_address address = {AF_INET, sizeof(struct in_addr), ntohs(port)};
    if (family == AF_INET6 && IN6_IS_ADDR_V4MAPPED(host)) {
        host = (const uint8_t *)host + sizeof(struct in6_addr) - sizeof(struct in_addr);
    } else if (family == AF_INET6) {
        address.family = AF_INET6;
        address.size = sizeof(struct in6_addr);
    }
    memcpy(address.bytes, host, address.size);
    return address;
}

struct socket_address socket_address_unix(const void *path, size_t size, uint32_t inode)
{
    size = min_u64(size, UNIX_PATH_SIZE);
    if (size && *(const char *)path)
        size = strnlen(path, size);
    struct socket_address address = {size || inode ? AF_UNIX : 0, size, .number = inode};
    if (size)
        memcpy(address.bytes, path, size);
    return address;
}

struct socket_address socket_address_parse(const void *bytes, size_t size)
{
    union {
        sa_family_t family;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un local;
    } given = {.local = {0}};
    memcpy(&given, bytes, min_u64(size, sizeof given));
    if (given.family == AF_UNIX)
        return socket_address_unix(given.local.sun_path, excess(size, sizeof given.family), 0);
    if (given.family == AF_INET && size >= offsetof(struct sockaddr_in, sin_zero))
        return socket_address_internet(AF_INET, &given.v4.sin_addr, given.v4.sin_port);
    if (given.family != AF_INET6 || size < offsetof(struct sockaddr_in6, sin6_scope_id))
        return (struct socket_address){0};
    struct socket_address address =
        socket_address_internet(AF_INET6, &given.v6.sin6_addr, given.v6.sin6_port);
    address.number = IN6_IS_ADDR_LINKLOCAL(&given.v6.sin6_addr) ? given.v6.sin6_scope_id : 0;
    return address;
}

bool socket_address_names_host(const struct socket_address *address)
{
    return socket_address_is_internet(address) &&
           memcmp(address->bytes, &in6addr_any, address->size) != 0;
}

bool socket_address_is_loopback(const struct socket_address *address)
{
    if (address->family == AF_INET)
        return address->bytes[0] == IN_LOOPBACKNET;
    return address->family == AF_INET6 && !memcmp(address->bytes, &in6addr_loopback, address->size);
}

void socket_address_add(struct buffer *out, const struct socket_address *address)
{
    if (socket_address_is_internet(address)) {
        char host[INET6_ADDRSTRLEN] = "";
        inet_ntop(address->family, address->bytes, host, sizeof host);
        buffer_printf(out, address->family == AF_INET6 ? "[%s]:%u" : "%s:%u", host, address->port);
    } else if (address->size) {
        for (size_t i = 0; i < address->size; i++)
            buffer_add_char(out, address->bytes[i] ? (char)address->bytes[i] : '@');
    } else {
        buffer_add_unsigned(out, address->number);
    }
}
