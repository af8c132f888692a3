#include "base/intern.h"
#include "decode/names.h"
#include "report/color.h"
#include "report/escape.h"
#include "report/paths/path_parts.h"
#include "report/timestamp.h"
#include "views/processes/process_report.h"

#include <stdio.h>
#include <sys/wait.h>

enum {
    COMMAND_WIDTH = 90,
    DEEPEST_INDENT = 12,
    FIGURES_WIDTH = 69, /* of a row, up to the command */
    MOST_PROGRAMS = 10,
    MOST_FAILURES = 5, /* that are listed for that alone */
};

static const char *count_text(struct amount_text *text, size_t count)
{
    *text = amount_text(count, UNIT_COUNT);
    return text->text;
}

static void write_summary(struct stream *out, const struct process_tree *tree)
{
    struct buffer *text = &out->text;
    struct amount_text count;
    color_set(text, out->color, SGR_BOLD);
    buffer_printf(text, "%s process%s took %s, and used %s of CPU time",
                  count_text(&count, tree->all.count), tree->all.count == 1 ? "" : "es",
                  duration_text(tree->end - tree->start).text, duration_text(tree->cpu_time).text);
    color_set(text, out->color, SGR_RESET);
    buffer_add_char(text, '\n');
    if (tree->all.count == 1)
        return;
    buffer_printf(text, "* marks the chain that set that time. Its longest link, at %s: ",
                  duration_text(tree->slowest->chain_time).text);
    process_add_command(text, tree->slowest, COMMAND_WIDTH);
    buffer_add_char(text, '\n');
}

static void add_ending(struct buffer *text, const struct process_node *process)
{
    char ending[24] = "running";
    const char *signal = signal_name(WTERMSIG(process->status));
    if (process->has_exited && WIFSIGNALED(process->status))
        snprintf(ending, sizeof ending, "%s", signal ? signal : "killed");
    else if (process->has_exited)
        snprintf(ending, sizeof ending, "exit %d", WEXITSTATUS(process->status));
    buffer_printf(text, "%-8s ", ending);
}

static void add_indent(struct buffer *text, size_t depth)
{
    buffer_add_repeated(text, ' ', 2 * min_u64(depth, DEEPEST_INDENT));
    if (depth > DEEPEST_INDENT)
        buffer_printf(text, "[%zu] ", depth);
}

static void write_row(struct stream *out, const struct process_tree *tree,
                      const struct process_node *process)
{
    struct buffer *text = &out->text;
    bool is_bold = out->color && process->is_on_chain;
    color_set(text, is_bold, SGR_BOLD);
    buffer_printf(text, "%c %7d %9s %9s %9s %9s %10s ", process->is_on_chain ? '*' : ' ',
                  process->pid, duration_text(process->start - tree->start).text,
                  duration_text(process_wall_time(process)).text,
                  duration_text(process->user_time).text, duration_text(process->system_time).text,
                  amount_text(process->peak_rss, UNIT_BYTES).text);
    add_ending(text, process);
    add_indent(text, process->depth);
    process_add_command(text, process, COMMAND_WIDTH);
    color_set(text, is_bold, SGR_RESET);
    buffer_add_char(text, '\n');
    stream_commit(out);
}

/* Of the children of `parent` that are not listed, with their descendants. */
static void write_others(struct stream *out, const struct process_node *parent,
                         const bool *is_listed)
{
    size_t count = 0;
    uint64_t cpu_time = 0;
    struct amount_text number;
    vec_for_each (child, &parent->children) {
        count += is_listed[(*child)->place] ? 0 : (*child)->family_size;
        cpu_time += is_listed[(*child)->place] ? 0 : (*child)->family_cpu;
    }
    if (!count)
        return;
    buffer_add_repeated(&out->text, ' ', FIGURES_WIDTH + 1);
    add_indent(&out->text, parent->depth + 1);
    buffer_printf(&out->text, "(%s not listed, with %s of CPU time)\n", count_text(&number, count),
                  duration_text(cpu_time).text);
}

/* The chain's time counts double, as it is what a faster build must shorten. */
static int compare_interest(const void *left, const void *right)
{
    const struct process_node *a = *(struct process_node *const *)left;
    const struct process_node *b = *(struct process_node *const *)right;
    int order =
        compare_u64(process_wall_time(b) << b->is_on_chain, process_wall_time(a) << a->is_on_chain);
    return order ? order : compare_u64(a->place, b->place);
}

/* With as many of its ancestors as there is room for. */
static void list_process(const struct process_node *process, bool *is_listed, size_t *room)
{
    for (; process && *room && !is_listed[process->place]; process = process->parent, --*room)
        is_listed[process->place] = true;
}

/* The caller frees the result, which is by place. */
static bool *choose_rows(const struct process_tree *tree, size_t room)
{
    bool *is_listed = xcalloc(tree->ordered.count, sizeof *is_listed);
    process_nodes ranked;
    vec_copy(&ranked, &tree->ordered);
    vec_sort(&ranked, compare_interest);
    list_process(tree->slowest, is_listed, &room);
    size_t failures = 0;
    vec_for_each (process, &ranked)
        if ((*process)->status && failures++ < MOST_FAILURES)
            list_process(*process, is_listed, &room);
    vec_for_each (process, &ranked)
        list_process(*process, is_listed, &room);
    vec_deinit(&ranked);
    return is_listed;
}

static int compare_programs(const void *left, const void *right)
{
    const struct program_sum *a = left, *b = right;
    int order = compare_u64(b->cpu_time + b->chain_time, a->cpu_time + a->chain_time);
    return order ? order : strcmp(a->name, b->name);
}

program_sum_list process_tree_sum_programs(const struct process_tree *tree)
{
    CLEANUP(map_deinit_and_free) struct map by_name = {0};
    vec_for_each (slot, &tree->all) {
        const char *name = intern(process_program_name(*slot));
        struct program_sum *sum = map_get(&by_name, (uintptr_t)name);
        if (!sum)
            map_put(&by_name, (uintptr_t)name, sum = NEW(struct program_sum));
        *sum = (struct program_sum){name, sum->count + 1, sum->cpu_time + process_cpu_time(*slot),
                                    sum->chain_time + (*slot)->chain_time,
                                    max_u64(sum->peak_rss, (*slot)->peak_rss)};
    }
    program_sum_list sums = {0};
    map_for_each (entry, &by_name)
        vec_push(&sums, *(struct program_sum *)entry->value);
    return sums;
}

static void write_programs(struct stream *out, const struct process_tree *tree)
{
    program_sum_list sums = process_tree_sum_programs(tree);
    vec_sort(&sums, compare_programs);
    buffer_printf(&out->text, "\n%9s %9s %9s %10s  %s\n", "processes", "on chain", "CPU",
                  "peak RSS", "program");
    for (size_t i = 0; i < min_u64(sums.count, MOST_PROGRAMS); i++) {
        const struct program_sum *sum = &sums.items[i];
        struct amount_text count;
        buffer_printf(&out->text, "%9s %9s %9s %10s  ", count_text(&count, sum->count),
                      duration_text(sum->chain_time).text, duration_text(sum->cpu_time).text,
                      amount_text(sum->peak_rss, UNIT_BYTES).text);
        escape_text(&out->text, sum->name);
        buffer_add_char(&out->text, '\n');
    }
    vec_deinit(&sums);
}

void processes_write_text(struct stream *out, const struct process_tree *tree, size_t most)
{
    if (!tree->all.count)
        return;
    write_summary(out, tree);
    buffer_printf(&out->text, "\n  %7s %9s %9s %9s %9s %10s %-8s %s\n", "pid", "start", "wall",
                  "user", "system", "peak RSS", "end", "command");
    AUTO_FREE bool *is_listed = choose_rows(tree, most);
    vec_for_each (process, &tree->ordered) {
        if (!is_listed[(*process)->place])
            continue;
        write_row(out, tree, *process);
        write_others(out, *process, is_listed);
    }
    if (tree->all.count > most)
        write_programs(out, tree);
    stream_commit(out);
}
