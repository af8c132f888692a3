#include "sources/ptrace/syscalls/transfers.h"

#include "sources/ptrace/syscalls/subcalls.h"
#include "sources/ptrace/task.h"

#include <sys/socket.h>

enum {
    GENERATOR_CHUNK = 4096, /* it looks for signals after each page */
    COPY_DESTINATION_ARG = 2,
};

static const struct transfer_form forms[] = {
    {"write", SHAPE_BUFFER, POLLOUT},
    {"writev", SHAPE_VECTOR, POLLOUT},
    {"pwritev2", SHAPE_VECTOR, POLLOUT},
    {"send", SHAPE_BUFFER, POLLOUT, 3},
    {"sendto", SHAPE_BUFFER, POLLOUT, 3},
    {"sendmsg", SHAPE_MESSAGE, POLLOUT, 2},
    {"sendmmsg", SHAPE_MESSAGES, POLLOUT, 3},
    {"sendfile", SHAPE_SENDFILE, POLLOUT},
    {"sendfile64", SHAPE_SENDFILE, POLLOUT},
    {"splice", SHAPE_COPY, POLLOUT},
    {"copy_file_range", SHAPE_COPY, POLLOUT},
    {"connect", SHAPE_NONE, POLLOUT},
    {"read", SHAPE_BUFFER, POLLIN},
    {"readv", SHAPE_VECTOR, POLLIN},
    {"pread64", SHAPE_BUFFER, POLLIN},
    {"preadv", SHAPE_VECTOR, POLLIN},
    {"preadv2", SHAPE_VECTOR, POLLIN},
    {"recv", SHAPE_BUFFER, POLLIN, 3},
    {"recvfrom", SHAPE_BUFFER, POLLIN, 3},
    {"recvmsg", SHAPE_MESSAGE, POLLIN, 2},
    {"recvmmsg", SHAPE_MESSAGES, POLLIN, 3},
    {"recvmmsg_time64", SHAPE_MESSAGES, POLLIN, 3},
    {"accept", SHAPE_NONE, POLLIN},
    {"accept4", SHAPE_NONE, POLLIN},
    {"getrandom", SHAPE_RANDOM},
    {"io_getevents", SHAPE_EVENTS},
    {"io_pgetevents", SHAPE_EVENTS},
    {"io_pgetevents_time64", SHAPE_EVENTS},
    {"io_uring_enter", SHAPE_RING},
};

const struct transfer_form *transfer_form_named(const char *name)
{
    for (size_t i = 0; name && i < COUNT_OF(forms); i++)
        if (strcmp(forms[i].name, name) == 0)
            return &forms[i];
    return NULL;
}

enum syscall_check transfer_check_for(const struct syscall_rule *rule)
{
    const struct transfer_form *form = rule->transfer;
    bool sends = form && form->direction == POLLOUT;
    if (!sends && !(form && form->flags_arg))
        return CHECK_EINTR;
    switch (form->shape) {
    case SHAPE_BUFFER:
        return sends ? CHECK_SENT_BYTES : CHECK_RECEIVED_BYTES;
    case SHAPE_VECTOR:
        return CHECK_SENT_VECTOR;
    case SHAPE_MESSAGE:
        return sends ? CHECK_SENT_MESSAGE : CHECK_RECEIVED_MESSAGE;
    default:
        return CHECK_EINTR;
    }
}

/* A splice that has moved nothing waits for its source, if that is the socket. */
static void choose_end_of_copy(struct transfer *call)
{
    static const struct transfer_form from_socket = {"splice", SHAPE_NONE, POLLIN};
    if (!call->done &&
        (waited_file_examine(call->task, call->fd, POLLIN, WAITED_SOCKET).kind & WAITED_SOCKET))
        call->form = &from_socket;
    else
        call->fd = (int)call->args[COPY_DESTINATION_ARG];
}

bool transfer_init(struct transfer *call, struct task *task, const struct syscall_rule *rule,
                   const uint64_t *args, int64_t done)
{
    if (!rule->transfer && !rule->abi->subcalls)
        return false;
    *call = (struct transfer){.task = task, .abi = rule->abi, .done = done};
    memcpy(call->args, args, sizeof call->args);
    rule = subcall_unwrap(&task->engine->rules, rule, &task->memory, call->args);
    call->form = rule->transfer;
    if (!call->form)
        return false;
    /* Some subcalls have no number of their own, and are a longer call with zeroes added. */
    const char *name = syscall_is_named(rule, "send")     ? "sendto"
                       : syscall_is_named(rule, "recv")   ? "recvfrom"
                       : syscall_is_named(rule, "accept") ? "accept4"
                                                          : NULL;
    call->number =
        name && call->abi->subcalls ? abi_syscall_number(call->abi, name) : (int)rule->number;
    call->flags = call->form->flags_arg ? call->args[call->form->flags_arg] : 0;
    call->fd = (int)call->args[0];
    if (call->form->shape == SHAPE_COPY)
        choose_end_of_copy(call);
    return true;
}

bool transfer_is_named(const struct transfer *call, const char *name)
{
    return strcmp(call->form->name, name) == 0;
}

struct waited_file transfer_file(const struct transfer *call, unsigned wanted)
{
    if (!call->form->direction)
        return (struct waited_file){.kind = WAITED_OTHER};
    return waited_file_examine(call->task, call->fd, call->form->direction, wanted);
}

unsigned transfer_persists_on(const struct transfer *call)
{
    const struct transfer_form *form = call->form;
    if (form->shape == SHAPE_NONE || call->flags & (MSG_DONTWAIT | MSG_OOB | MSG_ERRQUEUE))
        return 0;
    if (form->shape == SHAPE_MESSAGES)
        return call->flags & MSG_WAITFORONE ? 0 : WAITED_SOCKET;
    if (form->shape == SHAPE_SENDFILE || form->shape == SHAPE_COPY)
        return WAITED_STREAM | WAITED_REGULAR;
    if (form->direction == POLLOUT)
        return WAITED_STREAM | WAITED_PIPE | WAITED_TERMINAL;
    if (form->flags_arg)
        return call->flags & MSG_WAITALL ? WAITED_STREAM : 0;
    if (form->direction == POLLIN)
        return call->done % GENERATOR_CHUNK ? 0 : WAITED_GENERATOR;
    return WAITED_OTHER;
}

bool transfer_is_plain_read(const struct transfer *call)
{
    enum shape shape = call->form->shape;
    return call->form->direction == POLLIN && shape >= SHAPE_BUFFER && shape <= SHAPE_MESSAGE &&
           !(call->flags & (MSG_DONTWAIT | MSG_OOB | MSG_ERRQUEUE | MSG_PEEK | MSG_WAITALL));
}
