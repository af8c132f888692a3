#include "views/processes/process_report.h"

#include "base/intern.h"
#include "decode/names.h"
#include "report/color.h"
#include "report/json.h"
#include "report/sheet.h"
#include "report/timestamp.h"

#include <stdio.h>
#include <sys/wait.h>

enum {
    WIDTH = 9,
    COMMAND_WIDTH = 90,
    DEEPEST_INDENT = 12,
    FIGURES_WIDTH = 69, /* of a row, up to the command */
    MOST_PROGRAMS = 10,
    MOST_FAILURES = 5, /* that are listed for that alone */
};

static void write_summary(struct stream *out, const struct process_tree *tree)
{
    struct buffer *text = &out->text;
    color_set(text, out->color, SGR_BOLD);
    buffer_printf(text, "%s process%s took %s, and used %s of CPU time",
                  amount_text(tree->all.count, UNIT_COUNT).text, tree->all.count == 1 ? "" : "es",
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

static void add_ending(struct sheet *sheet, const struct process_node *process)
{
    char ending[24] = "running";
    const char *signal = signal_name(WTERMSIG(process->status));
    if (!process->has_exited) {
        json_bool(sheet_fields(sheet), "running", true);
    } else if (WIFSIGNALED(process->status)) {
        snprintf(ending, sizeof ending, "%s", signal ? signal : "killed");
        json_string(sheet_fields(sheet), "signal", signal);
    } else {
        snprintf(ending, sizeof ending, "exit %d", WEXITSTATUS(process->status));
        json_signed(sheet_fields(sheet), "status", WEXITSTATUS(process->status));
    }
    sheet_words(sheet, (struct column){.title = "end", .width = -8}, ending);
}

static void add_indent(struct buffer *text, size_t depth)
{
    buffer_add_repeated(text, ' ', 2 * min_u64(depth, DEEPEST_INDENT));
    if (depth > DEEPEST_INDENT)
        buffer_printf(text, "[%zu] ", depth);
}

static void add_identity(struct sheet *sheet, const struct process_node *process)
{
    sheet_words(sheet, (struct column){.title = "", .width = 1}, process->is_on_chain ? "*" : "");
    sheet_amount(sheet, (struct column){"pid", "pid", UNIT_COUNT, 7, NOTATION_PLAIN},
                 (uint64_t)process->pid);
    struct buffer *fields = sheet_fields(sheet);
    json_signed(fields, "ppid", process->parent_pid);
    json_begin_array(fields, "argv");
    process_for_each_argument (word, process)
        json_string(fields, NULL, word);
    json_end_array(fields);
}

static void write_row(struct sheet *sheet, const struct process_node *process, uint64_t start_time)
{
    sheet_begin_row(sheet);
    sheet->is_bold = process->is_on_chain;
    add_identity(sheet, process);
    sheet_amount(sheet, (struct column){"ts_ns", "start", UNIT_NANOSECONDS},
                 excess(process->start, start_time));
    sheet_amount(sheet, (struct column){"dur_ns", "wall", UNIT_NANOSECONDS},
                 process_wall_time(process));
    sheet_amount(sheet, (struct column){"user_ns", "user", UNIT_NANOSECONDS}, process->user_time);
    sheet_amount(sheet, (struct column){"system_ns", "system", UNIT_NANOSECONDS},
                 process->system_time);
    sheet_amount(sheet, (struct column){"max_rss_bytes", "peak RSS", UNIT_BYTES, 10},
                 process->peak_rss);
    add_ending(sheet, process);
    sheet_known_amount(sheet, (struct column){"chain_ns"}, process->is_on_chain,
                       process->chain_time);
    if (sheet_is_text(sheet)) {
        CLEANUP(buffer_deinit) struct buffer command = {0};
        add_indent(&command, process->depth);
        process_add_command(&command, process, COMMAND_WIDTH);
        sheet_words(sheet, (struct column){.title = "command", .width = -1}, buffer_text(&command));
    }
    sheet_end_row(sheet);
}

/* Of the children of `parent` that are not listed, with their descendants. */
static void write_others(struct stream *out, const struct process_node *parent,
                         const bool *is_listed)
{
    size_t count = 0;
    uint64_t cpu_time = 0;
    vec_for_each (child, &parent->children) {
        count += is_listed[(*child)->place] ? 0 : (*child)->family_size;
        cpu_time += is_listed[(*child)->place] ? 0 : (*child)->family_cpu;
    }
    if (!count)
        return;
    buffer_add_repeated(&out->text, ' ', FIGURES_WIDTH + 1);
    add_indent(&out->text, parent->depth + 1);
    buffer_printf(&out->text, "(%s not listed, with %s of CPU time)\n",
                  amount_text(count, UNIT_COUNT).text, duration_text(cpu_time).text);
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
    buffer_add_char(&out->text, '\n');
    AUTO_SHEET sheet = {out, .subject = "program", .width = WIDTH};
    for (size_t i = 0; i < min_u64(sums.count, MOST_PROGRAMS); i++) {
        const struct program_sum *sum = &sums.items[i];
        sheet_begin_row(&sheet);
        sheet_amount(&sheet, (struct column){NULL, "processes", UNIT_COUNT}, sum->count);
        sheet_amount(&sheet, (struct column){NULL, "on chain", UNIT_NANOSECONDS}, sum->chain_time);
        sheet_amount(&sheet, (struct column){NULL, "CPU", UNIT_NANOSECONDS}, sum->cpu_time);
        sheet_amount(&sheet, (struct column){NULL, "peak RSS", UNIT_BYTES, 10}, sum->peak_rss);
        sheet_name(&sheet, NULL, sum->name);
        sheet_end_row(&sheet);
    }
    vec_deinit(&sums);
}

void processes_write_text(struct stream *out, const struct process_tree *tree, size_t most)
{
    if (!tree->all.count)
        return;
    write_summary(out, tree);
    buffer_add_char(&out->text, '\n');
    AUTO_SHEET sheet = {out, .subject = "", .width = WIDTH};
    AUTO_FREE bool *is_listed = choose_rows(tree, most);
    vec_for_each (process, &tree->ordered) {
        if (!is_listed[(*process)->place])
            continue;
        write_row(&sheet, *process, tree->start);
        write_others(out, *process, is_listed);
    }
    if (tree->all.count > most)
        write_programs(out, tree);
    stream_commit(out);
}

void processes_write_json(struct stream *out, const struct process_tree *tree, uint64_t start_time)
{
    AUTO_SHEET sheet = {out, .is_json = true, .record = "process"};
    vec_for_each (process, &tree->ordered)
        write_row(&sheet, *process, start_time);
}
