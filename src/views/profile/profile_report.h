/* What a time profile has besides its paths: the time by reason, and the histograms of pauses. */
#pragma once

#include "report/stream.h"
#include "views/profile/profile.h"

/* `elapsed` is the time since the trace began. */
void profile_write_reasons(struct stream *out, bool is_json, const struct profile *profile,
                           uint64_t elapsed);
void profile_write_histograms_text(struct stream *out, const struct profile *profile);
void profile_write_histograms_json(struct stream *out, const struct profile *profile,
                                   uint64_t elapsed);
