/* Embeds the agent, which local.mk builds apart from the rest. */
    .section .rodata
    .balign 64
    .globl agent_image, agent_image_end
agent_image:
    .incbin "agent.bin"
agent_image_end:

    .section .note.GNU-stack, "", %progbits
