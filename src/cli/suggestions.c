#include "cli/suggestions.h"

#include "base/intern.h"

enum {
    /* A share or a path of at least one part in this many is worth a command of its own. */
    WORTHY_PART = 5
};

struct suggester {
    struct explanation_report *report;
    const struct options *options;
};

static void add_word(struct buffer *out, const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
                                "_-+=%@:,./";
    const char *quote = *word && !word[strspn(word, plain)] ? "" : "'";
    buffer_printf(out, " %s", quote);
    for (; *word; word++)
        *word == '\'' ? buffer_add(out, "'\\''") : buffer_add_char(out, *word);
    buffer_add(out, quote);
}

/* `value` may be NULL. */
static void suggest(const struct suggester *suggester, const char *arguments, const char *value)
{
    const struct options *options = suggester->options;
    struct explanation_report *report = suggester->report;
    CLEANUP(buffer_deinit) struct buffer line = {0};
    buffer_printf(&line, "xtrace %s%s", options->engine.follow_forks ? "-f " : "", arguments);
    if (value)
        add_word(&line, value);
    vec_for_each (pid, &options->pids)
        buffer_printf(&line, " -p %d", *pid);
    for (char **word = options->command; word && *word; word++)
        add_word(&line, *word);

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
        suggest(suggester, "--locks", NULL);
        break;
    case ACTIVITY_DISK:
        suggest(suggester, "--profile=io", NULL);
        break;
    case ACTIVITY_CHILD:
        suggest(suggester,
                suggester->options->engine.follow_forks ? "--profile=wall --by comm"
                                                        : "-f --explain",
                NULL);
        break;
    case ACTIVITY_THREAD:
        suggest(suggester, "--profile=wall --by thread", NULL);
        break;
    default:
        suggest_for_wait(suggester, share);
    }
}

/* A busy machine is worth a look, but after the program's own doing. */
void suggest_commands(struct explanation_report *report, const struct options *options)
{
    const struct explanation *explanation = &report->explanation;
    const struct share *end = explanation->shares + explanation->share_count, *queued = NULL;
    struct suggester suggester = {report, options};
    for (const struct share *share = explanation->shares; share < end; share++) {
        bool is_worthy = share->time >= explanation->thread_time / WORTHY_PART;
        if (share->activity == ACTIVITY_RUN_QUEUE)
            queued = is_worthy ? share : NULL;
        else if (is_worthy || !report->suggestion_count)
            suggest_for(&suggester, share);
    }
    if (queued)
        suggest_for(&suggester, queued);
}
