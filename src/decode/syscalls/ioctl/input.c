/* The ioctls of input devices (evdev), and of infrared receivers and senders. */
#include "decode/uapi/input.h"
#include "decode/syscalls/ioctl/ioctl.h"

/* The numbers within evdev's type byte of the requests that macros with parameters make. */
enum {
    GET_NAME = 0x06,
    GET_PLACE = 0x07,
    GET_IDENTIFIER = 0x08,
    GET_PROPERTIES = 0x09,
    GET_SLOTS = 0x0a,
    GET_KEYS = 0x18,
    GET_LIGHTS = 0x19,
    GET_SOUNDS = 0x1a,
    GET_SWITCHES = 0x1b,
    GET_BITS = 0x20, /* plus a type of event */
    GET_AXIS = 0x40, /* plus an axis */
    SET_AXIS = 0xc0,
};

enum {
    BITS_USUALLY_SHOWN = 4,
    OLD_AXIS_SIZE = 20,
};

/* clang-format off */

static CONSTANTS(event_types, "EV_???", ALL(EV_, "linux/input-event-codes.h", "!*_MAX"));
static CONSTANTS(properties, "INPUT_PROP_???", ALL(INPUT_PROP_, "!*_MAX"));
static CONSTANTS(keys, "KEY_???",
    ALL(KEY_, "linux/input-event-codes.h", "!KEY_MAX", "!KEY_MIN_INTERESTING", "!KEY_FULL_SCREEN",
        "!KEY_ASPECT_RATIO"),
    /* Without the names of groups, each of which is also that of its first button. */
    ALL(BTN_, "linux/input-event-codes.h", "!BTN_MISC", "!BTN_MOUSE", "!BTN_JOYSTICK",
        "!BTN_GAMEPAD",
        "!BTN_DIGI", "!BTN_WHEEL", "!BTN_TRIGGER_HAPPY"));
static CONSTANTS(relative_axes, "REL_???", ALL(REL_, "linux/input-event-codes.h", "!*_MAX"));
static CONSTANTS(axes, "ABS_???", ALL(ABS_, "linux/input-event-codes.h", "!*_MAX"));
static CONSTANTS(touch_axes, "ABS_MT_???", ALL(ABS_MT_));
static CONSTANTS(miscellany, "MSC_???", ALL(MSC_, "linux/input-event-codes.h", "!*_MAX"));
static CONSTANTS(switches, "SW_???", ALL(SW_, "linux/input-event-codes.h", "!*_MAX"));
static CONSTANTS(lights, "LED_???", ALL(LED_, "linux/input-event-codes.h", "!*_MAX"));
static CONSTANTS(sounds, "SND_???",
    ALL(SND_, "linux/input-event-codes.h", "!*_MAX", "!SND_PROFILE_*"));
static CONSTANTS(repeat_settings, "REP_???", NAMES(REP_DELAY, REP_PERIOD));
static CONSTANTS(effect_states, "FF_STATUS_???", ALL(FF_STATUS_, "!*_MAX"));
static CONSTANTS(effects, "FF_???", ALL(FF_, "linux/input.h", "!FF_STATUS_*", "!*_MIN", "!*_MAX*"));

#define MADE(direction, number) ((direction) | 'E' << REQUEST_TYPE_SHIFT | (number))

static CONSTANTS(sized_requests, NULL,
    {"EVIOCGNAME", GET_NAME}, {"EVIOCGPHYS", GET_PLACE}, {"EVIOCGUNIQ", GET_IDENTIFIER},
    {"EVIOCGPROP", GET_PROPERTIES}, {"EVIOCGMTSLOTS", GET_SLOTS}, {"EVIOCGKEY", GET_KEYS},
    {"EVIOCGLED", GET_LIGHTS}, {"EVIOCGSND", GET_SOUNDS}, {"EVIOCGSW", GET_SWITCHES});

/* clang-format on */

/* Comments do not nest, so a code with no name has none of its own inside one. */
static const char *spell_code(struct decoder *decoder, const struct constants *names, unsigned code,
                              bool is_comment)
{
    if (constant_name(names, code))
        return constant_name(names, code);
    return is_comment ? arena_printf(decoder->arena, "%#x", code)
                      : arena_printf(decoder->arena, "%#x /* %s */", code, names->unknown);
}

const char *spell_input_request(struct decoder *decoder, uint32_t request, bool is_comment)
{
    uint32_t kind = request & ~(REQUEST_SIZE_BITS | REQUEST_NUMBER_BITS);
    unsigned number = request & REQUEST_NUMBER_BITS;
    unsigned axis = number & K(ABS_MAX);
    unsigned event = number & K(EV_MAX);
    if (kind == MADE(REQUEST_WRITES, 0) && number - axis == SET_AXIS)
        return arena_printf(decoder->arena, "EVIOCSABS(%s)",
                            spell_code(decoder, &axes, axis, is_comment));
    if (kind != MADE(REQUEST_READS, 0))
        return NULL;
    if (number - axis == GET_AXIS)
        return arena_printf(decoder->arena, "EVIOCGABS(%s)",
                            spell_code(decoder, &axes, axis, is_comment));
    if (number - event == GET_BITS)
        return arena_printf(decoder->arena, "EVIOCGBIT(%s, %u)",
                            event ? spell_code(decoder, &event_types, event, is_comment) : "0",
                            request_size(request));
    const char *name = constant_name(&sized_requests, number);
    return name ? arena_printf(decoder->arena, "%s(%u)", name, request_size(request)) : NULL;
}

/* The call returns how many bytes it wrote. `least` is the highest code of the set's kind. */
static struct value *show_codes(struct decoder *decoder, const struct type *type, uint64_t address)
{
    size_t word = decoder->abi->word_size;
    uint64_t count = min_u64(call_result(decoder), UINT32_MAX) * 8;
    count = min_u64(count, type->least);
    size_t size = align_up(count, 8 * word) / 8;
    uint8_t *bits = arena_alloc(decoder->arena, size);
    if (!size || !fetch(decoder, address, bits, size))
        return show_address(decoder, address);

    struct value *set = show_empty(decoder, VALUE_SET);
    for (size_t code = 0, shown = 0; code < count; code++) {
        if (!(bits[code / 8] >> code % 8 & 1))
            continue;
        if (shown++ == BITS_USUALLY_SHOWN && !decoder->options->unabbreviated) {
            value_add(set, NULL, show_empty(decoder, VALUE_MORE));
            break;
        }
        value_add(set, NULL, show_enum(decoder, type->constants, code));
    }
    struct value *words = show_empty(decoder, VALUE_ARRAY);
    for (size_t offset = 0; offset < size; offset += word)
        value_add(words, NULL, show_hex(decoder, load_number(bits + offset, word)));
    return show_by_style(decoder, set, words, show_with_comment(decoder, set, words));
}

/* The struct has grown once, and the request says how large the caller's is. */
static struct value *show_axis(struct decoder *decoder, const struct type *type, uint64_t address)
{
    struct value *axis = show_pointer(decoder, type, address);
    if (axis->kind == VALUE_STRUCT && decoder->options->unabbreviated &&
        pointer_count(decoder, type) > type_size(type->target, decoder->abi))
        value_add(axis, NULL, show_empty(decoder, VALUE_MORE));
    return axis;
}

/* The array fills what the request's size leaves after the code. */
static struct value *show_slots(struct decoder *decoder, const struct type *type, uint64_t address)
{
    uint64_t count = pointer_count(decoder, type) / sizeof(int32_t);
    uint8_t *bytes = arena_alloc(decoder->arena, count * sizeof(int32_t));
    if (!count || !fetch(decoder, address, bytes, count * sizeof(int32_t)))
        return show_address(decoder, address);
    struct value *slots = show_empty(decoder, VALUE_STRUCT);
    value_add(slots, "code", show_enum(decoder, &touch_axes, load_number(bytes, sizeof(int32_t))));
    value_add(slots, "values", show_array_at(decoder, INT, address + sizeof(int32_t), count - 1));
    return slots;
}

/* clang-format off */

static const struct type axis = {STRUCT_OF(
    {"value", UINT}, {"minimum", UINT}, {"maximum", UINT, FIELD_VERBOSE},
    {"fuzz", UINT, FIELD_VERBOSE},
    {"flat", UINT, FIELD_VERBOSE}, {"resolution", UINT, FIELD_VERBOSE})};

static const struct type key_mapping = {STRUCT_OF(
    {"flags", U8}, {"len", U8},
    {"index", U16, FIELD_VERBOSE}, {"keycode", ENUM(keys), FIELD_VERBOSE},
    {"scancode", ARRAY(HEX8, 32), FIELD_VERBOSE})};

static const struct type envelope = {STRUCT_OF(
    {"attack_length", U16}, {"attack_level", U16}, {"fade_length", U16}, {"fade_level", HEX16})};

static const struct type periodic_effect = {STRUCT_OF(
    {"waveform", U16}, {"period", U16}, {"magnitude", S16}, {"offset", S16}, {"phase", U16},
    {"envelope", &envelope}, {"custom_len", UINT}, {"custom_data", ADDR})};

static const struct type effect = {STRUCT_OF(
    {"type", ENUM_OF(2, effects)}, {"id", S16}, {"direction", U16},
    {"trigger", STRUCT({"button", U16}, {"interval", U16}), FIELD_VERBOSE},
    {"replay", STRUCT({"length", U16}, {"delay", U16}), FIELD_VERBOSE},
    {NULL, CHOICE(CASES(
        CASE(FF_CONSTANT, STRUCT({"constant", STRUCT({"level", S16}, {"envelope", &envelope})})),
        CASE(FF_RAMP, STRUCT({"ramp", STRUCT(
            {"start_level", S16}, {"end_level", S16}, {"envelope", &envelope})})),
        CASE(FF_PERIODIC, STRUCT({"periodic", &periodic_effect})),
        CASE(FF_RUMBLE, STRUCT({"rumble", STRUCT(
            {"strong_magnitude", U16}, {"weak_magnitude", U16})}))),
        STRUCT({NULL, &periodic_effect, FIELD_HIDDEN}), FIELD("type")), FIELD_VERBOSE})};

#define GETS(number, ...) {NULL, MADE(REQUEST_READS, number), ~REQUEST_SIZE_BITS, __VA_ARGS__}
#define SET_OF(names, highest) \
    POINTER(OUT, BITS, .count = FIXED(1024), .show = show_codes, .constants = &(names), \
        .least = (highest))
#define AXIS(way, direction, number)                                                             \
    {NULL, MADE(direction, number), ~(REQUEST_SIZE_BITS | K(ABS_MAX)),                           \
     POINTER(way, SIZED, .target = &axis, .count = REQUEST_SIZE, .least = OLD_AXIS_SIZE,         \
             .flags = TYPE_TRIMMED, .show = show_axis)}
#define TEXT     OUT_BYTES(RESULT)
#define REPEAT   WHOLE_ARRAY(UINT, 2)
#define KEY_PAIR TYPE(.show_record = show_as_array, STRUCT_OF({NULL, UINT}, {NULL, ENUM(keys)}))

CONSTANTS(input_ioctls, NULL,
    CASE(EVIOCGVERSION, OUT(HEX)),
    CASE(EVIOCGID, OUT(STRUCT({"bustype", U16}, {"vendor", U16}, {"product", U16},
        {"version", U16}))),
    CASE(EVIOCGREP, OUT(REPEAT)), CASE(EVIOCSREP, IN(REPEAT)),
    CASE(EVIOCGKEYCODE, OUT(KEY_PAIR)), CASE(EVIOCSKEYCODE, IN(KEY_PAIR)),
    CASE(EVIOCGKEYCODE_V2, OUT(&key_mapping)), CASE(EVIOCSKEYCODE_V2, IN(&key_mapping)),
    CASE(EVIOCSFF, IN(&effect)), CASE(EVIOCRMFF, INT), CASE(EVIOCGEFFECTS, &uint_out),
    CASE(EVIOCGRAB, ULONG), CASE(EVIOCREVOKE, ULONG), CASE(EVIOCSCLOCKID, &uint_in),
    GETS(GET_NAME, TEXT), GETS(GET_PLACE, TEXT), GETS(GET_IDENTIFIER, TEXT),
    GETS(GET_SLOTS, OUT_BYTES(REQUEST_SIZE, .show = show_slots)),
    GETS(GET_PROPERTIES, SET_OF(properties, K(INPUT_PROP_MAX))),
    GETS(GET_KEYS, SET_OF(keys, K(KEY_MAX))), GETS(GET_LIGHTS, SET_OF(lights, K(LED_MAX))),
    GETS(GET_SOUNDS, SET_OF(sounds, K(SND_MAX))), GETS(GET_SWITCHES, SET_OF(switches, K(SW_MAX))),
    GETS(GET_BITS, SET_OF(event_types, K(EV_MAX))),
    GETS(GET_BITS + K(EV_KEY), SET_OF(keys, K(KEY_MAX))),
    GETS(GET_BITS + K(EV_REL), SET_OF(relative_axes, K(REL_MAX))),
    GETS(GET_BITS + K(EV_ABS), SET_OF(axes, K(ABS_MAX))),
    GETS(GET_BITS + K(EV_MSC), SET_OF(miscellany, K(MSC_MAX))),
    GETS(GET_BITS + K(EV_SW), SET_OF(switches, K(SW_MAX))),
    GETS(GET_BITS + K(EV_LED), SET_OF(lights, K(LED_MAX))),
    GETS(GET_BITS + K(EV_SND), SET_OF(sounds, K(SND_MAX))),
    GETS(GET_BITS + K(EV_REP), SET_OF(repeat_settings, K(REP_MAX))),
    GETS(GET_BITS + K(EV_FF), SET_OF(effects, K(FF_MAX))),
    GETS(GET_BITS + K(EV_FF_STATUS), SET_OF(effect_states, K(FF_STATUS_MAX))),
    GETS(GET_BITS + K(EV_PWR), &int_out),
    AXIS(OUT, REQUEST_READS, GET_AXIS), AXIS(IN, REQUEST_WRITES, SET_AXIS),
    {NULL, MADE(REQUEST_READS, 0), ~(REQUEST_SIZE_BITS | REQUEST_NUMBER_BITS), ADDR},
    {NULL, MADE(REQUEST_WRITES, 0), ~(REQUEST_SIZE_BITS | REQUEST_NUMBER_BITS), ADDR});

static CONSTANTS(infrared_modes, "LIRC_MODE_???", ALL(LIRC_MODE_));
static CONSTANTS(infrared_features, "LIRC_CAN_???",
    NAMES(LIRC_CAN_SEND_PULSE, LIRC_CAN_SEND_LIRCCODE, LIRC_CAN_SET_SEND_CARRIER,
          LIRC_CAN_SET_SEND_DUTY_CYCLE, LIRC_CAN_SET_TRANSMITTER_MASK, LIRC_CAN_REC_MODE2,
          LIRC_CAN_REC_SCANCODE, LIRC_CAN_REC_LIRCCODE, LIRC_CAN_SET_REC_CARRIER,
          LIRC_CAN_MEASURE_CARRIER, LIRC_CAN_USE_WIDEBAND_RECEIVER, LIRC_CAN_SET_REC_TIMEOUT,
          LIRC_CAN_GET_REC_RESOLUTION, LIRC_CAN_SET_REC_CARRIER_RANGE));

CONSTANTS(infrared_ioctls, NULL,
    CASE(LIRC_GET_FEATURES, OUT(FLAGS(infrared_features))),
    CASE(LIRC_GET_SEND_MODE, OUT(ENUM(infrared_modes))),
    CASE(LIRC_SET_SEND_MODE, IN(ENUM(infrared_modes))),
    CASE(LIRC_GET_REC_MODE, OUT(ENUM(infrared_modes))),
    CASE(LIRC_SET_REC_MODE, IN(ENUM(infrared_modes))),
    CASE(LIRC_SET_TRANSMITTER_MASK, IN(HEX)),
    CASE(LIRC_GET_REC_RESOLUTION, &uint_out), CASE(LIRC_GET_LENGTH, &uint_out),
    CASE(LIRC_GET_MIN_TIMEOUT, &uint_out), CASE(LIRC_GET_MAX_TIMEOUT, &uint_out),
    CASE(LIRC_GET_REC_TIMEOUT, &uint_out), CASE(LIRC_SET_REC_TIMEOUT, &uint_in),
    CASE(LIRC_SET_SEND_CARRIER, &uint_in), CASE(LIRC_SET_REC_CARRIER, &uint_in),
    CASE(LIRC_SET_SEND_DUTY_CYCLE, &uint_in), CASE(LIRC_SET_REC_TIMEOUT_REPORTS, &uint_in),
    CASE(LIRC_SET_MEASURE_CARRIER_MODE, &uint_in), CASE(LIRC_SET_REC_CARRIER_RANGE, &uint_in),
    CASE(LIRC_SET_WIDEBAND_RECEIVER, &uint_in));

/* clang-format on */
