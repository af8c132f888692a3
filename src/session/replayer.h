/* A replay's own state, for the files that run it. */
#pragma once

#include "session/stage.h"
#include "sources/recording/player.h"
#include "views/playback.h"

enum report_timing {
    REPORTS_AS_RECORDED,
    REPORTS_WHEN_MEASURED, /* what sources count is known only at those moments */
    REPORTS_ON_TIME,
};

struct replayer {
    struct stage stage;
    struct player *player;
    struct audience audience;
    struct plan *plan;
    VEC(struct callee *) callees; /* all met so far */

    struct playback playback;
    uint64_t until;     /* or TIME_NEVER, so that the recording ends by itself */
    uint64_t next_step; /* by the wall clock, if it is paced */
    enum report_timing timing;
    uint64_t next_report;
    bool has_started, has_stopped, has_concluded;
};

static inline struct replayer *replayer_of(struct session *session)
{
    return CONTAINER_OF(stage_of(session), struct replayer, stage);
}

/* In replay_paced.c. It returns when the view has finished. */
void replayer_play_paced(struct replayer *replayer);
