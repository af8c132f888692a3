/* One flat image that runs at any address. Its tables follow it. */
SECTIONS
{
    .image 0 : { *(.header) *(.text .text.*) *(.rodata .rodata.*) }
    agent_tables = ALIGN(4096);
    .writable : { *(.data .data.* .bss .bss.* .got) }
    ASSERT(SIZEOF(.writable) == 0, "the agent may have no variables and no stored pointers")
    /DISCARD/ : { *(.note.* .comment .eh_frame) }
}
