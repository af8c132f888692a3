/*
 * An ftrace instance of xtrace's own: a folder of tracefs with its own buffers, tracer, filters and
 * triggers, so that nobody else's are touched. It may also own one kprobe event, of the same name.
 *
 * Both would outlive their maker. So the owner holds a lock on the folder, which the kernel drops
 * however it ends, and a folder that is not locked is abandoned. A janitor process waits for the
 * lock and removes what is left. If that is killed too, the next instance to be made does it.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#define KPROBE_GROUP "xtrace"

struct trace_instance {
    const char *root; /* of tracefs */
    char name[48];
    int lock;
};

/* It starts with recording off. */
bool trace_instance_init(struct trace_instance *instance, struct error *error);
/* Fails if another program has hold of it. The janitor then tries again. */
bool trace_instance_deinit(struct trace_instance *instance, struct error *error);

/* The caller frees it. */
char *trace_instance_path(const struct trace_instance *instance, const char *file);
/* Replaces the contents of `text`. */
bool trace_instance_read(const struct trace_instance *instance, const char *file,
                         struct buffer *text, struct error *error);
/* Appends, so a list or a filter keeps what it had. */
bool trace_instance_write(const struct trace_instance *instance, const char *file, const char *text,
                          struct error *error);

/* `definition` is a place and its arguments, in the syntax of kprobe_events. */
bool trace_instance_add_kprobe(const struct trace_instance *instance, const char *definition,
                               struct error *error);
/* A file of the kprobe event, for reading and writing as above. The caller frees it. */
char *trace_instance_kprobe_file(const struct trace_instance *instance, const char *file);
bool trace_instance_remove_kprobes(const struct trace_instance *instance, struct error *error);

/* Says what errno, from a file of tracefs, means for the user. Returns false. */
bool ftrace_explain_refusal(const char *path, struct error *error);
