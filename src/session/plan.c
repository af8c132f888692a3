#include "session/plan.h"

#include "arch/cpu.h"
#include "find/describe.h"
#include "find/merged_points.h"
#include "session/gate.h"
#include "session/operand_choice.h"
#include "session/replay_choice.h"
#include "session/replay_needs.h"
#include "session/stage.h"
#include "sources/recording/player.h"
#include "sources/recording/recorder.h"

/* The probes of the command line, or those that one kind of listener chooses. */
struct probe_group {
    struct plan *plan;
    const void *kind;    /* NULL for the command line's */
    const char *purpose; /* likewise */
    struct finder *finder;
};

struct member {
    struct listener listener;
    const struct plan *plan;
    struct call_judge judge;
    struct sieve *sieve;
};

struct plan {
    struct syscall_source syscalls;
    struct session *session;
    const struct options *options;
    struct sink *bus;
    struct needs all;
    VEC(struct member) members;
    VEC(struct probe_group *) groups;
    VEC(const struct probe_group *) group_of_callee; /* by id */
    VEC(bool) is_selected;                           /* likewise, in a replay */
    struct merged_points points;
    struct operand_choice operands;
    struct call_judge for_gate;
    struct gate *gate; /* NULL if it has nothing to do */
};

static bool needs_syscall(const struct plan *plan, const struct call_needs *calls,
                          const struct abi *abi, uint64_t number)
{
    /* strace shows a syscall that it cannot name, whatever was selected. */
    return syscall_set_has(&calls->syscalls, abi, number) ||
           (calls->selected_operands && plan->options->like_strace && !syscall_name(abi, number));
}

static bool needs_group(const struct listener *listener, const struct probe_group *group)
{
    return group->kind ? group->kind == listener->kind : listener->needs->calls.selected_probes;
}

static bool needs_callee(const struct member *member, const struct callee *callee)
{
    const struct plan *plan = member->plan;
    if (callee->kind == CALL_SYSCALL)
        return needs_syscall(plan, &member->listener.needs->calls, callee->abi, callee->number);
    const struct call_needs *calls = &member->listener.needs->calls;
    if (plan->options->player && callee->purpose &&
        !replay_lends_purpose(plan->options, calls, callee->purpose))
        return !probe_selection_is_empty(&calls->probes) &&
               strcmp(callee->purpose, calls->purpose) == 0;
    if (plan->options->player)
        return calls->selected_probes && plan->is_selected.items[callee->id];
    return needs_group(&member->listener, plan->group_of_callee.items[callee->id]);
}

static bool member_admits(const struct call_judge *judge, const struct event *entry)
{
    const struct member *member = CONTAINER_OF(judge, struct member, judge);
    return needs_callee(member, entry->call->callee) &&
           (!member->listener.needs->calls.selected_operands ||
            operand_choice_keeps(&member->plan->operands, entry));
}

/* The selected syscalls; or, where no view takes a selection, all that are traced. */
static bool gate_admits(const struct call_judge *judge, const struct event *entry)
{
    const struct plan *plan = CONTAINER_OF(judge, struct plan, for_gate);
    vec_for_each (member, &plan->members)
        if (member->listener.needs->calls.selected_operands &&
            needs_callee(member, entry->call->callee))
            return operand_choice_keeps(&plan->operands, entry);
    return !plan->all.calls.selected_operands;
}

/* What those who need the callee need of it, together. */
static void gather(const struct plan *plan, const struct callee *callee, bool *arguments,
                   bool *operands)
{
    *arguments = *operands = false;
    vec_for_each (member, &plan->members) {
        const struct call_needs *calls = &member->listener.needs->calls;
        bool is_needed = needs_callee(member, callee);
        *arguments |= is_needed && calls->arguments;
        *operands |=
            is_needed && calls->selected_operands && options_choose_operands(plan->options);
    }
}

static void let_listeners_prepare(const struct plan *plan, struct callee *callee)
{
    vec_for_each (member, &plan->members) {
        const struct listener *listener = &member->listener;
        if (!needs_callee(member, callee))
            continue;
        if (listener->view && listener->view->prepare)
            listener->view->prepare(listener->view, callee);
        if (listener->source && listener->source->prepare)
            listener->source->prepare(listener->source, callee);
    }
}

static void describe_syscall(const struct plan *plan, struct callee *callee)
{
    const struct options *options = plan->options;
    struct decode_options decode = options->decode;
    bool shows_arguments;
    gather(plan, callee, &shows_arguments, &decode.reads_operands);
    if (!shows_arguments && !decode.reads_operands)
        return;
    if (!shows_arguments)
        decode.fd_details = 0;
    decode.unabbreviated = syscall_set_has(&options->unabbreviated, callee->abi, callee->number);
    decode.terse = syscall_set_has(&options->terse, callee->abi, callee->number);
    decode.raw = syscall_set_has(&options->raw, callee->abi, callee->number);
    decode.resolves_descriptors = decode.reads_operands && options->paths.count;
    decode_describe_syscall(callee, &decode);
}

static const struct callee *callee_for(struct syscall_source *source, const struct abi *abi,
                                       uint64_t number)
{
    struct plan *plan = CONTAINER_OF(source, struct plan, syscalls);
    if (!needs_syscall(plan, &plan->all.calls, abi, number))
        return NULL;
    const char *name = syscall_name(abi, number);
    AUTO_FREE char *unknown =
        name ? NULL : xasprintf("syscall_%#llx", (unsigned long long)abi_word(abi, number));
    struct callee *callee = callee_create(CALL_SYSCALL, name ? name : unknown, "kernel", abi);
    callee->number = number;
    describe_syscall(plan, callee);
    let_listeners_prepare(plan, callee);
    /* Only at a stop can a call be tampered with, or be the last before a detach. */
    if (plan->options->syscall_limit || injection_for(&plan->options->injections, callee))
        callee->plan_count = 0;
    return callee;
}

static void tamper(struct syscall_source *source, const struct event *entry, struct tamper *tamper)
{
    gate_tamper(CONTAINER_OF(source, struct plan, syscalls)->gate, entry, tamper);
}

static void describe_probe(void *context, struct callee *callee, const struct callee_origin *origin)
{
    const struct probe_group *group = context;
    struct plan *plan = group->plan;
    const struct options *options = plan->options;
    bool shows_arguments, reads_operands;
    *vec_slot(&plan->group_of_callee, callee->id) = group;
    callee->purpose = group->purpose;
    gather(plan, callee, &shows_arguments, &reads_operands);
    if (shows_arguments)
        describe_callee(&(struct describer){&options->prototypes, &options->decode, group->finder},
                        callee, origin);
    let_listeners_prepare(plan, callee);
    if (callee->purpose && stage_of(plan->session)->recorder)
        recorder_add_callee(stage_of(plan->session)->recorder, callee);
}

static void add_group(struct plan *plan, const void *kind, const char *purpose,
                      const struct probe_selection *probes)
{
    vec_for_each (known, &plan->groups)
        if ((*known)->kind == kind)
            return;
    struct probe_group *group = NEW(struct probe_group);
    *group = (struct probe_group){plan, kind, purpose};
    group->finder = finder_create(&(struct finder_config){
        /* The finder only notes in it which patterns have matched. */
        .selection = (struct probe_selection *)probes,
        .sink = plan->bus,
        .describe = describe_probe,
        .context = group,
        .names_definers = stage_of(plan->session)->recorder != NULL,
    });
    vec_push(&plan->groups, group);
    vec_push(&plan->points.parts, finder_source(group->finder));
}

struct plan *plan_create(struct session *session, const listener_list *listeners, struct sink *bus)
{
    const struct options *options = session->options;
    struct plan *plan = NEW(struct plan);
    *plan = (struct plan){
        .syscalls = {.callee_for = callee_for, .tamper = options->injections.count ? tamper : NULL},
        .session = session,
        .options = options,
        .bus = bus,
        .for_gate = {gate_admits},
    };
    merged_points_init(&plan->points);
    vec_for_each (listener, listeners) {
        const struct call_needs *calls = &listener->needs->calls;
        needs_add(&plan->all, listener->needs);
        bool has_conditions = calls->selected_operands && options->conditions.count;
        vec_push(&plan->members,
                 (struct member){*listener,
                                 plan,
                                 {member_admits, has_conditions ? &options->conditions : NULL}});
        if (!probe_selection_is_empty(&calls->probes) && !options->player)
            add_group(plan, listener->kind, calls->purpose ? calls->purpose : "facts",
                      &calls->probes);
    }
    if (options->notes_every_syscall)
        syscall_set_fill(&plan->all.calls.syscalls);
    if (options->player) {
        plan->all.samples = player_run(options->player)->needs.samples;
        operand_choice_init(&plan->operands, options, bus);
    } else if (plan->all.calls.selected_probes) {
        add_group(plan, NULL, NULL, &options->probes);
    }
    return plan;
}

void plan_destroy(struct plan *plan)
{
    if (!plan)
        return;
    vec_for_each (group, &plan->groups) {
        finder_destroy((*group)->finder);
        free(*group);
    }
    vec_for_each (member, &plan->members)
        sieve_destroy(member->sieve);
    gate_destroy(plan->gate);
    operand_choice_deinit(&plan->operands);
    merged_points_deinit(&plan->points);
    vec_deinit(&plan->group_of_callee);
    vec_deinit(&plan->is_selected);
    vec_deinit(&plan->groups);
    vec_deinit(&plan->members);
    free(plan);
}

static bool needs_all_calls(const struct plan *plan, const struct listener *listener)
{
    const struct call_needs *calls = &listener->needs->calls;
    /* A replay may hold many more calls than any view of it asks for. */
    if (calls->ignores_other_calls && !plan->options->player)
        return true;
    vec_for_each (group, &plan->groups)
        if (!needs_group(listener, *group))
            return false;
    bool takes_all = plan->options->player ? replay_needs_all_calls(plan->options, calls)
                                           : memcmp(&calls->syscalls, &plan->all.calls.syscalls,
                                                    sizeof calls->syscalls) == 0;
    return takes_all && !(calls->selected_operands && (options_choose_operands(plan->options) ||
                                                       plan->options->conditions.count));
}

static void route_member(const struct plan *plan, struct member *member, struct router *router)
{
    const struct listener *listener = &member->listener;
    const struct needs *needs = listener->needs;
    struct sink *sink = listener->view ? listener->view->sink : listener->source->sink;
    unsigned events = listener->view ? listener->view->events : listener->source->events;
    unsigned calls = events & SIEVED_CALL_EVENTS;
    unsigned samples = events & (EVENT_BIT(EVENT_SAMPLE) | EVENT_BIT(EVENT_PAUSE));
    bool sieves_calls = calls && !needs_all_calls(plan, listener);
    bool sieves_samples = samples && !sample_needs_are_equal(&needs->samples, &plan->all.samples);
    if (!member->sieve && (sieves_calls || sieves_samples))
        member->sieve = sieve_create(&member->judge, &needs->samples, sink, events);
    bool takes_unnamed = plan->options->like_strace && needs->calls.selected_operands;
    if (sieves_calls && (takes_unnamed || !call_needs_are_empty(&needs->calls)))
        router_add(router, sieve_calls(member->sieve), SIEVED_CALL_EVENTS);
    if (sieves_samples)
        router_add(router, sieve_samples(member->sieve), samples);
    router_add(router, sink,
               events & ~(sieves_calls ? calls : 0) & ~(sieves_samples ? samples : 0));
}

void plan_route(struct plan *plan, struct router *to_sources, struct router *to_views)
{
    vec_for_each (member, &plan->members)
        route_member(plan, member, member->listener.view ? to_views : to_sources);
}

const struct needs *plan_needs(const struct plan *plan)
{
    return &plan->all;
}

/* The command line's group is the last. */
const char *plan_purpose(const struct plan *plan, size_t index)
{
    return index < plan->groups.count ? plan->groups.items[index]->purpose : NULL;
}

void plan_adopt_callee(struct plan *plan, struct callee *callee)
{
    *vec_slot(&plan->is_selected, callee->id) =
        callee->kind != CALL_SYSCALL && replay_selects(plan->options, callee);
    let_listeners_prepare(plan, callee);
}

bool plan_needs_callee(const struct plan *plan, const struct callee *callee)
{
    vec_for_each (member, &plan->members)
        if (needs_callee(member, callee))
            return true;
    return !call_kind_is_timed(callee->kind) && plan->is_selected.items[callee->id];
}

static bool will_paths_do(const struct plan *plan)
{
    vec_for_each (member, &plan->members) {
        const struct call_needs *calls = &member->listener.needs->calls;
        if (!calls->paths_will_do && !call_needs_are_empty(calls))
            return false;
    }
    return true;
}

static enum call_wrapping wrapping_for(const struct plan *plan)
{
    const struct call_needs *calls = &plan->all.calls;
    if (calls->results || plan->all.samples.period)
        return WRAP_NO_CALLS;
    if (gate_is_needed(plan->options) || options_choose_operands(plan->options))
        return WRAP_CALLS;
    if (!calls->each_call)
        return WRAP_AND_TALLY;
    return will_paths_do(plan) ? WRAP_AND_COUNT_PATHS : WRAP_CALLS;
}

bool plan_counts_paths(const struct plan *plan)
{
    return wrapping_for(plan) == WRAP_AND_COUNT_PATHS;
}

struct engine_config plan_engine_config(struct plan *plan)
{
    const struct options *options = plan->options;
    const struct call_needs *calls = &plan->all.calls;
    struct engine_config config = options->engine;
    vec_for_each (problem, &options->prototypes.problems)
        sink_notice(plan->bus, "%s", *problem);
    operand_choice_init(&plan->operands, options, plan->bus);
    if (gate_is_needed(options))
        plan->gate = gate_create(plan->session, &plan->for_gate, plan->bus);
    config.sink = plan->gate ? gate_sink(plan->gate) : plan->bus;
    /* With such a kernel, a wait that nothing follows would fail at each ignored signal. */
    bool must_follow = abis[0]->cpu->rewinds_before_stops && calls->arguments;
    bool shows_unnamed = options->like_strace && calls->selected_operands;
    bool watches_syscalls = must_follow || shows_unnamed || !syscall_set_is_empty(&calls->syscalls);
    config.syscalls = watches_syscalls ? &plan->syscalls : NULL;
    config.probes = plan->groups.count ? &plan->points.source : NULL;
    config.wrapping = wrapping_for(plan);
    config.merge_by_time = calls->in_order;
    config.measure_system_time = calls->system_time;
    config.inquires = calls->system_time || options->paths.count ||
                      (options->decode.fd_details && calls->arguments);
    config.asks_for_netlink = options->like_strace && calls->arguments;
    config.ignores_durations = !calls->durations;
    config.announces_endings |= plan->all.facts & FACT_LAST_REGIONS;
    return config;
}

struct syscall_source *plan_syscalls(struct plan *plan)
{
    return &plan->syscalls;
}

void plan_report_unmatched(struct plan *plan)
{
    vec_for_each (group, &plan->groups)
        finder_report_unmatched((*group)->finder);
    conditions_report_idle(&plan->options->conditions, plan->bus);
}
