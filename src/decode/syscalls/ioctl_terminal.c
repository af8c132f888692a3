/* The ioctls of terminals, and those for any descriptor that share their type byte. */
#include "decode/syscalls/ioctl.h"

/* clang-format off */

static CONSTANTS(input_modes, NULL,
    {"IGNBRK", 0x1}, {"BRKINT", 0x2}, {"IGNPAR", 0x4}, {"PARMRK", 0x8}, {"INPCK", 0x10},
    {"ISTRIP", 0x20}, {"INLCR", 0x40}, {"IGNCR", 0x80}, {"ICRNL", 0x100}, {"IUCLC", 0x200},
    {"IXON", 0x400}, {"IXANY", 0x800}, {"IXOFF", 0x1000}, {"IMAXBEL", 0x2000}, {"IUTF8", 0x4000});

static CONSTANTS(output_modes, NULL,
    {"OPOST", 0x1}, {"OLCUC", 0x2}, {"ONLCR", 0x4}, {"OCRNL", 0x8}, {"ONOCR", 0x10},
    {"ONLRET", 0x20}, {"OFILL", 0x40}, {"OFDEL", 0x80});

static CONSTANTS(output_delays, NULL,
    {"NL0", 0, 0x100}, {"NL1", 0x100, 0x100},
    {"CR0", 0, 0x600}, {"CR1", 0x200, 0x600}, {"CR2", 0x400, 0x600}, {"CR3", 0x600, 0x600},
    {"TAB0", 0, 0x1800}, {"TAB1", 0x800, 0x1800}, {"TAB2", 0x1000, 0x1800},
    {"XTABS", 0x1800, 0x1800},
    {"BS0", 0, 0x2000}, {"BS1", 0x2000, 0x2000},
    {"VT0", 0, 0x4000}, {"VT1", 0x4000, 0x4000},
    {"FF0", 0, 0x8000}, {"FF1", 0x8000, 0x8000});

static CONSTANTS(speeds, "B???",
    {"B0", 0}, {"B50", 0x1}, {"B75", 0x2}, {"B110", 0x3}, {"B134", 0x4}, {"B150", 0x5},
    {"B200", 0x6}, {"B300", 0x7}, {"B600", 0x8}, {"B1200", 0x9}, {"B1800", 0xa}, {"B2400", 0xb},
    {"B4800", 0xc}, {"B9600", 0xd}, {"B19200", 0xe}, {"B38400", 0xf}, {"BOTHER", 0x1000},
    {"B57600", 0x1001}, {"B115200", 0x1002}, {"B230400", 0x1003}, {"B460800", 0x1004},
    {"B500000", 0x1005}, {"B576000", 0x1006}, {"B921600", 0x1007}, {"B1000000", 0x1008},
    {"B1152000", 0x1009}, {"B1500000", 0x100a}, {"B2000000", 0x100b}, {"B2500000", 0x100c},
    {"B3000000", 0x100d}, {"B3500000", 0x100e}, {"B4000000", 0x100f});

static CONSTANTS(character_sizes, NULL, {"CS5", 0}, {"CS6", 0x10}, {"CS7", 0x20}, {"CS8", 0x30});

static CONSTANTS(control_modes, NULL,
    {"CSTOPB", 0x40}, {"CREAD", 0x80}, {"PARENB", 0x100}, {"PARODD", 0x200}, {"HUPCL", 0x400},
    {"CLOCAL", 0x800}, {"CMSPAR", 0x40000000}, {"CRTSCTS", 0x80000000});

static CONSTANTS(local_modes, NULL,
    {"ISIG", 1}, {"ICANON", 2}, {"XCASE", 4}, {"ECHO", 0x8}, {"ECHOE", 0x10}, {"ECHOK", 0x20},
    {"ECHONL", 0x40}, {"NOFLSH", 0x80}, {"IEXTEN", 0x8000}, {"ECHOCTL", 0x200}, {"ECHOPRT", 0x400},
    {"ECHOKE", 0x800}, {"FLUSHO", 0x1000}, {"PENDIN", 0x4000}, {"TOSTOP", 0x100},
    {"EXTPROC", 0x10000});

static CONSTANTS(line_disciplines, "N_???",
    {"N_TTY", 0}, {"N_SLIP", 1}, {"N_MOUSE", 2}, {"N_PPP", 3}, {"N_STRIP", 4}, {"N_AX25", 5},
    {"N_X25", 6}, {"N_6PACK", 7}, {"N_MASC", 8}, {"N_R3964", 9}, {"N_PROFIBUS_FDL", 10},
    {"N_IRDA", 11}, {"N_SMSBLOCK", 12}, {"N_HDLC", 13}, {"N_SYNC_PPP", 14}, {"N_HCI", 15},
    {"N_GIGASET_M101", 16}, {"N_SLCAN", 17}, {"N_PPS", 18}, {"N_V253", 19}, {"N_CAIF", 20},
    {"N_GSM0710", 21}, {"N_TI_WL", 22}, {"N_TRACESINK", 23}, {"N_TRACEROUTER", 24}, {"N_NCI", 25},
    {"N_SPEAKUP", 26}, {"N_NULL", 27}, {"N_MCTP", 28}, {"N_DEVELOPMENT", 29}, {"N_CAN327", 30});

static CONSTANTS(control_characters, NULL,
    {"VINTR", 0}, {"VQUIT", 1}, {"VERASE", 2}, {"VKILL", 3}, {"VEOF", 4}, {"VTIME", 5}, {"VMIN", 6},
    {"VSWTC", 7}, {"VSTART", 8}, {"VSTOP", 9}, {"VSUSP", 10}, {"VEOL", 11}, {"VREPRINT", 12},
    {"VDISCARD", 13}, {"VWERASE", 14}, {"VLNEXT", 15}, {"VEOL2", 16});

static CONSTANTS(modem_lines, "TIOCM_???",
    {"TIOCM_LE", 0x1}, {"TIOCM_DTR", 0x2}, {"TIOCM_RTS", 0x4}, {"TIOCM_ST", 0x8},
    {"TIOCM_SR", 0x10}, {"TIOCM_CTS", 0x20}, {"TIOCM_CAR", 0x40}, {"TIOCM_RNG", 0x80},
    {"TIOCM_DSR", 0x100}, {"TIOCM_OUT1", 0x2000}, {"TIOCM_OUT2", 0x4000}, {"TIOCM_LOOP", 0x8000});

static CONSTANTS(flow_actions, "TC???", {"TCOOFF", 0}, {"TCOON", 1}, {"TCIOFF", 2}, {"TCION", 3});
static CONSTANTS(flushed_queues, "TC???", {"TCIFLUSH", 0}, {"TCOFLUSH", 1}, {"TCIOFLUSH", 2});

/* clang-format on */

enum {
    SPEED = 0x100f,
    INPUT_SPEED_SHIFT = 16,
    CHARACTER_SIZE = 0x30,
    DELAYS = 0xff00
};

/* strace shows nothing at all for no modes, even after a bar. */
static struct value *show_modes(struct decoder *decoder, const struct constants *names,
                                uint64_t modes)
{
    return modes ? show_flags(decoder, names, modes) : show_text(decoder, "");
}

static struct value *show_plain_modes(struct decoder *decoder, const struct type *type,
                                      uint64_t modes)
{
    return show_modes(decoder, type->constants, modes);
}

static struct value *show_output_modes(struct decoder *decoder, UNUSED const struct type *type,
                                       uint64_t modes)
{
    struct value *parts = show_empty(decoder, VALUE_JOIN);
    parts->text = "|";
    for (size_t i = 0; i < output_delays.count; i++) {
        const struct constant *delay = &output_delays.items[i];
        if ((modes & delay->mask) == delay->value)
            value_add(parts, NULL, show_symbol(decoder, delay->value, delay->name));
    }
    value_add(parts, NULL, show_modes(decoder, &output_modes, modes & ~(uint64_t)DELAYS));
    return parts;
}

static struct value *show_control_modes(struct decoder *decoder, UNUSED const struct type *type,
                                        uint64_t modes)
{
    struct value *parts = show_joined(decoder, show_enum(decoder, &speeds, modes & SPEED), "|",
                                      show_enum(decoder, &character_sizes, modes & CHARACTER_SIZE));
    uint64_t input_speed = modes >> INPUT_SPEED_SHIFT & SPEED;
    if (input_speed) {
        struct value *shifted = show_joined(decoder, show_enum(decoder, &speeds, input_speed), "<<",
                                            show_symbol(decoder, INPUT_SPEED_SHIFT, "IBSHIFT"));
        shifted->next = parts->last;
        parts->first->next = shifted;
    }
    modes &= ~(uint64_t)(SPEED | SPEED << INPUT_SPEED_SHIFT | CHARACTER_SIZE);
    value_add(parts, NULL, show_modes(decoder, &control_modes, modes));
    return parts;
}

static struct value *show_control_characters(struct decoder *decoder, const struct record *record)
{
    struct value *characters = show_empty(decoder, VALUE_ARRAY);
    for (size_t i = 0; i < record->size; i++) {
        const char *name = constant_name(&control_characters, i);
        value_add(characters, name ? name : arena_printf(decoder->arena, "%zu", i),
                  marked(show_hex(decoder, record->bytes[i]), MARK_INDEXED));
    }
    return characters;
}

/* clang-format off */

#define SETTINGS(mode_size, character_count)                                         \
    {"c_iflag", SHOWN_BY(mode_size, show_plain_modes, .constants = &input_modes)},   \
    {"c_oflag", SHOWN_BY(mode_size, show_output_modes)},                             \
    {"c_cflag", SHOWN_BY(mode_size, show_control_modes)},                            \
    {"c_lflag", SHOWN_BY(mode_size, show_plain_modes, .constants = &local_modes)},   \
    {"c_line", ENUM_OF(1, line_disciplines), FIELD_VERBOSE},                         \
    {"c_cc", BYTES(character_count, .show_record = show_control_characters), FIELD_VERBOSE}

static const struct type termio = {STRUCT_OF(SETTINGS(2, 8))};
static const struct type termios = {STRUCT_OF(SETTINGS(4, 19))};
static const struct type termios2 = {STRUCT_OF(
    SETTINGS(4, 19), {"c_ispeed", UINT, FIELD_VERBOSE}, {"c_ospeed", UINT, FIELD_VERBOSE})};

static const struct type window_size = {STRUCT_OF(
    {"ws_row", U16}, {"ws_col", U16}, {"ws_xpixel", U16}, {"ws_ypixel", U16})};

/* The agent tries plans in this order, so the busiest come first. */
CONSTANTS(terminal_ioctls, NULL,
    {"FIONREAD", 0x541b, .type = OUT(INT)},
    {"FIONBIO", 0x5421, .type = IN(INT)},
    {"TCGETS", 0x5401, .type = OUT(&termios)},
    {"TCGETS2", 0x802c542a, .type = OUT(&termios2)},
    {"TIOCGWINSZ", 0x5413, .type = OUT(&window_size)},
    {"TIOCOUTQ", 0x5411, .type = OUT(INT)},
    {"FIOCLEX", 0x5451, .type = NO_ARGUMENT},
    {"FIONCLEX", 0x5450, .type = NO_ARGUMENT},
    {"FIOASYNC", 0x5452, .type = IN(INT)},

    {"TCSETS", 0x5402, .type = IN(&termios)},
    {"TCSETSW", 0x5403, .type = IN(&termios)},
    {"TCSETSF", 0x5404, .type = IN(&termios)},
    {"TCSETS2", 0x402c542b, .type = IN(&termios2)},
    {"TCSETSW2", 0x402c542c, .type = IN(&termios2)},
    {"TCSETSF2", 0x402c542d, .type = IN(&termios2)},
    {"TCGETA", 0x5405, .type = OUT(&termio)},
    {"TCSETA", 0x5406, .type = IN(&termio)},
    {"TCSETAW", 0x5407, .type = IN(&termio)},
    {"TCSETAF", 0x5408, .type = IN(&termio)},
    {"TIOCGLCKTRMIOS", 0x5456, .type = OUT(&termios)},
    {"TIOCSLCKTRMIOS", 0x5457, .type = IN(&termios)},
    {"TIOCSWINSZ", 0x5414, .type = IN(&window_size)},
    {"TIOCGETD", 0x5424, .type = OUT(INT)},
    {"TIOCSETD", 0x5423, .type = IN(INT)},

    {"TCSBRK", 0x5409, .type = CALLED("arg", INT)},
    {"TCSBRKP", 0x5425, .type = CALLED("arg", INT)},
    {"TIOCSBRK", 0x5427, .type = NO_ARGUMENT},
    {"TIOCCBRK", 0x5428, .type = NO_ARGUMENT},
    {"TCXONC", 0x540a, .type = CALLED("arg", ENUM_OF(WORD, flow_actions))},
    {"TCFLSH", 0x540b, .type = CALLED("arg", ENUM_OF(WORD, flushed_queues))},
    {"TIOCSTI", 0x5412, .type = IN_BYTES(FIXED(1))},

    {"TIOCEXCL", 0x540c, .type = NO_ARGUMENT},
    {"TIOCNXCL", 0x540d, .type = NO_ARGUMENT},
    {"TIOCGEXCL", 0x80045440, .type = OUT(INT)},
    {"TIOCSCTTY", 0x540e, .type = CALLED("arg", INT)},
    {"TIOCNOTTY", 0x5422, .type = NO_ARGUMENT},
    {"TIOCCONS", 0x541d, .type = NO_ARGUMENT},
    {"TIOCVHANGUP", 0x5437, .type = NO_ARGUMENT},
    {"TIOCGPGRP", 0x540f, .type = OUT(PID)},
    {"TIOCSPGRP", 0x5410, .type = IN(PID)},
    {"TIOCGSID", 0x5429, .type = OUT(PID)},
    {"TIOCGDEV", 0x80045432, .type = OUT(UINT)},

    {"TIOCGPTN", 0x80045430, .type = OUT(UINT)},
    {"TIOCSPTLCK", 0x40045431, .type = CALLED("lock", IN(INT))},
    {"TIOCPKT", 0x5420, .type = CALLED("mode", IN(INT))},

    {"TIOCMGET", 0x5415, .type = OUT(FLAGS(modem_lines))},
    {"TIOCMBIS", 0x5416, .type = IN(FLAGS(modem_lines))},
    {"TIOCMBIC", 0x5417, .type = IN(FLAGS(modem_lines))},
    {"TIOCMSET", 0x5418, .type = IN(FLAGS(modem_lines))},
    {"TIOCGSOFTCAR", 0x5419, .type = OUT(INT)},
    {"TIOCSSOFTCAR", 0x541a, .type = IN(INT)},
    {"TIOCSSERIAL", 0x541f, .type = NO_ARGUMENT},

    {"TIOCLINUX", 0x541c}, {"TIOCGSERIAL", 0x541e}, {"TIOCGRS485", 0x542e}, {"TIOCSRS485", 0x542f},
    {"TCGETX", 0x5432}, {"TCSETX", 0x5433}, {"TCSETXF", 0x5434}, {"TCSETXW", 0x5435},
    {"TIOCGPTPEER", 0x5441}, {"TIOCSERCONFIG", 0x5453}, {"TIOCSERGWILD", 0x5454},
    {"TIOCSERSWILD", 0x5455}, {"TIOCSERGSTRUCT", 0x5458}, {"TIOCSERGETLSR", 0x5459},
    {"TIOCSERGETMULTI", 0x545a}, {"TIOCSERSETMULTI", 0x545b}, {"TIOCMIWAIT", 0x545c},
    {"TIOCGICOUNT", 0x545d}, {"FIOQSIZE", 0x5460}, {"TIOCSIG", 0x40045436},
    {"TIOCGPKT", 0x80045438}, {"TIOCGPTLCK", 0x80045439}, {"TIOCGISO7816", 0x80285442},
    {"TIOCSISO7816", 0xc0285443});

/* clang-format on */
