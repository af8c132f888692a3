// Every form of new and delete, in known amounts.
#include "../checkpoint.h"

#include <cstdint>
#include <new>

struct Plain {
    char bytes[24];
};

struct alignas(64) Aligned {
    char bytes[128];
};

static void *volatile seen;
static volatile size_t too_much = PTRDIFF_MAX;

template <typename T> static T *keep(T *object)
{
    seen = object;
    return object;
}

extern "C" TRACED void freed()
{
    for (int i = 0; i < 300; i++) {
        delete keep(new Plain);
        delete[] keep(new char[1000]);
        delete keep(new Aligned);
        delete[] keep(new (std::nothrow) Aligned[2]);
    }
}

extern "C" TRACED void kept()
{
    keep(new (keep(new Plain)) Plain);
    keep(new char[1000]);
    keep(new Aligned);
    keep(new (std::nothrow) char[7]);
}

extern "C" TRACED void thrown()
{
    try {
        keep(new char[too_much]);
        CHECK(false);
    } catch (const std::bad_alloc &) {
        seen = nullptr;
    }
}

int main()
{
    thrown();
    freed();
    kept();
}
