#include "views/diff/connections.h"

#include "base/buffer.h"
#include "views/diff/value_search.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/socket.h>

void connections_deinit(struct connections *connections)
{
    map_deinit(&connections->under_way);
    map_deinit(&connections->own_ports);
}

bool connections_take(const struct callee *callee)
{
    return strcmp(callee->name, "connect") == 0 || strcmp(callee->name, "bind") == 0 ||
           strcmp(callee->name, "getsockname") == 0 || strcmp(callee->name, "getsockopt") == 0;
}

static const struct value *first_string(const struct value *value)
{
    const struct value *found = value->kind == VALUE_STRING ? value : NULL;
    for (const struct value *member = value->first; member && !found; member = member->next)
        found = first_string(member);
    return found;
}

/* NULL if it was not decoded. */
static const struct value *argument_at(const struct decoded_call *decoded, unsigned position)
{
    const struct value *value = decoded->arguments.first;
    for (; value && position; position--)
        value = value->next;
    return value;
}

static uint64_t socket_key(const struct event *exit)
{
    return (uint64_t)exit->thread->pid << 32 | (uint32_t)exit->call->words.integers[0];
}

/* Returns false for an address of no interest. A unix socket's is a path, or @ and a name. */
static bool add_address(struct buffer *out, const struct connections *connections,
                        const struct value *address)
{
    const struct value *host = first_string(address);
    const struct value *port = value_named_like(address, "_port");
    if (!host)
        return false;
    bool is_bracketed = port && memchr(host->text, ':', host->number);
    buffer_printf(out, "%s%s%.*s%s", host->marks & MARK_ABSTRACT ? "@" : "",
                  is_bracketed ? "[" : "", (int)host->number, host->text, is_bracketed ? "]" : "");
    if (port && map_get(&connections->own_ports, innermost_number(port)))
        buffer_add(out, ":*");
    else if (port)
        buffer_printf(out, ":%" PRIu64, innermost_number(port));
    return true;
}

/* What the run has bound a socket to, or the kernel has for it. */
static void note_own_address(struct connections *connections, const struct value *address,
                             bool is_given)
{
    const struct value *port = value_named_like(address, "_port");
    CLEANUP(buffer_deinit) struct buffer name = {0};
    if (port && !is_given && innermost_number(port) >= FIRST_PASSING_PORT)
        map_put(&connections->own_ports, innermost_number(port), connections);
    if (!port && add_address(&name, connections, address))
        behaviour_note_path(connections->behaviour, buffer_text(&name), NAME_MADE | NAME_MADE_NEW);
}

static void note_connection(struct connections *connections, const struct event *exit,
                            const struct value *address, bool binds)
{
    int error = exit->call->error;
    CLEANUP(buffer_deinit) struct buffer name = {0};
    buffer_add(&name, binds ? "bind " : "");
    size_t address_start = name.length;
    if (error == EALREADY || error == EISCONN || !add_address(&name, connections, address))
        return;
    struct subject_of_run *subject = subject_find_or_add(&connections->behaviour->subjects,
                                                         TOPIC_CONNECTION, buffer_text(&name));
    behaviour_note_path(connections->behaviour, subject->name + address_start, 0);
    if (error == EINPROGRESS) {
        subject->unsettled++;
        map_put(&connections->under_way, socket_key(exit), subject);
    } else {
        outcomes_add(error ? &subject->failures : &subject->successes,
                     error ? outcome_of_error(error) : "ok");
    }
}

void connections_note(struct connections *connections, const struct event *exit,
                      const struct decoded_call *decoded)
{
    const struct call *call = exit->call;
    const char *name = call->callee->name;
    const struct value *address = argument_at(decoded, 1);
    bool binds = strcmp(name, "bind") == 0;
    if (address && (binds || strcmp(name, "getsockname") == 0))
        note_own_address(connections, address, binds);
    if (address && (binds || strcmp(name, "connect") == 0)) {
        note_connection(connections, exit, address, binds);
    } else if (strcmp(name, "getsockopt") == 0 && !call->error &&
               (int)call->words.integers[1] == SOL_SOCKET &&
               (int)call->words.integers[2] == SO_ERROR) {
        struct subject_of_run *subject = map_remove(&connections->under_way, socket_key(exit));
        int error = (int)innermost_number(argument_at(decoded, 3));
        if (subject && error) {
            subject->unsettled--;
            outcomes_add(&subject->failures, outcome_of_error(error));
        }
    }
}
