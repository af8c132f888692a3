/* The kernel's older asynchronous I/O. */
#include "decode/syscalls/families.h"
#include "decode/syscalls/shared.h"
#include "decode/uapi/files.h"

static struct value *show_requests(struct decoder *decoder, const struct type *type,
                                   uint64_t address)
{
    bool is_negative = sign_extend(argument(decoder, 1), decoder->abi->word_size) < 0;
    return is_negative ? show_address(decoder, address) : show_pointer(decoder, type, address);
}

/* A priority or a descriptor that no flag has asked for. */
static struct value *show_if_set(struct decoder *decoder, const struct type *type, uint64_t number)
{
    return number ? show_as(decoder, type->width == 2 ? S16 : HEX, number) : NULL;
}

/* clang-format off */

static CONSTANTS(request_flags, "IOCB_FLAG_???", NAMES(IOCB_FLAG_RESFD, IOCB_FLAG_IOPRIO));

/* The rest of a request, from aio_buf on. */
#define NOTIFICATION \
    {"aio_flags", FLAGS(request_flags), FIELD_IF_NONZERO, FIXED(32)}, \
    {"aio_resfd", IF_ANY(K(IOCB_FLAG_RESFD), FD, SHOWN_BY(4, show_if_set), FIELD("aio_flags"))}
#define TRANSFER(buffer) \
    STRUCT({"aio_buf", buffer}, {"aio_nbytes", U64}, {"aio_offset", S64}, NOTIFICATION)
#define VECTORED(buffers) \
    STRUCT({"aio_buf", buffers}, {"aio_nbytes", U64, FIELD_HIDDEN}, {"aio_offset", S64}, NOTIFICATION)
/* The kernel refuses a size whose top bit is set, and never looks at the buffer. */
#define IF_VALID(transfer) IF_ANY(INT32_MIN, TRANSFER(HEX64), transfer, FIELD("size_high_half"))

static CONSTANTS(commands, "IOCB_CMD_???",
    NAMED(IOCB_CMD_PREAD, .type = TRANSFER(HEX64)),
    NAMED(IOCB_CMD_PWRITE,
          .type = IF_VALID(TRANSFER(IN_BYTES(FIELD("aio_nbytes"), .width = 8)))),
    NAMES(IOCB_CMD_FSYNC, IOCB_CMD_FDSYNC), {"IOCB_CMD_PREADX", 4},
    NAMED(IOCB_CMD_POLL, .type = STRUCT({"aio_buf", FLAGS_OF(8, poll_events)}, NOTIFICATION)),
    NAMED(IOCB_CMD_NOOP),
    NAMED(IOCB_CMD_PREADV,
     .type = IF_VALID(VECTORED(IN_ARRAY(&iovec_addresses, FIELD("aio_nbytes"), .width = 8)))),
    NAMED(IOCB_CMD_PWRITEV,
     .type = IF_VALID(VECTORED(POINTER(IN, IOVEC, .count = FIELD("aio_nbytes"), .width = 8)))));

#define PRIORITY IF_ANY(K(IOCB_FLAG_IOPRIO), SHOWN_BY(2, show_io_priority), \
                        SHOWN_BY(2, show_if_set), FIELD("aio_flags"))
#define REQUEST_HEAD                                                                           \
    {"aio_data", HEX64}, {"aio_key", UINT, FIELD_IF_NONZERO},                                  \
    {"aio_rw_flags", FLAGS(read_write_flags), FIELD_IF_NONZERO},                               \
    {"aio_lio_opcode", ENUM_OF(2, commands, .marks = MARK_RAW_UNSIGNED)},                      \
    {"aio_reqprio", PRIORITY},                                                                 \
    {"aio_fildes", FD}

static const struct type request = {STRUCT_OF(
    REQUEST_HEAD,
    {NULL, CHOICE(&commands, STRUCT(PAD(40)), FIELD("aio_lio_opcode"))},
    {"size_high_half", UINT, FIELD_HIDDEN, FIXED(36)},
    {"aio_flags", UINT, FIELD_HIDDEN, FIXED(56)})};

static const struct type cancelled_request = {STRUCT_OF(
    REQUEST_HEAD, PAD(32), {"aio_flags", UINT, FIELD_HIDDEN}, PAD(4))};

static const struct type event = {STRUCT_OF(
    {"data", HEX64}, {"obj", HEX64}, {"res", S64}, {"res2", S64})};

static const struct type mask_and_size = {STRUCT_OF(
    {"sigmask", SIGSET(IN, FIELD("sigsetsize"))}, {"sigsetsize", ULONG})};

#define GET_EVENTS(timeout)                                      \
    {"ctx_id", ADDR}, {"min_nr", LONG}, {"nr", LONG},            \
    {"events", OUT_ARRAY(&event, RESULT)}, {"timeout", IN(timeout)}

const struct syscall_row aio_syscalls[] = {
    SYSCALL("io_setup", CLASS_MEMORY, ULONG, {"nr_events", UINT}, {"ctx_idp", OUT(ADDR)}),
    SYSCALL("io_destroy", CLASS_MEMORY, ULONG, {"ctx_id", ADDR}),
    SYSCALL("io_submit", 0, ULONG, {"ctx_id", ADDR}, {"nr", LONG},
        {"iocbpp", IN_ARRAY(IN(&request), ARG(1), .show = show_requests)}),
    SYSCALL("io_cancel", 0, ULONG,
        {"ctx_id", ADDR}, {"iocb", IN(&cancelled_request)}, {"result", OUT(&event)}),
    SYSCALL("io_getevents", 0, ULONG, GET_EVENTS(TIMESPEC)),
    SYSCALL("io_pgetevents", 0, ULONG, GET_EVENTS(TIMESPEC), {"sig", IN(&mask_and_size)}),
    SYSCALL("io_pgetevents_time64", 0, ULONG, GET_EVENTS(TIMESPEC64), {"sig", IN(&mask_and_size)}),
    {0},
};

/* clang-format on */
