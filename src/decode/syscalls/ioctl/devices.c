/* The ioctls of devices that have only a few: entropy, watchdogs, counters and DMA buffers. */
#include "decode/uapi/devices.h"
#include "decode/syscalls/ioctl/ioctl.h"

/* clang-format off */

CONSTANTS(random_ioctls, NULL,
    CASE(RNDGETENTCNT, &int_out), CASE(RNDADDTOENTCNT, &int_in),
    CASE(RNDADDENTROPY, IN(STRUCT(
        {"entropy_count", INT}, {"buf_size", INT},
        {"buf", TRAILING(IN_BYTES(FIELD("buf_size")))}))),
    CASE(RNDZAPENTCNT, NO_ARGUMENT), CASE(RNDCLEARPOOL, NO_ARGUMENT),
    CASE(RNDRESEEDCRNG, NO_ARGUMENT));

static CONSTANTS(watchdog_features, "WDIOF_???", ALL(WDIOF_, "!*_UNKNOWN"));
static CONSTANTS(watchdog_options, "WDIOS_???", ALL(WDIOS_, "!*_UNKNOWN"));

CONSTANTS(watchdog_ioctls, NULL,
    CASE(WDIOC_GETSUPPORT, OUT(STRUCT(
        {"options", FLAGS(watchdog_features)}, {"firmware_version", HEX, FIELD_VERBOSE},
        {"identity", CHARS(32), FIELD_VERBOSE}))),
    CASE(WDIOC_SETOPTIONS, IN(FLAGS(watchdog_options))), CASE(WDIOC_KEEPALIVE, NO_ARGUMENT),
    CASE(WDIOC_GETSTATUS, &int_out), CASE(WDIOC_GETBOOTSTATUS, &int_out),
    CASE(WDIOC_GETTEMP, &int_out), CASE(WDIOC_GETTIMELEFT, &int_out),
    CASE(WDIOC_GETTIMEOUT, &int_out), CASE(WDIOC_SETTIMEOUT, &int_in),
    CASE(WDIOC_GETPRETIMEOUT, &int_out), CASE(WDIOC_SETPRETIMEOUT, &int_in));

static CONSTANTS(components, "COUNTER_COMPONENT_???", ALL(COUNTER_COMPONENT_));
static CONSTANTS(scopes, "COUNTER_SCOPE_???", ALL(COUNTER_SCOPE_), NAMED(COUNTER_SCOPE_COUNT));
static CONSTANTS(counter_events, "COUNTER_EVENT_???", ALL(COUNTER_EVENT_));

CONSTANTS(counter_ioctls, NULL,
    CASE(COUNTER_ADD_WATCH_IOCTL, IN(STRUCT(
        {"component", STRUCT({"type", ENUM_OF(1, components)}, {"scope", ENUM_OF(1, scopes)},
                             {"parent", U8}, {"id", U8})},
        {"event", ENUM_OF(1, counter_events)}, {"channel", U8}))),
    CASE(COUNTER_ENABLE_EVENTS_IOCTL, NO_ARGUMENT),
    CASE(COUNTER_DISABLE_EVENTS_IOCTL, NO_ARGUMENT));

static CONSTANTS(buffer_flags, "UDMABUF_FLAGS_???", ALL(UDMABUF_FLAGS_));

#define CREATES(...) CALL(NEW_FD, {"argp", IN(STRUCT(__VA_ARGS__))})

CONSTANTS(dma_buffer_ioctls, NULL,
    CASE(UDMABUF_CREATE, CREATES(
        {"memfd", FD}, {"flags", FLAGS(buffer_flags)}, {"offset", U64}, {"size", U64})),
    CASE(UDMABUF_CREATE_LIST, CREATES(
        {"flags", FLAGS(buffer_flags)}, {"count", UINT},
        {"list", TRAILING(IN_ARRAY(STRUCT({"memfd", FD}, PAD(4), {"offset", U64}, {"size", U64}),
                                   FIELD("count")))})));

/* clang-format on */
