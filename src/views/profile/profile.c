#include "views/profile/profile.h"

#include "report/paths/sample_path.h"

static const struct path_frame *activity_frame(enum activity activity)
{
    static const struct path_frame *frames[ACTIVITY_COUNT];
    if (!frames[activity]) {
        AUTO_FREE char *name = xasprintf("[%s]", activity_name(activity));
        enum frame_kind kind = activity == ACTIVITY_KERNEL    ? FRAME_KERNEL
                               : activity_is_on_cpu(activity) ? FRAME_GROUP
                                                              : FRAME_WAIT;
        frames[activity] = path_frame_named(kind, name, NULL);
    }
    return frames[activity];
}

static void add_sample(struct profile *profile, const struct event *event)
{
    const struct sample *sample = event->sample;
    struct path_tree *paths = &profile->paths;
    struct thread renamed = *event->thread;
    renamed.comm = sample->comm;
    const struct path_frame *group = path_frame_of_thread(&renamed, profile->by);
    path_id path = group ? path_extend(paths, PATH_ROOT, group) : PATH_ROOT;
    path = path_extend_by_sample(paths, path, event);
    bool speaks_for_itself =
        sample->activity == ACTIVITY_USER ? sample->frame_count : sample->kernel_frame_count;
    if (!speaks_for_itself)
        path = path_extend(paths, path, activity_frame(sample->activity));
    path_add(paths, path, 0, sample->duration);
    profile->time[sample->activity] += sample->duration;
    profile->sample_count += sample->frame_count || sample->kernel_frame_count;
}

static void accept(struct sink *sink, const struct event *event)
{
    struct profile *profile = CONTAINER_OF(sink, struct profile, sink);
    if (event->type == EVENT_SAMPLE)
        add_sample(profile, event);
    else if (event->type == EVENT_PAUSE)
        histogram_add(event->pause.was_preempted ? &profile->preemptions : &profile->blocks,
                      event->pause.duration);
}

void profile_init(struct profile *profile, enum split_by by, size_t path_limit)
{
    *profile = (struct profile){.sink = {accept}, .by = by};
    path_tree_init(&profile->paths, path_limit);
}

void profile_deinit(struct profile *profile)
{
    path_tree_deinit(&profile->paths);
}

void profile_reset(struct profile *profile)
{
    profile_deinit(profile);
    profile_init(profile, profile->by, profile->paths.limit);
}
