/* Embeds the shipped prototypes as one string. */
    .section .rodata
    .globl shipped_prototypes
shipped_prototypes:
    .incbin "src/decode/prototypes/shipped/types.conf"
    .incbin "src/decode/prototypes/shipped/libc.conf"
    .incbin "src/decode/prototypes/shipped/libm.conf"
    .incbin "src/decode/prototypes/shipped/pthreads.conf"
    .incbin "src/decode/prototypes/shipped/probes.conf"
    .byte 0

    .section .note.GNU-stack, "", %progbits
