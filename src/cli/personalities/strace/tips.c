/* --tips: a piece of advice at exit. The advice is about what xtrace adds. */
#include "base/clock.h"
#include "cli/personalities/strace/strace.h"

#include <stdio.h>
#include <strings.h>
#include <unistd.h>

static const char *const tips[] = {
    "`xtrace COMMAND` shows library calls as well as syscalls.",
    "`xtrace --explain COMMAND` says where the time went.",
    "`xtrace --stack PID` shows what each thread is doing now.",
    "`xtrace -o trace.json COMMAND` writes each call with its structures, as JSON.",
    "`xtrace --slower=10ms COMMAND` keeps only the calls that took that long.",
};

static bool is_wanted;
static pid_t teller; /* the process that shows it; its children exit too */
static unsigned chosen;

static void show_tip(void)
{
    if (teller == getpid())
        fprintf(stderr, "Tip: %s\n", tips[chosen % COUNT_OF(tips)]);
}

static bool take_part(UNUSED void *context, const char *item, struct error *error)
{
    static const struct keyword formats[] = {{"none", 0}, {"compact", 1}, {"full", 1}, {0}};
    const char *id = strncasecmp(item, "id:", 3) == 0 ? item + 3 : item;
    if (strcasecmp(id, "random") == 0 || parse_unsigned(id, 0, &chosen, error))
        return true;
    unsigned is_shown = 0;
    bool is_format = parse_keyword(strncasecmp(item, "format:", 7) == 0 ? item + 7 : item, formats,
                                   &is_shown, error);
    is_wanted = is_shown;
    return is_format;
}

static bool ask_for_tip(UNUSED struct options *options, const char *value, struct error *error)
{
    chosen = (unsigned)(clock_now() / NS_PER_US);
    is_wanted = true;
    return !value || !value[strspn(value, ",")] || parse_list(value, ",", take_part, NULL, error);
}

bool tip_show_at_exit(void)
{
    teller = getpid();
    return is_wanted && atexit(show_tip) == 0;
}

static const struct option_row rows[] = {
    {0, "tips", "[ID,FORMAT]", "show a tip at exit", .apply = ask_for_tip},
};

OPTION_GROUP(tip_options, "This program", rows);
