/* --system --watch: a list from /proc. Enter runs --watch on one process, as a child of this. */
#include "base/clock.h"
#include "watch/draw.h"
#include "watch/terminal.h"
#include "watch/view.h"

#include <locale.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define FIRST_INTERVAL (500 * NS_PER_MS)

enum {
    CHORE_PERIOD_MS = 100,
    DEFAULT_TEXT_ROWS = 20,
};

static const char heading[] = "xtrace  the whole machine";

struct lister {
    struct session *session;
    struct readings readings;
    struct screen screen;
    struct terminal *terminal; /* NULL for text */
    sigset_t given_mask;
    int signals; /* a signalfd */
    uint64_t next_refresh;
    bool is_finished;
};

static void refresh(struct lister *lister, uint64_t wait)
{
    lister->readings.now = clock_now();
    lister->next_refresh = lister->readings.now + wait;
    if (lister->screen.is_paused)
        return;
    process_list_read(&lister->readings.processes);
    screen_refresh(&lister->screen, &lister->readings);
}

static void begin_rates(struct lister *lister)
{
    uint64_t interval = lister->session->options->interval;
    screen_restart_rates(&lister->screen);
    refresh(lister, lister->terminal ? min_u64(interval, FIRST_INTERVAL) : interval);
}

/* Waits for a signal or for `fd`, and returns whether that is readable. */
static bool await(struct lister *lister, int fd, int milliseconds)
{
    struct pollfd wakers[] = {{fd, POLLIN}, {lister->signals, POLLIN}};
    poll(wakers, COUNT_OF(wakers), milliseconds);
    for (struct signalfd_siginfo info; read(lister->signals, &info, sizeof info) > 0;)
        lister->is_finished |= info.ssi_signo != SIGCHLD && info.ssi_signo != SIGWINCH;
    return wakers[0].revents;
}

static _Noreturn void become_watch(const struct lister *lister, pid_t pid, pid_t parent)
{
    struct options options = *lister->session->options;
    options.system = options.without_engine = false;
    options.pids = (pid_list){&pid, 1};
    options.duration = 0;
    sigprocmask(SIG_SETMASK, &lister->given_mask, NULL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    _exit(getppid() == parent ? options.run(&options) : EXIT_FAILURE);
}

static bool watch_process(struct lister *lister, pid_t pid)
{
    pid_t self = getpid(), child = fork();
    if (child == 0)
        become_watch(lister, pid, self);
    int status = EXIT_FAILURE;
    while (child > 0 && waitpid(child, &status, WNOHANG) == 0) {
        await(lister, -1, -1);
        if (lister->is_finished)
            kill(child, SIGTERM);
    }
    return status == 0;
}

static void open_process(struct lister *lister, pid_t pid)
{
    terminal_give_back(lister->terminal);
    if (watch_process(lister, pid) || lister->is_finished)
        return;
    fputs("Press Enter to go back to the list.\n", stderr);
    while (!lister->is_finished && !await(lister, terminal_line_fd(lister->terminal), -1))
        continue;
    terminal_discard_keys(lister->terminal);
}

static void take_key(struct lister *lister, int key)
{
    struct screen *screen = &lister->screen;
    enum screen_change change = screen_take_key(screen, key);
    lister->is_finished |= change == SCREEN_QUIT;
    if (key == KEY_IS_SUSPEND)
        terminal_suspend_job(lister->terminal);
    if (change != SCREEN_MOVED)
        return;
    pid_t chosen = (pid_t)screen_page(screen)->subject.id;
    if (chosen) {
        screen_take_key(screen, KEY_IS_BACKSPACE);
        open_process(lister, chosen);
    }
    begin_rates(lister);
}

static void use_terminal(struct lister *lister)
{
    struct terminal *terminal = lister->terminal;
    lister->is_finished |= terminal_is_gone(terminal);
    terminal_follow_job(terminal);
    for (int key; !lister->is_finished && (key = terminal_read_key(terminal)) != KEY_IS_NONE;)
        take_key(lister, key);
    CLEANUP(canvas_deinit) struct canvas canvas;
    terminal_init_canvas(terminal, &canvas);
    draw_screen(&canvas, &lister->screen, heading, &lister->readings);
    terminal_show(terminal, &canvas);
}

static void write_text(struct lister *lister)
{
    struct session *session = lister->session;
    period_write_heading(session, &(struct period){.end = lister->readings.now});
    draw_as_text(&session->out->text, &lister->screen, heading, &lister->readings,
                 session->options->top ? session->options->top : DEFAULT_TEXT_ROWS);
    stream_flush(session->out);
    lister->is_finished |= session->out->failed;
}

static void list(struct lister *lister)
{
    const struct options *options = lister->session->options;
    lister->readings.started = clock_now();
    uint64_t end = options->duration ? lister->readings.started + options->duration : TIME_NEVER;
    begin_rates(lister);
    for (uint64_t now = 0; !lister->is_finished && now < end;) {
        await(lister, lister->terminal ? terminal_fd(lister->terminal) : -1, CHORE_PERIOD_MS);
        now = clock_now();
        bool is_due = now >= min_u64(lister->next_refresh, end);
        if (is_due)
            refresh(lister, options->interval);
        if (lister->terminal)
            use_terminal(lister);
        else if (is_due)
            write_text(lister);
    }
}

static bool take_over_signals(struct lister *lister, struct error *error)
{
    static const int taken[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGCHLD, SIGWINCH};
    sigset_t set;
    sigemptyset(&set);
    /* Text needs nothing restored, and may be waiting for its reader. */
    for (size_t i = 0; lister->session->options->takes_screen && i < COUNT_OF(taken); i++)
        sigaddset(&set, taken[i]);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &set, &lister->given_mask);
    lister->signals = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
    return lister->signals >= 0 || fail_errno(error, "cannot make a signalfd");
}

static bool run(struct session *session, struct error *error)
{
    struct lister lister = {session, {.armed = PROBES_NONE, .is_as_requested = true}};
    setlocale(LC_CTYPE, "");
    if (!take_over_signals(&lister, error) ||
        (session->options->takes_screen &&
         !(lister.terminal = terminal_open(STDERR_FILENO, getpid(), session->out->color, error))))
        return false;
    screen_init(&lister.screen, &(struct subject){&processes_page});
    list(&lister);
    terminal_close(lister.terminal);
    screen_deinit(&lister.screen);
    process_list_deinit(&lister.readings.processes);
    close(lister.signals);
    return true;
}

const struct view_type machine_watch_view = {
    .name = "--system --watch",
    .shows_notices = true,
    .run_alone = run,
};
