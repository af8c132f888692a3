/* The ioctls of real-time clocks, and of PTP hardware clocks. */
#include "decode/syscalls/ioctl/ioctl.h"
#include "decode/uapi/devices.h"

/* clang-format off */

static CONSTANTS(voltage_flags, "RTC_VL_???", ALL(RTC_VL_, "!RTC_VL_READ", "!RTC_VL_CLR"));
static CONSTANTS(parameters, "RTC_PARAM_???", ALL(RTC_PARAM_, "!*_[GS]ET"));
static CONSTANTS(switch_modes, "RTC_BSM_???", ALL(RTC_BSM_));
static CONSTANTS(features, "1<<RTC_FEATURE_???",
    BIT_NAMED(RTC_FEATURE_ALARM), BIT_NAMED(RTC_FEATURE_ALARM_RES_MINUTE),
    BIT_NAMED(RTC_FEATURE_NEED_WEEK_DAY), BIT_NAMED(RTC_FEATURE_ALARM_RES_2S),
    BIT_NAMED(RTC_FEATURE_UPDATE_INTERRUPT), BIT_NAMED(RTC_FEATURE_CORRECTION),
    BIT_NAMED(RTC_FEATURE_BACKUP_SWITCH_MODE), BIT_NAMED(RTC_FEATURE_ALARM_WAKEUP_ONLY));

static const struct type date = {STRUCT_OF(
    {"tm_sec", INT}, {"tm_min", INT}, {"tm_hour", INT}, {"tm_mday", INT}, {"tm_mon", INT},
    {"tm_year", INT}, MEMBERS(FIELD_VERBOSE, {"tm_wday", INT}, {"tm_yday", INT},
        {"tm_isdst", INT}))};
static const struct type wake_alarm = {STRUCT_OF({"enabled", U8}, {"pending", U8},
    {"time", &date})};
static const struct type correction = {STRUCT_OF(
    {"pll_ctrl", INT}, {"pll_value", INT}, {"pll_max", INT}, {"pll_min", INT}, {"pll_posmult", INT},
    {"pll_negmult", INT}, {"pll_clock", LONG})};

#define PARAMETER(name_flags, value_flags) STRUCT(                               \
    {"param", ENUM_OF(8, parameters), name_flags},                               \
    {NULL, CHOICE(CASES(                                                         \
        CASE(RTC_PARAM_FEATURES, STRUCT({"uvalue", FLAGS_OF(8, features)})),     \
        CASE(RTC_PARAM_CORRECTION, STRUCT({"svalue", S64})),                     \
        CASE(RTC_PARAM_BACKUP_SWITCH_MODE, STRUCT({"uvalue", ENUM_OF(8, switch_modes)}))), \
        STRUCT({"uvalue", HEX64}), FIELD("param"), .flags = TYPE_WHOLE), value_flags}, \
    {"index", UINT, name_flags}, {"__pad", HEX, FIELD_IF_NONZERO})

CONSTANTS(rtc_ioctls, NULL,
    CASE(RTC_AIE_ON, NO_ARGUMENT), CASE(RTC_AIE_OFF, NO_ARGUMENT),
    CASE(RTC_UIE_ON, NO_ARGUMENT), CASE(RTC_UIE_OFF, NO_ARGUMENT),
    CASE(RTC_PIE_ON, NO_ARGUMENT), CASE(RTC_PIE_OFF, NO_ARGUMENT),
    CASE(RTC_WIE_ON, NO_ARGUMENT), CASE(RTC_WIE_OFF, NO_ARGUMENT),
    CASE(RTC_RD_TIME, OUT(&date)), CASE(RTC_SET_TIME, IN(&date)),
    CASE(RTC_ALM_READ, OUT(&date)), CASE(RTC_ALM_SET, IN(&date)),
    CASE(RTC_WKALM_RD, OUT(&wake_alarm)), CASE(RTC_WKALM_SET, IN(&wake_alarm)),
    CASE(RTC_IRQP_READ, OUT(ULONG)), CASE(RTC_IRQP_SET, ULONG),
    CASE(RTC_EPOCH_READ, OUT(ULONG)), CASE(RTC_EPOCH_SET, ULONG),
    CASE(RTC_PLL_GET, OUT(&correction)), CASE(RTC_PLL_SET, IN(&correction)),
    CASE(RTC_VL_READ, OUT(FLAGS(voltage_flags))), CASE(RTC_VL_CLR, NO_ARGUMENT),
    CASE(RTC_PARAM_GET, AMENDED(PARAMETER(FIELD_AT_ENTRY, FIELD_ON_SUCCESS),
                                .show = show_amended_or_address, .flags = TYPE_AMENDED_ANYWAY)),
    CASE(RTC_PARAM_SET, IN(PARAMETER(0, 0))));

static CONSTANTS(timestamp_flags, "PTP_???",
    NAMES(PTP_ENABLE_FEATURE, PTP_RISING_EDGE, PTP_FALLING_EDGE, PTP_STRICT_FLAGS, PTP_EXT_OFFSET));
static CONSTANTS(output_flags, "PTP_PEROUT_???",
    NAMES(PTP_PEROUT_ONE_SHOT, PTP_PEROUT_DUTY_CYCLE, PTP_PEROUT_PHASE));
static CONSTANTS(pin_functions, "PTP_PF_???", ALL(PTP_PF_));

/* clang-format on */

static struct value *show_clock_time(struct decoder *decoder, const struct record *record)
{
    struct value *dated = show_moment(decoder, record);
    return show_by_style(decoder, dated, show_members(decoder, record), dated);
}

/* clang-format off */

#define TIME_MEMBERS STRUCT_OF({"sec", S64}, {"nsec", UINT}, {"reserved", HEX, FIELD_IF_NONZERO})
static const struct type span = {TIME_MEMBERS};
static const struct type moment = {TIME_MEMBERS, .show_record = show_clock_time};

/* clang-format on */

/* The system's time is taken before and after each of the clock's. */
static struct value *show_alternating(struct decoder *decoder, const struct record *record)
{
    uint64_t samples = record_number(decoder, record->outer, "n_samples");
    struct type used = *record->type;
    used.show_record = NULL;
    used.count.index = 2 * (uint32_t)min_u64(samples, K(PTP_MAX_SAMPLES)) + 1;
    return show_copied(decoder, &used, record->bytes, record->size);
}

/* clang-format off */

static const struct type capabilities = {STRUCT_OF(
    {"max_adj", INT}, {"n_alarm", INT}, {"n_ext_ts", INT}, {"n_per_out", INT}, {"pps", INT},
    {"n_pins", INT}, {"cross_timestamping", INT}, {"adjust_phase", INT},
    {"max_phase_adj", SECONDS(4, 9, .flags = TYPE_SIGNED)}, SPARE_ARRAY("rsv", HEX, 11))};

/* The first version of each request ignores the reserved words. */
#define IGNORED(name, item, n) PAD(4 * (n))
#define TIMESTAMPING(SPARE) \
    IN(STRUCT({"index", UINT}, {"flags", FLAGS(timestamp_flags)}, SPARE("rsv", HEX, 2)))
#define OUTPUT(SPARE) IN(STRUCT(                                                                 \
    {NULL, IF_ANY(K(PTP_PEROUT_PHASE), STRUCT({"phase", &span}), STRUCT({"start", &moment}),     \
                  FIELD("flags"))},                                                              \
    {"period", &span}, {"index", UINT}, {"flags", FLAGS(output_flags)},                          \
    {NULL, IF_ANY(K(PTP_PEROUT_DUTY_CYCLE), STRUCT({"on", &span}), STRUCT(SPARE("rsv", HEX, 4)), \
                  FIELD("flags"))}))
#define GET_PIN(SPARE) COMPLETED(STRUCT(                                                         \
    {"index", UINT, .at = FIXED(64)}, PAD(8), SPARE("rsv", HEX, 5),                              \
    {"name", CHARS(64), FIELD_ON_SUCCESS, FIXED(0)},                                             \
    {"func", ENUM(pin_functions), FIELD_ON_SUCCESS, FIXED(68)}, {"chan", UINT, FIELD_ON_SUCCESS}))
#define SET_PIN(SPARE) IN(STRUCT(                                                                \
    PAD(64), {"index", UINT}, {"func", ENUM(pin_functions)}, {"chan", UINT}, SPARE("rsv", HEX, 5)))

static const struct type offset = {STRUCT_OF(
    {"n_samples", UINT}, SPARE_ARRAY("rsv", HEX, 3),
    {"ts", ARRAY(&moment, 2 * K(PTP_MAX_SAMPLES) + 1, .show_record = show_alternating),
     FIELD_ON_SUCCESS})};
static const struct type extended_offset = {STRUCT_OF(
    {"n_samples", UINT}, {"clockid", CLOCK_ID}, SPARE_ARRAY("rsv", HEX, 2),
    {"ts", ARRAY(WHOLE_ARRAY(&moment, 3), K(PTP_MAX_SAMPLES), .bound = FIELD("n_samples")),
     FIELD_ON_SUCCESS})};
static const struct type precise_offset = {STRUCT_OF(
    {"device", &moment}, {"sys_realtime", &moment}, {"sys_monoraw", &span},
    SPARE_ARRAY("rsv", HEX, 4))};

CONSTANTS(ptp_ioctls, NULL,
    CASE(PTP_CLOCK_GETCAPS, OUT(&capabilities)), CASE(PTP_CLOCK_GETCAPS2, OUT(&capabilities)),
    CASE(PTP_EXTTS_REQUEST, TIMESTAMPING(IGNORED)),
    CASE(PTP_EXTTS_REQUEST2, TIMESTAMPING(SPARE_ARRAY)),
    CASE(PTP_PEROUT_REQUEST, OUTPUT(IGNORED)), CASE(PTP_PEROUT_REQUEST2, OUTPUT(SPARE_ARRAY)),
    CASE(PTP_PIN_GETFUNC, GET_PIN(IGNORED)), CASE(PTP_PIN_GETFUNC2, GET_PIN(SPARE_ARRAY)),
    CASE(PTP_PIN_SETFUNC, SET_PIN(IGNORED)), CASE(PTP_PIN_SETFUNC2, SET_PIN(SPARE_ARRAY)),
    CASE(PTP_SYS_OFFSET, COMPLETED(&offset)), CASE(PTP_SYS_OFFSET2, COMPLETED(&offset)),
    CASE(PTP_SYS_OFFSET_EXTENDED, COMPLETED(&extended_offset)),
    CASE(PTP_SYS_OFFSET_EXTENDED2, COMPLETED(&extended_offset)),
    CASE(PTP_SYS_OFFSET_EXTENDED_CYCLES, COMPLETED(&extended_offset)),
    CASE(PTP_SYS_OFFSET_PRECISE, OUT(&precise_offset)),
    CASE(PTP_SYS_OFFSET_PRECISE2, OUT(&precise_offset)),
    CASE(PTP_SYS_OFFSET_PRECISE_CYCLES, OUT(&precise_offset)));

/* clang-format on */
