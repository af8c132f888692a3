/* Reads and writes, folded into paths that end in their syscall. Every call is counted. */
#pragma once

#include "model/call_filter.h"
#include "report/paths/path_tree.h"

enum io_profile_metric {
    IO_PROFILE_BYTES, /* a call that both reads and writes, as sendfile does, moves them once */
    IO_PROFILE_CALLS,
    IO_PROFILE_READ,
    IO_PROFILE_WRITTEN,
    IO_PROFILE_TIME,
};

struct io_profile {
    struct sink sink; /* for calls */
    enum split_by by;
    struct call_filter filter;
    struct path_tree paths;
    VEC(VEC(path_id)) open_calls; /* by thread; a signal handler's calls nest */
};

void io_profile_init(struct io_profile *profile, enum split_by by, struct call_filter filter,
                     size_t path_limit);
void io_profile_deinit(struct io_profile *profile);
/* Keeps the paths, as calls may be running on them. */
void io_profile_reset(struct io_profile *profile);

/* `parent`, and then the stack and the syscall of a call that has just been entered. */
path_id io_profile_path(struct path_tree *paths, path_id parent, const struct event *entry);

/* Has the agent copy what the profile needs of a call. */
void io_profile_prepare(struct callee *callee);
