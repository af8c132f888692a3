/* For the hand-written parts of these programs. */
#define FUNCTION(name) .globl name; .type name, @function; name: .cfi_startproc
#define END(name) .cfi_endproc; .size name, . - name

#ifdef __aarch64__
#define ENTER stp x29, x30, [sp, #-16]!; .cfi_def_cfa_offset 16; .cfi_offset x30, -8
#define LEAVE ldp x29, x30, [sp], #16; .cfi_def_cfa_offset 0; .cfi_restore x30; ret
#endif

.section .note.GNU-stack, "", @progbits
.text
