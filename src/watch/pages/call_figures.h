/* The figures that pages take from a row of the summary. */
#pragma once

#include "views/summary/summary_report.h"
#include "watch/page.h"

// clang-format off
#define CALL_RATE(title) {title, FIGURE_RATE, UNIT_COUNT, {"calls"}}
#define CALL_TOTAL {"total", FIGURE_TOTAL, UNIT_COUNT, {"calls"}}
#define CALL_ERRORS {"errors", FIGURE_RATE, UNIT_COUNT, {"errors"}}
#define CALL_MEAN {"each", FIGURE_MEAN, UNIT_NANOSECONDS, {"total_ns", "nested_ns"}, {"calls"}}
// clang-format on
