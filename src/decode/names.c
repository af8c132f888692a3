#include "decode/names.h"

#include "base/parse.h"

#include <signal.h>
#include <string.h>

/* clang-format off */
static const char *const signal_names[SIGNAL_MAX + 1] = {
    NULL, "SIGHUP", "SIGINT", "SIGQUIT", "SIGILL", "SIGTRAP", "SIGABRT", "SIGBUS", "SIGFPE",
    "SIGKILL", "SIGUSR1", "SIGSEGV", "SIGUSR2", "SIGPIPE", "SIGALRM", "SIGTERM", "SIGSTKFLT",
    "SIGCHLD", "SIGCONT", "SIGSTOP", "SIGTSTP", "SIGTTIN", "SIGTTOU", "SIGURG", "SIGXCPU",
    "SIGXFSZ", "SIGVTALRM", "SIGPROF", "SIGWINCH", "SIGIO", "SIGPWR", "SIGSYS", "SIGRTMIN",
    "SIGRT_1", "SIGRT_2", "SIGRT_3", "SIGRT_4", "SIGRT_5", "SIGRT_6", "SIGRT_7", "SIGRT_8",
    "SIGRT_9", "SIGRT_10", "SIGRT_11", "SIGRT_12", "SIGRT_13", "SIGRT_14", "SIGRT_15", "SIGRT_16",
    "SIGRT_17", "SIGRT_18", "SIGRT_19", "SIGRT_20", "SIGRT_21", "SIGRT_22", "SIGRT_23", "SIGRT_24",
    "SIGRT_25", "SIGRT_26", "SIGRT_27", "SIGRT_28", "SIGRT_29", "SIGRT_30", "SIGRT_31", "SIGRT_32",
};

static const char *const errno_names[] = {
    [1] = "EPERM", "ENOENT", "ESRCH", "EINTR", "EIO", "ENXIO", "E2BIG", "ENOEXEC", "EBADF",
    "ECHILD", "EAGAIN", "ENOMEM", "EACCES", "EFAULT", "ENOTBLK", "EBUSY", "EEXIST", "EXDEV",
    "ENODEV", "ENOTDIR", "EISDIR", "EINVAL", "ENFILE", "EMFILE", "ENOTTY", "ETXTBSY", "EFBIG",
    "ENOSPC", "ESPIPE", "EROFS", "EMLINK", "EPIPE", "EDOM", "ERANGE", "EDEADLK", "ENAMETOOLONG",
    "ENOLCK", "ENOSYS", "ENOTEMPTY", "ELOOP", [42] = "ENOMSG", "EIDRM", "ECHRNG", "EL2NSYNC",
    "EL3HLT", "EL3RST", "ELNRNG", "EUNATCH", "ENOCSI", "EL2HLT", "EBADE", "EBADR", "EXFULL",
    "ENOANO", "EBADRQC", "EBADSLT", [59] = "EBFONT", "ENOSTR", "ENODATA", "ETIME", "ENOSR",
    "ENONET", "ENOPKG", "EREMOTE", "ENOLINK", "EADV", "ESRMNT", "ECOMM", "EPROTO", "EMULTIHOP",
    "EDOTDOT", "EBADMSG", "EOVERFLOW", "ENOTUNIQ", "EBADFD", "EREMCHG", "ELIBACC", "ELIBBAD",
    "ELIBSCN", "ELIBMAX", "ELIBEXEC", "EILSEQ", "ERESTART", "ESTRPIPE", "EUSERS", "ENOTSOCK",
    "EDESTADDRREQ", "EMSGSIZE", "EPROTOTYPE", "ENOPROTOOPT", "EPROTONOSUPPORT", "ESOCKTNOSUPPORT",
    "EOPNOTSUPP", "EPFNOSUPPORT", "EAFNOSUPPORT", "EADDRINUSE", "EADDRNOTAVAIL", "ENETDOWN",
    "ENETUNREACH", "ENETRESET", "ECONNABORTED", "ECONNRESET", "ENOBUFS", "EISCONN", "ENOTCONN",
    "ESHUTDOWN", "ETOOMANYREFS", "ETIMEDOUT", "ECONNREFUSED", "EHOSTDOWN", "EHOSTUNREACH",
    "EALREADY", "EINPROGRESS", "ESTALE", "EUCLEAN", "ENOTNAM", "ENAVAIL", "EISNAM", "EREMOTEIO",
    "EDQUOT", "ENOMEDIUM", "EMEDIUMTYPE", "ECANCELED", "ENOKEY", "EKEYEXPIRED", "EKEYREVOKED",
    "EKEYREJECTED", "EOWNERDEAD", "ENOTRECOVERABLE", "ERFKILL", "EHWPOISON", [512] = "ERESTARTSYS",
    "ERESTARTNOINTR", "ERESTARTNOHAND", "ENOIOCTLCMD", "ERESTART_RESTARTBLOCK", "EPROBE_DEFER",
    "EOPENSTALE", "ENOPARAM", [521] = "EBADHANDLE", "ENOTSYNC", "EBADCOOKIE", "ENOTSUPP",
    "ETOOSMALL", "ESERVERFAULT", "EBADTYPE", "EJUKEBOX", "EIOCBQUEUED", "ERECALLCONFLICT",
    "ENOGRACE",
};
/* clang-format on */

const char *signal_name(int number)
{
    return number > 0 && number <= SIGNAL_MAX ? signal_names[number] : NULL;
}

bool signal_dumps_core(int number)
{
    static const int signals[] = {SIGABRT, SIGBUS, SIGFPE,  SIGILL,  SIGQUIT,
                                  SIGSEGV, SIGSYS, SIGTRAP, SIGXCPU, SIGXFSZ};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (signals[i] == number)
            return true;
    return false;
}

int signal_by_name(const char *name)
{
    if (!strncasecmp(name, "SIG", 3))
        name += 3;
    for (int number = 1; number <= SIGNAL_MAX; number++)
        if (!strcasecmp(name, signal_names[number] + 3))
            return number;
    return 0;
}

const char *errno_name(int number)
{
    return number > 0 && (size_t)number < COUNT_OF(errno_names) ? errno_names[number] : NULL;
}

static const char *restart_text(int number)
{
    switch (number) {
    case ERRNO_RESTART_SYS:
        return "To be restarted if SA_RESTART is set";
    case ERRNO_RESTART_NO_INTERRUPT:
        return "To be restarted";
    case ERRNO_RESTART_NO_HANDLER:
        return "To be restarted if no handler";
    case ERRNO_RESTART_BLOCK:
        return "Interrupted by signal";
    default:
        return NULL;
    }
}

const char *errno_text(int number)
{
    const char *text = restart_text(number);
    if (!text)
        text = strerrordesc_np(number);
    return text ? text : strerror(number);
}

int errno_by_name(const char *name)
{
    for (int number = 1; (size_t)number < COUNT_OF(errno_names); number++)
        if (errno_names[number] && !strcasecmp(name, errno_names[number]))
            return number;
    return 0;
}

bool errno_is_restart(int number)
{
    return restart_text(number) != NULL;
}

bool parse_signal(const char *text, int *signal, struct error *error)
{
    uint64_t number;
    *signal =
        parse_number(text, 1, SIGNAL_MAX, &number, error) ? (int)number : signal_by_name(text);
    return *signal || fail(error, "invalid signal '%s'", text);
}
