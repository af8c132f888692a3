/* The ioctls of raw flash memory (MTD), and of the UBI volumes on it. */
#include "decode/syscalls/ioctl/ioctl.h"
#include "decode/uapi/storage.h"

/* clang-format off */

static CONSTANTS(memory_types, "MTD_???",
    NAMES(MTD_ABSENT, MTD_RAM, MTD_ROM, MTD_NORFLASH, MTD_NANDFLASH, MTD_DATAFLASH, MTD_UBIVOLUME,
          MTD_MLCNANDFLASH));
static CONSTANTS(memory_flags, "MTD_???",
    NAMES(MTD_WRITEABLE, MTD_BIT_WRITEABLE, MTD_NO_ERASE, MTD_POWERUP_LOCK,
          MTD_SLC_ON_MLC_EMULATION));
static CONSTANTS(operation_modes, "MTD_OPS_???", ALL(MTD_OPS_));
static CONSTANTS(file_modes, "MTD_FILE_MODE_???", ALL(MTD_FILE_MODE_));
static CONSTANTS(otp_modes, "MTD_OTP_???", ALL(MTD_OTP_));
static CONSTANTS(ecc_placements, "MTD_NANDECC_???", ALL(MTD_NANDECC_));

static const struct type area = {STRUCT_OF({"start", HEX}, {"length", HEX})};
static const struct type spare_data = {STRUCT_OF({"start", HEX}, {"length", HEX}, {"ptr", ADDR})};
static const struct type spare_data64 = {STRUCT_OF(
    {"start", HEX64}, PAD(4), {"length", HEX}, {"usr_ptr", ADDR64})};
static const struct type otp_area = {STRUCT_OF({"start", HEX}, {"length", HEX}, {"locked", UINT})};

CONSTANTS(mtd_ioctls, NULL,
    CASE(MEMGETINFO, OUT(STRUCT(
        {"type", ENUM_OF(1, memory_types)}, {"flags", FLAGS(memory_flags)}, {"size", HEX},
        {"erasesize", HEX}, {"writesize", HEX}, {"oobsize", HEX}, {"padding", HEX64}))),
    CASE(MEMERASE, IN(&area)), CASE(MEMLOCK, IN(&area)), CASE(MEMUNLOCK, IN(&area)),
    CASE(MEMISLOCKED, IN(&area)), CASE(MEMERASE64, IN(STRUCT({"start", HEX64}, {"length", HEX64}))),
    CASE(MEMWRITEOOB, IN(&spare_data)), CASE(MEMREADOOB, IN(&spare_data)),
    CASE(MEMWRITEOOB64, IN(&spare_data64)), CASE(MEMREADOOB64, IN(&spare_data64)),
    CASE(MEMWRITE, IN(STRUCT(
        {"start", HEX64}, {"len", HEX64}, {"ooblen", HEX64}, {"usr_data", ADDR64},
        {"usr_oob", ADDR64},
        {"mode", ENUM_OF(1, operation_modes)}, PAD(7)))),
    CASE(MEMGETREGIONCOUNT, &int_out),
    CASE(MEMGETREGIONINFO, COMPLETED(STRUCT(
        {"regionindex", HEX, .at = FIXED(12)}, {"offset", HEX, FIELD_ON_SUCCESS, FIXED(0)},
        {"erasesize", HEX, FIELD_ON_SUCCESS}, {"numblocks", HEX, FIELD_ON_SUCCESS}))),
    CASE(MEMGETOOBSEL, OUT(STRUCT(
        {"useecc", ENUM(ecc_placements)}, {"eccbytes", HEX},
        {"oobfree", ARRAY(ARRAY(HEX, 2), 8)}, {"eccpos", ARRAY(HEX, 32)}))),
    CASE(MEMGETBADBLOCK, IN(U64)), CASE(MEMSETBADBLOCK, IN(U64)),
    CASE(OTPSELECT, IN(ENUM(otp_modes))), CASE(OTPGETREGIONCOUNT, &uint_out),
    CASE(OTPGETREGIONINFO, OUT(&otp_area)), CASE(OTPLOCK, IN(&otp_area)),
    CASE(ECCGETLAYOUT, OUT(STRUCT(
        {"eccbytes", HEX}, {"eccpos", ARRAY(HEX, K(MTD_MAX_ECCPOS_ENTRIES))}, {"oobavail", HEX},
        {"oobfree", ARRAY(STRUCT({"offset", HEX}, {"length", HEX}), K(MTD_MAX_OOBFREE_ENTRIES))}))),
    CASE(ECCGETSTATS, OUT(STRUCT(
        {"corrected", HEX}, {"failed", HEX}, {"badblocks", HEX}, {"bbtblocks", HEX}))),
    CASE(MTDFILEMODE, ENUM_OF(WORD, file_modes)));

static CONSTANTS(volume_types, "UBI_???_VOLUME", ENUMERATORS(UBI_DYNAMIC_VOLUME));
static CONSTANTS(volume_flags, "UBI_VOL_???", NAMED(UBI_VOL_SKIP_CRC_CHECK_FLG));
static CONSTANTS(volume_properties, "UBI_VOL_PROP_???", ALL(UBI_VOL_PROP_));
/* The kernel now ignores these hints, and no longer names them. */
static CONSTANTS(data_types, "UBI_???", {"UBI_LONGTERM", 1}, {"UBI_SHORTTERM", 2},
    {"UBI_UNKNOWN", 3});

#define NAME_SIZE (K(UBI_MAX_VOLUME_NAME) + 1)

/* clang-format on */

/* The name must end after `name_len` bytes. */
static struct value *show_volume_name(struct decoder *decoder, const struct record *record)
{
    uint64_t length = record_number(decoder, record->outer, "name_len");
    length = (int64_t)length < 0 ? 0 : min_u64(length, K(UBI_MAX_VOLUME_NAME));
    return show_terminated(decoder, record->bytes, length + 1);
}

/* The call puts the number that it chose in the struct's first member. */
static struct value *show_numbered(struct decoder *decoder, const struct type *type,
                                   uint64_t address)
{
    void **was_read = &decoder->decoded->progress.hook_data;
    if (decoder->exiting)
        return *was_read ? show_at(decoder, INT, address) : NULL;
    struct value *request = show_at(decoder, type->target, address);
    *was_read = request->kind == VALUE_STRUCT ? request : NULL;
    return request;
}

/* clang-format off */

#define VOLUME_NAME BYTES(NAME_SIZE, .show_record = show_volume_name)

static const struct type renaming = {STRUCT_OF(
    {"vol_id", INT}, {"name_len", S16}, PAD(2), {"name", VOLUME_NAME})};

CONSTANTS(ubi_ioctls, NULL,
    CASE(UBI_IOCMKVOL, AMENDED(STRUCT(
        {"vol_id", INT}, {"alignment", INT}, {"bytes", S64}, {"vol_type", ENUM_OF(1, volume_types)},
        {"flags", FLAGS_OF(1, volume_flags)}, {"name_len", S16}, PAD(4), {"name", VOLUME_NAME}),
        .show = show_numbered)),
    CASE(UBI_IOCRSVOL, IN(TYPE(.flags = TYPE_PACKED, STRUCT_OF({"bytes", S64}, {"vol_id", INT})))),
    CASE(UBI_IOCRNVOL, IN(STRUCT(
        {"count", INT}, PAD(12),
        {"ents", CHOICE(CASES({NULL, INT32_MIN, INT32_MIN, ARRAY(&renaming, 0)}),
                        ARRAY(&renaming, K(UBI_MAX_RNVOL), .bound = FIELD("count")),
                        FIELD("count"))}))),
    CASE(UBI_IOCATT, AMENDED(STRUCT(
        {"ubi_num", INT}, {"mtd_num", INT}, {"vid_hdr_offset", INT}, {"max_beb_per1024", S16},
        {"disable_fm", S8}, {"need_resv_pool", S8}, PAD(8)), .show = show_numbered)),
    CASE(UBI_IOCRMVOL, &int_in), CASE(UBI_IOCRPEB, &int_in), CASE(UBI_IOCSPEB, &int_in),
    CASE(UBI_IOCDET, &int_in));

CONSTANTS(ubi_volume_ioctls, NULL,
    CASE(UBI_IOCVOLUP, IN(S64)), CASE(UBI_IOCEBER, &int_in), CASE(UBI_IOCEBUNMAP, &int_in),
    CASE(UBI_IOCEBISMAP, &int_in),
    CASE(UBI_IOCEBCH, IN(STRUCT(
        {"lnum", INT}, {"bytes", INT}, {"dtype", ENUM_OF(1, data_types)}, PAD(7)))),
    CASE(UBI_IOCEBMAP, IN(STRUCT({"lnum", INT}, {"dtype", ENUM_OF(1, data_types)}, PAD(3)))),
    CASE(UBI_IOCSETVOLPROP, IN(STRUCT(
        {"property", ENUM_OF(1, volume_properties)}, PAD(7), {"value", HEX64}))),
    CASE(UBI_IOCVOLCRBLK, NO_ARGUMENT), CASE(UBI_IOCVOLRMBLK, NO_ARGUMENT));

/* clang-format on */
