/* The options of recordings, and the two views that show nothing: --record's own, and --trigger. */
#pragma once

#include "views/view.h"

enum trigger {
    TRIGGER_CRASH = 1 << 0,
    TRIGGER_FAILURE = 1 << 1,
};

/* --since and --until. */
struct moment {
    enum {
        MOMENT_NONE,
        MOMENT_AFTER_START,
        MOMENT_OF_DAY,
    } kind;
    uint64_t time;
};

struct record_settings {
    const char *path; /* of --record, or NULL */
    uint64_t last;
    bool keeps_environment;
    unsigned triggers;
    uint64_t slower; /* of --trigger, or 0 */

    const char *replayed;    /* the path of --replay, or NULL */
    const char *compared[2]; /* those of --diff, or NULL */
    struct moment since, until;
    bool narrows_probes; /* the replay has selectors of its own */
    bool inherits_forks; /* it follows them only because the recording did */
};

DECLARE_SETTINGS(record, record_settings)

/* It needs what lines and tables of the selected calls do. With no selector, it needs much more. */
extern const struct view_type record_view;
extern const struct view_type trigger_view;

static inline bool has_trigger(const struct record_settings *settings)
{
    return settings->triggers || settings->slower;
}
