/* Calls the functions of aarch64_moved_code.S, each of which begins with something hard to move. */
#include "hazard.h"

#include <sys/auxv.h>

extern const uint64_t literal[2];
const void *begins_with_adr(void);
uint32_t loads_word(void);
uint64_t loads_doubleword(void);
int64_t loads_signed_word(void);
float loads_float(void);
double loads_double(void);
long double loads_quad(void);
int prefetches(int value);
int tests_bit(uint64_t value);
int compares_first(int a, int b);
int branches_away(int value);
int calls_signed_pointer(int value);
void takes_lock(int *lock);
void takes_lock_later(int *lock);

static int locks[2], turns[2];

static bool is_literal(const void *value, size_t size)
{
    return memcmp(value, literal, size) == 0;
}

static void load_literals(void)
{
    CHECK(begins_with_adr() == literal);
    CHECK(loads_word() == (uint32_t)literal[0] && loads_doubleword() == literal[0]);
    CHECK(loads_signed_word() == (int32_t)literal[0]);
    CHECK(is_literal(&(float){loads_float()}, sizeof(float)));
    CHECK(is_literal(&(double){loads_double()}, sizeof(double)));
    CHECK(is_literal(&(long double){loads_quad()}, sizeof(long double)));
}

static void *take_turns(void *unused)
{
    for (int i = 0; i < HOT / 2; i++) {
        takes_lock(&locks[0]);
        takes_lock_later(&locks[1]);
        for (int which = 0; which < 2; which++) {
            turns[which]++;
            __atomic_store_n(&locks[which], 0, __ATOMIC_RELEASE);
        }
    }
    return unused;
}

static void run(void)
{
    for (int i = 0; i < HOT; i++) {
        load_literals();
        CHECK(prefetches(i) == i && branches_away(i) == i + 1);
        CHECK(tests_bit((uint64_t)i << 40) == i % 2);
        CHECK(compares_first(i % 3, 1) == (i % 3 < 1));
        CHECK(!(getauxval(AT_HWCAP) & HWCAP_PACA) || calls_signed_pointer(i) == i + 2);
        tick();
    }
    turns[0] = turns[1] = 0;
    pthread_t rival = start_thread(take_turns);
    take_turns(NULL);
    join_thread(rival);
    printf("%d and %d turns\n", turns[0], turns[1]);
}
