/* What -y and -yy say about a descriptor. It comes from /proc, so the thread must be stopped. */
#pragma once

#include "decode/decoder.h"

/* Gives AT_FDCWD its directory, if the options ask for paths. */
void add_working_directory(struct decoder *decoder, struct value *value);
