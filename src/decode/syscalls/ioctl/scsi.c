/* The ioctls of the SCSI generic driver. */
#include "decode/syscalls/ioctl/ioctl.h"
#include "decode/uapi/storage.h"

/* clang-format off */

static CONSTANTS(directions, "SG_DXFER_???", ALL(SG_DXFER_, "+/sg.h", "!*_UNKNOWN"));
static CONSTANTS(request_flags, "SG_FLAG_???", ALL(SG_FLAG_, "+/sg.h"));
static CONSTANTS(info_flags, "SG_INFO_???",
    NAMES(SG_INFO_CHECK, SG_INFO_DIRECT_IO, SG_INFO_MIXED_IO));
static CONSTANTS(resets, "SG_SCSI_RESET_???", ALL(SG_SCSI_RESET_, "+/sg.h", "!*_ESCALATE"));
static CONSTANTS(reset_flags, NULL, NAMED(SG_SCSI_RESET_NO_ESCALATE));
static CONSTANTS(protocols, "BSG_PROTOCOL_???", ALL(BSG_PROTOCOL_));
static CONSTANTS(subprotocols, "BSG_SUB_PROTOCOL_???", ALL(BSG_SUB_PROTOCOL_));
static CONSTANTS(block_flags, "BSG_FLAG_???", ALL(BSG_FLAG_));

/* clang-format on */

static struct value *show_reset(struct decoder *decoder, UNUSED const struct type *type,
                                uint64_t word)
{
    uint64_t flags = word & K(SG_SCSI_RESET_NO_ESCALATE);
    return show_joined(decoder, flags ? show_flags(decoder, &reset_flags, flags) : NULL, "|",
                       show_enum(decoder, &resets, word & ~flags));
}

static struct value *show_direction(struct decoder *decoder, const struct type *type,
                                    uint64_t direction)
{
    struct value *value = show_enum(decoder, type->constants, direction);
    value->number = (uint32_t)direction;
    return value;
}

/* `count` bytes, in `selector` iovecs if that is not 0. At exit, `bound` of them were not moved. */
static struct value *show_transfer(struct decoder *decoder, const struct type *type,
                                   uint64_t address)
{
    uint32_t size = (uint32_t)source_number(decoder, type->count);
    int32_t left = decoder->exiting ? (int32_t)source_number(decoder, type->bound) : 0;
    uint64_t iovecs = source_number(decoder, type->selector);
    if (left > 0 && (uint32_t)left <= size)
        size -= (uint32_t)left;
    if (type->marks & MARK_AMENDS && !size)
        return NULL;
    if (iovecs)
        return show_iovecs_at(decoder, address, iovecs, size, show_bytes_at);
    return marked(show_bytes_at(decoder, address, size), MARK_HEX_BYTES);
}

/* clang-format off */

#define TRANSFER(size, iovecs, ...) \
    POINTER(IN, BYTES, .show = show_transfer, .count = FIELD(size), .selector = FIELD(iovecs), \
        __VA_ARGS__)
#define DATA(...) TRANSFER("dxfer_len", "iovec_count", .bound = FIELD("resid"), __VA_ARGS__)
#define BY_DIRECTION(...) \
    CHOICE(CASES(__VA_ARGS__), STRUCT({NULL, ADDR, FIELD_HIDDEN}), FIELD("dxfer_direction"))
#define LETTER SCALAR(4, VALUE_CHAR)
#define WRITTEN FIELD_AT_EXIT

/* Members are shown in the order that they are used in, so each has its place in both ABIs. */
#define VERSION_3(word) STRUCT(                                                                  \
    {"interface_id", LETTER},                                                                    \
    {"dxfer_direction", ENUM_OF(4, directions, .flags = TYPE_SIGNED, .show = show_direction)},   \
    {"cmd_len", U8}, {"cmdp", HEX_DATA(IN, FIELD("cmd_len")), .at = FIXED(16 + (word))},         \
    {"mx_sb_len", U8, .at = FIXED(9)}, {"iovec_count", U16}, {"dxfer_len", UINT},                \
    {"timeout", UINT, .at = FIXED(16 + 3 * (word))}, {"flags", FLAGS(request_flags)},            \
    {NULL, BY_DIRECTION(CASE(SG_DXFER_TO_DEV, STRUCT({"dxferp", DATA()})),                       \
                        CASE(SG_DXFER_TO_FROM_DEV, STRUCT({"dxferp", DATA()}))), .at = FIXED(16)}, \
    {NULL, BY_DIRECTION(CASE(SG_DXFER_FROM_DEV, STRUCT({"dxferp", DATA()})),                     \
                        CASE(SG_DXFER_TO_FROM_DEV, \
                            STRUCT({"dxferp", DATA(.marks = MARK_AMENDS)}))), \
     WRITTEN, FIXED(16)},                                                                        \
    {"status", HEX8, WRITTEN, FIXED(24 + 5 * (word))}, {"masked_status", HEX8, WRITTEN},         \
    {"msg_status", HEX8, WRITTEN}, {"sb_len_wr", U8, WRITTEN},                                   \
    {"sbp", HEX_DATA(IN, FIELD("sb_len_wr")), WRITTEN, FIXED(16 + 2 * (word))},                  \
    {"host_status", HEX16, WRITTEN, FIXED(28 + 5 * (word))}, {"driver_status", HEX16, WRITTEN},  \
    {"resid", INT, WRITTEN}, {"duration", UINT, WRITTEN}, {"info", FLAGS(info_flags), WRITTEN})

static const struct type version_4 = {.width = 160, STRUCT_OF(
    {"guard", LETTER}, {"protocol", ENUM(protocols)}, {"subprotocol", ENUM(subprotocols)},
    {"request_len", UINT}, {"request", HEX_DATA(IN, FIELD("request_len"), .width = 8)},
    {"request_tag", HEX64}, {"request_attr", UINT}, {"request_priority", UINT},
    {"request_extra", UINT}, {"max_response_len", UINT},
    {"dout_iovec_count", UINT, .at = FIXED(56)}, {"dout_xfer_len", UINT}, {"din_iovec_count", UINT},
    {"din_xfer_len", UINT},
    {"dout_xferp", TRANSFER("dout_xfer_len", "dout_iovec_count", .width = 8)},
    {"timeout", UINT, .at = FIXED(88)}, {"flags", FLAGS(block_flags)}, {"usr_ptr", HEX64},
    {"response_len", UINT, WRITTEN, FIXED(132)},
    {"response", HEX_DATA(IN, FIELD("response_len"), .width = 8), WRITTEN, FIXED(48)},
    {"din_xferp", TRANSFER("din_xfer_len", "din_iovec_count", .bound = FIELD("din_resid"),
        .width = 8),
     WRITTEN, FIXED(80)},
    {"driver_status", HEX, WRITTEN, FIXED(108)}, {"transport_status", HEX, WRITTEN},
    {"device_status", HEX, WRITTEN}, {"retry_delay", UINT, WRITTEN},
    {"info", FLAGS(info_flags), WRITTEN}, {"duration", UINT, WRITTEN},
    {"response_len", UINT, WRITTEN}, {"din_resid", INT, WRITTEN}, {"dout_resid", INT, WRITTEN},
    {"generated_tag", HEX64, WRITTEN})};

static CONSTANTS(interfaces, NULL,
    {NULL, 'S', .type = BY_WORD_SIZE(VERSION_3(8), VERSION_3(4))}, {NULL, 'Q', .type = &version_4});

/* clang-format on */

/* The first int says which struct it is. */
static struct value *show_request(struct decoder *decoder, const struct type *type,
                                  uint64_t address)
{
    uint64_t letter;
    if (!fetch_number(decoder, address, sizeof(int), &letter))
        return show_address(decoder, address);
    const struct type *layout = resolve_type(decoder, choice_pick(type->target, letter));
    struct value *request = show_at(decoder, layout, address);
    if (request->kind != VALUE_ADDRESS || decoder->exiting)
        return request;
    request = show_empty(decoder, VALUE_STRUCT);
    value_add(request, layout->fields->name, value_create(decoder->arena, VALUE_CHAR, letter));
    value_add(request, "rest",
              marked(show_address(decoder, address + sizeof(int)), MARK_UNLABELLED));
    return request;
}

/* clang-format off */

CONSTANTS(scsi_ioctls, NULL,
    CASE(SG_IO, COMPLETED(CHOICE(&interfaces, UINT, {SOURCE_NONE}), .show = show_request)),
    CASE(SG_GET_SCSI_ID, OUT(STRUCT(
        {"host_no", INT}, {"channel", INT}, {"scsi_id", HEX}, {"lun", INT}, {"scsi_type", HEX},
        {"h_cmd_per_lun", S16}, {"d_queue_depth", S16}, PAD(8)))),
    CASE(SG_GET_REQUEST_TABLE, OUT(STRUCT(
        {"req_state", S8}, {"orphan", S8}, {"sg_io_owned", S8}, {"problem", S8}, {"pack_id", INT},
        {"usr_ptr", ADDR}, {"duration", UINT}, PAD(4)))),
    CASE(SG_SCSI_RESET, IN(SHOWN_BY(4, show_reset, .constants = &resets))),
    CASE(SG_SET_TIMEOUT, &int_in), CASE(SG_GET_TIMEOUT, NO_ARGUMENT),
    CASE(SG_SET_TRANSFORM, HEX), CASE(SG_GET_TRANSFORM, &int_out),
    CASE(SG_SET_COMMAND_Q, &int_in), CASE(SG_GET_COMMAND_Q, &int_out),
    CASE(SG_SET_RESERVED_SIZE, &int_in), CASE(SG_GET_RESERVED_SIZE, &int_out),
    CASE(SG_SET_FORCE_LOW_DMA, &int_in), CASE(SG_GET_LOW_DMA, &int_out),
    CASE(SG_SET_FORCE_PACK_ID, &int_in), CASE(SG_GET_PACK_ID, &int_out),
    CASE(SG_SET_KEEP_ORPHAN, &int_in), CASE(SG_GET_KEEP_ORPHAN, &int_out),
    CASE(SG_SET_DEBUG, &int_in), CASE(SG_NEXT_CMD_LEN, &int_in), CASE(SG_EMULATED_HOST, &int_out),
    CASE(SG_GET_NUM_WAITING, &int_out), CASE(SG_GET_SG_TABLESIZE, &int_out),
    CASE(SG_GET_VERSION_NUM, &int_out), CASE(SG_GET_ACCESS_COUNT, &int_out));

/* clang-format on */
