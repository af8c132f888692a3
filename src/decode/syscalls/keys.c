/* The kernel's keys and keyrings. */
#include "decode/rows.h"
#include "decode/syscalls/families.h"

/* clang-format off */

static CONSTANTS(special_keys, NULL,
    {"KEY_SPEC_THREAD_KEYRING", -1}, {"KEY_SPEC_PROCESS_KEYRING", -2},
    {"KEY_SPEC_SESSION_KEYRING", -3}, {"KEY_SPEC_USER_KEYRING", -4},
    {"KEY_SPEC_USER_SESSION_KEYRING", -5}, {"KEY_SPEC_GROUP_KEYRING", -6},
    {"KEY_SPEC_REQKEY_AUTH_KEY", -7}, {"KEY_SPEC_REQUESTOR_KEYRING", -8});
static CONSTANTS(default_keyrings, "KEY_REQKEY_DEFL_???",
    {"KEY_REQKEY_DEFL_NO_CHANGE", -1}, {"KEY_REQKEY_DEFL_DEFAULT", 0},
    {"KEY_REQKEY_DEFL_THREAD_KEYRING", 1}, {"KEY_REQKEY_DEFL_PROCESS_KEYRING", 2},
    {"KEY_REQKEY_DEFL_SESSION_KEYRING", 3}, {"KEY_REQKEY_DEFL_USER_KEYRING", 4},
    {"KEY_REQKEY_DEFL_USER_SESSION_KEYRING", 5}, {"KEY_REQKEY_DEFL_GROUP_KEYRING", 6},
    {"KEY_REQKEY_DEFL_REQUESTOR_KEYRING", 7});
static CONSTANTS(move_flags, "KEYCTL_MOVE_???", {"KEYCTL_MOVE_EXCL", 1});

#define RIGHTS(who, shift) \
    {"KEY_" who "_VIEW", 0x1 << (shift)}, {"KEY_" who "_READ", 0x2 << (shift)}, \
    {"KEY_" who "_WRITE", 0x4 << (shift)}, {"KEY_" who "_SEARCH", 0x8 << (shift)}, \
    {"KEY_" who "_LINK", 0x10 << (shift)}, {"KEY_" who "_SETATTR", 0x20 << (shift)}
static CONSTANTS(rights, "KEY_???",
    RIGHTS("POS", 24), RIGHTS("USR", 16), RIGHTS("GRP", 8), RIGHTS("OTH", 0));

#define SERIAL     INT_ENUM(special_keys)
#define KEY        {"key", SERIAL}
#define KEYRING    {"keyring", SERIAL}
#define PAYLOAD    {"payload", IN_BYTES(ARG(3))}, {"plen", ULONG}
#define BUFFER(how) \
    {"buffer", OUT_BYTES(RESULT, .bound = ARG(3), .flags = (how))}, {"buflen", ULONG}
#define PUBLIC_KEY_OPERATION(second_size) REST( \
    {"params", IN(STRUCT({"key_id", SERIAL}, {"in_len", UINT}, {second_size, UINT}))}, \
    {"info", STRING}, {"in", ADDR}, {"out", ADDR})

static CONSTANTS(operations, "KEYCTL_???",
    {"KEYCTL_GET_KEYRING_ID", 0, .type = REST(KEY, {"create", INT})},
    {"KEYCTL_JOIN_SESSION_KEYRING", 1, .type = REST({"name", STRING})},
    {"KEYCTL_UPDATE", 2, .type = REST(KEY, PAYLOAD)},
    {"KEYCTL_REVOKE", 3, .type = REST(KEY)},
    {"KEYCTL_CHOWN", 4, .type = REST(KEY, {"uid", UID}, {"gid", UID})},
    {"KEYCTL_SETPERM", 5, .type = REST(KEY, {"perm", FLAGS(rights)})},
    {"KEYCTL_DESCRIBE", 6, .type = REST(KEY, BUFFER(TYPE_TRIMMED))},
    {"KEYCTL_CLEAR", 7, .type = REST(KEYRING)},
    {"KEYCTL_LINK", 8, .type = REST(KEY, KEYRING)},
    {"KEYCTL_UNLINK", 9, .type = REST(KEY, KEYRING)},
    {"KEYCTL_SEARCH", 10, .type = REST(
        KEYRING, {"type", STRING}, {"description", STRING}, {"dest_keyring", SERIAL})},
    {"KEYCTL_READ", 11, .type = REST(KEY, BUFFER(0))},
    {"KEYCTL_INSTANTIATE", 12, .type = REST(KEY, PAYLOAD, KEYRING)},
    {"KEYCTL_NEGATE", 13, .type = REST(KEY, {"timeout", UINT}, KEYRING)},
    {"KEYCTL_SET_REQKEY_KEYRING", 14, .type = REST({"reqkey", INT_ENUM(default_keyrings)})},
    {"KEYCTL_SET_TIMEOUT", 15, .type = REST(KEY, {"timeout", UINT})},
    {"KEYCTL_ASSUME_AUTHORITY", 16, .type = REST(KEY)},
    {"KEYCTL_GET_SECURITY", 17, .type = REST(KEY, BUFFER(TYPE_TRIMMED))},
    {"KEYCTL_SESSION_TO_PARENT", 18, .type = REST(NO_ARGS)},
    {"KEYCTL_REJECT", 19, .type = REST(
        KEY, {"timeout", UINT}, {"error", ERRNO}, KEYRING)},
    {"KEYCTL_INSTANTIATE_IOV", 20, .type = REST(
        KEY, {"payload", POINTER(IN, IOVEC, .count = ARG(3))}, {"ioc", ULONG}, KEYRING)},
    {"KEYCTL_INVALIDATE", 21, .type = REST(KEY)},
    {"KEYCTL_GET_PERSISTENT", 22, .type = REST({"uid", UID}, KEYRING)},
    {"KEYCTL_DH_COMPUTE", 23, .type = REST(
        {"params", IN(STRUCT({"private", SERIAL}, {"prime", SERIAL}, {"base", SERIAL}))},
        BUFFER(0), {"kdf", ADDR})},
    {"KEYCTL_PKEY_QUERY", 24, .type = REST(
        KEY, {"reserved", HEX_LONG}, {"info", STRING}, {"result", ADDR})},
    {"KEYCTL_PKEY_ENCRYPT", 25, .type = PUBLIC_KEY_OPERATION("out_len")},
    {"KEYCTL_PKEY_DECRYPT", 26, .type = PUBLIC_KEY_OPERATION("out_len")},
    {"KEYCTL_PKEY_SIGN", 27, .type = PUBLIC_KEY_OPERATION("out_len")},
    {"KEYCTL_PKEY_VERIFY", 28, .type = PUBLIC_KEY_OPERATION("in2_len")},
    {"KEYCTL_RESTRICT_KEYRING", 29, .type = REST(
        KEYRING, {"type", STRING}, {"restriction", STRING})},
    {"KEYCTL_MOVE", 30, .type = REST(
        KEY, {"from_keyring", SERIAL}, {"to_keyring", SERIAL}, {"flags", FLAGS(move_flags)})},
    {"KEYCTL_CAPABILITIES", 31, .type = REST({"buffer", ADDR}, {"buflen", ULONG})},
    {"KEYCTL_WATCH_KEY", 32});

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
