/* The ioctls of sockets, most of which are about network interfaces. */
#include "decode/syscalls/ioctl/ioctl.h"
#include "decode/syscalls/sockets.h"
#include "decode/uapi/ioctl.h"

enum {
    NAME_SIZE = 16,
    HARDWARE_ADDRESS_SIZE = 14,
};

/* clang-format off */

/* How many bytes an address has, in place of a mask. Other kinds of hardware are shown whole. */
static CONSTANTS(address_sizes, NULL,
    NAMED(ARPHRD_ETHER, 6), NAMED(ARPHRD_LOOPBACK, 6), NAMED(ARPHRD_IEEE802, 6),
    NAMED(ARPHRD_FDDI, 6),
    NAMED(ARPHRD_IEEE80211, 6), NAMED(ARPHRD_IEEE80211_PRISM, 6),
    NAMED(ARPHRD_IEEE80211_RADIOTAP, 6),
    NAMED(ARPHRD_TUNNEL, 4), NAMED(ARPHRD_SIT, 4), NAMED(ARPHRD_IPGRE, 4), NAMED(ARPHRD_IRDA, 4),
    NAMED(ARPHRD_NETROM, 7), NAMED(ARPHRD_AX25, 7), NAMED(ARPHRD_ARCNET, 1), NAMED(ARPHRD_DLCI, 2),
    NAMED(ARPHRD_EUI64, 8), NAMED(ARPHRD_IEEE802154, 8), NAMED(ARPHRD_IEEE802154_MONITOR, 8),
    NAMED(ARPHRD_6LOWPAN, 8), NAMED(ARPHRD_HIPPI, 6),
    NAMED(ARPHRD_ROSE, 5),
    NAMED(ARPHRD_MCTP, 1), NAMED(ARPHRD_LOCALTLK, 1), NAMED(ARPHRD_PHONET, 1),
    NAMED(ARPHRD_PHONET_PIPE, 1));

/* clang-format on */

static struct value *show_address_data(struct decoder *decoder, const struct record *record)
{
    uint64_t family = record_number(decoder, decoder->record, "sa_family");
    size_t size = record->size;
    for (size_t i = 0; i < address_sizes.count; i++)
        if (address_sizes.items[i].value == family)
            size = address_sizes.items[i].mask;
    /* -X shows every byte. */
    struct value *address = show_hardware_address(decoder, record->bytes, record->size);
    address->text = show_hardware_address(decoder, record->bytes, size)->text;
    return address;
}

/* clang-format off */

static const struct type hardware_address = {STRUCT_OF(
    {"sa_family", ENUM_OF(2, hardware_types)},
    {"sa_data", BYTES(HARDWARE_ADDRESS_SIZE, .show_record = show_address_data)})};

static const struct type device_map = {STRUCT_OF(
    {"mem_start", HEX_LONG}, {"mem_end", HEX_LONG}, {"base_addr", HEX16}, {"irq", HEX8},
    {"dma", HEX8}, {"port", HEX8})};

#define NAME CHARS(NAME_SIZE)
#define ADDRESS (&short_socket_address_type)

/* struct ifreq is a name and a union, whose largest member is the map. */
#define REQUEST(...) STRUCT(__VA_ARGS__, {NULL, &device_map, FIELD_HIDDEN, FIXED(NAME_SIZE)})
#define SETTING(member, type) IN(REQUEST({"ifr_name", NAME}, {member, type}))
#define GETTING(member, type) \
    COMPLETED(REQUEST({"ifr_name", NAME}, {member, type, FIELD_ON_SUCCESS}))
#define BY_INDEX {"ifr_ifindex", INTERFACE, .at = FIXED(NAME_SIZE)}

static const struct type *const configured_address = REQUEST({"ifr_name", NAME},
    {"ifr_addr", ADDRESS});
static const struct type configuration = {.flags = TYPE_ALWAYS_READ,
    STRUCT_OF({"ifc_len", INT}, {"ifc_buf", ADDR})};

/* clang-format on */

static struct value *show_configuration_size(struct decoder *decoder, int size)
{
    int unit = (int)type_size(configured_address, decoder->abi);
    struct value *value = show_signed(decoder, size);
    if (size > 0 && size % unit == 0)
        value->comment = arena_printf(decoder->arena, "%d * sizeof(struct ifreq)", size / unit);
    return value;
}

/* The size that the caller gives means nothing if it gives no buffer. */
static struct value *show_configuration(struct decoder *decoder, const struct type *type,
                                        uint64_t address)
{
    const struct decode_progress *progress = &decoder->decoded->progress;
    const struct record *before = progress->hook_data;
    struct record after;
    if (!before || !fetch_record(decoder, type->target, address, &after))
        return show_address(decoder, address);
    int given = (int)record_number(decoder, before, "ifc_len");
    int size = (int)record_number(decoder, &after, "ifc_len");
    target_addr buffer = record_number(decoder, &after, "ifc_buf");
    struct value *length = show_configuration_size(decoder, size);
    if (buffer && given != size)
        length = show_change(decoder, show_configuration_size(decoder, given), length);

    struct value *value = show_empty(decoder, VALUE_STRUCT);
    value_add(value, "ifc_len", length);
    value_add(value, "ifc_buf",
              succeeded(decoder) && size >= 0
                  ? show_array_at(decoder, configured_address, buffer,
                                  (size_t)size / type_size(configured_address, decoder->abi))
                  : show_address(decoder, buffer));
    return value;
}

static void save_configuration(struct decoder *decoder)
{
    struct record before;
    if (!decoder->exiting && fetch_record(decoder, &configuration, argument(decoder, 2), &before))
        decoder->decoded->progress.hook_data = arena_copy(decoder->arena, &before, sizeof before);
}

/* clang-format off */

CONSTANTS(socket_ioctls, NULL,
    CASE(SIOCATMARK, &int_out),
    CASE(SIOCOUTQNSD, &int_out),
    CASE(FIOGETOWN, &int_out),
    CASE(FIOSETOWN, &int_in),
    CASE(SIOCGPGRP, &int_out),
    CASE(SIOCSPGRP, &int_in),

    CASE(SIOCGIFINDEX, GETTING("ifr_ifindex", INT)),
    CASE(SIOCGIFNAME, COMPLETED(REQUEST(
        {"ifr_ifindex", INT, .at = FIXED(NAME_SIZE)},
        {"ifr_name", NAME, FIELD_ON_SUCCESS, FIXED(0)}))),
    CASE(SIOCSIFNAME, SETTING("ifr_newname", NAME)),
    CASE(SIOCGIFCONF, TYPE(.finish = save_configuration, CALL_OF(NULL,
        {"argp", POINTER(LATE, ONE, .target = &configuration, .flags = TYPE_NEEDS_STOP,
                         .show = show_configuration)}))),
    CASE(SIOCGIFFLAGS, GETTING("ifr_flags", FLAGS_OF(2, interface_flags))),
    CASE(SIOCSIFFLAGS, SETTING("ifr_flags", FLAGS_OF(2, interface_flags))),
    CASE(SIOCGIFADDR, GETTING("ifr_addr", ADDRESS)),
    CASE(SIOCSIFADDR, SETTING("ifr_addr", ADDRESS)),
    CASE(SIOCGIFDSTADDR, GETTING("ifr_dstaddr", ADDRESS)),
    CASE(SIOCSIFDSTADDR, SETTING("ifr_dstaddr", ADDRESS)),
    CASE(SIOCGIFBRDADDR, GETTING("ifr_broadaddr", ADDRESS)),
    CASE(SIOCSIFBRDADDR, SETTING("ifr_broadaddr", ADDRESS)),
    CASE(SIOCGIFNETMASK, GETTING("ifr_netmask", ADDRESS)),
    CASE(SIOCSIFNETMASK, SETTING("ifr_netmask", ADDRESS)),
    CASE(SIOCGIFMETRIC, GETTING("ifr_metric", INT)),
    CASE(SIOCSIFMETRIC, SETTING("ifr_metric", INT)),
    CASE(SIOCGIFMTU, GETTING("ifr_mtu", INT)),
    CASE(SIOCSIFMTU, SETTING("ifr_mtu", INT)),
    CASE(SIOCGIFTXQLEN, GETTING("ifr_qlen", INT)),
    CASE(SIOCSIFTXQLEN, SETTING("ifr_qlen", INT)),
    CASE(SIOCGIFSLAVE, GETTING("ifr_slave", NAME)),
    CASE(SIOCSIFSLAVE, SETTING("ifr_slave", NAME)),
    CASE(SIOCGIFMAP, GETTING("ifr_map", &device_map)),
    CASE(SIOCSIFMAP, SETTING("ifr_map", &device_map)),
    CASE(SIOCGIFHWADDR, GETTING("ifr_hwaddr", &hardware_address)),
    CASE(SIOCSIFHWADDR, SETTING("ifr_hwaddr", &hardware_address)),
    CASE(SIOCSIFHWBROADCAST, SETTING("ifr_hwaddr", &hardware_address)),
    CASE(SIOCADDMULTI, SETTING("ifr_hwaddr", &hardware_address)),
    CASE(SIOCDELMULTI, SETTING("ifr_hwaddr", &hardware_address)),
    CASE(SIOCGIFENCAP, &int_out),
    CASE(SIOCSIFENCAP, &int_in),

    CASE(SIOCBRADDBR, BOUNDED_NAME(IN, NAME_SIZE)),
    CASE(SIOCBRDELBR, BOUNDED_NAME(IN, NAME_SIZE)),
    CASE(SIOCBRADDIF, IN(REQUEST(BY_INDEX))),
    CASE(SIOCBRDELIF, IN(REQUEST(BY_INDEX))),

    /* These point to structs that are not shown. */
    CASE(SIOCADDRT, ADDR), CASE(SIOCDELRT, ADDR), CASE(SIOCRTMSG, ADDR), CASE(SIOCSIFLINK, ADDR),
    CASE(SIOCGIFMEM, ADDR), CASE(SIOCSIFMEM, ADDR), CASE(SIOCSIFPFLAGS, ADDR),
    CASE(SIOCGIFPFLAGS, ADDR), CASE(SIOCDIFADDR, ADDR), CASE(SIOCGIFCOUNT, ADDR),
    CASE(SIOCGIFBR, ADDR), CASE(SIOCSIFBR, ADDR), CASE(SIOCETHTOOL, ADDR), CASE(SIOCGMIIPHY, ADDR),
    CASE(SIOCGMIIREG, ADDR), CASE(SIOCSMIIREG, ADDR), CASE(SIOCWANDEV, ADDR), CASE(SIOCDARP, ADDR),
    CASE(SIOCGARP, ADDR), CASE(SIOCSARP, ADDR), CASE(SIOCDRARP, ADDR), CASE(SIOCGRARP, ADDR),
    CASE(SIOCSRARP, ADDR), CASE(SIOCADDDLCI, ADDR), CASE(SIOCDELDLCI, ADDR),
    CASE(SIOCGIFVLAN, ADDR), CASE(SIOCSIFVLAN, ADDR), CASE(SIOCBONDENSLAVE, ADDR),
    CASE(SIOCBONDRELEASE, ADDR), CASE(SIOCBONDSETHWADDR, ADDR), CASE(SIOCBONDSLAVEINFOQUERY, ADDR),
    CASE(SIOCBONDINFOQUERY, ADDR), CASE(SIOCBONDCHANGEACTIVE, ADDR), CASE(SIOCSHWTSTAMP, ADDR),
    CASE(SIOCGHWTSTAMP, ADDR));

/* clang-format on */
