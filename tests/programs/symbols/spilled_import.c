/* As Rust and clang may, keeps an import's address on the stack, and calls it from there twice. */
int twice(void);

__asm__(".text\n"
        ".type twice, @function\n"
        "twice: .cfi_startproc\n"
        "    sub $24, %rsp\n"
        "    mov getppid@GOTPCREL(%rip), %rax\n    mov %rax, 8(%rsp)\n"
        "    call *8(%rsp)\n"
        "    mov 8(%rsp), %rcx\n    call *%rcx\n"
        "    add $24, %rsp\n    ret\n"
        ".cfi_endproc\n.size twice, . - twice\n");

int main(void)
{
    for (int round = 0; round < 100; round++)
        twice();
    return 0;
}
