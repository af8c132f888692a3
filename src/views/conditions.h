/*
 * --where: conditions on a call's arguments and result, such as `count>=4096` or `pathname=*.conf`.
 * They are judged on the decoded call, so they cost no more stops than a line does.
 */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "decode/decode.h"

/* A bit for each outcome of a comparison that meets a condition. */
enum comparison {
    COMPARES_LESS = 1 << 0,
    COMPARES_EQUAL = 1 << 1,
    COMPARES_GREATER = 1 << 2,
};

/* Its strings are interned. */
struct condition {
    const char *subject; /* "ret", "errno", or an argument's name */
    unsigned position;   /* of the argument, from 1, if the subject is argN */
    unsigned accepted;   /* enum comparison */
    const char *glob;
    bool is_number;
    __int128 number;
    bool has_applied; /* some call has had the subject */
    bool was_missing; /* some call has lacked it */
    bool has_met_cut_string;
};

typedef VEC(struct condition) condition_list;

bool conditions_add(condition_list *conditions, const char *text, struct error *error);

/* How much of a string must be decoded to judge them. */
uint32_t conditions_string_limit(const condition_list *conditions);

/* After decode_entry: whether what is known so far already fails one. */
bool conditions_are_refuted(const condition_list *conditions, const struct decoded_call *call);
/* After decode_exit. A call that lacks a condition's subject does not meet it. */
bool conditions_are_met(const condition_list *conditions, const struct decoded_call *call);

/* At the end of a trace: a notice if there is one whose subject no call had. */
void conditions_report_idle(const condition_list *conditions, struct sink *notices);
