/*
 * The terminal, through ncurses.
 *
 * Nothing here blocks, since a target waits while its tracer does: what the terminal will not take
 * is kept, and no frame is drawn until it has gone.
 */
#pragma once

#include "base/error.h"
#include "watch/canvas.h"

#include <sys/types.h>
#include <termios.h>

/* Any other key is its character. */
enum key {
    KEY_IS_NONE = -1,
    KEY_IS_INTERRUPT = 'C' & 0x1f,
    KEY_IS_REDRAW = 'L' & 0x1f,
    KEY_IS_SUSPEND = 'Z' & 0x1f,
    KEY_IS_ESCAPE = 0x1b,
    KEY_IS_ENTER = 0x110000,
    KEY_IS_BACKSPACE,
    KEY_IS_BACK_TAB,
    KEY_IS_UP,
    KEY_IS_DOWN,
    KEY_IS_LEFT,
    KEY_IS_RIGHT,
    KEY_IS_PAGE_UP,
    KEY_IS_PAGE_DOWN,
    KEY_IS_HOME,
    KEY_IS_END,
};

/* Whether `fd` is a terminal, and TERM does not say that it only prints lines. */
bool terminal_is_screen(int fd);

/* `job` is a process of the job that the user started. The screen is not taken yet. */
struct terminal *terminal_open(int fd, pid_t job, bool has_color, struct error *error);
/* Gives the screen back. Takes NULL too. */
void terminal_close(struct terminal *terminal);

/* Cleans up after a process that died with the screen taken. */
void terminal_recover(int fd, const struct termios *modes);

/*
 * For a process outside the job's group, which job control would keep from reading keys. It must
 * not lead its session.
 */
void terminal_leave_job_control(struct terminal *terminal);

/* Takes the screen if the job is running in the foreground, and otherwise gives it back. */
bool terminal_follow_job(struct terminal *terminal);
void terminal_give_back(struct terminal *terminal);
/* Does what Ctrl-Z does elsewhere. */
void terminal_suspend_job(struct terminal *terminal);

bool terminal_is_gone(const struct terminal *terminal);

/* Readable when there are keys; -1 while the screen is not taken. */
int terminal_fd(const struct terminal *terminal);
int terminal_read_key(struct terminal *terminal);
/* While the screen is not taken: readable once a line is typed, until that is discarded. */
int terminal_line_fd(const struct terminal *terminal);
void terminal_discard_keys(struct terminal *terminal);

/* Makes a canvas of the terminal's present size. */
void terminal_init_canvas(struct terminal *terminal, struct canvas *canvas);
/* False if it is behind: call it again soon. */
bool terminal_show(struct terminal *terminal, const struct canvas *canvas);
