/* Waiting for descriptors: poll, select and epoll. */
#include "arch/layouts.h"
#include "decode/syscalls/families.h"
#include "decode/syscalls/shared.h"
#include "decode/uapi/files.h"

/* clang-format off */

CONSTANTS(poll_events, "POLL???",
    NAMES(POLLIN, POLLPRI, POLLOUT, POLLERR, POLLHUP, POLLNVAL, POLLRDNORM, POLLRDBAND,
          POLLWRNORM, POLLWRBAND, POLLMSG, POLLREMOVE, POLLRDHUP, POLL_BUSY_LOOP));

CONSTANTS(epoll_events, "EPOLL???",
    NAMES(EPOLLIN, EPOLLPRI, EPOLLOUT, EPOLLERR, EPOLLHUP, EPOLLNVAL, EPOLLRDNORM,
          EPOLLRDBAND, EPOLLWRNORM, EPOLLWRBAND, EPOLLMSG, EPOLLRDHUP, EPOLLEXCLUSIVE,
          EPOLLWAKEUP, EPOLLONESHOT, EPOLLET));

static CONSTANTS(epoll_flags, "EPOLL_???", NAMED(EPOLL_CLOEXEC));

/* clang-format on */

enum {
    SELECT_SETS = 3
};

struct poll_entry {
    int32_t fd;
    uint16_t events, returned;
};

static struct value *show_poll_entry(struct decoder *decoder, const struct record *record)
{
    struct value *entry = show_empty(decoder, VALUE_STRUCT);
    if ((int64_t)add_member(decoder, entry, record, "fd")->number >= 0)
        add_member(decoder, entry, record, "events");
    return entry;
}

static struct value *show_ready_entry(struct decoder *decoder, const struct poll_entry *polled)
{
    struct value *entry = show_empty(decoder, VALUE_STRUCT);
    value_add(entry, "fd", show_signed(decoder, polled->fd));
    value_add(entry, "revents",
              marked(show_flags(decoder, &poll_events, polled->returned), MARK_BARE));
    return entry;
}

static void note_ready_entries(struct decoder *decoder)
{
    uint32_t count = (uint32_t)min_u64((uint32_t)argument(decoder, 1), DESCRIPTOR_LIMIT);
    target_addr address = argument(decoder, 0);
    struct poll_entry *entries = arena_alloc(decoder->arena, count * sizeof *entries);
    size_t readable =
        decoder->memory->read(decoder->memory, address, entries, count * sizeof *entries) /
        sizeof *entries;
    struct value *ready =
        limited(decoder, marked(show_empty(decoder, VALUE_ARRAY), MARK_UNLABELLED));
    uint64_t limit = item_limit(decoder);
    uint64_t shown = 0;
    for (size_t i = 0; i < readable && shown <= limit; i++)
        if (entries[i].returned)
            value_add(ready, NULL,
                      shown++ < limit ? show_ready_entry(decoder, &entries[i])
                                      : show_empty(decoder, VALUE_MORE));
    if (readable < count && shown <= limit)
        value_add(ready, NULL, show_address(decoder, address + readable * sizeof *entries));
    if (ready->first)
        add_note(decoder, "ready", ready);
}

/* True if the call returned something to list. Otherwise it may note a timeout. */
static bool has_ready(struct decoder *decoder)
{
    if (succeeded(decoder) && !call_result(decoder))
        add_note(decoder, NULL, show_text(decoder, "Timeout"));
    return call_result(decoder);
}

/* `type` describes the timeout, which the kernel has rewritten. */
static void note_time_left(struct decoder *decoder, const struct type *type, target_addr address)
{
    if (address)
        add_note(decoder, "left", show_at(decoder, type, address));
}

/* With NULL for a call whose timeout is a number. */
static void finish_timed_poll(struct decoder *decoder, const struct type *timeout)
{
    target_addr start = argument(decoder, 0);
    target_addr end = start + (uint32_t)argument(decoder, 1) * sizeof(struct poll_entry);
    if (!has_ready(decoder) || decoder->options->terse || !start || end <= start)
        return;
    note_ready_entries(decoder);
    if (timeout)
        note_time_left(decoder, timeout, argument(decoder, 2));
}

static void finish_poll(struct decoder *decoder)
{
    finish_timed_poll(decoder, NULL);
}

static void finish_ppoll(struct decoder *decoder)
{
    finish_timed_poll(decoder, TIMESPEC);
}

static void finish_ppoll_time64(struct decoder *decoder)
{
    finish_timed_poll(decoder, TIMESPEC64);
}

static struct value *show_set_at(struct decoder *decoder, const struct type *member,
                                 target_addr address, uint64_t *left)
{
    int count = (int)argument(decoder, 0);
    count = count < DESCRIPTOR_LIMIT ? count : DESCRIPTOR_LIMIT;
    size_t size = count > 0 ? align_up(((size_t)count + 7) / 8, decoder->abi->word_size) : 0;
    uint8_t *bits = arena_alloc(decoder->arena, size);
    if (!size || !fetch_anyway(decoder, address, bits, size))
        return show_address(decoder, address);
    struct value *set = show_empty(decoder, VALUE_SET);
    for (int fd = 0; fd < count && *left; fd++) {
        if (bits[fd / 8] >> fd % 8 & 1) {
            value_add(set, NULL, show_as(decoder, member, (uint64_t)fd));
            --*left;
        }
    }
    return set;
}

static struct value *show_set(struct decoder *decoder, UNUSED const struct type *type,
                              uint64_t address)
{
    return decoder->options->terse ? show_address(decoder, address)
                                   : show_set_at(decoder, FD, address, &(uint64_t){UINT64_MAX});
}

static void finish_select_with(struct decoder *decoder, const struct type *timeout)
{
    static const char *const names[SELECT_SETS] = {"in", "out", "except"};
    if (!has_ready(decoder))
        return;
    uint64_t left = call_result(decoder);
    for (unsigned i = 0; i < SELECT_SETS; i++) {
        struct value *set = show_set_at(decoder, INT, argument(decoder, 1 + i), &left);
        if (set->first)
            add_note(decoder, names[i], set);
    }
    note_time_left(decoder, timeout, argument(decoder, 4));
    if (!decoder->decoded->notes.first)
        add_note(decoder, NULL, show_text(decoder, ""));
}

static void finish_select(struct decoder *decoder)
{
    finish_select_with(decoder, TIMEVAL);
}

static void finish_pselect(struct decoder *decoder)
{
    finish_select_with(decoder, TIMESPEC);
}

static void finish_pselect_time64(struct decoder *decoder)
{
    finish_select_with(decoder, TIMESPEC64);
}

/* clang-format off */

static const struct type poll_entry = {.show_record = show_poll_entry, STRUCT_OF(
    {"fd", FD}, {"events", FLAGS_OF(2, poll_events)}, PAD(2))};

static const struct type epoll_event = {.flags = PORT_PACKS_EPOLL_EVENT ? TYPE_PACKED : 0, STRUCT_OF(
    {"events", FLAGS(epoll_events)}, {"data", HEX64})};

static CONSTANTS(epoll_operations, "EPOLL_CTL_???",
    NAMED(EPOLL_CTL_ADD), NAMED(EPOLL_CTL_DEL, .type = ADDR), NAMED(EPOLL_CTL_MOD));

/* What the `finish` hooks read. */
#define AGAIN(n, type) {NULL, type, FIELD_HIDDEN, ARG(n)}
#define POLLED       {"fds", IN_ARRAY(&poll_entry, INT_ARG(1))}, {"nfds", UINT}
#define POLLED_AGAIN AGAIN(0, OUT_ARRAY(&poll_entry, INT_ARG(1), .flags = TYPE_WHOLE))
#define PPOLL(time, hook) TYPE(.finish = (hook), CALL_OF(ULONG, \
    POLLED, {"tmo_p", IN(time)}, {"sigmask", SIGSET(IN, ARG(4))}, {"sigsetsize", ULONG}, \
    POLLED_AGAIN, AGAIN(2, OUT(time))))

#define FD_SET_OF(way) POINTER(way, BITS, .flags = TYPE_DESCRIPTOR, .count = INT_ARG(0), .show = show_set)
#define SELECT(time, hook, ...) {.finish = (hook), CALL_OF(ULONG, \
    {"nfds", INT}, {"readfds", FD_SET_OF(IN)}, {"writefds", FD_SET_OF(IN)}, \
    {"exceptfds", FD_SET_OF(IN)}, {"timeout", IN(time)}, __VA_ARGS__ AGAIN(1, FD_SET_OF(OUT)), \
    AGAIN(2, FD_SET_OF(OUT)), AGAIN(3, FD_SET_OF(OUT)), AGAIN(4, OUT(time)))}
#define MASK_AND_SIZE \
    {"sig", IN(STRUCT({"sigmask", SIGSET(IN, FIELD("sigsetsize"))}, {"sigsetsize", ULONG}))},

/* As in strace, what follows the events is shown only if the call succeeds. */
#define EPOLL_WAIT {"epfd", FD}, {"events", OUT_ARRAY(&epoll_event, RESULT)}, {"maxevents", INT}
#define EPOLL_MASK {"sigmask", SIGSET(OUT, ARG(5))}, {"sigsetsize", ULONG}

static const struct type plain_select = SELECT(TIMEVAL, finish_select, );
static const struct type masked_select = SELECT(TIMESPEC, finish_pselect, MASK_AND_SIZE);
static const struct type masked_select64 = SELECT(TIMESPEC64, finish_pselect_time64, MASK_AND_SIZE);

const struct syscall_row poll_syscalls[] = {
    {"poll", CLASS_DESC, TYPE(.finish = finish_poll, CALL_OF(ULONG,
        POLLED, {"timeout", INT}, POLLED_AGAIN))},
    {"ppoll", CLASS_DESC, PPOLL(TIMESPEC, finish_ppoll)},
    {"ppoll_time64", CLASS_DESC, PPOLL(TIMESPEC64, finish_ppoll_time64)},

    SYSCALL("select", CLASS_DESC, ULONG, {NULL, BY_WORD_SIZE(&plain_select, IN_BLOCK(&plain_select, 5))}),
    {"_newselect", CLASS_DESC, &plain_select},
    {"pselect6", CLASS_DESC, &masked_select},
    {"pselect6_time64", CLASS_DESC, &masked_select64},

    SYSCALL("epoll_create", CLASS_DESC, FD, {"size", INT}),
    SYSCALL("epoll_create1", CLASS_DESC, FD, {"flags", FLAGS(epoll_flags)}),
    SYSCALL("epoll_ctl", CLASS_DESC, ULONG,
        {"epfd", FD}, {"op", ENUM(epoll_operations)}, {"fd", FD},
        {"event", CHOICE(&epoll_operations, IN(&epoll_event), ARG(1))}),
    SYSCALL("epoll_wait", CLASS_DESC, ULONG, EPOLL_WAIT, {"timeout", INT}),
    SYSCALL("epoll_pwait", CLASS_DESC, ULONG, EPOLL_WAIT, {"timeout", INT}, EPOLL_MASK),
    SYSCALL("epoll_pwait2", CLASS_DESC, ULONG, EPOLL_WAIT, {"timeout", OUT(TIMESPEC64)}, EPOLL_MASK),
    {0},
};
