#include "arch/i386/i386.h"
#include "arch/x86_64/x86_64.h"
#include "arch/x86_64/x86_cpu.h"
#include "base/alloc.h"
#include "base/buffer.h"

#include <sys/ptrace.h>
#include <sys/user.h>

enum {
    COMPAT_CODE_SEGMENT = 0x23
};

_Static_assert(sizeof(struct user_regs_struct) <= sizeof(struct registers), "too few words");

const uint8_t x86_breakpoint[1] = {X86_BREAKPOINT};

/* Unlike PTRACE_GETREGSET, these use the tracer's layout whatever the thread runs. */
bool x86_fetch(pid_t tid, struct registers *registers)
{
    return ptrace(PTRACE_GETREGS, tid, NULL, registers) == 0;
}

bool x86_store(pid_t tid, const struct registers *registers)
{
    return ptrace(PTRACE_SETREGS, tid, NULL, registers) == 0;
}

const struct abi *x86_running_abi(const struct registers *registers)
{
    return registers->word[CS] == COMPAT_CODE_SEGMENT ? &i386_abi : &x86_64_abi;
}

bool x86_has_shadow_stack(pid_t tid)
{
    CLEANUP(buffer_deinit) struct buffer status = {0};
    AUTO_FREE char *path = xasprintf("/proc/%d/status", tid);
    return buffer_add_file(&status, path) &&
           strstr(buffer_text(&status), "\nx86_Thread_features:\tshstk");
}

bool x86_return_address(const struct registers *registers, const struct memory *memory,
                        target_addr *address)
{
    *address = 0;
    return memory_read(memory, registers->word[RSP], address,
                       x86_running_abi(registers)->word_size);
}
