/* io_uring: making a ring, entering it and registering things with it. */
#include "decode/syscalls/families.h"
#include "decode/syscalls/shared.h"

/* clang-format off */

static CONSTANTS(setup_flags, "IORING_SETUP_???",
    {"IORING_SETUP_IOPOLL", 0x1}, {"IORING_SETUP_SQPOLL", 0x2}, {"IORING_SETUP_SQ_AFF", 0x4},
    {"IORING_SETUP_CQSIZE", 0x8}, {"IORING_SETUP_CLAMP", 0x10}, {"IORING_SETUP_ATTACH_WQ", 0x20},
    {"IORING_SETUP_R_DISABLED", 0x40}, {"IORING_SETUP_SUBMIT_ALL", 0x80},
    {"IORING_SETUP_COOP_TASKRUN", 0x100}, {"IORING_SETUP_TASKRUN_FLAG", 0x200},
    {"IORING_SETUP_SQE128", 0x400}, {"IORING_SETUP_CQE32", 0x800},
    {"IORING_SETUP_SINGLE_ISSUER", 0x1000}, {"IORING_SETUP_DEFER_TASKRUN", 0x2000},
    {"IORING_SETUP_NO_MMAP", 0x4000}, {"IORING_SETUP_REGISTERED_FD_ONLY", 0x8000},
    {"IORING_SETUP_NO_SQARRAY", 0x10000}, {"IORING_SETUP_HYBRID_IOPOLL", 0x20000},
    {"IORING_SETUP_CQE_MIXED", 0x40000}, {"IORING_SETUP_SQE_MIXED", 0x80000},
    {"IORING_SETUP_SQ_REWIND", 0x100000});

static CONSTANTS(features, "IORING_FEAT_???",
    {"IORING_FEAT_SINGLE_MMAP", 0x1}, {"IORING_FEAT_NODROP", 0x2},
    {"IORING_FEAT_SUBMIT_STABLE", 0x4}, {"IORING_FEAT_RW_CUR_POS", 0x8},
    {"IORING_FEAT_CUR_PERSONALITY", 0x10}, {"IORING_FEAT_FAST_POLL", 0x20},
    {"IORING_FEAT_POLL_32BITS", 0x40}, {"IORING_FEAT_SQPOLL_NONFIXED", 0x80},
    {"IORING_FEAT_EXT_ARG", 0x100}, {"IORING_FEAT_NATIVE_WORKERS", 0x200},
    {"IORING_FEAT_RSRC_TAGS", 0x400}, {"IORING_FEAT_CQE_SKIP", 0x800},
    {"IORING_FEAT_LINKED_FILE", 0x1000}, {"IORING_FEAT_REG_REG_RING", 0x2000},
    {"IORING_FEAT_RECVSEND_BUNDLE", 0x4000}, {"IORING_FEAT_MIN_TIMEOUT", 0x8000},
    {"IORING_FEAT_RW_ATTR", 0x10000}, {"IORING_FEAT_NO_IOWAIT", 0x20000});

static CONSTANTS(enter_flags, "IORING_ENTER_???",
    {"IORING_ENTER_GETEVENTS", 0x1}, {"IORING_ENTER_SQ_WAKEUP", 0x2}, {"IORING_ENTER_SQ_WAIT", 0x4},
    {"IORING_ENTER_EXT_ARG", 0x8}, {"IORING_ENTER_REGISTERED_RING", 0x10},
    {"IORING_ENTER_ABS_TIMER", 0x20}, {"IORING_ENTER_EXT_ARG_REG", 0x40},
    {"IORING_ENTER_NO_IOWAIT", 0x80});

static CONSTANTS(operations, "IORING_OP_???",
    {"IORING_OP_NOP", 0}, {"IORING_OP_READV", 1}, {"IORING_OP_WRITEV", 2}, {"IORING_OP_FSYNC", 3},
    {"IORING_OP_READ_FIXED", 4}, {"IORING_OP_WRITE_FIXED", 5}, {"IORING_OP_POLL_ADD", 6},
    {"IORING_OP_POLL_REMOVE", 7}, {"IORING_OP_SYNC_FILE_RANGE", 8}, {"IORING_OP_SENDMSG", 9},
    {"IORING_OP_RECVMSG", 10}, {"IORING_OP_TIMEOUT", 11}, {"IORING_OP_TIMEOUT_REMOVE", 12},
    {"IORING_OP_ACCEPT", 13}, {"IORING_OP_ASYNC_CANCEL", 14}, {"IORING_OP_LINK_TIMEOUT", 15},
    {"IORING_OP_CONNECT", 16}, {"IORING_OP_FALLOCATE", 17}, {"IORING_OP_OPENAT", 18},
    {"IORING_OP_CLOSE", 19}, {"IORING_OP_FILES_UPDATE", 20}, {"IORING_OP_STATX", 21},
    {"IORING_OP_READ", 22}, {"IORING_OP_WRITE", 23}, {"IORING_OP_FADVISE", 24},
    {"IORING_OP_MADVISE", 25}, {"IORING_OP_SEND", 26}, {"IORING_OP_RECV", 27},
    {"IORING_OP_OPENAT2", 28}, {"IORING_OP_EPOLL_CTL", 29}, {"IORING_OP_SPLICE", 30},
    {"IORING_OP_PROVIDE_BUFFERS", 31}, {"IORING_OP_REMOVE_BUFFERS", 32}, {"IORING_OP_TEE", 33},
    {"IORING_OP_SHUTDOWN", 34}, {"IORING_OP_RENAMEAT", 35}, {"IORING_OP_UNLINKAT", 36},
    {"IORING_OP_MKDIRAT", 37}, {"IORING_OP_SYMLINKAT", 38}, {"IORING_OP_LINKAT", 39},
    {"IORING_OP_MSG_RING", 40}, {"IORING_OP_FSETXATTR", 41}, {"IORING_OP_SETXATTR", 42},
    {"IORING_OP_FGETXATTR", 43}, {"IORING_OP_GETXATTR", 44}, {"IORING_OP_SOCKET", 45},
    {"IORING_OP_URING_CMD", 46}, {"IORING_OP_SEND_ZC", 47}, {"IORING_OP_SENDMSG_ZC", 48},
    {"IORING_OP_READ_MULTISHOT", 49}, {"IORING_OP_WAITID", 50}, {"IORING_OP_FUTEX_WAIT", 51},
    {"IORING_OP_FUTEX_WAKE", 52}, {"IORING_OP_FUTEX_WAITV", 53}, {"IORING_OP_FIXED_FD_INSTALL", 54},
    {"IORING_OP_FTRUNCATE", 55}, {"IORING_OP_BIND", 56}, {"IORING_OP_LISTEN", 57},
    {"IORING_OP_RECV_ZC", 58}, {"IORING_OP_EPOLL_WAIT", 59}, {"IORING_OP_READV_FIXED", 60},
    {"IORING_OP_WRITEV_FIXED", 61}, {"IORING_OP_PIPE", 62}, {"IORING_OP_NOP128", 63},
    {"IORING_OP_URING_CMD128", 64});

enum {
    SETUP_ATTACH_WQ = 0x20,
    ENTER_EXT_ARG = 0x8,
    ENTER_EXT_ARG_REG = 0x40,
    SKIPPED_FILE = -2
};
#define USE_REGISTERED_RING 0x80000000U

#define RESERVED(name, type)           {name, type, FIELD_IF_NONZERO}
#define RESERVED_ARRAY(name, type, n)  RESERVED(name, ARRAY(type, n, .flags = TYPE_WHOLE))
#define OPERATION                      ENUM_OF(1, operations, .marks = MARK_RAW_UNSIGNED)

static const struct type submission_offsets = {STRUCT_OF(
    {"head", UINT}, {"tail", UINT}, {"ring_mask", UINT}, {"ring_entries", UINT}, {"flags", UINT},
    {"dropped", UINT}, {"array", UINT}, RESERVED("resv1", HEX), {"user_addr", HEX64})};

static const struct type completion_offsets = {STRUCT_OF(
    {"head", UINT}, {"tail", UINT}, {"ring_mask", UINT}, {"ring_entries", UINT}, {"overflow", UINT},
    {"cqes", UINT}, {"flags", UINT}, RESERVED("resv1", HEX), {"user_addr", HEX64})};

/* What the caller gives comes first, and then what the kernel fills in. */
static const struct type parameters = {STRUCT_OF(
    {"flags", FLAGS(setup_flags), .at = FIXED(8)}, {"sq_thread_cpu", HEX}, {"sq_thread_idle", UINT},
    {"wq_fd", IF_ANY(SETUP_ATTACH_WQ, FD, VOID, FIELD("flags")), .at = FIXED(24)},
    RESERVED_ARRAY("resv", HEX, 3),
    {"sq_entries", UINT, FIELD_ON_SUCCESS, FIXED(0)}, {"cq_entries", UINT, FIELD_ON_SUCCESS},
    {"features", FLAGS(features), FIELD_ON_SUCCESS, FIXED(20)},
    {"sq_off", &submission_offsets, FIELD_ON_SUCCESS, FIXED(40)},
    {"cq_off", &completion_offsets, FIELD_ON_SUCCESS})};

static const struct type wait_arguments = {STRUCT_OF(
    {"sigmask", SIGSET(IN, FIELD("sigmask_sz"), .width = 8)}, {"sigmask_sz", UINT},
    {"min_wait_usec", UINT}, {"ts", IN(TIMESPEC64, .width = 8)})};

static CONSTANTS(wait_forms, NULL,
    {NULL, ENTER_EXT_ARG, ENTER_EXT_ARG | ENTER_EXT_ARG_REG,
     REST({"arg", IN(&wait_arguments)}, {"argsz", ULONG})});

/* clang-format on */

static struct value *show_registered_file(struct decoder *decoder, UNUSED const struct type *type,
                                          uint64_t fd)
{
    if ((int)fd == SKIPPED_FILE)
        return marked(show_symbol(decoder, fd, "IORING_REGISTER_FILES_SKIP"), MARK_RAW_SIGNED);
    return show_fd(decoder, (int)fd);
}

static struct value *show_worker_limits(struct decoder *decoder, const struct type *type,
                                        uint64_t address)
{
    static const char *const names[] = {"IO_WQ_BOUND", "IO_WQ_UNBOUND"};
    struct value *limits = show_pointer(decoder, type, address);
    struct value *limit = limits->first;
    for (size_t i = 0; i < COUNT_OF(names) && limit && limit->kind != VALUE_MORE; i++) {
        marked(limit, MARK_INDEXED)->name = names[i];
        limit = limit->next;
    }
    return limits;
}

static struct value *show_probe(struct decoder *decoder, const struct type *type, uint64_t address);
static struct value *show_opcode(struct decoder *decoder, const struct type *type, uint64_t opcode);

/* clang-format off */

#define FILE_SLOT SHOWN_BY(4, show_registered_file, .flags = TYPE_DESCRIPTOR | TYPE_SIGNED)
#define COUNTED(item) IN_ARRAY(item, INT_ARG(3))

static CONSTANTS(operation_flags, "IO_URING_OP_???", {"IO_URING_OP_SUPPORTED", 0x1});
static const struct type probe_header = {STRUCT_OF(
    {"last_op", OPERATION}, {"ops_len", U8}, RESERVED("resv", HEX16),
    RESERVED_ARRAY("resv2", HEX, 3))};
static const struct type probed_operation = {STRUCT_OF(
    {"op", OPERATION}, RESERVED("resv", HEX8), {"flags", FLAGS_OF(2, operation_flags)},
    RESERVED("resv2", HEX))};

static const struct type files_update = {STRUCT_OF(
    {"offset", UINT}, RESERVED("resv", HEX), {"fds", IN_ARRAY(FILE_SLOT, INT_ARG(3), .width = 8)})};

static CONSTANTS(resource_flags, "IORING_RSRC_REGISTER_???", {"IORING_RSRC_REGISTER_SPARSE", 0x1});

#define DATA_AND_TAGS(item)                                \
    {"data", IN_ARRAY(item, FIELD("nr"), .width = 8)},     \
    {"tags", IN_ARRAY(HEX64, FIELD("nr"), .width = 8)}
#define RESOURCES(item) IN_SIZED(STRUCT(                                           \
    {"nr", UINT}, {"flags", FLAGS(resource_flags)}, RESERVED("resv2", HEX64),      \
    DATA_AND_TAGS(item)), INT_ARG(3), .least = 32)
#define RESOURCES_UPDATE(item) IN_SIZED(STRUCT(                                    \
    {"offset", UINT}, RESERVED("resv", HEX), DATA_AND_TAGS(item), {"nr", UINT},    \
    RESERVED("resv2", HEX)), INT_ARG(3), .least = 32)

static const struct type ring_to_register = {STRUCT_OF(
    {"offset", UINT}, RESERVED("resv", HEX), {"data", FD}, PAD(4))};
static const struct type ring_to_unregister = {STRUCT_OF(
    {"offset", UINT}, RESERVED("resv", HEX), RESERVED("data", HEX64))};

static CONSTANTS(buffer_ring_flags, "IOU_PBUF_RING_???", {"IOU_PBUF_RING_MMAP", 0x1},
    {"IOU_PBUF_RING_INC", 0x2});
static const struct type buffer_ring = {STRUCT_OF(
    {"ring_addr", ADDR64}, {"ring_entries", UINT}, {"bgid", U16},
    {"flags", FLAGS_OF(2, buffer_ring_flags)}, {"min_left", UINT}, RESERVED_ARRAY("resv", HEX, 5))};

static CONSTANTS(cancel_flags, "IORING_ASYNC_CANCEL_???",
    {"IORING_ASYNC_CANCEL_ALL", 0x1}, {"IORING_ASYNC_CANCEL_FD", 0x2},
    {"IORING_ASYNC_CANCEL_ANY", 0x4}, {"IORING_ASYNC_CANCEL_FD_FIXED", 0x8},
    {"IORING_ASYNC_CANCEL_USERDATA", 0x10}, {"IORING_ASYNC_CANCEL_OP", 0x20});
static const struct type cancellation = {STRUCT_OF(
    {"addr", ADDR64}, {"fd", FD}, {"flags", FLAGS(cancel_flags)}, {"timeout", TIMESPEC64},
    {"opcode", OPERATION}, RESERVED_ARRAY("pad", HEX8, 7), RESERVED_ARRAY("pad2", HEX64, 3))};

static const struct type file_range = {STRUCT_OF(
    {"off", UINT}, {"len", UINT}, RESERVED("resv", HEX64))};

static CONSTANTS(clone_flags, "IORING_REGISTER_???",
    {"IORING_REGISTER_SRC_REGISTERED", 0x1}, {"IORING_REGISTER_DST_REPLACE", 0x2});
static const struct type buffers_clone = {STRUCT_OF(
    {"src_fd", FD}, {"flags", FLAGS(clone_flags)}, {"src_off", UINT}, {"dst_off", UINT},
    {"nr", UINT}, RESERVED_ARRAY("pad", HEX, 3))};

static const struct constants opcodes;

static CONSTANTS(entry_flags, "IOSQE_???",
    {"IOSQE_FIXED_FILE", 0x1}, {"IOSQE_IO_DRAIN", 0x2}, {"IOSQE_IO_LINK", 0x4},
    {"IOSQE_IO_HARDLINK", 0x8}, {"IOSQE_ASYNC", 0x10}, {"IOSQE_BUFFER_SELECT", 0x20},
    {"IOSQE_CQE_SKIP_SUCCESS", 0x40});
static CONSTANTS(restrictions, "IORING_RESTRICTION_???",
    {"IORING_RESTRICTION_REGISTER_OP", 0, .type = STRUCT({"register_op", ENUM_OF(1, opcodes)})},
    {"IORING_RESTRICTION_SQE_OP", 1, .type = STRUCT({"sqe_op", OPERATION})},
    {"IORING_RESTRICTION_SQE_FLAGS_ALLOWED", 2,
     .type = STRUCT({"sqe_flags", FLAGS_OF(1, entry_flags)})},
    {"IORING_RESTRICTION_SQE_FLAGS_REQUIRED", 3,
     .type = STRUCT({"sqe_flags", FLAGS_OF(1, entry_flags)})});
static const struct type restriction = {STRUCT_OF(
    {"opcode", ENUM_OF(2, restrictions)},
    {NULL, CHOICE(&restrictions, STRUCT({"op", HEX8}), FIELD("opcode"))}, RESERVED("resv", HEX8),
    RESERVED_ARRAY("resv2", HEX, 3))};

static CONSTANTS(opcodes, "IORING_REGISTER_???",
    {"IORING_REGISTER_BUFFERS", 0, .type = COUNTED(&iovec_addresses)},
    {"IORING_REGISTER_FILES", 2, .type = COUNTED(FD)},
    {"IORING_REGISTER_EVENTFD", 4, .type = COUNTED(FD)},
    {"IORING_REGISTER_FILES_UPDATE", 6, .type = IN(&files_update)},
    {"IORING_REGISTER_EVENTFD_ASYNC", 7, .type = COUNTED(FD)},
    {"IORING_REGISTER_PROBE", 8, .type = HOOK(OUT, show_probe)},
    {"IORING_REGISTER_RESTRICTIONS", 11, .type = COUNTED(&restriction)},
    {"IORING_REGISTER_FILES2", 13, .type = RESOURCES(FD)},
    {"IORING_REGISTER_FILES_UPDATE2", 14, .type = RESOURCES_UPDATE(FILE_SLOT)},
    {"IORING_REGISTER_BUFFERS2", 15, .type = RESOURCES(&iovec_addresses)},
    {"IORING_REGISTER_BUFFERS_UPDATE", 16, .type = RESOURCES_UPDATE(&iovec_addresses)},
    {"IORING_REGISTER_IOWQ_AFF", 17, .type = CPU_MASK(IN, INT_ARG(3))},
    {"IORING_REGISTER_IOWQ_MAX_WORKERS", 19, .type = REST(
        {"arg", IN_ARRAY(UINT, INT_ARG(3), .show = show_worker_limits)},
        {"arg", OUT_ARRAY(UINT, INT_ARG(3), .show = show_worker_limits, .marks = MARK_AMENDS),
         .at = ARG(2)},
        {"nr_args", UINT})},
    {"IORING_REGISTER_RING_FDS", 20, .type = COUNTED(&ring_to_register)},
    {"IORING_UNREGISTER_RING_FDS", 21, .type = COUNTED(&ring_to_unregister)},
    {"IORING_REGISTER_PBUF_RING", 22, .type = IN(&buffer_ring)},
    {"IORING_UNREGISTER_PBUF_RING", 23, .type = IN(&buffer_ring)},
    {"IORING_REGISTER_SYNC_CANCEL", 24, .type = IN(&cancellation)},
    {"IORING_REGISTER_FILE_ALLOC_RANGE", 25, .type = IN(&file_range)},
    {"IORING_REGISTER_CLONE_BUFFERS", 30, .type = IN(&buffers_clone)},

    {"IORING_UNREGISTER_BUFFERS", 1}, {"IORING_UNREGISTER_FILES", 3},
    {"IORING_UNREGISTER_EVENTFD", 5}, {"IORING_REGISTER_PERSONALITY", 9},
    {"IORING_UNREGISTER_PERSONALITY", 10}, {"IORING_REGISTER_ENABLE_RINGS", 12},
    {"IORING_UNREGISTER_IOWQ_AFF", 18}, {"IORING_REGISTER_PBUF_STATUS", 26},
    {"IORING_REGISTER_NAPI", 27}, {"IORING_UNREGISTER_NAPI", 28}, {"IORING_REGISTER_CLOCK", 29},
    {"IORING_REGISTER_SEND_MSG_RING", 31}, {"IORING_REGISTER_ZCRX_IFQ", 32},
    {"IORING_REGISTER_RESIZE_RINGS", 33}, {"IORING_REGISTER_MEM_REGION", 34},
    {"IORING_REGISTER_QUERY", 35}, {"IORING_REGISTER_ZCRX_CTRL", 36},
    {"IORING_REGISTER_BPF_FILTER", 37});

const struct syscall_row io_uring_syscalls[] = {
    SYSCALL("io_uring_setup", CLASS_DESC, FD,
        {"entries", UINT}, {"params", POINTER(LATE, ONE, .target = &parameters)}),
    SYSCALL("io_uring_enter", CLASS_DESC | CLASS_SIGNAL, ULONG,
        {"fd", FD}, {"to_submit", UINT}, {"min_complete", UINT}, {"flags", FLAGS(enter_flags)},
        {NULL, CHOICE(&wait_forms, REST({"sigset", SIGSET(IN, ARG(5))}, {"sigsetsize", ULONG}),
                      ARG(3))}),
    SYSCALL("io_uring_register", CLASS_DESC | CLASS_MEMORY, ULONG,
        {"fd", IF_ANY(USE_REGISTERED_RING, UINT, FD, ARG(1))}, {"opcode", SHOWN_BY(4, show_opcode)},
        {"arg", CHOICE(&opcodes, ADDR, ARG(1), .mask = ~USE_REGISTERED_RING)}, {"nr_args", UINT}),
    {0},
};

/* clang-format on */

static struct value *show_probe(struct decoder *decoder, UNUSED const struct type *type,
                                uint64_t address)
{
    struct record header;
    if (!fetch_record(decoder, &probe_header, address, &header))
        return show_address(decoder, address);
    struct value *probe = show_members(decoder, &header);
    uint64_t count =
        min_u64(record_number(decoder, &header, "ops_len"), (uint32_t)argument(decoder, 3));
    value_add(probe, "ops",
              show_array_at(decoder, &probed_operation, address + header.size, count));
    return probe;
}

static struct value *show_opcode(struct decoder *decoder, UNUSED const struct type *type,
                                 uint64_t opcode)
{
    struct value *flag = NULL;
    if (opcode & USE_REGISTERED_RING)
        flag = show_symbol(decoder, USE_REGISTERED_RING, "IORING_REGISTER_USE_REGISTERED_RING");
    return show_joined(decoder, show_enum(decoder, &opcodes, opcode & ~USE_REGISTERED_RING), "|",
                       flag);
}
