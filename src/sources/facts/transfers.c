#include "sources/facts/transfers.h"

#include "decode/operands.h"
#include "sources/facts/descriptor_effects.h"
#include "sources/facts/message_headers.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>

/* A call that has been entered. It holds its channels, as another thread may close them. */
struct running_call {
    const struct call *call;
    const struct descriptor_call *row;
    int fds[TRANSFER_DIRECTIONS];
    struct channel *channels[TRANSFER_DIRECTIONS];
    uint32_t offered;
    uint64_t clone_flags;
};

struct thread_state {
    struct descriptor_scope scope;    /* all zeroes until the thread's first event */
    VEC(struct running_call) running; /* a signal handler's calls nest */
};

/* What is worked out once for each callee. */
struct known_callee {
    const struct descriptor_call *row;
    struct transfer arguments; /* which of them hold the descriptors */
};

struct transfers {
    struct sink sink;
    struct descriptor_namer namer;
    struct descriptor_lookup lookup;
    struct transfer_listener *listener;
    struct transfer_counts counts;
    struct channel *unknown;
    VEC(struct thread_state) threads;
    VEC(struct known_callee) callees;
};

bool transfers_need(const struct abi *abi, uint64_t number)
{
    return descriptor_call_find(abi, number)->role != DESCRIPTOR_NO_ROLE;
}

void transfers_prepare(struct callee *callee)
{
    if (callee->kind == CALL_SYSCALL)
        descriptor_call_prepare(callee);
}

static const struct known_callee *know(struct transfers *transfers, const struct callee *callee)
{
    struct known_callee *known = vec_slot(&transfers->callees, callee->id);
    if (!known->row) {
        known->row = descriptor_call_find(callee->abi, callee->number);
        decode_transfer(&(struct call){callee, .words.integers = {0, 1, 2, 3, 4, 5}},
                        &known->arguments);
    }
    return known;
}

static void release_channels(struct running_call *running)
{
    channel_release(running->channels[TRANSFER_READ]);
    channel_release(running->channels[TRANSFER_WRITE]);
}

static void forget_thread(struct thread_state *state)
{
    vec_for_each (running, &state->running)
        release_channels(running);
    vec_deinit(&state->running);
    descriptor_table_release(state->scope.table);
    network_release(state->scope.network);
    state->scope = (struct descriptor_scope){0};
}

static struct descriptor_table *share_table(struct descriptor_table *table)
{
    table->users++;
    return table;
}

/* For a thread that was there before the trace. */
static void join(struct transfers *transfers, struct descriptor_scope *scope,
                 const struct thread *thread)
{
    vec_for_each (other, &transfers->threads)
        if (!scope->table && other->scope.table && other->scope.thread->pid == thread->pid)
            scope->table = share_table(other->scope.table);
    scope->thread = thread;
    descriptor_scope_locate(scope, &transfers->lookup);
    if (scope->table)
        return;
    scope->table = descriptor_table_create(NULL);
    descriptor_look_up_all(&transfers->lookup, scope);
}

static struct thread_state *state_of(struct transfers *transfers, const struct thread *thread)
{
    struct thread_state *state = vec_slot(&transfers->threads, thread->index);
    if (!state->scope.table)
        join(transfers, &state->scope, thread);
    return state;
}

static void inherit(struct transfers *transfers, const struct thread *thread,
                    const struct thread *parent_thread)
{
    struct thread_state parent = *state_of(transfers, parent_thread);
    uint64_t flags = parent.running.count ? vec_last(&parent.running).clone_flags : 0;
    bool shares = flags ? flags & CLONE_FILES : thread->pid == parent_thread->pid;
    struct descriptor_scope *scope = &vec_slot(&transfers->threads, thread->index)->scope;
    *scope = (struct descriptor_scope){thread,
                                       shares ? share_table(parent.scope.table)
                                              : descriptor_table_create(parent.scope.table),
                                       network_share(parent.scope.network), parent.scope.root};
    if (flags & (CLONE_NEWNET | CLONE_NEWNS))
        descriptor_scope_locate(scope, &transfers->lookup);
}

static void find_channels(const struct descriptor_table *table, struct transfer arguments,
                          struct running_call *running)
{
    int places[] = {[TRANSFER_READ] = arguments.read_fd, [TRANSFER_WRITE] = arguments.write_fd};
    if (running->row->role == DESCRIPTOR_VMSPLICE) {
        const struct channel *pipe = descriptor_get(table, (int)running->call->words.integers[0]);
        if (pipe && pipe->is_read_only)
            memcpy(places, (int[]){0, -1}, sizeof places);
    }
    for (size_t side = 0; side < TRANSFER_DIRECTIONS; side++) {
        int fd = places[side] < 0 ? -1 : (int)running->call->words.integers[places[side]];
        running->fds[side] = fd;
        running->channels[side] = fd < 0 ? NULL : channel_share(descriptor_get(table, fd));
    }
}

static void enter_call(struct transfers *transfers, const struct event *entry)
{
    const struct call *call = entry->call;
    const struct known_callee *known = know(transfers, call->callee);
    const struct descriptor_call *row = known->row;
    if (!row->role)
        return;
    struct thread_state *state = state_of(transfers, entry->thread);
    struct running_call running = {call, row, .offered = descriptor_call_offered(row, entry)};
    if (row->role <= DESCRIPTOR_LAST_TRANSFER) {
        find_channels(state->scope.table, known->arguments, &running);
        transfers->listener->began(transfers->listener, entry, running.channels[TRANSFER_READ]);
    } else if (row->role == DESCRIPTOR_CLONE) {
        running.clone_flags = call->words.integers[0];
    } else if (row->role == DESCRIPTOR_CLONE3) {
        memory_read(entry->memory, call->words.integers[0], &running.clone_flags, sizeof(uint64_t));
    } else {
        if (row->role == DESCRIPTOR_CLOSE)
            running.channels[0] =
                channel_share(descriptor_get(state->scope.table, (int)call->words.integers[0]));
        descriptor_apply_entry(
            &(struct descriptor_change){&transfers->lookup, &state->scope, row, entry});
    }
    vec_push(&state->running, running);
}

static void announce(struct transfers *transfers, struct channel_transfer transfer,
                     const struct socket_address *address)
{
    struct channel *channel = transfer.channel;
    if (address && address->family && channel->ends) {
        if (!channel->is_stream)
            transfer.peer = address;
        else if (!channel->ends->peer.family && channel->network) /* TCP Fast Open */
            channel_set_peer(channel, address);
    }
    if (transfer.bytes && channel->kind != CHANNEL_FILE)
        transfers->counts.messages[transfer.direction]++;
    transfers->listener->ended(transfers->listener, &transfer);
}

/* Bytes that are only peeked at will be read again, and errors are not traffic. */
static bool takes_nothing(uint64_t flags)
{
    return flags & (MSG_PEEK | MSG_ERRQUEUE);
}

static void announce_messages(struct transfers *transfers, const struct descriptor_scope *scope,
                              struct channel_transfer transfer, bool is_batch)
{
    const struct event *exit = transfer.exit;
    bool receives = transfer.direction == TRANSFER_READ;
    bool is_void = receives && takes_nothing(exit->call->words.integers[is_batch ? 3 : 2]);
    number_list received = {0};
    struct message_header header;
    for (size_t i = 0; message_header_read(exit, is_batch, i, &header); i++) {
        struct socket_address peer =
            socket_address_read(exit->memory, header.name, header.name_size);
        transfer.bytes = is_void ? 0 : header.bytes;
        transfer.continues_call = i > 0;
        announce(transfers, transfer, &peer);
        if (receives && !transfer.channel->network)
            message_descriptors(exit, &header, &received);
    }
    vec_for_each (fd, &received)
        descriptor_look_up(&transfers->lookup, scope, *fd);
    vec_deinit(&received);
}

static void announce_side(struct transfers *transfers, const struct descriptor_scope *scope,
                          const struct running_call *running, struct channel_transfer transfer)
{
    const struct event *exit = transfer.exit;
    const uint64_t *args = exit->call->words.integers;
    enum descriptor_role role = running->row->role;
    bool failed = exit->call->error;
    if (!failed && (role == DESCRIPTOR_MESSAGE || role == DESCRIPTOR_MESSAGES)) {
        announce_messages(transfers, scope, transfer, role == DESCRIPTOR_MESSAGES);
        return;
    }
    bool receives = role == DESCRIPTOR_RECEIVE || role == DESCRIPTOR_RECEIVE_FROM;
    if (!failed && !(receives && takes_nothing(args[3])))
        transfer.bytes = exit->call->words.results[0];
    if (role == DESCRIPTOR_SEND_TO || (running->offered && !failed)) {
        struct socket_address peer =
            receives ? socket_address_returned(exit, running->row->argument, running->offered)
                     : socket_address_read(exit->memory, args[4], args[5]);
        announce(transfers, transfer, &peer);
    } else {
        announce(transfers, transfer, NULL);
    }
}

/* One that was made out of sight, by an ioctl or io_uring. This is late, but seldom too late. */
static struct channel *find_late(struct transfers *transfers, const struct descriptor_scope *scope,
                                 int fd)
{
    struct channel *channel = descriptor_get(scope->table, fd);
    if (!channel && !(channel = descriptor_look_up(&transfers->lookup, scope, fd)))
        descriptor_set(scope->table, fd, channel_share(channel = transfers->unknown));
    return channel_share(channel);
}

static void finish_transfer(struct transfers *transfers, const struct descriptor_scope *scope,
                            struct running_call *running, const struct event *exit)
{
    for (enum direction_of_transfer side = 0; side < TRANSFER_DIRECTIONS; side++) {
        struct channel **channel = &running->channels[side];
        if (!*channel && running->fds[side] >= 0 && !exit->call->error)
            *channel = find_late(transfers, scope, running->fds[side]);
        if (*channel)
            announce_side(transfers, scope, running,
                          (struct channel_transfer){exit, *channel, side});
    }
}

static void count_mapping(struct transfers *transfers, const struct descriptor_scope *scope,
                          const uint64_t *args)
{
    /* Only the loader still passes MAP_DENYWRITE. */
    bool is_data = !(args[3] & (MAP_ANONYMOUS | MAP_DENYWRITE)) && !(args[2] & PROT_EXEC);
    const struct channel *file = is_data ? descriptor_get(scope->table, (int)args[4]) : NULL;
    if (file && file->disk)
        transfers->counts.mapped_bytes += args[1];
}

static void finish_call(struct transfers *transfers, struct descriptor_scope *scope,
                        struct running_call *running, const struct event *exit)
{
    const struct call *call = exit->call;
    enum descriptor_role role = running->row->role;
    if (role <= DESCRIPTOR_LAST_TRANSFER) {
        if (!is_restart_code(call->error))
            finish_transfer(transfers, scope, running, exit);
    } else if (role == DESCRIPTOR_SUBMIT && !call->error) {
        transfers->counts.asynchronous_requests += call->words.results[0];
    } else if (role == DESCRIPTOR_MAP && !call->error) {
        count_mapping(transfers, scope, call->words.integers);
    } else {
        descriptor_apply_exit(&(struct descriptor_change){&transfers->lookup, scope, running->row,
                                                          exit, running->offered});
    }
}

static void exit_call(struct transfers *transfers, const struct event *exit)
{
    struct thread_state *state = vec_slot(&transfers->threads, exit->thread->index);
    if (!state->running.count || vec_last(&state->running).call != exit->call)
        return;
    struct running_call *running = &state->running.items[--state->running.count];
    if (exit->call->outcome == CALL_RETURNED)
        finish_call(transfers, &state->scope, running, exit);
    release_channels(running);
}

static void accept_event(struct sink *sink, const struct event *event)
{
    struct transfers *transfers = CONTAINER_OF(sink, struct transfers, sink);
    const struct thread *thread = event->thread;
    switch (event->type) {
    case EVENT_CALL_ENTER:
        if (event->call->callee->kind == CALL_SYSCALL)
            enter_call(transfers, event);
        break;
    case EVENT_CALL_EXIT:
        exit_call(transfers, event);
        break;
    case EVENT_THREAD_BEGIN:
        /* An attach looks while the process still runs, and only checks while it is held. */
        if (event->begin.parent)
            inherit(transfers, thread, event->begin.parent);
        else
            state_of(transfers, thread);
        break;
    case EVENT_THREAD_END:
        forget_thread(vec_slot(&transfers->threads, thread->index));
        break;
    case EVENT_EXEC:
        descriptor_table_unshare(&state_of(transfers, thread)->scope.table);
        /* fall through */
    case EVENT_PROCESS_HELD:
        descriptor_look_up_all(&transfers->lookup, &state_of(transfers, thread)->scope);
        break;
    default:
        break;
    }
}

/* A close takes its descriptor out of the table as it begins. */
static const char *path_of(struct descriptor_namer *namer, const struct event *entry, int fd)
{
    struct transfers *transfers = CONTAINER_OF(namer, struct transfers, namer);
    const struct thread_state *state = vec_slot(&transfers->threads, entry->thread->index);
    const struct running_call *running = state->running.count ? &vec_last(&state->running) : NULL;
    bool closes = running && running->call == entry->call && running->row->role == DESCRIPTOR_CLOSE;
    const struct channel *channel = closes               ? running->channels[0]
                                    : state->scope.table ? descriptor_get(state->scope.table, fd)
                                                         : NULL;
    return channel && channel->kind == CHANNEL_FILE ? channel->name : NULL;
}

struct descriptor_namer *transfers_namer(struct transfers *transfers)
{
    return &transfers->namer;
}

struct transfers *transfers_create(struct transfer_listener *listener)
{
    struct transfers *transfers = NEW(struct transfers);
    transfers->sink.accept = accept_event;
    transfers->namer.path_of = path_of;
    transfers->listener = listener;
    transfers->unknown = channel_create(CHANNEL_FILE, "[unknown descriptors]", NULL);
    descriptor_lookup_init(&transfers->lookup);
    return transfers;
}

void transfers_forget(struct transfers *transfers)
{
    vec_for_each (state, &transfers->threads)
        forget_thread(state);
}

void transfers_destroy(struct transfers *transfers)
{
    transfers_forget(transfers);
    vec_deinit(&transfers->threads);
    vec_deinit(&transfers->callees);
    channel_release(transfers->unknown);
    descriptor_lookup_deinit(&transfers->lookup);
    free(transfers);
}

struct sink *transfers_sink(struct transfers *transfers)
{
    return &transfers->sink;
}

struct transfer_counts transfers_take_counts(struct transfers *transfers)
{
    struct transfer_counts counts = transfers->counts;
    counts.unlisted_sockets = transfers->lookup.unlisted_sockets;
    transfers->counts = (struct transfer_counts){0};
    transfers->lookup.unlisted_sockets = 0;
    return counts;
}

struct devices *transfers_devices(struct transfers *transfers)
{
    return &transfers->lookup.devices;
}
