#include "watch/view.h"

#include "base/clock.h"
#include "base/intern.h"
#include "host/procfs.h"
#include "views/message.h"
#include "views/playback.h"
#include "watch/draw.h"
#include "watch/instruments.h"
#include "watch/page_needs.h"
#include "watch/terminal.h"

#include <locale.h>
#include <unistd.h>

/* For a page's first rates. */
#define FIRST_INTERVAL (500 * NS_PER_MS)
/* How much a page shows that is opened at the end of a replay. */
#define LOOK_BACK (5 * NS_PER_SECOND)
/* How often to see to what could not be done at once, and whether the job has moved. */
#define CHORE_PERIOD (100 * NS_PER_MS)

enum {
    DEFAULT_TEXT_ROWS = 7,
    NOTICE_LIMIT = 200,
    /* Refreshing takes no more than one part in this many of the time. */
    REFRESH_SPACING = 10,
};

struct watcher {
    struct view view;
    struct sink sink;
    struct session *session;
    struct instruments instruments;
    struct screen screen;
    struct buffer heading;
    struct terminal *terminal; /* NULL for text */
    pid_t job;                 /* the front process */
    uint64_t next_refresh, next_chores;
    uint64_t refresh_cost; /* of the latest */
    bool needs_drawing, has_written, was_interrupted;
};

static struct watcher *watch_of(struct view *view)
{
    return CONTAINER_OF(view, struct watcher, view);
}

static void say(const struct watcher *watch, const char *text)
{
    add_message(&watch->session->messages->text, watch->session->options, text);
}

static void take_notice(struct watcher *watch, const char *text)
{
    __auto_type notices = &watch->instruments.readings.notices;
    if (!watch->terminal)
        say(watch, text);
    if (!watch->terminal || notices->count > NOTICE_LIMIT)
        return;
    text = intern(notices->count < NOTICE_LIMIT ? text : "any later notices are left out");
    vec_for_each (known, notices)
        if (*known == text)
            return;
    vec_push(notices, text);
    watch->needs_drawing = true;
}

static void accept(struct sink *sink, const struct event *event)
{
    struct watcher *watch = CONTAINER_OF(sink, struct watcher, sink);
    if (event->type == EVENT_NOTICE)
        take_notice(watch, event->notice);
    else
        sink_send(&watch->instruments.router.sink, event);
}

static void prepare(struct view *view, struct callee *callee)
{
    instruments_prepare(&watch_of(view)->instruments, callee);
}

/* The first process, and how many more there are. It stays as it is once they have all gone. */
static void name_targets(struct watcher *watch)
{
    const struct thread_time *first = NULL;
    size_t others = 0;
    vec_for_each (time, &watch->instruments.readings.threads.threads) {
        if (time->thread && time->thread->tid == time->thread->pid) {
            others += first != NULL;
            first = first ? first : time;
        }
    }
    if (!first)
        return;
    watch->heading.length = 0;
    buffer_printf(&watch->heading, "xtrace  %d %s", first->thread->pid, first->comm);
    if (others)
        buffer_printf(&watch->heading, " and %zu more", others);
}

static void refresh(struct watcher *watch)
{
    const struct page *page = screen_page(&watch->screen);
    instruments_read(&watch->instruments, page && page->subject.type->needs_regions);
    screen_refresh(&watch->screen, &watch->instruments.readings);
    instruments_go_on(&watch->instruments);
    name_targets(watch);
    watch->needs_drawing = true;
}

/* Thousands of threads take long to read, and meanwhile none of their stops is handled. */
static void refresh_in_turn(struct watcher *watch)
{
    uint64_t start = clock_now();
    if (!watch->screen.is_paused &&
        instruments_now(&watch->instruments) > watch->instruments.readings.now)
        refresh(watch);
    /* The lesser of two, as one that had to read a file's symbols says nothing of the next. */
    uint64_t cost = clock_now() - start, usual_cost = min_u64(cost, watch->refresh_cost);
    watch->refresh_cost = cost;
    watch->next_refresh =
        start + max_u64(watch->session->options->interval, REFRESH_SPACING * usual_cost);
}

static void begin_rates(struct watcher *watch)
{
    screen_restart_rates(&watch->screen);
    refresh(watch);
    watch->next_refresh = clock_now() + min_u64(FIRST_INTERVAL, watch->session->options->interval);
}

static bool arm(struct watcher *watch)
{
    return instruments_arm(&watch->instruments, screen_request(&watch->screen));
}

static void draw(struct watcher *watch)
{
    if (!watch->terminal || !watch->needs_drawing)
        return;
    CLEANUP(canvas_deinit) struct canvas canvas;
    terminal_init_canvas(watch->terminal, &canvas);
    draw_screen(&canvas, &watch->screen, buffer_text(&watch->heading),
                &watch->instruments.readings);
    watch->needs_drawing = !terminal_show(watch->terminal, &canvas);
}

static void follow_job(struct watcher *watch)
{
    if (terminal_is_gone(watch->terminal))
        session_finish(watch->session);
    watch->needs_drawing |= !terminal_follow_job(watch->terminal);
    watch->view.fd = terminal_fd(watch->terminal);
}

static void tick(struct view *view, uint64_t now)
{
    struct watcher *watch = watch_of(view);
    uint64_t next = instruments_tick(&watch->instruments, now);
    if (watch->terminal && now >= watch->next_refresh) {
        refresh_in_turn(watch);
        watch->next_chores = now;
    }
    if (now >= watch->next_chores) {
        watch->next_chores = now + CHORE_PERIOD;
        if (arm(watch) && !watch->screen.is_paused)
            begin_rates(watch);
        if (watch->terminal)
            follow_job(watch);
        draw(watch);
    }
    view->next_tick = min_u64(next, watch->next_chores);
}

static void start_readings(struct watcher *watch, uint64_t now)
{
    const struct playback *playback = watch->session->playback;
    struct readings *readings = &watch->instruments.readings;
    readings->started = playback ? playback->start : now;
    readings->now = now;
    readings->length = playback ? max_u64(playback->end - playback->start, 1) : 0;
}

/* Totals start again from there. The pane that is open stays so, without the pages over it. */
static void seek(struct watcher *watch, int key)
{
    struct playback *playback = watch->session->playback;
    struct screen before = watch->screen;
    struct readings *readings = &watch->instruments.readings;
    uint64_t step = (key == '<' || key == '>' ? 5 : 60) * NS_PER_SECOND;
    screen_deinit(&watch->screen);
    screen_init(&watch->screen, NULL);
    watch->screen.chosen_pane = before.chosen_pane;
    watch->screen.notices_seen = before.notices_seen;
    arm(watch);
    __auto_type notices = readings->notices;
    readings->notices = (__typeof__(notices)){0};
    instruments_deinit(&watch->instruments);
    instruments_init(&watch->instruments, watch->session);
    readings->notices = notices;
    if (before.pages.count)
        screen_take_key(&watch->screen, KEY_IS_ENTER);
    arm(watch);
    playback->seek(playback,
                   key == '<' || key == '[' ? excess(playback->now, step) : playback->now + step);
    start_readings(watch, playback->now);
    begin_rates(watch);
    playback->step(playback);
    refresh(watch);
    watch->screen.is_paused = before.is_paused;
}

/* A page shows what happens once it is open, and at the end of a replay nothing more will. */
static void play_the_end_again(struct watcher *watch)
{
    struct playback *playback = watch->session->playback;
    instruments_start_afresh(&watch->instruments);
    arm(watch);
    playback->seek(playback, excess(playback->end, LOOK_BACK));
    start_readings(watch, playback->now);
    begin_rates(watch);
    while (playback->now < playback->end)
        playback->step(playback);
    refresh(watch);
}

static void take_key(struct watcher *watch, int key)
{
    watch->needs_drawing = true;
    watch->was_interrupted |= key == KEY_IS_INTERRUPT;
    struct playback *playback = watch->session->playback;
    if (playback && !watch->screen.is_typing_filter && key > 0 && key <= '~' &&
        strchr("<>[]", key)) {
        seek(watch, key);
        return;
    }
    enum screen_change change = screen_take_key(&watch->screen, key);
    if (playback)
        playback->is_paused = watch->screen.is_paused;
    if (key == KEY_IS_SUSPEND)
        terminal_suspend_job(watch->terminal);
    if (change == SCREEN_MOVED && playback && playback->now >= playback->end) {
        play_the_end_again(watch);
    } else if (change == SCREEN_MOVED) {
        arm(watch);
        begin_rates(watch);
    } else if (change == SCREEN_QUIT) {
        terminal_give_back(watch->terminal);
        session_finish(watch->session);
        watch->view.next_tick = 0;
    }
}

static void read_keys(struct view *view)
{
    struct watcher *watch = watch_of(view);
    follow_job(watch);
    for (int key; (key = terminal_read_key(watch->terminal)) != KEY_IS_NONE;)
        take_key(watch, key);
    view->fd = terminal_fd(watch->terminal);
    draw(watch);
}

static void signalled(struct view *view, int signal)
{
    watch_of(view)->needs_drawing |= signal == SIGWINCH;
    draw(watch_of(view));
}

static void start(struct view *view, uint64_t now)
{
    struct watcher *watch = watch_of(view);
    start_readings(watch, now);
    begin_rates(watch);
    view->next_tick = clock_now();
}

static void write_text(struct watcher *watch, const struct period *period)
{
    struct session *session = watch->session;
    period_write_heading(session, period);
    draw_as_text(&session->out->text, &watch->screen, buffer_text(&watch->heading),
                 &watch->instruments.readings,
                 session->options->top ? session->options->top : DEFAULT_TEXT_ROWS);
    watch->has_written = true;
}

static void stop(struct view *view)
{
    struct watcher *watch = watch_of(view);
    const struct readings *readings = &watch->instruments.readings;
    /* The rates of a sliver of a period would mislead. */
    if (!watch->terminal &&
        (!watch->has_written || instruments_now(&watch->instruments) - readings->now >
                                    watch->session->options->interval / 2)) {
        refresh(watch);
        write_text(watch, &(struct period){.end = readings->now});
    }
    if (watch->terminal)
        terminal_give_back(watch->terminal);
}

static void close_screen(struct watcher *watch)
{
    terminal_close(watch->terminal);
    watch->terminal = NULL;
    vec_for_each (notice, &watch->instruments.readings.notices)
        say(watch, *notice);
}

static void see_to_command(const struct watcher *watch)
{
    pid_t command = watch->session->command, group = getpgid(watch->job);
    if (!command || watch->session->playback || strchr("?ZX", procfs_state(command, NULL)))
        return;
    if (watch->was_interrupted && group > 0) {
        killpg(group, SIGINT);
    } else {
        AUTO_FREE char *text =
            xasprintf("detached from %d (%s), which runs on", command, procfs_comm(command));
        say(watch, text);
    }
}

static void report(struct view *view, const struct period *period)
{
    struct watcher *watch = watch_of(view);
    if (!watch->terminal && !period->is_last) {
        refresh(watch);
        write_text(watch, period);
    } else if (watch->terminal && period->is_last) {
        close_screen(watch);
        see_to_command(watch);
    }
}

static void destroy(struct view *view)
{
    struct watcher *watch = watch_of(view);
    if (watch->terminal)
        close_screen(watch);
    screen_deinit(&watch->screen);
    instruments_deinit(&watch->instruments);
    buffer_deinit(&watch->heading);
    free(watch);
}

static struct view *create(struct session *session, struct error *error)
{
    struct terminal *terminal = NULL;
    /* A replay has no front process. */
    pid_t job = session->playback ? getpid() : getppid();
    setlocale(LC_CTYPE, "");
    if (session->options->takes_screen) {
        terminal = terminal_open(STDERR_FILENO, job, session->out->color, error);
        if (!terminal)
            return NULL;
        if (!session->playback)
            terminal_leave_job_control(terminal);
    }
    struct watcher *watch = NEW(struct watcher);
    *watch = (struct watcher){
        .view = {.sink = &watch->sink,
                 .events = ALL_EVENTS,
                 .prepare = prepare,
                 .start = start,
                 .tick = tick,
                 .ready = read_keys,
                 .fd = -1,
                 .signalled = signalled,
                 .stop = stop,
                 .report = report,
                 .destroy = destroy},
        .sink = {accept},
        .session = session,
        .terminal = terminal,
        .job = job,
    };
    instruments_init(&watch->instruments, session);
    watch->view.region_guide = allocations_guide(watch->instruments.readings.allocations);
    screen_init(&watch->screen, NULL);
    return &watch->view;
}

static bool check(const struct options *options, const struct output *output UNUSED,
                  struct error *error)
{
    if (options->daemon || options->engine.seccomp_filtered || options->injections.count)
        return fail(error, "--watch cannot be used with -D, --seccomp-bpf or --inject");
    return !options->system || !options->command ||
           fail(error, "--system --watch lists every process, and starts no command");
}

static void needs(const struct options *options, enum output_format format UNUSED,
                  struct needs *needs)
{
    struct error never;
    watch_needs(options, &(struct probe_request){PROBES_SYSCALLS}, needs, &never);
}

static const struct view_type watch_view = {
    .name = "--watch",
    .examples = "  xtrace --watch -p PID\n      all about it, live\n"
                "  xtrace --system --watch\n      every process; Enter opens one\n",
    .formats = FORMAT_BIT(FORMAT_TEXT),
    .honours = USE_TOP | USE_RATE | USE_INTERVAL | USE_CAPACITY,
    .refusals = REFUSALS({USE_CALLS | USE_BY | USE_HISTOGRAM,
                          "--watch chooses its own calls, and takes no selector, filter, --by or "
                          "--histogram; press / in it to filter"}),
    .shows_notices = true,
    .runs_by_itself = true,
    .steers = true,
    .takes_system = true,
    .takes_pid = true,
    .default_interval = NS_PER_SECOND,
    .under_system = &machine_watch_view,
    .check = check,
    .needs = needs,
    .create = create,
};

static const struct option_row rows[] = {
    {0, "watch", NULL, "show it all live, on one screen with drill-down", .view = &watch_view},
};

OPTION_GROUP(watch_options, "How to show it", rows);
