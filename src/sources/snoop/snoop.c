#include "sources/snoop/snoop.h"

#include "host/procfs.h"
#include "sources/perf/collector.h"
#include "sources/snoop/snoop_calls.h"
#include "symbols/locate.h"

#include <sys/stat.h>
#include <sys/wait.h>

struct snooped_thread {
    pid_t parent;          /* of its process, or 0 */
    target_addr routine;   /* of the thread that it is making, or 0 */
    struct happening kill; /* that it has begun */
    struct exec_request exec;
    struct clock_offsets clocks; /* read early: a short sleep may be told when the thread is gone */
};

struct snoop {
    struct sink sink;
    struct snoop_config config;
    VEC(struct snooped_thread) threads;
};

static struct snooped_thread *state_of(struct snoop *snoop, const struct thread *thread)
{
    return vec_slot(&snoop->threads, thread->index);
}

static void tell(struct snoop *snoop, const struct event *event, struct happening happening)
{
    happening.time = event->time;
    happening.thread = event->thread;
    if (snoop->config.kinds & happening.kind)
        sink_send(snoop->config.sink, &(struct event){EVENT_HAPPENING, event->time, event->thread,
                                                      .happening = &happening});
}

static bool has_other_pids(pid_t tid)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/ns/pid", tid);
    struct stat theirs, ours;
    return stat(path, &theirs) == 0 && stat("/proc/self/ns/pid", &ours) == 0 &&
           theirs.st_ino != ours.st_ino;
}

/* NULL if it is not known. In another pid namespace, the same id is some other process's. */
static const char *name_of(const struct snoop *snoop, pid_t id, const struct thread *seen_by)
{
    const struct thread *known = collector_thread(snoop->config.collector, id);
    const char *name = NULL;
    if (id <= 0 || has_other_pids(seen_by->tid))
        return NULL;
    if (known)
        return known->comm;
    return procfs_state(id, &name) == '?' ? NULL : name;
}

static pid_t parent_in_proc(pid_t tid)
{
    CLEANUP(buffer_deinit) struct buffer status = {0};
    return procfs_read(tid, "status", &status) ? (pid_t)procfs_number(&status, "PPid", 10) : 0;
}

static void note_clocks(struct snoop *snoop, const struct thread *thread)
{
    if (snoop->config.kinds & SNOOP_SLEEP)
        clock_offsets_update(&state_of(snoop, thread)->clocks, thread->tid);
}

static void begin_thread(struct snoop *snoop, const struct event *event)
{
    const struct thread *thread = event->thread, *creator = event->begin.parent;
    struct snooped_thread state = {0};
    if (creator && creator->tid == thread->tid) { /* the leader that an exec replaced */
        state.parent = state_of(snoop, creator)->parent;
    } else if (creator && creator->pid == thread->pid) {
        const struct snooped_thread *making = state_of(snoop, creator);
        state.parent = making->parent;
        const char *routine =
            making->routine ? locate_code(creator->space, making->routine)->label : NULL;
        tell(snoop, &(struct event){.time = event->time, .thread = creator},
             (struct happening){SNOOP_THREAD, .spawn = {thread->tid, routine}});
    } else if (snoop->config.kinds & SNOOP_EXEC) {
        state.parent = creator ? creator->pid : parent_in_proc(thread->tid);
    }
    state.clocks = creator ? state_of(snoop, creator)->clocks : *own_clock_offsets();
    exec_request_deinit(&state_of(snoop, thread)->exec);
    *state_of(snoop, thread) = state;
    if (!creator || creator->pid != thread->pid)
        note_clocks(snoop, thread);
}

/* No tracer is told of SIGKILL, but for the death. */
static void end_thread(struct snoop *snoop, const struct event *event)
{
    int status = event->end.status;
    if (event->end.fate == THREAD_EXITED && event->thread->tid == event->thread->pid &&
        WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
        tell(snoop, event, (struct happening){SNOOP_SIGNAL, .signal = {SIGKILL}});
}

static void take_signal(struct snoop *snoop, const struct event *event)
{
    const siginfo_t *info = event->signal;
    bool has_sender = info->si_code == SI_USER || info->si_code == SI_TKILL ||
                      info->si_code == SI_QUEUE || info->si_signo == SIGCHLD;
    pid_t sender = has_sender ? info->si_pid : 0;
    if (snoop->config.kinds & SNOOP_SIGNAL)
        tell(snoop, event,
             (struct happening){SNOOP_SIGNAL, .signal = {info->si_signo, sender,
                                                         name_of(snoop, sender, event->thread)}});
}

static void enter_call(struct snoop *snoop, const struct event *entry)
{
    struct snooped_thread *state = state_of(snoop, entry->thread);
    struct happening *kill = &state->kill;
    enum snoop_kind kind = snoop_kind_of(entry->call->callee);
    if (kind == SNOOP_THREAD) {
        state->routine = entry->call->words.integers[2];
    } else if (kind == SNOOP_EXEC) {
        exec_request_deinit(&state->exec);
        exec_request_read(&state->exec, entry);
    } else if (kind == SNOOP_KILL) {
        *kill = (struct happening){SNOOP_KILL};
        kill_request_read(kill, entry);
        if (kill->kill.to == RECIPIENT_PROCESS || kill->kill.to == RECIPIENT_THREAD)
            kill->kill.name = name_of(snoop, kill->kill.id, entry->thread);
    } else if (kind == SNOOP_SLEEP && !entry->call->already_running) {
        tell(snoop, entry,
             (struct happening){SNOOP_SLEEP, .sleep = sleep_request_read(entry, &state->clocks)});
    }
}

static void leave_call(struct snoop *snoop, const struct event *exit)
{
    struct snooped_thread *state = state_of(snoop, exit->thread);
    const struct exec_request *exec = &state->exec;
    struct call call = *exit->call;
    enum snoop_kind kind = snoop_kind_of(call.callee);
    /* Whoever kills itself never returns. */
    if (kind == SNOOP_KILL && call.outcome == CALL_DIED && state->kill.kill.signal == SIGKILL)
        call.outcome = CALL_RETURNED;
    bool is_told = call.outcome == CALL_RETURNED &&
                   call_filter_keeps(&snoop->config.filter, &call, call.error != 0);
    if (kind == SNOOP_THREAD) {
        state->routine = 0;
    } else if (kind == SNOOP_KILL && is_told) {
        state->kill.error = call.error;
        tell(snoop, exit, state->kill);
    } else if (kind == SNOOP_EXEC && is_told && !exec_is_only_a_check(&call)) {
        tell(snoop, exit,
             (struct happening){SNOOP_EXEC, .error = call.error,
                                .exec = {state->parent, exec->path, exec->arguments.items,
                                         exec->arguments.count, exec->has_more}});
    }
}

static void accept_event(struct sink *sink, const struct event *event)
{
    struct snoop *snoop = CONTAINER_OF(sink, struct snoop, sink);
    if (event->type == EVENT_CALL_ENTER)
        enter_call(snoop, event);
    else if (event->type == EVENT_CALL_EXIT)
        leave_call(snoop, event);
    else if (event->type == EVENT_SIGNAL)
        take_signal(snoop, event);
    else if (event->type == EVENT_THREAD_BEGIN)
        begin_thread(snoop, event);
    else if (event->type == EVENT_EXEC)
        note_clocks(snoop, event->thread);
    else if (event->type == EVENT_THREAD_END)
        end_thread(snoop, event);
}

struct snoop *snoop_create(const struct snoop_config *config)
{
    struct snoop *snoop = NEW(struct snoop);
    *snoop = (struct snoop){{accept_event}, *config};
    return snoop;
}

void snoop_destroy(struct snoop *snoop)
{
    vec_for_each (thread, &snoop->threads)
        exec_request_deinit(&thread->exec);
    vec_deinit(&snoop->threads);
    free(snoop);
}

struct sink *snoop_sink(struct snoop *snoop)
{
    return &snoop->sink;
}
