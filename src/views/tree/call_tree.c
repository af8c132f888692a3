#include "views/tree/call_tree.h"

#include "base/map.h"
#include "views/resolution.h"
#include "views/tree/outer_frames.h"

/* A running call. */
struct level {
    const struct call *call;
    path_id path;
    uint64_t accounted; /* how much of its time is in the tree: finished calls, earlier periods */
    uint64_t overhead;  /* the thread's, when it began */
};

/* A path whose calls are counted in the target: see `struct counted_place`. */
struct counted_path {
    const struct path_frame *frame;
    uint32_t parent;
    uint32_t outer_in_use; /* if it has no parent */
    path_id path;
};

struct tree_thread {
    const struct thread *thread; /* NULL if the slot is free */
    VEC(struct level) levels;
    VEC(struct counted_path) counted; /* by number, from 1 */
    const char *comm;                 /* for which `top` was made; NULL to make it again */
    path_id top;                      /* what --by puts above the thread's paths */

    outer_frames outer;
    bool awaits_outer;
    size_t outer_in_use; /* by the outermost running call */
    uint64_t left_at;    /* when the last such call ended, less the thread's overhead */
};

/*
 * A thread's events come in long runs, so its levels are kept at hand. While they are, `innermost`
 * stands for their count: put them back before anything else looks at a thread.
 */
struct levels_at_hand {
    const struct thread *thread; /* NULL if there are none */
    struct level *innermost, *outermost, *last_with_room;
};

enum {
    SHORTCUT_BITS = 15
};

/* Where a call of `callee` led from `parent`, when last seen. */
struct shortcut {
    const struct callee *callee;
    path_id parent, path;
};

struct call_tree {
    struct sink sink;
    struct levels_at_hand at_hand;
    struct call_tree_config config;
    bool filters;
    struct path_tree paths;
    VEC(const struct path_frame *) frames; /* by callee id */
    VEC(struct tree_thread) threads;
    struct shortcut shortcuts[1 << SHORTCUT_BITS];
    struct map set_aside; /* levels, by call; their `overhead` is what they have had so far */
};

static inline struct shortcut *shortcut_for(struct call_tree *tree, path_id parent,
                                            const struct callee *callee)
{
    uint64_t key = (uintptr_t)callee + ((uint64_t)parent << 32);
    return &tree->shortcuts[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SHORTCUT_BITS)];
}

static void put_levels_back(struct call_tree *tree)
{
    struct levels_at_hand *at_hand = &tree->at_hand;
    if (at_hand->thread)
        tree->threads.items[at_hand->thread->index].levels.count =
            (size_t)(at_hand->innermost - at_hand->outermost) + 1;
    at_hand->thread = NULL;
}

static void take_levels(struct call_tree *tree, const struct tree_thread *thread)
{
    struct level *levels = thread->levels.items;
    if (thread->levels.count && !tree->filters)
        tree->at_hand = (struct levels_at_hand){thread->thread, levels + thread->levels.count - 1,
                                                levels, levels + thread->levels.capacity - 1};
}

static inline const struct path_frame *frame_of(struct call_tree *tree, const struct thread *thread,
                                                const struct callee *callee)
{
    if (callee->id < tree->frames.count && tree->frames.items[callee->id])
        return tree->frames.items[callee->id];
    return *vec_slot(&tree->frames, callee->id) = path_frame_of_callee(thread->space, callee);
}

static path_id outer_path(struct call_tree *tree, struct tree_thread *thread, size_t count)
{
    if (thread->comm != thread->thread->comm) {
        const struct path_frame *group = path_frame_of_thread(thread->thread, tree->config.by);
        thread->comm = thread->thread->comm;
        path_id path = thread->top = group ? path_extend(&tree->paths, PATH_ROOT, group) : 0;
        vec_for_each (frame, &thread->outer)
            path = frame->path = path_extend(&tree->paths, path, frame->frame);
    }
    return count ? thread->outer.items[count - 1].path : thread->top;
}

/* Time between traced calls was spent in the outer frames, of which `count` are still there. */
static void charge_outer(struct call_tree *tree, struct tree_thread *thread, size_t count,
                         uint64_t now)
{
    uint64_t net_time = now - thread->thread->overhead;
    if (count && tree->config.sees_all)
        path_add(&tree->paths, outer_path(tree, thread, count), TREE_TIME,
                 excess(net_time, thread->left_at));
    thread->left_at = max_u64(thread->left_at, net_time);
}

static path_id place_outermost(struct call_tree *tree, struct tree_thread *thread,
                               const struct call *call)
{
    thread->outer_in_use = 0;
    if (thread->outer.count) {
        size_t count =
            outer_frames_around(&thread->outer, thread->thread->space, call, tree->config.sees_all);
        thread->outer_in_use = count;
        charge_outer(tree, thread,
                     count ? count : outer_frames_in_program(&thread->outer, thread->outer.count),
                     call->start);
    }
    return outer_path(tree, thread, thread->outer_in_use);
}

/* A function that was running already has been counted by its path. */
static inline bool is_counted_at_entry(const struct call *call)
{
    return !call->already_running || call->callee->kind == CALL_SYSCALL;
}

static void enter(struct call_tree *tree, struct tree_thread *thread, const struct call *call)
{
    path_id parent =
        thread->levels.count ? vec_last(&thread->levels).path : place_outermost(tree, thread, call);
    path_id path = path_extend(&tree->paths, parent, frame_of(tree, thread->thread, call->callee));
    *shortcut_for(tree, parent, call->callee) = (struct shortcut){call->callee, parent, path};
    path_add(&tree->paths, path, TREE_CALLS, !tree->filters && is_counted_at_entry(call));
    vec_push(&thread->levels, (struct level){call, path, 0, thread->thread->overhead});
}

/* A call quicker than the error in the cost of its probes must still show in a graph. */
static inline uint64_t own_time(const struct call *call, const struct level *level)
{
    return excess(max_u64(call->duration, 1), level->accounted);
}

/* A call's probes lie on both sides of its ends, so they blur its caller's own time too. */
static inline void add_resolution(struct call_tree *tree, path_id path, uint64_t resolution)
{
    path_id parent = tree->paths.paths.items[path].parent;
    path_add(&tree->paths, path, TREE_RESOLUTION, resolution);
    if (parent != PATH_ROOT)
        path_add(&tree->paths, parent, TREE_RESOLUTION, resolution);
}

static inline void add_time(struct call_tree *tree, path_id path, const struct event *exit,
                            uint64_t self)
{
    path_add(&tree->paths, path, TREE_TIME, self);
    if (self && is_counted_at_entry(exit->call))
        add_resolution(tree, path, resolution_of_call(exit));
}

static void leave(struct call_tree *tree, struct tree_thread *thread, const struct event *exit)
{
    const struct call *call = exit->call;
    const struct level *level = &thread->levels.items[--thread->levels.count];
    uint64_t self = own_time(call, level);
    if (tree->filters) {
        bool kept = call_filter_keeps(&tree->config.filter, call, is_failed_syscall(call));
        path_add(&tree->paths, level->path, TREE_CALLS, kept);
        self = kept ? self : 0;
    }
    add_time(tree, level->path, exit, self);
    if (thread->levels.count)
        vec_last(&thread->levels).accounted += level->accounted + self;
    else
        thread->left_at = exit->time - thread->thread->overhead;
}

static void place_counted(struct call_tree *tree, struct tree_thread *thread,
                          struct counted_path *counted)
{
    path_id parent =
        counted->parent
            ? thread->counted.items[counted->parent - 1].path
            : outer_path(tree, thread, min_u64(counted->outer_in_use, thread->outer.count));
    counted->path = path_extend(&tree->paths, parent, counted->frame);
}

static void add_counted_path(struct call_tree *tree, struct tree_thread *thread,
                             const struct counted_calls *calls)
{
    const struct counted_place *place = calls->place;
    struct counted_path counted = {frame_of(tree, thread->thread, calls->callee), place->parent};
    if (!place->parent && thread->outer.count) {
        struct call call = {
            .callee = calls->callee, .caller = place->caller, .words.stack_args = place->frame};
        counted.outer_in_use = (uint32_t)outer_frames_around(&thread->outer, thread->thread->space,
                                                             &call, tree->config.sees_all);
    }
    place_counted(tree, thread, &counted);
    thread->counted.count = place->number - 1;
    vec_push(&thread->counted, counted);
}

static void add_counted(struct call_tree *tree, struct tree_thread *thread,
                        const struct counted_calls *calls)
{
    const struct counted_place *place = calls->place;
    if (place->is_new && place->number - 1 <= thread->counted.count &&
        place->parent < place->number)
        add_counted_path(tree, thread, calls);
    if (place->number - 1 >= thread->counted.count)
        return;
    path_id path = thread->counted.items[place->number - 1].path;
    uint64_t *weights = tree->paths.paths.items[path].weights;
    if (!calls->amount)
        return;
    weights[TREE_CALLS] += calls->amount;
    /* A path that no sample finds must still show in a graph. */
    weights[TREE_TIME] = max_u64(weights[TREE_TIME], 1);
    add_resolution(tree, path, calls->amount * COUNTED_CALL_RESOLUTION);
    weights[TREE_RESOLUTION] += calls->amount * PATH_CALL_STALL;
    weights[TREE_RESOLUTION] = max_u64(weights[TREE_RESOLUTION], SAMPLED_RESOLUTION);
}

static void set_aside(struct call_tree *tree, struct tree_thread *thread, uint64_t now)
{
    struct level level = thread->levels.items[--thread->levels.count];
    level.overhead = thread->thread->overhead - level.overhead;
    free(map_get(&tree->set_aside, (uintptr_t)level.call));
    map_put(&tree->set_aside, (uintptr_t)level.call, xmemdup(&level, sizeof level));
    if (!thread->levels.count)
        thread->left_at = now - thread->thread->overhead;
}

static void take_up(struct call_tree *tree, struct tree_thread *thread, const struct call *call)
{
    AUTO_FREE struct level *level = map_remove(&tree->set_aside, (uintptr_t)call);
    path_id parent =
        thread->levels.count ? vec_last(&thread->levels).path : place_outermost(tree, thread, call);
    level->path = path_extend(&tree->paths, parent, frame_of(tree, thread->thread, call->callee));
    level->overhead = thread->thread->overhead - level->overhead;
    vec_push(&thread->levels, *level);
}

/* Gives the running calls their paths anew, and takes `calls` of each along. */
static void move_running(struct call_tree *tree, struct tree_thread *thread, uint64_t calls)
{
    thread->comm = NULL;
    if (!thread->levels.count)
        return;
    path_id path = outer_path(tree, thread, min_u64(thread->outer_in_use, thread->outer.count));
    vec_for_each (level, &thread->levels) {
        path = path_extend(&tree->paths, path, frame_of(tree, thread->thread, level->call->callee));
        if (calls) {
            path_add(&tree->paths, level->path, TREE_CALLS, -calls);
            path_add(&tree->paths, path, TREE_CALLS, calls);
        }
        level->path = path;
    }
}

static void take_snapshot(struct call_tree *tree, struct tree_thread *thread,
                          const struct event *snapshot)
{
    if (!thread->awaits_outer) {
        /* The frames around a running call are there for as long as it is. */
        if (thread->outer.count && !thread->levels.count)
            outer_frames_confirm(&thread->outer, snapshot);
        return;
    }
    thread->awaits_outer = false;
    outer_frames_capture(&thread->outer, snapshot);
    if (thread->levels.count)
        thread->outer_in_use = outer_frames_around(&thread->outer, thread->thread->space,
                                                   thread->levels.items[0].call, true);
    move_running(tree, thread, !tree->filters);
}

/* A forked child will return through the calls that its parent is in. */
static void inherit_frames(struct tree_thread *child, const struct tree_thread *parent)
{
    const struct level *levels = parent->levels.items;
    size_t depth = parent->levels.count;
    vec_copy(&child->outer, &parent->outer);
    if (depth)
        child->outer.count = parent->outer_in_use;
    for (size_t at = 0; at < depth && levels[at].call->callee->kind != CALL_SYSCALL; at++)
        outer_frames_add_call(&child->outer, parent->thread->space, levels[at].call,
                              at + 1 < depth ? levels[at + 1].call : NULL);
}

static void begin_thread(struct call_tree *tree, const struct event *begin)
{
    struct tree_thread *thread = vec_slot(&tree->threads, begin->thread->index);
    const struct thread *parent = begin->begin.parent;
    *thread = (struct tree_thread){
        .thread = begin->thread,
        .awaits_outer = begin->begin.origin == THREAD_ATTACHED,
        .left_at = begin->time - begin->thread->overhead,
    };
    if (begin->begin.origin == THREAD_CLONED && parent && parent->pid != begin->thread->pid &&
        parent->index < tree->threads.count && tree->threads.items[parent->index].thread == parent)
        inherit_frames(thread, &tree->threads.items[parent->index]);
}

static void forget_thread(struct tree_thread *thread)
{
    vec_deinit(&thread->levels);
    vec_deinit(&thread->counted);
    vec_deinit(&thread->outer);
    thread->thread = NULL;
}

static void accept_other(struct call_tree *tree, const struct event *event)
{
    if (event->type == EVENT_THREAD_BEGIN) {
        begin_thread(tree, event);
        return;
    }
    struct tree_thread *thread =
        event->thread ? vec_slot(&tree->threads, event->thread->index) : NULL;
    if (!thread || !thread->thread)
        return;
    if (event->type == EVENT_SNAPSHOT) {
        take_snapshot(tree, thread, event);
    } else if (event->type == EVENT_CALL_SET_ASIDE) {
        set_aside(tree, thread, event->time);
    } else if (event->type == EVENT_CALL_TAKEN_UP) {
        take_up(tree, thread, event->call);
    } else if (event->type == EVENT_COUNTED && event->counted.place) {
        add_counted(tree, thread, &event->counted);
    } else if (event->type == EVENT_EXEC) {
        thread->outer.count = thread->outer_in_use = 0;
    } else if (event->type == EVENT_THREAD_END) {
        charge_outer(tree, thread, thread->outer.count, event->time);
        forget_thread(thread);
    }
}

static __attribute__((noinline)) void accept_any(struct call_tree *tree, const struct event *event)
{
    put_levels_back(tree);
    if (event->type != EVENT_CALL_ENTER && event->type != EVENT_CALL_EXIT) {
        accept_other(tree, event);
        return;
    }
    struct tree_thread *thread = &tree->threads.items[event->thread->index];
    if (event->type == EVENT_CALL_ENTER)
        enter(tree, thread, event->call);
    else
        leave(tree, thread, event);
    take_levels(tree, thread);
}

/* These two are enter and leave for nearly every call: an inner one, on a path taken before. */
static inline bool enter_quickly(struct call_tree *tree, const struct event *entry)
{
    struct level *outer = tree->at_hand.innermost;
    const struct call *call = entry->call;
    const struct shortcut *shortcut = shortcut_for(tree, outer->path, call->callee);
    if (shortcut->callee != call->callee || shortcut->parent != outer->path ||
        outer == tree->at_hand.last_with_room)
        return false;
    path_add(&tree->paths, shortcut->path, TREE_CALLS, is_counted_at_entry(call));
    outer[1] = (struct level){call, shortcut->path, 0, entry->thread->overhead};
    tree->at_hand.innermost = outer + 1;
    return true;
}

static inline bool leave_quickly(struct call_tree *tree, const struct event *exit)
{
    struct level *level = tree->at_hand.innermost;
    if (level == tree->at_hand.outermost)
        return false;
    uint64_t self = own_time(exit->call, level);
    level[-1].accounted += level->accounted + self;
    tree->at_hand.innermost = level - 1;
    add_time(tree, level->path, exit, self);
    return true;
}

static void accept_event(struct sink *sink, const struct event *event)
{
    struct call_tree *tree = CONTAINER_OF(sink, struct call_tree, sink);
    bool is_done = event->thread == tree->at_hand.thread &&
                   (event->type == EVENT_CALL_ENTER
                        ? enter_quickly(tree, event)
                        : event->type == EVENT_CALL_EXIT && leave_quickly(tree, event));
    if (!is_done)
        accept_any(tree, event);
}

struct call_tree *call_tree_create(const struct call_tree_config *config)
{
    struct call_tree *tree = NEW(struct call_tree);
    tree->sink.accept = accept_event;
    tree->config = *config;
    tree->filters = call_filter_is_active(&config->filter);
    path_tree_init(&tree->paths, config->path_limit);
    return tree;
}

void call_tree_destroy(struct call_tree *tree)
{
    vec_for_each (thread, &tree->threads)
        forget_thread(thread);
    vec_deinit(&tree->threads);
    map_deinit_and_free(&tree->set_aside);
    vec_deinit(&tree->frames);
    path_tree_deinit(&tree->paths);
    free(tree);
}

struct sink *call_tree_sink(struct call_tree *tree)
{
    return &tree->sink;
}

bool call_tree_wants_snapshot(void *context, const struct thread *thread)
{
    struct call_tree *tree = context;
    put_levels_back(tree);
    const struct tree_thread *state = vec_slot(&tree->threads, thread->index);
    return state->awaits_outer || (state->outer.count && !state->levels.count);
}

static void charge_running(struct call_tree *tree, struct tree_thread *thread, uint64_t now)
{
    uint64_t in_inner_call = 0;
    for (size_t at = thread->levels.count; at--;) {
        struct level *level = &thread->levels.items[at];
        uint64_t elapsed =
            excess(now, level->call->start + thread->thread->overhead - level->overhead);
        bool may_be_dropped =
            tree->config.filter.dropped_statuses || elapsed < tree->config.filter.slower;
        uint64_t self = may_be_dropped ? 0 : excess(elapsed, level->accounted + in_inner_call);
        path_add(&tree->paths, level->path, TREE_TIME, self);
        level->accounted += self;
        in_inner_call += level->accounted;
    }
}

const struct path_tree *call_tree_paths(struct call_tree *tree, uint64_t now)
{
    put_levels_back(tree);
    vec_for_each (thread, &tree->threads) {
        if (thread->levels.count)
            charge_running(tree, thread, now);
        else if (thread->thread)
            charge_outer(tree, thread, thread->outer.count, now);
    }
    return &tree->paths;
}

void call_tree_reset(struct call_tree *tree)
{
    put_levels_back(tree);
    memset(tree->shortcuts, 0, sizeof tree->shortcuts);
    path_tree_clear(&tree->paths);
    vec_for_each (thread, &tree->threads) {
        if (!thread->thread)
            continue;
        move_running(tree, thread, 0);
        vec_for_each (counted, &thread->counted)
            place_counted(tree, thread, counted);
    }
}
