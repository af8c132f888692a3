#include "report/paths/sample_path.h"

#include "symbols/locate.h"

struct call_site {
    bool is_known;
    const struct path_frame *import; /* or NULL */
};

static const struct path_frame *import_called_at(const struct location *location)
{
    static VEC(struct call_site) by_location;
    struct call_site *site = vec_slot(&by_location, location->id);
    if (!site->is_known && location_called_import(location))
        site->import = path_frame_named(FRAME_LIBRARY, location_called_import(location), NULL);
    site->is_known = true;
    return site->import;
}

static bool is_plt_stub(const struct location *location)
{
    return strstr(location->label, "@plt") != NULL;
}

static const struct path_frame *public_name(const struct location *caller,
                                            const struct location *callee)
{
    if (callee->symbol && strncmp(callee->label, "__", 2) != 0 && !is_plt_stub(callee))
        return NULL;
    const struct path_frame *import = import_called_at(caller);
    return import && import->name != callee->label ? import : NULL;
}

path_id path_extend_by_sample(struct path_tree *tree, path_id parent, const struct event *event)
{
    const struct sample *sample = event->sample;
    path_id path = parent;
    if (sample->is_truncated)
        path = path_extend(tree, path, path_frame_named(FRAME_GROUP, "[truncated]", NULL));
    for (size_t i = sample->frame_count; i-- > 0;) {
        const struct location *location = sample->frames[i];
        const struct path_frame *import =
            i + 1 < sample->frame_count ? public_name(sample->frames[i + 1], location) : NULL;
        if (import)
            path = path_extend(tree, path, import);
        if (!import || !is_plt_stub(location))
            path = path_extend(tree, path, path_frame_at(event->thread->space, location));
    }
    if (sample->syscall)
        path = path_extend(tree, path, path_frame_named(FRAME_SYSCALL, sample->syscall, NULL));
    for (size_t i = sample->kernel_frame_count; i-- > 0;)
        path =
            path_extend(tree, path, path_frame_named(FRAME_KERNEL, sample->kernel_frames[i], NULL));
    return path;
}
