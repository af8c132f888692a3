#include "views/explain/verdict.h"

#include "report/escape.h"
#include "report/paths/path_parts.h"
#include "report/timestamp.h"
#include "views/processes/process_report.h"

enum {
    IDLE_PART = 50,    /* busy for less than one part in this many of the time */
    SLIGHT_PART = 100, /* likewise, of the shares */
    NOTABLE_PART = 10, /* likewise, of the chain or of a share */
    COMMAND_WIDTH = 70,
};

bool activity_is_incidental(enum activity activity)
{
    return activity == ACTIVITY_RUN_QUEUE || activity == ACTIVITY_UNSAMPLED_CPU ||
           activity == ACTIVITY_UNSEEN || activity == ACTIVITY_PROBES ||
           activity == ACTIVITY_STOPPED;
}

const struct share *leading_share(const struct explanation *explanation)
{
    const struct share *lead = NULL;
    for (size_t i = 0; i < explanation->share_count; i++) {
        const struct share *share = &explanation->shares[i];
        /* Those who wait for a thread may well wait for the one that sleeps. */
        bool is_awaited =
            lead && lead->activity == ACTIVITY_THREAD && share->activity == ACTIVITY_SLEEP;
        if (!activity_is_incidental(share->activity) && (!lead || is_awaited) &&
            share->time >= explanation->thread_time / SLIGHT_PART)
            lead = share;
    }
    return lead || !explanation->share_count ? lead : explanation->shares;
}

static bool is_idle(const struct explanation *explanation)
{
    return !explanation->share_count ||
           (explanation->awaiting_time &&
            explanation->thread_time < explanation->elapsed / IDLE_PART);
}

bool children_set_the_time(const struct process_tree *tree)
{
    const struct process_node *root = tree->all.count ? tree->all.items[0] : NULL;
    return root && root->chain_time < process_wall_time(root) / 2;
}

enum verdict_kind verdict_of(const struct findings *findings)
{
    if (findings->jam.kind)
        return VERDICT_JAM;
    if (children_set_the_time(findings->processes) && findings->processes->slowest->has_exited)
        return VERDICT_STEP;
    return is_idle(&findings->explanation) ? VERDICT_IDLE : VERDICT_SHARE;
}

const char *verdict_key(const struct findings *findings)
{
    switch (verdict_of(findings)) {
    case VERDICT_JAM:
        return findings->jam.kind == JAM_STUCK ? "stuck" : "deadlock";
    case VERDICT_STEP:
        return "step";
    case VERDICT_SHARE:
        return activity_key(leading_share(&findings->explanation)->activity);
    default:
        return "idle";
    }
}

static void add_doing(struct buffer *out, enum activity activity, const char *subject)
{
    static const char *const phrases[ACTIVITY_COUNT] = {
        [ACTIVITY_USER] = "computes",
        [ACTIVITY_KERNEL] = "works in the kernel",
        [ACTIVITY_PROBES] = "runs xtrace's probes",
        [ACTIVITY_UNSAMPLED_CPU] = "computes",
        [ACTIVITY_RUN_QUEUE] = "waits for a CPU",
        [ACTIVITY_SLEEP] = "sleeps",
        [ACTIVITY_LOCK] = "waits for a lock",
        [ACTIVITY_DISK] = "waits for the disk",
        [ACTIVITY_NETWORK] = "waits for the network",
        [ACTIVITY_PIPE] = "waits for a pipe",
        [ACTIVITY_DEVICE] = "waits for a device",
        [ACTIVITY_CHILD] = "waits for a child process",
        [ACTIVITY_THREAD] = "waits for another thread",
        [ACTIVITY_STOPPED] = "is stopped",
        [ACTIVITY_OTHER_WAIT] = "waits",
        [ACTIVITY_UNSEEN] = "waits",
    };
    buffer_add(out, phrases[activity]);
    if (subject) {
        buffer_add(out, ", ");
        escape_text(out, subject);
        buffer_add_char(out, ',');
    }
}

static void add_holder(struct buffer *out, const struct lock_holder *holder)
{
    buffer_add(out, ", while its holder ");
    add_doing(out, holder->activity, holder->place.subject);
    buffer_add(out, " in ");
    culprit_add_place(out, &holder->place);
}

void share_add_sentence(struct buffer *out, const struct explanation *explanation)
{
    if (is_idle(explanation)) {
        buffer_add(out, explanation->awaiting_time ? "It is idle: it only waits for work."
                                                   : "None of its own code ran or waited.");
        return;
    }
    if (explanation->only_sleeps) {
        buffer_add(out, "It sleeps throughout in ");
        culprit_add_place(out, &explanation->sleeper);
        buffer_add(out, ", and otherwise waits for work.");
        return;
    }
    const struct share *share = leading_share(explanation);
    const struct culprit *lead = &share->culprits.lead;
    uint64_t whole = explanation->thread_time;
    bool has_pauses = explanation->awaiting_time > whole / IDLE_PART;
    buffer_add(out, "It ");
    add_doing(out, share->activity, lead->subject);
    bool is_spread = lead->time < share->time / NOTABLE_PART;
    if (!is_spread) {
        buffer_add(out, " in ");
        culprit_add_place(out, lead);
    }
    buffer_printf(out, " for %.0f%% of %s", percent_of(is_spread ? share->time : lead->time, whole),
                  has_pauses ? "its busy time" : "the time");
    if (is_spread && lead->time) {
        buffer_add(out, ", in many functions, led by ");
        culprit_add_place(out, lead);
    }
    if (culprit_is_collector(lead) && share->culprits.own_lead.time) {
        buffer_add(out, "; its own code does most in ");
        culprit_add_place(out, &share->culprits.own_lead);
    } else if (share->activity == ACTIVITY_LOCK && explanation->holder.blame)
        add_holder(out, &explanation->holder);
    else if (explanation->shares[0].activity == ACTIVITY_RUN_QUEUE && share != explanation->shares)
        buffer_printf(out, ", and waits for a CPU for %.0f%%",
                      percent_of(explanation->shares[0].time, whole));
    buffer_add_char(out, '.');
}

/* Where no one step is long, a program that is run many times may be. */
static void add_many_steps(struct buffer *out, const struct process_tree *tree)
{
    program_sum_list sums = process_tree_sum_programs(tree);
    const struct program_sum *most = sums.items;
    vec_for_each (sum, &sums)
        most = sum->chain_time > most->chain_time ? sum : most;
    buffer_printf(out, "No one step is slow: %s of its %s go to ",
                  duration_text(most->chain_time).text,
                  duration_text(tree->end - tree->start).text);
    escape_text(out, most->name);
    buffer_printf(out, ", which is run %zu times; the longest is ", most->count);
    vec_deinit(&sums);
}

static void add_step_sentence(struct buffer *out, const struct process_tree *tree)
{
    uint64_t whole = tree->end - tree->start;
    if (tree->slowest->chain_time < whole / NOTABLE_PART)
        add_many_steps(out, tree);
    else
        buffer_printf(out, "Its slowest step takes %s of %s: ",
                      duration_text(tree->slowest->chain_time).text, duration_text(whole).text);
    process_add_command(out, tree->slowest, COMMAND_WIDTH);
    /* A command such as `sleep 2` names no file, but the line of the rule that runs it may. */
    const struct process_node *parent = tree->slowest->parent;
    if (parent && parent->parent) {
        buffer_add(out, ", run by ");
        process_add_command(out, parent, COMMAND_WIDTH);
    }
}

/* Unless a cycle is known, a thread that sleeps may be what they wait for. */
static void add_jam_sentence(struct buffer *out, const struct findings *findings)
{
    jam_add_sentence(out, &findings->jam);
    if (findings->jam.is_certain || !findings->explanation.sleeper.time)
        return;
    out->length--;
    buffer_add(out, ", while another sleeps in ");
    culprit_add_place(out, &findings->explanation.sleeper);
    buffer_add_char(out, '.');
}

void verdict_add_sentence(struct buffer *out, const struct findings *findings)
{
    enum verdict_kind kind = verdict_of(findings);
    if (kind == VERDICT_JAM)
        add_jam_sentence(out, findings);
    else if (kind == VERDICT_STEP)
        add_step_sentence(out, findings->processes);
    else
        share_add_sentence(out, &findings->explanation);
}
