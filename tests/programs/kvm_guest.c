/*
 * Runs a few instructions in a virtual machine, which leaves by a port, by memory and by halting.
 * Each argument adds a machine, and the earlier ones stay mapped.
 */
#include <fcntl.h>
#include <linux/kvm.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

enum {
    NO_KVM = 77,
    PAGE = 0x1000
};

static int run_machine(void)
{
    /* mov $'x', %al; out %al, $0x10; mov %al, 0x2000; hlt */
    static const unsigned char code[] = {0xb0, 'x', 0xe6, 0x10, 0xa2, 0x00, 0x20, 0xf4};
    int kvm = open("/dev/kvm", O_RDWR);
    int machine = ioctl(kvm, KVM_CREATE_VM, 0);
    if (machine < 0)
        return NO_KVM;
    void *memory = mmap((void *)0x10000000, PAGE, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    memcpy(memory, code, sizeof code);
    struct kvm_userspace_memory_region region = {0, 0, PAGE, PAGE, (unsigned long)memory};
    ioctl(machine, KVM_SET_USER_MEMORY_REGION, &region);

    int processor = ioctl(machine, KVM_CREATE_VCPU, 0);
    struct kvm_run *run = mmap(NULL, (size_t)ioctl(kvm, KVM_GET_VCPU_MMAP_SIZE, 0),
                               PROT_READ | PROT_WRITE, MAP_SHARED, processor, 0);
    struct kvm_sregs segments;
    ioctl(processor, KVM_GET_SREGS, &segments);
    segments.cs.base = segments.cs.selector = 0;
    ioctl(processor, KVM_SET_SREGS, &segments);
    ioctl(processor, KVM_SET_REGS, &(struct kvm_regs){.rip = PAGE, .rflags = 2});
    for (int exits = 0; exits < 3; exits++)
        if (ioctl(processor, KVM_RUN, 0) < 0)
            return NO_KVM;
    return run->exit_reason == KVM_EXIT_HLT ? 0 : NO_KVM;
}

int main(int argc, char **argv)
{
    (void)argv;
    int status = 0;
    while (argc-- && !status)
        status = run_machine();
    return status;
}
