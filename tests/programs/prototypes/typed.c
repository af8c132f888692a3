/* Functions that only DWARF describes, with each way that a value can be passed. */
#include "prototypes/rounds.h"

#include <stdbool.h>
#include <stdint.h>

/* The arguments are used and the results hidden, so that an optimiser keeps both. */
#define TYPED __attribute__((noinline))
#define KEEP(value) __asm__ volatile("" : : "g"(&(value)) : "memory")

/* NOLINTBEGIN(misc-unused-parameters) */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum color {
    RED,
    GREEN = 5,
    BLUE = -1
};
struct point {
    int x, y;
};
struct mixed {
    double weight;
    long count;
};
struct floats {
    float a, b, c;
};
struct large {
    long a, b, c;
};
struct corners {
    double at[4];
};
struct named {
    const char *name;
    short id;
};
struct __attribute__((packed)) packed {
    char tag;
    int value;
};
struct bits {
    unsigned low : 3;
    int negative : 5;
    bool set : 1;
};
union either {
    int whole;
    float real;
};
struct node {
    char label[8];
    struct point at;
    short marks[2];
    struct node *next;
    const char *note;
};
struct wide {
    int a, b, c, d, e, f, g, h, i, j;
};

TYPED int64_t t_integers(int8_t a, uint16_t b, int c, int64_t d, char e, bool f)
{
    KEEP(d);
    return d + a + b + c + e + f;
}
TYPED float t_floats(float a, int b, double c, long double d)
{
    KEEP(a);
    return a + b + c + d;
}
TYPED enum color t_enum(enum color known, enum color other)
{
    KEEP(known);
    KEEP(other);
    return known;
}
TYPED const char *t_strings(const char *text, char *none, void *other)
{
    KEEP(none);
    KEEP(other);
    return text + 1;
}
TYPED struct point t_small(struct point point, int after)
{
    KEEP(point);
    point.x += after;
    return point;
}
TYPED struct mixed t_mixed(struct mixed mixed, struct floats floats, int after)
{
    KEEP(floats);
    mixed.count += after;
    return mixed;
}
TYPED struct large t_large(int before, struct large large, int after)
{
    KEEP(large);
    large.a += before + after;
    return large;
}
TYPED struct named t_named(struct named named)
{
    KEEP(named);
    return named;
}
TYPED void t_odd(struct packed packed, struct bits bits, union either either, int after)
{
    KEEP(packed);
    KEEP(bits);
    KEEP(either);
    KEEP(after);
}
TYPED void t_spilled(int a, int b, int c, int d, int e, struct named pair, int f, const char *last)
{
    KEEP(a);
    KEEP(b);
    KEEP(c);
    KEEP(d);
    KEEP(e);
    KEEP(pair);
    KEEP(f);
    KEEP(last);
}
TYPED struct corners t_crowded(struct corners first, struct floats floats, struct corners spilled,
                               double after)
{
    KEEP(floats);
    KEEP(spilled);
    first.at[3] += after;
    return first;
}
TYPED void t_many(int a, int b, int c, int d, int e, int f, const char *g, struct mixed pair,
                  struct large large, char last)
{
    KEEP(a);
    KEEP(b);
    KEEP(c);
    KEEP(d);
    KEEP(e);
    KEEP(f);
    KEEP(g);
    KEEP(pair);
    KEEP(large);
    KEEP(last);
}
TYPED struct node *t_pointers(struct node *node, const int *number, struct wide *wide)
{
    KEEP(number);
    KEEP(wide);
    return node->next;
}
TYPED void t_variadic(int count, ...)
{
    KEEP(count);
}

static volatile int64_t sink;

static void one_round(void)
{
    sink = t_integers(-1, 65535, -3, 1LL << 40, 'a', true);
    sink = (int64_t)t_floats(0.5F, 2, 0.25, 4);
    sink = t_enum(BLUE, 3);
    sink = !t_strings("text", NULL, (void *)16);
    sink = t_small((struct point){1, -2}, 10).x;
    sink = t_mixed((struct mixed){1.5, 2}, (struct floats){1, 2, 3}, 4).count;
    sink = t_large(1, (struct large){2, 3, 4}, 5).a;
    sink = t_named((struct named){"first", 1}).id;
    t_odd((struct packed){'p', 7}, (struct bits){5, -3, true}, (union either){.real = 1}, 9);
    t_spilled(1, 2, 3, 4, 5, (struct named){"pair", 6}, 7, "last");
    sink = (int64_t)t_crowded((struct corners){{1, 2, 3, 4}}, (struct floats){5, 6, 7},
                              (struct corners){{8, 9, 10, 11}}, 12)
               .at[3];
    t_many(1, 2, 3, 4, 5, 6, "seventh", (struct mixed){0.5, 8}, (struct large){9, 10, 11}, 'z');
    struct node node = {"label", {1, 2}, {3, 4}, NULL, "note"};
    sink = !t_pointers(&node, &(int){42}, &(struct wide){1, 2, 3, 4, 5, 6, 7, 8, 9, 10});
    t_variadic(1, 2);
}
/* NOLINTEND(misc-unused-parameters) */
