/* Making a ring, entering it, and the entries that are submitted to it. */
#include "decode/syscalls/families.h"
#include "decode/syscalls/io_uring/io_uring.h"
#include "decode/uapi/io_uring.h"

/* clang-format off */

CONSTANTS(ring_setup_flags, "IORING_SETUP_???", ALL(IORING_SETUP_));
CONSTANTS(ring_features, "IORING_FEAT_???", ALL(IORING_FEAT_));
CONSTANTS(ring_enter_flags, "IORING_ENTER_???", ALL(IORING_ENTER_));
CONSTANTS(ring_operations, "IORING_OP_???", ENUMERATORS(IORING_OP_NOP));
CONSTANTS(ring_entry_flags, "IOSQE_???", ALL(IOSQE_, "!*_BIT"));

static CONSTANTS(nop_flags, "IORING_NOP_???", ALL(IORING_NOP_));
static CONSTANTS(message_flags, "IORING_MSG_RING_???", ALL(IORING_MSG_RING_));
static CONSTANTS(install_flags, "IORING_FIXED_FD_???", ALL(IORING_FIXED_FD_));
static CONSTANTS(attribute_flags, "IORING_RW_ATTR_FLAG_???", ALL(IORING_RW_ATTR_FLAG_));

static const struct type nop = {STRUCT_OF({"nop_flags", FLAGS(nop_flags)})};
static CONSTANTS(own_flags, NULL,
    CASE(IORING_OP_NOP, &nop), CASE(IORING_OP_NOP128, &nop),
    CASE(IORING_OP_MSG_RING, STRUCT({"msg_ring_flags", FLAGS(message_flags)})),
    CASE(IORING_OP_FIXED_FD_INSTALL, STRUCT({"install_fd_flags", FLAGS(install_flags)})));

/* The network's operations keep flags where others have a priority. */
static CONSTANTS(accept_flags, "IORING_ACCEPT_???", ALL(IORING_ACCEPT_));
static CONSTANTS(socket_flags, "IORING_RECVSEND_???", NAMES(IORING_RECVSEND_POLL_FIRST,
    IORING_RECV_MULTISHOT, IORING_RECVSEND_FIXED_BUF, IORING_SEND_ZC_REPORT_USAGE,
    IORING_RECVSEND_BUNDLE, IORING_SEND_VECTORIZED));
#define SOCKET_TRANSFERS(type)                                                                  \
    CASE(IORING_OP_SEND, type), CASE(IORING_OP_RECV, type), CASE(IORING_OP_SENDMSG, type),      \
    CASE(IORING_OP_RECVMSG, type), CASE(IORING_OP_SEND_ZC, type), CASE(IORING_OP_RECV_ZC, type)
static CONSTANTS(priority_uses, NULL,
    SOCKET_TRANSFERS(FLAGS_OF(2, socket_flags)),
    CASE(IORING_OP_SENDMSG_ZC, FLAGS_OF(2, socket_flags)),
    CASE(IORING_OP_ACCEPT, FLAGS_OF(2, accept_flags)));

static const struct type option_value = {STRUCT_OF({"optval", HEX64}, PAD(8))};
static const struct type attributes = {STRUCT_OF(
    {"attr_type_mask", FLAGS_OF(8, attribute_flags), .at = FIXED(8)},
    {"attr_ptr", ADDR64, .at = FIXED(0)})};

/* clang-format on */

static struct value *show_attributes(struct decoder *decoder, const struct record *record)
{
    bool has_any = record_number(decoder, record, "attr_type_mask");
    return show_copied(decoder, has_any ? &attributes : &option_value, record->bytes, record->size);
}

/* clang-format off */

static const struct type transfer = {.show_record = show_attributes,
    STRUCT_OF(PAD(8), {"attr_type_mask", U64})};
static CONSTANTS(endings, NULL,
    CASE(IORING_OP_READ, &transfer), CASE(IORING_OP_WRITE, &transfer),
    CASE(IORING_OP_READV, &transfer), CASE(IORING_OP_WRITEV, &transfer),
    CASE(IORING_OP_READ_FIXED, &transfer), CASE(IORING_OP_WRITE_FIXED, &transfer),
    CASE(IORING_OP_READV_FIXED, &transfer), CASE(IORING_OP_WRITEV_FIXED, &transfer),
    CASE(IORING_OP_READ_MULTISHOT, &transfer), SOCKET_TRANSFERS(&transfer));

#define SECOND_HALF TRAILING(IN_ARRAY(HEX8, FIXED(64)))
static CONSTANTS(long_entries, NULL,
    CASE(IORING_OP_NOP128, SECOND_HALF), CASE(IORING_OP_URING_CMD128, SECOND_HALF));

const struct type submission_entry = {STRUCT_OF(
    {"opcode", OPERATION}, {"flags", FLAGS_OF(1, ring_entry_flags)},
    {"ioprio", CHOICE(&priority_uses, U16, FIELD("opcode"))}, {"fd", FD},
    {"off", HEX64}, {"addr", HEX64}, {"len", UINT},
    {NULL, CHOICE(&own_flags, STRUCT({"rw_flags", HEX}), FIELD("opcode"))}, {"user_data", HEX64},
    {"buf_index", HEX16}, {"personality", U16}, {"file_index", HEX},
    {NULL, CHOICE(&endings, &option_value, FIELD("opcode"))},
    {"cmd", CHOICE(&long_entries, VOID, FIELD("opcode"))})};

static const struct type submission_offsets = {STRUCT_OF(
    {"head", UINT}, {"tail", UINT}, {"ring_mask", UINT}, {"ring_entries", UINT}, {"flags", UINT},
    {"dropped", UINT}, {"array", UINT}, RESERVED("resv1", HEX), {"user_addr", HEX64})};

static const struct type completion_offsets = {STRUCT_OF(
    {"head", UINT}, {"tail", UINT}, {"ring_mask", UINT}, {"ring_entries", UINT}, {"overflow", UINT},
    {"cqes", UINT}, {"flags", UINT}, RESERVED("resv1", HEX), {"user_addr", HEX64})};

/* What the caller gives comes first, and then what the kernel fills in. */
static const struct type parameters = {STRUCT_OF(
    {"flags", FLAGS(ring_setup_flags), .at = FIXED(8)}, {"sq_thread_cpu", HEX},
    {"sq_thread_idle", UINT},
    {"wq_fd", IF_ANY(K(IORING_SETUP_ATTACH_WQ), FD, VOID, FIELD("flags")), .at = FIXED(24)},
    SPARE_ARRAY("resv", HEX, 3),
    {"sq_entries", UINT, FIELD_ON_SUCCESS, FIXED(0)}, {"cq_entries", UINT, FIELD_ON_SUCCESS},
    {"features", FLAGS(ring_features), FIELD_ON_SUCCESS, FIXED(20)},
    {"sq_off", &submission_offsets, FIELD_ON_SUCCESS, FIXED(40)},
    {"cq_off", &completion_offsets, FIELD_ON_SUCCESS})};

static const struct type wait_arguments = {STRUCT_OF(
    {"sigmask", SIGSET(IN, FIELD("sigmask_sz"), .width = 8)}, {"sigmask_sz", UINT},
    {"min_wait_usec", UINT}, {"ts", IN(TIMESPEC64, .width = 8)})};

#define ARGUMENT_FLAGS (K(IORING_ENTER_EXT_ARG) | K(IORING_ENTER_EXT_ARG_REG))
#define WAITING(flags, type) {NULL, flags, ARGUMENT_FLAGS, REST({"arg", type}, {"argsz", ULONG})}
static CONSTANTS(wait_forms, NULL,
    WAITING(K(IORING_ENTER_EXT_ARG), IN(&wait_arguments)),
    WAITING(K(IORING_ENTER_EXT_ARG_REG), ULONG));

const struct syscall_row io_uring_syscalls[] = {
    SYSCALL("io_uring_setup", CLASS_DESC, FD,
        {"entries", UINT}, {"params", COMPLETED(&parameters)}),
    SYSCALL("io_uring_enter", CLASS_DESC | CLASS_SIGNAL, ULONG,
        {"fd", FD}, {"to_submit", UINT}, {"min_complete", UINT}, {"flags", FLAGS(ring_enter_flags)},
        {NULL, CHOICE(&wait_forms, REST({"sigset", SIGSET(IN, ARG(5))}, {"sigsetsize", ULONG}),
                      ARG(3))}),
    {0},
};
