/* The options of --io. */
#include "base/intern.h"
#include "views/io/view.h"

#include <ctype.h>

static const double largest_rate = 1e15;

static void deinit_settings(void *settings)
{
    vec_deinit(&((struct io_settings *)settings)->capacities);
}

const struct settings_type io_settings_type = {
    sizeof(struct io_settings), &(const struct io_settings){.capacities = {0}}, deinit_settings};

/* Bytes a second for "B", "MB/s", "GiB" or "Gbit"; 0 for anything else. */
static double rate_unit(const char *text)
{
    static const char prefixes[] = "KMGT";
    const char *prefix = *text ? strchr(prefixes, toupper((unsigned char)*text)) : NULL;
    double unit = 1;
    if (prefix) {
        bool is_binary = *++text == 'i';
        text += is_binary;
        for (const char *at = prefixes; at <= prefix; at++)
            unit *= is_binary ? 1024 : 1000;
    }
    if (strcmp(text, "bit") == 0 || strcmp(text, "bit/s") == 0)
        return unit / 8;
    return strcmp(text, "B") == 0 || strcmp(text, "B/s") == 0 ? unit : 0;
}

static bool take_capacity(void *capacities, const char *item, struct error *error)
{
    const char *equals = strrchr(item, '=');
    double rate = 0;
    if (equals && equals > item && isdigit((unsigned char)equals[1])) {
        char *unit;
        rate = strtod(equals + 1, &unit);
        rate *= rate_unit(unit);
    }
    if (!(rate >= 1 && rate <= largest_rate))
        return fail(error, "'%s' is not a device and a rate, such as eth0=1Gbit or sda=500MB",
                    item);
    vec_push((io_capacity_list *)capacities,
             (struct io_capacity){intern_bytes(item, (size_t)(equals - item)), (uint64_t)rate});
    return true;
}

static bool add_capacities(struct options *options, const char *value, struct error *error)
{
    return parse_list(value, ",", take_capacity, &edit_io_settings(options)->capacities, error);
}

static const struct option_row rows[] = {
    {0, "io", NULL, "show bytes by file, socket, disk and interface", .view = &io_view},
    {0, "capacity", "DEVICE=RATE", "what a device can do a second: eth0=1Gbit,sda=500MB",
     .apply = add_capacities, .use = USE_CAPACITY},
};

OPTION_GROUP(io_options, "Counters and I/O", rows);
