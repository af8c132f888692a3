#include "decode/names.h"
#include "report/json.h"
#include "views/processes/process_report.h"

#include <sys/wait.h>

static void add_process(struct buffer *text, const struct process_node *process,
                        uint64_t start_time)
{
    json_begin_record(text, "process");
    json_signed(text, "pid", process->pid);
    json_signed(text, "ppid", process->parent_pid);
    json_begin_array(text, "argv");
    process_for_each_argument (word, process)
        json_string(text, NULL, word);
    json_end_array(text);
    json_unsigned(text, "ts_ns", excess(process->start, start_time));
    json_unsigned(text, "dur_ns", process_wall_time(process));
    json_unsigned(text, "user_ns", process->user_time);
    json_unsigned(text, "system_ns", process->system_time);
    json_unsigned(text, "max_rss_bytes", process->peak_rss);
    if (!process->has_exited)
        json_bool(text, "running", true);
    else if (WIFSIGNALED(process->status))
        json_string(text, "signal", signal_name(WTERMSIG(process->status)));
    else
        json_signed(text, "status", WEXITSTATUS(process->status));
    if (process->is_on_chain)
        json_unsigned(text, "chain_ns", process->chain_time);
    json_end_record(text);
}

void processes_write_json(struct stream *out, const struct process_tree *tree, uint64_t start_time)
{
    vec_for_each (process, &tree->ordered) {
        add_process(&out->text, *process, start_time);
        stream_commit(out);
    }
}
