#include "model/event.h"

#include "base/clock.h"

#include <stdarg.h>
#include <stdio.h>

void sink_notice(struct sink *sink, const char *format, ...)
{
    char message[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    sink_send(sink, &(struct event){.type = EVENT_NOTICE, .time = clock_now(), .notice = message});
}

static size_t read_nothing(const struct memory *memory UNUSED, target_addr address UNUSED,
                           void *out UNUSED, size_t size UNUSED)
{
    return 0;
}

const struct memory memory_nothing = {read_nothing};
