/* The ioctls of terminals, and those for any descriptor that share their type byte. */
#include "decode/syscalls/ioctl/ioctl.h"
#include "decode/uapi/terminals.h"

/* clang-format off */

static CONSTANTS(input_modes, NULL,
    NAMES(IGNBRK, BRKINT, IGNPAR, PARMRK, INPCK, ISTRIP, INLCR, IGNCR, ICRNL, IUCLC, IXON, IXANY,
          IXOFF, IMAXBEL, IUTF8));

static CONSTANTS(output_modes, NULL,
    NAMES(OPOST, OLCUC, ONLCR, OCRNL, ONOCR, ONLRET, OFILL, OFDEL));

static CONSTANTS(output_delays, NULL,
    NAMED(NL0, K(NLDLY)), NAMED(NL1, K(NLDLY)),
    NAMED(CR0, K(CRDLY)), NAMED(CR1, K(CRDLY)), NAMED(CR2, K(CRDLY)), NAMED(CR3, K(CRDLY)),
    NAMED(TAB0, K(TABDLY)), NAMED(TAB1, K(TABDLY)), NAMED(TAB2, K(TABDLY)),
    NAMED(XTABS, K(TABDLY)),
    NAMED(BS0, K(BSDLY)), NAMED(BS1, K(BSDLY)),
    NAMED(VT0, K(VTDLY)), NAMED(VT1, K(VTDLY)),
    NAMED(FF0, K(FFDLY)), NAMED(FF1, K(FFDLY)));

static CONSTANTS(speeds, "B???",
    NAMES(B0, B50, B75, B110, B134, B150, B200, B300, B600, B1200, B1800, B2400, B4800, B9600,
          B19200, B38400, BOTHER, B57600, B115200, B230400, B460800, B500000, B576000, B921600,
          B1000000, B1152000, B1500000, B2000000, B2500000, B3000000, B3500000, B4000000));

static CONSTANTS(character_sizes, NULL, NAMES(CS5, CS6, CS7, CS8));

static CONSTANTS(control_modes, NULL,
    NAMES(CSTOPB, CREAD, PARENB, PARODD, HUPCL, CLOCAL, CMSPAR, CRTSCTS));

static CONSTANTS(local_modes, NULL,
    NAMES(ISIG, ICANON, XCASE, ECHO, ECHOE, ECHOK, ECHONL, NOFLSH, IEXTEN, ECHOCTL, ECHOPRT,
          ECHOKE, FLUSHO, PENDIN, TOSTOP, EXTPROC));

#define EARLY_DISCIPLINES ALL(N_, "linux/tty.h", "0..27")
static CONSTANTS(early_disciplines, "N_???", EARLY_DISCIPLINES);
static CONSTANTS(line_disciplines, "N_???", EARLY_DISCIPLINES,
    NAMES(N_MCTP, N_DEVELOPMENT, N_CAN327));
#define DISCIPLINE IF_STRACE(ENUM_OF(1, early_disciplines), ENUM_OF(1, line_disciplines))

static CONSTANTS(control_characters, NULL,
    NAMES(VINTR, VQUIT, VERASE, VKILL, VEOF, VTIME, VMIN, VSWTC, VSTART, VSTOP, VSUSP, VEOL,
          VREPRINT, VDISCARD, VWERASE, VLNEXT, VEOL2));

static CONSTANTS(modem_lines, "TIOCM_???",
    NAMES(TIOCM_LE, TIOCM_DTR, TIOCM_RTS, TIOCM_ST, TIOCM_SR, TIOCM_CTS, TIOCM_CAR, TIOCM_RNG,
          TIOCM_DSR, TIOCM_OUT1, TIOCM_OUT2, TIOCM_LOOP));

static CONSTANTS(flow_actions, "TC???", NAMES(TCOOFF, TCOON, TCIOFF, TCION));
static CONSTANTS(flushed_queues, "TC???", NAMES(TCIFLUSH, TCOFLUSH, TCIOFLUSH));

/* clang-format on */

enum {
    SPEED = K(CBAUD),
    INPUT_SPEED_SHIFT = K(IBSHIFT),
    CHARACTER_SIZE = K(CSIZE),
    DELAYS = K(NLDLY) | K(CRDLY) | K(TABDLY) | K(BSDLY) | K(VTDLY) | K(FFDLY)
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
    {"c_line", DISCIPLINE, FIELD_VERBOSE},                                           \
    {"c_cc", BYTES(character_count, .show_record = show_control_characters), FIELD_VERBOSE}

static const struct type termio = {STRUCT_OF(SETTINGS(2, 8))};
static const struct type termios = {STRUCT_OF(SETTINGS(4, 19))};
static const struct type termios2 = {STRUCT_OF(
    SETTINGS(4, 19), {"c_ispeed", UINT, FIELD_VERBOSE}, {"c_ospeed", UINT, FIELD_VERBOSE})};

/* The names of these requests depend on the descriptor, which must still be open. */
static const struct type sets_termios = {.flags = TYPE_NEEDS_STOP,
    CALL_OF(NULL, {"argp", IN(&termios)})};

static const struct type window_size = {STRUCT_OF(
    {"ws_row", U16}, {"ws_col", U16}, {"ws_xpixel", U16}, {"ws_ypixel", U16})};

/* The agent tries plans in this order, so the busiest come first. */
CONSTANTS(terminal_ioctls, NULL,
    CASE(FIONREAD, &int_out),
    CASE(FIONBIO, &int_in),
    CASE(TCGETS, OUT(&termios)),
    CASE(TCGETS2, OUT(&termios2)),
    CASE(TIOCGWINSZ, OUT(&window_size)),
    CASE(TIOCOUTQ, &int_out),
    CASE(FIOCLEX, NO_ARGUMENT),
    CASE(FIONCLEX, NO_ARGUMENT),
    CASE(FIOASYNC, &int_in),

    CASE(TCSETS, &sets_termios),
    CASE(TCSETSW, &sets_termios),
    CASE(TCSETSF, &sets_termios),
    CASE(TCSETS2, IN(&termios2)),
    CASE(TCSETSW2, IN(&termios2)),
    CASE(TCSETSF2, IN(&termios2)),
    CASE(TCGETA, OUT(&termio)),
    CASE(TCSETA, IN(&termio)),
    CASE(TCSETAW, IN(&termio)),
    CASE(TCSETAF, IN(&termio)),
    CASE(TIOCGLCKTRMIOS, OUT(&termios)),
    CASE(TIOCSLCKTRMIOS, IN(&termios)),
    CASE(TIOCSWINSZ, IN(&window_size)),
    CASE(TIOCGETD, &int_out),
    CASE(TIOCSETD, &int_in),

    CASE(TCSBRK, CALLED("arg", INT)),
    CASE(TCSBRKP, CALLED("arg", INT)),
    CASE(TIOCSBRK, NO_ARGUMENT),
    CASE(TIOCCBRK, NO_ARGUMENT),
    CASE(TCXONC, CALLED("arg", ENUM_OF(WORD, flow_actions))),
    CASE(TCFLSH, CALLED("arg", ENUM_OF(WORD, flushed_queues))),
    CASE(TIOCSTI, IN_BYTES(FIXED(1))),

    CASE(TIOCEXCL, NO_ARGUMENT),
    CASE(TIOCNXCL, NO_ARGUMENT),
    CASE(TIOCGEXCL, &int_out),
    CASE(TIOCSCTTY, CALLED("arg", INT)),
    CASE(TIOCNOTTY, NO_ARGUMENT),
    CASE(TIOCCONS, NO_ARGUMENT),
    CASE(TIOCVHANGUP, NO_ARGUMENT),
    CASE(TIOCGPGRP, OUT(EXTRA_ID(PGID))),
    CASE(TIOCSPGRP, IN(EXTRA_ID(PGID))),
    CASE(TIOCGSID, OUT(EXTRA_ID(SID))),
    CASE(TIOCGDEV, &int_out),

    CASE(TIOCGPTN, &int_out),
    CASE(TIOCSPTLCK, CALLED("lock", &int_in)),
    CASE(TIOCPKT, CALLED("mode", &int_in)),

    CASE(TIOCMGET, OUT(FLAGS(modem_lines))),
    CASE(TIOCMBIS, IN(FLAGS(modem_lines))),
    CASE(TIOCMBIC, IN(FLAGS(modem_lines))),
    CASE(TIOCMSET, IN(FLAGS(modem_lines))),
    CASE(TIOCGSOFTCAR, &int_out),
    CASE(TIOCSSOFTCAR, &int_in),
    CASE(TIOCSSERIAL, NO_ARGUMENT));

/* clang-format on */
