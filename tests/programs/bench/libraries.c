/* Loads the libraries that its arguments name. */
#include "../checkpoint.h"

#include <dlfcn.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        CHECK(dlopen(argv[i], RTLD_NOW));
    return 0;
}
