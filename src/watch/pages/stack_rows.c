#include "watch/pages/stack_rows.h"

#include "symbols/locate.h"

enum {
    NAME_LENGTH = 300
};

static const struct path *parent_of(const struct path_tree *tree, const struct path *path)
{
    return &tree->paths.items[path->parent];
}

static void remark_on_source(struct row *row, const struct source_frame *source)
{
    if (!source->file)
        return;
    const char *slash = strrchr(source->file, '/');
    row_remark(row, "%s:%u", slash ? slash + 1 : source->file, source->line);
}

static void add_frame_rows(struct table *table, const struct path_frame *frame)
{
    const char *object = frame->object ? frame->object : frame_kind_name(frame->kind);
    size_t count = 1;
    const struct source_frame *sources = frame->location
                                             ? location_source(frame->location, &count)
                                             : &(struct source_frame){.label = frame->name};
    for (const struct source_frame *source = sources; source < sources + count; source++) {
        struct row *row = table_row(table, table->filled);
        row_name(row, "%s%s", source->label, source->is_inlined ? " (inlined)" : "");
        row_remark(row, "%s", object);
        remark_on_source(row, source);
    }
}

static void fill_frames(struct page *page, const struct readings *readings UNUSED)
{
    const struct path_tree *tree = page->subject.item;
    buffer_add(&page->caption, "The innermost frame is first.");
    for (const struct path *path = &tree->paths.items[page->subject.id]; path->frame;
         path = parent_of(tree, path))
        add_frame_rows(&page->table, path->frame);
}

static const struct page_type frames_page = {
    .title = "frames",
    .probes = PROBES_OF_PARENT,
    .is_still = true,
    .columns = {.name = "function", .remark = "where", .order = ORDER_AS_FILLED},
    .fill = fill_frames,
};

/* A run of the kernel's frames goes by its outermost. */
static bool is_inside_kernel(const struct path_tree *tree, const struct path *path)
{
    const struct path_frame *caller = parent_of(tree, path)->frame;
    return path->frame->kind == FRAME_KERNEL && caller && caller->kind == FRAME_KERNEL;
}

static const char *name_of(const struct path_frame *frame)
{
    return frame->kind == FRAME_KERNEL ? "[kernel]" : frame->plain_name;
}

static bool is_own_language_frame(const struct path_frame *frame)
{
    bool is_of_go_runtime =
        frame->language == LANGUAGE_GO && strncmp(frame->name, "runtime", strlen("runtime")) == 0;
    return frame->language && frame->kind == FRAME_USER && !is_of_go_runtime;
}

/* A runtime and its library would fill the row. Returns `path` unless they lie in the way. */
static const struct path *past_runtime(const struct path_tree *tree, const struct path *path)
{
    for (const struct path *at = path; at->frame; at = parent_of(tree, at))
        if (is_own_language_frame(at->frame))
            return at == parent_of(tree, path) ? path : at;
    return path;
}

/* Go inlines most small functions, and says so in a table that is quick to read. */
static void add_names(struct buffer *name, const struct path_frame *frame)
{
    size_t count = 1;
    const struct source_frame *source = frame->language == LANGUAGE_GO && frame->location
                                            ? location_source(frame->location, &count)
                                            : NULL;
    for (; count > 1; count--)
        buffer_printf(name, "%s%s", name->length ? " < " : "", source++->label);
    buffer_printf(name, "%s%s", name->length ? " < " : "", name_of(frame));
}

static void describe(struct row *row, const struct stack_query *query, const struct path *path)
{
    const struct path_tree *tree = query->tree;
    CLEANUP(buffer_deinit) struct buffer name = {0};
    const struct location *own_code = NULL;
    const char *previous = NULL;
    if (query->hides_leaf && path->depth > 1)
        path = parent_of(tree, path);
    const struct path *own = past_runtime(tree, path);
    if (own != path)
        buffer_printf(&name, "%s < ...", name_of(path->frame));
    for (path = own; path->frame && name.length < NAME_LENGTH; path = parent_of(tree, path)) {
        const struct path_frame *frame = path->frame;
        /* A wrapper has its syscall's name. */
        if (!is_inside_kernel(tree, path) && frame->plain_name != previous)
            add_names(&name, frame);
        previous = frame->kind == FRAME_SYSCALL ? frame->plain_name : NULL;
        if (!own_code && frame->kind == FRAME_USER)
            own_code = frame->location;
    }
    row_name(row, "%s", buffer_text(&name));
    size_t count;
    if (own_code && !query->is_sampled)
        remark_on_source(row, location_source(own_code, &count));
}

void stack_rows_fill(struct page *page, const struct stack_query *query)
{
    const struct path_tree *tree = query->tree;
    int figures = table_figure_count(&page->table);
    AUTO_FREE uint64_t *keys = xcalloc(tree->paths.count, sizeof *keys);
    for (path_id id = 1; id < tree->paths.count; id++) {
        const struct path *path = &tree->paths.items[id];
        const char *name = path->frame->kind == FRAME_KERNEL ? NULL : path->frame->name;
        keys[id] = !query->is_sampled ? key_of_pair(keys[path->parent], path->frame->id)
                   : is_inside_kernel(tree, path)
                       ? keys[path->parent]
                       : key_of_pair(keys[path->parent], (uintptr_t)name);
        if (path_weights_are_zero(path->weights) || (query->leaf && path->frame != query->leaf))
            continue;
        struct row *row = table_row(&page->table, keys[id]);
        if (!row->name)
            describe(row, query, path);
        row->subject = (struct subject){&frames_page, .id = id, .item = tree};
        for (int i = 0; i < figures; i++)
            row_add(row, i, path->weights[query->metrics[i]]);
        page->headline.reading += path->weights[query->metrics[0]];
    }
}
