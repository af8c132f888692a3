/* The bpf syscall. Each command has its own member of one large union. */
#pragma once

#include "decode/syscalls/sockets.h"

#include "decode/syscalls/shared.h"

extern const struct constants bpf_map_types, bpf_map_flags, bpf_program_types, bpf_attach_types,
    bpf_attach_flags;
extern const struct type bpf_instruction;
/* The descriptor or the network interface that a program is attached to. */
extern const struct type bpf_attach_target;

extern const struct type bpf_link_creation; /* a pointer */
extern const struct type bpf_object_query;  /* the rest of the call */

/*
 * The kernel takes missing bytes as zero, so a command's first `least` are always shown. The
 * pointer's label, if it has one, is the command's name in the union. Behind a COMPLETED
 * pointer, the members with FIELD_CHANGES are shown as the kernel leaves them.
 */
struct value *show_bpf_attributes(struct decoder *decoder, const struct type *pointer,
                                  uint64_t address);

/* Adds what follows the `known` bytes of a struct, unless it is all zero as the kernel requires. */
void add_extra_data(struct decoder *decoder, struct value *parent, const char *bytes, size_t known,
                    size_t size);

struct value *show_from_size(struct decoder *decoder, const struct type *type, uint64_t number);

/* clang-format off */

/* A command's name in the union, its first and its present size, and its members. */
#define ATTRIBUTES_OF(...) SHOWN_ATTRIBUTES_OF(show_bpf_attributes, __VA_ARGS__)
#define SHOWN_ATTRIBUTES_OF(hook, way, name, first_size, size, ...)                \
    .kind = TYPE_POINTER, .direction = DIRECTION_##way, .shape = SHAPE_SIZED,      \
    .count = INT_ARG(2), .show = (hook), .label = (name),                          \
    .least = (first_size), .target = TYPE(.width = (size), STRUCT_OF(__VA_ARGS__))

/* A member that counts only if the caller's union has at least `size` bytes. */
#define FROM_SIZE(size, width, type) \
    SHOWN_BY(width, show_from_size, .least = (size), .target = (type))

#define NAME_AT     POINTER(IN, STRING, .width = 8)
#define PATH_AT     POINTER(IN, STRING, .width = 8, .flags = TYPE_PATH | TYPE_WHOLE)
#define JOINED      FIELD_JOINED
#define ATTACH_TYPE ENUM(bpf_attach_types)
/* The program or link beside which another goes, by id if the member `flags` says so. */
#define NEIGHBOUR(flags) \
    IF_ANY(K(BPF_F_ID), STRUCT({"relative_id", UINT}), STRUCT({"relative_fd", FD}), FIELD(flags))

/* clang-format on */
