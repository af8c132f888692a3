#include "session/source_set.h"

/* Each hears of an event before the next. The last depends on what the others need. */
static const struct source_type *const types[] = {
    &sampling_source,      &transfers_source, &usage_source,  &mappings_source,
    &regions_source,       &process_source,   &snoop_source,  &machine_io_source,
    &kernel_events_source, &kfunc_source,     &deaths_source, &machine_syscalls_source,
};

static void find_calls(struct running_source *running, const struct needs *needs, bool is_machine)
{
    needs_deinit(&running->needs);
    running->needs = (struct needs){0};
    if (running->type->calls)
        running->type->calls(needs, is_machine, &running->needs.calls);
}

bool source_set_create(source_set *set, struct source_context *context, struct needs *needs,
                       struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (!types[i]->is_needed(needs, context))
            continue;
        struct source *source = types[i]->create(context, needs, error);
        if (!source)
            return false;
        vec_push(set, (struct running_source){types[i], source});
        find_calls(&vec_last(set), needs, context->is_machine);
        needs_add(needs, &vec_last(set).needs);
    }
    return true;
}

void source_set_destroy(source_set *set)
{
    vec_for_each (running, set) {
        running->source->destroy(running->source);
        needs_deinit(&running->needs);
    }
    vec_deinit(set);
}

void source_set_follow_needs(source_set *set, const struct needs *needs, bool is_machine)
{
    vec_for_each (running, set)
        find_calls(running, needs, is_machine);
}

void source_set_add_listeners(const source_set *set, listener_list *listeners)
{
    vec_for_each (running, set)
        vec_push(listeners,
                 (struct listener){&running->needs, running->type, .source = running->source});
}

void options_traced_syscalls(const struct options *options, struct syscall_set *syscalls)
{
    const struct source_context context = {.kernel_events = &options->events,
                                           .kernel_functions = &options->kfuncs};
    struct needs all = {0};
    vec_for_each (showing, &options->showings) {
        CLEANUP(needs_deinit) struct needs needs = {0};
        if (showing->view->needs)
            showing->view->needs(options, options->outputs.items[showing->output].format, &needs);
        needs_add(&all, &needs);
    }
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        CLEANUP(needs_deinit) struct needs needs = {0};
        if (types[i]->calls && types[i]->is_needed(&all, &context))
            types[i]->calls(&all, false, &needs.calls);
        needs_add(&all, &needs);
    }
    *syscalls = all.calls.syscalls;
}
