/* Calls the plug-in 200 times, and getppid 50 times itself. */
#include <unistd.h>

int plugin_work(void);

int main(void)
{
    int failures = 0;
    for (int i = 0; i < 200; i++)
        failures += !plugin_work();
    for (int i = 0; i < 50; i++)
        failures += getppid() <= 0;
    return failures;
}
