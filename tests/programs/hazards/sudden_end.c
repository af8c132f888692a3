/* Dies with no warning. Its last call must not be lost. */
#include "hazard.h"

#include <sys/resource.h>

static void run(void)
{
    bool by_kill = has_argument("kill");
    pid_t self = getpid();
    CHECK(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0);
    ticks = HOT;
    report_ticks();
    tick_times(HOT);
    if (by_kill)
        kill(self, SIGKILL);
    __asm__ volatile(".long 0x0b0f"); /* ud2 on x86, udf on aarch64 */
}
