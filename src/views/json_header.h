/* The record that begins a stream of JSON. */
#pragma once

#include "report/stream.h"
#include "views/options.h"

void json_header_write(const struct options *options, struct stream *out, uint64_t start_time);
