/* Counting the function tracer's records, which come in a buffer for each processor. */
#include "base/intern.h"
#include "host/kernel_symbols.h"
#include "model/kernel_event.h"
#include "sources/kfunc/kfunc_parts.h"

#include <fcntl.h>
#include <inttypes.h>
#include <traceevent/event-parse.h>
#include <traceevent/kbuffer.h>
#include <unistd.h>

enum {
    SMALLEST_BUFFER_KB = 1 << 10,
    LARGEST_BUFFER_KB = 8 << 10,
    ALL_BUFFERS_KB = 128 << 10,
};

struct processor {
    int number;
    int pages; /* its trace_pipe_raw */
};

struct tracer {
    struct kfunc_method method;
    struct kfunc_job *job;
    VEC(struct processor) processors;
    size_t buffer_size, page_size;
    void *page;
    struct kbuffer *reader;
    struct tep_event *format;
    struct tep_format_field *type, *flags, *tid, *address;
    struct map by_name, by_address; /* to the job's functions */
    uint64_t unnamed, lost_told;
};

static struct tracer *tracer_of(struct kfunc_method *method)
{
    return CONTAINER_OF(method, struct tracer, method);
}

static bool set_counting(struct kfunc_method *method, bool is_on, struct error *error)
{
    return trace_instance_write(&tracer_of(method)->job->instance, "tracing_on", is_on ? "1" : "0",
                                error);
}

/* Of a function's names, ftrace's list has one. */
static const struct kfunc *function_at(struct tracer *tracer, target_addr address)
{
    struct kfunc *function = map_get(&tracer->by_address, address);
    const char *name;
    for (size_t i = 0; !function && (name = kernel_function_alias(address, i)); i++)
        if ((function = map_get(&tracer->by_name, (uintptr_t)intern(name))))
            map_put(&tracer->by_address, address, function);
    return function;
}

static uint64_t field_of(const void *record, struct tep_format_field *field)
{
    unsigned long long value = 0;
    tep_read_number_field(field, record, &value);
    return value;
}

static void take_record(struct tracer *tracer, const void *record)
{
    struct kfunc_job *job = tracer->job;
    if (field_of(record, tracer->type) != (uint64_t)tracer->format->id)
        return;
    pid_t tid = (pid_t)field_of(record, tracer->tid);
    if (tid == job->own_tid && !(field_of(record, tracer->flags) & IN_INTERRUPT))
        return;
    const struct kfunc *function = function_at(tracer, field_of(record, tracer->address));
    if (function)
        ++*tally_slot(&job->tally, tally_key(job->by_thread ? tid : 0,
                                             (uint32_t)(function - job->functions.items)));
    else
        tracer->unnamed++;
}

/* No more than a buffer holds, or a busy processor could keep xtrace here for good. */
static void drain_processor(struct tracer *tracer, const struct processor *processor)
{
    for (size_t left = 2 * tracer->buffer_size / tracer->page_size; left; left--) {
        if (read(processor->pages, tracer->page, tracer->page_size) <= 0 ||
            kbuffer_load_subbuffer(tracer->reader, tracer->page) != 0)
            return;
        for (void *record = kbuffer_read_event(tracer->reader, NULL); record;
             record = kbuffer_next_event(tracer->reader, NULL))
            take_record(tracer, record);
    }
}

static void drain(struct kfunc_method *method)
{
    struct tracer *tracer = tracer_of(method);
    vec_for_each (processor, &tracer->processors)
        drain_processor(tracer, processor);
}

static bool collect(struct kfunc_method *method, struct sink *notices, struct error *error)
{
    struct tracer *tracer = tracer_of(method);
    drain(method);
    uint64_t lost = 0;
    CLEANUP(buffer_deinit) struct buffer stats = {0};
    vec_for_each (processor, &tracer->processors) {
        AUTO_FREE char *file = xasprintf("per_cpu/cpu%d/stats", processor->number);
        if (!trace_instance_read(&tracer->job->instance, file, &stats, error))
            return false;
        const char *text = buffer_text(&stats);
        lost += number_after(text, "\noverrun:") + number_after(text, "\ncommit overrun:") +
                number_after(text, "\ndropped events:");
    }
    if (lost > tracer->lost_told)
        sink_notice(notices,
                    "%" PRIu64 " calls of kernel functions were not counted, as the kernel's "
                    "buffer overran; select fewer functions",
                    lost - tracer->lost_told);
    if (tracer->unnamed)
        sink_notice(notices,
                    "%" PRIu64 " calls were not counted, as /proc/kallsyms has no name for their "
                    "kernel functions",
                    tracer->unnamed);
    tracer->lost_told = lost;
    tracer->unnamed = 0;
    return true;
}

static void destroy(struct kfunc_method *method)
{
    struct tracer *tracer = tracer_of(method);
    vec_for_each (processor, &tracer->processors)
        close(processor->pages);
    vec_deinit(&tracer->processors);
    map_deinit(&tracer->by_name);
    map_deinit(&tracer->by_address);
    if (tracer->reader)
        kbuffer_free(tracer->reader);
    free(tracer->page);
    free(tracer);
}

static bool prepare_to_read(struct tracer *tracer, struct error *error)
{
    kernel_symbols_read();
    if (!kernel_function_at(UINT64_MAX))
        return fail(error, "cannot name kernel functions: /proc/kallsyms hides their addresses; "
                           "run xtrace with sudo, and with kernel.kptr_restrict below 2");
    vec_for_each (function, &tracer->job->functions)
        map_put(&tracer->by_name, (uintptr_t)function->name, function);

    const struct kernel_event *call = tracepoint_find("ftrace:function", error);
    if (!call)
        return false;
    tracer->format = call->format;
    tracer->type = tep_find_any_field(call->format, "common_type");
    tracer->flags = tep_find_any_field(call->format, "common_flags");
    tracer->tid = tep_find_any_field(call->format, "common_pid");
    tracer->address = tep_find_any_field(call->format, "ip");
    tracer->page_size = (size_t)getpagesize();
    tracer->page = xcalloc(1, tracer->page_size);
    tracer->reader = kbuffer_alloc(KBUFFER_LSIZE_SAME_AS_HOST, KBUFFER_ENDIAN_SAME_AS_HOST);
    return (tracer->type && tracer->flags && tracer->tid && tracer->address && tracer->reader) ||
           fail(error, "cannot read this kernel's records of function calls");
}

/* By number, as the kernel would search all its symbols for each name. */
static bool hook_functions(struct tracer *tracer, struct error *error)
{
    const struct trace_instance *instance = &tracer->job->instance;
    uint64_t kilobytes = ALL_BUFFERS_KB / (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
    kilobytes = min_u64(max_u64(kilobytes, SMALLEST_BUFFER_KB), LARGEST_BUFFER_KB);
    tracer->buffer_size = kilobytes << 10;
    AUTO_FREE char *size = xasprintf("%" PRIu64, kilobytes);
    CLEANUP(buffer_deinit) struct buffer numbers = {0};
    vec_for_each (function, &tracer->job->functions)
        buffer_printf(&numbers, "%u\n", function->number);
    return trace_instance_write(instance, "set_ftrace_filter", buffer_text(&numbers), error) &&
           trace_instance_write(instance, "buffer_size_kb", size, error) &&
           trace_instance_write(instance, "current_tracer", "function", error);
}

/* Those of processors that are offline too, as they may come back. */
static bool open_buffers(struct tracer *tracer, struct error *error)
{
    int processors = (int)sysconf(_SC_NPROCESSORS_CONF);
    for (int number = 0; number < processors; number++) {
        AUTO_FREE char *file = xasprintf("per_cpu/cpu%d/trace_pipe_raw", number);
        AUTO_FREE char *path = trace_instance_path(&tracer->job->instance, file);
        int pages = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        if (pages < 0)
            return ftrace_explain_refusal(path, error);
        vec_push(&tracer->processors, (struct processor){number, pages});
    }
    return true;
}

struct kfunc_method *kfunc_tracer_create(struct kfunc_job *job, struct error *error)
{
    struct tracer *tracer = NEW(struct tracer);
    *tracer = (struct tracer){
        .method = {"set_ftrace_pid", "options/function-fork", set_counting, drain, collect,
                   destroy},
        .job = job,
    };
    if (hook_functions(tracer, error) && prepare_to_read(tracer, error) &&
        open_buffers(tracer, error))
        return &tracer->method;
    destroy(&tracer->method);
    return NULL;
}
