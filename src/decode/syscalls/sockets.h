/*
 * What the files that decode sockets share: addresses, payloads, and the names of families, levels
 * and interfaces. Everything here is static data, or makes values in the decoder's arena.
 */
#pragma once

#include "decode/rows.h"

extern const struct constants socket_kinds, address_families, socket_levels, internet_protocols,
    tipc_scopes, netlink_protocols, ethernet_protocols, hardware_types, interface_flags,
    message_flags;

/* Each level's entry has the type that names its options. Some are named by their direction. */
extern const struct constants setting_levels, getting_levels;

/* What the hooks below choose from. */
extern const struct type *const address_by_family;
extern const struct type *const set_option_values;
extern const struct type *const got_option_values;
extern const struct type *const control_message_data;

/* In place: a struct sockaddr of up to 128 bytes, and one of 16. */
extern const struct type socket_address_type, short_socket_address_type;
/* inet_addr("127.0.0.1"), and inet_pton(AF_INET6, "::1", &member) */
extern const struct type ipv4_address_type;
/* clang-format off */
#define IPV6_MEMBER(name) \
    {name, BYTES(16, .label = "&" name, .show_record = show_ipv6_address), FIELD_UNLABELLED}
/* clang-format on */
struct value *show_ipv6_address(struct decoder *decoder, const struct record *record);

/* if_nametoindex("lo") */
extern const struct type interface_index_type;
#define INTERFACE (&interface_index_type)

/* htons(80) or htonl(1), around the `target` type. */
#define NETWORK_ORDER(size, type) SHOWN_BY(size, show_network_order, .target = (type))
struct value *show_network_order(struct decoder *decoder, const struct type *type, uint64_t number);

/* The same in an address, where it is bytes under -X. */
#define NETWORK_BYTES(size, type) SHOWN_BY(size, show_network_bytes, .target = (type))
struct value *show_network_bytes(struct decoder *decoder, const struct type *type, uint64_t number);

/* A pointer to a socket address; its length comes last. */
#define SOCKET_ADDRESS(way, ...)                                               \
    POINTER(way, SIZED, .target = &socket_address_type, .flags = TYPE_TRIMMED, \
            .show = show_socket_address_at, .count = __VA_ARGS__)
struct value *show_socket_address_at(struct decoder *decoder, const struct type *pointer,
                                     uint64_t address);
struct value *show_sized_socket_address(struct decoder *decoder, target_addr address, int size);
/* 02:00:5e:00:00:01 */
struct value *show_hardware_address(struct decoder *decoder, const uint8_t *bytes, size_t size);
struct value *show_hardware_member(struct decoder *decoder, const struct record *record);
/* Of at least one byte. */
struct value *show_unix_path(struct decoder *decoder, const char *path, size_t size);

extern const struct type credentials_type;

/* "\x01\x02" */
static inline struct value *show_hex_bytes(struct decoder *decoder, const void *bytes, size_t size)
{
    return marked(show_string(decoder, bytes, size), MARK_HEX_BYTES);
}

/* clang-format off */
/* A number whose name is a comment, and not even that under -X raw. */
#define REMARKED(size, names) SHOWN_BY(size, show_remarked, .constants = &(names))
#define SOCKET_KIND(size) SHOWN_BY(size, show_enum_or, .constants = &socket_kinds, .label = "SOCK_???")
#define PADDED_BYTE SHOWN_BY(1, show_padded, .count = FIXED(2))
/* A member of `size` bytes, of which another member says how many count. */
#define COUNTED_BYTES(size, length) BYTES(size, .show_record = show_counted_bytes, .selector = FIELD(length))
/* clang-format on */
struct value *show_remarked(struct decoder *decoder, const struct type *type, uint64_t number);
struct value *show_counted_bytes(struct decoder *decoder, const struct record *record);

/* What is sent or received on the call's first argument: netlink messages, or else bytes. */
struct value *show_payload_at(struct decoder *decoder, target_addr address, uint64_t size);
/* The same, where an address has said that it is netlink. */
struct value *show_netlink_at(struct decoder *decoder, target_addr address, uint64_t size);
struct value *show_control_at(struct decoder *decoder, target_addr address, uint64_t size);
