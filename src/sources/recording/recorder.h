/*
 * The recorder stands between the sources and the views. It decodes each event's arguments and
 * names its stack, passes it on in that form, and writes it down. So the views of a run that is
 * recorded are sent what those of its replay will be.
 */
#pragma once

#include "sources/recording/call_shapes.h"
#include "sources/recording/run.h"

/* All that it points to must outlive the recorder. */
struct recorder_config {
    const char *path;
    uint64_t start_time;
    uint64_t window; /* how much to keep, or 0 for all */
    struct shape_config shapes;
    const struct decode_options *decode; /* for signals */
    size_t frame_limit;
    struct sink *views;
    void (*failed)(void *context, const struct error *error); /* the file takes no more */
    void *context;
};

struct recorder *recorder_create(const struct recorder_config *config, struct error *error);
/* Takes NULL too. A recording that has not begun leaves no file. */
void recorder_destroy(struct recorder *recorder);

/* It wants every event. */
struct sink *recorder_sink(struct recorder *recorder);
/* The only types of event that it need pass on; at first, all. */
void recorder_pass_only(struct recorder *recorder, unsigned events);

/* Once the targets are traced. If it `awaits_exec`, an earlier file stays until there is one. */
void recorder_begin(struct recorder *recorder, const struct recorded_run *run, bool awaits_exec);
/* For a probe that views prepare for, and so know of even if it is never called. */
void recorder_add_callee(struct recorder *recorder, const struct callee *callee);
void recorder_cue(struct recorder *recorder, enum cue cue, uint64_t time);
/* Writes all that it has been sent. */
void recorder_flush(struct recorder *recorder, uint64_t now);
/* After the last event. It reads the lines of all locations, and closes the file. */
void recorder_finish(struct recorder *recorder, uint64_t now);
