/* Embeds the standby for each ABI, which local.mk builds apart from the rest. */
.macro embed name
    .balign 64
    .globl \name, \name\()_end
\name:
    .incbin "\name\().bin"
\name\()_end:
.endm

    .section .rodata
#ifdef __aarch64__
    embed standby_aarch64
#else
    embed standby_x86_64
    embed standby_i386
#endif

    .section .note.GNU-stack, "", %progbits
