#include "symbols/runtimes/runtimes.h"

#include "arch/unwind.h"
#include "host/procfs.h"
#include "symbols/object_parts.h"
#include "symbols/runtimes/go/go.h"
#include "symbols/runtimes/hotspot/hotspot.h"
#include "symbols/runtimes/python/python.h"
#include "symbols/runtimes/v8/v8.h"
#include "symbols/space_parts.h"

/* NULL ends the list. */
static const struct runtime_type *const types[] = {
    &hotspot_runtime, &v8_runtime, &python_runtime, &go_runtime, NULL,
};

/* Those that hold a runtime. */
static VEC(struct object_file *) files;

struct runtimes {
    VEC(struct runtime *) all;
    uint64_t version;              /* of the address space, when they were last sought */
    uint64_t copies, short_copies; /* of stacks that were walked, and that ended too soon */
    bool has_own_ids;              /* the process is known to number its threads as xtrace does */
};

static const struct runtime_type *type_in(struct object_file *file)
{
    static struct map by_file; /* to a place in `types` */
    const struct runtime_type *const *type = map_get(&by_file, (uintptr_t)file);
    if (!type) {
        for (type = types; *type && !(file->abi && (*type)->is_in(file));)
            type++;
        map_put(&by_file, (uintptr_t)file, (void *)type);
        if (*type)
            vec_push(&files, file);
    }
    return *type;
}

static void destroy(struct runtime *runtime)
{
    if (runtime->type->deinit)
        runtime->type->deinit(runtime);
    free(runtime);
}

static bool is_of(const struct runtime *runtime, const struct module *module)
{
    return runtime->module.file == module->file && runtime->module.bias == module->bias;
}

static void drop_unmapped(struct runtimes *runtimes, const struct address_space *space)
{
    for (size_t at = runtimes->all.count; at-- > 0;) {
        bool is_mapped = false;
        vec_for_each (module, &space->modules)
            is_mapped |= is_of(runtimes->all.items[at], module);
        if (!is_mapped) {
            destroy(runtimes->all.items[at]);
            vec_remove_unordered(&runtimes->all, at);
        }
    }
}

static void add_if_new(struct runtimes *runtimes, const struct module *module)
{
    /* A stray piece of a file has none of its data. */
    bool is_whole = module->start != module->code_start || module->end != module->code_end;
    const struct runtime_type *type = is_whole ? type_in(module->file) : NULL;
    if (!type)
        return;
    vec_for_each (known, &runtimes->all)
        if (is_of(*known, module))
            return;
    struct runtime *runtime = xcalloc(1, type->size);
    *runtime = (struct runtime){type, *module};
    vec_push(&runtimes->all, runtime);
}

const struct runtimes *runtimes_of(struct address_space *space)
{
    if (!space->runtimes)
        space->runtimes = NEW(struct runtimes);
    struct runtimes *runtimes = space->runtimes;
    uint64_t version = address_space_version(space);
    if (runtimes->version != version) {
        runtimes->version = version;
        drop_unmapped(runtimes, space);
        vec_for_each (module, &space->modules)
            add_if_new(runtimes, module);
    }
    return runtimes->all.count ? runtimes : NULL;
}

void runtimes_destroy(struct runtimes *runtimes)
{
    if (!runtimes)
        return;
    vec_for_each (runtime, &runtimes->all)
        destroy(*runtime);
    vec_deinit(&runtimes->all);
    free(runtimes);
}

enum runtime_step runtimes_step(const struct runtimes *runtimes, struct runtime_walk *walk)
{
    vec_for_each (runtime, &runtimes->all) {
        const struct runtime_type *type = (*runtime)->type;
        enum runtime_step step = type->step ? type->step(*runtime, walk) : STEP_DECLINED;
        if (step != STEP_DECLINED)
            return step;
    }
    return STEP_DECLINED;
}

/* The kernel copies under 64 KiB with a sample, which a few hundred frames of a language fill. */
static bool has_outgrown_copy(const struct stack *stack)
{
    enum {
        MOST_OF_A_COPY = 48 << 10
    };
    return stack->end != UNWIND_COMPLETE && stack->end != UNWIND_TOO_DEEP && stack->frames.count &&
           vec_last(&stack->frames).sp > stack->frames.items[0].sp + MOST_OF_A_COPY;
}

void runtimes_finish_stack(const struct runtimes *runtimes, const struct stack_origin *origin,
                           struct stack *stack)
{
    if (origin->is_cpu_sample) {
        origin->space->runtimes->copies++;
        origin->space->runtimes->short_copies += has_outgrown_copy(stack);
    }
    vec_for_each (runtime, &runtimes->all)
        if ((*runtime)->type->finish)
            (*runtime)->type->finish(*runtime, origin, stack);
}

static const struct runtimes *any_of(struct address_space *space)
{
    static const struct runtimes none;
    const struct runtimes *runtimes = runtimes_of(space);
    return runtimes ? runtimes : &none;
}

bool runtimes_stop_calls(struct address_space *space)
{
    const struct runtimes *runtimes = any_of(space);
    vec_for_each (runtime, &runtimes->all)
        if ((*runtime)->type->calls_need_stop)
            return true;
    return runtimes_stop_samples(space);
}

bool runtimes_stop_samples(struct address_space *space)
{
    enum {
        FEW = 3,
        TOLERATED_ONE_IN = 200
    };
    const struct runtimes *runtimes = any_of(space);
    if (runtimes->short_copies > FEW + runtimes->copies / TOLERATED_ONE_IN)
        return true;
    vec_for_each (runtime, &runtimes->all)
        if ((*runtime)->samples_need_stop)
            return true;
    return runtimes_stop_every_thread(space);
}

bool runtimes_stop_every_thread(struct address_space *space)
{
    const struct runtimes *runtimes = any_of(space);
    vec_for_each (runtime, &runtimes->all)
        if ((*runtime)->type->needs_stop)
            return true;
    return false;
}

bool runtimes_find_chain(const struct stack_origin *origin, struct frame_chain *chain)
{
    const struct runtimes *runtimes = any_of(origin->space);
    struct runtime *only = runtimes->all.count == 1 ? runtimes->all.items[0] : NULL;
    if (!only || !only->type->find_chain)
        return false;
    *chain = (struct frame_chain){0};
    only->type->find_chain(only, origin, chain);
    return true;
}

bool runtimes_cover_every_thread(struct address_space *space)
{
    const struct runtimes *runtimes = any_of(space);
    return runtimes->all.count == 1 && runtimes->all.items[0]->type->covers_every_thread;
}

bool runtimes_have_goroutines(struct address_space *space)
{
    const struct runtimes *runtimes = any_of(space);
    vec_for_each (runtime, &runtimes->all)
        if ((*runtime)->type == &go_runtime)
            return true;
    return false;
}

void runtimes_prepare(const struct stack_origin *origin)
{
    const struct runtimes *runtimes = any_of(origin->space);
    vec_for_each (runtime, &runtimes->all)
        if ((*runtime)->type->prepare)
            (*runtime)->type->prepare(*runtime, origin);
}

void runtimes_read_ahead(const struct stack_origin *origin)
{
    const struct runtimes *runtimes = any_of(origin->space);
    vec_for_each (runtime, &runtimes->all)
        if ((*runtime)->type->read_ahead)
            (*runtime)->type->read_ahead(*runtime, origin);
}

void runtimes_describe_thread(const struct stack_origin *origin, const struct stack *stack,
                              struct thread_facts *facts)
{
    const struct runtimes *runtimes = any_of(origin->space);
    vec_for_each (runtime, &runtimes->all)
        if ((*runtime)->type->describe_thread)
            (*runtime)->type->describe_thread(*runtime, origin, stack, facts);
}

void runtimes_list_tasks(const struct stack_origin *origin, runtime_task_list *tasks)
{
    const struct runtimes *runtimes = any_of(origin->space);
    vec_for_each (runtime, &runtimes->all)
        if ((*runtime)->type->list_tasks)
            (*runtime)->type->list_tasks(*runtime, origin, tasks);
}

void runtimes_report(struct sink *sink)
{
    vec_for_each (file, &files)
        object_file_report(*file, sink);
}

struct frame *runtime_walk_add(struct runtime_walk *walk, const struct location *location)
{
    struct frame frame = {
        .location = location,
        .pc = walk->registers.pc,
        .sp = walk->registers.value[walk->origin->abi->unwind->stack_pointer],
        .is_return_address = walk->at_return_address,
    };
    vec_push(&walk->stack->frames, frame);
    return &vec_last(&walk->stack->frames);
}

pid_t runtime_thread_id(const struct stack_origin *origin)
{
    struct runtimes *runtimes = origin->space->runtimes;
    if (runtimes->has_own_ids || origin->space->saved)
        return origin->tid;
    CLEANUP(buffer_deinit) struct buffer status = {0};
    pid_t id =
        procfs_read(origin->tid, "status", &status) ? procfs_innermost_id(&status, "NSpid") : 0;
    runtimes->has_own_ids = id == origin->tid;
    return id ? id : origin->tid;
}
