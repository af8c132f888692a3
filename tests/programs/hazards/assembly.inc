/* For the hand-written parts of these programs. */
#define FUNCTION(name) .globl name; .type name, @function; name: .cfi_startproc
#define END(name) .cfi_endproc; .size name, . - name

.section .note.GNU-stack, "", @progbits
.text
