#include "sources/perf/trace_instance.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "host/tracefs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define NAME_FORMAT "xtrace_%d_%016" PRIx64
#define NAME_GLOB "xtrace_[0-9]*_????????????????"

enum {
    JANITOR_ATTEMPTS = 100,
    JANITOR_PAUSE_US = 100 * 1000,
};

static const char *explain(int cause)
{
    switch (cause) {
    case EACCES:
        return "run xtrace with sudo";
    case EPERM:
        return geteuid() ? "run xtrace with sudo"
                         : "this kernel refuses function tracing even to root, as under lockdown "
                           "or in a sandbox; use --event, or another machine";
    case EROFS:
        return "mount tracefs for writing";
    case ENOENT:
        return "this kernel has no function tracer; use one built with CONFIG_DYNAMIC_FTRACE";
    case ENODEV:
        return "ftrace has shut itself down after a fault; see dmesg, and reboot";
    case ENOMEM:
        return "free some memory";
    default:
        return "it takes Linux 5.1 or later; see tracefs's error_log, and dmesg";
    }
}

bool ftrace_explain_refusal(const char *path, struct error *error)
{
    int cause = errno;
    error_set(error, cause, "cannot trace kernel functions: %s: %s; %s", path, strerror(cause),
              explain(cause));
    return false;
}

/* A filter takes one word for each write. */
static bool write_file(const char *path, int mode, const char *text, struct error *error)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC | mode);
    if (fd < 0)
        return ftrace_explain_refusal(path, error);
    bool written = true;
    for (size_t left = strlen(text); written && left;) {
        ssize_t size = TEMP_FAILURE_RETRY(write(fd, text, left));
        written = size > 0 || ftrace_explain_refusal(path, error);
        text += written ? size : 0;
        left -= written ? (size_t)size : 0;
    }
    close(fd);
    return written;
}

char *trace_instance_path(const struct trace_instance *instance, const char *file)
{
    return xasprintf("%s/instances/%s/%s", instance->root, instance->name, file);
}

bool trace_instance_read(const struct trace_instance *instance, const char *file,
                         struct buffer *text, struct error *error)
{
    AUTO_FREE char *path = trace_instance_path(instance, file);
    text->length = 0;
    return buffer_add_file(text, path) || ftrace_explain_refusal(path, error);
}

bool trace_instance_write(const struct trace_instance *instance, const char *file, const char *text,
                          struct error *error)
{
    AUTO_FREE char *path = trace_instance_path(instance, file);
    return write_file(path, O_APPEND, text, error);
}

/* Everybody shares this file, and truncating it would remove their probes. */
static bool append_to_kprobes(const struct trace_instance *instance, char verb, const char *rest,
                              struct error *error)
{
    AUTO_FREE char *path = xasprintf("%s/kprobe_events", instance->root);
    AUTO_FREE char *line = xasprintf("%c:" KPROBE_GROUP "/%s %s\n", verb, instance->name, rest);
    return write_file(path, O_APPEND, line, error);
}

bool trace_instance_add_kprobe(const struct trace_instance *instance, const char *definition,
                               struct error *error)
{
    return append_to_kprobes(instance, 'p', definition, error);
}

char *trace_instance_kprobe_file(const struct trace_instance *instance, const char *file)
{
    return xasprintf("events/" KPROBE_GROUP "/%s/%s", instance->name, file);
}

bool trace_instance_remove_kprobes(const struct trace_instance *instance, struct error *error)
{
    AUTO_FREE char *file = trace_instance_kprobe_file(instance, "trigger");
    AUTO_FREE char *triggers = trace_instance_path(instance, file);
    if (!write_file(triggers, O_TRUNC, "", error))
        return error->code == ENOENT;
    return append_to_kprobes(instance, '-', "", error);
}

/* The folder goes last, as it is how the rest is found. */
static bool remove_all(const struct trace_instance *instance, struct error *error)
{
    AUTO_FREE char *folder = trace_instance_path(instance, "");
    bool has_no_probes = trace_instance_remove_kprobes(instance, error);
    if (has_no_probes && (rmdir(folder) == 0 || errno == ENOENT))
        return true;
    int cause = has_no_probes ? errno : error->code;
    trace_instance_write(instance, "tracing_on", "0", error);
    trace_instance_write(instance, "current_tracer", "nop", error);
    return fail(error,
                "cannot remove %s: %s; the next --kfunc will, once no other program is using it",
                folder, strerror(cause));
}

/* Returns a descriptor that holds the lock, or -1. */
static int lock_folder(const struct trace_instance *instance, int how)
{
    AUTO_FREE char *folder = trace_instance_path(instance, "");
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || TEMP_FAILURE_RETRY(flock(fd, how)) == 0)
        return fd;
    close(fd);
    return -1;
}

static void remove_abandoned(const char *root, DIR *instances)
{
    for (struct dirent *entry; (entry = readdir(instances));) {
        struct trace_instance other = {.root = root};
        struct error ignored;
        if (fnmatch(NAME_GLOB, entry->d_name, 0) != 0 || strlen(entry->d_name) >= sizeof other.name)
            continue;
        memcpy(other.name, entry->d_name, strlen(entry->d_name));
        if ((other.lock = lock_folder(&other, LOCK_EX | LOCK_NB)) >= 0)
            trace_instance_deinit(&other, &ignored);
    }
}

/* A dying owner may let go of the lock a moment before its buffers, hence the attempts. */
static _Noreturn void be_janitor(const struct trace_instance *instance)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    prctl(PR_SET_NAME, "xt-janitor");
    closefrom(0);
    struct error ignored;
    if (chdir("/") == 0 && lock_folder(instance, LOCK_EX) >= 0)
        for (int i = 0; i < JANITOR_ATTEMPTS && !remove_all(instance, &ignored); i++)
            usleep(JANITOR_PAUSE_US);
    _exit(EXIT_SUCCESS);
}

/* It is in a session of its own and nobody's child, so what ends the job does not reach it. */
static bool start_janitor(const struct trace_instance *instance, struct error *error)
{
    pid_t middle = fork();
    if (middle == 0) {
        setsid();
        pid_t janitor = fork();
        if (janitor == 0)
            be_janitor(instance);
        _exit(janitor < 0 ? errno : 0);
    }
    int status = 0;
    if (middle > 0 && TEMP_FAILURE_RETRY(waitpid(middle, &status, 0)) == middle) {
        if (status == 0)
            return true;
        errno = WEXITSTATUS(status);
    }
    return fail_errno(error, "cannot start a process to clean up after xtrace");
}

/* The lock on the parent keeps others from taking a new folder for an abandoned one. */
static bool make_folder(struct trace_instance *instance, struct error *error)
{
    AUTO_FREE char *parent = xasprintf("%s/instances", instance->root);
    AUTO_FREE char *folder = trace_instance_path(instance, "");
    DIR *instances = opendir(parent);
    if (!instances)
        return ftrace_explain_refusal(parent, error);
    TEMP_FAILURE_RETRY(flock(dirfd(instances), LOCK_EX));
    remove_abandoned(instance->root, instances);
    if (mkdir(folder, S_IRWXU) != 0) {
        ftrace_explain_refusal(parent, error);
    } else if ((instance->lock = lock_folder(instance, LOCK_EX)) < 0) {
        error_set_errno(error, "cannot lock %s", folder);
        rmdir(folder);
    }
    closedir(instances);
    return instance->lock >= 0;
}

bool trace_instance_init(struct trace_instance *instance, struct error *error)
{
    *instance = (struct trace_instance){.root = tracefs_locate(error), .lock = -1};
    /* The pid alone might be another pid namespace's too. */
    snprintf(instance->name, sizeof instance->name, NAME_FORMAT, getpid(), clock_now());
    if (!instance->root || !make_folder(instance, error))
        return false;
    if (start_janitor(instance, error) && trace_instance_write(instance, "tracing_on", "0", error))
        return true;
    struct error ignored;
    trace_instance_deinit(instance, &ignored);
    return false;
}

bool trace_instance_deinit(struct trace_instance *instance, struct error *error)
{
    if (instance->lock < 0)
        return true;
    bool removed = remove_all(instance, error);
    close(instance->lock);
    instance->lock = -1;
    return removed;
}
