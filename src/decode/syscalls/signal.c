/* Sending, handling, blocking and waiting for signals. */
#include "decode/syscalls/families.h"
#include "decode/syscalls/shared.h"

#include "arch/layouts.h"
#include "decode/names.h"
#include "decode/uapi/processes.h"

/* clang-format off */

static CONSTANTS(special_handlers, NULL, {"SIG_ERR", UINT64_MAX}, {"SIG_DFL", 0}, {"SIG_IGN", 1});
#define EARLY_FLAGS \
    NAMED(SA_RESTORER), NAMED(SA_ONSTACK), NAMED(SA_RESTART), {"SA_INTERRUPT", 0x20000000}, \
    NAMED(SA_NODEFER), NAMED(SA_RESETHAND), NAMED(SA_SIGINFO), NAMED(SA_NOCLDSTOP),         \
    NAMED(SA_NOCLDWAIT)
static CONSTANTS(early_action_flags, "SA_???", EARLY_FLAGS);
static CONSTANTS(action_flags, "SA_???", EARLY_FLAGS, NAMED(SA_EXPOSE_TAGBITS));
static CONSTANTS(mask_changes, "SIG_???", ALL(SIG_));
static CONSTANTS(stack_flags, "SS_???", NAMED(SS_ONSTACK), NAMED(SS_DISABLE), NAMED(SS_AUTODISARM));
static CONSTANTS(signalfd_flags, "SFD_???", NAMES(SFD_CLOEXEC, SFD_NONBLOCK));
static CONSTANTS(pidfd_signal_flags, "PIDFD_SIGNAL_???", ALL(PIDFD_SIGNAL_));

/* clang-format on */

static struct value *show_handler(struct decoder *decoder, const struct type *type,
                                  uint64_t address)
{
    /* In the older calls, strace knows only the SIG_ERR of its own word size. */
    bool is_widened = type->flags & TYPE_SIGNED || !decoder->options->like_strace;
    address = to_word(decoder, address);
    size_t size = is_widened ? decoder->abi->word_size : sizeof address;
    const char *name = constant_name(&special_handlers, sign_extend(address, size));
    return name ? show_symbol(decoder, address, name) : show_address(decoder, address);
}

static struct value *show_old_handler(struct decoder *decoder, const struct type *type,
                                      uint64_t address)
{
    struct value *handler = show_handler(decoder, type, address);
    if (handler->kind == VALUE_SYMBOL)
        add_note(decoder, NULL, marked(handler, MARK_NAMED));
    return show_hex(decoder, address);
}

static struct value *show_action(struct decoder *decoder, const struct record *record)
{
    struct value *action = show_empty(decoder, VALUE_STRUCT);
    add_member(decoder, action, record, "sa_handler");
    add_member(decoder, action, record, "sa_mask");
    if (add_member(decoder, action, record, "sa_flags")->number & K(SA_RESTORER))
        add_member(decoder, action, record, "sa_restorer");
    return action;
}

/* Unlike the other calls, rt_sigpending takes a set of any size up to the kernel's. */
static struct value *show_pending(struct decoder *decoder, const struct type *type,
                                  uint64_t address)
{
    uint64_t size = pointer_count(decoder, type);
    uint64_t set;
    if (!size || size > sizeof set || !fetch_number(decoder, address, size, &set))
        return show_address(decoder, address);
    return show_signal_set(decoder, set, align_up(size, sizeof(uint32_t)));
}

static struct value *show_caught(struct decoder *decoder, UNUSED const struct type *type,
                                 uint64_t number)
{
    if (signal_name((int)number))
        add_note(decoder, NULL, show_text(decoder, signal_name((int)number)));
    return show_unsigned(decoder, number);
}

const struct type signal_result_type = {.width = WORD, .show = show_caught};

/* The mask lies in the signal frame, as two halves. */
static void add_frame_mask(struct decoder *decoder, size_t low_offset, size_t high_offset)
{
    const struct frame_registers *registers = decoder->event->registers;
    if (decoder->exiting || !registers)
        return;
    target_addr frame = registers->value[decoder->event->call->callee->abi->layouts->stack_pointer];
    uint32_t low;
    uint32_t high;
    struct value *mask = show_address(decoder, frame + low_offset);
    if (fetch(decoder, frame + low_offset, &low, sizeof low) &&
        fetch(decoder, frame + high_offset, &high, sizeof high))
        mask = show_signal_set(decoder, (uint64_t)high << 32 | low, sizeof(uint64_t));
    value_add(add_argument(decoder, "sigmask", show_empty(decoder, VALUE_STRUCT)), "mask", mask);
}

static void finish_rt_sigreturn(struct decoder *decoder)
{
    const struct callee *callee = decoder->event->call->callee;
    size_t offset = abi_is_variant(callee->abi, callee->number)
                        ? callee->abi->variant->frame_mask
                        : decoder->abi->layouts->rt_frame_mask;
    add_frame_mask(decoder, offset, offset + sizeof(uint32_t));
}

static void finish_sigreturn(struct decoder *decoder)
{
    const uint16_t *offsets = decoder->abi->layouts->old_frame_mask;
    add_frame_mask(decoder, offsets[0], offsets[1]);
}

static void finish_restart(struct decoder *decoder)
{
    /* The engine passes the number of the interrupted call, or this one's if it is unknown. */
    uint64_t number = argument(decoder, 0);
    const char *name = number == decoder->event->call->callee->number
                           ? NULL
                           : abi_syscall_name(decoder->abi, number);
    if (decoder->exiting)
        return;
    const char *text = arena_printf(decoder->arena, "<... resuming interrupted %s ...>",
                                    name ? name : "system call");
    add_argument(decoder, "resuming", marked(show_text(decoder, text), MARK_UNLABELLED));
}

/* clang-format off */

#define HANDLER  SHOWN_BY(WORD, show_handler)
#define OLD_MASK SHOWN_BY(4, show_sigset)

#define ACTION_FLAGS IF_STRACE(FLAGS_OF(WORD, early_action_flags), FLAGS_OF(WORD, action_flags))
#define ACTION(spare) TYPE(.show_record = show_action, STRUCT_OF( \
    {"sa_handler", SHOWN_BY(WORD, show_handler, .flags = TYPE_SIGNED)}, {"sa_flags", ACTION_FLAGS}, \
    {"sa_restorer", ADDR}, {"sa_mask", &sigset_type}, PAD(spare)))

/* strace reads a mask of 64 bytes, and shows only the address if those are not all there. */
static const struct type action = {.kind = TYPE_CHOICE, .selector = {SOURCE_LIKE_STRACE},
    .constants = CASES({NULL, 1, .type = ACTION(56)}), .target = ACTION(0)};
static const struct type old_action = {.show_record = show_action, STRUCT_OF(
    {"sa_handler", HANDLER}, {"sa_mask", OLD_MASK}, {"sa_flags", ACTION_FLAGS},
    {"sa_restorer", ADDR})};
static const struct type stack = {STRUCT_OF(
    {"ss_sp", ADDR}, {"ss_flags", FLAGS(stack_flags)}, {"ss_size", ULONG})};

#define OLD_MASK_AT(way) POINTER(way, BYTES, .count = FIXED(4), .flags = TYPE_WHOLE, .show = show_pending)
#define SENDS (CLASS_SIGNAL | CLASS_PROCESS)
#define TIMED_WAIT(time) CALL(&signal_result_type, \
    {"set", SIGSET(IN, ARG(3))}, {"info", UNLESS_ZERO(1, OUT(&siginfo_type))}, {"timeout", IN(time)}, {"sigsetsize", ULONG})
#define SIGNALFD {"fd", FD}, {"mask", SIGSET(IN, ARG(2))}, {"sizemask", ULONG}
#define WITH_INFO {"signum", SIGNAL}, {"info", IN(&siginfo_type)}

const struct syscall_row signal_syscalls[] = {
    SYSCALL("kill", SENDS, ULONG, {"pid", PID_OR_GROUP}, {"signum", SIGNAL}),
    SYSCALL("tkill", SENDS, ULONG, {"tid", PID}, {"signum", SIGNAL}),
    SYSCALL("tgkill", SENDS, ULONG, {"tgid", PID}, {"tid", PID}, {"signum", SIGNAL}),
    SYSCALL("rt_sigqueueinfo", SENDS, ULONG, {"tgid", PID}, WITH_INFO),
    SYSCALL("rt_tgsigqueueinfo", SENDS, ULONG, {"tgid", PID}, {"tid", PID}, WITH_INFO),
    SYSCALL("pidfd_send_signal", SENDS | CLASS_DESC, ULONG,
        {"pidfd", FD}, WITH_INFO, {"flags", FLAGS(pidfd_signal_flags)}),

    SYSCALL("rt_sigaction", CLASS_SIGNAL, ULONG,
        {"signum", SIGNAL}, {"act", IN(&action)}, {"oldact", OUT(&action)}, {"sigsetsize", ULONG}),
    SYSCALL("sigaction", CLASS_SIGNAL, ULONG,
        {"signum", SIGNAL}, {"act", IN(&old_action)}, {"oldact", OUT(&old_action)}),
    SYSCALL("signal", CLASS_SIGNAL, SHOWN_BY(WORD, show_old_handler), {"signum", SIGNAL}, {"handler", HANDLER}),
    SYSCALL("sigaltstack", CLASS_SIGNAL, ULONG, {"ss", IN(&stack)}, {"old_ss", OUT(&stack)}),
    {"rt_sigreturn", CLASS_SIGNAL,
        TYPE(.flags = TYPE_NEEDS_STOP, .finish = finish_rt_sigreturn, CALL_OF(ULONG, NO_ARGS))},
    {"sigreturn", CLASS_SIGNAL,
        TYPE(.flags = TYPE_NEEDS_STOP, .finish = finish_sigreturn, CALL_OF(ULONG, NO_ARGS))},
    {"restart_syscall", 0, TYPE(.finish = finish_restart, CALL_OF(ULONG, NO_ARGS))},

    SYSCALL("rt_sigprocmask", CLASS_SIGNAL, ULONG,
        {"how", ENUM(mask_changes)}, {"set", SIGSET(IN, ARG(3))}, {"oldset", SIGSET(OUT, ARG(3))},
        {"sigsetsize", ULONG}),
    SYSCALL("sigprocmask", CLASS_SIGNAL, ULONG,
        {"how", ENUM(mask_changes)}, {"set", OLD_MASK_AT(IN)}, {"oldset", OLD_MASK_AT(OUT)}),
    SYSCALL("sgetmask", CLASS_SIGNAL, NOTED("mask", OLD_MASK), NO_ARGS),
    SYSCALL("ssetmask", CLASS_SIGNAL, NOTED("old mask", OLD_MASK), {"newmask", OLD_MASK}),
    SYSCALL("rt_sigpending", CLASS_SIGNAL, ULONG,
        {"set", OUT_BYTES(ARG(1), .flags = TYPE_WHOLE, .show = show_pending)}, {"sigsetsize", ULONG}),
    SYSCALL("sigpending", CLASS_SIGNAL, ULONG, {"set", OLD_MASK_AT(OUT)}),

    SYSCALL("pause", CLASS_SIGNAL, ULONG, NO_ARGS),
    SYSCALL("rt_sigsuspend", CLASS_SIGNAL, ULONG, {"set", SIGSET(IN, ARG(1))}, {"sigsetsize", ULONG}),
    SYSCALL("sigsuspend", CLASS_SIGNAL, ULONG, {"mask", OLD_MASK, .at = ARG(2)}),
    {"rt_sigtimedwait", CLASS_SIGNAL, TIMED_WAIT(TIMESPEC)},
    {"rt_sigtimedwait_time64", CLASS_SIGNAL, TIMED_WAIT(TIMESPEC64)},
    SYSCALL("signalfd", CLASS_DESC | CLASS_SIGNAL, FD, SIGNALFD),
    SYSCALL("signalfd4", CLASS_DESC | CLASS_SIGNAL, FD, SIGNALFD, {"flags", FLAGS(signalfd_flags)}),
    {0},
};
