/* Calls the functions of awkward_code_*.S. */
#include "hazard.h"

void one_byte(void);
int three_bytes(int value);
int loop_at_entry(int count);
int branch_at_entry(int value);
int call_at_entry(int value);
int pc_relative(void);
void calls_back_to_back(void);
int jump_past_return_site(int jumps);
int branch_around_syscall(int way);

static void run(void)
{
    for (int i = 0; i < HOT; i++) {
        one_byte();
        calls_back_to_back();
        CHECK(three_bytes(i) == i);
        CHECK(loop_at_entry(4) == 10);
        CHECK(branch_at_entry(i % 2) == (i % 2 ? 8 : 1));
        CHECK(call_at_entry(i) == i + 1);
        CHECK(pc_relative() == 1000);
        CHECK(jump_past_return_site(i % 2) == 3 - i % 2);
        CHECK(branch_around_syscall(i % 3) == i % 3 + 1);
        tick();
    }
}
