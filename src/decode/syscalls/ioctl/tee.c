/* The ioctls of trusted execution environments. */
#include "decode/syscalls/ioctl/ioctl.h"
#include "decode/uapi/devices.h"

/* clang-format off */

static CONSTANTS(implementations, "TEE_IMPL_ID_???", ALL(TEE_IMPL_ID_));
static CONSTANTS(capabilities, "TEE_GEN_CAP_???", ALL(TEE_GEN_CAP_));
static CONSTANTS(optee_capabilities, "TEE_OPTEE_CAP_???", ALL(TEE_OPTEE_CAP_));
static CONSTANTS(logins, "TEE_IOCTL_LOGIN_???", ALL(TEE_IOCTL_LOGIN_, "!*_REE_*"));
static CONSTANTS(parameter_types, "TEE_IOCTL_PARAM_ATTR_",
    ALL(TEE_IOCTL_PARAM_ATTR_TYPE_, "!*_MASK"));

/* No header of the kernel has these: the first are the GlobalPlatform client API's. */
static CONSTANTS(origins, "TEEC_ORIGIN_???",
    {"TEEC_ORIGIN_API", 1}, {"TEEC_ORIGIN_COMMS", 2}, {"TEEC_ORIGIN_TEE", 3},
    {"TEEC_ORIGIN_TRUSTED_APP", 4});
static CONSTANTS(memory_flags, "TEE_IOCTL_SHM_???",
    {"TEE_IOCTL_SHM_MAPPED", 0x1}, {"TEE_IOCTL_SHM_DMA_BUF", 0x2},
    {"TEE_IOCTL_SHM_EXT_DMA_BUF", 0x4},
    {"TEE_IOCTL_SHM_REGISTER", 0x8}, {"TEE_IOCTL_SHM_USER_MAPPED", 0x10},
    {"TEE_IOCTL_SHM_POOL", 0x20},
    {"TEE_IOCTL_SHM_KERNEL_MAPPED", 0x40});

/* clang-format on */

static struct value *show_parameter_type(struct decoder *decoder, UNUSED const struct type *type,
                                         uint64_t word)
{
    uint64_t flags = word & K(TEE_IOCTL_PARAM_ATTR_META);
    return show_joined(decoder, show_enum(decoder, &parameter_types, (uint32_t)word & ~flags), "|",
                       flags ? show_text(decoder, "TEE_IOCTL_PARAM_ATTR_META") : NULL);
}

static struct value *show_parameters(struct decoder *decoder, const struct type *type,
                                     uint64_t address)
{
    return show_pointer(decoder, type, pointer_count(decoder, type) ? address : 0);
}

/* clang-format off */

#define THREE_WAYS(kind, form) \
    {NULL, UAPI_##kind, .type = (form)}, {NULL, UAPI_##kind + 1, .type = (form)}, \
    {NULL, UAPI_##kind + 2, .type = (form)}

static const struct type parameter = {STRUCT_OF(
    {"attr", SHOWN_BY(8, show_parameter_type, .constants = &parameter_types)},
    {NULL, CHOICE(CASES(
        CASE(TEE_IOCTL_PARAM_ATTR_TYPE_NONE, VOID),
        THREE_WAYS(TEE_IOCTL_PARAM_ATTR_TYPE_MEMREF_INPUT,
                   STRUCT({"shm_offs", HEX64}, {"size", HEX64}, {"shm_id", U64})),
        THREE_WAYS(TEE_IOCTL_PARAM_ATTR_TYPE_UBUF_INPUT, STRUCT({"buf", ADDR64}, {"size", HEX64})),
        THREE_WAYS(TEE_IOCTL_PARAM_ATTR_TYPE_OBJREF_INPUT,
            STRUCT({"obj_id", HEX64}, {"flags", HEX64}))),
        STRUCT({"a", HEX64}, {"b", HEX64}, {"c", HEX64}), FIELD("attr"))})};

/* clang-format on */

/* The length must be exactly that of the struct and its parameters. */
static struct value *show_message(struct decoder *decoder, const struct type *type,
                                  uint64_t address)
{
    uint64_t size = record_number(decoder, decoder->record, "buf_len");
    struct record message;
    if (size > K(TEE_MAX_ARG_SIZE) || !fetch_record(decoder, type->target, address, &message) ||
        size != message.size + record_number(decoder, &message, "num_params") *
                                   type_size(&parameter, decoder->abi))
        return show_address(decoder, address);
    return show_members(decoder, &message);
}

/* clang-format off */

#define BEFORE FIELD_AT_ENTRY
#define AFTER  FIELD_ON_SUCCESS
#define OUTCOME MEMBERS(AFTER, {"ret", UINT}, {"ret_origin", ENUM(origins)})
#define PARAMETERS(count_flags)                                                                  \
    {"num_params", UINT, count_flags},                                                           \
    {"params", TRAILING(IN_ARRAY(&parameter, FIELD("num_params"), .show = show_parameters))}
#define MESSAGE(...) COMPLETED(STRUCT(                                                           \
    {"buf_len", U64, .at = FIXED(8)},                                                            \
    {"buf_ptr", IN(STRUCT(__VA_ARGS__), .width = 8, .show = show_message), FIELD_CHANGES, \
        FIXED(0)}))

#define CLIENT CHOICE(CASES(                                                                     \
    CASE(TEE_IOCTL_LOGIN_PUBLIC, VOID), CASE(TEE_IOCTL_LOGIN_USER, VOID),                        \
    CASE(TEE_IOCTL_LOGIN_APPLICATION, VOID), CASE(TEE_IOCTL_LOGIN_USER_APPLICATION, VOID),       \
    CASE(TEE_IOCTL_LOGIN_GROUP, STRUCT({"clnt_uuid", UID})),                                     \
    CASE(TEE_IOCTL_LOGIN_GROUP_APPLICATION, STRUCT({"clnt_uuid", UID}))),                        \
    STRUCT({"clnt_uuid", WHOLE_ARRAY(HEX8, K(TEE_IOCTL_UUID_LEN))}), FIELD("clnt_login"))

CONSTANTS(tee_ioctls, NULL,
    CASE(TEE_IOC_VERSION, OUT(STRUCT(
        {"impl_id", ENUM(implementations)}, {"gen_caps", FLAGS(capabilities), .at = FIXED(8)},
        {"impl_caps", CHOICE(CASES(CASE(TEE_IMPL_ID_OPTEE, FLAGS(optee_capabilities))), HEX,
                             FIELD("impl_id")), .at = FIXED(4)}))),
    CASE(TEE_IOC_OPEN_SESSION, MESSAGE(
        {"uuid", UUID, BEFORE}, {"clnt_login", ENUM(logins), BEFORE, FIXED(32)},
        {NULL, CLIENT, BEFORE, FIXED(16)}, {"cancel_id", UINT, BEFORE, FIXED(36)},
        {"session", HEX, AFTER}, OUTCOME, PARAMETERS(BEFORE))),
    CASE(TEE_IOC_INVOKE, MESSAGE(
        MEMBERS(BEFORE, {"func", UINT}, {"session", HEX}, {"cancel_id", UINT}), OUTCOME,
        PARAMETERS(BEFORE))),
    CASE(TEE_IOC_SUPPL_RECV, MESSAGE({"func", UINT, BEFORE}, PARAMETERS(0))),
    CASE(TEE_IOC_SUPPL_SEND, MESSAGE({"ret", UINT, AFTER}, PARAMETERS(BEFORE))),
    CASE(TEE_IOC_CANCEL, IN(STRUCT({"cancel_id", UINT}, {"session", HEX}))),
    CASE(TEE_IOC_CLOSE_SESSION, IN(STRUCT({"session", HEX}))),
    CASE(TEE_IOC_SHM_ALLOC, AMENDED(STRUCT(
        {"size", HEX64}, {"flags", FLAGS(memory_flags)}, {"id", INT, AFTER}))),
    CASE(TEE_IOC_SHM_REGISTER, AMENDED(STRUCT(
        {"addr", ADDR64, BEFORE}, {"length", HEX64}, {"flags", FLAGS(memory_flags)},
        {"id", INT, AFTER}))),
    CASE(TEE_IOC_SHM_REGISTER_FD, AMENDED(STRUCT(
        {"fd", FD, BEFORE}, PAD(4), {"size", HEX64, AFTER}, {"flags", FLAGS(memory_flags), BEFORE},
        {"id", INT, AFTER}))));

/* clang-format on */
