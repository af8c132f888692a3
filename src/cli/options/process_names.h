/* What -p takes under xtrace's own name, beside ids: a pid file, or the name of some processes. */
#pragma once

#include "views/options.h"

/* Appends their ids. What a name stood for is worth a remark. */
bool pids_from_word(struct options *options, const char *word, pid_list *pids, struct error *error);
