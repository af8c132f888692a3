#include "sources/needs.h"

void needs_deinit(struct needs *needs)
{
    probe_selection_deinit(&needs->calls.probes);
}

static void add_calls(struct call_needs *calls, const struct call_needs *other)
{
    syscall_set_add(&calls->syscalls, &other->syscalls);
    calls->selected_probes |= other->selected_probes;
    calls->selected_operands |= other->selected_operands;
    calls->arguments |= other->arguments;
    calls->results |= other->results;
    calls->stacks |= other->stacks;
    calls->callers |= other->callers;
    calls->each_call |= other->each_call;
    calls->durations |= other->durations;
    calls->system_time |= other->system_time;
    calls->in_order |= other->in_order;
}

static void add_samples(struct sample_needs *samples, const struct sample_needs *other)
{
    if (!samples->period)
        *samples = *other;
    if (!other->period)
        return;
    samples->period = min_u64(samples->period, other->period);
    samples->on_cpu |= other->on_cpu;
    samples->off_cpu |= other->off_cpu;
    samples->kernel_frames |= other->kernel_frames;
    samples->pauses |= other->pauses;
    samples->causes |= other->causes;
    samples->tasks |= other->tasks;
    samples->only_counts_cpu &= other->only_counts_cpu;
}

void needs_add(struct needs *needs, const struct needs *other)
{
    add_calls(&needs->calls, &other->calls);
    add_samples(&needs->samples, &other->samples);
    needs->facts |= other->facts;
    needs->happenings |= other->happenings;
    if (other->happenings)
        needs->happening_filter = other->happening_filter;
}

bool call_needs_are_empty(const struct call_needs *calls)
{
    return syscall_set_is_empty(&calls->syscalls) && probe_selection_is_empty(&calls->probes) &&
           !calls->selected_probes;
}

bool sample_needs_are_equal(const struct sample_needs *a, const struct sample_needs *b)
{
    return a->period == b->period && a->on_cpu == b->on_cpu && a->off_cpu == b->off_cpu &&
           a->kernel_frames == b->kernel_frames && a->pauses == b->pauses && a->tasks == b->tasks &&
           a->causes == b->causes && a->only_counts_cpu == b->only_counts_cpu;
}
