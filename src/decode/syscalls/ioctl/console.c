/* The ioctls of the virtual console: its keyboard, fonts and speaker. */
#include "decode/syscalls/ioctl/ioctl.h"
#include "decode/uapi/terminals.h"

#include <errno.h>
#include <inttypes.h>

enum {
    TIMER_HERTZ = 1193182,
    FIRST_VIDEO_PORT = 0x3b4,
    LAST_VIDEO_PORT = 0x3df,
    TABLE_SIZE = 256,
    GLYPH_SIZE = 32,
    MOST_GLYPHS = 512,
    FONT_NAME_SIZE = 32,
    FUNCTION_STRING_SIZE = 512
};

/* clang-format off */

static CONSTANTS(lights, "LED_???", NAMES(LED_SCR, LED_NUM, LED_CAP));
#define DEFAULT_LIGHT(name) {#name "<<4", UAPI_##name << 4}
static CONSTANTS(lights_and_defaults, "LED_???", NAMES(LED_SCR, LED_NUM, LED_CAP),
    DEFAULT_LIGHT(LED_SCR), DEFAULT_LIGHT(LED_NUM), DEFAULT_LIGHT(LED_CAP));
static CONSTANTS(keyboards, "KB_???", ALL(KB_, "linux/kd.h"));
static CONSTANTS(screen_modes, "KD_???", NAMES(KD_TEXT, KD_GRAPHICS, KD_TEXT0, KD_TEXT1));
static CONSTANTS(keyboard_modes, "K_???", NAMES(K_RAW, K_XLATE, K_MEDIUMRAW, K_UNICODE, K_OFF));
static CONSTANTS(meta_modes, "K_???", NAMES(K_METABIT, K_ESCPREFIX));
static CONSTANTS(key_tables, NULL, NAMES(K_NORMTAB, K_SHIFTTAB, K_ALTTAB, K_ALTSHIFTTAB));
static CONSTANTS(modifiers, "K_???",
    BIT_NAMED(KG_SHIFT), BIT_NAMED(KG_ALTGR), BIT_NAMED(KG_CTRL), BIT_NAMED(KG_ALT),
    BIT_NAMED(KG_SHIFTL), BIT_NAMED(KG_SHIFTR), BIT_NAMED(KG_CTRLL), BIT_NAMED(KG_CTRLR));
static CONSTANTS(key_types, NULL, ALL(KT_, "linux/keyboard.h"));
static CONSTANTS(keys, NULL, ALL(K_, "linux/keyboard.h", "!K_CSI_*"));
static CONSTANTS(font_operations, "KD_FONT_OP_???", ALL(KD_FONT_OP_, "!*_TALL"));
static CONSTANTS(font_flags, "KD_FONT_FLAG_???", ALL(KD_FONT_FLAG_),
    {"KD_FONT_FLAG_OLD", 0x80000000});

/* clang-format on */

/* A number whose comment -X raw leaves out. */
static struct value *show_remarked(struct decoder *decoder, uint64_t number, const char *comment)
{
    return commented(show_symbol(decoder, number, NULL), comment);
}

static struct value *show_sound(struct decoder *decoder, UNUSED const struct type *type,
                                uint64_t period)
{
    unsigned hertz = period ? (unsigned)(TIMER_HERTZ / period) : 0;
    const char *comment = hertz ? arena_printf(decoder->arena, "%u Hz", hertz) : "off";
    return marked(show_remarked(decoder, period, comment), MARK_RAW_UNSIGNED);
}

static struct value *show_tone(struct decoder *decoder, UNUSED const struct type *type,
                               uint64_t tone)
{
    unsigned duration = (unsigned)(tone >> 16);
    unsigned period = tone & UINT16_MAX;
    const char *comment = "off";
    if (duration && period)
        comment = arena_printf(decoder->arena, "%u Hz, %u ms", TIMER_HERTZ / period, duration);
    return show_joined(
        decoder, duration ? show_shifted(decoder, show_unsigned(decoder, duration), 16) : NULL, "|",
        marked(show_remarked(decoder, period, comment), MARK_RAW_UNSIGNED));
}

static struct value *show_port(struct decoder *decoder, UNUSED const struct type *type,
                               uint64_t port)
{
    if (port < FIRST_VIDEO_PORT || port > LAST_VIDEO_PORT)
        return show_hex(decoder, port);
    return show_remarked(
        decoder, port, arena_printf(decoder->arena, "GPFIRST + %" PRIu64, port - FIRST_VIDEO_PORT));
}

static struct value *show_key_table(struct decoder *decoder, UNUSED const struct type *type,
                                    uint64_t table)
{
    return constant_name(&key_tables, table) ? show_enum(decoder, &key_tables, table)
                                             : show_flags(decoder, &modifiers, table);
}

static const char *spell_character(struct decoder *decoder, unsigned byte)
{
    if (byte >= '\t' && byte <= '\r')
        return arena_printf(decoder->arena, "'\\%c'", "tnvfr"[byte - '\t']);
    if (byte < ' ' || byte > '~')
        return arena_printf(decoder->arena, "'\\x%02x'", byte);
    return arena_printf(decoder->arena, byte == '\'' || byte == '\\' ? "'\\%c'" : "'%c'", byte);
}

static struct value *show_key(struct decoder *decoder, UNUSED const struct type *type, uint64_t key)
{
    if (constant_name(&keys, key))
        return show_remarked(decoder, key, constant_name(&keys, key));
    unsigned kind = (unsigned)key >> 8;
    unsigned code = key & UINT8_MAX;
    bool is_character =
        kind == K(KT_LATIN) || kind == K(KT_META) || kind == K(KT_LETTER) || kind == K(KT_DEAD2);
    const char *name = constant_name(&key_types, kind);
    return show_remarked(decoder, key,
                         arena_printf(decoder->arena, "K(%s, %s)",
                                      name ? name : arena_printf(decoder->arena, "%#x", kind),
                                      is_character ? spell_character(decoder, code)
                                                   : arena_printf(decoder->arena, "%#x", code)));
}

/* The kernel reads or writes an entry's value by itself, so it alone may be out of reach. */
static struct value *show_key_at(struct decoder *decoder, const struct type *type, uint64_t address)
{
    struct value *key = show_unboxed(decoder, type, address);
    return key->kind == VALUE_ADDRESS ? show_text(decoder, "???") : key;
}

static struct value *show_function_key(struct decoder *decoder, UNUSED const struct type *type,
                                       uint64_t code)
{
    const char *name = constant_name(&keys, K(KT_FN) << 8 | code);
    return show_symbol(decoder, code, name ? arena_printf(decoder->arena, "KVAL(%s)", name) : NULL);
}

static struct value *show_glyph_code(struct decoder *decoder, UNUSED const struct type *type,
                                     uint64_t code)
{
    if ((code & ~K(UNI_DIRECT_MASK)) != K(UNI_DIRECT_BASE))
        return show_hex(decoder, code);
    unsigned position = code & K(UNI_DIRECT_MASK);
    return show_symbol(decoder, code,
                       arena_printf(decoder->arena, "UNI_DIRECT_BASE+%#x", position));
}

/* The kernel takes at most 256 accents, whatever the count says. */
static struct value *show_accents(struct decoder *decoder, const struct type *type,
                                  uint64_t address)
{
    struct value *accents = show_pointer(decoder, type, address);
    if (source_number(decoder, type->count) > TABLE_SIZE && accents->kind == VALUE_ARRAY &&
        accents->last->kind != VALUE_MORE)
        value_add(accents, NULL, show_empty(decoder, VALUE_MORE));
    return accents;
}

/* Each glyph has 32 rows, of as many bytes as its width needs. */
static struct value *show_glyphs(struct decoder *decoder, const struct type *type, uint64_t address)
{
    uint64_t width = min_u64(source_number(decoder, type->scale), GLYPH_SIZE);
    uint64_t count = min_u64(source_number(decoder, type->count), MOST_GLYPHS);
    return show_bytes_at(decoder, address, (width + 7) / 8 * GLYPH_SIZE * count);
}

static struct value *show_font_name(struct decoder *decoder, UNUSED const struct type *type,
                                    uint64_t address)
{
    return show_string_at(decoder, address, FONT_NAME_SIZE - 1);
}

/* The number of entries comes back even when there was no room for them. */
static struct value *show_read_map(struct decoder *decoder, const struct type *type,
                                   uint64_t address)
{
    struct record map;
    if (!fetch_record(decoder, type->target, address, &map))
        return show_address(decoder, address);
    struct value *members = show_empty(decoder, VALUE_STRUCT);
    decoder->completes = false; /* this hook says which members are due */
    if (!decoder->error || decoder->error == ENOMEM)
        marked(add_member(decoder, members, &map, "entry_ct"), decoder->exiting ? MARK_AMENDS : 0);
    if (!decoder->exiting)
        return members;
    target_addr entries = record_number(decoder, &map, "entries");
    uint64_t count = decoder->decoded->progress.begun->first->number;
    if (!decoder->options->like_strace)
        count = min_u64(count, record_number(decoder, &map, "entry_ct"));
    value_add(members, "entries",
              members->first
                  ? show_array_at(decoder, type->target->fields[1].type->target, entries, count)
                  : show_address(decoder, entries));
    return members;
}

/* clang-format off */

#define KEY_ENTRY(when) TYPE(.flags = TYPE_ALWAYS_READ, STRUCT_OF(          \
    {"kb_table", SHOWN_BY(1, show_key_table)}, {"kb_index", U8},            \
    {"kb_value", TRAILING(IN(SHOWN_BY(2, show_key, .constants = &keys,      \
                                      .flags = TYPE_ALWAYS_READ),           \
                             .show = show_key_at)), when}))
#define FUNCTION_ENTRY(flags) STRUCT(                                       \
    {"kb_func", SHOWN_BY(1, show_function_key)},                            \
    {"kb_string", TRAILING(BOUNDED_NAME(IN, FUNCTION_STRING_SIZE)), flags})

#define ACCENTS(name, item) STRUCT({"kb_cnt", UINT},                                            \
    {name, TRAILING(IN_ARRAY(STRUCT({"diacr", item}, {"base", item}, {"result", item}),         \
                             FIELD("kb_cnt"), .bound = FIXED(TABLE_SIZE), .show = show_accents))})
#define CHARACTER SCALAR(1, VALUE_CHAR, .marks = MARK_HEX_BYTES)

static const struct type glyph_map = {STRUCT_OF(
    {"entry_ct", U16},
    {"entries", IN_ARRAY(STRUCT({"unicode", HEX16}, {"fontpos", HEX16}), FIELD("entry_ct"))})};
#define SCREEN_MAP(way) \
    POINTER(way, ARRAY, .target = SHOWN_BY(2, show_glyph_code), .count = FIXED(TABLE_SIZE))

#define GLYPHS(...) HEX_DATA(IN, FIELD("charcount"), .show = show_glyphs, .scale = __VA_ARGS__)
#define FONT(...) STRUCT({"charcount", U16}, {"charheight", U16}, __VA_ARGS__)
/* A pointer that is only an address until the call has written there. */
#define FILLED(name, ...) \
    {NULL, TYPE(.flags = TYPE_UNION, STRUCT_OF({name, ADDR, FIELD_AT_ENTRY}, \
                                               {name, __VA_ARGS__, FIELD_ON_SUCCESS, FIXED(0)}))}

#define FONT_FLAGS(when) {"flags", FLAGS(font_flags), when}
#define FONT_SIZE(when)  {"width", UINT, when}, {"height", UINT, when}, {"charcount", UINT, when}
#define OPERATION(...)   STRUCT(PAD(4), __VA_ARGS__)

static const struct type font_operation = {STRUCT_OF(
    {"op", ENUM(font_operations), FIELD_AT_ENTRY},
    {NULL, CHOICE(CASES(
        CASE(KD_FONT_OP_SET, OPERATION(FONT_FLAGS(FIELD_AT_ENTRY), FONT_SIZE(FIELD_AT_ENTRY),
                                       {"data", GLYPHS(FIELD("width")), FIELD_AT_ENTRY})),
        CASE(KD_FONT_OP_GET, OPERATION(FONT_FLAGS(FIELD_AT_ENTRY), FONT_SIZE(0),
                                       FILLED("data", GLYPHS(FIELD("width"))))),
        CASE(KD_FONT_OP_SET_DEFAULT, OPERATION(PAD(4), {"width", UINT}, {"height", UINT}, PAD(4),
            {"data", POINTER(IN, ONE, .show = show_font_name), FIELD_AT_ENTRY})),
        CASE(KD_FONT_OP_COPY, OPERATION(PAD(8), {"height", UINT, FIELD_AT_ENTRY}))),
        OPERATION(FONT_FLAGS(FIELD_AT_ENTRY), FONT_SIZE(0), {"data", ADDR}), FIELD("op")),
     .at = FIXED(0)})};

CONSTANTS(console_ioctls, NULL,
    CASE(KIOCSOUND, SHOWN_BY(WORD, show_sound)), CASE(KDMKTONE, SHOWN_BY(4, show_tone)),
    CASE(KDGETLED, OUT(FLAGS_OF(1, lights))), CASE(KDSETLED, FLAGS_OF(1, lights)),
    CASE(KDGKBLED, OUT(FLAGS_OF(1, lights_and_defaults))),
    CASE(KDSKBLED, FLAGS_OF(1, lights_and_defaults)),
    CASE(KDGKBTYPE, OUT(ENUM_OF(1, keyboards))),
    CASE(KDADDIO, SHOWN_BY(WORD, show_port)), CASE(KDDELIO, SHOWN_BY(WORD, show_port)),
    CASE(KDENABIO, NO_ARGUMENT), CASE(KDDISABIO, NO_ARGUMENT),
    CASE(KDMAPDISP, NO_ARGUMENT), CASE(KDUNMAPDISP, NO_ARGUMENT),
    CASE(KDGETMODE, OUT(ENUM(screen_modes))), CASE(KDSETMODE, ENUM(screen_modes)),
    CASE(KDGKBMODE, OUT(INT_ENUM(keyboard_modes))),
    CASE(KDSKBMODE, INT_ENUM(keyboard_modes)),
    CASE(KDGKBMETA, OUT(ENUM(meta_modes))), CASE(KDSKBMETA, ENUM(meta_modes)),
    CASE(KDSIGACCEPT, WIDE_SIGNAL),
    CASE(KDKBDREP, AMENDED(STRUCT({"delay", INT}, {"period", INT}))),

    CASE(KDGKBENT, COMPLETED(KEY_ENTRY(FIELD_ON_SUCCESS))), CASE(KDSKBENT, IN(KEY_ENTRY(0))),
    CASE(KDGKBSENT, COMPLETED(FUNCTION_ENTRY(FIELD_ON_SUCCESS))),
    CASE(KDSKBSENT, IN(FUNCTION_ENTRY(0))),
    CASE(KDGKBDIACR, OUT(ACCENTS("kbdiacr", CHARACTER))),
    CASE(KDSKBDIACR, IN(ACCENTS("kbdiacr", CHARACTER))),
    CASE(KDGKBDIACRUC, OUT(ACCENTS("kbdiacruc", HEX))),
    CASE(KDSKBDIACRUC, IN(ACCENTS("kbdiacruc", HEX))),
    CASE(KDGETKEYCODE, COMPLETED(STRUCT({"scancode", HEX}, {"keycode", HEX, FIELD_CHANGES}))),
    CASE(KDSETKEYCODE, IN(STRUCT({"scancode", HEX}, {"keycode", HEX}))),

    CASE(GIO_SCRNMAP, HEX_DATA(OUT, FIXED(TABLE_SIZE))),
    CASE(PIO_SCRNMAP, HEX_DATA(IN, FIXED(TABLE_SIZE))),
    CASE(GIO_UNISCRNMAP, SCREEN_MAP(OUT)), CASE(PIO_UNISCRNMAP, SCREEN_MAP(IN)),
    CASE(GIO_UNIMAP, COMPLETED(&glyph_map, .show = show_read_map)),
    CASE(PIO_UNIMAP, IN(&glyph_map)),
    CASE(PIO_UNIMAPCLR, IN(STRUCT(
        {"advised_hashsize", U16}, {"advised_hashstep", U16}, {"advised_hashlevel", U16}))),
    CASE(GIO_CMAP, HEX_DATA(OUT, FIXED(3 * 16))), CASE(PIO_CMAP, HEX_DATA(IN, FIXED(3 * 16))),
    CASE(GIO_FONT, HEX_DATA(OUT, FIXED(TABLE_SIZE * GLYPH_SIZE))),
    CASE(PIO_FONT, HEX_DATA(IN, FIXED(TABLE_SIZE * GLYPH_SIZE))),
    CASE(GIO_FONTX, AMENDED(FONT(FILLED("chardata", GLYPHS(FIXED(8)))))),
    CASE(PIO_FONTX, IN(FONT({"chardata", GLYPHS(FIXED(8))}))),
    CASE(PIO_FONTRESET, NO_ARGUMENT), CASE(KDFONTOP, AMENDED(&font_operation)));

/* clang-format on */
