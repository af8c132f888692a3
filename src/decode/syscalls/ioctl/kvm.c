/* The ioctls of virtual machines. */
#include "decode/uapi/kvm.h"
#include "decode/syscalls/ioctl/ioctl.h"

/* clang-format off */

static CONSTANTS(capabilities, "KVM_CAP_???", ALL(KVM_CAP_, "linux/kvm.h"));
static CONSTANTS(memory_flags, "KVM_MEM_???", ALL(KVM_MEM_));

#ifndef __aarch64__

static CONSTANTS(leaf_flags, "KVM_CPUID_FLAG_???", ALL(KVM_CPUID_FLAG_));

#define DETAIL(name) {name, HEX64, FIELD_VERBOSE}
static const struct type registers = {STRUCT_OF(
    {"rax", HEX64},
    MEMBERS(0, DETAIL("rbx"), DETAIL("rcx"), DETAIL("rdx"), DETAIL("rsi"), DETAIL("rdi")),
    {"rsp", HEX64}, {"rbp", HEX64},
    MEMBERS(0, DETAIL("r8"), DETAIL("r9"), DETAIL("r10"), DETAIL("r11"), DETAIL("r12"),
            DETAIL("r13"), DETAIL("r14"), DETAIL("r15")),
    {"rip", HEX64}, {"rflags", HEX64})};

static const struct type segment = {STRUCT_OF(
    {"base", HEX64}, {"limit", UINT}, {"selector", U16}, {"type", U8}, {"present", U8}, {"dpl", U8},
    {"db", U8}, {"s", U8}, {"l", U8}, {"g", U8}, {"avl", U8}, PAD(2))};
static const struct type descriptor_table = {STRUCT_OF({"base", HEX64}, {"limit", U16}, PAD(6))};

static const struct type special_registers = {STRUCT_OF(
    {"cs", &segment},
    MEMBERS(FIELD_VERBOSE,
        {"ds", &segment}, {"es", &segment}, {"fs", &segment}, {"gs", &segment}, {"ss", &segment},
        {"tr", &segment}, {"ldt", &segment}, {"gdt", &descriptor_table}, {"idt", &descriptor_table},
        {"cr0", U64}, {"cr2", U64}, {"cr3", U64}, {"cr4", U64}, {"cr8", U64}, {"efer", U64},
        {"apic_base", HEX64}, {"interrupt_bitmap", ARRAY(HEX64, 4)}))};

static const struct type leaf = {STRUCT_OF(
    {"function", HEX}, {"index", HEX}, {"flags", FLAGS(leaf_flags)}, {"eax", HEX}, {"ebx", HEX},
    {"ecx", HEX}, {"edx", HEX}, PAD(12))};

/* clang-format on */

static struct value *show_leaves(struct decoder *decoder, const struct type *type, uint64_t address)
{
    if (decoder->options->unabbreviated || !pointer_count(decoder, type))
        return show_pointer(decoder, type, address);
    return show_boxed(decoder, show_empty(decoder, VALUE_MORE));
}

/* clang-format off */

static const struct type leaves = {STRUCT_OF(
    {"nent", UINT}, PAD(4),
    {"entries", TRAILING(IN_ARRAY(&leaf, FIELD("nent"), .show = show_leaves))})};

#define PROCESSOR_IOCTLS                                                                         \
    CASE(KVM_GET_REGS, OUT(&registers)), CASE(KVM_SET_REGS, IN(&registers)),                     \
    CASE(KVM_GET_SREGS, OUT(&special_registers)), CASE(KVM_SET_SREGS, IN(&special_registers)),   \
    CASE(KVM_GET_SUPPORTED_CPUID, OUT(&leaves)), CASE(KVM_GET_EMULATED_CPUID, OUT(&leaves)),     \
    CASE(KVM_SET_CPUID2, IN(&leaves))
#else
#define PROCESSOR_IOCTLS
#endif

CONSTANTS(kvm_ioctls, NULL,
    CASE(KVM_RUN, &running_guest),
    CASE(KVM_CHECK_EXTENSION, ENUM_OF(WORD, capabilities)),
    CASE(KVM_CREATE_VM, CALL(FD, {"argp", HEX_LONG})),
    CASE(KVM_CREATE_VCPU, CALL(FD, {"argp", UINT})),
    CASE(KVM_SET_USER_MEMORY_REGION, IN(STRUCT(
        {"slot", UINT}, {"flags", FLAGS(memory_flags)}, {"guest_phys_addr", HEX64},
        {"memory_size", U64}, {"userspace_addr", HEX64}))),
    PROCESSOR_IOCTLS);

/* clang-format on */
