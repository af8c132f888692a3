/* The names of signals and of error numbers. */
#pragma once

#include "base/error.h"
#include "base/types.h"

enum {
    SIGNAL_MAX = 64,
    ERRNO_MAX = 4095
};

/* The kernel's restart codes. */
enum {
    ERRNO_RESTART_SYS = 512,
    ERRNO_RESTART_NO_INTERRUPT = 513,
    ERRNO_RESTART_NO_HANDLER = 514,
    ERRNO_RESTART_BLOCK = 516
};

/* "SIGINT", "SIGRT_2"; NULL if there is no such signal. */
const char *signal_name(int number);
/* Whether it does so by default. */
bool signal_dumps_core(int number);
/* Takes a name in any case, with or without its SIG. Returns 0 if there is none. */
int signal_by_name(const char *name);

/* "ENOENT", and the kernel's own, such as "ERESTARTSYS"; NULL if the number has no name. */
const char *errno_name(int number);
/* "No such file or directory". Valid until the next call. */
const char *errno_text(int number);
/* Takes a name in any case. Returns 0 if there is none. */
int errno_by_name(const char *name);
/* True for the codes with which the kernel restarts a call, which programs never see. */
bool errno_is_restart(int number);

/* A name, with or without its SIG, or a number. */
bool parse_signal(const char *text, int *signal, struct error *error);
