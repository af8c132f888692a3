/* ncurses writes to a file in memory, and this passes that on. So the modes are set here too. */
#include "watch/terminal.h"

#include "base/clock.h"
#include "host/procfs.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <term.h>
#include <unistd.h>

/* For a job to stop, if it is going to. */
#define SUSPENSION_GRACE (500 * NS_PER_MS)

enum {
    ESCAPE_WAIT_MS = 25,
    CLOSING_PATIENCE_MS = 1000,
    LARGEST_SIDE = 1000,
};

struct terminal {
    FILE *keys; /* the terminal itself, opened anew so that it alone is non-blocking */
    FILE *drawn;
    SCREEN *screen;
    struct buffer backlog;
    pid_t job;
    bool controls_job, is_taken, has_color;
    uint64_t suspended_until;
    struct termios usual, raw;
};

static const struct look {
    attr_t attributes;
    short color;
} looks[STYLE_COUNT] = {
    [STYLE_FAINT] = {A_DIM},
    [STYLE_STRONG] = {A_BOLD},
    [STYLE_TITLE] = {A_BOLD, COLOR_CYAN},
    [STYLE_CHOSEN] = {A_REVERSE},
    [STYLE_TREND] = {A_NORMAL, COLOR_GREEN},
    [STYLE_WARNING] = {A_BOLD, COLOR_YELLOW},
};

bool terminal_is_screen(int fd)
{
    const char *name = getenv("TERM");
    return isatty(fd) && name && *name && strcmp(name, "dumb") != 0;
}

/* Returns whether everything has gone. */
static bool pass_on(struct terminal *terminal)
{
    struct buffer *backlog = &terminal->backlog;
    int drawn = fileno(terminal->drawn);
    fflush(terminal->drawn);
    off_t size = lseek(drawn, 0, SEEK_CUR);
    if (size > 0 && pread(drawn, buffer_room(backlog, (size_t)size), (size_t)size, 0) == size)
        backlog->length += (size_t)size;
    lseek(drawn, 0, SEEK_SET);
    if (!backlog->length)
        return true;
    ssize_t wrote = write(fileno(terminal->keys), backlog->data, backlog->length);
    size_t done = wrote >= 0 ? (size_t)wrote : errno == EAGAIN ? 0 : backlog->length;
    backlog->length -= done;
    memmove(backlog->data, backlog->data + done, backlog->length);
    return !backlog->length;
}

static void choose_colors(struct terminal *terminal)
{
    terminal->has_color &= has_colors() && start_color() == OK && use_default_colors() == OK;
    for (short style = 0; terminal->has_color && style < STYLE_COUNT; style++)
        if (looks[style].color)
            init_pair(style, looks[style].color, -1);
}

static bool can_move_cursor(int fd)
{
    int status;
    if (setupterm(NULL, fd, &status) != OK)
        return false;
    bool can = tigetstr("cup") != NULL;
    del_curterm(cur_term);
    return can;
}

/* Without the signal handlers that ncurses would set. */
static SCREEN *new_screen(const struct terminal *terminal)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGTSTP, SIGWINCH};
    struct sigaction actions[COUNT_OF(signals)];
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaction(signals[i], NULL, &actions[i]);
    SCREEN *screen = newterm(NULL, terminal->drawn, terminal->keys);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaction(signals[i], &actions[i], NULL);
    return screen;
}

/* Keys typed before the terminal has changed mode come in a form that terminfo leaves out. */
static void define_cursor_keys(void)
{
    static const struct {
        char letter;
        int code;
    } keys[] = {{'A', KEY_UP},   {'B', KEY_DOWN}, {'C', KEY_RIGHT},
                {'D', KEY_LEFT}, {'H', KEY_HOME}, {'F', KEY_END}};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char sequence[] = {KEY_IS_ESCAPE, '[', keys[i].letter, '\0'};
        if (!key_defined(sequence))
            define_key(sequence, keys[i].code);
    }
}

static bool start_curses(struct terminal *terminal, struct error *error)
{
    int drawn = memfd_create("screen", MFD_CLOEXEC);
    if (drawn < 0 || !(terminal->drawn = fdopen(drawn, "w")))
        return fail_errno(error, "cannot make a file in memory for the screen");
    if (!can_move_cursor(drawn) || !(terminal->screen = new_screen(terminal)))
        return fail(error,
                    "cannot draw on a terminal of type '%s'; set TERM to one that terminfo "
                    "describes, or add -o FILE for plain text",
                    getenv("TERM"));
    choose_colors(terminal);
    noecho();
    cbreak();
    nodelay(stdscr, true);
    keypad(stdscr, true);
    define_cursor_keys();
    leaveok(stdscr, true);
    typeahead(-1);
    set_escdelay(ESCAPE_WAIT_MS);
    curs_set(0);
    /* The first refresh will take the screen again, and only that is passed on. */
    endwin();
    fflush(terminal->drawn);
    lseek(drawn, 0, SEEK_SET);
    return true;
}

struct terminal *terminal_open(int fd, pid_t job, bool has_color, struct error *error)
{
    struct terminal *terminal = NEW(struct terminal);
    *terminal =
        (struct terminal){.job = job, .has_color = has_color, .controls_job = tcgetsid(fd) >= 0};
    /* After su, the terminal can be opened only by that name. */
    AUTO_FREE char *path =
        terminal->controls_job ? xstrdup("/dev/tty") : xasprintf("/proc/self/fd/%d", fd);
    int own = open(path, O_RDWR | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (own < 0 || !(terminal->keys = fdopen(own, "r")))
        error_set_errno(error, "cannot open the terminal as %s", path);
    else if (start_curses(terminal, error))
        return terminal;
    terminal_close(terminal);
    return NULL;
}

void terminal_close(struct terminal *terminal)
{
    if (!terminal)
        return;
    if (terminal->screen) {
        terminal_give_back(terminal);
        struct pollfd room = {.fd = fileno(terminal->keys), .events = POLLOUT};
        while (terminal->backlog.length && poll(&room, 1, CLOSING_PATIENCE_MS) > 0)
            pass_on(terminal);
        delscreen(terminal->screen);
    }
    if (terminal->drawn)
        fclose(terminal->drawn);
    if (terminal->keys)
        fclose(terminal->keys);
    buffer_deinit(&terminal->backlog);
    free(terminal);
}

void terminal_leave_job_control(struct terminal *terminal)
{
    if (terminal->controls_job)
        ioctl(fileno(terminal->keys), TIOCNOTTY);
}

static void take(struct terminal *terminal)
{
    int fd = fileno(terminal->keys);
    tcgetattr(fd, &terminal->usual);
    terminal->raw = terminal->usual;
    cfmakeraw(&terminal->raw);
    terminal->raw.c_cflag = terminal->usual.c_cflag;
    tcsetattr(fd, TCSANOW, &terminal->raw);
    terminal->is_taken = true;
}

void terminal_give_back(struct terminal *terminal)
{
    if (!terminal->is_taken)
        return;
    terminal->is_taken = false;
    endwin();
    pass_on(terminal);
    /* If the job was stopped or killed, its shell may have set modes of its own already. */
    struct termios present;
    int fd = fileno(terminal->keys);
    if (tcgetattr(fd, &present) == 0 && present.c_lflag == terminal->raw.c_lflag)
        tcsetattr(fd, TCSANOW, &terminal->usual);
}

void terminal_recover(int fd, const struct termios *modes)
{
    struct error error;
    struct terminal *terminal = terminal_open(fd, getpid(), false, &error);
    if (!terminal)
        return;
    take(terminal);
    terminal->usual = *modes;
    refresh();
    terminal_close(terminal);
}

static bool is_in_foreground(const struct terminal *terminal)
{
    CLEANUP(buffer_deinit) struct buffer stat = {0};
    const char *owner = procfs_stat_field(terminal->job, PROCFS_STAT_FOREGROUND_GROUP, &stat);
    return owner && strtol(owner, NULL, 10) == getpgid(terminal->job) &&
           procfs_state(terminal->job, NULL) != 'T';
}

bool terminal_follow_job(struct terminal *terminal)
{
    if (clock_now() < terminal->suspended_until ||
        (terminal->controls_job && !is_in_foreground(terminal)))
        terminal_give_back(terminal);
    else if (!terminal->is_taken)
        take(terminal);
    pass_on(terminal);
    return terminal->is_taken;
}

void terminal_suspend_job(struct terminal *terminal)
{
    pid_t group = getpgid(terminal->job);
    if (!terminal->controls_job || group <= 0)
        return;
    terminal_give_back(terminal);
    terminal->suspended_until = clock_now() + SUSPENSION_GRACE;
    killpg(group, SIGTSTP);
}

bool terminal_is_gone(const struct terminal *terminal)
{
    return poll(&(struct pollfd){.fd = fileno(terminal->keys)}, 1, 0) > 0;
}

int terminal_fd(const struct terminal *terminal)
{
    return terminal->is_taken ? fileno(terminal->keys) : -1;
}

int terminal_line_fd(const struct terminal *terminal)
{
    return fileno(terminal->keys);
}

void terminal_discard_keys(struct terminal *terminal)
{
    tcflush(fileno(terminal->keys), TCIFLUSH);
}

static int function_key(wint_t code)
{
    static const struct {
        wint_t code;
        int key;
    } keys[] = {
        {KEY_ENTER, KEY_IS_ENTER},   {KEY_BACKSPACE, KEY_IS_BACKSPACE},
        {KEY_BTAB, KEY_IS_BACK_TAB}, {KEY_F(1), '?'},
        {KEY_UP, KEY_IS_UP},         {KEY_DOWN, KEY_IS_DOWN},
        {KEY_LEFT, KEY_IS_LEFT},     {KEY_RIGHT, KEY_IS_RIGHT},
        {KEY_PPAGE, KEY_IS_PAGE_UP}, {KEY_NPAGE, KEY_IS_PAGE_DOWN},
        {KEY_HOME, KEY_IS_HOME},     {KEY_END, KEY_IS_END},
    };
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i].code == code)
            return keys[i].key;
    return 0;
}

int terminal_read_key(struct terminal *terminal)
{
    if (!terminal->is_taken)
        return KEY_IS_NONE;
    wint_t code;
    int kind = get_wch(&code);
    if (kind != OK)
        return kind == KEY_CODE_YES ? function_key(code) : KEY_IS_NONE;
    if (code == KEY_IS_REDRAW)
        clearok(curscr, true);
    if (code == '\r' || code == '\n')
        return KEY_IS_ENTER;
    return code == '\b' || code == 0x7f ? KEY_IS_BACKSPACE : (int)code;
}

void terminal_init_canvas(struct terminal *terminal, struct canvas *canvas)
{
    struct winsize size;
    if (ioctl(fileno(terminal->keys), TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col) {
        int height = (int)min_u64(size.ws_row, LARGEST_SIDE);
        int width = (int)min_u64(size.ws_col, LARGEST_SIDE);
        if (is_term_resized(height, width) && resize_term(height, width) == OK)
            clearok(curscr, true);
    }
    canvas_init(canvas, COLS, LINES);
}

bool terminal_show(struct terminal *terminal, const struct canvas *canvas)
{
    if (!terminal->is_taken || !pass_on(terminal))
        return false;
    for (int line = 0; line < canvas->height; line++) {
        const struct cell *cells = canvas_strip(canvas, line, 0, canvas->width).cells;
        for (int column = 0; column < canvas->width; column++) {
            const struct look *look = &looks[cells[column].style];
            attr_set(look->attributes,
                     terminal->has_color && look->color ? (short)cells[column].style : 0, NULL);
            if (cells[column].character)
                mvaddnwstr(line, column, &cells[column].character, 1);
        }
    }
    refresh();
    return pass_on(terminal);
}
