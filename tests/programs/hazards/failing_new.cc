/* operator new, which seldom calls back or throws, does both. */
#include "hazard.h"

#include <execinfo.h>
#include <new>

static volatile size_t too_much = SIZE_MAX / 2;
static int frames;

extern "C" TRACED void on_failure(void)
{
    void *stack[32];
    frames += backtrace(stack, 32);
    std::set_new_handler(nullptr);
}

static void run(void)
{
    int caught = 0;
    frames = 0;
    for (int i = 0; i < HOT; i++) {
        for (int j = 0; j < 20; j++)
            operator delete(operator new(16));
        std::set_new_handler(on_failure);
        try {
            void *volatile block = i % 2 ? operator new(too_much) : operator new[](too_much);
            (void)block;
        } catch (const std::bad_alloc &) {
            caught++;
        }
        CHECK(!operator new(too_much, std::nothrow));
        tick();
    }
    printf("%d caught, %d frames\n", caught, frames);
}
