/* The parts of Perfetto's trace format that xtrace writes. */
#pragma once

#include "report/protobuf.h"

/* From perfetto_trace.proto. */
enum {
    TRACE_PACKET = 1,
    PACKET_TIMESTAMP = 8,
    PACKET_SEQUENCE = 10,
    PACKET_EVENT = 11,
    PACKET_INTERNED = 12,
    PACKET_FLAGS = 13,
    PACKET_TRACK = 60,
    TRACK_UUID = 1,
    TRACK_NAME = 2,
    TRACK_PROCESS = 3,
    TRACK_THREAD = 4,
    PROCESS_PID = 1,
    PROCESS_NAME = 6,
    THREAD_PID = 1,
    THREAD_TID = 2,
    THREAD_NAME = 5,
    EVENT_CATEGORY_ID = 3,
    EVENT_ANNOTATION = 4,
    EVENT_KIND = 9,
    EVENT_NAME_ID = 10,
    EVENT_TRACK = 11,
    EVENT_CATEGORY = 22,
    EVENT_NAME = 23,
    ANNOTATION_NUMBER = 3,
    ANNOTATION_TEXT = 6,
    ANNOTATION_NAME = 10,
    INTERNED_CATEGORY = 1,
    INTERNED_NAME = 2,
    INTERNED_ID = 1,
    INTERNED_TEXT = 2,
};

enum slice_event {
    SLICE_BEGIN = 1,
    SLICE_END = 2,
    SLICE_INSTANT = 3,
};

enum {
    STATE_CLEARED = 1,
    NEEDS_STATE = 2,
    ONLY_SEQUENCE = 2, /* 1 is the tracing service's */
};

/* The result is for proto_end. */
static inline size_t perfetto_begin_packet(struct buffer *out, unsigned flags)
{
    size_t packet = proto_begin(out, TRACE_PACKET);
    proto_number(out, PACKET_SEQUENCE, ONLY_SEQUENCE);
    if (flags)
        proto_number(out, PACKET_FLAGS, flags);
    return packet;
}
