/* -P and -e trace-fds=, which keep only the syscalls that act on some paths or descriptors. */
#pragma once

#include "decode/operands.h"
#include "views/options.h"

struct operand_choice {
    struct operand_filter filter;
    const struct options *options;
    string_list paths; /* those of -P, and what they resolve to */
};

static inline bool options_choose_operands(const struct options *options)
{
    return options->paths.count || options->filters_fds;
}

void operand_choice_init(struct operand_choice *choice, const struct options *options,
                         struct sink *notices);
void operand_choice_deinit(struct operand_choice *choice);

bool operand_choice_keeps(const struct operand_choice *choice, const struct event *entry);
