/* The ioctls of video devices (V4L2). */
#include "decode/uapi/video.h"
#include "decode/syscalls/ioctl/ioctl.h"

#include <inttypes.h>

/* clang-format off */

static CONSTANTS(capabilities, "V4L2_CAP_???", ALL(V4L2_CAP_, "!*_TIMEPERFRAME", "!*_IO_MC"));
static CONSTANTS(buffer_types, "V4L2_BUF_TYPE_???", ALL(V4L2_BUF_TYPE_, "!*_PRIVATE"));
static CONSTANTS(buffer_flags, "V4L2_BUF_FLAG_???",
    ALL(V4L2_BUF_FLAG_, "!*_TIMESTAMP_*", "!*_TSTAMP_SRC_*"));
static CONSTANTS(strace_buffer_flags, "V4L2_BUF_FLAG_???",
    NAMES(V4L2_BUF_FLAG_MAPPED, V4L2_BUF_FLAG_QUEUED, V4L2_BUF_FLAG_DONE, V4L2_BUF_FLAG_KEYFRAME,
          V4L2_BUF_FLAG_PFRAME, V4L2_BUF_FLAG_BFRAME, V4L2_BUF_FLAG_ERROR, V4L2_BUF_FLAG_IN_REQUEST,
          V4L2_BUF_FLAG_TIMECODE),
    /* What this bit meant in old kernels. */
    {"V4L2_BUF_FLAG_INPUT", K(V4L2_BUF_FLAG_M2M_HOLD_CAPTURE_BUF)},
    ALL(V4L2_BUF_FLAG_, "!*_TIMESTAMP_*", "!*_TSTAMP_SRC_*"));
static CONSTANTS(timestamp_types, "V4L2_BUF_FLAG_TIMESTAMP_???",
    ALL(V4L2_BUF_FLAG_TIMESTAMP_, "!*_MASK"));
static CONSTANTS(timestamp_sources, "V4L2_BUF_FLAG_TSTAMP_SRC_???",
    ALL(V4L2_BUF_FLAG_TSTAMP_SRC_, "!*_MASK"));
static CONSTANTS(memories, "V4L2_MEMORY_???", ENUMERATORS(V4L2_MEMORY_MMAP));
static CONSTANTS(format_flags, "V4L2_FMT_FLAG_???", ALL(V4L2_FMT_FLAG_));
static CONSTANTS(pixel_formats, NULL, ALL(V4L2_PIX_FMT_, "!*_FLAG_*", "!*_PRIV_MAGIC"));
static CONSTANTS(radio_formats, NULL, ALL(V4L2_SDR_FMT_));
static CONSTANTS(metadata_formats, NULL, ALL(V4L2_META_FMT_));
static CONSTANTS(fields, "V4L2_FIELD_???", ENUMERATORS(V4L2_FIELD_ANY));
static CONSTANTS(colorspaces, "V4L2_COLORSPACE_???", ENUMERATORS(V4L2_COLORSPACE_SRGB));
static CONSTANTS(vbi_flags, "V4L2_VBI_???", NAMES(V4L2_VBI_UNSYNC, V4L2_VBI_INTERLACED));
static CONSTANTS(sliced_services, "V4L2_SLICED_???",
    NAMES(V4L2_SLICED_VBI_625, V4L2_SLICED_TELETEXT_B, V4L2_SLICED_VPS, V4L2_SLICED_CAPTION_525,
          V4L2_SLICED_WSS_625));
static CONSTANTS(stream_capabilities, "V4L2_CAP_???", NAMED(V4L2_CAP_TIMEPERFRAME));
static CONSTANTS(stream_modes, "V4L2_MODE_???", NAMED(V4L2_MODE_HIGHQUALITY));
static CONSTANTS(input_types, "V4L2_INPUT_TYPE_???", ALL(V4L2_INPUT_TYPE_));
static CONSTANTS(input_states, "V4L2_IN_ST_???", ALL(V4L2_IN_ST_));
static CONSTANTS(input_capabilities, "V4L2_IN_CAP_???", ALL(V4L2_IN_CAP_));
static CONSTANTS(standards, "V4L2_STD_???",
    NAMES(V4L2_STD_PAL_B, V4L2_STD_PAL_B1, V4L2_STD_PAL_G, V4L2_STD_PAL_H, V4L2_STD_PAL_I,
          V4L2_STD_PAL_D, V4L2_STD_PAL_D1, V4L2_STD_PAL_K, V4L2_STD_PAL_M, V4L2_STD_PAL_N,
          V4L2_STD_PAL_Nc, V4L2_STD_PAL_60, V4L2_STD_NTSC_M, V4L2_STD_NTSC_M_JP, V4L2_STD_NTSC_443,
          V4L2_STD_NTSC_M_KR),
    ALL(V4L2_STD_SECAM_, "!*_DK"), ALL(V4L2_STD_ATSC_));
static CONSTANTS(tuner_types, "V4L2_TUNER_???", ENUMERATORS(V4L2_TUNER_RADIO));
static CONSTANTS(tuner_capabilities, "V4L2_TUNER_CAP_???", ALL(V4L2_TUNER_CAP_));
static CONSTANTS(subchannels, "V4L2_TUNER_SUB_???", ALL(V4L2_TUNER_SUB_));
static CONSTANTS(audio_modes, "V4L2_TUNER_MODE_???", ALL(V4L2_TUNER_MODE_));
static CONSTANTS(size_types, "V4L2_FRMSIZE_TYPE_???", ALL(V4L2_FRMSIZE_TYPE_));
static CONSTANTS(interval_types, "V4L2_FRMIVAL_TYPE_???", ALL(V4L2_FRMIVAL_TYPE_));
static CONSTANTS(control_ids, "V4L2_CID_???",
    ALL(V4L2_CID_, "linux/v4l2-controls.h", "!*_BASE", "!*_CLASS", "!*_LASTP1",
        "65536..4294967295", "!V4L2_CID_STATELESS_*",
        "!V4L2_CID_CAMERA_*", "!V4L2_CID_HDR_*", "!V4L2_CID_JPEG_*", 
        "!*_DV_TX_HOTPLUG", "!*_DV_TX_RXSENSE", "!*_DV_TX_EDID_PRESENT", "!*_DV_TX_MODE",
        "!*_DV_RX_POWER_PRESENT",
        "!V4L2_CID_COLORIMETRY_*", "!*_VIDEO_MPEG2_*", "!*_VIDEO_VP9_LEVEL"),
    /* The kernel has dropped these. */
    {"V4L2_CID_HCENTER", K(V4L2_CID_BASE) + 22}, {"V4L2_CID_VCENTER", K(V4L2_CID_BASE) + 23},
    {"V4L2_CID_MPEG_VIDEO_MPEG2_SLICE_PARAMS", K(V4L2_CID_CODEC_BASE) + 250},
    {"V4L2_CID_MPEG_VIDEO_MPEG2_QUANTIZATION", K(V4L2_CID_CODEC_BASE) + 251});
/* strace has no names for these. */
static CONSTANTS(further_controls, NULL, ALL(V4L2_CID_CAMERA_, "!*_CLASS*"), ALL(V4L2_CID_HDR_),
    ALL(V4L2_CID_JPEG_, "!*_CLASS*"), ALL(V4L2_CID_DV_, "!*_CLASS*"),
    ALL(V4L2_CID_COLORIMETRY_, "!*_CLASS*"), ALL(V4L2_CID_MPEG_VIDEO_MPEG2_),
    NAMED(V4L2_CID_MPEG_VIDEO_VP9_LEVEL), ALL(V4L2_CID_STATELESS_));
static CONSTANTS(control_classes, "V4L2_CTRL_CLASS_???", ALL(V4L2_CTRL_CLASS_));
static CONSTANTS(control_types, "V4L2_CTRL_TYPE_???", ALL(V4L2_CTRL_TYPE_));
static CONSTANTS(control_flags, "V4L2_CTRL_FLAG_???", ALL(V4L2_CTRL_FLAG_, "!*_NEXT_*"));
static CONSTANTS(query_flags, NULL, ALL(V4L2_CTRL_FLAG_NEXT_));

/* clang-format on */

static struct value *show_four_letters(struct decoder *decoder, const struct type *type,
                                       uint64_t code)
{
    const char *letters = "";
    for (unsigned shift = 0; shift < 32; shift += 8) {
        unsigned byte = code >> shift & UINT8_MAX;
        const char *letter =
            byte < ' ' || byte > '~'
                ? arena_printf(decoder->arena, "\\x%02x", byte)
                : arena_printf(decoder->arena, byte == '\'' || byte == '\\' ? "\\%c" : "%c", byte);
        letters = arena_printf(decoder->arena, "%s%s'%s'", letters, shift ? ", " : "", letter);
    }
    const char *macro = arena_printf(decoder->arena, "v4l2_fourcc(%s)", letters);
    const char *name = constant_name(type->constants, code);
    return show_by_style(decoder, commented(show_text(decoder, macro), name),
                         show_hex(decoder, code), commented(show_text(decoder, macro), name));
}

/* A word whose parts -X verbose explains one by one. */
static struct value *show_parts(struct decoder *decoder, uint64_t word, struct value *parts)
{
    struct value *copy = arena_copy(decoder->arena, parts, sizeof *parts);
    struct value *forms = show_by_style(decoder, parts, show_hex(decoder, word), copy);
    forms->number = word;
    return forms;
}

static struct value *show_buffer_flags(struct decoder *decoder, UNUSED const struct type *type,
                                       uint64_t word)
{
    uint64_t clock = word & K(V4L2_BUF_FLAG_TIMESTAMP_MASK);
    uint64_t source = word & K(V4L2_BUF_FLAG_TSTAMP_SRC_MASK);
    uint64_t flags = word & ~(clock | source);
    const struct constants *names =
        decoder->options->like_strace ? &strace_buffer_flags : &buffer_flags;
    struct value *parts = show_joined(decoder, flags ? show_flags(decoder, names, flags) : NULL,
                                      "|", show_enum(decoder, &timestamp_types, clock));
    return show_parts(
        decoder, word,
        show_joined(decoder, parts, "|", show_enum(decoder, &timestamp_sources, source)));
}

static struct value *show_control(struct decoder *decoder, UNUSED const struct type *type,
                                  uint64_t id)
{
    if (!decoder->options->like_strace && constant_name(&further_controls, id))
        return show_enum(decoder, &further_controls, id);
    const char *class = constant_name(&control_classes, id & ~(uint64_t)UINT16_MAX);
    if (constant_name(&control_ids, id) || !class)
        return show_enum(decoder, &control_ids, id);
    return show_symbol(decoder, id,
                       arena_printf(decoder->arena, "%s+%#" PRIx64, class, id & UINT16_MAX));
}

static struct value *show_queried_control(struct decoder *decoder, const struct type *type,
                                          uint64_t word)
{
    uint64_t flags = word & (K(V4L2_CTRL_FLAG_NEXT_CTRL) | K(V4L2_CTRL_FLAG_NEXT_COMPOUND));
    return show_parts(decoder, word,
                      show_joined(decoder, flags ? show_flags(decoder, &query_flags, flags) : NULL,
                                  "|", show_control(decoder, type, word & ~flags)));
}

/* strace shows a window again at exit only if it could read some clips at entry. */
static struct value *show_clips(struct decoder *decoder, const struct type *type, uint64_t address)
{
    struct value *clips = show_pointer(decoder, type, address);
    if (decoder->options->like_strace && !decoder->exiting &&
        (!clips->last || clips->last->comment))
        decoder->decoded->progress.hook_data = clips;
    return clips;
}

static struct value *show_format(struct decoder *decoder, const struct type *type, uint64_t address)
{
    return decoder->decoded->progress.hook_data ? NULL : show_pointer(decoder, type, address);
}

static struct value *show_fraction(struct decoder *decoder, const struct record *record)
{
    return show_joined(decoder, show_unsigned(decoder, record_number(decoder, record, "numerator")),
                       "/", show_unsigned(decoder, record_number(decoder, record, "denominator")));
}

/* clang-format off */

#define BEFORE FIELD_AT_ENTRY
#define AFTER  FIELD_ON_SUCCESS
#define LETTERS(names) SHOWN_BY(4, show_four_letters, .constants = &(names))
#define PIXELS      LETTERS(pixel_formats)
#define BUFFER_TYPE ENUM(buffer_types)
#define CONTROL     SHOWN_BY(4, show_control, .constants = &control_ids)
#define FRACTION    (&fraction)

static const struct type fraction = {.show_record = show_fraction,
    STRUCT_OF({"numerator", UINT}, {"denominator", UINT})};
static const struct type rectangle = {STRUCT_OF(
    {"left", INT}, {"top", INT}, {"width", UINT}, {"height", UINT})};

static const struct type picture = {STRUCT_OF({"fmt.pix", STRUCT(
    {"width", UINT}, {"height", UINT}, {"pixelformat", PIXELS}, {"field", ENUM(fields)},
    {"bytesperline", UINT}, {"sizeimage", UINT}, {"colorspace", ENUM(colorspaces)})})};
static const struct type planes = {STRUCT_OF({"fmt.pix_mp", STRUCT(
    {"width", UINT}, {"height", UINT}, {"pixelformat", PIXELS}, {"field", ENUM(fields)},
    {"colorspace", ENUM(colorspaces)},
    {"plane_fmt", ARRAY(STRUCT({"sizeimage", UINT}, {"bytesperline", UINT}, PAD(12)),
                        K(VIDEO_MAX_PLANES), .bound = FIELD("num_planes"))},
    {"num_planes", U8})})};
static const struct type window = {STRUCT_OF({"fmt.win", STRUCT(
    {"w", &rectangle}, {"field", ENUM(fields)}, {"chromakey", HEX},
    {"clips", IN_ARRAY(STRUCT({"c", &rectangle}, {NULL, ADDR, FIELD_HIDDEN}), FIELD("clipcount"),
                       .show = show_clips)},
    {"clipcount", UINT}, {"bitmap", ADDR}, {"global_alpha", HEX8, FIELD_IF_NONZERO})})};
static const struct type vbi = {STRUCT_OF({"fmt.vbi", STRUCT(
    {"sampling_rate", UINT}, {"offset", UINT}, {"samples_per_line", UINT},
    {"sample_format", PIXELS},
    {"start", WHOLE_ARRAY(INT, 2)}, {"count", WHOLE_ARRAY(UINT, 2)}, {"flags", FLAGS(vbi_flags)})})};
static const struct type sliced = {STRUCT_OF({"fmt.sliced", STRUCT(
    {"service_set", FLAGS_OF(2, sliced_services)},
    {"service_lines", WHOLE_ARRAY(WHOLE_ARRAY(HEX16, 24), 2)},
    {"io_size", UINT})})};
static const struct type radio = {STRUCT_OF({"fmt.sdr", STRUCT(
    {"pixelformat", LETTERS(radio_formats)}, {"buffersize", UINT, FIELD_IF_NONZERO})})};
static const struct type metadata = {STRUCT_OF({"fmt.meta", STRUCT(
    {"dataformat", LETTERS(metadata_formats)}, {"buffersize", UINT})})};

static CONSTANTS(formats, NULL,
    CASE(V4L2_BUF_TYPE_VIDEO_CAPTURE, &picture), CASE(V4L2_BUF_TYPE_VIDEO_OUTPUT, &picture),
    CASE(V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE, &planes),
    CASE(V4L2_BUF_TYPE_VIDEO_OUTPUT_MPLANE, &planes),
    CASE(V4L2_BUF_TYPE_VIDEO_OVERLAY, &window), CASE(V4L2_BUF_TYPE_VIDEO_OUTPUT_OVERLAY, &window),
    CASE(V4L2_BUF_TYPE_VBI_CAPTURE, &vbi), CASE(V4L2_BUF_TYPE_VBI_OUTPUT, &vbi),
    CASE(V4L2_BUF_TYPE_SLICED_VBI_CAPTURE, &sliced), CASE(V4L2_BUF_TYPE_SLICED_VBI_OUTPUT, &sliced),
    CASE(V4L2_BUF_TYPE_SDR_CAPTURE, &radio), CASE(V4L2_BUF_TYPE_SDR_OUTPUT, &radio),
    CASE(V4L2_BUF_TYPE_META_CAPTURE, &metadata), CASE(V4L2_BUF_TYPE_META_OUTPUT, &metadata));

/* The union has a pointer in it, and so is aligned as one. */
#define FORMAT(type_flags, format_flags) STRUCT(                                                 \
    {"type", BUFFER_TYPE, type_flags},                                                           \
    {NULL, CHOICE(&formats, TYPE(.width = 200, STRUCT_OF({NULL, ADDR, FIELD_HIDDEN})),           \
                  FIELD("type")), format_flags})

#define STREAM(name, mode, buffers) STRUCT({name, STRUCT(                                        \
    {"capability", FLAGS(stream_capabilities)}, {mode, FLAGS(stream_modes)},                     \
    {"timeperframe", FRACTION}, {"extendedmode", HEX}, {buffers, UINT})})
static CONSTANTS(streams, NULL,
    CASE(V4L2_BUF_TYPE_VIDEO_CAPTURE, STREAM("parm.capture", "capturemode", "readbuffers")),
    CASE(V4L2_BUF_TYPE_VIDEO_OUTPUT, STREAM("parm.output", "outputmode", "writebuffers")));
#define STREAMING(type_flags, stream_flags) STRUCT( \
    {"type", BUFFER_TYPE, type_flags}, {NULL, UNION(200, &streams, FIELD("type")), stream_flags})

/* Members are shown out of order, so each has its place for every size of word and of time. */
#define BUFFER_IN(size, time, index_flags, time_flags) TYPE(.width = (size), STRUCT_OF(          \
    {"type", BUFFER_TYPE, .at = FIXED(4)}, {"index", UINT, index_flags, FIXED(0)},               \
    {"memory", ENUM(memories), AFTER, FIXED((time) == 8 ? 60 : 48)},                             \
    {NULL, CHOICE(CASES(CASE(V4L2_MEMORY_MMAP, STRUCT({"m.offset", HEX})),                       \
                        CASE(V4L2_MEMORY_USERPTR, STRUCT({"m.userptr", ADDR}))),                 \
                  STRUCT({NULL, ADDR, FIELD_HIDDEN}), FIELD("memory")), AFTER},                  \
    {"length", UINT, AFTER}, {"bytesused", UINT, AFTER, FIXED(8)},                               \
    {"flags", SHOWN_BY(4, show_buffer_flags), AFTER},                                            \
    {"timestamp", (time) == 8 ? TIMEVAL : &short_time, time_flags, FIXED(16 + (time))},          \
    ELLIPSIS(AFTER)))
#define BUFFER(...) \
    COMPLETED(BY_WORD_SIZE(BUFFER_IN(88, 8, __VA_ARGS__), BUFFER_IN(68, 4, __VA_ARGS__)))
/* A 64-bit kernel still takes the requests whose times have 32 bits. */
#define SHORT_TIME_BUFFER(name, ...) \
    {NULL, RESIZED(name, 80), \
     .type = BY_WORD_SIZE(COMPLETED(BUFFER_IN(80, 4, __VA_ARGS__)), HEX_LONG)}
static const struct type short_time = {STRUCT_OF({"tv_sec", INT}, {"tv_usec", UINT})};

#define TUNER(index_flags, flags) STRUCT({"index", UINT, index_flags}, MEMBERS(flags,            \
    {"name", CHARS(32)}, {"type", ENUM(tuner_types)}, {"capability", FLAGS(tuner_capabilities)}, \
    {"rangelow", UINT}, {"rangehigh", UINT}, {"rxsubchans", FLAGS(subchannels)},                 \
    {"audmode", ENUM(audio_modes)}, {"signal", INT}, {"afc", INT}, PAD(16)))

#define QUERY(...) COMPLETED(STRUCT(                                                             \
    {"id", SHOWN_BY(4, show_queried_control, .constants = &control_ids), FIELD_CHANGES},         \
    {"type", ENUM(control_types), AFTER}, {"name", CHARS(32), AFTER},                            \
    MEMBERS(AFTER | FIELD_VERBOSE, __VA_ARGS__)))

static const struct type control_value = {.flags = TYPE_PACKED, STRUCT_OF(
    {"id", IF_STRACE(ENUM(control_ids), CONTROL)}, {"size", UINT}, PAD(4),
    {NULL, IF_ANY(UINT32_MAX,
        STRUCT({"string", IN_BYTES(FIELD("size"))}, {NULL, U64, FIELD_HIDDEN, FIXED(0)}),
        STRUCT({"value", INT}, {"value64", S64, .at = FIXED(0)}), FIELD("size"))})};

static const struct type controls = {STRUCT_OF(
    {"ctrl_class", ENUM(control_classes)}, {"count", UINT}, {"error_idx", UINT}, PAD(8),
    {"controls", IN_ARRAY(&control_value, FIELD("count"))})};

static const struct type created_buffers = {STRUCT_OF(
    {"index", UINT, FIELD_HIDDEN}, {"count", UINT}, {"memory", ENUM(memories)},
    {"format", FORMAT(0, 0)}, PAD(32))};

static const struct type frame_buffer = {STRUCT_OF(
    {"capability", HEX}, {"flags", HEX}, {"base", ADDR}, PAD(32))};

/* clang-format on */

/* Reading shows the values at exit, and setting at both times. A failure says which control it was.
 */
static struct value *show_controls(struct decoder *decoder, const struct type *type,
                                   uint64_t address)
{
    struct record request;
    if (!fetch_record(decoder, type->target, address, &request))
        return show_address(decoder, address);
    bool reads = type->direction == DIRECTION_COMPLETED;
    void **is_finished = &decoder->decoded->progress.hook_data;
    struct value *members = show_empty(decoder, VALUE_STRUCT);
    if (!decoder->exiting) {
        add_member(decoder, members, &request, "ctrl_class");
        add_member(decoder, members, &request, "count");
    }
    if (*is_finished || !record_number(decoder, &request, "count") || (reads && !decoder->exiting))
        return members;
    decoder->completes = false; /* this hook says which members are due */
    struct value *values = add_member(decoder, members, &request, "controls");
    if (values->kind == VALUE_ADDRESS || values->last->comment)
        *is_finished = values;
    if (decoder->error)
        add_member(decoder, members, &request, "error_idx");
    return members;
}

static void note_created_buffers(struct decoder *decoder)
{
    struct record created;
    if (!succeeded(decoder) ||
        !fetch_record(decoder, &created_buffers, argument(decoder, 2), &created))
        return;
    struct value *members = add_note(decoder, "buffers", show_empty(decoder, VALUE_STRUCT));
    add_member(decoder, marked(members, MARK_UNLABELLED), &created, "index");
    add_member(decoder, members, &created, "count");
}

/* clang-format off */

static const struct type sets_format = {
    .kind = TYPE_POINTER, .direction = DIRECTION_AMENDED, .target = FORMAT(BEFORE, 0),
    .flags = TYPE_LEFT_OPEN, .show = show_format};
#define SETS_CONTROLS AMENDED(&controls, .show = show_controls, .flags = TYPE_AMENDED_ANYWAY)
#define ENUMERATED(size, names, ...) \
    {"type", ENUM(names), AFTER}, {NULL, UNION(size, CASES(__VA_ARGS__), FIELD("type")), AFTER}, \
    PAD(8)

static const struct type interval_range = {STRUCT_OF(
    {"stepwise", STRUCT({"min", FRACTION}, {"max", FRACTION}, {"step", FRACTION})})};

CONSTANTS(video_ioctls, NULL,
    CASE(VIDIOC_QUERYCAP, OUT(STRUCT(
        {"driver", CHARS(16)}, {"card", CHARS(32)}, {"bus_info", CHARS(32)},
        {"version", KERNEL_RELEASE}, {"capabilities", FLAGS(capabilities)},
        {"device_caps", FLAGS(capabilities), FIELD_IF_NONZERO}, PAD(12)))),
    CASE(VIDIOC_ENUM_FMT, COMPLETED(STRUCT(
        {"index", UINT}, {"type", BUFFER_TYPE},
        MEMBERS(AFTER, {"flags", FLAGS(format_flags)}, {"description", CHARS(32)},
                {"pixelformat", PIXELS}), PAD(16)))),
    CASE(VIDIOC_G_FMT, COMPLETED(FORMAT(0, AFTER))),
    CASE(VIDIOC_S_FMT, &sets_format), CASE(VIDIOC_TRY_FMT, &sets_format),
    CASE(VIDIOC_G_PARM, COMPLETED(STREAMING(0, AFTER))),
    CASE(VIDIOC_S_PARM, AMENDED(STREAMING(BEFORE, 0), .flags = TYPE_LEFT_OPEN)),
    CASE(VIDIOC_ENUM_FRAMESIZES, COMPLETED(STRUCT(
        {"index", UINT}, {"pixel_format", PIXELS},
        ENUMERATED(24, size_types,
            CASE(V4L2_FRMSIZE_TYPE_DISCRETE,
                STRUCT({"discrete", STRUCT({"width", UINT}, {"height", UINT})})),
            CASE(V4L2_FRMSIZE_TYPE_STEPWISE, STRUCT({"stepwise", STRUCT(
                {"min_width", UINT}, {"max_width", UINT}, {"step_width", UINT},
                {"min_height", UINT},
                {"max_height", UINT}, {"step_height", UINT})})))))),
    CASE(VIDIOC_ENUM_FRAMEINTERVALS, COMPLETED(STRUCT(
        {"index", UINT}, {"pixel_format", PIXELS}, {"width", UINT}, {"height", UINT},
        ENUMERATED(24, interval_types,
            CASE(V4L2_FRMIVAL_TYPE_DISCRETE, STRUCT({"discrete", FRACTION})),
            CASE(V4L2_FRMIVAL_TYPE_CONTINUOUS, &interval_range),
            CASE(V4L2_FRMIVAL_TYPE_STEPWISE, &interval_range))))),

    CASE(VIDIOC_REQBUFS, COMPLETED(STRUCT(
        {"type", BUFFER_TYPE, .at = FIXED(4)}, {"memory", ENUM(memories)}, PAD(8),
        {"count", UINT, FIELD_CHANGES, FIXED(0)}))),
    CASE(VIDIOC_CREATE_BUFS, TYPE(.finish = note_created_buffers,
                                  CALL_OF(NULL, {"argp", IN(&created_buffers)}))),
    CASE(VIDIOC_QUERYBUF, BUFFER(0, FIELD_HIDDEN)), CASE(VIDIOC_QBUF, BUFFER(0, FIELD_HIDDEN)),
    CASE(VIDIOC_DQBUF, BUFFER(AFTER, AFTER)),
    SHORT_TIME_BUFFER(VIDIOC_QUERYBUF, 0, FIELD_HIDDEN),
    SHORT_TIME_BUFFER(VIDIOC_QBUF, 0, FIELD_HIDDEN),
    SHORT_TIME_BUFFER(VIDIOC_DQBUF, AFTER, AFTER),
    CASE(VIDIOC_EXPBUF, AMENDED(STRUCT(
        MEMBERS(BEFORE, {"type", BUFFER_TYPE}, {"index", UINT}, {"plane", UINT},
                {"flags", FLAGS(open_flags)}),
        {"fd", FD, AFTER}, PAD(44)), .flags = TYPE_LEFT_OPEN)),
    CASE(VIDIOC_G_FBUF, OUT(&frame_buffer)), CASE(VIDIOC_S_FBUF, IN(&frame_buffer)),
    CASE(VIDIOC_STREAMON, IN(BUFFER_TYPE)), CASE(VIDIOC_STREAMOFF, IN(BUFFER_TYPE)),

    CASE(VIDIOC_G_STD, OUT(HEX64)), CASE(VIDIOC_S_STD, IN(HEX64)),
    CASE(VIDIOC_ENUMSTD, COMPLETED(STRUCT(
        {"index", UINT}, {"id", U64, FIELD_HIDDEN}, {"name", CHARS(24), AFTER},
        {"frameperiod", FRACTION, AFTER}, {"framelines", UINT, AFTER}, PAD(16)))),
    CASE(VIDIOC_G_INPUT, &uint_out), CASE(VIDIOC_S_INPUT, &uint_in),
    CASE(VIDIOC_ENUMINPUT, COMPLETED(STRUCT(
        {"index", UINT}, {"name", CHARS(32), AFTER}, {"type", ENUM(input_types), AFTER},
        MEMBERS(AFTER, {"audioset", HEX}, {"tuner", UINT}, {"std", FLAGS_OF(8, standards)},
                {"status", FLAGS(input_states)}, {"capabilities", FLAGS(input_capabilities)}),
        PAD(12)))),
    CASE(VIDIOC_G_TUNER, COMPLETED(TUNER(0, AFTER))),
    CASE(VIDIOC_S_TUNER, AMENDED(TUNER(BEFORE, 0), .flags = TYPE_LEFT_OPEN)),
    CASE(VIDIOC_CROPCAP, COMPLETED(STRUCT(
        {"type", BUFFER_TYPE},
        MEMBERS(AFTER, {"bounds", &rectangle}, {"defrect", &rectangle},
            {"pixelaspect", FRACTION})))),
    CASE(VIDIOC_G_CROP, COMPLETED(STRUCT({"type", BUFFER_TYPE}, {"c", &rectangle, AFTER}))),
    CASE(VIDIOC_S_CROP, IN(STRUCT({"type", BUFFER_TYPE}, {"c", &rectangle}))),

    CASE(VIDIOC_G_CTRL, COMPLETED(STRUCT({"id", CONTROL}, {"value", INT, AFTER}))),
    CASE(VIDIOC_S_CTRL, COMPLETED(STRUCT({"id", CONTROL}, {"value", INT, FIELD_CHANGES}))),
    CASE(VIDIOC_G_EXT_CTRLS, COMPLETED(&controls, .show = show_controls)),
    CASE(VIDIOC_S_EXT_CTRLS, SETS_CONTROLS), CASE(VIDIOC_TRY_EXT_CTRLS, SETS_CONTROLS),
    CASE(VIDIOC_QUERYCTRL, QUERY(
        {"minimum", INT}, {"maximum", INT}, {"step", INT}, {"default_value", INT},
        {"flags", FLAGS(control_flags)}, SPARE_ARRAY("reserved", HEX, 2))),
    CASE(VIDIOC_QUERY_EXT_CTRL, QUERY(
        {"minimum", S64}, {"maximum", S64}, {"step", U64}, {"default_value", S64},
        {"flags", FLAGS(control_flags)}, {"elem_size", UINT}, {"elems", UINT}, {"nr_of_dims", UINT},
        {"dims", ARRAY(UINT, K(V4L2_CTRL_MAX_DIMS), .bound = FIELD("nr_of_dims"))},
        SPARE_ARRAY("reserved", HEX, 32))),
    CASE(VIDIOC_QUERYMENU, AMENDED(TYPE(.flags = TYPE_PACKED, STRUCT_OF(
        {"id", CONTROL, BEFORE}, {"index", UINT, BEFORE}, {"name", CHARS(32), AFTER}, PAD(4),
        {"value", S64, AFTER, FIXED(8)})), .flags = TYPE_LEFT_OPEN)));

/* clang-format on */
