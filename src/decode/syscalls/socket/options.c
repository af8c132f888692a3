/* setsockopt and getsockopt. A value that no table describes is an int if it has 4 bytes. */
#include "decode/syscalls/families.h"
#include "decode/syscalls/security.h"
#include "decode/syscalls/sockets.h"
#include "decode/uapi/socket.h"

#include <string.h>

enum {
    LEVEL_ARG = 1,
    NAME_ARG = 2
};

/* clang-format off */

static CONSTANTS(rehash_modes, "SOCK_TXREHASH_???", ALL(SOCK_TXREHASH_));
static CONSTANTS(membership_types, "PACKET_MR_???", ALL(PACKET_MR_));
static CONSTANTS(icmp_types, "ICMP_???", ALL(ICMP_, "linux/icmp.h", "ICMP_ECHOREPLY-ICMP_ADDRESSREPLY"));
static CONSTANTS(importances, "TIPC_???_IMPORTANCE",
    NAMES(TIPC_LOW_IMPORTANCE, TIPC_MEDIUM_IMPORTANCE, TIPC_HIGH_IMPORTANCE,
    TIPC_CRITICAL_IMPORTANCE));
static CONSTANTS(group_flags, "TIPC_GROUP_???", NAMES(TIPC_GROUP_LOOPBACK, TIPC_GROUP_MEMBER_EVTS));
static CONSTANTS(key_flags, "TCP_AO_KEYF_???", ALL(TCP_AO_KEYF_));

/* clang-format on */

static struct value *show_port_range(struct decoder *decoder, UNUSED const struct type *type,
                                     uint64_t range)
{
    unsigned low = range & UINT16_MAX;
    unsigned high = (unsigned)(range >> 16);
    return commented(show_symbol(decoder, range, NULL),
                     range && (!high || low <= high)
                         ? arena_printf(decoder->arena, "%.0u..%.0u", low, high)
                         : NULL);
}

static struct value *show_icmp_filter(struct decoder *decoder, const struct record *record)
{
    uint32_t bits = UINT32_MAX;
    memcpy(&bits, record->bytes, min_u64(record->size, sizeof bits));
    struct value *set = show_empty(decoder, VALUE_SET);
    if (__builtin_popcount(bits) > 16) {
        bits = ~bits;
        set->marks |= MARK_INVERTED;
    }
    for (; bits; bits &= bits - 1)
        value_add(set, NULL, show_enum(decoder, &icmp_types, (unsigned)__builtin_ctz(bits)));
    return set;
}

static struct value *show_bit(struct decoder *decoder, const struct type *type, uint64_t word)
{
    return show_unsigned(decoder, (word & type->mask) != 0);
}

/* The kernel takes what is missing from such a struct to be zero. */
static struct value *show_zero_filled(struct decoder *decoder, const struct record *record)
{
    size_t size = type_size(record->type, decoder->abi);
    uint8_t *bytes = memset(arena_alloc(decoder->arena, size), 0, size);
    memcpy(bytes, record->bytes, min_u64(record->size, size));
    return show_members(decoder, &(struct record){record->type, bytes, size});
}

static struct value *show_member_address(struct decoder *decoder, const struct record *record)
{
    size_t size = min_u64(record_number(decoder, decoder->record, "mr_alen"), record->size);
    return show_hardware_address(decoder, record->bytes, size);
}

/* clang-format off */

#define BY_NAME(otherwise, ...) CHOICE(CASES(__VA_ARGS__), otherwise, ARG(NAME_ARG))

/* Part of it is shown as an address. */
#define WHOLE_INT SCALAR(4, VALUE_SIGNED, .flags = TYPE_SIGNED | TYPE_WHOLE)
#define AN_INT(name) {NULL, UAPI_##name, .type = INT}
#define SOCKET_VALUES \
    AN_INT(SO_DEBUG), AN_INT(SO_REUSEADDR), AN_INT(SO_DONTROUTE), AN_INT(SO_BROADCAST), \
    AN_INT(SO_SNDBUF), AN_INT(SO_RCVBUF), AN_INT(SO_KEEPALIVE), AN_INT(SO_OOBINLINE), \
    AN_INT(SO_NO_CHECK), AN_INT(SO_PRIORITY), AN_INT(SO_BSDCOMPAT), AN_INT(SO_REUSEPORT), \
    AN_INT(SO_PASSCRED), AN_INT(SO_RCVLOWAT), AN_INT(SO_SNDLOWAT), AN_INT(SO_DETACH_FILTER), \
    AN_INT(SO_TIMESTAMP_OLD), AN_INT(SO_ACCEPTCONN), AN_INT(SO_SNDBUFFORCE), AN_INT(SO_RCVBUFFORCE), \
    AN_INT(SO_PASSSEC), AN_INT(SO_TIMESTAMPNS_OLD), AN_INT(SO_MARK), AN_INT(SO_TIMESTAMPING_OLD), \
    AN_INT(SO_RXQ_OVFL), AN_INT(SO_WIFI_STATUS), AN_INT(SO_PEEK_OFF), AN_INT(SO_NOFCS), \
    AN_INT(SO_LOCK_FILTER), AN_INT(SO_SELECT_ERR_QUEUE), AN_INT(SO_BUSY_POLL), \
    AN_INT(SO_INCOMING_CPU), AN_INT(SO_CNX_ADVICE), AN_INT(SO_INCOMING_NAPI_ID), AN_INT(SO_ZEROCOPY), \
    AN_INT(SO_TIMESTAMP_NEW), AN_INT(SO_TIMESTAMPNS_NEW), AN_INT(SO_TIMESTAMPING_NEW), \
    AN_INT(SO_DETACH_REUSEPORT_BPF), AN_INT(SO_PREFER_BUSY_POLL), AN_INT(SO_BUSY_POLL_BUDGET), \
    AN_INT(SO_RESERVE_MEM), AN_INT(SO_RCVMARK), AN_INT(SO_PASSPIDFD), AN_INT(SO_RCVPRIORITY), \
    AN_INT(SO_PASSRIGHTS), AN_INT(SO_INQ), CASE(SO_TXREHASH, INT_ENUM(rehash_modes)), \
    CASE(SO_LINGER, STRUCT({"l_onoff", INT}, {"l_linger", INT}))

/* The group's address is aligned as a long is. */
static const struct type group_request = {STRUCT_OF(
    {"gr_interface", INTERFACE}, {NULL, ARRAY(LONG, 0), FIELD_HIDDEN},
    {"gr_group", &socket_address_type})};
static const struct type ip_membership = {STRUCT_OF(
    {"imr_multiaddr", &ipv4_address_type}, {"imr_interface", &ipv4_address_type})};
static const struct type ipv6_membership = {STRUCT_OF(
    IPV6_MEMBER("ipv6mr_multiaddr"), {"ipv6mr_interface", INTERFACE})};
static const struct type packet_membership = {.most = 16, STRUCT_OF(
    {"mr_ifindex", INTERFACE}, {"mr_type", ENUM_OF(2, membership_types)}, {"mr_alen", U16},
    {"mr_address", BYTES(8, .show_record = show_member_address)})};
static const struct type packet_ring = {.most = 16, STRUCT_OF(
    {"tp_block_size", UINT}, {"tp_block_nr", UINT}, {"tp_frame_size", UINT},
    {"tp_frame_nr", UINT})};

#define ROLE(name, bit) {name, SHOWN_BY(4, show_bit, .mask = (bit)), .at = FIXED(196)}
static const struct type added_key = {.width = 288, .show_record = show_zero_filled, .least = 1, STRUCT_OF(
    {"addr", &socket_address_type}, {"prefix", U8, .at = FIXED(202)},
    {"alg_name", CHARS(64), .at = FIXED(128)}, {"ifindex", INTERFACE},
    ROLE("set_current", 1), ROLE("set_rnext", 2), {"sndid", U8, .at = FIXED(203)}, {"rcvid", U8},
    {"maclen", U8}, {"keyflags", FLAGS_OF(1, key_flags)},
    {"key", COUNTED_BYTES(80, "keylen"), .at = FIXED(208)}, {"keylen", U8, .at = FIXED(207)})};

#define GROUP_REQUESTS CASE(MCAST_JOIN_GROUP, &group_request), CASE(MCAST_LEAVE_GROUP, &group_request)
/* Of any other size, such a number is shown as bytes. */
#define PORT_RANGE CASE(IP_LOCAL_PORT_RANGE, SHOWN_BY(4, show_port_range, .most = 4))
#define BOTH_WAYS \
    NAMED(SOL_RAW, .type = BY_NAME(VOID, CASE(ICMP_FILTER, BYTES(4, .least = 1, .show_record = show_icmp_filter)))), \
    NAMED(SOL_TIPC, .type = BY_NAME(WHOLE_INT, \
        CASE(TIPC_IMPORTANCE, ENUM_OF(4, importances, .flags = TYPE_WHOLE)), \
        CASE(TIPC_GROUP_JOIN, TYPE(.flags = TYPE_WHOLE, STRUCT_OF( \
            {"type", UINT}, {"instance", UINT}, {"scope", ENUM(tipc_scopes)}, {"flags", FLAGS(group_flags)})))))

const struct type *const set_option_values = CHOICE(
    CASES(
        NAMED(SOL_IP, .type = BY_NAME(VOID, GROUP_REQUESTS, PORT_RANGE,
            CASE(IP_ADD_MEMBERSHIP, &ip_membership), CASE(IP_DROP_MEMBERSHIP, &ip_membership))),
        NAMED(SOL_SOCKET, .type = BY_NAME(VOID, SOCKET_VALUES)),
        NAMED(SOL_TCP, .type = BY_NAME(VOID, CASE(TCP_AO_ADD_KEY, &added_key))),
        NAMED(SOL_IPV6, .type = BY_NAME(VOID, GROUP_REQUESTS,
            CASE(IPV6_ADD_MEMBERSHIP, &ipv6_membership), CASE(IPV6_DROP_MEMBERSHIP, &ipv6_membership),
            CASE(IPV6_JOIN_ANYCAST, &ipv6_membership), CASE(IPV6_LEAVE_ANYCAST, &ipv6_membership))),
        NAMED(SOL_PACKET, .type = BY_NAME(VOID,
            CASE(PACKET_ADD_MEMBERSHIP, &packet_membership),
            CASE(PACKET_DROP_MEMBERSHIP, &packet_membership), CASE(PACKET_RX_RING, &packet_ring),
            CASE(PACKET_TX_RING, &packet_ring))),
        NAMED(SOL_NETLINK, .type = INT), BOTH_WAYS),
    VOID, ARG(LEVEL_ARG));

const struct type *const got_option_values = CHOICE(
    CASES(
        NAMED(SOL_IP, .type = BY_NAME(VOID, PORT_RANGE,
            CASE(IP_PROTOCOL, ENUM_OF(4, internet_protocols, .most = 4)))),
        NAMED(SOL_SOCKET, .type = BY_NAME(VOID, SOCKET_VALUES,
            CASE(SO_ERROR, ERRNO), CASE(SO_PEERCRED, &credentials_type), CASE(SO_PEERPIDFD, FD))),
        NAMED(SOL_PACKET, .type = BY_NAME(VOID,
            CASE(PACKET_STATISTICS, STRUCT({"tp_packets", UINT}, {"tp_drops", UINT}, {"tp_freeze_q_cnt", UINT})))),
        NAMED(SOL_NETLINK, .type = BY_NAME(WHOLE_INT, CASE(NETLINK_LIST_MEMBERSHIPS, ARRAY(UINT, 0)))),
        BOTH_WAYS),
    VOID, ARG(LEVEL_ARG));

/* clang-format on */

static struct value *show_plain(struct decoder *decoder, target_addr address, uint32_t size)
{
    if (decoder->options->terse)
        return show_address(decoder, address);
    if (size == sizeof(int))
        return show_at(decoder, INT, address);
    return show_bytes_at(decoder, address, size);
}

/* The kernel writes as much of a value as there is room for, even part of a member. */
static struct value *show_part(struct decoder *decoder, const struct type *type,
                               target_addr address, size_t size)
{
    uint8_t *bytes = arena_alloc(decoder->arena, size);
    if (!size || !fetch(decoder, address, bytes, size))
        return show_address(decoder, address);
    if (type->show_record)
        return show_copied(decoder, type, bytes, size);
    if (type->kind != TYPE_STRUCT)
        return marked(show_bytes_at(decoder, address, size), MARK_HEX_BYTES);
    struct value *members = show_copied(decoder, type, bytes, size);
    size_t end = 0;
    field_for_each (field, type) {
        size_t offset = field_offset(type, field, end, decoder->abi);
        end = offset + type_size(field->type, decoder->abi);
        if (field->type->kind == TYPE_SCALAR && offset < size && size < end)
            value_add(members, field->name, show_hex_bytes(decoder, bytes + offset, size - offset));
    }
    return members;
}

static struct value *show_value(struct decoder *decoder, const struct type *pointer,
                                uint64_t address)
{
    const struct type *type =
        resolve_type(decoder, decoder->exiting ? got_option_values : set_option_values);
    uint32_t size = (uint32_t)pointer_count(decoder, pointer);
    if (decoder->exiting && !size)
        return show_address(decoder, address);
    if (type == VOID)
        return show_plain(decoder, address, size);
    if (type->kind == TYPE_ARRAY)
        return show_array_at(decoder, type->target, address,
                             size / type_size(type->target, decoder->abi));
    if (type->most && size != type->most)
        return type->kind == TYPE_SCALAR
                   ? marked(show_plain(decoder, address, size), MARK_HEX_BYTES)
                   : show_address(decoder, address);
    if ((int)size < 0)
        return show_address(decoder, address);
    if ((int)size >= (int)type_size(type, decoder->abi))
        return show_at(decoder, type, address);
    return (decoder->exiting && !(type->flags & TYPE_WHOLE)) || type->least
               ? show_part(decoder, type, address, size)
               : show_address(decoder, address);
}

static struct value *show_filter(struct decoder *decoder, const struct type *pointer,
                                 uint64_t address)
{
    if ((uint32_t)argument(decoder, 4) != type_size(pointer->target, decoder->abi))
        return show_address(decoder, address);
    return show_pointer(decoder, pointer, address);
}

static struct value *show_got_filter(struct decoder *decoder, const struct type *pointer,
                                     uint64_t address)
{
    return pointer_count(decoder, pointer) ? show_pointer(decoder, pointer, address)
                                           : show_address(decoder, address);
}

/* strace's comment on an unknown level has a question mark fewer here than in a control message. */
static struct value *show_level(struct decoder *decoder, UNUSED const struct type *type,
                                uint64_t level)
{
    struct value *value = show_enum(decoder, &socket_levels, level);
    return value->comment ? commented(value, "SOL_??") : value;
}

/* clang-format off */

#define OPTION(levels) \
    {"sockfd", FD}, {"level", SHOWN_BY(4, show_level)}, \
    {"optname", CHOICE(&(levels), UINT, ARG(LEVEL_ARG))}
#define VALUE(way, ...) \
    {TYPE_POINTER, TYPE_UNLIMITED, .direction = (way), .shape = SHAPE_BYTES, .show = show_value, \
     .count = __VA_ARGS__}

static const struct type set_value = VALUE(DIRECTION_IN, INT_ARG(4));
static const struct type got_value = VALUE(DIRECTION_OUT, POINTED(4));
static const struct type got_descriptor = {TYPE_POINTER, TYPE_UNLIMITED | TYPE_HIDES_DESCRIPTOR,
    .direction = DIRECTION_OUT, .shape = SHAPE_BYTES, .show = show_value, .count = POINTED(4)};
static const struct type set_filter = {TYPE_POINTER, .target = &socket_filter_program,
    .show = show_filter};

/* Filters lie behind a second pointer, so they have plans of their own. */
#define FILTER_OR(otherwise, ...) \
    CHOICE(CASES(NAMED(SOL_SOCKET, .type = BY_NAME(otherwise, __VA_ARGS__))), otherwise, \
           ARG(LEVEL_ARG))

const struct syscall_row socket_option_syscalls[] = {
    SYSCALL("setsockopt", CLASS_NET, ULONG,
        OPTION(setting_levels),
        {"optval", FILTER_OR(&set_value,
            CASE(SO_ATTACH_FILTER, &set_filter), CASE(SO_ATTACH_REUSEPORT_CBPF, &set_filter))},
        {"optlen", INT}),
    SYSCALL("getsockopt", CLASS_NET, ULONG,
        OPTION(getting_levels),
        {"optval", FILTER_OR(&got_value,
            CASE(SO_GET_FILTER, IF_VERBOSE(OUT_ARRAY(&socket_filter_instruction, POINTED(4), .show = show_got_filter), ADDR)),
            CASE(SO_PEERPIDFD, &got_descriptor))},
        {"optlen", INOUT(INT)}),
    {0},
};
