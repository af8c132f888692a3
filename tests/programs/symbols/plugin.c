/* A library that makes a library call of its own. */
#include <unistd.h>

int plugin_work(void);

int plugin_work(void)
{
    return getppid() > 0;
}
