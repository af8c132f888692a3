/* Loads the library that its first argument names, late, and runs Python on the other arguments. */
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    for (int i = 0; i < 100; i++)
        close(open("/", O_RDONLY));
    void *library = dlopen(arguments[1], RTLD_NOW | RTLD_GLOBAL);
    if (!library)
        return 77;
    int (*python_main)(int, char **) = dlsym(library, "Py_BytesMain");
    arguments[1] = "/usr/bin/python3";
    return python_main(count - 1, arguments + 1);
}
