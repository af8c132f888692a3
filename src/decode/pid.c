/* What -Y and --decode-pids say about a process id. The target may be in another PID namespace. */
#include "decode/show.h"
#include "host/procfs.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static ino_t pid_namespace(pid_t tid)
{
    char link[48];
    struct stat status;
    (void)snprintf(link, sizeof link, "/proc/%d/ns/pid", tid);
    return stat(link, &status) ? 0 : status.st_ino;
}

/* The id that a thread has in its own namespace is the last on its NSpid line. */
static pid_t innermost_id(pid_t tid)
{
    CLEANUP(buffer_deinit) struct buffer status = {0};
    const char *ids = procfs_read(tid, "status", &status) ? procfs_field(&status, "NSpid") : NULL;
    long id = 0;
    for (char *end; ids && *ids != '\n'; ids = end) {
        id = strtol(ids, &end, 10);
        if (end == ids)
            return 0;
    }
    return (pid_t)id;
}

static pid_t find_among_threads(pid_t process, pid_t id)
{
    pid_list threads = {0};
    pid_t found = 0;
    if (procfs_threads(process, &threads))
        vec_for_each (tid, &threads)
            if (!found && innermost_id(*tid) == id)
                found = *tid;
    vec_deinit(&threads);
    return found;
}

pid_t translate_pid(pid_t viewer, pid_t id)
{
    ino_t namespace = pid_namespace(viewer);
    if (namespace == pid_namespace(getpid()))
        return id;
    DIR *processes = opendir("/proc");
    if (!processes)
        return 0;
    pid_t found = 0;
    for (const struct dirent *entry; !found && (entry = readdir(processes));) {
        pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
        if (process > 0 && pid_namespace(process) == namespace)
            found = find_among_threads(process, id);
    }
    closedir(processes);
    return found;
}

struct value *show_pid(struct decoder *decoder, int pid)
{
    const struct decode_options *options = decoder->options;
    struct value *value = show_signed(decoder, pid);
    if (pid <= 0 || !(options->pid_comms || options->pid_namespaces))
        return value;
    pid_t own = translate_pid(decoder->event->thread->tid, pid);
    CLEANUP(buffer_deinit) struct buffer comm = {0};
    if (own && options->pid_comms && procfs_read(own, "comm", &comm) && comm.length)
        value_add(value, NULL,
                  marked(show_string(decoder, comm.data, comm.length - 1), MARK_UNQUOTED));
    if (own && own != pid && options->pid_namespaces)
        value->comment = arena_printf(decoder->arena, "%d in strace's PID NS", own);
    return value;
}
