#include "views/json_header.h"

#include "model/machine.h"
#include "report/json.h"

enum {
    JSON_VERSION = 1
};

void json_header_write(const struct options *options, struct stream *out, uint64_t start_time)
{
    struct buffer *text = &out->text;
    json_begin_record(text, "header");
    json_unsigned(text, "version", JSON_VERSION);
    json_string(text, "xtrace", PACKAGE_VERSION);
    json_unsigned(text, "start_epoch_ns", epoch_time(start_time));
    json_unsigned(text, "start_monotonic_ns", start_time);
    json_begin_array(text, "command");
    for (char **word = options->command; word && *word; word++)
        json_string(text, NULL, *word);
    json_end_array(text);
    json_begin_array(text, "pids");
    vec_for_each (pid, &options->pids)
        json_signed(text, NULL, *pid);
    json_end_array(text);
    json_end_record(text);
}
