#include "views/crash/crash_report.h"

#include "decode/names.h"
#include "report/color.h"
#include "report/escape.h"
#include "report/json.h"
#include "views/stack/stack_report.h"

#include <inttypes.h>

/* A signal that was sent has a sender there, and one with the code SI_KERNEL has nothing. */
static bool has_fault_address(const struct crash *crash)
{
    int signal = crash->signal;
    return crash->info && crash->info->si_code > 0 && crash->info->si_code != SI_KERNEL &&
           (signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE);
}

void crash_write_text(struct stream *out, const struct crash *crash)
{
    struct buffer *text = &out->text;
    color_set(text, out->color, SGR_BOLD);
    buffer_printf(text, "Process %d (", crash->process->pid);
    escape_text(text, crash->process->comm);
    buffer_printf(text, ") was killed by %s", signal_name(crash->signal));
    if (has_fault_address(crash))
        buffer_printf(text, " at address 0x%" PRIxPTR, (uintptr_t)crash->info->si_addr);
    if (crash->stack && crash->stack->tid != crash->process->pid)
        buffer_printf(text, " in thread %d", crash->stack->tid);
    color_set(text, out->color, SGR_RESET);
    buffer_add_char(text, '\n');
    if (crash->stack) {
        stack_write_frames_text(out, crash->stack);
        buffer_add_char(text, '\n');
    }
    stream_commit(out);
}

void crash_write_json(struct stream *out, const struct crash *crash)
{
    struct buffer *text = &out->text;
    json_begin_record(text, "crash");
    json_signed(text, "pid", crash->process->pid);
    json_signed(text, "tid", crash->stack ? crash->stack->tid : crash->process->pid);
    json_unsigned(text, "ts_ns", crash->elapsed);
    json_string(text, "comm", crash->process->comm);
    json_string(text, "signal", signal_name(crash->signal));
    if (has_fault_address(crash))
        json_address(text, "address", (uintptr_t)crash->info->si_addr);
    stack_write_frames_json(text, crash->stack ? crash->stack : &(struct thread_stack){0});
    json_end_record(text);
    stream_commit(out);
}
