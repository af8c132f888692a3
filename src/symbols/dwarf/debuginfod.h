/*
 * Debug files from the servers in DEBUGINFOD_URLS, through libdebuginfod and its cache.
 *
 * A download can take minutes, so none is made on demand, when a thread may be held. Files are
 * fetched before the trace begins, and later look-ups find only what is in the cache. What they
 * miss is fetched once the trace is over. The library is loaded only if it is needed, as it brings
 * in some thirty others.
 */
#pragma once

#include "base/types.h"

struct object_file;

struct fetch_progress {
    /* Called often during a download; `total` may be 0. Returns false to give up. */
    bool (*report)(struct fetch_progress *self, const char *name, uint64_t done, uint64_t total);
};

bool debuginfod_is_configured(void);

/* Fetches whatever the file lacks here. Fails only if the library cannot be loaded. */
bool debuginfod_fetch(struct object_file *file, struct fetch_progress *progress);

/* Where the file with this interned build id was put, in this run or an earlier one; or NULL. */
const char *debuginfod_fetched_path(const char *build_id);

/* The file's debug data, or the shared part with this id, was needed and is not here. */
void debuginfod_note_miss(struct object_file *file, const char *build_id);
/* Takes one such file that no server has been asked about; or gives NULL. */
struct object_file *debuginfod_take_miss(void);
/* How many files have been fetched. */
size_t debuginfod_fetched_count(void);
