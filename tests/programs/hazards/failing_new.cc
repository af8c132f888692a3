/* operator new, which seldom calls back or throws, does both; and a string throws in both its ways.
 */
#include "hazard.h"

#include <execinfo.h>
#include <new>
#include <stdexcept>
#include <string>

static volatile size_t too_much = SIZE_MAX / 2;
static int frames;

extern "C" TRACED void on_failure(void)
{
    void *stack[32];
    frames += backtrace(stack, 32);
    std::set_new_handler(nullptr);
}

static int overfill_string(size_t size)
{
    std::string text;
    try {
        text.append("more than fits without an allocation");
        text.resize(size, 'x');
    } catch (const std::length_error &) {
        return 1;
    } catch (const std::bad_alloc &) {
        return 2;
    }
    return 0;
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
        if (i % 10 == 0)
            CHECK(overfill_string(SIZE_MAX) == 1 && overfill_string(too_much / 4) == 2);
        tick();
    }
    printf("%d caught, %d frames\n", caught, frames);
}
