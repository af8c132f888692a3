#include "session/descendants.h"

#include "base/map.h"
#include "sources/ptrace/engine.h"

#include <dirent.h>
#include <unistd.h>

/* One pass over /proc. Returns how many processes it attached to. */
static size_t attach_children(struct source_context *context, struct map *family)
{
    DIR *processes = opendir("/proc");
    if (!processes)
        return 0;
    CLEANUP(buffer_deinit) struct buffer status = {0};
    size_t attached = 0;
    for (struct dirent *entry; (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        /* xtrace may itself descend from the target, as from a shell. */
        if (pid <= 0 || pid == getpid() || pid == getppid() || map_get(family, (uint64_t)pid) ||
            !procfs_read(pid, "status", &status) ||
            !map_get(family, procfs_number(&status, "PPid", 10)))
            continue;
        map_put(family, (uint64_t)pid, family);
        vec_push(&context->scope->pids, pid);
        if ((pid_t)procfs_number(&status, "TracerPid", 10) == getpid())
            continue;
        struct error error;
        attached++;
        if (context->engine && !engine_attach(context->engine, pid, &error) &&
            !strchr("?Z", procfs_state(pid, NULL)))
            sink_notice(context->events, "%s", error.message);
    }
    closedir(processes);
    return attached;
}

/* A parent is attached before its children are listed, so a new child is followed or else found. */
void attach_descendants(struct source_context *context, const pid_list *pids)
{
    CLEANUP(map_deinit) struct map family = {0};
    vec_for_each (pid, pids)
        map_put(&family, (uint64_t)*pid, &family);
    while (attach_children(context, &family))
        continue;
}
