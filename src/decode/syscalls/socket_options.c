/* setsockopt and getsockopt. A value that no table describes is an int if it has 4 bytes. */
#include "decode/syscalls/families.h"
#include "decode/syscalls/security.h"
#include "decode/syscalls/sockets.h"

enum {
    LEVEL_ARG = 1,
    NAME_ARG = 2,
    OPTION_LIMIT = PATH_LIMIT /* as much as a plan copies */
};

/* clang-format off */

static CONSTANTS(rehash_modes, "SOCK_TXREHASH_???",
    {"SOCK_TXREHASH_DISABLED", 0}, {"SOCK_TXREHASH_ENABLED", 1}, {"SOCK_TXREHASH_DEFAULT", 255});
static CONSTANTS(membership_types, "PACKET_MR_???",
    {"PACKET_MR_MULTICAST", 0}, {"PACKET_MR_PROMISC", 1}, {"PACKET_MR_ALLMULTI", 2},
    {"PACKET_MR_UNICAST", 3});
static CONSTANTS(icmp_types, "ICMP_???",
    {"ICMP_ECHOREPLY", 0}, {"ICMP_DEST_UNREACH", 3}, {"ICMP_SOURCE_QUENCH", 4},
    {"ICMP_REDIRECT", 5}, {"ICMP_ECHO", 8}, {"ICMP_TIME_EXCEEDED", 11}, {"ICMP_PARAMETERPROB", 12},
    {"ICMP_TIMESTAMP", 13}, {"ICMP_TIMESTAMPREPLY", 14}, {"ICMP_INFO_REQUEST", 15},
    {"ICMP_INFO_REPLY", 16}, {"ICMP_ADDRESS", 17}, {"ICMP_ADDRESSREPLY", 18});

/* clang-format on */

static struct value *show_port_range(struct decoder *decoder, UNUSED const struct type *type,
                                     uint64_t range)
{
    unsigned low = range & UINT16_MAX;
    unsigned high = (unsigned)(range >> 16);
    return commented(show_hex(decoder, range),
                     range ? arena_printf(decoder->arena, "%.0u..%.0u", low, high) : NULL);
}

static struct value *show_icmp_filter(struct decoder *decoder, const struct record *record)
{
    uint32_t bits = (uint32_t)load_number(record->bytes, sizeof bits);
    struct value *set = show_empty(decoder, VALUE_SET);
    if (__builtin_popcount(bits) > 16) {
        bits = ~bits;
        set->marks |= MARK_INVERTED;
    }
    for (; bits; bits &= bits - 1)
        value_add(set, NULL, show_enum(decoder, &icmp_types, (unsigned)__builtin_ctz(bits)));
    return set;
}

static struct value *show_member_address(struct decoder *decoder, const struct record *record)
{
    size_t size = min_u64(record_number(decoder, decoder->record, "mr_alen"), record->size);
    return show_hardware_address(decoder, record->bytes, size);
}

/* clang-format off */

#define INT_OPTION(number) {NULL, number, .type = INT}
#define BY_NAME(otherwise, ...) CHOICE(CASES(__VA_ARGS__), otherwise, ARG(NAME_ARG))

static CONSTANTS(socket_values, NULL,
    INT_OPTION(1), INT_OPTION(2), INT_OPTION(5), INT_OPTION(6), INT_OPTION(7), INT_OPTION(8),
    INT_OPTION(9), INT_OPTION(10), INT_OPTION(11), INT_OPTION(12), INT_OPTION(14), INT_OPTION(15),
    INT_OPTION(16), INT_OPTION(18), INT_OPTION(19), INT_OPTION(27), INT_OPTION(29), INT_OPTION(30),
    INT_OPTION(32), INT_OPTION(33), INT_OPTION(34), INT_OPTION(35), INT_OPTION(36), INT_OPTION(37),
    INT_OPTION(40), INT_OPTION(41), INT_OPTION(42), INT_OPTION(43), INT_OPTION(44), INT_OPTION(45),
    INT_OPTION(46), INT_OPTION(49), INT_OPTION(53), INT_OPTION(56), INT_OPTION(60), INT_OPTION(63),
    INT_OPTION(64), INT_OPTION(65), INT_OPTION(68), INT_OPTION(69), INT_OPTION(70), INT_OPTION(73),
    INT_OPTION(75), INT_OPTION(76), INT_OPTION(82), INT_OPTION(83), INT_OPTION(84),
    {"SO_ERROR", 4, .type = ERRNO},
    {"SO_LINGER", 13, .type = STRUCT({"l_onoff", INT}, {"l_linger", INT})},
    {"SO_PEERCRED", 17, .type = &credentials_type},
    {"SO_TXREHASH", 74, .type = INT_ENUM(rehash_modes)},
    {"SO_PEERPIDFD", 77, .type = FD});

/* The group's address is aligned as a long is. */
static const struct type group_request = {STRUCT_OF(
    {"gr_interface", INTERFACE}, {NULL, ARRAY(LONG, 0), FIELD_HIDDEN},
    {"gr_group", &socket_address_type})};
static const struct type ip_membership = {STRUCT_OF(
    {"imr_multiaddr", &ipv4_address_type}, {"imr_interface", &ipv4_address_type})};
static const struct type ipv6_membership = {STRUCT_OF(
    IPV6_MEMBER("ipv6mr_multiaddr"), {"ipv6mr_interface", INTERFACE})};
static const struct type packet_membership = {STRUCT_OF(
    {"mr_ifindex", INTERFACE}, {"mr_type", ENUM_OF(2, membership_types)}, {"mr_alen", U16},
    {"mr_address", BYTES(8, .show_record = show_member_address)})};
static const struct type packet_ring = {STRUCT_OF(
    {"tp_block_size", UINT}, {"tp_block_nr", UINT}, {"tp_frame_size", UINT},
    {"tp_frame_nr", UINT})};

#define GROUP_REQUESTS \
    {"MCAST_JOIN_GROUP", 42, .type = &group_request}, \
    {"MCAST_LEAVE_GROUP", 45, .type = &group_request}

static const struct type *const values = CHOICE(
    CASES(
        {"SOL_IP", 0, .type = BY_NAME(VOID,
            {"IP_ADD_MEMBERSHIP", 35, .type = &ip_membership},
            {"IP_DROP_MEMBERSHIP", 36, .type = &ip_membership},
            GROUP_REQUESTS,
            {"IP_LOCAL_PORT_RANGE", 51, .type = SHOWN_BY(4, show_port_range)},
            {"IP_PROTOCOL", 52, .type = ENUM(internet_protocols)})},
        {"SOL_SOCKET", 1, .type = CHOICE(&socket_values, VOID, ARG(NAME_ARG))},
        {"SOL_IPV6", 41, .type = BY_NAME(VOID,
            {"IPV6_ADD_MEMBERSHIP", 20, .type = &ipv6_membership},
            {"IPV6_DROP_MEMBERSHIP", 21, .type = &ipv6_membership},
            {"IPV6_JOIN_ANYCAST", 27, .type = &ipv6_membership},
            {"IPV6_LEAVE_ANYCAST", 28, .type = &ipv6_membership},
            GROUP_REQUESTS)},
        {"SOL_RAW", 255, .type = BY_NAME(VOID,
            {"ICMP_FILTER", 1, .type = BYTES(4, .show_record = show_icmp_filter)})},
        {"SOL_PACKET", 263, .type = BY_NAME(VOID,
            {"PACKET_ADD_MEMBERSHIP", 1, .type = &packet_membership},
            {"PACKET_DROP_MEMBERSHIP", 2, .type = &packet_membership},
            {"PACKET_RX_RING", 5, .type = &packet_ring},
            {"PACKET_STATISTICS", 6, .type = STRUCT(
                {"tp_packets", UINT}, {"tp_drops", UINT}, {"tp_freeze_q_cnt", UINT})},
            {"PACKET_TX_RING", 13, .type = &packet_ring})},
        {"SOL_NETLINK", 270, .type = BY_NAME(INT,
            {"NETLINK_LIST_MEMBERSHIPS", 9, .type = ARRAY(UINT, 0)})}),
    VOID, ARG(LEVEL_ARG));

/* clang-format on */

static struct value *show_plain(struct decoder *decoder, target_addr address, uint32_t size)
{
    if (decoder->options->terse)
        return show_address(decoder, address);
    if (size == sizeof(int))
        return show_at(decoder, INT, address);
    return marked(show_bytes_at(decoder, address, min_u64(size, OPTION_LIMIT)),
                  size > OPTION_LIMIT ? MARK_TRUNCATED : 0);
}

/* The kernel writes as much of a value as there is room for, even part of a member. */
static struct value *show_part(struct decoder *decoder, const struct type *type,
                               target_addr address, size_t size)
{
    uint8_t *bytes = arena_alloc(decoder->arena, size);
    if (!size || !fetch(decoder, address, bytes, size))
        return show_address(decoder, address);
    if (type->kind != TYPE_STRUCT)
        return show_hex_bytes(decoder, bytes, size);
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
    const struct type *type = resolve_type(decoder, values);
    uint32_t size = (uint32_t)pointer_count(decoder, pointer);
    if (type == VOID)
        return show_plain(decoder, address, size);
    if (type->kind == TYPE_ARRAY)
        return show_array_at(decoder, type->target, address,
                             min_u64(size, OPTION_LIMIT) / type_size(type->target, decoder->abi));
    if ((int)size >= (int)type_size(type, decoder->abi))
        return show_at(decoder, type, address);
    return decoder->exiting ? show_part(decoder, type, address, size)
                            : show_address(decoder, address);
}

static struct value *show_filter(struct decoder *decoder, const struct type *pointer,
                                 uint64_t address)
{
    if ((uint32_t)argument(decoder, 4) != type_size(pointer->target, decoder->abi))
        return show_address(decoder, address);
    return show_pointer(decoder, pointer, address);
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
    {TYPE_POINTER, TYPE_WHOLE, .direction = (way), .shape = SHAPE_BYTES, .show = show_value, \
     .count = __VA_ARGS__}

static const struct type set_value = VALUE(DIRECTION_IN, INT_ARG(4));
static const struct type got_value = VALUE(DIRECTION_OUT, POINTED(4));
static const struct type got_descriptor = {TYPE_POINTER, TYPE_WHOLE | TYPE_HIDES_DESCRIPTOR,
    .direction = DIRECTION_OUT, .shape = SHAPE_BYTES, .show = show_value, .count = POINTED(4)};
static const struct type set_filter = {TYPE_POINTER, .target = &socket_filter_program,
    .show = show_filter};

/* Filters lie behind a second pointer, so they have plans of their own. */
#define FILTER_OR(otherwise, ...) \
    CHOICE(CASES({"SOL_SOCKET", 1, .type = BY_NAME(otherwise, __VA_ARGS__)}), otherwise, \
           ARG(LEVEL_ARG))

const struct syscall_row socket_option_syscalls[] = {
    SYSCALL("setsockopt", CLASS_NET, ULONG,
        OPTION(setting_levels),
        {"optval", FILTER_OR(&set_value,
            {"SO_ATTACH_FILTER", 26, .type = &set_filter},
            {"SO_ATTACH_REUSEPORT_CBPF", 51, .type = &set_filter})},
        {"optlen", INT}),
    SYSCALL("getsockopt", CLASS_NET, ULONG,
        OPTION(getting_levels),
        {"optval", FILTER_OR(&got_value,
            {"SO_GET_FILTER", 26, .type = ADDR}, {"SO_PEERPIDFD", 77, .type = &got_descriptor})},
        {"optlen", INOUT(INT)}),
    {0},
};
