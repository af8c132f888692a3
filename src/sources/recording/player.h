/*
 * The player is the source of a replay: it sends the events of a recording.
 *
 * A file is untrusted, but what the player sends keeps the rules of model/event.h whatever the file
 * holds. Where a block is damaged, every thread ends as detached, and begins again after it.
 */
#pragma once

#include "sources/recording/run.h"
#include "sources/recording/stored.h"

struct player *player_open(const char *path, struct error *error);
/* Takes NULL too. */
void player_close(struct player *player);

const char *player_path(const struct player *player);
const struct recorded_run *player_run(const struct player *player);
/* The times that it covers. After --last, the first is later than the run's start. */
struct address_range player_span(const struct player *player);

/* Makes the recording's ABIs those of this process. */
void player_adopt_abis(const struct player *player);

struct audience {
    struct sink *sink;
    unsigned events; /* the others are not even read */
    /* Otherwise a call that it meets under way starts there, and has no time from before. */
    bool takes_whole_calls;
    /* Hears of each callee before its first call. May be NULL. */
    void (*met_callee)(struct audience *self, struct callee *callee);
    /* Judges each event but those of calls. May be NULL. */
    bool (*admits)(struct audience *self, const struct event *event);
};

/* Before anything is played. It must outlive the playing. */
void player_set_audience(struct player *player, struct audience *audience);

/* Likewise. Arguments are then as if they had been recorded with that -s, where it is smaller. */
void player_cut_strings(struct player *player, uint32_t limit);

enum play_status {
    PLAY_CUE,
    PLAY_DEADLINE, /* the next record is not earlier */
    PLAY_INTERRUPTED,
    PLAY_ENDED,
};

/* Sends events until one of those. */
enum play_status player_play(struct player *player, uint64_t deadline);
/* For a sink: makes player_play return after this event. */
void player_interrupt(struct player *player);

/* The latest cue, and the time of the latest record. */
enum cue player_cue(const struct player *player);
uint64_t player_time(const struct player *player);

/* If the recorded run asked for snapshots at this point, sends them. */
void player_answer(struct player *player);

/* Ends every call and thread, as detached at that time. */
void player_leave(struct player *player, uint64_t time);
/*
 * Leaves, and goes on from that time, where the threads and calls that are under way begin again.
 * It reads only the block that holds it.
 */
void player_seek(struct player *player, uint64_t time);

/* For a change of audience: running calls end as detached, and then are entered again. */
void player_end_calls(struct player *player, uint64_t time);
void player_resume_calls(struct player *player);

/* A notice if the file was cut short, or has damage that playing it does not meet. */
void player_tell_of_faults(const struct player *player);
