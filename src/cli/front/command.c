#include "cli/front/command.h"

#include "base/intern.h"
#include "session/selection.h"
#include "views/message.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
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

static int search_path(const char *name, const char **program)
{
    const char *folders = getenv("PATH");
    AUTO_FREE char *copy = xstrdup(folders ? folders : "/bin:/usr/bin");
    int problem = ENOENT;
    for (char *rest = copy, *folder; (folder = strsep(&rest, ":"));) {
        AUTO_FREE char *path = xasprintf("%s/%s", *folder ? folder : ".", name);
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

bool command_find(struct options *options, struct error *error)
{
    const char *name = options->command[0];
    bool is_path = strchr(name, '/');
    options->program = intern(name);
    int problem = is_path ? check_program(name) : search_path(name, &options->program);
    if (problem)
        error_set(error, problem, "cannot run %s: %s", name,
                  problem == ENOENT && !is_path ? "command not found" : strerror(problem));
    return !problem;
}

static bool become_user(const char *user, struct error *error)
{
    unsigned uid, gid;
    bool grouped;
    const char *colon = strchr(user, ':');
    if (colon) {
        AUTO_FREE char *first = xstrndup(user, (size_t)(colon - user));
        if (!parse_unsigned(first, 0, &uid, error) || !parse_unsigned(colon + 1, 0, &gid, error))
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

static void send_pid(int link)
{
    pid_t self = getpid();
    send(link, &self, sizeof self, MSG_NOSIGNAL);
}

static bool receive_pid(int link, pid_t *pid)
{
    return TEMP_FAILURE_RETRY(recv(link, pid, sizeof *pid, MSG_WAITALL)) == sizeof *pid;
}

static bool wait_for_engine(int link)
{
    pid_t engine;
    if (!receive_pid(link, &engine))
        return false;
    /* Yama lets a process trace only its descendants. Without Yama this fails, harmlessly. */
    prctl(PR_SET_PTRACER, engine);
    send_pid(link);
    return receive_pid(link, &engine);
}

static bool install_filter(const struct options *options, struct error *error)
{
    struct selection *selection = selection_create(options, NULL, NULL, 0);
    return engine_install_seccomp_filter(selection_syscalls(selection), error);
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
    if (!wait_for_engine(link))
        _exit(EXIT_FAILURE);
    if (options->engine.seccomp_filtered && !install_filter(options, &error))
        give_up(options, &error, EXIT_FAILURE);

    execve(options->program, options->command, environ);
    error_set_errno(&error, "cannot run %s", options->program);
    give_up(options, &error, error.code == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

bool command_greet(int link, pid_t *command, struct error *error)
{
    send_pid(link);
    return receive_pid(link, command) || fail(error, "%s", "");
}

void command_release(int link)
{
    send_pid(link);
    close(link);
}
