/* Live JSON. A call's record is written when the call ends, so the calls inside it come first. */
#include "views/live/live.h"

#include "decode/names.h"
#include "report/json.h"
#include "report/value_json.h"
#include "views/live/hex_dump.h"
#include "views/live/hit_report.h"
#include "views/live/open_calls.h"

#include <sys/wait.h>

struct live_json {
    struct live_output output;
    struct live_config config;
    struct open_calls calls;
    struct arena scratch;
};

static struct buffer *begin_record(struct live_json *live, const char *type,
                                   const struct thread *thread, uint64_t time)
{
    struct buffer *out = &live->config.out->text;
    json_begin_record(out, type);
    json_signed(out, "pid", thread->pid);
    json_signed(out, "tid", thread->tid);
    if (live->config.format->shows_comm)
        json_string(out, "comm", thread->comm);
    json_unsigned(out, "ts_ns", excess(time, live->config.start_time));
    return out;
}

static void write_marks(struct buffer *out, const struct call *call)
{
    static const char *const outcomes[] = {
        [CALL_UNWOUND] = "unwound", [CALL_DIED] = "died", [CALL_DETACHED] = "detached"};
    if (call->outcome != CALL_RETURNED)
        json_string(out, "outcome", outcomes[call->outcome]);
    if (call->already_running)
        json_bool(out, "already_running", true);
    if (call->tampered & TAMPER_RESULT)
        json_bool(out, "injected", true);
    if (call->tampered & TAMPER_POKED)
        json_bool(out, "poked", true);
    if (call->tampered & TAMPER_DELAYED)
        json_bool(out, "delayed", true);
}

static void write_call(struct live_json *live, const struct event *exit)
{
    const struct live_format *format = live->config.format;
    const struct call *call = exit->call;
    const struct callee *callee = call->callee;
    const struct open_call *open = open_calls_exit(&live->calls, exit);
    if (!call_filter_keeps(&format->filter, call, open->decoded.error))
        return;
    struct buffer *out = begin_record(live, "call", exit->thread, call->start);
    json_unsigned(out, "dur_ns", call->duration);
    json_unsigned(out, "depth", call->depth);
    json_string(out, "kind", call_kind_name(callee->kind));
    json_string(out, "name", callee->name);
    if (callee->kind != CALL_SYSCALL)
        json_string(out, "object", callee->object);
    else if (abi_is_variant(callee->abi, callee->number))
        json_string(out, "abi", callee->abi->variant->name);
    else if (callee->abi != abis[0])
        json_string(out, "abi", callee->abi->name);
    buffer_add_char(out, ',');
    call_json_members(out, &open->decoded);
    write_marks(out, call);
    if (format->shows_numbers && callee->kind == CALL_SYSCALL)
        json_unsigned(out, "number", callee->number);
    if (format->shows_addresses)
        json_address(out, "pc", call->caller);
    if (format->stacks)
        call_stack_write_json(out, "frames", &open->stack, format->stacks == STACK_SOURCE);
    if (live->config.decode->dumps_buffers && callee->kind == CALL_SYSCALL &&
        call->outcome == CALL_RETURNED)
        hex_dump_json(out, exit, format);
    json_end_record(out);
}

static void write_signal(struct live_json *live, const struct event *event)
{
    bool stops = event->type == EVENT_GROUP_STOP;
    int signal = stops ? event->stop_signal : event->signal->si_signo;
    if (live_hides_signal(live->config.format, signal))
        return;
    struct buffer *out = begin_record(live, stops ? "stop" : "signal", event->thread, event->time);
    json_string(out, "signal", signal_name(signal));
    if (!stops) {
        arena_reset(&live->scratch);
        json_key(out, "info");
        value_json(out, decode_signal(&live->scratch, event, live->config.decode));
    }
    json_end_record(out);
}

static void write_exit(struct live_json *live, const struct event *event)
{
    int status = event->end.status;
    if (event->end.fate != THREAD_EXITED || live->config.format->hides_exits)
        return;
    struct buffer *out = begin_record(live, "exit", event->thread, event->time);
    if (WIFSIGNALED(status)) {
        json_string(out, "signal", signal_name(WTERMSIG(status)));
        json_bool(out, "core_dumped", WCOREDUMP(status));
    } else {
        json_signed(out, "status", WEXITSTATUS(status));
    }
    json_end_record(out);
}

static void write_hit(struct live_json *live, const struct event *event)
{
    struct buffer *out = begin_record(live, "event", event->thread, event->time);
    if (!live->config.format->shows_comm)
        json_string(out, "comm", event->thread->comm);
    hit_write_json(out, event->hit, &live->scratch);
    json_end_record(out);
}

static void accept_event(struct sink *sink, const struct event *event)
{
    struct live_json *live = CONTAINER_OF(sink, struct live_json, output.sink);
    if (event->type == EVENT_CALL_ENTER)
        open_calls_enter(&live->calls, event);
    else if (event->type == EVENT_CALL_EXIT)
        write_call(live, event);
    else if (event->type == EVENT_SIGNAL || event->type == EVENT_GROUP_STOP)
        write_signal(live, event);
    else if (event->type == EVENT_HIT)
        write_hit(live, event);
    else if (event->type == EVENT_THREAD_END)
        write_exit(live, event);
    open_calls_observe(&live->calls, event);
    stream_commit(live->config.out);
}

static void destroy(struct live_output *output)
{
    struct live_json *live = CONTAINER_OF(output, struct live_json, output);
    open_calls_deinit(&live->calls);
    arena_deinit(&live->scratch);
    free(live);
}

struct live_output *live_json_create(const struct live_config *config)
{
    struct live_json *live = NEW(struct live_json);
    *live = (struct live_json){
        .output = {.sink = {accept_event}, .destroy = destroy},
        .config = *config,
    };
    open_calls_init(&live->calls, config->format);
    return &live->output;
}
