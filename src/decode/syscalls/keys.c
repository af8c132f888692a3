/* The kernel's keys and keyrings. */
#include "decode/rows.h"
#include "decode/syscalls/families.h"
#include "decode/uapi/security.h"

/* clang-format off */

static CONSTANTS(special_keys, NULL, ALL(KEY_SPEC_));
static CONSTANTS(default_keyrings, "KEY_REQKEY_DEFL_???", ALL(KEY_REQKEY_DEFL_));
static CONSTANTS(move_flags, "KEYCTL_MOVE_???", NAMED(KEYCTL_MOVE_EXCL));

static CONSTANTS(rights, "KEY_???",
    ALL(KEY_POS_, "+/key.h", "!*_ALL"), ALL(KEY_USR_, "+/key.h", "!*_ALL"),
    ALL(KEY_GRP_, "+/key.h", "!*_ALL"), ALL(KEY_OTH_, "+/key.h", "!*_ALL"));

#define SERIAL     INT_ENUM(special_keys)
#define KEY        {"key", SERIAL}
#define KEYRING    {"keyring", SERIAL}
#define PAYLOAD    {"payload", IN_BYTES(ARG(3))}, {"plen", ULONG}
#define BUFFER(how) \
    {"buffer", OUT_BYTES(RESULT, .bound = ARG(3), .flags = (how))}, {"buflen", ULONG}

static CONSTANTS(abilities, "KEYCTL_SUPPORTS_???", ALL(KEYCTL_SUPPORTS_));
static CONSTANTS(first_capabilities, "KEYCTL_CAPS0_???", ALL(KEYCTL_CAPS0_));
static CONSTANTS(second_capabilities, "KEYCTL_CAPS1_???", ALL(KEYCTL_CAPS1_));

static const struct type derivation = {.flags = TYPE_ALWAYS_READ, STRUCT_OF(
    {"hashname", STRING},
    {"otherinfo", IF_ANY(UINT32_MAX, IN_BYTES(FIELD("otherinfolen")), ADDR, FIELD("otherinfolen"))},
    {"otherinfolen", UINT}, SPARE_ARRAY("__spare", HEX, 8))};

static const struct type public_key = {STRUCT_OF(
    {"supported_ops", FLAGS(abilities)}, {"key_size", UINT}, {"max_data_size", U16},
    {"max_sig_size", U16}, {"max_enc_size", U16}, {"max_dec_size", U16},
    SPARE_ARRAY("__spare", HEX, 10))};

#define SIZES(second) STRUCT_OF( \
    {"key_id", SERIAL}, {"in_len", UINT}, {second, UINT}, SPARE_ARRAY("__spare", HEX, 7))
static const struct type transform_sizes = {SIZES("out_len")};
static const struct type verify_sizes = {SIZES("in2_len")};

/* clang-format on */

/* A buffer whose size is the member, named by `label`, of what the second argument points to. */
static struct value *show_operand(struct decoder *decoder, const struct type *type,
                                  uint64_t address)
{
    struct record sizes;
    if (!fetch_record(decoder, &transform_sizes, argument(decoder, 1), &sizes))
        return show_address(decoder, address);
    uint64_t size = record_number(decoder, &sizes, type->label);
    if (type->direction == DIRECTION_OUT && !decoder->options->like_strace)
        size = min_u64(size, call_result(decoder));
    return show_bytes_at(decoder, address, size);
}

static struct value *show_capabilities(struct decoder *decoder, const struct type *type,
                                       uint64_t address)
{
    const struct constants *names[] = {&first_capabilities, &second_capabilities};
    struct value *bytes = show_pointer(decoder, type, address);
    struct value *byte = bytes->first;
    for (size_t i = 0; i < COUNT_OF(names) && byte && byte->kind == VALUE_HEX; i++) {
        byte->kind = VALUE_FLAGS;
        byte->constants = names[i];
        byte = byte->next;
    }
    return bytes;
}

/* clang-format off */

#define OPERAND(way, size) POINTER(way, ONE, .show = show_operand, .label = (size))
#define WITH_KEY(sizes, name, way) REST({"params", IN(&(sizes))}, {"info", STRING}, \
    {"in", OPERAND(IN, "in_len")}, {name, OPERAND(way, "out_len")})
#define TRANSFORMING WITH_KEY(transform_sizes, "out", OUT)

static CONSTANTS(operations, "KEYCTL_???",
    NAMED(KEYCTL_GET_KEYRING_ID, .type = REST(KEY, {"create", INT})),
    NAMED(KEYCTL_JOIN_SESSION_KEYRING, .type = REST({"name", STRING})),
    NAMED(KEYCTL_UPDATE, .type = REST(KEY, PAYLOAD)),
    NAMED(KEYCTL_REVOKE, .type = REST(KEY)),
    NAMED(KEYCTL_CHOWN, .type = REST(KEY, {"uid", UID}, {"gid", UID})),
    NAMED(KEYCTL_SETPERM, .type = REST(KEY, {"perms", FLAGS(rights)})),
    NAMED(KEYCTL_DESCRIBE, .type = REST(KEY, BUFFER(TYPE_TRIMMED))),
    NAMED(KEYCTL_CLEAR, .type = REST(KEY)),
    NAMED(KEYCTL_LINK, .type = REST(KEY, KEYRING)),
    NAMED(KEYCTL_UNLINK, .type = REST(KEY, KEYRING)),
    NAMED(KEYCTL_SEARCH, .type = REST(
        KEYRING, {"type", STRING}, {"description", STRING}, {"dest_keyring", SERIAL})),
    NAMED(KEYCTL_READ, .type = REST(KEY, BUFFER(0))),
    NAMED(KEYCTL_INSTANTIATE, .type = REST(KEY, PAYLOAD, KEYRING)),
    NAMED(KEYCTL_NEGATE, .type = REST(KEY, {"timeout", UINT}, KEYRING)),
    NAMED(KEYCTL_SET_REQKEY_KEYRING, .type = REST({"reqkey_defl", INT_ENUM(default_keyrings)})),
    NAMED(KEYCTL_SET_TIMEOUT, .type = REST(KEY, {"timeout", UINT})),
    NAMED(KEYCTL_ASSUME_AUTHORITY, .type = REST(KEY)),
    NAMED(KEYCTL_GET_SECURITY, .type = REST(KEY, BUFFER(TYPE_TRIMMED))),
    NAMED(KEYCTL_SESSION_TO_PARENT, .type = REST(NO_ARGS)),
    NAMED(KEYCTL_REJECT, .type = REST(
        KEY, {"timeout", UINT}, {"error", ERRNO}, KEYRING)),
    NAMED(KEYCTL_INSTANTIATE_IOV, .type = REST(
        KEY, {"payload", POINTER(IN, IOVEC, .count = ARG(3))}, {"plen", ULONG}, KEYRING)),
    NAMED(KEYCTL_INVALIDATE, .type = REST(KEY)),
    NAMED(KEYCTL_GET_PERSISTENT, .type = REST({"uid", UID}, KEYRING)),
    NAMED(KEYCTL_DH_COMPUTE, .type = REST(
        {"dh_params", IN(STRUCT({"private", SERIAL}, {"prime", SERIAL}, {"base", SERIAL}))},
        BUFFER(0), {"kdf_params", IN(&derivation)})),
    NAMED(KEYCTL_PKEY_QUERY, .type = REST(
        KEY, {"reserved", HEX_LONG}, {"params", STRING}, {"info", OUT(&public_key)})),
    NAMED(KEYCTL_PKEY_ENCRYPT, .type = TRANSFORMING),
    NAMED(KEYCTL_PKEY_DECRYPT, .type = TRANSFORMING),
    NAMED(KEYCTL_PKEY_SIGN, .type = TRANSFORMING),
    NAMED(KEYCTL_PKEY_VERIFY, .type = WITH_KEY(verify_sizes, "in2", IN)),
    NAMED(KEYCTL_RESTRICT_KEYRING, .type = REST(
        KEYRING, {"type", STRING}, {"restriction", STRING})),
    NAMED(KEYCTL_MOVE, .type = REST(
        KEY, {"from_keyring", SERIAL}, {"to_keyring", SERIAL}, {"flags", FLAGS(move_flags)})),
    NAMED(KEYCTL_CAPABILITIES, .type = REST(
        {"buffer", OUT_ARRAY(HEX8, RESULT, .bound = ARG(2), .show = show_capabilities)},
        {"buflen", ULONG})),
    NAMED(KEYCTL_WATCH_KEY));

const struct syscall_row key_syscalls[] = {
    SYSCALL("add_key", 0, ULONG, {"type", STRING}, {"description", STRING}, PAYLOAD, KEYRING),
    SYSCALL("request_key", 0, ULONG,
        {"type", STRING}, {"description", STRING}, {"callout_info", STRING},
        {"dest_keyring", SERIAL}),
    SYSCALL("keyctl", 0, ULONG,
        {"operation", ENUM(operations)},
        {NULL, CHOICE(&operations, REST(
            {"arg2", HEX_LONG}, {"arg3", HEX_LONG}, {"arg4", HEX_LONG}, {"arg5", HEX_LONG}),
            ARG(0))}),
    {0},
};
