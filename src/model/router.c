#include "model/router.h"

static void route(struct sink *sink, const struct event *event)
{
    struct sink *target = CONTAINER_OF(sink, struct router, sink)->direct[event->type];
    if (target)
        sink_send(target, event);
}

static void broadcast(struct sink *sink, const struct event *event)
{
    vec_for_each (target, &CONTAINER_OF(sink, struct router, broadcast)->routes[event->type])
        sink_send(*target, event);
}

void router_init(struct router *router)
{
    *router = (struct router){.sink = {route}, .broadcast = {broadcast}};
}

void router_deinit(struct router *router)
{
    for (size_t type = 0; type < ROUTER_EVENT_TYPES; type++)
        vec_deinit(&router->routes[type]);
    router_init(router);
}

void router_add(struct router *router, struct sink *sink, unsigned types)
{
    for (size_t type = 0; type < ROUTER_EVENT_TYPES; type++) {
        if (types & (1U << type)) {
            vec_push(&router->routes[type], sink);
            router->direct[type] = router->direct[type] ? &router->broadcast : sink;
        }
    }
}

unsigned router_types(const struct router *router)
{
    unsigned types = 0;
    for (size_t type = 0; type < ROUTER_EVENT_TYPES; type++)
        types |= router->direct[type] ? 1U << type : 0;
    return types;
}
