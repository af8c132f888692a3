/* Library calls whose arguments and results travel in vector registers, x87 and the stack. */
#include "hazard.h"

static void run(void)
{
    char text[128] = "";
    long double sum = 0;
    for (int i = 0; i < HOT; i++) {
        snprintf(text, sizeof text, "%g %Lg %d %d %d %d %d", i / 4.0, sum, 1, 2, 3, 4, i);
        sum += strtold(text, NULL) + strtod(text, NULL) + (long double)ldiv(i, 7).rem;
        tick();
    }
    puts(text);
}
