#include "cli/front/command.h"

#include "base/intern.h"
#include "cli/options/habits.h"
#include "session/handshake.h"
#include "session/source_set.h"
#include "views/message.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

/* 0, or why the file cannot be run. */
static int check_program(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return errno;
    if (S_ISDIR(status.st_mode))
        return EISDIR;
    return faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) == 0 ? 0 : errno;
}

/* `here` stands for an empty entry. */
static int search_path(const char *name, const char *here, const char **program)
{
    const char *folders = getenv("PATH");
    AUTO_FREE char *copy = xstrdup(folders ? folders : "/bin:/usr/bin");
    int problem = ENOENT;
    for (char *rest = copy, *folder; (folder = strsep(&rest, ":"));) {
        AUTO_FREE char *path = xasprintf("%s/%s", *folder ? folder : here, name);
        int result = check_program(path);
        if (result == 0) {
            *program = intern(path);
            return 0;
        }
        if (result == EACCES && access(path, F_OK) == 0)
            problem = EACCES;
    }
    return problem;
}

/* strace leaves it to execve to refuse a file that exists. */
static bool find_as_strace(struct options *options, const char *name, struct error *error)
{
    struct stat status;
    if (strlen(name) >= PATH_MAX)
        return fail(error, "exec: %s", strerror(ENAMETOOLONG));
    if (strchr(name, '/'))
        return !stat(name, &status) || fail_errno(error, "Cannot stat '%s'", name);
    AUTO_FREE char *here = getcwd(NULL, 0);
    return (getenv("PATH") && !search_path(name, here ? here : ".", &options->program)) ||
           fail(error, "Cannot find executable '%s'", name);
}

int command_failure_status(const struct options *options, const struct error *error)
{
    if (options->like_strace)
        return EXIT_FAILURE;
    return error->code == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

bool command_find(struct options *options, struct error *error)
{
    const char *name = options->command[0];
    bool is_path = strchr(name, '/');
    options->program = intern(name);
    if (options->like_strace)
        return find_as_strace(options, name, error);
    int problem = is_path ? check_program(name) : search_path(name, ".", &options->program);
    if (problem)
        error_set(error, problem, "cannot run %s: %s%s", name,
                  problem == ENOENT && !is_path ? "command not found" : strerror(problem),
                  habits_advise_on_command(name));
    return !problem;
}

bool parse_ids(const char *text, unsigned *uid, unsigned *gid)
{
    AUTO_FREE char *copy = xstrdup(text);
    char *rest = copy;
    uint64_t ids[2];
    struct error ignored;
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        if (!rest || !parse_number(strsep(&rest, ":"), 0, UINT32_MAX - 1, &ids[i], &ignored))
            return false;
    *uid = (unsigned)ids[0];
    *gid = (unsigned)ids[1];
    return !rest;
}

const char *command_of_process(pid_t pid)
{
    enum {
        LONGEST = 200
    };
    CLEANUP(buffer_deinit) struct buffer words = {0};
    procfs_read(pid, "cmdline", &words);
    size_t length = min_u64(words.length, LONGEST);
    for (size_t at = 0; at < length; at++)
        words.data[at] = words.data[at] ? words.data[at] : ' ';
    while (length && words.data[length - 1] == ' ')
        length--;
    return length ? intern_bytes(words.data, length) : NULL;
}

static bool become_user(const char *user, struct error *error)
{
    unsigned uid, gid;
    bool grouped;
    if (strchr(user, ':')) {
        if (!parse_ids(user, &uid, &gid))
            return fail(error, "cannot run as %s: that is not UID:GID", user);
        grouped = setgroups(0, NULL) == 0;
    } else {
        const struct passwd *entry = getpwnam(user);
        if (!entry)
            return fail(error, "cannot run as %s: there is no such user", user);
        uid = entry->pw_uid;
        gid = entry->pw_gid;
        grouped = initgroups(user, gid) == 0;
    }
    return (grouped && setresgid(gid, gid, gid) == 0 && setresuid(uid, uid, uid) == 0) ||
           fail_errno(error, "cannot run as %s, which needs root", user);
}

static void change_environment(const struct options *options)
{
    vec_for_each (change, &options->environment) {
        if (strchr(*change, '='))
            putenv((char *)*change);
        else
            unsetenv(*change);
    }
}

/* It tells only which syscalls are traced, and so needs no callee of their own for them. */
struct traced_syscalls {
    struct syscall_source source;
    struct syscall_set set;
    bool has_unnamed; /* strace shows those, whatever was selected */
};

static const struct callee *callee_if_traced(struct syscall_source *source, const struct abi *abi,
                                             uint64_t number)
{
    static const struct callee any = {.kind = CALL_SYSCALL};
    const struct traced_syscalls *traced = CONTAINER_OF(source, struct traced_syscalls, source);
    bool is_traced = syscall_set_has(&traced->set, abi, number) ||
                     (traced->has_unnamed && !abi_syscall_name(abi, number));
    return is_traced ? &any : NULL;
}

static bool install_filter(const struct options *options, struct error *error)
{
    struct traced_syscalls traced = {{callee_if_traced}, .has_unnamed = options->like_strace};
    options_traced_syscalls(options, &traced.set);
    return engine_install_seccomp_filter(&traced.source, error);
}

static _Noreturn void give_up(const struct options *options, const struct error *error, int status)
{
    show_error(options, error);
    _exit(status);
}

void command_run(const struct options *options, int link)
{
    struct error error;
    if (options->user && !become_user(options->user, &error))
        give_up(options, &error, EXIT_FAILURE);
    change_environment(options);
    if (options->argv0)
        options->command[0] = (char *)options->argv0;
    if (!handshake_await_engine(link))
        _exit(EXIT_FAILURE);
    if (options->engine.seccomp_filtered && !install_filter(options, &error))
        give_up(options, &error, EXIT_FAILURE);

    execve(options->program, options->command, environ);
    if (options->like_strace)
        error_set_errno(&error, "exec");
    else
        error_set_errno(&error, "cannot run %s", options->program);
    give_up(options, &error, command_failure_status(options, &error));
}
