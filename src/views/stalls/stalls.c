#include "views/stalls/stalls.h"

#include <sys/wait.h>

enum {
    PATH_LIMIT = 100000,
    /* A wait that a thread comes back to this often is its loop, whatever it waited in before. */
    WAITS_THAT_MAKE_A_LOOP = 1000,
    URING_GETS_EVENTS = 1,
};

/* Blocking code polls too, inside a stall. So only a wait as good as the loop's own ends one. */
enum wait_kind {
    WAIT_NONE,
    WAIT_FOR_ONE, /* descriptor */
    WAIT_FOR_SEVERAL,
    WAIT_FOR_QUEUE, /* of epoll or io_uring */
};

struct loop_wait {
    enum wait_kind kind;
    uint64_t set; /* its descriptor, or the address of its list */
};

struct timed_part {
    uint64_t time;
    struct stall_part part;
};

struct loop_thread {
    struct loop_wait loop, other;
    unsigned other_waits; /* in a row */
    const struct call *waiting;
    uint64_t left_at, overhead; /* when it last left the loop's wait; 0 if it never has */
    uint64_t attached_at;       /* or 0 */
    bool is_gos;                /* whose threads take turns to poll */
    VEC(struct timed_part) unplaced;
    VEC(struct stall *) stalls;
};

static struct loop_wait wait_of(const struct call *call)
{
    const char *name = call->callee->name;
    const uint64_t *arguments = call->words.integers;
    if (strstr(name, "epoll") || strstr(name, "uring")) {
        bool waits = !strstr(name, "uring") || (arguments[3] & URING_GETS_EVENTS);
        return (struct loop_wait){waits ? WAIT_FOR_QUEUE : WAIT_NONE, (uint32_t)arguments[0]};
    }
    if (strstr(name, "select"))
        return (struct loop_wait){(uint32_t)arguments[0] && arguments[1] ? WAIT_FOR_SEVERAL
                                                                         : WAIT_NONE};
    return (struct loop_wait){(enum wait_kind)min_u64((uint32_t)arguments[1], WAIT_FOR_SEVERAL),
                              arguments[0]};
}

static bool is_loops_own(struct loop_thread *thread, struct loop_wait wait)
{
    const struct loop_wait *loop = &thread->loop;
    if (!wait.kind)
        return false;
    bool repeats = wait.kind == thread->other.kind && wait.set == thread->other.set;
    thread->other_waits = repeats ? thread->other_waits + 1 : 1;
    thread->other = wait;
    /* A loop that runs inside another, as Node's execSync has, was made after it. */
    bool is_nested = wait.kind == WAIT_FOR_QUEUE && wait.set > loop->set;
    if (loop->kind && wait.set == loop->set && wait.kind != WAIT_FOR_QUEUE &&
        loop->kind != WAIT_FOR_QUEUE)
        return true;
    if (wait.kind == WAIT_FOR_ONE
            ? !loop->kind && repeats
            : wait.kind > loop->kind || (wait.kind == loop->kind && !is_nested)) {
        thread->left_at = wait.kind > loop->kind ? 0 : thread->left_at;
    } else if (thread->other_waits >= WAITS_THAT_MAKE_A_LOOP && wait.kind != WAIT_FOR_ONE) {
        thread->left_at = 0;
    } else {
        return false;
    }
    thread->loop = wait;
    return true;
}

static void add_part(struct stall *stall, struct stall_part part)
{
    part.where.time = min_u64(part.where.time, stall->duration);
    if (stall->parts.count && vec_last(&stall->parts).activity == part.activity &&
        vec_last(&stall->parts).where.path == part.where.path)
        vec_last(&stall->parts).where.time += part.where.time;
    else
        vec_push(&stall->parts, part);
}

static void destroy_stall(struct stall *stall)
{
    vec_deinit(&stall->parts);
    free(stall);
}

/* With no wait before it, a gap is known to be a stall only if samples saw the thread in it. */
static bool was_seen(const struct stall *stall, uint64_t least)
{
    uint64_t seen = 0;
    vec_for_each (part, &stall->parts)
        seen += part->activity == ACTIVITY_RUN_QUEUE ? 0 : part->where.time;
    return seen >= least;
}

static void end_gap(struct stalls *stalls, struct loop_thread *thread, const struct event *event)
{
    const struct thread *who = event->thread;
    uint64_t start = thread->left_at ? thread->left_at : thread->attached_at;
    uint64_t duration = excess(event->time, start + who->overhead - thread->overhead);
    if (thread->left_at)
        stalls->longest_gap = max_u64(stalls->longest_gap, duration);
    if (!start || duration < stalls->shortest || thread->is_gos)
        return;
    struct stall *stall = NEW(struct stall);
    *stall = (struct stall){who->pid,
                            who->tid,
                            who->comm,
                            start,
                            event->time,
                            duration,
                            event->type == EVENT_THREAD_END};
    vec_for_each (sample, &thread->unplaced)
        if (sample->time >= start && sample->time <= event->time)
            add_part(stall, sample->part);
    if (!thread->left_at && !was_seen(stall, stalls->shortest)) {
        destroy_stall(stall);
        return;
    }
    vec_push(&thread->stalls, stall);
    vec_push(&stalls->found, stall);
}

static void enter_wait(struct stalls *stalls, struct loop_thread *thread, const struct event *entry)
{
    if (thread->waiting || !is_loops_own(thread, wait_of(entry->call)))
        return;
    stalls->turns++;
    end_gap(stalls, thread, entry);
    thread->waiting = entry->call;
    thread->attached_at = 0;
    size_t kept = 0;
    vec_for_each (sample, &thread->unplaced)
        if (sample->time > entry->time)
            thread->unplaced.items[kept++] = *sample;
    thread->unplaced.count = kept;
}

static void take_sample(struct stalls *stalls, struct loop_thread *thread,
                        const struct event *event)
{
    enum {
        MOST_BEFORE_A_LOOP = 4096
    };
    const struct sample *sample = event->sample;
    thread->is_gos |= sample->frame_count && sample->frames[0]->language == LANGUAGE_GO;
    if (!thread->loop.kind &&
        (!thread->attached_at || thread->unplaced.count >= MOST_BEFORE_A_LOOP))
        return;
    struct stall_part part = {sample->activity,
                              {culprit_path(&stalls->paths, event), sample->duration}};
    size_t at = thread->stalls.count;
    while (at && thread->stalls.items[at - 1]->start > event->time)
        at--;
    if (at && event->time <= thread->stalls.items[at - 1]->end)
        add_part(thread->stalls.items[at - 1], part);
    else
        vec_push(&thread->unplaced, (struct timed_part){event->time, part});
}

static void destroy_thread(struct loop_thread *thread)
{
    if (!thread)
        return;
    vec_deinit(&thread->unplaced);
    vec_deinit(&thread->stalls);
    free(thread);
}

static void accept(struct sink *sink, const struct event *event)
{
    struct stalls *stalls = CONTAINER_OF(sink, struct stalls, sink);
    struct loop_thread **slot = vec_slot(&stalls->threads, event->thread->index);
    struct loop_thread *thread = *slot ? *slot : (*slot = NEW(struct loop_thread));
    if (event->type == EVENT_SAMPLE) {
        take_sample(stalls, thread, event);
    } else if (event->type == EVENT_CALL_ENTER) {
        enter_wait(stalls, thread, event);
    } else if (event->type == EVENT_CALL_EXIT && event->call == thread->waiting) {
        thread->waiting = NULL;
        thread->left_at = event->call->outcome == CALL_RETURNED ? event->time : 0;
        thread->overhead = event->thread->overhead;
    } else if (event->type == EVENT_THREAD_BEGIN && event->begin.origin == THREAD_ATTACHED) {
        thread->attached_at = event->time;
    } else if (event->type == EVENT_THREAD_END) {
        /* A thread that exits has left its loop for good. */
        if (thread->left_at && !thread->waiting &&
            (event->end.fate == THREAD_DETACHED || WIFSIGNALED(event->end.status)))
            end_gap(stalls, thread, event);
        destroy_thread(thread);
        *slot = NULL;
    }
}

void stalls_init(struct stalls *stalls, uint64_t shortest)
{
    *stalls = (struct stalls){.sink = {accept}, .shortest = shortest};
    path_tree_init(&stalls->paths, PATH_LIMIT);
}

void stalls_reset(struct stalls *stalls)
{
    vec_for_each (thread, &stalls->threads)
        if (*thread)
            (*thread)->stalls.count = 0;
    vec_for_each (stall, &stalls->found)
        destroy_stall(*stall);
    stalls->found.count = stalls->turns = stalls->longest_gap = 0;
}

void stalls_deinit(struct stalls *stalls)
{
    stalls_reset(stalls);
    vec_for_each (thread, &stalls->threads)
        destroy_thread(*thread);
    vec_deinit(&stalls->threads);
    vec_deinit(&stalls->found);
    path_tree_deinit(&stalls->paths);
}
