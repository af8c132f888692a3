#include "views/explain/suggestions.h"

#include "base/clock.h"
#include "base/intern.h"

#include <ctype.h>
#include <inttypes.h>

enum {
    /* A share or a path of at least one part in this many is worth a command of its own. */
    WORTHY_PART = 5,
    LOOP_PART = 50,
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
        for (char **word = options->command; *word; word++)
            add_word(&line, *word);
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
    bool is_import = last[-1]->kind == FRAME_USER && !last[-1]->language && !last[0]->language &&
                     last[0]->object != last[-1]->object && !strpbrk(last[0]->name, "+[");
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

/* A goroutine that is parked is in no syscall, and on no thread. */
static bool is_of_goroutines(const struct share *share)
{
    const struct culprit *lead = &share->culprits.lead;
    return lead->frame_count && lead->frames[lead->frame_count - 1]->language == LANGUAGE_GO;
}

/* A command has to be told when to look. */
static void suggest_stacks(const struct suggester *suggester)
{
    uint64_t elapsed = suggester->report->findings.explanation.elapsed;
    AUTO_FREE char *when = xasprintf("%" PRIu64 "ms", elapsed / 2 / NS_PER_MS + 1);
    if (suggester->options->command)
        suggest(suggester, "--stack --group --interval", when);
    else
        suggest(suggester, "--stack --group", NULL);
}

static void suggest_for_children(const struct suggester *suggester)
{
    struct suggester wider = *suggester;
    wider.children = "-f ";
    if (suggester->report->has_children)
        suggest(&wider, "--profile=wall --by comm", NULL);
    else
        suggest(&wider, "--explain", NULL);
}

static void suggest_for(const struct suggester *suggester, const struct share *share)
{
    const char *import = main_callee(share, FRAME_LIBRARY);
    if (is_of_goroutines(share) && !activity_is_on_cpu(share->activity) &&
        share->activity != ACTIVITY_LOCK && !activity_is_incidental(share->activity)) {
        suggest_stacks(suggester);
        return;
    }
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
        suggest_for_children(suggester);
        break;
    case ACTIVITY_THREAD:
        suggest(suggester, "--profile=wall --by thread", NULL);
        break;
    default:
        suggest_for_wait(suggester, share);
    }
}

static void suggest_for_shares(const struct suggester *suggester, bool incidental)
{
    const struct explanation *explanation = &suggester->report->findings.explanation;
    for (size_t i = 0; i < explanation->share_count; i++) {
        const struct share *share = &explanation->shares[i];
        if (activity_is_incidental(share->activity) == incidental &&
            (share->time >= explanation->thread_time / WORTHY_PART ||
             !suggester->report->suggestion_count))
            suggest_for(suggester, share);
    }
}

/* A loop that is busy only at times may still keep its clients waiting. */
static bool has_busy_loop(const struct explanation *explanation)
{
    return explanation->has_loop && explanation->thread_time > explanation->elapsed / LOOP_PART;
}

void suggest_commands(struct explanation_report *report, const struct options *options)
{
    const struct findings *findings = &report->findings;
    struct suggester suggester = {report, options, report->has_children ? "-f " : ""};
    enum verdict_kind verdict = verdict_of(findings);
    if (verdict == VERDICT_JAM)
        suggest_stacks(&suggester);
    else if (verdict == VERDICT_STEP)
        suggest(&(struct suggester){report, options, ""}, "--processes", NULL);
    else if (has_busy_loop(&findings->explanation))
        suggest(&suggester, "--stalls", NULL);
    if (verdict == VERDICT_IDLE)
        return;
    suggest_for_shares(&suggester, false);
    suggest_for_shares(&suggester, true);
}
