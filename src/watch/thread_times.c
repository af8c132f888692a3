#include "watch/thread_times.h"

#include "base/clock.h"

static void accept(struct sink *sink, const struct event *event)
{
    struct thread_times *times = CONTAINER_OF(sink, struct thread_times, sink);
    struct thread_time *time = vec_slot(&times->threads, event->thread->index);
    if (event->type == EVENT_THREAD_BEGIN) {
        *time = (struct thread_time){event->thread, event->thread->comm};
    } else if (event->type == EVENT_THREAD_END) {
        time->thread = NULL;
    } else if (time->thread) {
        const struct sample *sample = event->sample;
        time->comm = sample->comm;
        time->syscall[sample->activity] = sample->syscall;
        time->recent[sample->activity] += sample->duration;
        time->total[sample->activity] += sample->duration;
        times->total[sample->activity] += sample->duration;
    }
}

void thread_times_init(struct thread_times *times)
{
    *times = (struct thread_times){.sink = {accept}};
}

void thread_times_deinit(struct thread_times *times)
{
    vec_deinit(&times->threads);
}

void thread_times_reset(struct thread_times *times)
{
    vec_for_each (time, &times->threads)
        memset(time->recent, 0, sizeof time->recent);
}

void thread_times_replay(const struct thread_times *times, enum event_type type, struct sink *sink)
{
    struct event event = {.type = type, .time = clock_now()};
    if (type == EVENT_THREAD_BEGIN)
        event.begin.origin = THREAD_ATTACHED;
    else
        event.end.fate = THREAD_DETACHED;
    vec_for_each (time, &times->threads) {
        event.thread = time->thread;
        if (event.thread)
            sink_send(sink, &event);
    }
}

enum activity thread_time_main_activity(const struct thread_time *time)
{
    enum activity main = ACTIVITY_UNSEEN;
    for (enum activity activity = 0; activity < ACTIVITY_COUNT; activity++)
        if (time->recent[activity] > time->recent[main])
            main = activity;
    return main;
}
