#include "cli/front/held_output.h"

#include "report/stream.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    KEPT_SIZE = 1 << 20,
    READ_SIZE = 64 << 10,
    LAST_WAIT_MS = 1000,
};

static bool read_more(int from, struct buffer *text)
{
    ssize_t got = read(from, buffer_room(text, READ_SIZE), READ_SIZE);
    text->length += got > 0 ? (size_t)got : 0;
    return got > 0;
}

/* Returns how many bytes were dropped, to keep the latest. */
static size_t hold_until_released(int from, int hold, struct buffer *text)
{
    size_t dropped = 0;
    struct pollfd ends[] = {{hold, POLLIN}, {from, POLLIN}};
    while (poll(ends, COUNT_OF(ends), -1) > 0 && !ends[0].revents) {
        if (!read_more(from, text))
            ends[1].fd = -1;
        if (text->length >= 2 * (size_t)KEPT_SIZE) {
            dropped += text->length - KEPT_SIZE;
            memmove(text->data, text->data + text->length - KEPT_SIZE, KEPT_SIZE);
            text->length = KEPT_SIZE;
        }
    }
    return dropped;
}

static _Noreturn void run_aide(int from, int hold)
{
    struct stream terminal;
    prctl(PR_SET_NAME, "xtrace-output");
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    stream_init(&terminal, STDERR_FILENO, "the terminal");
    size_t dropped = hold_until_released(from, hold, &terminal.text);
    if (dropped)
        fprintf(stderr,
                "xtrace: the first %zu bytes of the command's output were not kept; "
                "to have it all, redirect it\n",
                dropped);
    do
        stream_flush(&terminal);
    while (read_more(from, &terminal.text));
    _exit(0);
}

bool held_output_start(struct held_output *held)
{
    int output[2], hold[2];
    if (pipe2(output, O_CLOEXEC) != 0 || pipe2(hold, O_CLOEXEC) != 0)
        return false;
    pid_t aide = fork();
    if (aide == 0) {
        close(output[1]);
        close(hold[1]);
        run_aide(output[0], hold[0]);
    }
    if (aide < 0)
        return false;
    close(output[0]);
    close(hold[0]);
    *held = (struct held_output){output[1], hold[1], (int)syscall(SYS_pidfd_open, aide, 0)};
    return true;
}

static void close_end(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

void held_output_leave_to_engine(struct held_output *held)
{
    close_end(&held->hold);
}

void held_output_redirect(const struct held_output *held)
{
    if (held->output < 0)
        return;
    int nothing = isatty(STDIN_FILENO) ? open("/dev/null", O_RDONLY | O_CLOEXEC) : -1;
    if (nothing >= 0)
        dup2(nothing, STDIN_FILENO);
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (isatty(fd))
            dup2(held->output, fd);
}

void held_output_finish(struct held_output *held)
{
    close_end(&held->output);
    if (held->aide >= 0)
        poll(&(struct pollfd){held->aide, POLLIN}, 1, LAST_WAIT_MS);
    close_end(&held->aide);
}
