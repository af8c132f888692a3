/* Gathers a run's behaviour from its syscalls. */
#include "base/intern.h"
#include "decode/names.h"
#include "decode/operands.h"
#include "sources/recording/player.h"
#include "views/diff/comparison.h"
#include "views/diff/connections.h"
#include "views/diff/value_search.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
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
    struct connections connections;
    struct map killed; /* the pids that it sent SIGKILL to */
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
    outcomes_add(&mishap->failures, outcome_of_error(error));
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
        outcomes_add(&subject->failures, outcome_of_error(error));
    } else if (topic == TOPIC_LIBRARY) {
        thread->library = path;
        thread->library_fd = call->words.results[0];
    } else {
        outcomes_add(&subject->successes, topic == TOPIC_EXEC ? path : "found");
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
        outcomes_add(&subject->failures, outcome_of_error(call->error));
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

static void enter(struct behaviour_state *state, struct acting_thread *thread,
                  const struct event *entry)
{
    thread->paths[0] = thread->paths[1] = thread->descriptor_path = NULL;
    state->current = thread;
    if (strcmp(entry->call->callee->name, "kill") == 0 && entry->call->words.integers[1] == SIGKILL)
        map_put(&state->killed, (uint32_t)entry->call->words.integers[0], state);
    decode_any_operand(entry, &state->path_finder);
    if (thread->library || connections_take(entry->call->callee))
        decode_entry(&thread->decoded, entry);
}

static void leave(struct behaviour_state *state, struct acting_thread *thread,
                  const struct event *exit)
{
    const struct call *call = exit->call;
    if (call->outcome != CALL_RETURNED || is_restart_code(call->error) || call->error == EINTR)
        return;
    if (thread->library || connections_take(call->callee))
        decode_exit(&thread->decoded, exit);
    /* The loader reads a library's header, and then asks its size. */
    bool is_of_library = thread->library && call->words.integers[0] == thread->library_fd;
    uint64_t size =
        is_of_library ? innermost_number(value_named_like(&thread->decoded.arguments, "_size")) : 0;
    if (size || !is_of_library)
        settle_library(state, thread, size);
    for (size_t i = 0; i < COUNT_OF(thread->paths) && thread->paths[i]; i++)
        note_file(state, thread, call, thread->paths[i]);
    if (connections_take(call->callee))
        connections_note(&state->connections, exit, &thread->decoded);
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
    connections_deinit(&state->connections);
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
    state->connections.behaviour = state->behaviour;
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
