/*
 * Where output goes: a buffer in front of a descriptor. Outputs append to `text` and then call
 * stream_commit; they never check for errors, because the stream's owner hears of the first
 * and ends the trace.
 *
 * A slow reader makes a flush wait, and with it the target. Nothing is dropped: when the wait is
 * called off, the text stays in the buffer for a later flush.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct stream;

/* Whoever must act when output cannot go on. Shared by streams, and outlives them. */
struct stream_owner {
    /* A flush stops waiting for its reader once `wake_fd` is readable, or at `deadline`. */
    int wake_fd;
    uint64_t deadline;
    /* `stream->text` is about to be lost. Returns whether to write what comes later all the same.
     */
    bool (*failed)(struct stream_owner *self, struct stream *stream, const struct error *error);
};

struct stream {
    struct buffer text;
    int fd;
    const char *name;           /* interned; for messages */
    bool color;                 /* outputs may use the escapes of report/color.h */
    bool may_block;             /* not a regular file */
    bool stalled;               /* the latest flush gave up waiting */
    bool failed;                /* later text is discarded */
    struct stream_owner *owner; /* or NULL, to wait for ever and tell nobody */
};

enum {
    STREAM_FLUSH_SIZE = 64 * 1024
};

/* The stream owns `fd`, unless it is one of the standard three. */
void stream_init(struct stream *stream, int fd, const char *name);
bool stream_open(struct stream *stream, const char *path, bool append, struct error *error);
/* Does not flush. */
void stream_deinit(struct stream *stream);

void stream_flush(struct stream *stream);

/* Call after each line or record. */
static inline void stream_commit(struct stream *stream)
{
    if (stream->text.length >= STREAM_FLUSH_SIZE && !stream->stalled)
        stream_flush(stream);
}
