#include "cli/options/process_names.h"

#include "base/intern.h"
#include "host/procfs.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LARGEST_PID_FILE = 1 << 20,
    COMM_LENGTH = 15, /* the kernel cuts a longer name short */
};

/* Some servers, such as PostgreSQL, write other things on the lines after the pid. */
static bool read_pid_file(const char *path, pid_list *pids, struct error *error)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    struct stat status;
    if (stat(path, &status) != 0)
        return fail_errno(error, "cannot read the pid file %s", path);
    if (!S_ISREG(status.st_mode) || status.st_size > LARGEST_PID_FILE)
        return fail(error, "%s is not a pid file", path);
    if (!buffer_add_file(&text, path))
        return fail_errno(error, "cannot read the pid file %s", path);
    const char *at = buffer_text(&text);
    if (strncmp(at, "\xef\xbb\xbf", 3) == 0)
        at += 3;
    size_t before = pids->count;
    for (char *end;; at = end) {
        long pid = strtol(at, &end, 10);
        if (pid <= 0 || pid > INT_MAX || !strchr(" \t\r\n", *end))
            break;
        vec_push(pids, (pid_t)pid);
    }
    return pids->count > before ||
           fail(error, "%s does not begin with a process id in plain text", path);
}

static bool runs_file(pid_t pid, const char *name)
{
    AUTO_FREE char *link = xasprintf("/proc/%d/exe", pid);
    AUTO_FREE char *upgraded = xasprintf("%s (deleted)", name);
    char path[PATH_MAX] = "";
    return readlink(link, path, sizeof path - 1) > 0 &&
           (strcmp(basename(path), name) == 0 || strcmp(basename(path), upgraded) == 0);
}

/* A script's long name is whole only among the arguments of its interpreter. */
static bool has_argument(pid_t pid, const char *name)
{
    CLEANUP(buffer_deinit) struct buffer words = {0};
    if (!procfs_read(pid, "cmdline", &words))
        return false;
    for (const char *word = buffer_text(&words); word < words.data + words.length;
         word += strlen(word) + 1)
        if (strcmp(basename(word), name) == 0)
            return true;
    return false;
}

static bool is_called(pid_t pid, const char *name)
{
    const char *comm;
    if (pid == getpid() || strchr("?ZX", procfs_state(pid, &comm)))
        return false;
    bool matches = strcmp(comm, name) == 0 || runs_file(pid, name) ||
                   (strlen(comm) == COMM_LENGTH && strncmp(comm, name, COMM_LENGTH) == 0 &&
                    has_argument(pid, name));
    return matches && !procfs_is_kernel_thread(pid);
}

static bool find_by_name(struct options *options, const char *name, pid_list *pids)
{
    CLEANUP(buffer_deinit) struct buffer found = {0};
    pid_list all = {0};
    procfs_processes(&all);
    vec_for_each (pid, &all) {
        if (is_called(*pid, name)) {
            buffer_printf(&found, "%s%d", found.length ? ", " : "", *pid);
            vec_push(pids, *pid);
        }
    }
    vec_deinit(&all);
    if (!found.length)
        return false;
    AUTO_FREE char *remark = xasprintf("'%s' is %s", name, buffer_text(&found));
    vec_push(&options->remarks, intern(remark));
    return true;
}

bool pids_from_word(struct options *options, const char *word, pid_list *pids, struct error *error)
{
    if (strchr(word, '/'))
        return read_pid_file(word, pids, error);
    if (find_by_name(options, word, pids))
        return true;
    if (access(word, F_OK) == 0)
        return read_pid_file(word, pids, error);
    return fail(error, "invalid process id '%s', and no process or pid file has that name", word);
}
