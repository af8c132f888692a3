#include "sources/snoop/snoop_calls.h"

#include "base/clock.h"
#include "host/procfs.h"

#include <stdio.h>
#include <time.h>

enum {
    LONGEST_COMMAND_LINE = 64 << 10,
    EXEC_ONLY_CHECKS = 0x10000, /* AT_EXECVE_CHECK, from Linux 6.14 */
};

static const struct snooped_syscall {
    const char *name;
    enum snoop_kind kind;
    uint8_t
        subject_at; /* which argument is the path, the recipient or the time; a signal follows */
    enum recipient_kind to;
} syscalls[] = {
    {"execve", SNOOP_EXEC, 0},
    {"execveat", SNOOP_EXEC, 1},
    {"kill", SNOOP_KILL, 0, RECIPIENT_PROCESS},
    {"tkill", SNOOP_KILL, 0, RECIPIENT_THREAD},
    {"tgkill", SNOOP_KILL, 1, RECIPIENT_THREAD},
    {"rt_sigqueueinfo", SNOOP_KILL, 0, RECIPIENT_PROCESS},
    {"rt_tgsigqueueinfo", SNOOP_KILL, 1, RECIPIENT_THREAD},
    {"pidfd_send_signal", SNOOP_KILL, 0, RECIPIENT_PIDFD},
    {"nanosleep", SNOOP_SLEEP, 0},
    {"clock_nanosleep", SNOOP_SLEEP, 2},
    {"clock_nanosleep_time64", SNOOP_SLEEP, 2},
};

void snoop_syscalls_list(unsigned kinds, struct buffer *list)
{
    for (size_t i = 0; i < COUNT_OF(syscalls); i++)
        if (syscalls[i].kind & kinds)
            buffer_printf(list, "%s?%s", list->length ? "," : "", syscalls[i].name);
}

static const struct snooped_syscall *row_of(const struct callee *callee)
{
    static const struct snooped_syscall none;
    for (size_t i = 0; i < COUNT_OF(syscalls) && callee->kind == CALL_SYSCALL; i++)
        if (strcmp(syscalls[i].name, callee->name) == 0)
            return &syscalls[i];
    return &none;
}

enum snoop_kind snoop_kind_of(const struct callee *callee)
{
    return callee->kind == CALL_FUNCTION ? SNOOP_THREAD : row_of(callee)->kind;
}

/* Of each half of a struct timespec. */
static unsigned time_field_size(const struct callee *callee)
{
    return strstr(callee->name, "_time64") ? sizeof(uint64_t) : callee->abi->word_size;
}

void snoop_call_prepare(struct callee *callee)
{
    const struct snooped_syscall *row = row_of(callee);
    uint16_t time_size = (uint16_t)(2 * time_field_size(callee));
    if (callee->kind == CALL_FUNCTION)
        callee_capture_also(callee, CAPTURE_INTEGERS);
    else if (row->kind == SNOOP_SLEEP)
        callee_capture_step(callee, (struct capture_step){
                                        .kind = CAPTURE_BYTES,
                                        .unit = 1,
                                        .address = {CAPTURE_ARG0 + row->subject_at},
                                        .count = {.offset = time_size},
                                        .limit = time_size,
                                    });
    else
        callee->plan_count = 0; /* a recipient's name is read before the signal ends it */
}

bool exec_is_only_a_check(const struct call *call)
{
    return strcmp(call->callee->name, "execveat") == 0 &&
           (call->words.integers[4] & EXEC_ONLY_CHECKS);
}

void exec_request_deinit(struct exec_request *request)
{
    vec_for_each (argument, &request->arguments)
        free(*argument);
    vec_deinit(&request->arguments);
    free(request->path);
    *request = (struct exec_request){0};
}

/* Takes what it reads from `*room`, which becomes 0 if the string is cut. NULL if none is read. */
static char *read_string(const struct memory *memory, target_addr address, size_t *room)
{
    enum {
        STEP = 256
    };
    CLEANUP(buffer_deinit) struct buffer text = {0};
    for (size_t got; *room; *room -= got) {
        char *next = buffer_room(&text, STEP);
        got = memory->read(memory, address + text.length, next, min_u64(STEP, *room));
        if (!got)
            break;
        size_t length = strnlen(next, got);
        text.length += length;
        if (length < got) {
            *room = max_u64(*room - length - 1, 1);
            return xstrdup(buffer_text(&text));
        }
    }
    *room = 0;
    return text.length ? xstrdup(buffer_text(&text)) : NULL;
}

void exec_request_read(struct exec_request *request, const struct event *entry)
{
    const struct callee *callee = entry->call->callee;
    const uint64_t *args = entry->call->words.integers + row_of(callee)->subject_at;
    size_t word_size = callee->abi->word_size, room = LONGEST_COMMAND_LINE;
    *request = (struct exec_request){read_string(entry->memory, args[0], &room)};
    room = LONGEST_COMMAND_LINE;
    for (target_addr slot = args[1]; slot; slot += word_size) {
        target_addr address = 0;
        bool is_known = memory_read(entry->memory, slot, &address, word_size);
        if (is_known && !address)
            break;
        char *argument = is_known ? read_string(entry->memory, address, &room) : NULL;
        if (argument)
            vec_push(&request->arguments, argument);
        request->has_more = !argument || !room;
        if (request->has_more)
            break;
    }
}

/* 0 if the descriptor is closed, or its process has gone. */
static pid_t process_of_pidfd(pid_t tid, int fd)
{
    CLEANUP(buffer_deinit) struct buffer info = {0};
    char name[32];
    snprintf(name, sizeof name, "fdinfo/%d", fd);
    pid_t pid = procfs_read(tid, name, &info) ? (pid_t)procfs_number(&info, "Pid", 10) : 0;
    return pid > 0 ? pid : 0;
}

void kill_request_read(struct happening *kill, const struct event *entry)
{
    const struct snooped_syscall *row = row_of(entry->call->callee);
    const uint64_t *args = entry->call->words.integers + row->subject_at;
    int id = (int)args[0];
    enum recipient_kind to = row->to;
    pid_t behind_pidfd = to == RECIPIENT_PIDFD ? process_of_pidfd(entry->thread->tid, id) : 0;
    if (behind_pidfd) {
        to = RECIPIENT_PROCESS;
        id = behind_pidfd;
    } else if (to == RECIPIENT_PROCESS && id <= 0) {
        to = id == -1 ? RECIPIENT_ALL : RECIPIENT_GROUP;
        id = (int)-(unsigned)id;
    }
    kill->kill.signal = (int)args[1];
    kill->kill.to = to;
    kill->kill.id = id;
}

static uint64_t time_until(uint64_t deadline, clockid_t clock, int64_t offset, uint64_t from)
{
    struct timespec now;
    deadline = offset < 0 ? deadline - (uint64_t)offset : excess(deadline, (uint64_t)offset);
    if (clock == CLOCK_MONOTONIC)
        return excess(deadline, from);
    /* A clock of CPU time is the sleeper's own. */
    if (clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID ||
        clock_gettime(clock, &now) != 0)
        return SLEEP_UNKNOWN;
    uint64_t reading = (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec -
                       (uint64_t)clock_offset_for(own_clock_offsets(), clock);
    return excess(deadline, reading - (clock_now() - from));
}

uint64_t sleep_request_read(const struct event *entry, const struct clock_offsets *offsets)
{
    const struct call *call = entry->call;
    const uint64_t *args = call->words.integers;
    unsigned time_at = row_of(call->callee)->subject_at, size = time_field_size(call->callee);
    uint64_t seconds = 0;
    uint32_t nanoseconds;
    if (!memory_read(entry->memory, args[time_at], &seconds, size) ||
        !memory_read(entry->memory, args[time_at] + size, &nanoseconds, sizeof nanoseconds) ||
        nanoseconds >= NS_PER_SECOND || seconds >> (8 * size - 1))
        return SLEEP_UNKNOWN;
    /* As far as the kernel's own times go. */
    uint64_t time = min_u64(seconds, INT64_MAX / NS_PER_SECOND) * NS_PER_SECOND + nanoseconds;
    bool is_deadline = time_at && (args[1] & TIMER_ABSTIME);
    clockid_t clock = (clockid_t)args[0];
    return is_deadline ? time_until(time, clock, clock_offset_for(offsets, clock), entry->time)
                       : time;
}
