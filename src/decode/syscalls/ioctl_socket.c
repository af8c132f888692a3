/* The ioctls of sockets, most of which are about network interfaces. */
#include "decode/syscalls/ioctl.h"
#include "decode/syscalls/sockets.h"

enum {
    NAME_SIZE = 16,
    HARDWARE_ADDRESS_SIZE = 14,
    ETHERNET_ADDRESS_SIZE = 6,
    HARDWARE_ETHERNET = 1,
    HARDWARE_LOOPBACK = 772
};

static struct value *show_address_data(struct decoder *decoder, const struct record *record)
{
    uint64_t family = record_number(decoder, decoder->record, "sa_family");
    bool is_ethernet = family == HARDWARE_ETHERNET || family == HARDWARE_LOOPBACK;
    return show_hardware_address(decoder, record->bytes,
                                 is_ethernet ? ETHERNET_ADDRESS_SIZE : record->size);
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
    POINTER(LATE, ONE, .target = REQUEST({"ifr_name", NAME}, {member, type, FIELD_ON_SUCCESS}))
#define BY_INDEX {"ifr_ifindex", INTERFACE, .at = FIXED(NAME_SIZE)}

static const struct type *const configured_address = REQUEST({"ifr_name", NAME},
    {"ifr_addr", ADDRESS});
static const struct type configuration = {STRUCT_OF({"ifc_len", INT}, {"ifc_buf", ADDR})};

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
    {"SIOCATMARK", 0x8905, .type = OUT(INT)},
    {"SIOCOUTQNSD", 0x894b, .type = OUT(INT)},
    {"FIOGETOWN", 0x8903, .type = OUT(INT)},
    {"FIOSETOWN", 0x8901, .type = IN(INT)},
    {"SIOCGPGRP", 0x8904, .type = OUT(INT)},
    {"SIOCSPGRP", 0x8902, .type = IN(INT)},

    {"SIOCGIFINDEX", 0x8933, .type = GETTING("ifr_ifindex", INT)},
    {"SIOCGIFNAME", 0x8910, .type = POINTER(LATE, ONE, .target = REQUEST(
        {"ifr_ifindex", INT, .at = FIXED(NAME_SIZE)},
        {"ifr_name", NAME, FIELD_ON_SUCCESS, FIXED(0)}))},
    {"SIOCSIFNAME", 0x8923, .type = SETTING("ifr_newname", NAME)},
    {"SIOCGIFCONF", 0x8912, .type = TYPE(.finish = save_configuration, CALL_OF(NULL,
        {"argp", POINTER(LATE, ONE, .target = &configuration, .flags = TYPE_NEEDS_STOP,
                         .show = show_configuration)}))},
    {"SIOCGIFFLAGS", 0x8913, .type = GETTING("ifr_flags", FLAGS_OF(2, interface_flags))},
    {"SIOCSIFFLAGS", 0x8914, .type = SETTING("ifr_flags", FLAGS_OF(2, interface_flags))},
    {"SIOCGIFADDR", 0x8915, .type = GETTING("ifr_addr", ADDRESS)},
    {"SIOCSIFADDR", 0x8916, .type = SETTING("ifr_addr", ADDRESS)},
    {"SIOCGIFDSTADDR", 0x8917, .type = GETTING("ifr_dstaddr", ADDRESS)},
    {"SIOCSIFDSTADDR", 0x8918, .type = SETTING("ifr_dstaddr", ADDRESS)},
    {"SIOCGIFBRDADDR", 0x8919, .type = GETTING("ifr_broadaddr", ADDRESS)},
    {"SIOCSIFBRDADDR", 0x891a, .type = SETTING("ifr_broadaddr", ADDRESS)},
    {"SIOCGIFNETMASK", 0x891b, .type = GETTING("ifr_netmask", ADDRESS)},
    {"SIOCSIFNETMASK", 0x891c, .type = SETTING("ifr_netmask", ADDRESS)},
    {"SIOCGIFMETRIC", 0x891d, .type = GETTING("ifr_metric", INT)},
    {"SIOCSIFMETRIC", 0x891e, .type = SETTING("ifr_metric", INT)},
    {"SIOCGIFMTU", 0x8921, .type = GETTING("ifr_mtu", INT)},
    {"SIOCSIFMTU", 0x8922, .type = SETTING("ifr_mtu", INT)},
    {"SIOCGIFTXQLEN", 0x8942, .type = GETTING("ifr_qlen", INT)},
    {"SIOCSIFTXQLEN", 0x8943, .type = SETTING("ifr_qlen", INT)},
    {"SIOCGIFSLAVE", 0x8929, .type = GETTING("ifr_slave", NAME)},
    {"SIOCSIFSLAVE", 0x8930, .type = SETTING("ifr_slave", NAME)},
    {"SIOCGIFMAP", 0x8970, .type = GETTING("ifr_map", &device_map)},
    {"SIOCSIFMAP", 0x8971, .type = SETTING("ifr_map", &device_map)},
    {"SIOCGIFHWADDR", 0x8927, .type = GETTING("ifr_hwaddr", &hardware_address)},
    {"SIOCSIFHWADDR", 0x8924, .type = SETTING("ifr_hwaddr", &hardware_address)},
    {"SIOCSIFHWBROADCAST", 0x8937, .type = SETTING("ifr_hwaddr", &hardware_address)},
    {"SIOCADDMULTI", 0x8931, .type = SETTING("ifr_hwaddr", &hardware_address)},
    {"SIOCDELMULTI", 0x8932, .type = SETTING("ifr_hwaddr", &hardware_address)},
    {"SIOCGIFENCAP", 0x8925, .type = OUT(INT)},
    {"SIOCSIFENCAP", 0x8926, .type = IN(INT)},

    {"SIOCBRADDBR", 0x89a0, .type = POINTER(IN, STRING, .count = FIXED(NAME_SIZE))},
    {"SIOCBRDELBR", 0x89a1, .type = POINTER(IN, STRING, .count = FIXED(NAME_SIZE))},
    {"SIOCBRADDIF", 0x89a2, .type = IN(REQUEST(BY_INDEX))},
    {"SIOCBRDELIF", 0x89a3, .type = IN(REQUEST(BY_INDEX))},

    {"SIOCGSTAMP_OLD", 0x8906}, {"SIOCGSTAMPNS_OLD", 0x8907}, {"SIOCADDRT", 0x890b},
    {"SIOCDELRT", 0x890c}, {"SIOCRTMSG", 0x890d}, {"SIOCSIFLINK", 0x8911}, {"SIOCGIFMEM", 0x891f},
    {"SIOCSIFMEM", 0x8920}, {"SIOCSIFPFLAGS", 0x8934}, {"SIOCGIFPFLAGS", 0x8935},
    {"SIOCDIFADDR", 0x8936}, {"SIOCGIFCOUNT", 0x8938}, {"SIOCGIFBR", 0x8940}, {"SIOCSIFBR", 0x8941},
    {"SIOCETHTOOL", 0x8946}, {"SIOCGMIIPHY", 0x8947}, {"SIOCGMIIREG", 0x8948},
    {"SIOCSMIIREG", 0x8949}, {"SIOCWANDEV", 0x894a}, {"SIOCGSKNS", 0x894c},
    {"SIOCDARP", 0x8953}, {"SIOCGARP", 0x8954}, {"SIOCSARP", 0x8955}, {"SIOCDRARP", 0x8960},
    {"SIOCGRARP", 0x8961}, {"SIOCSRARP", 0x8962}, {"SIOCGIFVLAN", 0x8982}, {"SIOCSIFVLAN", 0x8983},
    {"SIOCBONDENSLAVE", 0x8990}, {"SIOCBONDRELEASE", 0x8991}, {"SIOCBONDSETHWADDR", 0x8992},
    {"SIOCBONDSLAVEINFOQUERY", 0x8993}, {"SIOCBONDINFOQUERY", 0x8994},
    {"SIOCBONDCHANGEACTIVE", 0x8995}, {"SIOCSHWTSTAMP", 0x89b0}, {"SIOCGHWTSTAMP", 0x89b1},
    {"SIOCPROTOPRIVATE", 0x89e0}, {"SIOCDEVPRIVATE", 0x89f0});

/* clang-format on */
