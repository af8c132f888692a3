#include "views/timeline/timeline.h"

#include "base/vec.h"
#include "decode/names.h"
#include "report/perfetto.h"

struct slice {
    const struct call *call;
    uint64_t start; /* later than the call's, if it has come from another thread */
    bool was_set_aside;
};

struct track {
    uint64_t uuid;
    const char *comm; /* these two as last described */
    pid_t tid;
    VEC(struct slice) calls;
    size_t begun; /* how many of `calls` are written; under a filter, not all */
};

struct timeline {
    struct sink sink;
    struct stream *out;
    struct call_filter filter;
    size_t depth;
    uint64_t track_count;
    VEC(struct track) tracks;
    VEC(uint32_t) names; /* their numbers in the trace, by callee id; 0 until written */
    uint32_t name_count;
};

static void write_interned(struct buffer *out, unsigned field, uint64_t id, const char *text)
{
    size_t interned = proto_begin(out, PACKET_INTERNED);
    size_t entry = proto_begin(out, field);
    proto_number(out, INTERNED_ID, id);
    proto_text(out, INTERNED_TEXT, text);
    proto_end(out, entry);
    proto_end(out, interned);
}

static void describe_track(struct buffer *out, uint64_t uuid, const struct thread *thread,
                           bool of_process)
{
    size_t packet = perfetto_begin_packet(out, 0);
    size_t track = proto_begin(out, PACKET_TRACK);
    proto_number(out, TRACK_UUID, uuid);
    size_t owner = proto_begin(out, of_process ? TRACK_PROCESS : TRACK_THREAD);
    proto_number(out, of_process ? PROCESS_PID : THREAD_PID, (uint64_t)thread->pid);
    if (!of_process)
        proto_number(out, THREAD_TID, (uint64_t)thread->tid);
    proto_text(out, of_process ? PROCESS_NAME : THREAD_NAME, thread->comm);
    proto_end(out, owner);
    proto_end(out, track);
    proto_end(out, packet);
}

static void describe_thread(struct buffer *out, struct track *track, const struct thread *thread)
{
    track->comm = thread->comm;
    track->tid = thread->tid;
    if (thread->tid == thread->pid)
        describe_track(out, track->uuid + 1, thread, true);
    describe_track(out, track->uuid, thread, false);
}

/* A slice's beginning has a `callee`, and an instant a `name`. */
static void write_event(struct timeline *timeline, const struct track *track, uint64_t time,
                        const struct callee *callee, const char *name)
{
    struct buffer *out = &timeline->out->text;
    size_t packet = perfetto_begin_packet(out, callee ? NEEDS_STATE : 0);
    proto_number(out, PACKET_TIMESTAMP, time);
    if (callee && !*vec_slot(&timeline->names, callee->id)) {
        timeline->names.items[callee->id] = ++timeline->name_count;
        write_interned(out, INTERNED_NAME, timeline->names.items[callee->id], callee->name);
    }
    size_t event = proto_begin(out, PACKET_EVENT);
    proto_number(out, EVENT_KIND, callee ? SLICE_BEGIN : name ? SLICE_INSTANT : SLICE_END);
    proto_number(out, EVENT_TRACK, track->uuid);
    if (callee) {
        proto_number(out, EVENT_CATEGORY_ID, callee->kind + 1);
        proto_number(out, EVENT_NAME_ID, timeline->names.items[callee->id]);
    }
    if (name)
        proto_text(out, EVENT_NAME, name);
    proto_end(out, event);
    proto_end(out, packet);
    stream_commit(timeline->out);
}

static void begin_slices(struct timeline *timeline, struct track *track)
{
    for (; track->begun < min_u64(track->calls.count, timeline->depth); track->begun++) {
        const struct slice *slice = &track->calls.items[track->begun];
        write_event(timeline, track, slice->start, slice->call->callee, NULL);
    }
}

static void end_slice(struct timeline *timeline, struct track *track, uint64_t time)
{
    if (track->begun == track->calls.count--) {
        track->begun--;
        write_event(timeline, track, time, NULL, NULL);
    }
}

/* Threads show only the pieces of a call that they ran. Viewers stack the tracks of one name. */
static void write_whole_call(struct timeline *timeline, const struct event *exit)
{
    struct buffer *out = &timeline->out->text;
    struct track track = {.uuid = 2 * ++timeline->track_count};
    size_t packet = perfetto_begin_packet(out, 0);
    size_t descriptor = proto_begin(out, PACKET_TRACK);
    proto_number(out, TRACK_UUID, track.uuid);
    proto_text(out, TRACK_NAME, "goroutines");
    proto_end(out, descriptor);
    proto_end(out, packet);
    write_event(timeline, &track, exit->call->start, exit->call->callee, NULL);
    write_event(timeline, &track, exit->time, NULL, NULL);
}

static void end_call(struct timeline *timeline, struct track *track, const struct event *exit)
{
    if (call_filter_keeps(&timeline->filter, exit->call, is_failed_syscall(exit->call))) {
        begin_slices(timeline, track);
        if (vec_last(&track->calls).was_set_aside && track->calls.count <= timeline->depth)
            write_whole_call(timeline, exit);
    }
    end_slice(timeline, track, exit->time);
}

/* A thread that calls exec takes its leader's id, and a track cannot change its thread. */
static void move_to_new_track(struct timeline *timeline, struct track *track, uint64_t time)
{
    for (; track->begun; track->begun--)
        write_event(timeline, track, time, NULL, NULL);
    track->uuid = 2 * ++timeline->track_count;
    track->comm = NULL;
    vec_for_each (slice, &track->calls)
        slice->start = time;
}

static void accept_event(struct sink *sink, const struct event *event)
{
    struct timeline *timeline = CONTAINER_OF(sink, struct timeline, sink);
    struct track *track = vec_slot(&timeline->tracks, event->thread->index);
    if (event->type == EVENT_THREAD_BEGIN)
        track->uuid = 2 * ++timeline->track_count; /* the next is for its process */
    else if (track->tid != event->thread->tid)
        move_to_new_track(timeline, track, event->time);
    if (track->comm != event->thread->comm)
        describe_thread(&timeline->out->text, track, event->thread);

    if (event->type == EVENT_CALL_ENTER || event->type == EVENT_CALL_TAKEN_UP) {
        bool is_entry = event->type == EVENT_CALL_ENTER;
        vec_push(
            &track->calls,
            (struct slice){event->call, is_entry ? event->call->start : event->time, !is_entry});
        if (!call_filter_is_active(&timeline->filter))
            begin_slices(timeline, track);
    } else if (event->type == EVENT_CALL_EXIT) {
        end_call(timeline, track, event);
    } else if (event->type == EVENT_CALL_SET_ASIDE) {
        end_slice(timeline, track, event->time);
    } else if (event->type == EVENT_SIGNAL) {
        write_event(timeline, track, event->time, NULL, signal_name(event->signal->si_signo));
    } else if (event->type == EVENT_THREAD_END) {
        vec_deinit(&track->calls);
        *track = (struct track){0};
    }
}

struct timeline *timeline_create(struct stream *out, const struct call_filter *filter,
                                 unsigned depth)
{
    struct timeline *timeline = NEW(struct timeline);
    *timeline = (struct timeline){
        .sink = {accept_event}, .out = out, .filter = *filter, .depth = depth ? depth : SIZE_MAX};
    for (enum call_kind kind = 0; call_kind_is_timed(kind); kind++) {
        size_t packet = perfetto_begin_packet(&out->text, kind == 0 ? STATE_CLEARED : NEEDS_STATE);
        write_interned(&out->text, INTERNED_CATEGORY, kind + 1, call_kind_name(kind));
        proto_end(&out->text, packet);
    }
    return timeline;
}

void timeline_destroy(struct timeline *timeline)
{
    vec_for_each (track, &timeline->tracks)
        vec_deinit(&track->calls);
    vec_deinit(&timeline->tracks);
    vec_deinit(&timeline->names);
    free(timeline);
}

struct sink *timeline_sink(struct timeline *timeline)
{
    return &timeline->sink;
}
