#include "report/stream.h"

#include "base/clock.h"
#include "base/intern.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

enum {
    PATIENCE_CHECK_MS = 50
};

void stream_init(struct stream *stream, int fd, const char *name)
{
    struct stat status;
    *stream = (struct stream){
        .fd = fd,
        .name = intern(name),
        .may_block = fstat(fd, &status) != 0 || !S_ISREG(status.st_mode),
    };
}

bool stream_open(struct stream *stream, const char *path, bool append, struct error *error)
{
    int flags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | (append ? O_APPEND : O_TRUNC);
    int fd = open(path, flags, 0666);
    if (fd < 0)
        return fail_errno(error, "cannot open %s", path);
    stream_init(stream, fd, path);
    return true;
}

static void note_failure(struct stream *stream)
{
    struct error error;
    error_set_errno(&error, "cannot write to %s", stream->name);
    if (!stream->owner || stream->failed || !stream->owner->failed(stream->owner, stream, &error))
        stream->failed = true;
}

void stream_deinit(struct stream *stream)
{
    if (stream->fd > STDERR_FILENO && close(stream->fd) != 0)
        note_failure(stream);
    stream->fd = -1;
    buffer_deinit(&stream->text);
}

static void interrupt_write(int signal UNUSED)
{
}

/*
 * The descriptor may be shared with the target, so it cannot be made non-blocking. A timer breaks
 * into the write instead; it repeats, so a tick that comes just before the write is no loss.
 */
static void set_interruptions(bool on)
{
    static bool handled;
    if (!handled) {
        sigset_t alarm;
        sigemptyset(&alarm);
        sigaddset(&alarm, SIGALRM);
        sigaction(SIGALRM, &(struct sigaction){.sa_handler = interrupt_write}, NULL);
        sigprocmask(SIG_UNBLOCK, &alarm, NULL);
        handled = true;
    }
    struct timeval period = {.tv_usec = on ? PATIENCE_CHECK_MS * 1000 : 0};
    setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
}

static bool out_of_patience(const struct stream_owner *owner)
{
    struct pollfd wake = {.fd = owner->wake_fd, .events = POLLIN};
    return clock_now() >= owner->deadline || poll(&wake, 1, 0) > 0;
}

/* Returns how much of the text was written. */
static size_t write_patiently(struct stream *stream)
{
    size_t done = 0;
    while (done < stream->text.length) {
        ssize_t wrote = write(stream->fd, stream->text.data + done, stream->text.length - done);
        if (wrote >= 0) {
            done += (size_t)wrote;
        } else if (errno == EAGAIN) { /* the target made the shared descriptor non-blocking */
            poll(&(struct pollfd){.fd = stream->fd, .events = POLLOUT}, 1, PATIENCE_CHECK_MS);
        } else if (errno != EINTR) {
            note_failure(stream);
            return stream->text.length;
        }
        if (wrote < 0 && stream->owner && out_of_patience(stream->owner))
            break;
    }
    return done;
}

void stream_flush(struct stream *stream)
{
    struct buffer *text = &stream->text;
    size_t done = 0;
    if (text->length && !stream->failed) {
        bool interruptible = stream->may_block && stream->owner;
        if (interruptible)
            set_interruptions(true);
        done = write_patiently(stream);
        if (interruptible)
            set_interruptions(false);
    }
    text->length = stream->failed ? 0 : text->length - done;
    stream->stalled = text->length > 0;
    if (stream->stalled)
        memmove(text->data, text->data + done, text->length);
}
