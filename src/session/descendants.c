#include "session/descendants.h"

#include "base/map.h"
#include "host/procfs.h"
#include "sources/ptrace/engine.h"

#include <unistd.h>

static void index_pids(struct map *index, const pid_list *pids)
{
    vec_for_each (pid, pids)
        map_put(index, (uint64_t)*pid, index);
}

/* xtrace may itself descend from the target, as from a shell. A zombie has only its end to tell. */
static bool is_left_out(const struct source_context *context, const struct map *targets,
                        pid_t child)
{
    return child != getpid() && child != getppid() && !map_get(targets, (uint64_t)child) &&
           (context->follows_forks || procfs_state(child, NULL) != 'Z');
}

/* By asking every process, as the kernel's own lists of children may skip one. */
static void find_every_child(const struct source_context *context, pid_list *children)
{
    CLEANUP(map_deinit) struct map targets = {0};
    index_pids(&targets, &context->scope->pids);
    pid_list all = {0};
    procfs_processes(&all);
    vec_for_each (pid, &all)
        if (map_get(&targets, (uint64_t)procfs_parent(*pid)) &&
            is_left_out(context, &targets, *pid))
            vec_push(children, *pid);
    vec_deinit(&all);
}

static void attach_child(struct source_context *context, pid_t pid)
{
    CLEANUP(buffer_deinit) struct buffer status = {0};
    struct error error;
    vec_push(&context->scope->pids, pid);
    bool is_followed = procfs_read(pid, "status", &status) &&
                       (pid_t)procfs_number(&status, "TracerPid", 10) == getpid();
    if (context->engine && !is_followed && !engine_attach(context->engine, pid, &error) &&
        !strchr("?Z", procfs_state(pid, NULL)))
        sink_notice(context->events, "%s", error.message);
}

/* A parent is attached before its children are listed, so a new child is followed or else found. */
void attach_descendants(struct source_context *context)
{
    /* A family that forks without end is followed from here on, so the list may stop short. */
    enum {
        MOST_GENERATIONS = 64
    };
    pid_list children = {0};
    for (unsigned generation = 0; generation < MOST_GENERATIONS; generation++) {
        children.count = 0;
        find_every_child(context, &children);
        if (!children.count)
            break;
        vec_for_each (child, &children)
            attach_child(context, *child);
    }
    vec_deinit(&children);
}

void describe_children(struct buffer *out, const struct source_context *context,
                       const pid_list *pids)
{
    CLEANUP(map_deinit) struct map targets = {0};
    index_pids(&targets, pids);
    pid_list children = {0};
    vec_for_each (pid, pids)
        procfs_children(*pid, &children);
    size_t kept = 0;
    vec_for_each (child, &children)
        if (is_left_out(context, &targets, *child))
            children.items[kept++] = *child;
    children.count = kept;
    if (children.count == 1)
        buffer_printf(out, "a child process, %d (%s), is left out; -f takes it too",
                      children.items[0], procfs_comm(children.items[0]));
    else if (children.count)
        buffer_printf(out, "%zu child processes, such as %d (%s), are left out; -f takes them too",
                      children.count, children.items[0], procfs_comm(children.items[0]));
    vec_deinit(&children);
}
