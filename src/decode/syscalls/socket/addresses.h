/* What the descriptions of socket addresses share. */
#pragma once

#include "decode/syscalls/sockets.h"

enum {
    FAMILY_SIZE = 2,
    STORAGE_SIZE = 128
};

/* clang-format off */

/* An address of at least `size` bytes. */
#define ADDRESS_OF_SIZE(size, ...) \
    .least = (size), STRUCT_OF({"sa_family", ENUM_OF(2, address_families)}, __VA_ARGS__)
#define ADDRESS(size, ...) TYPE(ADDRESS_OF_SIZE(size, __VA_ARGS__))

#define IPV4_MEMBERS {"sin_port", NETWORK_BYTES(2, U16)}, {"sin_addr", &ipv4_address_type}
#define IPV6_MEMBERS \
    {"sin6_port", NETWORK_BYTES(2, U16)}, {"sin6_flowinfo", NETWORK_BYTES(4, UINT)}, \
    IPV6_MEMBER("sin6_addr"), {"sin6_scope_id", SHOWN_BY(4, show_ipv6_scope)}

/* clang-format on */

struct value *show_ipv6_scope(struct decoder *decoder, const struct type *type, uint64_t scope);

extern const struct type unknown_address, rxrpc_address, tipc_address, ipx_address, x25_address,
    router_address, mctp_address;
/* Those of radios. Bluetooth's is a choice, by its size. */
extern const struct type ax25_address, bluetooth_address, low_rate_address, near_field_address;
