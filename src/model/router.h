/* Sends each event to the sinks that want its type, in the order that they were added. */
#pragma once

#include "base/vec.h"
#include "model/event.h"

enum {
    ROUTER_EVENT_TYPES = 32 /* a bit each */
};

struct router {
    struct sink sink;
    /* For each type, its only sink, or `broadcast`: the usual case is then a single jump. */
    struct sink *direct[ROUTER_EVENT_TYPES];
    struct sink broadcast;
    VEC(struct sink *) routes[ROUTER_EVENT_TYPES];
};

void router_init(struct router *router);
/* Leaves a router that sends nothing. */
void router_deinit(struct router *router);

/* Those that have a sink. */
unsigned router_types(const struct router *router);

/* Bit N of `types` stands for event type N. */
void router_add(struct router *router, struct sink *sink, unsigned types);
