/* The parts of standby/layout.h that assembly needs. */
#pragma once

#define STANDBY_MAGIC 0x3230796274737478 /* "xtstby02": it changes whenever the layout does */
#define STANDBY_CODE_SIZE 16384
#define STANDBY_THUNK_COUNT 128
#define STANDBY_THUNK_SIZE 8
#define STANDBY_STUB_COUNT 256
#define STANDBY_VECTORS_SIZE 2208 /* a header, and scalable registers of up to 512 bits */
#define STANDBY_HELD (-1)         /* in place of a stub's number */

/* Of `struct standby_call`. */
#define STANDBY_CALL_ARGS 8
#define STANDBY_CALL_RESULT 56
#define STANDBY_CALL_SIZE 128

/* Of `struct loan_home`. */
#define STANDBY_HOME_STANDBY 8
#define STANDBY_HOME_CHECK_IN 16
#define STANDBY_HOME_BATCH 24
#define STANDBY_HOME_BELL 32
#define STANDBY_HOME_HAS_VECTORS 40
#define STANDBY_HOME_REGISTERS 48
