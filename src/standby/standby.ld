/* One flat image that runs at any address. */
SECTIONS
{
    .image 0 : { *(.header) *(.text .text.*) *(.rodata .rodata.*) }
    /* Code for i386 finds its constants from where this lies. Nothing reads it. */
    .got.plt (INFO) : { *(.got.plt) }
    .writable : { *(.data .data.* .bss .bss.* .got) }
    ASSERT(SIZEOF(.writable) == 0, "the standby may have no variables and no stored pointers")
    ASSERT(SIZEOF(.image) <= 16384, "the standby has outgrown STANDBY_CODE_SIZE")
    /DISCARD/ : { *(.note.* .comment .eh_frame) }
}
