#include "views/explain/suggestions.h"

#include "base/intern.h"

#include <ctype.h>

enum {
    /* A share or a path of at least one part in this many is worth a command of its own. */
    WORTHY_PART = 5,
    LONGEST_ARGUMENTS = 160,
};

struct suggester {
    struct explanation_report *report;
    const struct options *options;
    const char *children; /* the option that takes the same ones again, and a space; or "" */
};

static void add_word(struct buffer *out, const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
                                "_-+=%@:,./";
    const char *quote = *word && !word[strspn(word, plain)] ? "" : "'";
    buffer_printf(out, " %s", quote);
    for (; *word; word++) {
        if (*word == '\'')
            buffer_add(out, "'\\''");
        else if (iscntrl((unsigned char)*word))
            buffer_printf(out, "'$'\\%03o''", *word);
        else
            buffer_add_char(out, *word);
    }
    buffer_add(out, quote);
}

/* The user has the arguments of a long one at hand. */
static void add_command(struct buffer *out, char **command)
{
    add_word(out, command[0]);
    size_t start = out->length;
    for (char **word = command + 1; *word; word++)
        add_word(out, *word);
    if (out->length - start > LONGEST_ARGUMENTS) {
        out->length = start;
        buffer_add(out, " ...");
    }
}

/* What else it takes to start the command as it was started. */
static void add_conditions(struct buffer *out, const struct options *options)
{
    vec_for_each (setting, &options->environment) {
        buffer_add(out, " -E");
        add_word(out, *setting);
    }
    if (options->user) {
        buffer_add(out, " -u");
        add_word(out, options->user);
    }
    if (options->argv0) {
        buffer_add(out, " --argv0");
        add_word(out, options->argv0);
    }
}

/* `value` may be NULL. */
static void suggest(const struct suggester *suggester, const char *arguments, const char *value)
{
    const struct options *options = suggester->options;
    struct explanation_report *report = suggester->report;
    CLEANUP(buffer_deinit) struct buffer line = {0};
    buffer_printf(&line, "xtrace %s%s", suggester->children, arguments);
    if (value)
        add_word(&line, value);
    vec_for_each (pid, &options->pids)
        buffer_printf(&line, " -p %d", *pid);
    if (options->command) {
        add_conditions(&line, options);
        add_command(&line, options->command);
    }

    const char *command = intern(buffer_text(&line));
    for (size_t i = 0; i < report->suggestion_count; i++)
        if (report->suggestions[i] == command)
            return;
    if (report->suggestion_count < MOST_SUGGESTIONS)
        report->suggestions[report->suggestion_count++] = command;
}

/* The last frame of the share's main path, if there is one and it is of that kind. */
static const char *main_callee(const struct share *share, enum frame_kind kind)
{
    const struct culprit *culprit = share->culprits.items;
    if (culprit->frame_count < 2 || culprit->time < share->time / WORTHY_PART)
        return NULL;
    const struct path_frame *const *last = &culprit->frames[culprit->frame_count - 1];
    bool is_import = last[-1]->kind == FRAME_USER && !strchr(last[0]->name, '+');
    return last[0]->kind == kind && (kind != FRAME_LIBRARY || is_import) ? last[0]->name : NULL;
}

static void suggest_for_wait(const struct suggester *suggester, const struct share *share)
{
    const char *syscall = main_callee(share, FRAME_SYSCALL);
    AUTO_FREE char *selector = syscall ? xasprintf("trace=%s", syscall) : NULL;
    if (selector && strcmp(syscall, "restart_syscall") != 0)
        suggest(suggester, "-tt -T -y -k -e", selector);
    else
        suggest(suggester, "--profile=offcpu", NULL);
}

/* --locks follows no other kind of lock. */
static bool waits_in_pthread(const struct share *share)
{
    const struct culprit *culprit = share->culprits.items;
    for (size_t i = 0; i < culprit->frame_count; i++) {
        const char *name = culprit->frames[i]->name;
        if (strstr(name, "pthread_mutex") || strstr(name, "pthread_rwlock") ||
            strstr(name, "mtx_lock"))
            return true;
    }
    return false;
}

static void suggest_for_children(const struct suggester *suggester)
{
    const struct options *options = suggester->options;
    struct suggester wider = *suggester;
    wider.children = options->pids.count ? "--children " : "-f ";
    bool has_them = options->pids.count ? options->attaches_children : options->engine.follow_forks;
    if (has_them)
        suggest(suggester, "--profile=wall --by comm", NULL);
    else
        suggest(&wider, "--explain", NULL);
}

static void suggest_for(const struct suggester *suggester, const struct share *share)
{
    const char *import = main_callee(share, FRAME_LIBRARY);
    switch (share->activity) {
    case ACTIVITY_USER:
        if (import)
            suggest(suggester, "-c --by caller -l", import);
        suggest(suggester, "--profile -o cpu.svg", NULL);
        break;
    case ACTIVITY_KERNEL:
        suggest(suggester, "-c -e trace=all", NULL);
        break;
    case ACTIVITY_UNSAMPLED_CPU:
    case ACTIVITY_UNSEEN:
        suggest(suggester, "-c", NULL);
        break;
    case ACTIVITY_RUN_QUEUE:
        suggest(suggester, "--profile=wall --by thread --histogram", NULL);
        break;
    case ACTIVITY_LOCK:
        suggest(suggester, waits_in_pthread(share) ? "--locks" : "--profile=offcpu --by thread",
                NULL);
        break;
    case ACTIVITY_DISK:
        suggest(suggester, "--profile=io", NULL);
        break;
    case ACTIVITY_CHILD:
        suggest_for_children(suggester);
        break;
    case ACTIVITY_THREAD:
        suggest(suggester, "--profile=wall --by thread", NULL);
        break;
    default:
        suggest_for_wait(suggester, share);
    }
}

/* Such time says less about the program than any other. */
static bool is_incidental(enum activity activity)
{
    return activity == ACTIVITY_RUN_QUEUE || activity == ACTIVITY_UNSAMPLED_CPU ||
           activity == ACTIVITY_UNSEEN;
}

static void suggest_for_shares(const struct suggester *suggester, bool incidental)
{
    const struct explanation *explanation = &suggester->report->explanation;
    for (size_t i = 0; i < explanation->share_count; i++) {
        const struct share *share = &explanation->shares[i];
        if (is_incidental(share->activity) == incidental &&
            (share->time >= explanation->thread_time / WORTHY_PART ||
             !suggester->report->suggestion_count))
            suggest_for(suggester, share);
    }
}

void suggest_commands(struct explanation_report *report, const struct options *options)
{
    struct suggester suggester = {report, options,
                                  options->attaches_children     ? "--children "
                                  : options->engine.follow_forks ? "-f "
                                                                 : ""};
    suggest_for_shares(&suggester, false);
    suggest_for_shares(&suggester, true);
}
