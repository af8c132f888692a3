/*
 * Types: the one description of a call, from which its values, its capture plans and its operands
 * all follow. They are plain data, written with the macros of decode/rows.h or built at run time,
 * and must last until exit.
 *
 * A type does not belong to an ABI. Sizes and offsets are worked out from the ABI's word size and
 * alignment when they are needed.
 */
#pragma once

#include "arch/abi.h"
#include "decode/value.h"

struct buffer_visit;
struct capture_step;
struct decoder;
struct record;

/* Where a number comes from: a length, a selector, or a parameter itself. */
enum source_kind {
    SOURCE_NONE,
    SOURCE_CONSTANT, /* `index` itself */
    SOURCE_ARG,      /* argument register `index` */
    SOURCE_INT_ARG,  /* its low 32 bits */
    SOURCE_RESULT,   /* result register `index`; 0 after a failed syscall */
    SOURCE_POINTED,  /* the int that argument `index` points to; for an in/out one, its least */
    SOURCE_FIELD,    /* the member named `field` of the nearest struct that has one */
    SOURCE_STACK,    /* the word `index` bytes into a function's arguments in memory */
    SOURCE_FLOAT,    /* floating-point argument register `index` */
    SOURCE_FLOAT_RESULT,
    SOURCE_WORD_SIZE,    /* of the ABI */
    SOURCE_VERBOSE,      /* 1 under -v */
    SOURCE_REQUEST,      /* argument `index`, an ioctl's number, as the port's own ABI has it */
    SOURCE_REQUEST_SIZE, /* the size that such a number holds */
    SOURCE_LIKE_STRACE,  /* 1 under the name strace */
};

struct source {
    enum source_kind kind;
    uint32_t index;
    const char *field;
};

enum field_flags {
    FIELD_HIDDEN = 1 << 0,     /* padding, or a parameter that only says what a hook reads */
    FIELD_VERBOSE = 1 << 1,    /* shown only under -v; else the struct ends in "..." */
    FIELD_IF_NONZERO = 1 << 2, /* left out if all its bytes are zero */
    FIELD_LABELLED = 1 << 3,   /* a parameter shown as name=value */
    FIELD_UNLABELLED = 1 << 4, /* a member shown without its name */
    FIELD_ON_SUCCESS = 1 << 5, /* a member that the call writes: shown only once it has */
    FIELD_AT_ENTRY = 1 << 6,   /* left out when its struct is shown again at exit */
    FIELD_AT_EXIT = 1 << 7,    /* a member that the call writes even if it fails */
    FIELD_CHANGES = 1 << 8,    /* behind a COMPLETED pointer: before => after, if they differ */
    FIELD_JOINED = 1 << 9,     /* of a zero-filled struct: shown whenever the one before it is */
    FIELD_REPLACED = 1 << 10,  /* with FIELD_CHANGES: a hook shows only the later value */
};

/* A struct's member or a call's parameter. A list of them ends with one that has no type. */
struct field {
    const char *name; /* the members of a struct with no name join its parent's */
    const struct type *type;
    unsigned flags;
    /* Its offset (a constant) or its register. By default it follows the one before. */
    struct source at;
};

enum type_kind {
    TYPE_SCALAR,
    TYPE_POINTER,
    TYPE_STRUCT,
    TYPE_ARRAY, /* `count` of `target`, in place */
    TYPE_CHARS, /* `count` bytes in place, shown as a string */
    /* The type of the entry of `constants` that `selector` picks. Else, and in size, `target`. */
    TYPE_CHOICE,
    /*
     * Parameters, and `target` as result. As a last parameter, it is the rest of its call. If it
     * has a `count`, the arguments are that many words in memory, where the first points.
     */
    TYPE_CALL,
    TYPE_VOID, /* not shown; as a parameter, it takes up a register */
    /* A last member with no size of its own: the pointer `target`, to the member's own place. */
    TYPE_TRAILING,
};

enum direction {
    DIRECTION_IN,
    DIRECTION_OUT,     /* read at exit; just an address if the call failed */
    DIRECTION_INOUT,   /* a number, shown at exit as [before => after] */
    DIRECTION_AMENDED, /* shown at entry, and after a success again: [before] => [after] */
    DIRECTION_LATE,    /* read at exit, even after a failure */
    /* One struct: its members as they were at entry, and then those that the call wrote. */
    DIRECTION_COMPLETED,
};

/* What a pointer points to. */
enum shape {
    SHAPE_ONE,    /* a `target`; with no target, something that only `show` knows */
    SHAPE_ARRAY,  /* `count` of them */
    SHAPE_SIZED,  /* a struct that grows with the kernel, of which the caller has `count` bytes */
    SHAPE_BYTES,  /* `count` bytes */
    SHAPE_STRING, /* up to a NUL, or to `count` bytes if there is a count */
    SHAPE_IOVEC,  /* `count` iovecs and their data */
    SHAPE_BITS,   /* `count` bits in whole words, for a hook to show */
};

enum type_flags {
    TYPE_SIGNED = 1 << 0,
    TYPE_PACKED = 1 << 1,
    TYPE_DESCRIPTOR = 1 << 2, /* on a pointer: it points to a bit for each of `count` */
    TYPE_PATH = 1 << 3,       /* a string that names a file */
    TYPE_WHOLE = 1 << 4,      /* not cut short by -s; a choice by all 64 bits */
    TYPE_TERMINATED = 1 << 5, /* chars or bytes that end at their first NUL */
    TYPE_NEEDS_STOP = 1 << 6, /* a hook reads what the type does not describe */
    TYPE_DATA = 1 << 7,       /* the payload of a read- or write-like call */
    TYPE_READ_FROM = 1 << 8,  /* the descriptor that such a call reads */
    TYPE_WRITTEN_TO = 1 << 9,
    TYPE_TRIMMED = 1 << 10,       /* bytes without one final NUL; a sized struct without its tail */
    TYPE_UNLIMITED = 1 << 11,     /* bytes that a hook reads all of, however many */
    TYPE_ADVANCED = 1 << 12,      /* an in/out offset, shown twice whenever data was moved */
    TYPE_MAY_BE_FRAMED = 1 << 15, /* a socket's payload, which takes a stop if it may be netlink */
    TYPE_RECURSIVE = 1 << 16,     /* a struct that may point to its own kind */
    TYPE_UNION = 1 << 17,         /* a struct whose members overlap */
    TYPE_CONTROL = 1 << 18,       /* control messages, which may pass descriptors */
    TYPE_HIDES_DESCRIPTOR = 1 << 19, /* a hook shows one that the type does not describe */
    TYPE_AMENDED_ANYWAY = 1 << 24,   /* an AMENDED pointer, shown again even after a failure */
    TYPE_ZERO_FILLED = 1 << 25,      /* a sized struct whose missing bytes count as zeroes */
    TYPE_RUNS_GUEST = 1 << 26,       /* a call that takes a stop under -e kvm= */
    TYPE_ALWAYS_READ = 1 << 27,      /* what strace reads even under -e verbose=none */
    /* These say where strace breaks the line of a call that is interrupted. */
    TYPE_HERALDS = 1 << 28, /* a late argument, or a call's first: only its comma comes at entry */
    TYPE_LEFT_OPEN = 1 << 29, /* an AMENDED struct whose closing brace waits for the exit */
    TYPE_GIVES_UP = 1 << 30,  /* an INOUT pointer that is final at entry if it is unreadable */
};

enum {
    DESCRIPTOR_LIMIT = 1 << 20 /* of those looked at in a set or an array */
};

enum {
    WIDTH_WORD = 0xffff,  /* a long or a pointer */
    WIDTH_OLD_ID = 0xfffe /* abi_layouts.old_id_size */
};

struct type {
    enum type_kind kind;
    unsigned flags;
    /* A scalar's size. For a struct, 0 or a size that includes padding at its end. */
    unsigned width;
    enum value_kind shown_as; /* of a scalar; VALUE_SYMBOL and VALUE_FLAGS use `constants` */
    unsigned marks;           /* enum value_marks, for the value */
    const struct constants *constants;
    const struct type *target;
    const struct field *fields;

    enum direction direction;
    enum shape shape;
    struct source count;
    struct source bound; /* if there is one, `count` is cut to it; for iovecs, their data is */
    struct source scale; /* if there is one, `count` is multiplied by it */
    uint32_t least;      /* the smallest valid size of a SHAPE_SIZED struct */
    uint32_t most;       /* if not 0, a pointer with a larger `count` is only an address */

    struct source selector;
    uint32_t mask; /* the bits of the selector that count; 0 for all 32 */

    /* For a pointer whose hook reads more: the step that copies it, but for address and time. */
    const struct capture_step *capture;

    const char *label; /* for `show` to use */

    /*
     * Hooks, each in place of the usual decoding. They may return NULL to show nothing. They read
     * no memory beyond what the type describes, unless it has TYPE_NEEDS_STOP.
     */
    struct value *(*show)(struct decoder *decoder, const struct type *type, uint64_t number);
    struct value *(*show_record)(struct decoder *decoder, const struct record *record);
    size_t (*size_for)(const struct abi *abi); /* of a struct that arch/layouts.h lays out */
    /* For TYPE_DATA that is neither plain bytes nor iovecs. */
    void (*visit_data)(const struct decoder *decoder, const struct buffer_visit *visit,
                       target_addr address);
    /* For a call: runs after the parameters, at entry and again at exit. */
    void (*finish)(struct decoder *decoder);
};

#define field_for_each(field_, type_) \
    for (const struct field *field_ = (type_)->fields; field_ && field_->type; field_++)

size_t computed_type_size(const struct type *type, const struct abi *abi);

static inline size_t type_size(const struct type *type, const struct abi *abi)
{
    if (type->width && type->width < WIDTH_OLD_ID && type->kind <= TYPE_STRUCT)
        return type->width;
    if (type->width == WIDTH_WORD || type->kind == TYPE_POINTER)
        return abi->word_size;
    return computed_type_size(type, abi);
}

size_t type_alignment(const struct type *type, const struct abi *abi);

/* The offset of a member of `parent`, given where the one before it ends. */
size_t field_offset(const struct type *parent, const struct field *field, size_t previous_end,
                    const struct abi *abi);
/* Finds a member by name, and its offset. NULL if there is none. */
const struct field *type_field(const struct type *type, const char *name, const struct abi *abi,
                               size_t *offset);

/* The bits of a choice's selector that `entry` is compared with. */
uint32_t choice_mask(const struct type *choice, const struct constant *entry);
const struct type *choice_pick(const struct type *choice, uint64_t selector);

/* Where a parameter is. Advances `next_register` past it. */
static inline struct source parameter_place(const struct field *parameter, const struct type *type,
                                            const struct abi *abi, unsigned *next_register)
{
    struct source place = parameter->at;
    if (place.kind == SOURCE_NONE)
        place = (struct source){SOURCE_ARG, *next_register};
    if (place.kind == SOURCE_ARG) {
        bool is_split = abi->word_size < 8 && type->kind == TYPE_SCALAR && type->width == 8;
        *next_register = place.index + (is_split ? 2 : 1);
    }
    return place;
}
