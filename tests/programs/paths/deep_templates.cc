// Spins at the end of a long chain of calls, in functions whose long names differ only at their
// ends.
#include <ctime>

namespace company::product::storage::detail
{
template <typename Key> struct concurrent_sharded_table {
    template <int kind> [[gnu::noipa]] static void rehash_every_bucket()
    {
        for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;)
            for (volatile int i = 0; i < 100000; i = i + 1)
                continue;
    }
};
} // namespace company::product::storage::detail

[[gnu::noipa]] static int descend(int depth)
{
    using table = company::product::storage::detail::concurrent_sharded_table<long>;
    if (depth) {
        volatile int result = descend(depth - 1);
        return result;
    }
    table::rehash_every_bucket<1>();
    table::rehash_every_bucket<2>();
    table::rehash_every_bucket<3>();
    table::rehash_every_bucket<4>();
    return 0;
}

int main()
{
    return descend(60);
}
