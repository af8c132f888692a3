#include "report/paths/path_tree.h"

#include "symbols/unwind/stack.h"

enum {
    FIRST_SLOT_BITS = 10,
    STACK_LIMIT = 1024,
};

void path_tree_init(struct path_tree *tree, size_t limit)
{
    *tree = (struct path_tree){
        .slots = xcalloc(1 << FIRST_SLOT_BITS, sizeof *tree->slots),
        .slot_bits = FIRST_SLOT_BITS,
        .limit = limit,
    };
    vec_push(&tree->paths, (struct path){0});
}

void path_tree_deinit(struct path_tree *tree)
{
    vec_deinit(&tree->paths);
    free(tree->slots);
    tree->slots = NULL;
}

void path_tree_clear(struct path_tree *tree)
{
    path_tree_deinit(tree);
    path_tree_init(tree, tree->limit);
}

static void double_slots(struct path_tree *tree)
{
    free(tree->slots);
    tree->slots = xcalloc((size_t)1 << ++tree->slot_bits, sizeof *tree->slots);
    for (path_id id = 1; id < tree->paths.count; id++)
        *path_tree_slot(tree, tree->paths.items[id].parent, tree->paths.items[id].frame) = id;
}

static path_id find_or_add(struct path_tree *tree, path_id parent, const struct path_frame *frame)
{
    if (tree->paths.count >> (tree->slot_bits - 1))
        double_slots(tree);
    path_id *slot = path_tree_slot(tree, parent, frame);
    if (!*slot) {
        struct path path = {frame, parent, tree->paths.items[parent].depth + 1};
        *slot = (path_id)tree->paths.count;
        vec_push(&tree->paths, path);
    }
    return *slot;
}

static const struct path_frame *merged_frame(void)
{
    static const struct path_frame *frame;
    return frame ? frame : (frame = path_frame_named(FRAME_GROUP, "[merged paths]", NULL));
}

path_id path_extend_merged(struct path_tree *tree, path_id parent, const struct path_frame *frame)
{
    const struct path_frame *merged = merged_frame();
    tree->has_merged = true;
    path_id holder = tree->paths.items[parent].parent;
    if (tree->paths.items[holder].frame != merged)
        holder = *path_tree_slot(tree, parent, merged);
    path_id known = holder ? *path_tree_slot(tree, holder, frame) : PATH_ROOT;
    if (known)
        return known;
    if (tree->paths.count >= tree->limit)
        holder = find_or_add(tree, PATH_ROOT, merged);
    else if (!holder)
        holder = find_or_add(tree, parent, merged);
    return find_or_add(tree, holder, frame);
}

path_id path_tree_grow(struct path_tree *tree, path_id parent, const struct path_frame *frame)
{
    /* The last quarter is for merged paths. */
    if (tree->paths.count >= tree->limit - tree->limit / 4)
        return path_extend_merged(tree, parent, frame);
    return find_or_add(tree, parent, frame);
}

path_id path_extend_truncated(struct path_tree *tree, path_id parent)
{
    return path_extend(tree, parent, path_frame_named(FRAME_GROUP, "[truncated]", NULL));
}

path_id path_extend_by_stack(struct path_tree *tree, path_id parent, const struct event *event)
{
    static struct stack stack;
    stack_capture_at(&stack, event, STACK_LIMIT);
    path_id path = stack.end == UNWIND_COMPLETE ? parent : path_extend_truncated(tree, parent);
    for (size_t at = stack.frames.count; at-- > 0;)
        path = path_extend(tree, path,
                           path_frame_at(event->thread->space, stack.frames.items[at].location));
    return path;
}
