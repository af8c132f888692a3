#include "decode/names.h"
#include "report/color.h"
#include "report/escape.h"
#include "report/timestamp.h"
#include "report/value_text.h"
#include "views/snoop/snoop_report.h"

enum {
    NAME_WIDTH = 15
};

void signal_write_name(struct buffer *out, int signal)
{
    if (signal_name(signal))
        buffer_add(out, signal_name(signal));
    else
        buffer_add_signed(out, signal);
}

static void write_name(struct buffer *out, const char *name)
{
    if (!name)
        return;
    buffer_add(out, " (");
    escape_text(out, name);
    buffer_add_char(out, ')');
}

/* Quoted unless it is plainly one word. */
static void write_word(struct buffer *out, const char *word)
{
    bool is_plain = *word;
    for (const char *at = word; *at; at++)
        is_plain &= *at > ' ' && *at <= '~' && !strchr("\"'\\", *at);
    struct value string = {VALUE_STRING, is_plain ? MARK_UNQUOTED : 0, .number = strlen(word),
                           .text = word};
    value_text(out, &string, &(struct text_style){0});
}

static void write_result(struct stream *stream, int error)
{
    struct buffer *out = &stream->text;
    if (!error) {
        buffer_add(out, " = 0");
        return;
    }
    buffer_add(out, " = ");
    color_set(out, stream->color, SGR_RED);
    buffer_printf(out, "-1 %s (%s)", errno_name(error) ? errno_name(error) : "?",
                  errno_text(error));
    color_set(out, stream->color, SGR_RESET);
}

static void write_exec(struct buffer *out, const struct happening *happening)
{
    for (size_t i = 0; i < happening->exec.argument_count; i++) {
        write_word(out, happening->exec.arguments[i]);
        buffer_add_char(out, ' ');
    }
    buffer_add(out, happening->exec.has_more ? "... [" : "[");
    write_word(out, happening->exec.path ? happening->exec.path : "?");
    if (happening->exec.parent)
        buffer_printf(out, ", parent %d", happening->exec.parent);
    buffer_add_char(out, ']');
}

static void write_spawn(struct buffer *out, const struct happening *happening)
{
    buffer_printf(out, "new thread %d", happening->spawn.tid);
    if (happening->spawn.routine) {
        buffer_add(out, " runs ");
        escape_text(out, happening->spawn.routine);
    }
}

static void write_signal(struct buffer *out, const struct happening *happening)
{
    buffer_add(out, "received ");
    signal_write_name(out, happening->signal.number);
    if (happening->signal.sender)
        buffer_printf(out, " from %d", happening->signal.sender);
    write_name(out, happening->signal.sender_name);
}

static void write_kill(struct buffer *out, const struct happening *happening)
{
    static const char *const recipients[] = {[RECIPIENT_PROCESS] = "",
                                             [RECIPIENT_THREAD] = "thread ",
                                             [RECIPIENT_GROUP] = "process group ",
                                             [RECIPIENT_PIDFD] = "pidfd "};
    buffer_add(out, "sent ");
    signal_write_name(out, happening->kill.signal);
    if (happening->kill.to == RECIPIENT_ALL)
        buffer_add(out, " to every process");
    else if (happening->kill.to == RECIPIENT_GROUP && !happening->kill.id)
        buffer_add(out, " to its process group");
    else
        buffer_printf(out, " to %s%d", recipients[happening->kill.to], happening->kill.id);
    write_name(out, happening->kill.name);
}

void happening_write_text(struct stream *stream, const struct happening *happening)
{
    struct buffer *out = &stream->text;
    const struct thread *thread = happening->thread;
    buffer_printf(out, "%7d ", thread->pid);
    size_t name_start = out->length;
    escape_text(out, thread->comm);
    buffer_add_repeated(out, ' ', 1 + excess(NAME_WIDTH, out->length - name_start));
    color_set(out, stream->color, SGR_BOLD);
    buffer_printf(out, "%-7s", snoop_kind_name(happening->kind));
    color_set(out, stream->color, SGR_RESET);
    if (happening->kind == SNOOP_EXEC)
        write_exec(out, happening);
    else if (happening->kind == SNOOP_THREAD)
        write_spawn(out, happening);
    else if (happening->kind == SNOOP_SIGNAL)
        write_signal(out, happening);
    else if (happening->kind == SNOOP_KILL)
        write_kill(out, happening);
    else if (happening->sleep == SLEEP_UNKNOWN)
        buffer_add(out, "for an unknown time");
    else
        buffer_printf(out, "for %s", duration_text(happening->sleep).text);
    if (happening->kind & (SNOOP_EXEC | SNOOP_KILL))
        write_result(stream, happening->error);
    if (thread->tid != thread->pid)
        buffer_printf(out, " (in thread %d)", thread->tid);
    buffer_add_char(out, '\n');
}

void happening_write_title(struct buffer *out, const struct happening *happening)
{
    enum snoop_kind kind = happening->kind;
    const char *subject = kind == SNOOP_EXEC     ? happening->exec.path
                          : kind == SNOOP_THREAD ? happening->spawn.routine
                                                 : NULL;
    buffer_add(out, snoop_kind_name(kind));
    if (subject)
        buffer_printf(out, " %s", subject);
    if (kind & (SNOOP_SIGNAL | SNOOP_KILL)) {
        buffer_add_char(out, ' ');
        signal_write_name(out,
                          kind == SNOOP_KILL ? happening->kill.signal : happening->signal.number);
    }
    if (happening->error && errno_name(happening->error))
        buffer_printf(out, " (%s)", errno_name(happening->error));
}
