/* ioctl: naming a request, and finding the table that has the type of its argument. */
#include "decode/syscalls/ioctl/ioctl.h"

#include "decode/descriptor.h"
#include "decode/syscalls/families.h"
#include "decode/uapi/ioctl.h"

#include <string.h>

const struct type no_argument = {CALL_OF(NULL, NO_ARGS)};
const struct type int_in = {.kind = TYPE_POINTER, .target = INT};
const struct type int_out = {.kind = TYPE_POINTER, .direction = DIRECTION_OUT, .target = INT};
const struct type uint_in = {.kind = TYPE_POINTER, .target = UINT};
const struct type uint_out = {.kind = TYPE_POINTER, .direction = DIRECTION_OUT, .target = UINT};

/* As many bytes as the request's number says. */
static struct value *show_opaque(struct decoder *decoder, const struct type *type, uint64_t address)
{
    struct value *bytes = show_bytes_at(decoder, address, request_size(argument(decoder, 1)));
    if (bytes->kind == VALUE_STRING)
        return marked(bytes, MARK_HEX_BYTES);
    return type->marks & MARK_AMENDS ? NULL : show_hex(decoder, address);
}

/* clang-format off */

static CONSTANTS(opaque_forms, NULL,
    {NULL, 0, REQUEST_SIZE_BITS, HEX_LONG},
    {NULL, REQUEST_WRITES, REQUEST_DIRECTION_BITS, HOOK(IN, show_opaque)},
    {NULL, REQUEST_READS, REQUEST_DIRECTION_BITS, HOOK(LATE, show_opaque)});

static const struct type opaque_both_ways = {CALL_OF(NULL,
    {"argp", HOOK(IN, show_opaque)},
    {"argp", POINTER(LATE, ONE, .show = show_opaque, .marks = MARK_AMENDS), .at = ARG(2)})};

/*
 * The agent tries a plan for each request of a GROUP, in this order, so the busiest come first. Any
 * request of a RARE_GROUP takes a stop, which keeps the list of plans short.
 */
#define GROUP(type_byte, table, ...) \
    {NULL, (type_byte) << REQUEST_TYPE_SHIFT, \
     .type = CHOICE(&(table), HEX_LONG, {SOURCE_REQUEST, 1}, __VA_ARGS__)}
#define RARE_GROUP(type_byte, table) GROUP(type_byte, table, .flags = TYPE_NEEDS_STOP)
#define TYPE_OF(name) (UAPI_##name >> REQUEST_TYPE_SHIFT & 0xff)

static CONSTANTS(groups, NULL,
    GROUP(TYPE_OF(TCGETS), terminal_ioctls),
    GROUP(TYPE_OF(SIOCGIFNAME), socket_ioctls),
    GROUP(TYPE_OF(KVM_RUN), kvm_ioctls),
    GROUP(TYPE_OF(PERF_EVENT_IOC_ENABLE), perf_ioctls),
    GROUP(TYPE_OF(UFFDIO_COPY), userfault_ioctls),
    GROUP(TYPE_OF(SECCOMP_IOCTL_NOTIF_RECV), seccomp_ioctls),
    GROUP(TYPE_OF(FS_IOC_GETFLAGS), inode_ioctls),
    GROUP(TYPE_OF(FS_IOC_FSGETXATTR), file_system_ioctls),
    RARE_GROUP(TYPE_OF(FS_IOC_GETFSUUID), identity_ioctls),
    RARE_GROUP(TYPE_OF(FICLONE), btrfs_ioctls),
    RARE_GROUP(TYPE_OF(BLKGETSIZE), block_ioctls),
    RARE_GROUP(TYPE_OF(LOOP_SET_FD), loop_ioctls),
    RARE_GROUP(TYPE_OF(NBD_DO_IT), nbd_ioctls),
    RARE_GROUP(TYPE_OF(HDIO_GETGEO), drive_ioctls),
    RARE_GROUP(TYPE_OF(SG_IO), scsi_ioctls),
    RARE_GROUP(TYPE_OF(DM_VERSION), mapper_ioctls),
    RARE_GROUP(TYPE_OF(MEMGETINFO), mtd_ioctls),
    RARE_GROUP(TYPE_OF(UBI_IOCMKVOL), ubi_ioctls),
    RARE_GROUP(TYPE_OF(UBI_IOCVOLUP), ubi_volume_ioctls),
    RARE_GROUP(TYPE_OF(KDSETMODE), console_ioctls),
    RARE_GROUP(TYPE_OF(EVIOCGID), input_ioctls),
    RARE_GROUP(TYPE_OF(LIRC_GET_FEATURES), infrared_ioctls),
    RARE_GROUP(TYPE_OF(VIDIOC_QUERYCAP), video_ioctls),
    RARE_GROUP(TYPE_OF(GPIO_GET_CHIPINFO_IOCTL), gpio_ioctls),
    RARE_GROUP(TYPE_OF(RTC_RD_TIME), rtc_ioctls),
    RARE_GROUP(TYPE_OF(PTP_SYS_OFFSET), ptp_ioctls),
    RARE_GROUP(TYPE_OF(RNDGETENTCNT), random_ioctls),
    RARE_GROUP(TYPE_OF(WDIOC_KEEPALIVE), watchdog_ioctls),
    RARE_GROUP(TYPE_OF(COUNTER_ADD_WATCH_IOCTL), counter_ioctls),
    RARE_GROUP(TYPE_OF(UDMABUF_CREATE), dma_buffer_ioctls),
    RARE_GROUP(TYPE_OF(TEE_IOC_VERSION), tee_ioctls),
    RARE_GROUP(TYPE_OF(NS_GET_NSTYPE), namespace_ioctls),
    RARE_GROUP(TYPE_OF(PIDFD_GET_INFO), pidfd_ioctls),
    RARE_GROUP(TYPE_OF(EPIOCSPARAMS), epoll_ioctls),
    RARE_GROUP(TYPE_OF(INOTIFY_IOC_SETNEXTWD), inotify_ioctls));

/* As in strace, -v shows the bytes only where no table has the type byte. */
#define ARGUMENT CHOICE(&groups, \
    IF_VERBOSE(CHOICE(&opaque_forms, &opaque_both_ways, ARG(1)), HEX_LONG), \
    ARG(1), .mask = REQUEST_TYPE_BITS)

/* The requests that are macros with a size for their parameter, which the tool cannot list. */
#define SIZED(direction, type_byte, number, name) \
    {name, (direction) | (type_byte) << REQUEST_TYPE_SHIFT | (number)}
#define BOTH_WAYS REQUEST_DIRECTION_BITS

static CONSTANTS(sized_requests, NULL,
    SIZED(REQUEST_READS, 'H', 0x04, "HIDIOCGRAWNAME"),
    SIZED(REQUEST_READS, 'H', 0x05, "HIDIOCGRAWPHYS"),
    SIZED(REQUEST_READS, 'H', 0x06, "HIDIOCGNAME"),
    SIZED(REQUEST_READS, 'H', 0x08, "HIDIOCGRAWUNIQ"),
    SIZED(REQUEST_READS, 'H', 0x12, "HIDIOCGPHYS"),
    SIZED(BOTH_WAYS, 'H', 0x06, "HIDIOCSFEATURE"),
    SIZED(BOTH_WAYS, 'H', 0x07, "HIDIOCGFEATURE"),
    SIZED(REQUEST_READS, 'U', 0x2c, "UI_GET_SYSNAME"),
    SIZED(REQUEST_READS, 'j', 0x13, "JSIOCGNAME"),
    SIZED(REQUEST_WRITES, 'k', 0x00, "SPI_IOC_MESSAGE"));

/* A 64-bit program's requests with 32-bit times, which the kernel takes but does not export. */
#define TIME32(name, size) {#name "_TIME32", RESIZED(name, size)}
static CONSTANTS(short_time_requests, NULL,
    TIME32(VIDIOC_QUERYBUF, 80), TIME32(VIDIOC_QBUF, 80), TIME32(VIDIOC_DQBUF, 80),
    TIME32(VIDIOC_PREPARE_BUF, 80), TIME32(VIDIOC_DQEVENT, 128));

/* clang-format on */

static const char *spell_parts(struct decoder *decoder, uint32_t request)
{
    static const char *const directions[] = {"_IOC_NONE", "_IOC_WRITE", "_IOC_READ",
                                             "_IOC_READ|_IOC_WRITE"};
    return arena_printf(decoder->arena, "_IOC(%s, %#x, %#x, %#x)",
                        directions[request >> REQUEST_DIRECTION_SHIFT],
                        (request & REQUEST_TYPE_BITS) >> REQUEST_TYPE_SHIFT,
                        request & REQUEST_NUMBER_BITS, request_size(request));
}

/* Any number of the sound mixer's type byte may be one of its channels. */
static const char *spell_mixer_request(struct decoder *decoder, uint32_t request)
{
    uint32_t kind = request & (REQUEST_DIRECTION_BITS | REQUEST_TYPE_BITS);
    bool writes = kind == (REQUEST_WRITES | 'M' << REQUEST_TYPE_SHIFT);
    if (!writes && kind != (REQUEST_READS | 'M' << REQUEST_TYPE_SHIFT))
        return NULL;
    return arena_printf(decoder->arena, "MIXER_%s(%u)", writes ? "WRITE" : "READ",
                        request & REQUEST_NUMBER_BITS);
}

static const char *spell_request(struct decoder *decoder, uint32_t request)
{

    /* The first kernels with it had the wrong direction in its number. */
    if (request == (K(SECCOMP_IOCTL_NOTIF_ID_VALID) ^ REQUEST_DIRECTION_BITS))
        return "SECCOMP_IOCTL_NOTIF_ID_VALID_WRONG_DIR";
    const char *sized = constant_name(&sized_requests, request & ~REQUEST_SIZE_BITS);
    const char *macro = sized ? arena_printf(decoder->arena, "%s(%u)", sized, request_size(request))
                              : spell_mixer_request(decoder, request);
    const char *names = request_names(decoder->arena, decoder->abi, request);
    if (macro)
        return names ? arena_printf(decoder->arena, "%s or %s", macro, names) : macro;
    if (names && decoder->options->like_strace && strstr(names, "XFS_IOC_") == names)
        names = NULL; /* strace has none of these */
    if (!names && decoder->abi->word_size == 8)
        names = constant_name(&short_time_requests, request);
    return names ? names : spell_parts(decoder, request);
}

/* These share their numbers with a sound sequencer's, so the device decides. */
static CONSTANTS(ambiguous_requests, NULL, NAMES(TCSETS, TCSETSW, TCSETSF));

static struct value *show_request(struct decoder *decoder, UNUSED const struct type *type,
                                  uint64_t request)
{
    const char *name = spell_input_request(decoder, (uint32_t)request, false);
    if (name) {
        const char *comment = spell_input_request(decoder, (uint32_t)request, true);
        struct value *number = show_symbol(decoder, request, comment);
        return show_by_style(decoder, show_symbol(decoder, request, name),
                             show_hex(decoder, request), number);
    }
    name = constant_name(&ambiguous_requests, request);
    if (!name || !descriptor_is_terminal(decoder, (int)argument(decoder, 0)))
        name = spell_request(decoder, (uint32_t)request);
    return show_symbol(decoder, request, name);
}

const struct syscall_row ioctl_syscalls[] = {
    SYSCALL("ioctl", CLASS_DESC, ULONG, {"fd", FD}, {"op", SHOWN_BY(4, show_request)},
            {"argp", ARGUMENT}),
    {0},
};
