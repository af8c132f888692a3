#include "base/clock.h"
#include "views/record/view.h"

#include <time.h>

const struct settings_type record_settings_type = {sizeof(struct record_settings),
                                                   &(const struct record_settings){0}};

static bool set_record(struct options *options, const char *value, struct error *error)
{
    edit_record_settings(options)->path = value;
    return *value || fail(error, "the file name is empty");
}

static bool set_replay(struct options *options, const char *value, struct error *error)
{
    edit_record_settings(options)->replayed = value;
    return *value || fail(error, "the file name is empty");
}

static bool add_compared(struct options *options, const char *value, struct error *error)
{
    const char **paths = edit_record_settings(options)->compared;
    if (paths[1] || !*value || *value == '-')
        return fail(error, "it takes two recordings, as in --diff good.xtrace bad.xtrace");
    paths[paths[0] != NULL] = value;
    return true;
}

static bool parse_length(const char *text, uint64_t *length, struct error *error)
{
    return parse_duration(text, NS_PER_SECOND, length, error) &&
           (*length || fail(error, "'%s' is no time at all", text));
}

static bool set_last(struct options *options, const char *value, struct error *error)
{
    return parse_length(value, &edit_record_settings(options)->last, error);
}

static bool take_trigger(void *context, const char *item, struct error *error)
{
    static const struct keyword kinds[] = {
        {"crash", TRIGGER_CRASH}, {"failure", TRIGGER_FAILURE}, {0}};
    static const char slower[] = "slower=";
    struct record_settings *settings = context;
    if (strncmp(item, slower, strlen(slower)) == 0)
        return parse_length(item + strlen(slower), &settings->slower, error);
    const struct keyword *kind = keyword_find(kinds, item);
    settings->triggers |= kind ? kind->value : 0;
    return kind || fail(error, "'%s' is not crash, failure or slower=DURATION", item);
}

static bool set_trigger(struct options *options, const char *value, struct error *error)
{
    return parse_list(value, ",", take_trigger, edit_record_settings(options), error);
}

static bool parse_moment(const char *text, struct moment *moment, struct error *error)
{
    if (!strchr(text, ':')) {
        moment->kind = MOMENT_AFTER_START;
        return parse_duration(text, NS_PER_SECOND, &moment->time, error);
    }
    struct tm clock = {0};
    const char *rest = strptime(text, "%H:%M", &clock);
    uint64_t seconds = 0;
    if (!rest || (*rest && (*rest != ':' || rest[1 + strspn(rest + 1, "0123456789.")] ||
                            !parse_duration(rest + 1, NS_PER_SECOND, &seconds, error) ||
                            seconds >= 60 * NS_PER_SECOND)))
        return fail(error, "'%s' is not a time of day, such as 14:05 or 14:05:30.25", text);
    *moment = (struct moment){MOMENT_OF_DAY,
                              (uint64_t)(clock.tm_hour * 60 + clock.tm_min) * 60 * NS_PER_SECOND +
                                  seconds};
    return true;
}

static bool set_since(struct options *options, const char *value, struct error *error)
{
    return parse_moment(value, &edit_record_settings(options)->since, error);
}

static bool set_until(struct options *options, const char *value, struct error *error)
{
    return parse_moment(value, &edit_record_settings(options)->until, error);
}

static const struct option_row rows[] = {
    {0, "record", "FILE", "save the run, to ask about later", .apply = set_record},
    {0, "last", "DURATION", "with --record: keep only the last of it", .apply = set_last},
    {0, "keep-environment", NULL, "with --record: save variables' values, not digests",
     SETTING_FLAG(record, record_settings, keeps_environment)},
    {0, "trigger", "crash|failure|slower=DURATION", "end the trace at the first of these",
     .apply = set_trigger},
    {0, "replay", "FILE", "take a recording in place of a process", .apply = set_replay},
    {0, "since", "TIME", "with --replay: begin at this duration or time of day",
     .apply = set_since},
    {0, "until", "TIME", "with --replay: end there", .apply = set_until},
    {0, "diff", "FILES", "show what two recordings, A and B, did differently",
     .apply = add_compared},
};

OPTION_GROUP(record_options, "Recordings", rows);
