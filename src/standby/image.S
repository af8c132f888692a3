/* Embeds the standby, which local.mk builds apart from the rest. */
    .section .rodata
    .balign 64
    .globl standby_image, standby_image_end
standby_image:
    .incbin "standby.bin"
standby_image_end:

    .section .note.GNU-stack, "", %progbits
