// C++ methods, and the classes that are passed by address although the source says by value.
#include "prototypes/rounds.h"

#define TYPED __attribute__((noinline))

static volatile int sink;

struct Base {
    int id;
};
struct Plain : Base {
    static int shared;
    int extra;
};
struct Owner {
    int handle;
    ~Owner()
    {
        sink = handle;
    }
};
struct Holder {
    Owner owner;
};
struct Empty {
};
enum class Mode : unsigned char {
    Fast = 200
};

namespace t
{
struct Counter {
    int total;
    TYPED int add(int amount, const Plain &plain, Mode mode)
    {
        return total += amount + plain.id + int(mode);
    }
    TYPED Owner take(Holder holder, int after) const
    {
        return Owner{holder.owner.handle + after + total};
    }
};
TYPED int skip(Empty empty, Plain plain, int after)
{
    (void)empty;
    return plain.extra + after;
}
template <class... Items> TYPED int sum(Items... items)
{
    return (items + ...);
}
} // namespace t

static void one_round(void)
{
    t::Counter counter{1};
    sink = counter.add(2, Plain{{3}, 4}, Mode::Fast);
    sink = counter.take(Holder{{5}}, 6).handle;
    sink = t::skip(Empty{}, Plain{{7}, 8}, 9);
    sink = t::sum(1, 2L, short(3));
}
