/* Gathers a run's behaviour from its syscalls. */
#include "base/intern.h"
#include "decode/names.h"
#include "decode/operands.h"
#include "sources/recording/player.h"
#include "views/diff/comparison.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/socket.h>
#include <sys/wait.h>

struct acting_thread {
    struct decoded_call decoded;
    /* The operands of its running syscall, interned. Any may be NULL. */
    const char *paths[2], *descriptor_path;
    const char *library; /* that it has just opened, and whose size may follow */
    uint64_t library_fd;
};

struct behaviour_state {
    struct view view;
    struct sink sink;
    struct operand_filter path_finder;
    struct session *session;
    struct behaviour *behaviour;
    VEC(struct acting_thread) threads;
    struct acting_thread *current;
    struct map connecting; /* subjects, by pid and descriptor */
    struct map own_ports;  /* that the kernel picked for it */
    struct map killed;     /* the pids that it sent SIGKILL to */
    size_t mishap_count;
};

static bool begins_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_within(const char *path, const char *folder)
{
    return begins_with(path, folder) && (path[strlen(folder)] == '/' || !path[strlen(folder)]);
}

static const char *last_part(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static const char *error_name(int error)
{
    return errno_name(error) ? errno_name(error) : "an unknown error";
}

static struct subject_of_run *subject_named(struct behaviour_state *state, enum topic topic,
                                            const char *name)
{
    return subject_find_or_add(&state->behaviour->subjects, topic, name);
}

static struct subject_of_run *note_mishap(struct behaviour_state *state, enum topic topic,
                                          const char *name, int error)
{
    struct subject_of_run *mishap = subject_find_or_add(&state->behaviour->mishaps, topic, name);
    mishap->order = state->mishap_count++;
    outcomes_add(&mishap->failures, error_name(error));
    return mishap;
}

/* Which processes, descriptors and terminals there are is a matter of the moment. */
static const char *without_numbers_of_kernel(const char *path)
{
    if (!is_within(path, "/proc") && !is_within(path, "/dev/pts") && !is_within(path, "/dev/fd"))
        return intern(path);
    CLEANUP(buffer_deinit) struct buffer out = {0};
    for (size_t length; *path; path += length) {
        length = max_u64(strcspn(path, "/"), 1);
        if (strspn(path, "0123456789") == length)
            buffer_add_char(&out, 'N');
        else
            buffer_add_bytes(&out, path, length);
    }
    return intern(buffer_text(&out));
}

static bool note_path(const struct operand_filter *filter, const char *path)
{
    struct acting_thread *thread =
        CONTAINER_OF(filter, struct behaviour_state, path_finder)->current;
    const char *folder = *path == '/' ? NULL : thread->descriptor_path;
    AUTO_FREE char *in_proc =
        folder && is_within(folder, "/proc") ? xasprintf("%s/%s", folder, path) : NULL;
    if (*path)
        thread->paths[thread->paths[0] != NULL] =
            without_numbers_of_kernel(in_proc ? in_proc : path);
    return false;
}

static bool note_descriptor(const struct operand_filter *filter, const struct event *entry, int fd)
{
    struct acting_thread *thread =
        CONTAINER_OF(filter, struct behaviour_state, path_finder)->current;
    char path[PATH_MAX];
    if (descriptor_path_in_call(entry, fd, path, sizeof path))
        thread->descriptor_path = intern(path);
    return false;
}

/* The first value, depth first, of that kind; or, if `name` is given, whose name ends so. */
static const struct value *find_value(const struct value *value, enum value_kind kind,
                                      const char *name)
{
    const char *ending = name && value->name ? strstr(value->name, name) : NULL;
    if (name ? ending && !ending[strlen(name)] : value->kind == kind)
        return value;
    value_for_each (member, value) {
        const struct value *found = find_value(member, kind, name);
        if (found)
            return found;
    }
    return NULL;
}

static uint64_t innermost_number(const struct value *value)
{
    while (value && value->first)
        value = value->first;
    return value ? value->number : 0;
}

/* NULL if it was not decoded. */
static const struct value *argument_at(const struct decoded_call *decoded, unsigned position)
{
    const struct value *value = decoded->arguments.first;
    for (; value && position; position--)
        value = value->next;
    return value;
}

static bool is_library(const char *path)
{
    const char *suffix = strstr(last_part(path), ".so");
    return suffix && !suffix[strlen(".so") + strspn(suffix + strlen(".so"), ".0123456789")];
}

static void settle_library(struct behaviour_state *state, struct acting_thread *thread,
                           uint64_t size)
{
    if (!thread->library)
        return;
    AUTO_FREE char *found = size ? xasprintf("%s (%" PRIu64 " bytes)", thread->library, size)
                                 : xstrdup(thread->library);
    outcomes_add(&subject_named(state, TOPIC_LIBRARY, last_part(thread->library))->successes,
                 found);
    thread->library = NULL;
}

/* The flags have the same values on every architecture that xtrace runs on. */
static unsigned uses_of_path(const struct call *call, bool is_last_operand)
{
    const char *name = call->callee->name;
    if (begins_with(name, "unlink") || strcmp(name, "rmdir") == 0)
        return NAME_REMOVED;
    if (begins_with(name, "rename"))
        return is_last_operand ? NAME_MADE : NAME_REMOVED;
    if (begins_with(name, "link") || begins_with(name, "symlink") || begins_with(name, "mk"))
        return is_last_operand ? NAME_MADE | NAME_MADE_NEW : 0;
    uint64_t flags = strcmp(name, "open") == 0     ? call->words.integers[1]
                     : strcmp(name, "openat") == 0 ? call->words.integers[2]
                     : strcmp(name, "creat") == 0  ? O_CREAT
                                                   : 0;
    return flags & O_CREAT ? NAME_MADE | (flags & O_EXCL ? NAME_MADE_NEW : 0) : 0;
}

static void note_file(struct behaviour_state *state, struct acting_thread *thread,
                      const struct call *call, const char *path)
{
    const char *name = call->callee->name;
    int error = call->error == ESRCH ? ENOENT : call->error; /* a process has left /proc */
    enum topic topic = begins_with(name, "exec")                       ? TOPIC_EXEC
                       : begins_with(name, "open") && is_library(path) ? TOPIC_LIBRARY
                                                                       : TOPIC_FILE;
    /* These say that it is there, and which call meets them depends on the order of threads. */
    bool is_in_the_way = error == EEXIST || error == ENOTEMPTY;
    if (is_in_the_way)
        note_mishap(state, TOPIC_FILE, path, error);
    if (topic == TOPIC_FILE && (is_in_the_way || error == EINVAL || error == ENODATA))
        error = 0;
    struct subject_of_run *subject =
        subject_named(state, topic, topic == TOPIC_FILE ? path : last_part(path));
    behaviour_note_path(state->behaviour, path,
                        uses_of_path(call, !thread->paths[1] || path == thread->paths[1]));
    if (error) {
        outcomes_add(&subject->failures, error_name(error));
    } else if (topic == TOPIC_LIBRARY) {
        thread->library = path;
        thread->library_fd = call->words.results[0];
    } else {
        outcomes_add(&subject->successes, topic == TOPIC_EXEC ? path : "found");
    }
}

static uint64_t socket_key(const struct event *exit)
{
    return (uint64_t)exit->thread->pid << 32 | (uint32_t)exit->call->words.integers[0];
}

/* Returns false for an address of no interest. A unix socket's is a path, or @ and a name. */
static bool add_address(struct buffer *out, const struct behaviour_state *state,
                        const struct value *address)
{
    const struct value *host = find_value(address, VALUE_STRING, NULL);
    const struct value *port = find_value(address, 0, "_port");
    if (!host)
        return false;
    bool is_bracketed = port && memchr(host->text, ':', host->number);
    buffer_printf(out, "%s%s%.*s%s", host->marks & MARK_ABSTRACT ? "@" : "",
                  is_bracketed ? "[" : "", (int)host->number, host->text, is_bracketed ? "]" : "");
    if (port && map_get(&state->own_ports, innermost_number(port)))
        buffer_add(out, ":*");
    else if (port)
        buffer_printf(out, ":%" PRIu64, innermost_number(port));
    return true;
}

/* What the run has bound a socket to, or the kernel has for it. */
static void note_own_address(struct behaviour_state *state, const struct value *address,
                             bool is_given)
{
    const struct value *port = find_value(address, 0, "_port");
    CLEANUP(buffer_deinit) struct buffer name = {0};
    if (port && !is_given && innermost_number(port) >= FIRST_PASSING_PORT)
        map_put(&state->own_ports, innermost_number(port), state);
    if (!port && add_address(&name, state, address))
        behaviour_note_path(state->behaviour, buffer_text(&name), NAME_MADE | NAME_MADE_NEW);
}

static void note_connection(struct behaviour_state *state, const struct event *exit,
                            const struct value *address, bool binds)
{
    int error = exit->call->error;
    CLEANUP(buffer_deinit) struct buffer name = {0};
    buffer_add(&name, binds ? "bind " : "");
    size_t address_start = name.length;
    if (error == EALREADY || error == EISCONN || !add_address(&name, state, address))
        return;
    struct subject_of_run *subject = subject_named(state, TOPIC_CONNECTION, buffer_text(&name));
    behaviour_note_path(state->behaviour, subject->name + address_start, 0);
    if (error == EINPROGRESS) {
        subject->unsettled++;
        map_put(&state->connecting, socket_key(exit), subject);
    } else {
        outcomes_add(error ? &subject->failures : &subject->successes,
                     error ? error_name(error) : "ok");
    }
}

static void note_socket_call(struct behaviour_state *state, const struct event *exit,
                             const struct decoded_call *decoded)
{
    const struct call *call = exit->call;
    const char *name = call->callee->name;
    const struct value *address = argument_at(decoded, 1);
    bool binds = strcmp(name, "bind") == 0;
    if (address && (binds || strcmp(name, "getsockname") == 0))
        note_own_address(state, address, binds);
    if (address && (binds || strcmp(name, "connect") == 0)) {
        note_connection(state, exit, address, binds);
    } else if (strcmp(name, "getsockopt") == 0 && !call->error &&
               (int)call->words.integers[1] == SOL_SOCKET &&
               (int)call->words.integers[2] == SO_ERROR) {
        struct subject_of_run *subject = map_remove(&state->connecting, socket_key(exit));
        int error = (int)innermost_number(argument_at(decoded, 3));
        if (subject && error) {
            subject->unsettled--;
            outcomes_add(&subject->failures, error_name(error));
        }
    }
}

/* Others, such as EAGAIN and ENOTTY, come and go in any run. */
static bool is_serious(int error)
{
    static const int serious[] = {
        EPERM, EACCES, ENOMEM, ENOSPC,       EMFILE,      ENFILE,       EDQUOT,       EROFS,
        EIO,   ENOSYS, EFBIG,  ECONNREFUSED, ENETUNREACH, EHOSTUNREACH, EAFNOSUPPORT, EADDRINUSE};
    for (size_t i = 0; i < COUNT_OF(serious); i++)
        if (serious[i] == error)
            return true;
    return false;
}

/* Those that are a call's usual answer, or that only say to try again. */
static bool is_routine(const struct call *call)
{
    const char *name = call->callee->name;
    if (call->error == EAGAIN)
        return !begins_with(name, "flock") && !begins_with(name, "fcntl") &&
               !begins_with(name, "clone") && !strstr(name, "fork");
    return call->error == ENOTTY || call->error == ESPIPE || call->error == ECHILD ||
           call->error == ENODATA || begins_with(name, "futex") || strstr(name, "seek");
}

static void note_error(struct behaviour_state *state, const struct acting_thread *thread,
                       const struct call *call)
{
    const char *name = call->callee->name;
    struct subject_of_run *subject;
    if (is_serious(call->error)) {
        subject = subject_named(state, TOPIC_ERROR, name);
        outcomes_add(&subject->failures, error_name(call->error));
    } else if (!is_routine(call)) {
        subject = note_mishap(state, TOPIC_ERROR, name, call->error);
    } else {
        return;
    }
    if (thread->descriptor_path && !subject->shown_as) {
        AUTO_FREE char *text = xasprintf("%s %s", name, thread->descriptor_path);
        subject->shown_as = intern(text);
    }
}

static bool takes_socket(const struct callee *callee)
{
    return strcmp(callee->name, "connect") == 0 || strcmp(callee->name, "bind") == 0 ||
           begins_with(callee->name, "getsock");
}

static void enter(struct behaviour_state *state, struct acting_thread *thread,
                  const struct event *entry)
{
    thread->paths[0] = thread->paths[1] = thread->descriptor_path = NULL;
    state->current = thread;
    if (strcmp(entry->call->callee->name, "kill") == 0 && entry->call->words.integers[1] == SIGKILL)
        map_put(&state->killed, (uint32_t)entry->call->words.integers[0], state);
    decode_any_operand(entry, &state->path_finder);
    if (thread->library || takes_socket(entry->call->callee))
        decode_entry(&thread->decoded, entry);
}

static void leave(struct behaviour_state *state, struct acting_thread *thread,
                  const struct event *exit)
{
    const struct call *call = exit->call;
    if (call->outcome != CALL_RETURNED || is_restart_code(call->error) || call->error == EINTR)
        return;
    if (thread->library || takes_socket(call->callee))
        decode_exit(&thread->decoded, exit);
    /* The loader reads a library's header, and then asks its size. */
    bool is_of_library = thread->library && call->words.integers[0] == thread->library_fd;
    uint64_t size =
        is_of_library ? innermost_number(find_value(&thread->decoded.arguments, 0, "_size")) : 0;
    if (size || !is_of_library)
        settle_library(state, thread, size);
    for (size_t i = 0; i < COUNT_OF(thread->paths) && thread->paths[i]; i++)
        note_file(state, thread, call, thread->paths[i]);
    if (takes_socket(call->callee))
        note_socket_call(state, exit, &thread->decoded);
    else if (!thread->paths[0] && call->error)
        note_error(state, thread, call);
}

/* Whether a child meets SIGPIPE, or is ended by its parent, is a matter of timing. */
static void note_end(struct behaviour_state *state, const struct event *end)
{
    const struct thread *thread = end->thread;
    int status = end->end.status;
    if (thread->tid != thread->pid || end->end.fate != THREAD_EXITED ||
        (WIFSIGNALED(status) && !death_is_news(state->session, thread->pid, WTERMSIG(status))))
        return;
    bool is_command = thread->pid == state->session->command;
    if (WIFSIGNALED(status) && !is_command && map_remove(&state->killed, (uint64_t)thread->pid))
        return;
    const char *signal = WIFSIGNALED(status) ? signal_name(WTERMSIG(status)) : NULL;
    AUTO_FREE char *ending = signal ? xstrdup(signal) : xasprintf("exit %d", WEXITSTATUS(status));
    struct subject_of_run *subject =
        subject_named(state, TOPIC_EXIT, is_command ? "the command" : thread->comm);
    outcomes_add(status ? &subject->failures : &subject->successes, ending);
}

static void accept_event(struct sink *sink, const struct event *event)
{
    struct behaviour_state *state = CONTAINER_OF(sink, struct behaviour_state, sink);
    struct acting_thread *thread = vec_slot(&state->threads, event->thread->index);
    if (event->type == EVENT_THREAD_BEGIN) {
        map_put(&state->behaviour->pids, (uint64_t)event->thread->tid, state->behaviour);
    } else if (event->type == EVENT_THREAD_END) {
        settle_library(state, thread, 0);
        note_end(state, event);
    } else if (event->call->callee->kind == CALL_SYSCALL) {
        (event->type == EVENT_CALL_ENTER ? enter : leave)(state, thread, event);
    }
}

static struct subject_of_run *note_setting(struct behaviour *behaviour, const char *name,
                                           const char *value)
{
    struct subject_of_run *subject =
        subject_find_or_add(&behaviour->subjects, TOPIC_ENVIRONMENT, name);
    outcomes_add(&subject->successes, value);
    return subject;
}

/* Digests are compared, as only one of the two files may have kept the values. */
static void note_settings(struct behaviour *behaviour, const struct recorded_run *run)
{
    CLEANUP(buffer_deinit) struct buffer arguments = {0};
    for (size_t i = 1; i < run->command.count; i++)
        buffer_printf(&arguments, "%s%s", i > 1 ? " " : "", run->command.items[i]);
    if (arguments.length)
        note_setting(behaviour, "the arguments", buffer_text(&arguments));
    behaviour->directory = run->directory;
    if (run->directory)
        note_setting(behaviour, "the directory", run->directory);
    vec_for_each (variable, &run->environment) {
        /* A shell sets these as it goes. */
        if (strcmp(variable->name, "_") == 0 || strcmp(variable->name, "OLDPWD") == 0)
            continue;
        AUTO_FREE char *digest = xasprintf("digest %08" PRIx32, variable->digest);
        note_setting(behaviour, variable->name, digest)->value = variable->value;
    }
}

static void destroy(struct view *view)
{
    struct behaviour_state *state = CONTAINER_OF(view, struct behaviour_state, view);
    vec_for_each (thread, &state->threads)
        decoded_call_deinit(&thread->decoded);
    vec_deinit(&state->threads);
    map_deinit(&state->connecting);
    map_deinit(&state->own_ports);
    map_deinit(&state->killed);
    free(state);
}

static struct view *create(struct session *session, struct error *error UNUSED)
{
    struct run_comparison *comparison = comparison_of(session);
    struct behaviour_state *state = NEW(struct behaviour_state);
    *state = (struct behaviour_state){
        .view = {.sink = &state->sink, .events = CALL_EVENTS | THREAD_EVENTS, .destroy = destroy},
        .sink = {accept_event},
        .path_finder = {note_path, note_descriptor},
        .session = session,
        .behaviour = &comparison->behaviours[comparison->side],
    };
    note_settings(state->behaviour, player_run(session->options->player));
    return &state->view;
}

static void needs(const struct options *options, enum output_format format UNUSED,
                  struct needs *needs)
{
    needs->calls.syscalls = options->syscalls;
    if (syscall_set_is_empty(&options->syscalls))
        syscall_set_fill(&needs->calls.syscalls);
    needs->calls.arguments = true;
}

const struct view_type behaviour_view = {
    .name = "--diff",
    .formats = TEXT_AND_JSON,
    .honours = USE_TOP,
    .takes_system = true,
    .needs = needs,
    .create = create,
};
