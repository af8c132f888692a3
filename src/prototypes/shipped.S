/* Embeds the shipped prototypes as one string. */
    .section .rodata
    .globl shipped_prototypes
shipped_prototypes:
    .incbin "src/prototypes/shipped/types.conf"
    .incbin "src/prototypes/shipped/libc.conf"
    .incbin "src/prototypes/shipped/libm.conf"
    .incbin "src/prototypes/shipped/pthreads.conf"
    .incbin "src/prototypes/shipped/probes.conf"
    .byte 0

    .section .note.GNU-stack, "", %progbits
