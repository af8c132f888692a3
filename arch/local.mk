libxtrace_a_SOURCES += arch/abi.c

if PORT_AARCH64
libxtrace_a_SOURCES += \
	arch/aarch64/a64_errno.c \
	arch/aarch64/a64_operand.c \
	arch/aarch64/a64_step.c \
	arch/aarch64/a64_syscalls.c \
	arch/aarch64/abi.c \
	arch/aarch64/calling.c \
	arch/aarch64/cpu.c \
	arch/aarch64/finisher.S \
	arch/aarch64/hooks.c \
	arch/aarch64/layouts.c \
	arch/aarch64/linkage.c \
	arch/aarch64/registers.c \
	arch/aarch64/relocate.c \
	arch/aarch64/syscall_names.c \
	arch/aarch64/unwind.c
endif

if PORT_X86_64
libxtrace_a_SOURCES += \
	arch/i386/abi.c \
	arch/i386/calling.c \
	arch/i386/cpu.c \
	arch/i386/finisher.S \
	arch/i386/layouts.c \
	arch/i386/linkage.c \
	arch/i386/subcalls.c \
	arch/i386/syscall_names.c \
	arch/i386/unwind.c \
	arch/x86_64/abi.c \
	arch/x86_64/bypass.c \
	arch/x86_64/calling.c \
	arch/x86_64/cpu.c \
	arch/x86_64/finisher.S \
	arch/x86_64/hooks.c \
	arch/x86_64/inline_hooks.c \
	arch/x86_64/layouts.c \
	arch/x86_64/linkage.c \
	arch/x86_64/syscall_names.c \
	arch/x86_64/unwind.c \
	arch/x86_64/wrapper.c \
	arch/x86_64/x86_decode.c \
	arch/x86_64/x32.c \
	arch/x86_64/x86_errno.c \
	arch/x86_64/x86_operand.c \
	arch/x86_64/x86_registers.c \
	arch/x86_64/x86_relocate.c \
	arch/x86_64/x86_scan.c \
	arch/x86_64/x86_step.c
endif
