/* The smaller netlink protocols: audit, crypto, SELinux, IPsec and device events. */
#include "decode/syscalls/netlink/netlink.h"
#include "decode/uapi/netlink.h"

#include <string.h>

/* clang-format off */

/* The header's other constants are fields, operators and flags, whose numbers are not 1000 to 2999. */
static CONSTANTS(audit_messages, "AUDIT_???",
    {"AUDIT_FS_WATCH", 1301}, ALL(AUDIT_, "linux/audit.h", "1000..2999", "!*_FIRST_KERN_*", "!AUDIT_MAX_*", "!*BIT_MASK", "!*_MESSAGE_TEXT_MAX"));
const struct netlink_protocol audit_protocol = {ENUM(audit_messages), VOID};

static CONSTANTS(xfrm_messages, "XFRM_MSG_???", ENUMERATORS(XFRM_MSG_NEWSA, "!*_BASE"));
const struct netlink_protocol xfrm_protocol = {ENUM(xfrm_messages), VOID, verb_by_name};

static CONSTANTS(selinux_messages, "SELNL_MSG_???",
    HOLDS(SELNL_MSG_SETENFORCE, STRUCT({"val", INT})),
    HOLDS(SELNL_MSG_POLICYLOAD, STRUCT({"seqno", UINT})));
const struct netlink_protocol selinux_protocol = {
    ENUM(selinux_messages), CHOICE(&selinux_messages, VOID, FIELD("nlmsg_type"))};

#define NAME(member)  {member, CHARS(64)}
#define REPORT(...)   STRUCT(NAME("type"), __VA_ARGS__)
#define BARE_REPORT   TYPE(.least = 1, STRUCT_OF(NAME("type")))

static CONSTANTS(crypto_attributes, "CRYPTOCFGA_???",
    HOLDS(CRYPTOCFGA_PRIORITY_VAL, UINT),
    HOLDS(CRYPTOCFGA_REPORT_LARVAL, BARE_REPORT),
    HOLDS(CRYPTOCFGA_REPORT_HASH, REPORT({"blocksize", UINT}, {"digestsize", UINT})),
    HOLDS(CRYPTOCFGA_REPORT_BLKCIPHER, REPORT(
        NAME("geniv"), {"blocksize", UINT}, {"min_keysize", UINT}, {"max_keysize", UINT},
        {"ivsize", UINT})),
    HOLDS(CRYPTOCFGA_REPORT_AEAD, REPORT(
        NAME("geniv"), {"blocksize", UINT}, {"maxauthsize", UINT}, {"ivsize", UINT})),
    HOLDS(CRYPTOCFGA_REPORT_COMPRESS, BARE_REPORT),
    HOLDS(CRYPTOCFGA_REPORT_RNG, REPORT({"seedsize", UINT})),
    HOLDS(CRYPTOCFGA_REPORT_CIPHER, REPORT(
        {"blocksize", UINT}, {"min_keysize", UINT}, {"max_keysize", UINT})),
    HOLDS(CRYPTOCFGA_REPORT_AKCIPHER, BARE_REPORT), HOLDS(CRYPTOCFGA_REPORT_KPP, BARE_REPORT),
    HOLDS(CRYPTOCFGA_REPORT_ACOMP, BARE_REPORT), ENUMERATORS(CRYPTOCFGA_UNSPEC));
static const struct type algorithm = {.constants = &crypto_attributes, STRUCT_OF(
    NAME("cru_name"), NAME("cru_driver_name"), NAME("cru_module_name"), {"cru_type", HEX},
    {"cru_mask", HEX}, {"cru_refcnt", UINT}, {"cru_flags", HEX})};
static CONSTANTS(crypto_messages, "CRYPTO_MSG_???",
    HOLDS(CRYPTO_MSG_NEWALG, &algorithm), HOLDS(CRYPTO_MSG_DELALG, &algorithm),
    HOLDS(CRYPTO_MSG_UPDATEALG, &algorithm), HOLDS(CRYPTO_MSG_GETALG, &algorithm),
    ENUMERATORS(CRYPTO_MSG_DELRNG, "!*_BASE"));
const struct netlink_protocol crypto_protocol = {
    ENUM(crypto_messages), CHOICE(&crypto_messages, VOID, FIELD("nlmsg_type")), verb_by_name};

/* What udev puts before the events that it passes on. The kernel's own are plain text. */
static const struct type udev_header = {STRUCT_OF(
    {"prefix", CHARS(8)}, {"magic", NETWORK_ORDER(4, HEX)}, {"header_size", UINT},
    {"properties_off", UINT}, {"properties_len", UINT},
    {"filter_subsystem_hash", NETWORK_ORDER(4, HEX)}, {"filter_devtype_hash", NETWORK_ORDER(4, HEX)},
    {"filter_tag_bloom_hi", NETWORK_ORDER(4, HEX)}, {"filter_tag_bloom_lo", NETWORK_ORDER(4, HEX)})};

/* clang-format on */

struct value *show_uevent(struct decoder *decoder, struct span span)
{
    struct record header;
    if (span.size < type_size(&udev_header, decoder->abi) ||
        !fetch_record(decoder, &udev_header, span.address, &header) ||
        memcmp(header.bytes, "libudev", sizeof "libudev") != 0)
        return show_bytes_at(decoder, span.address, span.size);
    struct value *list = show_boxed(decoder, show_members(decoder, &header));
    span = rest_of(span, header.size);
    if (span.size)
        value_add(list, NULL, show_bytes_at(decoder, span.address, span.size));
    return unboxed(list);
}
