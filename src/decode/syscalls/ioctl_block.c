/* The ioctls of block devices. */
#include "decode/syscalls/ioctl.h"
#include "decode/uapi/ioctl.h"

/* clang-format off */

static CONSTANTS(partition_operations, "BLKPG_???",
    NAMES(BLKPG_ADD_PARTITION, BLKPG_DEL_PARTITION, BLKPG_RESIZE_PARTITION));

static const struct type partition = {STRUCT_OF(
    {"start", S64}, {"length", S64}, {"pno", INT}, {"devname", CHARS(64)}, {"volname", CHARS(64)})};

static const struct type partition_request = {STRUCT_OF(
    {"op", ENUM(partition_operations)}, {"flags", INT}, {"datalen", INT},
    {"data", IN(&partition)})};

static const struct type trace_setup = {STRUCT_OF(
    {"act_mask", U16, .at = FIXED(32)}, {"buf_size", UINT}, {"buf_nr", UINT}, {"start_lba", U64},
    {"end_lba", U64}, {"pid", PID}, {"name", CHARS(32), FIELD_ON_SUCCESS, FIXED(0)})};

#define RANGE IN(ARRAY(U64, 2, .flags = TYPE_WHOLE))

/* A request whose number has the size of a long in it is here in both sizes. */
CONSTANTS(block_ioctls, NULL,
    {"BLKGETSIZE64", 0x80081272, .type = OUT(U64)},
    {"BLKGETSIZE64", 0x80041272, .type = OUT(U64)},
    {"BLKBSZGET", 0x80081270, .type = OUT(INT)},
    {"BLKBSZGET", 0x80041270, .type = OUT(INT)},
    {"BLKBSZSET", 0x40081271, .type = IN(INT)},
    {"BLKBSZSET", 0x40041271, .type = IN(INT)},
    {"BLKGETSIZE", 0x1260, .type = OUT(ULONG)},
    {"BLKSSZGET", 0x1268, .type = OUT(INT)},
    {"BLKPBSZGET", 0x127b, .type = OUT(UINT)},
    {"BLKIOMIN", 0x1278, .type = OUT(UINT)},
    {"BLKIOOPT", 0x1279, .type = OUT(UINT)},
    {"BLKALIGNOFF", 0x127a, .type = OUT(INT)},
    {"BLKSECTGET", 0x1267, .type = OUT(U16)},
    {"BLKROTATIONAL", 0x127e, .type = OUT(U16)},
    {"BLKDISCARDZEROES", 0x127c, .type = OUT(UINT)},
    {"BLKROGET", 0x125e, .type = OUT(INT)},
    {"BLKROSET", 0x125d, .type = IN(INT)},
    {"BLKRAGET", 0x1263, .type = OUT(LONG)},
    {"BLKRASET", 0x1262, .type = ULONG},
    {"BLKFRAGET", 0x1265, .type = OUT(LONG)},
    {"BLKFRASET", 0x1264, .type = ULONG},
    {"BLKGETDISKSEQ", 0x80081280, .type = OUT(U64)},
    {"BLKGETZONESZ", 0x80041284, .type = OUT(UINT)},
    {"BLKGETNRZONES", 0x80041285, .type = OUT(UINT)},

    {"BLKDISCARD", 0x1277, .type = RANGE},
    {"BLKSECDISCARD", 0x127d, .type = RANGE},
    {"BLKZEROOUT", 0x127f, .type = RANGE},
    {"BLKPG", 0x1269, .type = IN(&partition_request)},
    {"BLKRRPART", 0x125f, .type = NO_ARGUMENT},
    {"BLKFLSBUF", 0x1261, .type = NO_ARGUMENT},
    {"BLKTRACESETUP", 0xc0481273, .type = POINTER(LATE, ONE, .target = &trace_setup)},
    {"BLKTRACESETUP", 0xc0401273, .type = POINTER(LATE, ONE, .target = &trace_setup)},
    {"BLKTRACESTART", 0x1274, .type = NO_ARGUMENT},
    {"BLKTRACESTOP", 0x1275, .type = NO_ARGUMENT},
    {"BLKTRACETEARDOWN", 0x1276, .type = NO_ARGUMENT},

    {"BLKSECTSET", 0x1266}, {"BLKRESETZONE", 0x40101283}, {"BLKOPENZONE", 0x40101286},
    {"BLKCLOSEZONE", 0x40101287}, {"BLKFINISHZONE", 0x40101288}, {"BLKREPORTZONE", 0xc0101282});

/* clang-format on */
