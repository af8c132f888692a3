/*
 * The paths by which calls were counted in the target. The audience must hear of each path before
 * its counts, with numbers that leave no gap. One that begins late, or takes only some callees,
 * would not, so the player numbers the paths anew for it.
 */
#include "sources/recording/player_parts.h"

struct played_path {
    const struct callee *callee;
    struct counted_place place;
    bool is_told;
    /* For the audience. If it does not take the callee, this is the parent's. */
    uint32_t number;
    bool is_taken;
};

void forget_paths(struct played_thread *thread)
{
    map_deinit_and_free(&thread->paths);
    thread->told_paths = 0;
}

bool play_path(struct played_thread *thread, const struct counted_calls *counted)
{
    const struct counted_place *place = counted->place;
    if (!place || place->parent >= place->number)
        return false;
    if (place->is_new && place->number == 1)
        forget_paths(thread);
    struct played_path *path = map_get(&thread->paths, place->number);
    if (!path)
        map_put(&thread->paths, place->number, path = NEW(struct played_path));
    if (place->is_new || !path->is_told)
        *path = (struct played_path){counted->callee, *place};
    return true;
}

static uint32_t number_of_parent(const struct played_thread *thread, const struct played_path *path)
{
    const struct played_path *parent = map_get(&thread->paths, path->place.parent);
    return parent ? parent->number : 0;
}

static void send_counts(struct player *player, struct played_thread *thread,
                        struct played_path *path, struct event event)
{
    struct audience *audience = player->audience;
    struct counted_place place = path->place;
    event.counted.callee = path->callee;
    event.counted.place = &place;
    place.parent = number_of_parent(thread, path);
    place.is_new = !path->is_told;
    if (place.is_new) {
        path->is_told = true;
        path->is_taken = !audience->admits || audience->admits(audience, &event);
        path->number = path->is_taken ? ++thread->told_paths : place.parent;
    }
    place.number = path->number;
    if (path->is_taken)
        player_send(player, &event);
}

void play_counts_by_path(struct player *player, struct played_thread *thread,
                         const struct event *event)
{
    const struct counted_place *place = event->counted.place;
    if (place->is_new && !play_path(thread, &event->counted))
        return;
    /* Version 1 has a path only where it is new, and so perhaps not at all. */
    struct played_path *path = map_get(&thread->paths, place->number);
    if (!path)
        return;
    VEC(struct played_path *) untold = {0};
    for (struct played_path *above = path;
         (above = map_get(&thread->paths, above->place.parent)) && !above->is_told;)
        vec_push(&untold, above);
    while (untold.count)
        send_counts(player, thread, untold.items[--untold.count],
                    (struct event){EVENT_COUNTED, event->time, event->thread});
    vec_deinit(&untold);
    send_counts(player, thread, path, *event);
}
