#include "report/escape.h"
#include "report/json.h"
#include "report/timestamp.h"
#include "views/explain/deadlocks.h"

#include <inttypes.h>

enum {
    MOST_LINES = 4
};

static const struct path_frame *own_frame(const struct culprit *place)
{
    return place->frames[culprit_own_index(place)];
}

/* The first that waits somewhere else than the first of all, or NULL. */
static const struct culprit *second_place(const struct jam *jam)
{
    vec_for_each (thread, &jam->threads)
        if (own_frame(&thread->place) != own_frame(&jam->threads.items->place))
            return &thread->place;
    return NULL;
}

void jam_add_sentence(struct buffer *out, const struct jam *jam)
{
    const struct jammed_thread *first = jam->threads.items;
    const char *who = first->task ? "goroutine" : "thread";
    const char *what = first->is_owed ? first->lock.name : "a lock";
    size_t count = jam->threads.count;
    if (jam->kind == JAM_CYCLE && count == 1)
        buffer_add(out, "Deadlock: a thread waits for a lock that it holds itself, in ");
    else if (jam->kind == JAM_CYCLE)
        buffer_printf(out, "Deadlock: %zu threads wait for each other, in ", count);
    else if (jam->kind == JAM_CROSSED && jam->is_certain)
        buffer_printf(out, "Deadlock: %zu %ss each wait for %s that nothing is left to %s, in ",
                      count, who, what, first->is_owed ? "give" : "free");
    else if (jam->kind == JAM_CROSSED)
        buffer_printf(out, "Probably a deadlock: %zu %ss never get %s, in ", count, who,
                      first->is_owed ? what : "their locks");
    else
        buffer_printf(out, "It is stuck: %zu %s%s %s, in ", count, who,
                      count == 1 ? " never gets" : "s never get", what);
    culprit_add_place(out, &first->place);
    if (second_place(jam)) {
        buffer_add(out, " and ");
        culprit_add_place(out, second_place(jam));
    }
    buffer_add_char(out, '.');
}

static void add_awaited(struct buffer *out, const struct jammed_thread *thread)
{
    const struct awaited_lock *lock = &thread->lock;
    if (thread->joins) {
        buffer_printf(out, "the end of thread %d", lock->holder);
        return;
    }
    if (lock->name)
        escape_text(out, lock->name);
    else if (lock->address)
        buffer_printf(out, "the lock at %#" PRIx64, lock->address);
    else
        buffer_add(out, "a lock");
    if (lock->holder)
        buffer_printf(out, ", held by thread %d,", lock->holder);
}

void jam_add_lines(struct buffer *out, const struct jam *jam)
{
    for (size_t i = 0; i < min_u64(jam->threads.count, MOST_LINES); i++) {
        const struct jammed_thread *thread = &jam->threads.items[i];
        if (thread->task)
            buffer_printf(out, "  goroutine %" PRIu64, thread->task);
        else
            buffer_printf(out, "  thread %d", thread->tid);
        buffer_printf(out, " has waited %s for ", duration_text(thread->place.time).text);
        add_awaited(out, thread);
        buffer_add(out, " in ");
        culprit_add_place(out, &thread->place);
        buffer_add_char(out, '\n');
    }
    if (jam->threads.count > MOST_LINES)
        buffer_printf(out, "  and %zu more\n", jam->threads.count - MOST_LINES);
}

void jam_add_json(struct buffer *out, const struct jam *jam)
{
    if (jam->kind < JAM_CROSSED)
        return;
    json_begin_record(out, "deadlock");
    json_signed(out, "pid", jam->threads.items->pid);
    json_begin_array(out, "tids");
    vec_for_each (thread, &jam->threads)
        if (!thread->task)
            json_signed(out, NULL, thread->tid);
    json_end_array(out);
    json_begin_array(out, "goroutines");
    vec_for_each (thread, &jam->threads)
        if (thread->task)
            json_unsigned(out, NULL, thread->task);
    json_end_array(out);
    json_bool(out, "probable", !jam->is_certain);
    json_end_record(out);
}
