/* The descriptions of what events point to, for stored_events.c. */
#pragma once

#include "sources/recording/fields.h"

extern const struct stored_word snoop_kinds[];
extern const struct stored_type sample_type, hit_type, counted_type, happening_type, process_type,
    portrait_type;
extern const struct stored_type moved_type, transfer_counts_type, device_activity_type,
    device_use_type, usage_type, regions_type, mappings_type;
