/*
 * As Rust and clang may, keeps an import's address on the stack, and calls it from there twice. It
 * also calls table[1], which has the same offset from another register.
 */
int twice(void (*const *table)(void));

static void other(void)
{
}

__asm__(".text\n"
        ".type twice, @function\n"
        "twice: .cfi_startproc\n"
        "    push %rbp\n    mov %rdi, %rbp\n    sub $16, %rsp\n"
        "    mov getppid@GOTPCREL(%rip), %rax\n    mov %rax, 8(%rsp)\n"
        "    call *8(%rsp)\n"
        "    mov 8(%rsp), %rcx\n    call *%rcx\n"
        "    call *8(%rbp)\n"
        "    add $16, %rsp\n    pop %rbp\n    ret\n"
        ".cfi_endproc\n.size twice, . - twice\n");

int main(void)
{
    for (int round = 0; round < 100; round++)
        twice((void (*const[])(void)){other, other});
    return 0;
}
