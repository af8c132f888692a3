/* Exceptions through two frames, and functions that only their parameters tell apart. */
#include "checkpoint.h"

namespace shop
{
volatile int total;

TRACED void refuse(int code)
{
    throw code;
}

TRACED void order(int code)
{
    refuse(code);
    total++;
}

TRACED void order(const char *)
{
    total++;
}
} // namespace shop

int main()
{
    for (int i = 0; i < 300; i++) {
        try {
            shop::order(i);
        } catch (int) {
            shop::order("again");
        }
    }
}
