/* The addresses of amateur radio, Bluetooth, IEEE 802.15.4 and NFC. */
#include "decode/syscalls/shared.h"
#include "decode/syscalls/socket/addresses.h"
#include "decode/uapi/socket.h"

#include <ctype.h>

enum {
    CALL_LETTERS = 6, /* each shifted left by one, as is the station's number after them */
    CALL_SIZE = 7,
    REPEATERS_AT = 16,
    MOST_REPEATERS = 8,
    SERVICE_NAME_SIZE = 63
};

/* NULL if it cannot be printed. */
static const char *spell_call_sign(struct decoder *decoder, const uint8_t *bytes, bool *is_valid)
{
    char letters[CALL_LETTERS];
    int length = 0;
    *is_valid = !(bytes[CALL_LETTERS] & ~0x1e);
    for (int i = 0; i < CALL_LETTERS; i++) {
        int letter = bytes[i] >> 1;
        if (!isprint(letter))
            return NULL;
        letters[i] = (char)letter;
        *is_valid &= !(bytes[i] & 1);
        if (letter != ' ') {
            *is_valid &= length == i && (isupper(letter) || isdigit(letter));
            length = i + 1;
        }
    }
    unsigned station = bytes[CALL_LETTERS] >> 1 & 0xf;
    *is_valid &= length || !station;
    return length || station ? arena_printf(decoder->arena, "%.*s-%u", length, letters, station)
                             : "*";
}

static struct value *show_call_sign(struct decoder *decoder, const struct record *record)
{
    bool is_valid;
    const char *sign = spell_call_sign(decoder, record->bytes, &is_valid);
    struct value *bytes = show_members(decoder, record);
    if (!sign || !is_valid)
        return commented(bytes, sign);
    return show_by_style(decoder, show_text(decoder, sign), bytes,
                         commented(show_members(decoder, record), sign));
}

static const struct type call_sign = {.show_record = show_call_sign,
                                      STRUCT_OF({"ax25_call", HEX_BYTES(CALL_SIZE)})};

static struct value *show_station(struct decoder *decoder, const struct record *record)
{
    struct value *members = show_members(decoder, record);
    int64_t claimed = sign_extend(
        load_number(record->bytes + REPEATERS_AT - sizeof(int), sizeof(int)), sizeof(int));
    size_t wanted = claimed > 0 ? min_u64((uint64_t)claimed, MOST_REPEATERS) : 0;
    size_t room = record->size - REPEATERS_AT;
    if (!room && !claimed) { /* the short form, whose members are its own */
        struct value *station = members->last;
        members->first->next = station->first;
        members->last = station->last;
        return members;
    }
    size_t count = min_u64(min_u64(wanted, room / CALL_SIZE), item_limit(decoder));
    struct value *repeaters = show_empty(decoder, VALUE_ARRAY);
    for (size_t i = 0; i < count; i++)
        value_add(repeaters, NULL,
                  show_copied(decoder, &call_sign, record->bytes + REPEATERS_AT + i * CALL_SIZE,
                              CALL_SIZE));
    if (count < wanted)
        value_add(repeaters, NULL, show_empty(decoder, VALUE_MORE));
    if (wanted)
        value_add(members, "fsa_digipeater", repeaters);
    if (room % CALL_SIZE || room / CALL_SIZE > MOST_REPEATERS)
        value_add(members, NULL, show_empty(decoder, VALUE_MORE));
    return members;
}

/* A table's entry whose `mask` is not 0 starts a range that ends there. */
static struct value *show_channel(struct decoder *decoder, const struct type *type, uint64_t number)
{
    struct value *value = show_enum(decoder, type->constants, number);
    for (size_t i = 0; !value->text && i < type->constants->count; i++) {
        const struct constant *range = &type->constants->items[i];
        if (number <= range->value || number >= range->mask)
            continue;
        struct value *sum = show_joined(decoder, show_symbol(decoder, range->value, range->name),
                                        "+", show_unsigned(decoder, number - range->value));
        struct value *plain = show_hex(decoder, number);
        value = show_by_style(decoder, sum, plain, show_with_comment(decoder, plain, sum));
    }
    return show_macro(decoder, "htobs", value);
}

static struct value *show_controller(struct decoder *decoder, UNUSED const struct type *type,
                                     uint64_t number)
{
    return show_macro(decoder, "htobs", show_unsigned(decoder, number));
}

static struct value *show_service_name(struct decoder *decoder, const struct record *record)
{
    uint64_t length = record_number(decoder, decoder->record, "service_name_len");
    return show_string(decoder, record->bytes, min_u64(length, record->size));
}

/* An address with a service has more members than one without. */
static struct value *show_near_field(struct decoder *decoder, const struct record *record)
{
    const struct type *type = record->type;
    if (record->size >= type_size(type, decoder->abi))
        return show_members(decoder, record);
    struct value *members =
        show_members(decoder, &(struct record){type, record->bytes, type->least});
    if (record->size > type->least)
        value_add(members, NULL, show_empty(decoder, VALUE_MORE));
    return members;
}

/* clang-format off */

const struct type ax25_address = {.show_record = show_station, ADDRESS_OF_SIZE(REPEATERS_AT,
    {"fsa_ax25", TYPE(.flags = TYPE_PACKED, STRUCT_OF(
        {"sax25_call", &call_sign}, PAD(3), {"sax25_ndigis", INT}))})};

/* The kernel keeps the rest of this file's constants to itself, in include/net. */
static CONSTANTS(controller_channels, "HCI_CHANNEL_???",
    NAMES(HCI_CHANNEL_RAW, HCI_CHANNEL_USER, HCI_CHANNEL_MONITOR, HCI_CHANNEL_CONTROL,
    HCI_CHANNEL_LOGGING));
static CONSTANTS(multiplexers, "L2CAP_PSM_???",
    NAMES(L2CAP_PSM_SDP, L2CAP_PSM_RFCOMM, L2CAP_PSM_3DSP, L2CAP_PSM_IPSP),
    NAMED(L2CAP_PSM_LE_DYN_START, 0xff), NAMED(L2CAP_PSM_LE_DYN_END),
    NAMED(L2CAP_PSM_DYN_START, 0xffff), NAMES(L2CAP_PSM_AUTO_END, L2CAP_PSM_DYN_END));
static CONSTANTS(link_channels, "L2CAP_CID_???",
    NAMES(L2CAP_CID_SIGNALING, L2CAP_CID_CONN_LESS), {"L2CAP_CID_A2MP", 3}, NAMES(L2CAP_CID_ATT,
    L2CAP_CID_LE_SIGNALING, L2CAP_CID_SMP, L2CAP_CID_SMP_BREDR),
    NAMED(L2CAP_CID_DYN_START, 0xffff), NAMES(L2CAP_CID_LE_DYN_END, L2CAP_CID_DYN_END));
static CONSTANTS(device_address_types, "BDADDR_???",
    NAMES(BDADDR_BREDR, BDADDR_LE_PUBLIC, BDADDR_LE_RANDOM));

#define HARDWARE(size) BYTES(size, .show_record = show_hardware_member)
#define CONTROLLER ADDRESS(0, \
    {"hci_dev", SHOWN_BY(2, show_controller)}, {"hci_channel", ENUM_OF(2, controller_channels)})
#define LINK ADDRESS(0, \
    {"l2_psm", SHOWN_BY(2, show_channel, .constants = &multiplexers)}, {"l2_bdaddr", HARDWARE(6)}, \
    {"l2_cid", SHOWN_BY(2, show_channel, .constants = &link_channels)}, \
    {"l2_bdaddr_type", ENUM_OF(1, device_address_types)})

const struct type bluetooth_address = {TYPE_CHOICE, .target = &unknown_address, .constants = CASES(
    {NULL, 4, .type = CONTROLLER}, {NULL, 6, .type = CONTROLLER},
    {NULL, 8, .type = ADDRESS(0, {"sco_bdaddr", HARDWARE(6)})},
    {NULL, 10, .type = ADDRESS(0, {"rc_bdaddr", HARDWARE(6)}, {"rc_channel", U8})},
    {NULL, 12, .type = LINK}, {NULL, 14, .type = LINK})};

static CONSTANTS(networks, NULL, NAMED(IEEE802154_PANID_BROADCAST));
static CONSTANTS(short_addresses, NULL,
    NAMES(IEEE802154_ADDR_UNDEF, IEEE802154_ADDR_BROADCAST));
static CONSTANTS(low_rate_forms, "IEEE802154_ADDR_???",
    NAMED(IEEE802154_ADDR_NONE, .type = STRUCT(PAD(8))),
    NAMED(IEEE802154_ADDR_SHORT, .type = STRUCT({"short_addr", REMARKED(2, short_addresses)})),
    NAMED(IEEE802154_ADDR_LONG));
const struct type low_rate_address = {ADDRESS_OF_SIZE(20, {"addr", STRUCT(
    {"addr_type", REMARKED(4, low_rate_forms)}, {"pan_id", REMARKED(2, networks)},
    {NULL, CHOICE(&low_rate_forms, STRUCT({"hwaddr", HARDWARE(8)}), FIELD("addr_type"))})})};

static CONSTANTS(near_field_protocols, "NFC_PROTO_???", ALL(NFC_PROTO_, "!*_MASK", "!*_MAX"));
static CONSTANTS(access_points, NULL,
    {"LLCP_SAP_SDP", 1}, {"LLCP_SAP_IP", 2}, {"LLCP_SAP_OBEX", 3}, {"LLCP_SAP_SNEP", 4},
    {"LLCP_SAP_MAX", 0xff});
const struct type near_field_address = {.show_record = show_near_field, ADDRESS_OF_SIZE(16,
    {"dev_idx", INTERFACE}, {"target_idx", HEX}, {"nfc_protocol", ENUM(near_field_protocols)},
    {"dsap", REMARKED(1, access_points)}, {"ssap", REMARKED(1, access_points)},
    {"service_name", BYTES(SERVICE_NAME_SIZE, .show_record = show_service_name)},
    {"service_name_len", ULONG})};
