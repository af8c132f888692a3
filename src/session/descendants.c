#include "session/descendants.h"

#include "base/map.h"
#include "host/procfs.h"
#include "sources/ptrace/engine.h"

#include <unistd.h>

/* The living children of the targets that are not targets themselves. */
static void find_children(const struct source_context *context, const pid_list *pids,
                          pid_list *children)
{
    CLEANUP(map_deinit) struct map targets = {0};
    CLEANUP(buffer_deinit) struct buffer stat = {0};
    pid_list all = {0};
    vec_for_each (pid, pids)
        map_put(&targets, (uint64_t)*pid, &targets);
    procfs_processes(&all);
    vec_for_each (pid, &all) {
        /* xtrace may itself descend from the target, as from a shell. */
        if (*pid == getpid() || *pid == getppid() || map_get(&targets, (uint64_t)*pid))
            continue;
        const char *parent = procfs_stat_field(*pid, PROCFS_STAT_PARENT, &stat);
        if (parent && map_get(&targets, strtoull(parent, NULL, 10)) &&
            (*procfs_field_of_stat(&stat, PROCFS_STAT_STATE) != 'Z' || context->follows_forks))
            vec_push(children, *pid);
    }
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
    /* A family that forks without end is followed from here on, and need not be listed to its end.
     */
    enum {
        MOST_GENERATIONS = 64
    };
    pid_list children = {0};
    for (unsigned generation = 0; generation < MOST_GENERATIONS; generation++) {
        children.count = 0;
        find_children(context, &context->scope->pids, &children);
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
    pid_list children = {0};
    find_children(context, pids, &children);
    if (children.count == 1)
        buffer_printf(out, "a child process, %d (%s), is left out; -f takes it too",
                      children.items[0], procfs_comm(children.items[0]));
    else if (children.count)
        buffer_printf(out, "%zu child processes, such as %d (%s), are left out; -f takes them too",
                      children.count, children.items[0], procfs_comm(children.items[0]));
    vec_deinit(&children);
}
