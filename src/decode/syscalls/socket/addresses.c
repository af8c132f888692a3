/* Socket addresses, and the numbers that they are made of. */
#include "decode/syscalls/socket/addresses.h"

#include "decode/uapi/socket.h"

#include <arpa/inet.h>
#include <net/if.h>
#include <string.h>

enum {
    UNIX_PATH_SIZE = 108
};

static struct value *standing_for(struct decoder *decoder, struct value *value, const void *bytes,
                                  size_t size)
{
    value->raw = marked(show_string(decoder, bytes, size), MARK_HEX_BYTES);
    return value;
}

struct value *show_network_order(struct decoder *decoder, const struct type *type, uint64_t number)
{
    if (type->width == 2)
        return show_macro(decoder, "htons",
                          show_as(decoder, type->target, ntohs((uint16_t)number)));
    return show_macro(decoder, "htonl", show_as(decoder, type->target, ntohl((uint32_t)number)));
}

struct value *show_network_bytes(struct decoder *decoder, const struct type *type, uint64_t number)
{
    return standing_for(decoder, show_network_order(decoder, type, number), &number,
                        (size_t)type->width);
}

static struct value *show_internet_address(struct decoder *decoder, int family, const void *bytes)
{
    char text[INET6_ADDRSTRLEN] = "";
    inet_ntop(family, bytes, text, sizeof text);
    return show_string(decoder, text, strlen(text));
}

static struct value *show_ipv4_address(struct decoder *decoder, UNUSED const struct type *type,
                                       uint64_t number)
{
    struct in_addr address = {(uint32_t)number};
    struct value *call =
        show_macro(decoder, "inet_addr", show_internet_address(decoder, AF_INET, &address));
    return standing_for(decoder, call, &address, sizeof address);
}

const struct type ipv4_address_type = {.width = 4, .show = show_ipv4_address};

struct value *show_ipv6_address(struct decoder *decoder, const struct record *record)
{
    if (record->size < sizeof(struct in6_addr))
        return show_hex_bytes(decoder, record->bytes, record->size);
    struct value *call =
        show_macro(decoder, "inet_pton", show_enum(decoder, &address_families, AF_INET6));
    value_add(call, NULL, show_internet_address(decoder, AF_INET6, record->bytes));
    if (record->type->label)
        value_add(call, NULL, show_text(decoder, record->type->label));
    return standing_for(decoder, call, record->bytes, sizeof(struct in6_addr));
}

static struct value *show_interface(struct decoder *decoder, UNUSED const struct type *type,
                                    uint64_t index)
{
    char name[IF_NAMESIZE];
    if (!index || !if_indextoname((unsigned)index, name))
        return show_unsigned(decoder, index);
    struct value *call =
        show_macro(decoder, "if_nametoindex", show_string(decoder, name, strlen(name)));
    call->raw = show_unsigned(decoder, index);
    return call;
}

const struct type interface_index_type = {.width = 4, .show = show_interface};

/* Only a link-local address has an interface for its scope. */
struct value *show_ipv6_scope(struct decoder *decoder, const struct type *type, uint64_t scope)
{
    struct in6_addr address;
    size_t offset;
    type_field(decoder->record->type, "sin6_addr", decoder->abi, &offset);
    memcpy(&address, decoder->record->bytes + offset, sizeof address);
    if (IN6_IS_ADDR_LINKLOCAL(&address) || IN6_IS_ADDR_MC_LINKLOCAL(&address))
        return show_interface(decoder, type, scope);
    return show_unsigned(decoder, scope);
}

struct value *show_unix_path(struct decoder *decoder, const char *path, size_t size)
{
    if (!path[0])
        return marked(show_string(decoder, path + 1, size - 1), MARK_ABSTRACT);
    return show_string(decoder, path, strnlen(path, size));
}

static struct value *show_path_member(struct decoder *decoder, const struct record *path)
{
    return show_unix_path(decoder, (const char *)path->bytes, path->size);
}

struct value *show_hardware_address(struct decoder *decoder, const uint8_t *bytes, size_t size)
{
    const char *text = "";
    for (size_t i = 0; i < size; i++)
        text = arena_printf(decoder->arena, "%s%s%02x", text, i ? ":" : "", bytes[i]);
    struct value *address = show_text(decoder, text);
    struct value *raw = show_hex_bytes(decoder, bytes, size);
    return size ? standing_for(decoder, address, bytes, size)
                : show_by_style(decoder, address, raw, raw);
}

struct value *show_hardware_member(struct decoder *decoder, const struct record *record)
{
    return show_hardware_address(decoder, record->bytes, record->size);
}

struct value *show_remarked(struct decoder *decoder, const struct type *type, uint64_t number)
{
    const char *name = constant_name(type->constants, number);
    return commented(show_symbol(decoder, number, NULL), name ? name : type->constants->unknown);
}

struct value *show_counted_bytes(struct decoder *decoder, const struct record *record)
{
    uint64_t length = source_number(decoder, record->type->selector);
    return show_hex_bytes(decoder, record->bytes, min_u64(length, record->size));
}

static struct value *show_flags_as_comment(struct decoder *decoder, const struct type *type,
                                           uint64_t word)
{
    struct type flags = {.shown_as = VALUE_FLAGS, .constants = type->constants};
    struct value *explained = show_explained(decoder, &flags, word);
    return show_by_style(decoder, explained, show_hex(decoder, word), explained);
}

static const struct type *const padded_byte = PADDED_BYTE;

static struct value *show_link_address(struct decoder *decoder, const struct record *record)
{
    uint64_t length = record_number(decoder, decoder->record, "sll_halen");
    if (!length)
        return NULL;
    struct value *bytes = show_empty(decoder, VALUE_ARRAY);
    for (size_t i = 0; i < min_u64(length, record->size); i++)
        value_add(bytes, NULL, show_as(decoder, padded_byte, record->bytes[i]));
    if (length > record->size)
        value_add(bytes, NULL, show_empty(decoder, VALUE_MORE));
    return bytes;
}

/* clang-format off */

static CONSTANTS(packet_types, "PACKET_???", NAMES(PACKET_HOST, PACKET_BROADCAST, PACKET_MULTICAST,
    PACKET_OTHERHOST, PACKET_OUTGOING, PACKET_LOOPBACK, PACKET_USER, PACKET_KERNEL));
static CONSTANTS(vsock_peers, NULL, ALL(VMADDR_CID_));
static CONSTANTS(vsock_ports, NULL, ALL(VMADDR_PORT_));
static CONSTANTS(vsock_flags, "VMADDR_FLAG_???", ALL(VMADDR_FLAG_));
static CONSTANTS(crypto_flags, "CRYPTO_ALG_???", NAMED(CRYPTO_ALG_KERN_DRIVER_ONLY));
#define CRYPTO_FLAGS SHOWN_BY(4, show_flags_as_comment, .constants = &crypto_flags)
static CONSTANTS(xdp_flags, "XDP_???",
    NAMES(XDP_SHARED_UMEM, XDP_COPY, XDP_ZEROCOPY, XDP_USE_NEED_WAKEUP, XDP_USE_SG));

const struct type unknown_address = {ADDRESS_OF_SIZE(0, {"sa_data", BYTES(STORAGE_SIZE - FAMILY_SIZE)})};

const struct type *const address_by_family = CHOICE(
    CASES(
        NAMED(AF_UNIX, .type = ADDRESS(3,
            {"sun_path", BYTES(UNIX_PATH_SIZE, .show_record = show_path_member)})),
        NAMED(AF_INET, .type = ADDRESS(16, IPV4_MEMBERS)),
        NAMED(AF_INET6, .type = ADDRESS(24, IPV6_MEMBERS)),
        NAMED(AF_AX25, .type = &ax25_address), NAMED(AF_IPX, .type = &ipx_address),
        NAMED(AF_X25, .type = &x25_address), NAMED(AF_TIPC, .type = &tipc_address),
        NAMED(AF_BLUETOOTH, .type = &bluetooth_address), NAMED(AF_RXRPC, .type = &rxrpc_address),
        NAMED(AF_IEEE802154, .type = &low_rate_address), NAMED(AF_NFC, .type = &near_field_address),
        NAMED(AF_QIPCRTR, .type = &router_address), NAMED(AF_MCTP, .type = &mctp_address),
        NAMED(AF_NETLINK, .type = ADDRESS(12,
            {"nl_pad", HEX16, FIELD_IF_NONZERO}, {"nl_pid", PID},
            {"nl_groups", SHOWN_BY(4, show_padded, .count = FIXED(8))})),
        NAMED(AF_PACKET, .type = ADDRESS(20,
            {"sll_protocol", NETWORK_BYTES(2, ENUM(ethernet_protocols))},
            {"sll_ifindex", INTERFACE}, {"sll_hatype", ENUM_OF(2, hardware_types)},
            {"sll_pkttype", ENUM_OF(1, packet_types)}, {"sll_halen", U8},
            {"sll_addr", BYTES(STORAGE_SIZE, .show_record = show_link_address)})),
        NAMED(AF_ALG, .type = ADDRESS(25,
            {"salg_type", CHARS(14)}, {"salg_feat", CRYPTO_FLAGS},
            {"salg_mask", CRYPTO_FLAGS}, {"salg_name", CHARS(104)})),
        NAMED(AF_VSOCK, .type = ADDRESS(16,
            {"svm_reserved1", HEX16, FIELD_IF_NONZERO},
            {"svm_cid", ENUM(vsock_peers), .at = FIXED(8)},
            {"svm_port", ENUM(vsock_ports), .at = FIXED(4)},
            {"svm_flags", FLAGS_OF(1, vsock_flags), .at = FIXED(12)},
            {"svm_zero", BYTES(3, .marks = MARK_HEX_BYTES), FIELD_IF_NONZERO})),
        NAMED(AF_XDP, .type = ADDRESS(16,
            {"sxdp_flags", FLAGS_OF(2, xdp_flags)}, {"sxdp_ifindex", INTERFACE},
            {"sxdp_queue_id", UINT},
            {NULL, IF_ANY(K(XDP_SHARED_UMEM), STRUCT({"sxdp_shared_umem_fd", FD}),
                STRUCT({"sxdp_shared_umem_fd", HEX, FIELD_IF_NONZERO}), FIELD("sxdp_flags"))}))),
    &unknown_address, FIELD("sa_family"));

/* clang-format on */

static struct value *show_socket_address(struct decoder *decoder, const struct record *record)
{
    uint64_t family = load_number(record->bytes, min_u64(record->size, FAMILY_SIZE));
    const struct type *type = choice_pick(address_by_family, family);
    if (type->kind == TYPE_CHOICE)
        type = choice_pick(type, record->size);
    if (record->size < type->least)
        type = &unknown_address;
    return show_copied(decoder, type, record->bytes, record->size);
}

/* clang-format off */

const struct type socket_address_type = {
    .kind = TYPE_CHARS, .count = FIXED(STORAGE_SIZE), .show_record = show_socket_address};
const struct type short_socket_address_type = {
    .kind = TYPE_CHARS, .count = FIXED(16), .show_record = show_socket_address};

/* clang-format on */

struct value *show_sized_socket_address(struct decoder *decoder, target_addr address, int size)
{
    uint8_t bytes[STORAGE_SIZE] = {0};
    size_t known = min_u64((unsigned)size, sizeof bytes);
    if (size < FAMILY_SIZE || !fetch(decoder, address, bytes, known))
        return show_address(decoder, address);
    /* Part of a scope counts as one. */
    if (load_number(bytes, FAMILY_SIZE) == AF_INET6 &&
        known > offsetof(struct sockaddr_in6, sin6_scope_id))
        known = sizeof(struct sockaddr_in6);
    return show_copied(decoder, &socket_address_type, bytes, known);
}

struct value *show_socket_address_at(struct decoder *decoder, const struct type *pointer,
                                     uint64_t address)
{
    return show_sized_socket_address(decoder, address, (int)pointer_count(decoder, pointer));
}
