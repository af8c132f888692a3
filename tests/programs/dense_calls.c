/* Calls malloc from more places in a few bytes than a table keyed by address expects. */
#include <stdlib.h>

void allocate_densely(void *(*allocate)(size_t));

__asm__(".globl allocate_densely\n"
        ".type allocate_densely, @function\n"
        "allocate_densely:\n"
        ".cfi_startproc\n"
        "push %rbx\n"
        ".cfi_def_cfa_offset 16\n"
        "mov %rdi, %rbx\n"
        ".rept 200\n"
        "call *%rbx\n"
        ".endr\n"
        "pop %rbx\n"
        ".cfi_def_cfa_offset 8\n"
        "ret\n"
        ".cfi_endproc\n"
        ".size allocate_densely, . - allocate_densely\n");

static void *allocate_one(size_t unused)
{
    (void)unused;
    void *volatile block = malloc(1);
    return block;
}

int main(void)
{
    allocate_densely(allocate_one);
    allocate_densely(allocate_one);
    return 0;
}
