/* A string that is longer than what the agent copies of it. */
#include <mimalloc.h>
#include <string.h>

static char text[10000];

int main(void)
{
    return mi_strdup(memset(text, 'q', sizeof text - 1)) == NULL;
}
