/* The ioctls of general-purpose I/O lines, in both versions of the interface. */
#include "decode/syscalls/ioctl/ioctl.h"
#include "decode/uapi/devices.h"

/* clang-format off */

static CONSTANTS(line_flags, "GPIOLINE_FLAG_???", ALL(GPIOLINE_FLAG_));
static CONSTANTS(handle_flags, "GPIOHANDLE_REQUEST_???", ALL(GPIOHANDLE_REQUEST_));
static CONSTANTS(event_flags, "GPIOEVENT_REQUEST_???",
    NAMES(GPIOEVENT_REQUEST_BOTH_EDGES, GPIOEVENT_REQUEST_RISING_EDGE,
        GPIOEVENT_REQUEST_FALLING_EDGE));
static CONSTANTS(line_flags_2, "GPIO_V2_LINE_FLAG_???", ALL(GPIO_V2_LINE_FLAG_));

#define NAME   CHARS(K(GPIO_MAX_NAME_SIZE))
#define LEVELS(...) ARRAY(U8, K(GPIOHANDLES_MAX), __VA_ARGS__)
#define BEFORE FIELD_AT_ENTRY
#define AFTER  FIELD_ON_SUCCESS

static const struct type line = {STRUCT_OF(
    {"line_offset", UINT, BEFORE},
    MEMBERS(AFTER, {"flags", FLAGS(line_flags)}, {"name", NAME}, {"consumer", NAME}))};

static const struct type handle_request = {STRUCT_OF(
    {"lines", UINT, BEFORE, FIXED(356)},
    {"lineoffsets", ARRAY(UINT, K(GPIOHANDLES_MAX), .bound = FIELD("lines")), BEFORE, FIXED(0)},
    {"flags", FLAGS(handle_flags), BEFORE},
    {"default_values", LEVELS(.bound = FIELD("lines")), BEFORE},
    {"consumer_label", NAME, BEFORE}, PAD(4), {"fd", FD, AFTER})};

static const struct type unknown_attribute = {STRUCT_OF(
    {"id", UINT}, {"padding", HEX, FIELD_IF_NONZERO}, {"data", HEX64})};

/* One that is understood is shown as just its value. */
#define ATTRIBUTE(unknown)                                                                       \
    {"id", UINT, FIELD_HIDDEN}, {"padding", HEX, FIELD_HIDDEN},                                  \
    {NULL, IF_ANY(UINT32_MAX, unknown, CHOICE(CASES(                                             \
        CASE(GPIO_V2_LINE_ATTR_ID_FLAGS, STRUCT(PAD(8), {"flags", FLAGS_OF(8, line_flags_2)})),  \
        CASE(GPIO_V2_LINE_ATTR_ID_OUTPUT_VALUES, STRUCT(PAD(8), {"values", HEX64})),             \
        CASE(GPIO_V2_LINE_ATTR_ID_DEBOUNCE, STRUCT(PAD(8), {"debounce_period_us", UINT}))),      \
        unknown, FIELD("id")), FIELD("padding")), .at = FIXED(0)}
#define ATTRIBUTES(...)                                                                          \
    {"attrs", IF_ANY(UINT32_MAX, ARRAY(STRUCT(__VA_ARGS__), K(GPIO_V2_LINE_NUM_ATTRS_MAX),       \
                                       .bound = FIELD("num_attrs")), VOID, FIELD("num_attrs"))}

static const struct type configuration = {STRUCT_OF(
    {"flags", FLAGS_OF(8, line_flags_2)}, {"num_attrs", UINT}, SPARE_WHOLE("padding", HEX, 5),
    ATTRIBUTES(ATTRIBUTE(STRUCT({"attr", &unknown_attribute})), {"mask", HEX64}))};

static const struct type line_2 = {STRUCT_OF(
    {"offset", UINT, BEFORE, FIXED(64)},
    {NULL, STRUCT(
        {"name", NAME}, {"consumer", NAME}, {"flags", FLAGS_OF(8, line_flags_2), .at = FIXED(72)},
        {"num_attrs", UINT, .at = FIXED(68)}, PAD(8), ATTRIBUTES(ATTRIBUTE(&unknown_attribute)),
        SPARE_WHOLE("padding", HEX, 4)), AFTER, FIXED(0)})};

static const struct type line_request = {STRUCT_OF(
    {NULL, STRUCT(
        {"num_lines", UINT, .at = FIXED(560)},
        {"offsets", ARRAY(UINT, K(GPIO_V2_LINES_MAX), .bound = FIELD("num_lines")), .at = FIXED(0)},
        {"consumer", NAME}, {"config", &configuration}, PAD(4),
        {"event_buffer_size", UINT, FIELD_IF_NONZERO}, SPARE_WHOLE("padding", HEX, 5)), BEFORE},
    {"fd", FD, AFTER, FIXED(588)})};

CONSTANTS(gpio_ioctls, NULL,
    CASE(GPIO_GET_CHIPINFO_IOCTL, CALLED("info", OUT(STRUCT(
        {"name", NAME}, {"label", NAME}, {"lines", UINT})))),
    CASE(GPIO_GET_LINEINFO_IOCTL, CALLED("info", AMENDED(&line))),
    CASE(GPIO_GET_LINEINFO_WATCH_IOCTL, CALLED("info", AMENDED(&line))),
    CASE(GPIO_GET_LINEINFO_UNWATCH_IOCTL, CALLED("offset", IN(STRUCT({"offset", UINT})))),
    CASE(GPIO_GET_LINEHANDLE_IOCTL, CALLED("request", AMENDED(&handle_request))),
    CASE(GPIO_GET_LINEEVENT_IOCTL, CALLED("request", AMENDED(STRUCT(
        MEMBERS(BEFORE, {"lineoffset", UINT}, {"handleflags", FLAGS(handle_flags)},
                {"eventflags", FLAGS(event_flags)}, {"consumer_label", NAME}),
        {"fd", FD, AFTER})))),
    CASE(GPIOHANDLE_GET_LINE_VALUES_IOCTL, CALLED("values", OUT(STRUCT({"values", LEVELS()})))),
    CASE(GPIOHANDLE_SET_LINE_VALUES_IOCTL, CALLED("values", IN(STRUCT({"values", LEVELS()})))),
    CASE(GPIOHANDLE_SET_CONFIG_IOCTL, CALLED("config", IN(STRUCT(
        {"flags", FLAGS(handle_flags)}, {"default_values", LEVELS()}, PAD(16))))),

    CASE(GPIO_V2_GET_LINEINFO_IOCTL, CALLED("info", AMENDED(&line_2))),
    CASE(GPIO_V2_GET_LINEINFO_WATCH_IOCTL, CALLED("info", AMENDED(&line_2))),
    CASE(GPIO_V2_GET_LINE_IOCTL, CALLED("request", AMENDED(&line_request))),
    CASE(GPIO_V2_LINE_SET_CONFIG_IOCTL, CALLED("config", IN(&configuration))),
    CASE(GPIO_V2_LINE_GET_VALUES_IOCTL, CALLED("values", AMENDED(STRUCT(
        {"bits", HEX64, AFTER}, {"mask", HEX64, BEFORE})))),
    CASE(GPIO_V2_LINE_SET_VALUES_IOCTL,
        CALLED("values", IN(STRUCT({"bits", HEX64}, {"mask", HEX64})))));

/* clang-format on */
