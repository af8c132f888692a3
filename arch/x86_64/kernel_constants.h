/* See arch/layouts.h. These serve i386 too. */
#pragma once

enum {
    PORT_O_DIRECT = 040000,
    PORT_O_LARGEFILE = 0100000,
    PORT_O_DIRECTORY = 0200000,
    PORT_O_NOFOLLOW = 0400000,
    PORT_PACKS_EPOLL_EVENT = 1,
    PORT_PADS_SEMID_TIMES = 1,
    PORT_OLD_DEVICE_SIZE = 8,
};

/* clang-format off */
#define PORT_MAP_FLAGS {"MAP_32BIT", 0x40}, {"MAP_ABOVE4G", 0x80},
#define PORT_PROT_FLAGS
#define PORT_PTRACE_REQUESTS \
    {"PTRACE_GETREGS", 12, .type = ONLY(OUT(&port_registers))}, \
    {"PTRACE_SETREGS", 13, .type = ONLY(IN(&port_registers))}, \
    {"PTRACE_GETFPREGS", 14, .type = ONLY(OUT(&port_float_registers))}, \
    {"PTRACE_SETFPREGS", 15, .type = ONLY(IN(&port_float_registers))}, \
    {"PTRACE_OLDSETOPTIONS", 21, .type = &setting_options}, \
    {"PTRACE_SINGLEBLOCK", 33, .type = &resuming}, \
    {"PTRACE_GETFPXREGS", 0x12}, {"PTRACE_SETFPXREGS", 0x13}, {"PTRACE_GET_THREAD_AREA", 0x19}, \
    {"PTRACE_SET_THREAD_AREA", 0x1a}, {"PTRACE_ARCH_PRCTL", 0x1e},
/* clang-format on */
