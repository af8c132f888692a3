/*
 * Naming the kernel's constants without typing their values. A file includes decode/uapi/NAME.h,
 * and `python3 tools/uapi` writes that header, with what the files that include it use.
 */
#pragma once

/* clang-format off */

/* A constant's value. */
#define K(name) UAPI_##name

/* An entry of a table, which may go on with a mask or a `.type`. */
#define NAMED(name, ...) {#name, UAPI_##name, __VA_ARGS__}
/* An entry of a choice's table that needs no name. */
#define CASE(name, ...) {NULL, UAPI_##name, .type = __VA_ARGS__}
/* An entry for a constant that is the number of a bit, shown as 1<<NAME. */
#define BIT_NAMED(name) {"1<<" #name, UINT64_C(1) << UAPI_##name}

/* Up to 64 entries. A name that an included header of the C library defines needs NAMED. */
#define NAMES(...) RESCAN_64(NAMES_FROM(__VA_ARGS__))

/*
 * Entries for every constant with a prefix, or for the whole enum that has `member`, in the
 * kernel's order and without those that only count the others. The tool reads the filters that may
 * follow: "linux/fs.h" keeps that header's, "*_FL" those that match, "!*_MASK" drops some, 
 * "1000..1999" keeps those values, and "A_FIRST-A_LAST" that stretch of the header.
 */
#define ALL(prefix, ...)         UAPI_ALL_##prefix
#define ENUMERATORS(member, ...) UAPI_ENUMERATORS_##member

/* A macro cannot use itself, so each name leaves a call that the next scan expands. */
#define NAMES_FROM(name, ...) {#name, UAPI_##name} __VA_OPT__(, NAMES_LATER NO_PARAMETERS(__VA_ARGS__))
#define NAMES_LATER()         NAMES_FROM
#define NO_PARAMETERS         ()
#define RESCAN_64(...)        RESCAN_16(RESCAN_16(RESCAN_16(__VA_ARGS__)))
#define RESCAN_16(...)        RESCAN_4(RESCAN_4(RESCAN_4(RESCAN_4(__VA_ARGS__))))
#define RESCAN_4(...)         RESCAN(RESCAN(RESCAN(RESCAN(__VA_ARGS__))))
#define RESCAN(...)           __VA_ARGS__

/* clang-format on */
