// Overloads, templates and operators. With an argument, it waits inside one of them.
#include "checkpoint.h"

namespace shapes
{
struct Box {
    int side;
    TRACED int scale(int factor) const
    {
        return side * factor;
    }
    TRACED int scale(int factor, char unit) const
    {
        return side * factor + unit;
    }
    TRACED bool operator<(const Box &other) const
    {
        return side < other.side;
    }
};

template <typename Key, typename Value> TRACED int wait_with(Key key, Value value)
{
    return checkpoint("ready") + key + value;
}
} // namespace shapes

int main(int argc, char **)
{
    shapes::Box box{argc};
    volatile int sink = 0;
    for (int i = 0; i < 200; i++)
        sink = box.scale(i) + box.scale(i, 'm') + box.scale(i, 'k') + (box < box);
    if (argc > 1)
        sink = shapes::wait_with(1, 'c');
    return sink == -12345;
}
