#include "cli/front/front.h"

#include "base/descriptors.h"
#include "cli/front/command.h"
#include "cli/front/held_output.h"
#include "cli/front/job.h"
#include "host/own_procfs.h"
#include "host/procfs.h"
#include "session/destination.h"
#include "session/own_process.h"
#include "session/replay.h"
#include "session/replay_needs.h"
#include "session/session.h"
#include "views/message.h"
#include "views/record/view.h"
#include "views/view.h"
#include "watch/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    COMMAND_END,
    ENGINE_END
};

struct front {
    const struct options *options;
    struct destinations outputs;
    struct held_output held;
    struct termios modes; /* of the terminal, if a view takes it */
    int link[2];          /* between the command and the engine, or -1 */
    /* What the command inherits in place of the front's own. */
    sigset_t given_mask;
    struct sigaction given_child_action;

    sigset_t awaited;
    pid_t engine, command, reader; /* each 0 once it has ended */
    int engine_status, command_status;
    bool has_left; /* the engine ended before the command did */
    struct job job;
    int owed_signal;   /* for the command, once the engine has let go of it */
    int ending_signal; /* that made the engine detach */
};

/* So that no descriptor of xtrace's is taken for a standard one. The command finds them closed. */
static void fill_standard_descriptors(void)
{
    int fd;
    while ((fd = open("/dev/null", O_RDWR | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
        ;
    if (fd >= 0)
        close(fd);
}

/* The command's neighbours in a pipeline must see it close its end. */
static void let_go_of(int fd)
{
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null >= 0) {
        dup2(null, fd);
        close(null);
    }
}

static bool is_ignored(int signal)
{
    struct sigaction action;
    return sigaction(signal, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

static void take_over_signals(struct front *front)
{
    static const int always[] = {SIGCHLD, SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGWINCH};
    sigemptyset(&front->awaited);
    for (size_t i = 0; i < COUNT_OF(always); i++)
        sigaddset(&front->awaited, always[i]);
    if (front->options->like_strace) {
        sigaddset(&front->awaited, SIGPIPE);
        sigaddset(&front->awaited, SIGALRM);
    }
    if (!is_ignored(SIGHUP)) /* as under nohup */
        sigaddset(&front->awaited, SIGHUP);
    if (front->options->command || front->options->interruptible == INTERRUPT_NEVER_TSTP) {
        sigaddset(&front->awaited, SIGTSTP);
        sigaddset(&front->awaited, SIGTTIN);
        sigaddset(&front->awaited, SIGTTOU);
    }
    sigset_t blocked = front->awaited;
    sigaddset(&blocked, SIGCONT);
    sigaddset(&blocked, SIGPIPE);
    sigprocmask(SIG_BLOCK, &blocked, &front->given_mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &front->given_child_action);
}

static _Noreturn void become_command(struct front *front)
{
    sigaction(SIGCHLD, &front->given_child_action, NULL);
    sigprocmask(SIG_SETMASK, &front->given_mask, NULL);
    held_output_redirect(&front->held);
    command_run(front->options, front->link[COMMAND_END]);
}

static bool use_own_procfs(const struct options *options)
{
    struct error error;
    if (own_procfs_ensure(&error))
        return true;
    show_error(options, &error);
    return false;
}

/* As /dev/stdout does. `path` may be NULL. */
static bool leads_to_descriptor(const char *path, int fd)
{
    struct stat named, held;
    return path && stat(path, &named) == 0 && fstat(fd, &held) == 0 &&
           named.st_dev == held.st_dev && named.st_ino == held.st_ino;
}

/* `parent` is 0 under -D, where there is no front to outlive. */
static int become_engine(struct front *front, pid_t parent)
{
    const struct options *options = front->options;
    prctl(PR_SET_NAME, "xt-engine");
    if (options->daemon == DAEMON_SESSION)
        setsid();
    else if (options->daemon != DAEMON_GRANDCHILD)
        setpgid(0, 0);
    if (parent) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        if (getppid() != parent)
            return EXIT_FAILURE;
    }
    if (options->command)
        close(front->link[COMMAND_END]);
    let_go_of(STDIN_FILENO);
    if (!destinations_find(&front->outputs, STDOUT_FILENO) &&
        !leads_to_descriptor(record_settings(options)->path, STDOUT_FILENO))
        let_go_of(STDOUT_FILENO);
    if (!use_own_procfs(options))
        return EXIT_FAILURE;
    return session_run(options, &front->outputs, front->link[ENGINE_END]);
}

static int fail_to_start(const struct options *options)
{
    struct error error;
    error_set_errno(&error, "cannot start a process");
    show_error(options, &error);
    return EXIT_FAILURE;
}

/* -D: this process becomes the command, and the engine is nobody's child. */
static int run_daemonized(struct front *front)
{
    pid_t middle = fork();
    if (middle < 0)
        return fail_to_start(front->options);
    if (middle == 0) {
        pid_t engine = fork();
        if (engine == 0)
            return become_engine(front, 0);
        _exit(engine < 0 ? fail_to_start(front->options) : EXIT_SUCCESS);
    }
    waitpid(middle, NULL, 0);
    /* The command must not find that child's SIGCHLD pending. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    close(front->link[ENGINE_END]);
    become_command(front);
}

/* One that was made with CLONE_PARENT, or that this process had before it ran xtrace. */
static void mention_stranger(const struct options *options, pid_t child)
{
    struct error note;
    error_set(&note, 0, "Exit of unknown pid %d ignored", child);
    if (options->like_strace && !options->engine.follow_forks && !(options->quiet & QUIET_EXIT))
        show_error(options, &note);
}

/* strace waits for a command that it has let go of only if that was at an exec. */
static bool awaits_command(const struct front *front)
{
    const struct options *options = front->options;
    bool is_cut_short = front->ending_signal || options->syscall_limit;
    return front->command && !(options->like_strace && front->has_left && is_cut_short);
}

static void reap(struct front *front)
{
    int status;
    for (pid_t child; (child = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
        if (WIFSTOPPED(status)) {
            /* strace stops only with the whole job. */
            bool is_alone = front->options->like_strace && WSTOPSIG(status) == SIGSTOP;
            if (child == front->command && !is_alone)
                job_stop(&front->job, WSTOPSIG(status));
        } else if (child == front->command) {
            front->command = 0;
            front->command_status = status;
        } else if (child == front->engine) {
            front->engine = 0;
            front->has_left = WIFEXITED(status) && WEXITSTATUS(status) == SESSION_LEFT_COMMAND;
            front->engine_status = front->has_left ? 0 : status;
            if (WIFSIGNALED(status) && front->options->takes_screen)
                terminal_recover(STDERR_FILENO, &front->modes);
        } else if (child == front->reader) {
            front->reader = 0;
        } else if (!job_child_ended(&front->job, child)) {
            mention_stranger(front->options, child);
        }
    }
    if (!front->engine && front->command && front->owed_signal) {
        kill(front->command, front->owed_signal);
        front->owed_signal = 0;
    }
}

static void tell(pid_t child, int signal)
{
    if (child)
        kill(child, signal);
}

static void relay_termination(struct front *front, int signal)
{
    bool shared = front->command && job_shared_signal(&front->job, signal);
    if (front->options->interruptible >= INTERRUPT_NEVER)
        return;
    /* A filtered command cannot run on without its tracer. */
    bool inseparable =
        front->command && front->options->engine.seccomp_filtered && !front->options->like_strace;
    if (shared) {
        tell(front->engine, SIGNAL_DETACH_IF_STALLED);
    } else if (front->engine && !inseparable) {
        tell(front->engine, SIGTERM);
        front->ending_signal = signal;
        /* There strace dies before it can pass the signal on. */
        if (!front->options->like_strace || front->options->interruptible != INTERRUPT_ANYWHERE)
            front->owed_signal = signal;
    } else {
        tell(front->command, signal);
    }
}

/* strace outlives these, and passes none of them on. */
static bool is_dropped(const struct options *options, int signal)
{
    return options->like_strace &&
           (signal == SIGALRM || signal == SIGTTIN || signal == SIGTTOU ||
            (signal == SIGTSTP && options->interruptible == INTERRUPT_NEVER_TSTP));
}

static void relay(struct front *front, int signal)
{
    if (is_dropped(front->options, signal)) {
        if (signal != SIGALRM && front->command)
            job_shared_signal(&front->job, signal); /* so that the witness forgets it */
        return;
    }
    switch (signal) {
    case SIGCHLD:
        reap(front);
        break;
    case SIGUSR1:
    case SIGWINCH:
        tell(front->engine, signal);
        break;
    case SIGTSTP:
    case SIGTTIN:
    case SIGTTOU:
        if (front->command && !job_shared_signal(&front->job, signal))
            tell(front->command, signal);
        else if (!front->command && front->options->interruptible != INTERRUPT_NEVER_TSTP)
            raise_by_default(signal);
        break;
    default:
        relay_termination(front, signal);
    }
}

static int conclude(const struct front *front)
{
    if (WIFSIGNALED(front->engine_status)) {
        struct error error;
        error_set(&error, 0, "the engine process died: %s",
                  strsignal(WTERMSIG(front->engine_status)));
        show_error(front->options, &error);
    }
    if (front->engine_status != 0)
        return EXIT_FAILURE;
    const struct options *options = front->options;
    bool like_strace = options->like_strace;
    bool left_by_plan =
        front->has_left && (options->engine.detach_at_exec || options->syscall_limit);
    int status = like_strace && left_by_plan ? 0 : front->command_status;
    int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    /* strace dies of the signal that made it detach. */
    if (like_strace && front->ending_signal)
        signal = front->ending_signal;
    if (!signal)
        return WEXITSTATUS(status);
    /* A core file of xtrace's would overwrite the command's. */
    prctl(PR_SET_DUMPABLE, 0);
    raise_by_default(signal);
    return 128 + signal;
}

static void start_command(struct front *front)
{
    close(front->link[ENGINE_END]);
    front->command = fork();
    if (front->command == 0)
        become_command(front);
    close(front->link[COMMAND_END]);
    if (front->command > 0) {
        job_init(&front->job, front->command);
    } else {
        fail_to_start(front->options); /* the engine finds the link closed, and fails */
        front->command = 0;
    }
}

static int run_in_front(struct front *front)
{
    pid_t self = getpid();
    front->engine = fork();
    if (front->engine < 0)
        return fail_to_start(front->options);
    if (front->engine == 0)
        return become_engine(front, self);
    destinations_close(&front->outputs);
    held_output_leave_to_engine(&front->held);
    if (front->options->command)
        start_command(front);
    let_go_of(STDIN_FILENO);
    let_go_of(STDOUT_FILENO);
    descriptors_close_inherited();

    reap(front); /* the reader may have ended before SIGCHLD was blocked */
    while (front->engine || awaits_command(front) || front->reader) {
        int signal = sigwaitinfo(&front->awaited, NULL);
        if (signal > 0)
            relay(front, signal);
    }
    job_deinit(&front->job);
    held_output_finish(&front->held);
    return conclude(front);
}

int front_run(struct options *options)
{
    struct front front = {.options = options, .held = NO_HELD_OUTPUT, .link = {-1, -1}};
    struct error error;
    if (options->player && !replay_check_needs(options, options->player, &error)) {
        show_error(options, &error);
        return EXIT_FAILURE;
    }
    if (options->command && !options->player && !command_find(options, &error)) {
        /* strace has made its output by then, and a script may go on to read it. */
        if (options->like_strace)
            destinations_open(&front.outputs, options, &error);
        show_error(options, &error);
        return command_failure_status(options, &error);
    }
    if (options->command)
        descriptors_note_inherited();
    if (options->pids.count && !options->player)
        options->attached_command = command_of_process(options->pids.items[0]);
    fill_standard_descriptors();
    if (!destinations_open(&front.outputs, options, &error)) {
        show_error(options, &error);
        return EXIT_FAILURE;
    }
    front.reader = front.outputs.reader;
    if (options->player || options->core ||
        view_to_run(options, options->views.items[0])->run_alone) {
        int status = options->player           ? replay_run(options, &front.outputs)
                     : options->core           ? session_run_core(options, &front.outputs)
                     : use_own_procfs(options) ? session_run_alone(options, &front.outputs)
                                               : EXIT_FAILURE;
        if (front.reader)
            waitpid(front.reader, NULL, 0);
        return status;
    }
    take_over_signals(&front);
    if (options->takes_screen)
        tcgetattr(STDERR_FILENO, &front.modes);
    if (options->command && options->takes_screen && !held_output_start(&front.held))
        return fail_to_start(options);
    if (options->command && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, front.link) != 0)
        return fail_to_start(options);
    return options->daemon ? run_daemonized(&front) : run_in_front(&front);
}
