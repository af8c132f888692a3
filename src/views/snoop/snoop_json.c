#include "decode/names.h"
#include "report/json.h"
#include "views/snoop/snoop_report.h"

static void write_signal_name(struct buffer *out, int signal)
{
    CLEANUP(buffer_deinit) struct buffer name = {0};
    signal_write_name(&name, signal);
    json_string(out, "signal", buffer_text(&name));
}

static void write_exec(struct buffer *out, const struct happening *happening)
{
    json_signed(out, "ppid", happening->exec.parent);
    json_string(out, "path", happening->exec.path);
    json_begin_array(out, "args");
    for (size_t i = 0; i < happening->exec.argument_count; i++)
        json_string(out, NULL, happening->exec.arguments[i]);
    json_end_array(out);
    if (happening->exec.has_more)
        json_bool(out, "truncated", true);
}

static void write_kill(struct buffer *out, const struct happening *happening)
{
    static const char *const recipients[] = {[RECIPIENT_PROCESS] = "process",
                                             [RECIPIENT_THREAD] = "thread",
                                             [RECIPIENT_GROUP] = "group",
                                             [RECIPIENT_ALL] = "all",
                                             [RECIPIENT_PIDFD] = "pidfd"};
    write_signal_name(out, happening->kill.signal);
    json_string(out, "target_kind", recipients[happening->kill.to]);
    if (happening->kill.to != RECIPIENT_ALL)
        json_signed(out, "target", happening->kill.id);
    json_string(out, "target_comm", happening->kill.name);
}

void happening_write_json(struct buffer *out, const struct happening *happening,
                          uint64_t start_time)
{
    json_begin_record(out, "snoop");
    json_string(out, "kind", snoop_kind_name(happening->kind));
    json_unsigned(out, "ts_ns", excess(happening->time, start_time));
    json_signed(out, "pid", happening->thread->pid);
    json_signed(out, "tid", happening->thread->tid);
    json_string(out, "comm", happening->thread->comm);
    if (happening->kind == SNOOP_EXEC) {
        write_exec(out, happening);
    } else if (happening->kind == SNOOP_THREAD) {
        json_signed(out, "new_tid", happening->spawn.tid);
        json_string(out, "routine", happening->spawn.routine);
    } else if (happening->kind == SNOOP_SIGNAL) {
        write_signal_name(out, happening->signal.number);
        json_signed(out, "sender", happening->signal.sender);
        json_string(out, "sender_comm", happening->signal.sender_name);
    } else if (happening->kind == SNOOP_KILL) {
        write_kill(out, happening);
    } else if (happening->sleep != SLEEP_UNKNOWN) {
        json_unsigned(out, "requested_ns", happening->sleep);
    }
    if (happening->kind & (SNOOP_EXEC | SNOOP_KILL))
        json_signed(out, "ret", happening->error ? -1 : 0);
    if (happening->error)
        json_string(out, "errno", errno_name(happening->error));
    json_end_record(out);
}
