/* Running programs, ending and waiting for processes, and naming them. */
#include "decode/syscalls/families.h"
#include "decode/syscalls/shared.h"

#include "decode/descriptor.h"
#include "decode/names.h"
#include "decode/uapi/processes.h"

#include <string.h>
#include <sys/wait.h>

/* clang-format off */

static CONSTANTS(exec_flags, "AT_???", NAMES(AT_SYMLINK_NOFOLLOW, AT_EMPTY_PATH, AT_EXECVE_CHECK));
static CONSTANTS(wait_options, "W???",
    NAMED(WNOHANG), NAMED(WEXITED), NAMED(WSTOPPED), NAMED(WCONTINUED), NAMED(WNOWAIT),
    NAMED(__WCLONE), NAMED(__WALL), NAMED(__WNOTHREAD));
static CONSTANTS(id_types, "P_???",
    NAMED(P_ALL), NAMED(P_PID, .type = PID), NAMED(P_PGID, .type = PGID), NAMED(P_PIDFD, .type = FD));
static CONSTANTS(ptrace_events, "PTRACE_EVENT_???", ALL(PTRACE_EVENT_));
static CONSTANTS(pidfd_flags, "PIDFD_???",
    NAMES(PIDFD_NONBLOCK, PIDFD_THREAD), {"PIDFD_AUTOKILL", 01000});

#define FD_OF_PID(n) SHOWN_BY(4, show_fd_of_pid, .selector = ARG(n), .flags = TYPE_NEEDS_STOP)

static CONSTANTS(comparisons, "KCMP_???",
    NAMED(KCMP_FILE, .type = REST({"idx1", FD_OF_PID(0)}, {"idx2", FD_OF_PID(1)})),
    NAMED(KCMP_VM, .type = VOID),
    NAMED(KCMP_FILES, .type = VOID), NAMED(KCMP_FS, .type = VOID), NAMED(KCMP_SIGHAND, .type = VOID),
    NAMED(KCMP_IO, .type = VOID), NAMED(KCMP_SYSVSEM, .type = VOID),
    NAMED(KCMP_EPOLL_TFD,
        .type = REST({"idx1", FD_OF_PID(0)},
            {"idx2", IN(STRUCT({"efd", FD_OF_PID(1)}, {"tfd", FD_OF_PID(1)}, {"toff", UINT}))})));

static CONSTANTS(personalities, "PER_???",
    NAMES(PER_LINUX, PER_BSD, PER_LINUX32, PER_RISCOS, PER_OSF4, PER_HPUX, PER_MASK));
static CONSTANTS(personality_flags, NULL, ENUMERATORS(UNAME26));

/* clang-format on */

static struct value *show_strings(struct decoder *decoder, UNUSED const struct type *type,
                                  uint64_t address)
{
    size_t word = decoder->abi->word_size;
    struct value *strings = limited(decoder, show_empty(decoder, VALUE_ARRAY));
    for (uint64_t count = 0, string;; count++, address += word) {
        if (!fetch_number(decoder, address, word, &string)) {
            if (!count)
                return show_address(decoder, address);
            add_fault(decoder, strings, address);
            return strings;
        }
        if (!string)
            return strings;
        if (count == item_limit(decoder)) {
            value_add(strings, NULL, show_empty(decoder, VALUE_MORE));
            return strings;
        }
        value_add(strings, NULL, show_as(decoder, STRING, string));
    }
}

/* Up to the null one, or just past the limit. They are read in bulk, as each read is a syscall. */
static size_t count_pointers(const struct decoder *decoder, uint64_t address, bool *is_readable)
{
    size_t word = decoder->abi->word_size;
    uint8_t chunk[512];
    for (size_t count = 0;;) {
        target_addr next = address + count * word;
        bool may_read = next && !decoder->options->terse;
        size_t size =
            may_read ? decoder->memory->read(decoder->memory, next, chunk, sizeof chunk) : 0;
        note_short_read(decoder, (struct short_read){NULL, next, size, word, .follows = true});
        *is_readable = size >= word;
        if (!*is_readable)
            return count;
        for (size_t at = 0; at + word <= size; at += word, count++)
            if (count > ITEM_LIMIT || memcmp(chunk + at, &(uint64_t){0}, word) == 0)
                return count;
    }
}

static struct value *show_environment(struct decoder *decoder, const struct type *type,
                                      uint64_t address)
{
    if (decoder->options->unabbreviated)
        return show_strings(decoder, type, address);
    bool is_readable;
    size_t count = count_pointers(decoder, address, &is_readable);
    struct value *value = show_address(decoder, address);
    if (count > ITEM_LIMIT)
        value->comment = arena_printf(decoder->arena, "over %d vars", ITEM_LIMIT);
    else if (count || is_readable)
        value->comment = arena_printf(decoder->arena, "%zu var%s%s", count, count == 1 ? "" : "s",
                                      is_readable ? "" : ", unterminated");
    return value;
}

/* Part of an expression, so named whatever -X says. */
static struct value *show_signal_name(struct decoder *decoder, int signal)
{
    return signal_name(signal) ? show_text(decoder, signal_name(signal))
                               : show_signed(decoder, signal);
}

static struct value *show_condition(struct decoder *decoder, const char *test,
                                    struct value *operand)
{
    return show_joined(decoder, show_text(decoder, test), " == ", operand);
}

/* The C expression that holds for the low 16 bits, or NULL if none does. */
static struct value *show_wait_condition(struct decoder *decoder, int status, uint32_t *rest)
{
    if (WIFSTOPPED(status)) {
        struct value *signal = show_signal_name(decoder, WSTOPSIG(status) & 0x7f);
        *rest &= ~0xffffU;
        return show_condition(
            decoder, "WIFSTOPPED(s) && WSTOPSIG(s)",
            show_joined(decoder, signal, " | ",
                        WSTOPSIG(status) & 0x80 ? show_hex(decoder, 0x80) : NULL));
    }
    if (WIFSIGNALED(status)) {
        *rest &= ~0xffU;
        return show_joined(decoder,
                           show_condition(decoder, "WIFSIGNALED(s) && WTERMSIG(s)",
                                          show_signal_name(decoder, WTERMSIG(status))),
                           " && ", WCOREDUMP(status) ? show_text(decoder, "WCOREDUMP(s)") : NULL);
    }
    if (WIFEXITED(status)) {
        *rest &= ~0xff00U;
        return show_condition(decoder, "WIFEXITED(s) && WEXITSTATUS(s)",
                              show_signed(decoder, WEXITSTATUS(status)));
    }
    *rest &= ~0xffffU;
    return WIFCONTINUED(status) ? show_text(decoder, "WIFCONTINUED(s)") : NULL;
}

static struct value *show_wait_status(struct decoder *decoder, UNUSED const struct type *type,
                                      uint64_t status)
{
    uint32_t rest = (uint32_t)status;
    struct value *condition = show_wait_condition(decoder, (int)status, &rest);
    if (!condition)
        return show_hex(decoder, status);
    struct value *value = show_empty(decoder, VALUE_STRUCT);
    value_add(value, "condition", marked(condition, MARK_UNLABELLED));
    if (rest >> 16)
        value = show_joined(decoder, value, "|",
                            show_joined(decoder, show_enum(decoder, &ptrace_events, rest >> 16),
                                        "<<", show_unsigned(decoder, 16)));
    return show_joined(decoder, value, "|",
                       rest & 0xffff ? show_hex(decoder, rest & 0xffff) : NULL);
}

const struct type wait_status_type = {.width = 4, .show = show_wait_status};

/* With WNOHANG the call may succeed and write nothing. */
static struct value *show_if_reaped(struct decoder *decoder, const struct type *type,
                                    uint64_t address)
{
    return call_result(decoder) ? show_pointer(decoder, type, address)
                                : show_address(decoder, address);
}

static struct value *show_personality(struct decoder *decoder, UNUSED const struct type *type,
                                      uint64_t word)
{
    const uint64_t base = 0xff;
    if (word == UINT32_MAX)
        return show_hex(decoder, word);
    if (word <= base)
        return show_enum(decoder, &personalities, word);
    return show_joined(decoder, show_enum(decoder, &personalities, word & base), "|",
                       show_flags(decoder, &personality_flags, word & ~base));
}

/* clang-format off */

#define PROGRAM {"argv", HOOK(IN, show_strings)}, {"envp", HOOK(IN, show_environment)}
#define REAPED(type) OUT(type, .show = show_if_reaped)
#define WAIT_FOR \
    {"pid", PID_OR_GROUP}, {"status", REAPED(SHOWN_BY(4, show_wait_status))}, {"options", FLAGS(wait_options)}
#define PERSONALITY SHOWN_BY(4, show_personality)

const struct syscall_row process_syscalls[] = {
    SYSCALL("execve", CLASS_FILE | CLASS_PROCESS, ULONG, {"pathname", PATH}, PROGRAM),
    SYSCALL("execveat", FILE_AT | CLASS_PROCESS, ULONG, AT_PATH, PROGRAM, {"flags", FLAGS(exec_flags)}),
    SYSCALL("exit exit_group", CLASS_PROCESS, ULONG, {"status", INT}),
    SYSCALL("waitpid", CLASS_PROCESS, PID, WAIT_FOR),
    SYSCALL("wait4", CLASS_PROCESS, PID, WAIT_FOR, {"usage", REAPED(&rusage_type)}),
    SYSCALL("waitid", CLASS_PROCESS, ULONG,
        {"idtype", ENUM(id_types)}, {"id", CHOICE(&id_types, INT, ARG(0))},
        {"siginfo", OUT(&siginfo_type)}, {"options", FLAGS(wait_options)}, {"usage", OUT(&rusage_type)}),

    SYSCALL("getpid getppid gettid", CLASS_PURE, PID, NO_ARGS),
    SYSCALL("getpgrp", CLASS_PURE, PGID, NO_ARGS),
    SYSCALL("getpgid", 0, PGID, {"pid", PID}),
    SYSCALL("getsid", 0, SID, {"pid", PID}),
    SYSCALL("setpgid", 0, ULONG, {"pid", PID}, {"pgid", PGID}),
    SYSCALL("setsid", 0, ULONG, NO_ARGS),
    SYSCALL("pidfd_open", CLASS_DESC, FD, {"pid", PID}, {"flags", FLAGS(pidfd_flags)}),
    SYSCALL("pidfd_getfd", CLASS_DESC, FD,
        {"pidfd", FD}, {"targetfd", SHOWN_BY(4, show_fd_of_pidfd, .selector = ARG(0),
                                              .flags = TYPE_HIDES_DESCRIPTOR)}, {"flags", HEX}),
    SYSCALL("kcmp", 0, ULONG,
        {"pid1", PID}, {"pid2", PID}, {"type", ENUM(comparisons)},
        {NULL, CHOICE(&comparisons, REST({"idx1", HEX_LONG}, {"idx2", HEX_LONG}), ARG(2))}),
    SYSCALL("personality", 0, NOTED(NULL, PERSONALITY), {"persona", PERSONALITY}),
    {0},
};
