/* Makes a map and a program that is attached to nothing, and asks the kernel about them. */
#include <linux/bpf.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    REFUSED = 77
};

#define BPF(command, ...)                                    \
    (memset(&attributes, 0, sizeof attributes), __VA_ARGS__, \
     (int)syscall(SYS_bpf, command, &attributes, sizeof attributes))

static union bpf_attr attributes;

static void ask(int fd, void *answer, unsigned size)
{
    BPF(BPF_OBJ_GET_INFO_BY_FD, attributes.info.bpf_fd = fd, attributes.info.info_len = size,
        attributes.info.info = (uintptr_t)answer);
}

int main(void)
{
    int map = BPF(BPF_MAP_CREATE, attributes.map_type = BPF_MAP_TYPE_ARRAY, attributes.key_size = 4,
                  attributes.value_size = 8, attributes.max_entries = 2);
    static struct bpf_insn code[] = {{BPF_LD | BPF_DW, BPF_REG_1, BPF_PSEUDO_MAP_FD},
                                     {0},
                                     {BPF_ALU64 | BPF_MOV},
                                     {BPF_JMP | BPF_EXIT}};
    code[0].imm = map;
    int program = BPF(BPF_PROG_LOAD, attributes.prog_type = BPF_PROG_TYPE_SOCKET_FILTER,
                      attributes.insn_cnt = 4, attributes.insns = (uintptr_t)code,
                      attributes.license = (uintptr_t) "GPL");
    if (map < 0 || program < 0)
        return REFUSED;

    static uint64_t keys[8], values[8], place;
    BPF(BPF_MAP_LOOKUP_BATCH, attributes.batch.map_fd = map, attributes.batch.count = 8,
        attributes.batch.keys = (uintptr_t)keys, attributes.batch.values = (uintptr_t)values,
        attributes.batch.out_batch = (uintptr_t)&place);

    static struct bpf_map_info about_map;
    static struct bpf_prog_info about_program;
    static struct bpf_insn translated[8];
    static uint32_t map_ids[4];
    about_program.xlated_prog_len = sizeof translated;
    about_program.xlated_prog_insns = (uintptr_t)translated;
    about_program.nr_map_ids = 4;
    about_program.map_ids = (uintptr_t)map_ids;
    ask(map, &about_map, sizeof about_map);
    ask(program, &about_program, sizeof about_program);
    return 0;
}
