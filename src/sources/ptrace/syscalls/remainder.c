#include "sources/ptrace/syscalls/remainder.h"

#include "base/clock.h"
#include "sources/ptrace/control/remote_memory.h"
#include "sources/ptrace/syscalls/finisher.h"
#include "sources/ptrace/syscalls/subcalls.h"
#include "sources/ptrace/syscalls/timeouts.h"
#include "sources/ptrace/syscalls/transfers.h"
#include "sources/ptrace/task.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/resource.h>
#include <sys/socket.h>

enum {
    MESSAGE_VECTOR = 2, /* see enum message_word */
    MESSAGE_VECTOR_COUNT,
    AIO_EVENT_SIZE = 32,
    RING_GETS_EVENTS = 1,
    LARGEST_TRANSFER = INT_MAX & ~0xffff, /* about where the kernel stops by itself */
};

/* Adds the program's call as a step, for the caller to change. */
static struct finisher_step *add_step(const struct transfer *call, struct finisher_plan *plan)
{
    struct finisher_step *step = &plan->steps[plan->step_count++];
    *step = (struct finisher_step){.number = call->number, .base = call->done};
    memcpy(step->args, call->args, sizeof step->args);
    return step;
}

/* A call that has sent something ends with its count, and no SIGPIPE, if the peer goes. */
static uint64_t flags_for_rest(const struct transfer *call)
{
    return call->form->direction == POLLOUT ? (call->flags | MSG_NOSIGNAL) & ~(uint64_t)MSG_FASTOPEN
                                            : call->flags;
}

static void add_bytes(const struct transfer *call, bool is_socket, struct address_range bytes,
                      struct finisher_plan *plan)
{
    bool sends = call->form->direction == POLLOUT;
    const char *name = is_socket ? (sends ? "sendto" : "recvfrom") : (sends ? "write" : "read");
    if (call->enough)
        bytes.end = min_u64(bytes.end, bytes.start + call->enough);
    plan->steps[plan->step_count++] = (struct finisher_step){
        .number = abi_syscall_number(call->abi, name),
        .args = {call->args[0], bytes.start, range_size(bytes), flags_for_rest(call)},
        .whole = (int64_t)range_size(bytes),
        .base = call->done,
    };
}

/* The rest of one iovec, and then those after it: so the program's array needs no copy. */
static bool add_vector(const struct transfer *call, bool is_socket, target_addr vector,
                       uint64_t count, struct finisher_plan *plan)
{
    size_t word_size = call->abi->word_size;
    uint64_t skipped = (uint64_t)call->done;
    uint64_t item[2] = {0};
    for (; skipped >= item[1]; vector += 2 * word_size, count--) {
        skipped -= item[1];
        if (!count || count > IOV_MAX || !remote_read_words(call->task, vector, item, 2, word_size))
            return false;
    }
    add_bytes(call, is_socket, (struct address_range){item[0] + skipped, item[0] + item[1]}, plan);
    /* A further call would wait for the file's least amount all over again. */
    if (!count || call->enough)
        return true;

    struct finisher_step *rest = add_step(call, plan);
    rest->base += (int64_t)(item[1] - skipped);
    if (call->form->shape == SHAPE_VECTOR) {
        rest->args[1] = vector;
        rest->args[2] = count;
    } else {
        uint64_t header[MESSAGE_LENGTH] = {
            [MESSAGE_VECTOR] = vector, [MESSAGE_VECTOR_COUNT] = count};
        rest->args[1] = scratch_push_words(&plan->scratch, header, MESSAGE_LENGTH, word_size);
        rest->args[2] = flags_for_rest(call);
    }
    return true;
}

static bool add_message(const struct transfer *call, struct finisher_plan *plan)
{
    uint64_t header[MESSAGE_LENGTH];
    if (!remote_read_words(call->task, call->args[1], header, MESSAGE_LENGTH, call->abi->word_size))
        return false;
    /* Passed descriptors end a read by themselves. */
    if (call->form->direction == POLLIN && header[MESSAGE_CONTROL_SIZE])
        return false;
    return add_vector(call, true, header[MESSAGE_VECTOR], header[MESSAGE_VECTOR_COUNT], plan);
}

/* For a call that has an array in one argument, and in another how much of it to fill. */
static bool add_advanced(const struct transfer *call, size_t array_arg, size_t item_size,
                         size_t count_arg, struct finisher_plan *plan)
{
    uint64_t done = (uint64_t)call->done;
    if (done >= call->args[count_arg])
        return false;
    struct finisher_step *step = add_step(call, plan);
    step->args[array_arg] += done * item_size;
    step->args[count_arg] -= done;
    return true;
}

static bool add_rest_of_copy(const struct transfer *call, struct finisher_plan *plan)
{
    if (!add_advanced(call, 1, 0, 4, plan))
        return false;
    /* Having moved something, it does not wait for more to come into the pipe. */
    if (transfer_is_named(call, "splice"))
        plan->steps[plan->step_count - 1].args[5] |= SPLICE_F_NONBLOCK;
    return true;
}

static bool add_wait_for_events(const struct transfer *call, struct finisher_plan *plan)
{
    if (call->form->shape == SHAPE_RING) {
        /* Having submitted something, it hides that its wait was interrupted. */
        if (!(call->args[3] & RING_GETS_EVENTS) || !(uint32_t)call->args[2] ||
            call->done != (uint32_t)call->args[1])
            return false;
        add_step(call, plan)->args[1] = 0;
    } else if (add_advanced(call, 3, AIO_EVENT_SIZE, 1, plan)) {
        plan->steps[plan->step_count - 1].args[2] -= (uint64_t)call->done;
    } else {
        return false;
    }
    timeout_remaining(call->task, &plan->scratch, plan->steps[plan->step_count - 1].args);
    return true;
}

/* Fails if nothing is left. */
static bool add_rest(const struct transfer *call, bool is_socket, struct finisher_plan *plan)
{
    const uint64_t *args = call->args;
    uint64_t done = (uint64_t)call->done;
    if (done >= LARGEST_TRANSFER)
        return false;
    switch (call->form->shape) {
    case SHAPE_BUFFER:
        if (done < args[2])
            add_bytes(call, is_socket, (struct address_range){args[1] + done, args[1] + args[2]},
                      plan);
        return done < args[2];
    case SHAPE_VECTOR:
        return add_vector(call, is_socket, args[1], args[2], plan);
    case SHAPE_MESSAGE:
        return add_message(call, plan);
    case SHAPE_MESSAGES:
        return done < IOV_MAX &&
               add_advanced(call, 1, (size_t)MESSAGE_WORDS * call->abi->word_size, 2, plan);
    case SHAPE_SENDFILE:
        return add_advanced(call, 1, 0, 3, plan);
    case SHAPE_COPY:
        return add_rest_of_copy(call, plan);
    case SHAPE_RANDOM:
        return add_advanced(call, 0, 1, 1, plan);
    case SHAPE_EVENTS:
    case SHAPE_RING:
        return add_wait_for_events(call, plan);
    default:
        return false;
    }
}

/*
 * The signal that woke one thread may be taken by another, and leave no trace. So with several
 * threads, a short count is proof enough, for a call that has hardly any other reason for one.
 */
static bool may_have_been_woken(const struct transfer *call)
{
    enum shape shape = call->form->shape;
    return (call->task->process->task_count > 1 && shape < SHAPE_MESSAGES) ||
           signal_is_pending(call->task);
}

/* Cheap enough to ask at every read, which signal_is_pending is not. */
static bool has_signal_queued(const struct task *task)
{
    struct __ptrace_peeksiginfo_args own = {.nr = 1};
    struct __ptrace_peeksiginfo_args shared = {.flags = PTRACE_PEEKSIGINFO_SHARED, .nr = 1};
    siginfo_t first;
    return ptrace(PTRACE_PEEKSIGINFO, task->thread.tid, &shared, &first) > 0 ||
           ptrace(PTRACE_PEEKSIGINFO, task->thread.tid, &own, &first) > 0;
}

static bool lacks_its_least(const struct transfer *call, bool interrupted)
{
    struct finisher_plan plan = {.scratch.task = call->task};
    if (!transfer_is_plain_read(call) || !add_rest(call, false, &plan) ||
        !(interrupted || (has_signal_queued(call->task) && signal_is_pending(call->task))))
        return false;
    struct waited_file file = transfer_file(call, WAITED_STREAM | WAITED_TERMINAL);
    return file.least > (uint64_t)call->done && !file.has_news;
}

bool remainder_exists(struct task *task, int64_t done, bool interrupted)
{
    struct transfer call;
    if (!transfer_init(&call, task, task->syscall.rule, task->syscall.args, done))
        return false;
    if (lacks_its_least(&call, interrupted))
        return true;
    if (!transfer_persists_on(&call))
        return false;
    /* Only to see whether anything is left. */
    struct finisher_plan plan = {.scratch.task = task};
    if (!add_rest(&call, false, &plan))
        return false;
    struct waited_file file = transfer_file(&call, transfer_persists_on(&call));
    if (!(file.kind & transfer_persists_on(&call)) || !(interrupted || may_have_been_woken(&call)))
        return false;
    if (call.form->shape == SHAPE_MESSAGES && call.form->direction == POLLIN && file.has_news)
        return waited_file_take_interruption(task, call.fd);
    return !file.has_news;
}

bool remainder_has_timeout(struct task *task, const struct syscall_rule *rule, const uint64_t *args)
{
    struct transfer call;
    return transfer_init(&call, task, rule, args, 0) &&
           transfer_file(&call, WAITED_SOCKET | WAITED_TERMINAL).timeout;
}

/* ppoll takes no more descriptors than the limit on them, which a sandbox may have set to 0. */
static bool may_poll(const struct task *task)
{
    struct rlimit limit;
    return prlimit(task->thread.pid, RLIMIT_NOFILE, NULL, &limit) != 0 || limit.rlim_cur;
}

/*
 * Waiting in ppoll gives the call only the time that it has left. And a handler ends that wait even
 * with SA_RESTART, as it would have ended the call.
 */
static struct finisher_step *add_wait(const struct transfer *call, uint64_t since, uint64_t timeout,
                                      struct finisher_plan *plan)
{
    struct pollfd wanted = {.fd = call->fd, .events = call->form->direction};
    uint64_t left = excess(since + timeout, clock_now());
    uint64_t span[] = {min_u64(left / NS_PER_SECOND, INT32_MAX), left % NS_PER_SECOND};
    int64_t expiry = transfer_is_named(call, "connect") ? -EINPROGRESS : -EAGAIN;
    struct finisher_step *step = &plan->steps[plan->step_count++];
    *step = (struct finisher_step){
        .number = abi_syscall_number(call->abi, "ppoll"),
        .args = {scratch_push(&plan->scratch, &wanted, sizeof wanted), 1},
        .whole = 1,
        .base = call->done ? call->done : expiry,
    };
    if (timeout)
        step->args[2] = scratch_push_words(&plan->scratch, span, 2, call->abi->word_size);
    return step;
}

/* A terminal's timer runs from the latest byte. With none, ppoll would wait for all of VMIN again.
 */
static bool add_rest_of_least(struct transfer *call, const struct waited_file *file, bool is_ready,
                              struct finisher_plan *plan)
{
    call->enough = file->least - (uint64_t)call->done;
    bool is_terminal = file->kind == WAITED_TERMINAL;
    if (!is_ready && (!is_terminal || file->timeout) && may_poll(call->task))
        add_wait(call, is_terminal ? clock_now() : call->task->syscall.since, file->timeout, plan);
    return add_rest(call, file->kind & WAITED_SOCKET, plan);
}

/*
 * Nothing tells when a Unix socket's listener has room. So the socket itself gets the time that is
 * left, for this one call. Nobody else has a use for it until it is connected.
 */
static void add_connect_in_time(const struct transfer *call, uint64_t timeout,
                                struct finisher_plan *plan)
{
    size_t word_size = call->abi->word_size;
    uint64_t span[] = {timeout / NS_PER_SECOND, timeout % NS_PER_SECOND / NS_PER_US};
    uint64_t left = excess(call->task->syscall.since + timeout, clock_now());
    add_step(call, plan)->goes_on = GO_ON_TO_UNDO;
    plan->steps[plan->step_count++] = (struct finisher_step){
        .number = abi_syscall_number(call->abi, "setsockopt"),
        .args = {(uint64_t)call->fd, SOL_SOCKET, SO_SNDTIMEO,
                 scratch_push_words(&plan->scratch, span, 2, word_size), 2 * word_size},
    };
    plan->brief_timeout = (struct send_timeout){call->fd, max_u64(left, NS_PER_US)};
}

bool remainder_plan_terminal(struct task *task, bool is_ready, struct finisher_plan *plan)
{
    struct transfer call;
    if (!transfer_init(&call, task, task->syscall.rule, task->syscall.args, 0) ||
        !transfer_is_plain_read(&call))
        return false;
    struct waited_file file = transfer_file(&call, WAITED_TERMINAL);
    if (!file.timeout || file.least || !may_poll(task))
        return false;
    if (!is_ready)
        add_wait(&call, task->syscall.since, file.timeout, plan)->base = 0;
    add_step(&call, plan);
    return true;
}

bool remainder_plan(struct task *task, int64_t done, bool is_ready, struct finisher_plan *plan)
{
    struct transfer call;
    if (!transfer_init(&call, task, task->syscall.rule, task->syscall.args, done))
        return false;
    bool may_lack_least = done && transfer_is_plain_read(&call);
    unsigned wanted = done ? transfer_persists_on(&call) : WAITED_SOCKET;
    struct waited_file file =
        transfer_file(&call, wanted | (may_lack_least ? WAITED_STREAM | WAITED_TERMINAL : 0));
    if (may_lack_least && file.least > (uint64_t)done)
        return add_rest_of_least(&call, &file, is_ready, plan);
    if (!done && !file.timeout)
        return false;
    if (file.is_unix && transfer_is_named(&call, "connect")) {
        add_connect_in_time(&call, file.timeout, plan);
        return true;
    }
    /* What was only peeked at is still there, and makes the socket look ready. */
    if (done && (call.flags & MSG_PEEK)) {
        add_step(&call, plan)->base = 0;
        return true;
    }
    if (!is_ready && !(file.kind & (WAITED_OTHER | WAITED_GENERATOR | WAITED_REGULAR)) &&
        may_poll(task))
        add_wait(&call, task->syscall.since, file.timeout, plan);
    if (done)
        return add_rest(&call, file.kind & WAITED_SOCKET, plan);
    struct finisher_step *step = add_step(&call, plan);
    /* An unconnected socket looks ready whatever room its peer has, and must still give up. */
    if (call.form->flags_arg && clock_now() >= task->syscall.since + file.timeout)
        step->args[call.form->flags_arg] |= MSG_DONTWAIT;
    return true;
}
