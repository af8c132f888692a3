#include "sources/machine_io/machine_sockets.h"

#include "base/clock.h"
#include "decode/operands.h"
#include "host/network.h"

#include <netinet/in.h>

enum {
    TIME_PER_LOOKUP_TIME = 20
};

/* SYN_SENT, FIN_WAIT1 and LAST_ACK, which only a connect, a shutdown or a close leads to. */
static const char own_changes[] = "newstate == 2 || newstate == 4 || newstate == 9";

static const struct socket_call {
    const char *name;
    enum {
        CALL_MOVES,
        CALL_NAMES,
        CALL_CLOSES,
        CALL_CLOSES_RANGE,
        CALL_CHANGES_NETWORK,
    } role;
    uint8_t argument; /* with the descriptor closed; or with a receive's flags, if not 0 */
} calls[] = {
    {"read", CALL_MOVES},
    {"write", CALL_MOVES},
    {"readv", CALL_MOVES},
    {"writev", CALL_MOVES},
    {"recvfrom", CALL_MOVES, 3},
    {"sendto", CALL_MOVES},
    {"recvmsg", CALL_MOVES, 2},
    {"sendmsg", CALL_MOVES},
    {"sendfile", CALL_MOVES},
    {"splice", CALL_MOVES},
    {"connect", CALL_NAMES},
    {"shutdown", CALL_NAMES},
    {"close", CALL_CLOSES, 0},
    {"dup2", CALL_CLOSES, 1},
    {"dup3", CALL_CLOSES, 1},
    {"close_range", CALL_CLOSES_RANGE},
    {"setns", CALL_CHANGES_NETWORK},
    {"unshare", CALL_CHANGES_NETWORK},
};

struct descriptor {
    bool is_known;
    uint64_t looked_up_at;          /* or 0 */
    const struct device *interface; /* NULL if it is no internet socket */
    uint64_t waiting[TRANSFER_DIRECTIONS];
};

struct process {
    struct io_user user;
    size_t threads;
    struct network *network; /* NULL if it was gone too soon */
    struct map descriptors;
    bool has_unknown;
};

struct thread_state {
    struct process *process; /* NULL once it has ended */
    /* The TCP socket that it touched last. */
    struct socket_ends ends;
    uint64_t touched_at;
};

struct machine_sockets {
    struct sink tcp;
    struct machine_account *account;
    struct map processes; /* by pid */
    VEC(struct thread_state) threads;
    uint64_t next_lookup;
    bool has_stopped;
};

static const struct socket_call *call_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (strcmp(calls[i].name, name) == 0)
            return &calls[i];
    return NULL;
}

bool machine_sockets_need(const char *syscall)
{
    return call_named(syscall) != NULL;
}

static struct socket_address address_of_hit(const struct hit *hit, const char *field)
{
    struct cursor bytes = hit_bytes(hit, field);
    struct in6_addr host = {0};
    for (size_t i = 0; i < sizeof host; i++)
        host.s6_addr[i] = (uint8_t)cursor_unsigned(&bytes, 1);
    return socket_address_internet(AF_INET6, &host, 0);
}

static void take_tcp(struct sink *sink, const struct event *event)
{
    struct machine_sockets *sockets = CONTAINER_OF(sink, struct machine_sockets, tcp);
    struct thread_state *state = vec_slot(&sockets->threads, event->thread->index);
    state->ends = (struct socket_ends){address_of_hit(event->hit, "saddr_v6"),
                                       address_of_hit(event->hit, "daddr_v6")};
    state->touched_at = event->time;
}

static void charge(struct machine_sockets *sockets, const struct process *process,
                   struct descriptor *descriptor)
{
    descriptor->is_known = true;
    for (enum direction_of_transfer side = 0; side < TRANSFER_DIRECTIONS; side++) {
        machine_charge(sockets->account, descriptor->interface, process->user, side,
                       descriptor->waiting[side]);
        descriptor->waiting[side] = 0;
    }
}

/* It is known to have been open until `time`. */
static void confirm(struct machine_sockets *sockets, const struct process *process,
                    struct descriptor *descriptor, uint64_t time)
{
    if (descriptor->looked_up_at && descriptor->looked_up_at <= time)
        charge(sockets, process, descriptor);
}

static struct descriptor *descriptor_of(struct process *process, int fd)
{
    struct descriptor *descriptor = map_get(&process->descriptors, (unsigned)fd);
    if (!descriptor) {
        map_put(&process->descriptors, (unsigned)fd, descriptor = NEW(struct descriptor));
        process->has_unknown = true;
    }
    return descriptor;
}

static void name_if_touched(struct machine_sockets *sockets, const struct thread_state *state,
                            const struct call *call, int fd)
{
    struct process *process = state->process;
    if (state->touched_at < call->start || !process->network || fd < 0)
        return;
    struct descriptor *descriptor = descriptor_of(process, fd);
    if (!descriptor->is_known || descriptor->looked_up_at) {
        descriptor->interface = network_route(process->network, &state->ends);
        descriptor->looked_up_at = 0;
        charge(sockets, process, descriptor);
    }
}

static void count_bytes(struct machine_sockets *sockets, const struct thread_state *state,
                        const struct socket_call *row, const struct call *call)
{
    struct transfer transfer;
    decode_transfer(call, &transfer);
    name_if_touched(sockets, state, call, transfer.read_fd);
    if (call->error || (row->argument && call->words.integers[row->argument] & MSG_PEEK))
        return;
    int fds[] = {[TRANSFER_READ] = transfer.read_fd, [TRANSFER_WRITE] = transfer.write_fd};
    for (size_t side = 0; side < TRANSFER_DIRECTIONS; side++) {
        if (fds[side] < 0)
            continue;
        struct descriptor *descriptor = descriptor_of(state->process, fds[side]);
        descriptor->waiting[side] += call->words.results[0];
        if (descriptor->is_known)
            charge(sockets, state->process, descriptor);
    }
}

static void forget_one(struct machine_sockets *sockets, struct process *process, int fd,
                       uint64_t time)
{
    AUTO_FREE struct descriptor *descriptor = map_remove(&process->descriptors, (unsigned)fd);
    if (descriptor)
        confirm(sockets, process, descriptor, time);
}

static void forget_all(struct machine_sockets *sockets, struct process *process, uint64_t time)
{
    map_for_each (entry, &process->descriptors)
        confirm(sockets, process, entry->value, time);
    map_deinit_and_free(&process->descriptors);
}

/* `fallback` is for a process that is gone already. */
static void find_network(struct machine_sockets *sockets, struct process *process, pid_t tid,
                         struct network *fallback)
{
    struct network *network = network_if_alive(sockets->account->devices, tid);
    if (!network && fallback)
        network = network_share(fallback);
    network_release(process->network);
    process->network = network;
}

static void take_call(struct machine_sockets *sockets, const struct thread_state *state,
                      const struct event *exit)
{
    const struct call *call = exit->call;
    const struct socket_call *row = call_named(call->callee->name);
    if (!row || call->outcome != CALL_RETURNED)
        return;
    struct process *process = state->process;
    process->user = machine_user_of(sockets->account, exit->thread);
    int fd = (int)call->words.integers[row->argument];
    if (row->role == CALL_NAMES || row->role == CALL_CLOSES)
        name_if_touched(sockets, state, call, fd);
    if (row->role == CALL_MOVES)
        count_bytes(sockets, state, row, call);
    else if (row->role == CALL_CLOSES)
        forget_one(sockets, process, fd, call->start);
    else if (row->role == CALL_CLOSES_RANGE)
        forget_all(sockets, process, call->start);
    else if (row->role == CALL_CHANGES_NETWORK && !call->error)
        find_network(sockets, process, process->user.pid, NULL);
}

static void begin_thread(struct machine_sockets *sockets, const struct event *event)
{
    const struct thread *thread = event->thread, *parent = event->begin.parent;
    struct process *process = map_get(&sockets->processes, thread->pid);
    if (!process) {
        const struct process *maker = parent ? map_get(&sockets->processes, parent->pid) : NULL;
        map_put(&sockets->processes, thread->pid, process = NEW(struct process));
        process->user = (struct io_user){thread->pid, thread->comm};
        find_network(sockets, process, thread->tid, maker ? maker->network : NULL);
    }
    process->threads++;
    *vec_slot(&sockets->threads, thread->index) = (struct thread_state){process};
}

static void destroy_process(struct machine_sockets *sockets, struct process *process, uint64_t time)
{
    forget_all(sockets, process, time);
    network_release(process->network);
    free(process);
}

/* Those that were looked up before `confirmed` are charged. */
static void look_up_in(struct machine_sockets *sockets, struct process *process, uint64_t confirmed)
{
    CLEANUP(socket_table_deinit) struct socket_table table = network_sockets(process->network);
    process->has_unknown = false;
    map_for_each (entry, &process->descriptors) {
        struct descriptor *descriptor = entry->value;
        struct socket_ends ends;
        if (!descriptor->is_known && !descriptor->looked_up_at) {
            if (socket_table_find_internet(&table, process->user.pid, (int)entry->key, &ends))
                descriptor->interface = network_route(process->network, &ends);
            descriptor->looked_up_at = clock_now();
        }
        confirm(sockets, process, descriptor, confirmed);
        process->has_unknown |= !descriptor->is_known;
    }
}

static void look_up(struct machine_sockets *sockets, uint64_t confirmed)
{
    if (sockets->has_stopped)
        return;
    uint64_t start = clock_now();
    map_for_each (entry, &sockets->processes) {
        struct process *process = entry->value;
        if (process->has_unknown && process->network)
            look_up_in(sockets, process, confirmed);
    }
    sockets->next_lookup = start + TIME_PER_LOOKUP_TIME * (clock_now() - start);
}

void machine_sockets_settle(struct machine_sockets *sockets)
{
    look_up(sockets, 0);
    uint64_t now = clock_now();
    collector_catch_up(sockets->account->collector, now);
    look_up(sockets, now);
}

void machine_sockets_stop(struct machine_sockets *sockets)
{
    machine_sockets_settle(sockets);
    sockets->has_stopped = true;
}

void machine_sockets_accept(struct machine_sockets *sockets, const struct event *event)
{
    if (event->type == EVENT_IDLE) {
        if (event->time >= sockets->next_lookup)
            look_up(sockets, event->time);
        return;
    }
    if (event->type == EVENT_THREAD_BEGIN && event->thread->pid)
        begin_thread(sockets, event);
    struct thread_state *state = vec_slot(&sockets->threads, event->thread->index);
    struct process *process = state->process;
    if (!process)
        return;
    if (event->type == EVENT_CALL_EXIT) {
        take_call(sockets, state, event);
    } else if (event->type == EVENT_EXEC) {
        forget_all(sockets, process, event->time);
    } else if (event->type == EVENT_THREAD_END && event->end.fate != THREAD_DETACHED) {
        state->process = NULL;
        if (!--process->threads)
            destroy_process(sockets, map_remove(&sockets->processes, process->user.pid),
                            event->time);
    }
}

struct machine_sockets *machine_sockets_create(struct machine_account *account, struct error *error)
{
    struct machine_sockets *sockets = NEW(struct machine_sockets);
    *sockets = (struct machine_sockets){.tcp = {take_tcp}, .account = account};
    if (machine_watch(account, "sock:inet_sock_set_state", own_changes, &sockets->tcp, error) &&
        machine_watch(account, "tcp:tcp_rcv_space_adjust", NULL, &sockets->tcp, error))
        return sockets;
    machine_sockets_destroy(sockets);
    return NULL;
}

void machine_sockets_destroy(struct machine_sockets *sockets)
{
    if (!sockets)
        return;
    map_for_each (entry, &sockets->processes)
        destroy_process(sockets, entry->value, 0);
    map_deinit(&sockets->processes);
    vec_deinit(&sockets->threads);
    free(sockets);
}
