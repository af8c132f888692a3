/* The kernel functions that can be counted: those that ftrace can hook. */
#pragma once

#include "find/pattern.h"
#include "model/event.h"

struct kfunc {
    const char *name;   /* interned */
    const char *module; /* interned; NULL for the kernel proper */
    unsigned number;    /* by which ftrace's filters know it */
};

typedef VEC(struct kfunc) kfunc_list;

/*
 * Appends what the patterns select, in order of name. An OBJECT is a module, or "kernel". A pattern
 * that matched nothing gets a notice, or is the error if nothing at all is selected.
 */
bool kfunc_select(const struct pattern_list *patterns, kfunc_list *functions, struct sink *notices,
                  struct error *error);

static inline const char *kfunc_object(const struct kfunc *function)
{
    return function->module ? function->module : "kernel";
}
