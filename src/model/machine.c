#include "model/machine.h"

#include "base/clock.h"

#include <unistd.h>

static struct machine traced;

const struct machine *traced_machine(void)
{
    if (!traced.page_size)
        traced = (struct machine){clock_epoch_offset(), (uint64_t)getpagesize()};
    return &traced;
}

void traced_machine_replace(const struct machine *machine)
{
    traced = *machine;
}
