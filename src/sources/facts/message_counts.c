#include "sources/facts/message_counts.h"

#include "base/map.h"
#include "decode/operands.h"
#include "sources/perf/machine_syscalls.h"

#include <fcntl.h>
#include <linux/close_range.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>

enum effect {
    EFFECT_MOVE,
    EFFECT_MOVE_BATCH, /* its result is a count of messages */
    EFFECT_MAKE_FILE,
    EFFECT_DUPLICATE,
    EFFECT_FCNTL,
    EFFECT_CLOSE,
    EFFECT_CLOSE_RANGE,
};

/* They are few enough for the kernel to filter. */
static const struct followed_call {
    const char *name;
    enum effect effect;
    unsigned flags_at; /* the argument that may have MSG_PEEK; or 0 */
} calls[] = {
    {"read"},
    {"write"},
    {"readv"},
    {"writev"},
    {"preadv2"},
    {"pwritev2"},
    {"sendfile"},
    {"splice"},
    {"vmsplice"},
    {"tee"},
    {"sendto"},
    {"sendmsg"},
    {"recvfrom", EFFECT_MOVE, 3},
    {"recvmsg", EFFECT_MOVE, 2},
    {"sendmmsg", EFFECT_MOVE_BATCH},
    {"recvmmsg", EFFECT_MOVE_BATCH, 3},
    {"open", EFFECT_MAKE_FILE},
    {"openat", EFFECT_MAKE_FILE},
    {"openat2", EFFECT_MAKE_FILE},
    {"creat", EFFECT_MAKE_FILE},
    {"memfd_create", EFFECT_MAKE_FILE},
    {"eventfd2", EFFECT_MAKE_FILE},
    {"timerfd_create", EFFECT_MAKE_FILE},
    {"signalfd4", EFFECT_MAKE_FILE},
    {"inotify_init1", EFFECT_MAKE_FILE},
    {"dup", EFFECT_DUPLICATE},
    {"dup2", EFFECT_DUPLICATE},
    {"dup3", EFFECT_DUPLICATE},
    {"fcntl", EFFECT_FCNTL},
    {"close", EFFECT_CLOSE},
    {"close_range", EFFECT_CLOSE_RANGE},
};

/* All zeroes is one that is not known. */
struct descriptor {
    bool is_file;    /* or anything else that carries no messages */
    bool is_certain; /* /proc has said so */
    bool is_old;     /* it was in use at the last look */
    uint64_t moves[TRANSFER_DIRECTIONS];
};

struct descriptors {
    VEC(struct descriptor) by_number;
    pid_t tid; /* the latest to use them */
};

struct message_counts {
    struct syscall_source selection;
    struct sink calls, threads;
    struct machine_syscalls *syscalls;
    const struct followed_call *by_number[SYSCALL_NUMBER_LIMIT];
    struct map processes; /* by pid, to their descriptors */
    struct transfer_counts counts;
};

static const struct callee *callee_for(struct syscall_source *source, const struct abi *abi,
                                       uint64_t number)
{
    struct message_counts *counts = CONTAINER_OF(source, struct message_counts, selection);
    const char *name = abi == abis[0] ? abi_syscall_name(abi, number) : NULL;
    for (size_t i = 0; name && i < COUNT_OF(calls); i++) {
        if (strcmp(calls[i].name, name) != 0)
            continue;
        struct callee *callee = callee_create(CALL_SYSCALL, name, "kernel", abi);
        callee->number = number;
        counts->by_number[number] = &calls[i];
        return callee;
    }
    return NULL;
}

static struct descriptors *descriptors_of(struct message_counts *counts,
                                          const struct thread *thread)
{
    struct descriptors *table = map_get(&counts->processes, (uint64_t)thread->pid);
    if (!table)
        map_put(&counts->processes, (uint64_t)thread->pid, table = NEW(struct descriptors));
    table->tid = thread->tid;
    return table;
}

static void look_up(struct descriptors *table, size_t fd)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/fd/%zu", table->tid, fd);
    struct statx file;
    if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE, &file) != 0)
        return;
    struct descriptor *descriptor = vec_slot(&table->by_number, fd);
    descriptor->is_file = !S_ISFIFO(file.stx_mode) && !S_ISSOCK(file.stx_mode);
    descriptor->is_certain = true;
}

static void settle(struct message_counts *counts, struct descriptor *descriptor)
{
    for (size_t side = 0; side < TRANSFER_DIRECTIONS; side++) {
        counts->counts.messages[side] += descriptor->is_file ? 0 : descriptor->moves[side];
        descriptor->moves[side] = 0;
    }
}

static void forget(struct message_counts *counts, struct descriptors *table, size_t first,
                   size_t last)
{
    for (size_t fd = first; fd <= last && fd < table->by_number.count; fd++) {
        settle(counts, &table->by_number.items[fd]);
        table->by_number.items[fd] = (struct descriptor){0};
    }
}

static void make(struct message_counts *counts, struct descriptors *table, size_t fd,
                 struct descriptor like)
{
    forget(counts, table, fd, fd);
    *vec_slot(&table->by_number, fd) = (struct descriptor){like.is_file, like.is_certain};
}

static void count_move(struct descriptors *table, const struct followed_call *row,
                       const struct call *call)
{
    const uint64_t *args = call->words.integers;
    uint64_t result = call->words.results[0];
    struct transfer ends;
    if (!result || (row->flags_at && (args[row->flags_at] & (MSG_PEEK | MSG_ERRQUEUE))) ||
        !decode_transfer(call, &ends))
        return;
    int fds[] = {[TRANSFER_READ] = ends.read_fd, [TRANSFER_WRITE] = ends.write_fd};
    for (size_t side = 0; side < TRANSFER_DIRECTIONS; side++)
        if (fds[side] >= 0)
            vec_slot(&table->by_number, (size_t)fds[side])->moves[side] +=
                row->effect == EFFECT_MOVE_BATCH ? result : 1;
}

/* Only a call that succeeds is taken, so its descriptors are no larger than the kernel allows. */
static void take_call(struct sink *sink, const struct event *event)
{
    struct message_counts *counts = CONTAINER_OF(sink, struct message_counts, calls);
    const struct call *call = event->call;
    if (event->type != EVENT_CALL_EXIT || call->outcome != CALL_RETURNED || call->error)
        return;
    const struct followed_call *row = counts->by_number[call->callee->number];
    struct descriptors *table = descriptors_of(counts, event->thread);
    const uint64_t *args = call->words.integers;
    uint32_t fd = (uint32_t)args[0], second = (uint32_t)args[1];
    if (row->effect == EFFECT_MOVE || row->effect == EFFECT_MOVE_BATCH)
        count_move(table, row, call);
    else if (row->effect == EFFECT_MAKE_FILE)
        make(counts, table, call->words.results[0], (struct descriptor){.is_file = true});
    else if (row->effect == EFFECT_CLOSE)
        forget(counts, table, fd, fd);
    else if (row->effect == EFFECT_CLOSE_RANGE && !(args[2] & CLOSE_RANGE_CLOEXEC))
        forget(counts, table, fd, second);
    else if (row->effect == EFFECT_DUPLICATE ||
             (row->effect == EFFECT_FCNTL && (second == F_DUPFD || second == F_DUPFD_CLOEXEC)))
        make(counts, table, call->words.results[0], *vec_slot(&table->by_number, fd));
}

/* A process is looked at as the trace begins, and after an exec has closed some. */
static void take_thread(struct sink *sink, const struct event *event)
{
    struct message_counts *counts = CONTAINER_OF(sink, struct message_counts, threads);
    const struct thread *thread = event->thread;
    if (event->type != EVENT_EXEC && map_get(&counts->processes, (uint64_t)thread->pid))
        return;
    struct descriptors *table = descriptors_of(counts, thread);
    number_list open = {0};
    forget(counts, table, 0, SIZE_MAX);
    procfs_descriptors(thread->tid, &open);
    vec_for_each (fd, &open)
        look_up(table, (size_t)*fd);
    vec_deinit(&open);
}

struct message_counts *message_counts_create(struct collector *collector, struct error *error)
{
    struct message_counts *counts = NEW(struct message_counts);
    counts->selection.callee_for = callee_for;
    counts->calls.accept = take_call;
    counts->threads.accept = take_thread;
    counts->syscalls =
        machine_syscalls_create(collector, &counts->selection, &counts->calls, error);
    if (!counts->syscalls) {
        free(counts);
        return NULL;
    }
    machine_syscalls_join_blocked_calls(counts->syscalls);
    collector_follow_threads(collector, &counts->threads);
    return counts;
}

void message_counts_destroy(struct message_counts *counts)
{
    if (!counts)
        return;
    machine_syscalls_destroy(counts->syscalls);
    map_for_each (entry, &counts->processes)
        vec_deinit(&((struct descriptors *)entry->value)->by_number);
    map_deinit_and_free(&counts->processes);
    free(counts);
}

/* A new descriptor is not looked up, as it may well be another by now. */
struct transfer_counts message_counts_take(struct message_counts *counts, bool takes_all)
{
    map_for_each (entry, &counts->processes) {
        struct descriptors *table = entry->value;
        vec_for_each (descriptor, &table->by_number) {
            if (!descriptor->moves[TRANSFER_READ] && !descriptor->moves[TRANSFER_WRITE])
                continue;
            if (descriptor->is_old && !descriptor->is_certain)
                look_up(table, (size_t)(descriptor - table->by_number.items));
            if (descriptor->is_old || descriptor->is_certain || takes_all)
                settle(counts, descriptor);
            descriptor->is_old = true;
        }
    }
    struct transfer_counts taken = counts->counts;
    counts->counts = (struct transfer_counts){0};
    return taken;
}
