#include "sources/ptrace/control/bpf_filter.h"

#include <stddef.h>
#include <string.h>

struct machine {
    uint32_t a, x;
    uint32_t scratch[BPF_MEMWORDS];
};

static uint32_t load(const struct machine *machine, const struct sock_filter *step,
                     const struct seccomp_data *data)
{
    uint32_t word = 0;
    switch (BPF_MODE(step->code)) {
    case BPF_ABS:
        if (step->k <= sizeof *data - sizeof word)
            memcpy(&word, (const char *)data + step->k, sizeof word);
        return word;
    case BPF_LEN:
        return sizeof *data;
    case BPF_MEM:
        return machine->scratch[step->k % BPF_MEMWORDS];
    default:
        return step->k;
    }
}

static uint32_t calculate(unsigned operation, uint32_t a, uint32_t b)
{
    switch (operation) {
    case BPF_ADD:
        return a + b;
    case BPF_SUB:
        return a - b;
    case BPF_MUL:
        return a * b;
    case BPF_DIV:
        return a / b;
    case BPF_AND:
        return a & b;
    case BPF_OR:
        return a | b;
    case BPF_XOR:
        return a ^ b;
    case BPF_LSH:
        return a << (b & 31);
    case BPF_RSH:
        return a >> (b & 31);
    default:
        return -a;
    }
}

static uint32_t jump_distance(const struct sock_filter *step, uint32_t a, uint32_t b)
{
    switch (BPF_OP(step->code)) {
    case BPF_JEQ:
        return a == b ? step->jt : step->jf;
    case BPF_JGT:
        return a > b ? step->jt : step->jf;
    case BPF_JGE:
        return a >= b ? step->jt : step->jf;
    case BPF_JSET:
        return a & b ? step->jt : step->jf;
    default:
        return step->k;
    }
}

uint32_t bpf_filter_run(const struct sock_fprog *filter, const struct seccomp_data *data)
{
    struct machine machine = {0};
    for (uint64_t at = 0; at < filter->len; at++) {
        const struct sock_filter *step = &filter->filter[at];
        uint32_t operand = BPF_SRC(step->code) == BPF_X ? machine.x : step->k;
        switch (BPF_CLASS(step->code)) {
        case BPF_LD:
            machine.a = load(&machine, step, data);
            break;
        case BPF_LDX:
            machine.x = load(&machine, step, data);
            break;
        case BPF_ST:
            machine.scratch[step->k % BPF_MEMWORDS] = machine.a;
            break;
        case BPF_STX:
            machine.scratch[step->k % BPF_MEMWORDS] = machine.x;
            break;
        case BPF_ALU:
            if (BPF_OP(step->code) == BPF_DIV && !operand)
                return SECCOMP_RET_KILL;
            machine.a = calculate(BPF_OP(step->code), machine.a, operand);
            break;
        case BPF_JMP:
            at += jump_distance(step, machine.a, operand);
            break;
        case BPF_RET:
            return BPF_RVAL(step->code) == BPF_A ? machine.a : step->k;
        default:
            if (BPF_MISCOP(step->code) == BPF_TAX)
                machine.x = machine.a;
            else
                machine.a = machine.x;
        }
    }
    return SECCOMP_RET_KILL;
}

bool bpf_filter_reads_pc(const struct sock_fprog *filter)
{
    for (size_t i = 0; i < filter->len; i++) {
        const struct sock_filter *step = &filter->filter[i];
        if (BPF_CLASS(step->code) == BPF_LD && BPF_MODE(step->code) == BPF_ABS &&
            step->k - offsetof(struct seccomp_data, instruction_pointer) < sizeof(uint64_t))
            return true;
    }
    return false;
}
