/* The ioctls of block devices: any, loop devices, network block devices and ATA drives. */
#include "decode/syscalls/ioctl/ioctl.h"
#include "decode/uapi/storage.h"

#include "arch/layouts.h"

#include <errno.h>

enum {
    SECTOR_SIZE = 512
};

/* clang-format off */

static CONSTANTS(partition_operations, "BLKPG_???", ALL(BLKPG_, "*_PARTITION"));

static const struct type partition = {STRUCT_OF(
    {"start", S64}, {"length", S64}, {"pno", INT}, {"devname", CHARS(64)}, {"volname", CHARS(64)})};

static const struct type partition_request = {STRUCT_OF(
    {"op", ENUM(partition_operations)}, {"flags", INT}, {"datalen", INT},
    {"data", IN(&partition)})};

static const struct type trace_setup = {STRUCT_OF(
    {"act_mask", U16, .at = FIXED(32)}, {"buf_size", UINT}, {"buf_nr", UINT}, {"start_lba", U64},
    {"end_lba", U64}, {"pid", PID}, {"name", CHARS(32), FIELD_ON_SUCCESS, FIXED(0)})};

#define RANGE IN(WHOLE_ARRAY(U64, 2))

CONSTANTS(block_ioctls, NULL,
    CASE(BLKGETSIZE64, OUT(U64)), CASE(BLKGETSIZE, OUT(ULONG)), CASE(BLKGETDISKSEQ, OUT(U64)),
    CASE(BLKBSZGET, &int_out), CASE(BLKBSZSET, &int_in),
    CASE(BLKSSZGET, &int_out), CASE(BLKPBSZGET, &uint_out),
    CASE(BLKIOMIN, &uint_out), CASE(BLKIOOPT, &uint_out), CASE(BLKALIGNOFF, &int_out),
    CASE(BLKSECTGET, OUT(U16)), CASE(BLKROTATIONAL, OUT(U16)), CASE(BLKDISCARDZEROES, &uint_out),
    CASE(BLKROGET, &int_out), CASE(BLKROSET, &int_in),
    CASE(BLKRAGET, OUT(LONG)), CASE(BLKRASET, ULONG),
    CASE(BLKFRAGET, OUT(LONG)), CASE(BLKFRASET, ULONG),
    CASE(BLKGETZONESZ, &uint_out), CASE(BLKGETNRZONES, &uint_out),
    CASE(BLKDISCARD, RANGE), CASE(BLKSECDISCARD, RANGE), CASE(BLKZEROOUT, RANGE),
    CASE(BLKPG, IN(&partition_request)), CASE(BLKRRPART, NO_ARGUMENT), CASE(BLKFLSBUF, NO_ARGUMENT),
    CASE(BLKTRACESETUP, COMPLETED(&trace_setup)), CASE(BLKTRACESTART, NO_ARGUMENT),
    CASE(BLKTRACESTOP, NO_ARGUMENT), CASE(BLKTRACETEARDOWN, NO_ARGUMENT));

/* The kernel has dropped the flag for address space operations. */
static CONSTANTS(loop_flags, "LO_FLAGS_???",
    NAMED(LO_FLAGS_READ_ONLY), {"LO_FLAGS_USE_AOPS", 2},
    NAMES(LO_FLAGS_AUTOCLEAR, LO_FLAGS_PARTSCAN, LO_FLAGS_DIRECT_IO));
static CONSTANTS(ciphers, "LO_CRYPT_???", ALL(LO_CRYPT_));

#define IF_ENCRYPTED(type) \
    IF_VERBOSE(type, IF_ANY(UINT32_MAX, type, VOID, FIELD("lo_encrypt_type")))
#define CIPHER_AND_FLAGS                                  \
    {"lo_encrypt_type", IF_ENCRYPTED(ENUM(ciphers))},     \
    {"lo_encrypt_key_size", IF_ENCRYPTED(UINT)}, {"lo_flags", FLAGS(loop_flags)}
#define LOOP_NAME CHARS(K(LO_NAME_SIZE))
#define LOOP_KEY \
    {"lo_encrypt_key", IF_ENCRYPTED(BYTES(K(LO_KEY_SIZE), .bound = FIELD("lo_encrypt_key_size")))}
#define OLD_DEVICE BY_WORD_SIZE(DEVICE_OF(PORT_OLD_DEVICE_SIZE), DEVICE_OF(2))

static const struct type loop_status = {STRUCT_OF(
    {"lo_number", INT}, {"lo_device", OLD_DEVICE, FIELD_VERBOSE},
    {"lo_inode", ULONG, FIELD_VERBOSE},
    {"lo_rdevice", OLD_DEVICE, FIELD_VERBOSE}, {"lo_offset", HEX}, CIPHER_AND_FLAGS,
    {"lo_name", LOOP_NAME}, LOOP_KEY, {"lo_init", WHOLE_ARRAY(HEX_LONG, 2), FIELD_VERBOSE},
    {"reserved", WHOLE_ARRAY(HEX8, 4), FIELD_VERBOSE})};

static const struct type loop_status64 = {STRUCT_OF(
    {"lo_device", DEVICE_OF(8), FIELD_VERBOSE}, {"lo_inode", U64, FIELD_VERBOSE},
    {"lo_rdevice", DEVICE_OF(8), FIELD_VERBOSE}, {"lo_offset", HEX64},
    {"lo_sizelimit", U64, FIELD_VERBOSE}, {"lo_number", UINT}, CIPHER_AND_FLAGS,
    {"lo_file_name", LOOP_NAME}, {"lo_crypt_name", IF_ENCRYPTED(LOOP_NAME)}, LOOP_KEY,
    {"lo_init", WHOLE_ARRAY(HEX64, 2), FIELD_VERBOSE})};

CONSTANTS(loop_ioctls, NULL,
    CASE(LOOP_SET_FD, FD), CASE(LOOP_CHANGE_FD, FD), CASE(LOOP_CLR_FD, NO_ARGUMENT),
    CASE(LOOP_SET_STATUS, IN(&loop_status)), CASE(LOOP_GET_STATUS, OUT(&loop_status)),
    CASE(LOOP_SET_STATUS64, IN(&loop_status64)), CASE(LOOP_GET_STATUS64, OUT(&loop_status64)),
    CASE(LOOP_CONFIGURE, IN(STRUCT(
        {"fd", FD}, {"block_size", UINT}, {"info", &loop_status64},
        SPARE_WHOLE("__reserved", HEX64, 8)))),
    CASE(LOOP_SET_CAPACITY, NO_ARGUMENT), CASE(LOOP_SET_DIRECT_IO, ULONG),
    CASE(LOOP_SET_BLOCK_SIZE, ULONG),
    CASE(LOOP_CTL_ADD, INT), CASE(LOOP_CTL_REMOVE, INT), CASE(LOOP_CTL_GET_FREE, NO_ARGUMENT));

static CONSTANTS(nbd_flags, "NBD_FLAG_???",
    NAMES(NBD_FLAG_HAS_FLAGS, NBD_FLAG_READ_ONLY, NBD_FLAG_SEND_FLUSH, NBD_FLAG_SEND_FUA,
          NBD_FLAG_ROTATIONAL, NBD_FLAG_SEND_TRIM, NBD_FLAG_SEND_WRITE_ZEROES),
    /* Only the protocol has these. */
    {"NBD_FLAG_SEND_DF", 1 << 7}, NAMED(NBD_FLAG_CAN_MULTI_CONN), {"NBD_FLAG_SEND_RESIZE", 1 << 9},
    {"NBD_FLAG_SEND_CACHE", 1 << 10});

CONSTANTS(nbd_ioctls, NULL,
    CASE(NBD_SET_SOCK, FD), CASE(NBD_SET_FLAGS, FLAGS(nbd_flags)), CASE(NBD_SET_TIMEOUT, ULONG),
    CASE(NBD_SET_BLKSIZE, ULONG), CASE(NBD_SET_SIZE, ULONG), CASE(NBD_SET_SIZE_BLOCKS, ULONG),
    CASE(NBD_DO_IT, NO_ARGUMENT), CASE(NBD_DISCONNECT, NO_ARGUMENT),
    CASE(NBD_CLEAR_SOCK, NO_ARGUMENT), CASE(NBD_CLEAR_QUE, NO_ARGUMENT),
    CASE(NBD_PRINT_DEBUG, NO_ARGUMENT));

static CONSTANTS(drive_commands, "ATA_CMD_???", ALL(ATA_CMD_, "+/ata.h"),
    NAMES(ATA_CMD_READ_NATIVE_MAX, ATA_CMD_SET_MAX));
static CONSTANTS(bus_states, "BUSSTATE_???", ALL(BUSSTATE_));
static CONSTANTS(nice_flags, "IDE_NICE_???",
    BIT_NAMED(IDE_NICE_DSC_OVERLAP), BIT_NAMED(IDE_NICE_ATAPI_OVERLAP), BIT_NAMED(IDE_NICE_1),
    BIT_NAMED(IDE_NICE_0), BIT_NAMED(IDE_NICE_2));

static const struct type drive_command = {STRUCT_OF(
    {"command", ENUM_OF(1, drive_commands)}, {"sector_number", U8}, {"feature", U8},
    {"sector_count", U8})};
static const struct type drive_reply = {STRUCT_OF(
    {"status", HEX8}, {"error", U8}, {"nsector", U8}, {"sector_count", U8, FIELD_HIDDEN},
    {"buf", IF_ANY(UINT8_MAX,
                   TRAILING(HEX_DATA(IN, FIELD("sector_count"), .scale = FIXED(SECTOR_SIZE))),
                   VOID, FIELD("sector_count"))})};

/* clang-format on */

/* A drive that refuses a command says why. */
static struct value *show_drive_command(struct decoder *decoder, UNUSED const struct type *type,
                                        uint64_t address)
{
    if (!decoder->exiting)
        return show_at(decoder, &drive_command, address);
    if (decoder->error && decoder->error != EIO)
        return NULL;
    return show_at(decoder, &drive_reply, address);
}

/* clang-format off */

#define GETS(name) CALLED(name, OUT(ULONG))
#define SETS(name) CALLED(name, ULONG)
#define THREE_INTS CALLED("arg", IN_ARRAY(HEX, FIXED(3)))

CONSTANTS(drive_ioctls, NULL,
    CASE(HDIO_GETGEO, OUT(STRUCT(
        {"heads", U8}, {"sectors", U8}, {"cylinders", U16}, {"start", ULONG}))),
    CASE(HDIO_DRIVE_CMD, POINTER(AMENDED, ONE, .target = &drive_command,
                                 .show = show_drive_command, .flags = TYPE_AMENDED_ANYWAY)),
    CASE(HDIO_GET_IDENTITY, CALLED("identity", OUT_BYTES(FIXED(SECTOR_SIZE)))),
    CASE(HDIO_OBSOLETE_IDENTITY, CALLED("identity", OUT_BYTES(FIXED(142)))),
    CASE(HDIO_GET_UNMASKINTR, GETS("unmaskintr")), CASE(HDIO_SET_UNMASKINTR, SETS("unmaskintr")),
    CASE(HDIO_GET_MULTCOUNT, GETS("multcount")), CASE(HDIO_SET_MULTCOUNT, SETS("multcount")),
    CASE(HDIO_GET_KEEPSETTINGS, GETS("keep_settings")),
    CASE(HDIO_SET_KEEPSETTINGS, SETS("keep_settings")),
    CASE(HDIO_GET_32BIT, GETS("arg")), CASE(HDIO_SET_32BIT, SETS("arg")),
    CASE(HDIO_GET_NOWERR, GETS("arg")), CASE(HDIO_SET_NOWERR, SETS("arg")),
    CASE(HDIO_GET_DMA, GETS("arg")), CASE(HDIO_SET_DMA, SETS("arg")),
    CASE(HDIO_GET_WCACHE, GETS("arg")), CASE(HDIO_SET_WCACHE, SETS("arg")),
    CASE(HDIO_GET_ACOUSTIC, GETS("arg")), CASE(HDIO_SET_ACOUSTIC, SETS("arg")),
    CASE(HDIO_GET_ADDRESS, GETS("arg")), CASE(HDIO_SET_ADDRESS, SETS("arg")),
    CASE(HDIO_SET_PIO_MODE, SETS("arg")), CASE(HDIO_UNREGISTER_HWIF, SETS("arg")),
    CASE(HDIO_GET_NICE, CALLED("arg", OUT(FLAGS_OF(WORD, nice_flags)))),
    CASE(HDIO_SET_NICE, CALLED("arg", FLAGS_OF(WORD, nice_flags))),
    CASE(HDIO_GET_BUSSTATE, CALLED("arg", OUT(ENUM_OF(WORD, bus_states)))),
    CASE(HDIO_SET_BUSSTATE, CALLED("arg", ENUM_OF(WORD, bus_states))),
    CASE(HDIO_DRIVE_RESET, THREE_INTS), CASE(HDIO_SCAN_HWIF, THREE_INTS));

/* clang-format on */
