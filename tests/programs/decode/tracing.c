#include "calls.h"

#include <elf.h>
#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

enum {
    NO_PROCESS = 0x7fffffff,
    GET_REGISTERS = 12, /* on x86 */
    LAST_COMMAND = 40
};

static void debugging(void)
{
    void *pattern = numbered(128);
    for (int request = 1; request <= 34; request++)
        if (!IS_32_BIT || (request != PTRACE_PEEKUSER && request != PTRACE_POKEUSER))
            CALL(ptrace, request, NO_PROCESS, 8, 9);
    for (int request = 0x4200; request <= 0x4213; request++)
        CALL(ptrace, request, NO_PROCESS, 8, 9);
    CALL(ptrace, PTRACE_PEEKUSER, NO_PROCESS, 0x1001, NULL);
    if (!IS_32_BIT)
        CALL(ptrace, PTRACE_POKEUSER, NO_PROCESS, 904, 0);
    CALL(ptrace, PTRACE_PEEKDATA, NO_PROCESS, BAD, PUT(long, 0x1234));
    CALL(ptrace, PTRACE_GETEVENTMSG, NO_PROCESS, 0, PUT(long, 1234));
    CALL(ptrace, GET_REGISTERS, NO_PROCESS, 0, numbered(216));
    CALL(ptrace, PTRACE_SETREGSET, NO_PROCESS, NT_PRSTATUS, PUT(struct iovec, pattern, 16));
    CALL(ptrace, PTRACE_SEIZE, DIRTY(NO_PROCESS), 0, -1);
    CALL(ptrace, PTRACE_SETSIGMASK, NO_PROCESS, 8, PUT(uint64_t, 6));
    CALL(ptrace, PTRACE_SETSIGINFO, NO_PROCESS, 0, PUT(siginfo_t, .si_signo = SIGUSR1));
    CALL(ptrace, PTRACE_PEEKSIGINFO, NO_PROCESS, pattern, BAD);
    CALL(ptrace, PTRACE_GETREGSET, NO_PROCESS, NT_PRSTATUS, PUT(struct iovec, pattern, 16));
    CALL(ptrace, PTRACE_SETREGSET, NO_PROCESS, NT_X86_XSTATE, PUT(struct iovec, pattern, 16));
}

/* The kernel refuses an attribute with anything set past its end, or whose first word is -1. */
static void bpf(void)
{
    void *pattern = numbered(256);
    void *short_form = PUT(int, -1);
    for (int command = 0; command <= LAST_COMMAND; command++) {
        CALL(bpf, command, pattern, 256);
        CALL(bpf, command, short_form, 4);
    }
    CALL(bpf, DIRTY(BPF_MAP_CREATE), PUT(union bpf_attr, .map_flags = -1, .map_name = "map"), 72);
    CALL(bpf, BPF_MAP_LOOKUP_ELEM, PUT(union bpf_attr, .map_fd = -1, .flags = 0xffff), 32);
    CALL(bpf, BPF_MAP_UPDATE_ELEM, PUT(union bpf_attr, .map_fd = -1, .flags = 0xffff), 32);
    CALL(bpf, BPF_MAP_UPDATE_ELEM, PUT(union bpf_attr, .map_fd = -1, .flags = 0x100), 32);
    CALL(bpf, BPF_PROG_ATTACH, PUT(union bpf_attr, .attach_type = 999, .attach_flags = 0x3f), 20);
    CALL(bpf, BPF_OBJ_GET,
         PUT(union bpf_attr, .pathname = ADDRESS_OF(text("missing")), .file_flags = -1), 16);
    CALL(bpf, BPF_BTF_LOAD, PUT(union bpf_attr, .btf = ADDRESS_OF(text("btf")), .btf_size = 3), 28);
    CALL(bpf, BPF_LINK_CREATE, PUT(union bpf_attr, .link_create = {-1}), 48);
    void *code = PUT(struct bpf_insn[3], {BPF_ALU64 | BPF_MOV, 1, 11, -2, 3}, {BPF_JMP | BPF_EXIT},
                     {BPF_STX | BPF_XADD | BPF_DW});
    CALL(bpf, BPF_PROG_LOAD,
         PUT(union bpf_attr, .prog_type = 999, .insn_cnt = 3, .insns = ADDRESS_OF(code),
             .license = ADDRESS_OF(text("GPL")), .log_size = 4, .log_buf = ADDRESS_OF(text("log")),
             .kern_version = 0x60102, .prog_flags = -1),
         48);
    CALL(bpf, BPF_MAP_CREATE, pattern, 0);
    CALL(bpf, BPF_MAP_CREATE, pattern, 5000);
    CALL(bpf, BPF_MAP_CREATE, pattern, 257);
}

static void counters(void)
{
    struct perf_event_attr *attr = numbered(256);
    attr->size = 256;
    CALL(perf_event_open, attr, NO_PROCESS, -1, -1, -1);
    CALL(perf_event_open, PUT(struct perf_event_attr, 3, 64, 0x501000009), NO_PROCESS, -1, -1, 0);
    for (int type = 0; type <= 6; type++)
        CALL(perf_event_open, PUT(struct perf_event_attr, type, 128, 0x10002, .bp_type = 3),
             NO_PROCESS, -1, -1, 0);
    attr = memset(room(144), 0xff, 144);
    attr->size = 144;
    attr->__reserved_2 = 0;
    CALL(perf_event_open, attr, NO_PROCESS, -1, -1, -1);
    CALL(perf_event_open, PUT(uint32_t[16], 0, 0, 1), NO_PROCESS, -1, -1, 0);
    CALL(perf_event_open, PUT(uint32_t[16], 0, 8, 1), NO_PROCESS, -1, -1, 0);
    CALL(perf_event_open, PUT(uint32_t[16], 0, 4, 1), NO_PROCESS, -1, -1, 0);
    CALL(perf_event_open, PUT(uint32_t[16], 0, 72, 1), NO_PROCESS, -1, -1, 0);
}

int main(void)
{
    begin_calls();
    debugging();
    bpf();
    counters();
    return end_calls();
}
